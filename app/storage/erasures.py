"""What is left of someone who was erased."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.storage.database import Base, Moment


class Erasure(Base):
    __tablename__ = "erasures"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True)
    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    """A keyed hash of their Prolific id. It cannot be read back, but tells if they come again."""
    erased_ms: Mapped[Moment]
