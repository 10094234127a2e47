"""What has happened to devices, apart from their uses, which the attachments tell."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from accel_agent.db.models import MYSQL, Base


class EventKind(StrEnum):
    """The values are stored, and shown by the API."""

    APPEARED = "appeared"
    SWAPPED = "swapped"
    #: Logged with SWAPPED, under the old card's serial.
    REMOVED = "removed"
    WITHHELD = "withheld"
    #: A hold has ended.
    RESTORED = "restored"
    DISABLED = "disabled"
    ENABLED = "enabled"
    #: An operator has run `device clean`.
    ORDERED = "clean ordered"
    CLEANED = "cleaned"
    CLEARED = "cleared"
    PURGED = "purged"
    BIND_FAILED = "bind failed"


class Event(Base):
    """It names its device and does not refer to it, so it outlives a purge."""

    __tablename__ = "events"
    __table_args__ = (sa.Index("ix_events_created_at", "created_at"), MYSQL)

    kind: Mapped[str] = mapped_column(sa.String(16))
    #: A group's, if a bind failed before a member was chosen.
    device_uuid: Mapped[str] = mapped_column(sa.String(36), index=True)
    device_name: Mapped[str] = mapped_column(sa.String(512))
    identity: Mapped[str | None] = mapped_column(sa.String(255))
    serial: Mapped[str | None] = mapped_column(sa.String(255), index=True)
    instance_uuid: Mapped[str | None] = mapped_column(sa.String(36), index=True)
    user_name: Mapped[str | None] = mapped_column(sa.String(255))
    hold: Mapped[str | None] = mapped_column(sa.String(16))
    detail: Mapped[str] = mapped_column(sa.Text)
