"""Experimenters and their API tokens."""

from sqlalchemy.orm import Mapped, mapped_column

from app.storage.database import Base, Moment


class User(Base):
    __tablename__ = "users"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    created_ms: Mapped[Moment]


class ApiToken(Base):
    __tablename__ = "api_tokens"

    id: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    created_ms: Mapped[Moment]
    revoked_ms: Mapped[Moment | None]
