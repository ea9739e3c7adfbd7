"""Prolific's statuses, and payments"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _study_key() -> sa.Column[int]:
    return sa.Column(
        "study_id", sa.Integer(), sa.ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True
    )


def upgrade() -> None:
    op.create_table(
        "prolific_submissions",
        _study_key(),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id", ondelete="CASCADE"), index=True),
        sa.Column("prolific_pid", sa.Text()),
        sa.Column("prolific_study_id", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("code", sa.Text()),
        sa.Column("loaded_ms", sa.BigInteger(), nullable=False),
        sa.Column("bonus_pence", sa.Integer(), nullable=False),
        sa.Column("approval_asked_ms", sa.BigInteger()),
        sa.Column("approval_refusal", sa.Text()),
    )
    op.create_table("prolific_entrants", _study_key(), sa.Column("digest", sa.Text(), primary_key=True))
    op.create_table(
        "payments",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("study_id", sa.Integer(), sa.ForeignKey("studies.id", ondelete="CASCADE"), nullable=False),
        sa.Column("route", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("people", sa.Integer(), nullable=False),
        sa.Column("total_pence", sa.Integer(), nullable=False),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.Column("prolific_id", sa.Text()),
        sa.Column("note", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "payment_lines",
        _study_key(),
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column(
            "payment_id",
            sa.Integer(),
            sa.ForeignKey("payments.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id", ondelete="SET NULL"), index=True),
        sa.Column("pence", sa.Integer(), nullable=False),
        sa.Column("earlier_pence", sa.Integer(), nullable=False),
        sa.Column("arrived", sa.Boolean(), nullable=False),
    )
