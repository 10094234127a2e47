"""Events in the history of devices. Binds and releases are not here: attachments record those."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from accel_agent.db.models import MYSQL, Base


class EventKind(StrEnum):
    """What happened to a device. The values are stored in the database, and shown by the API."""

    APPEARED = "appeared"
    SWAPPED = "swapped"
    #: Recorded with SWAPPED, under the old card's serial, so that card's history shows the swap.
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
    """One entry in a device's history. It has no foreign key, so it outlives a purge."""

    __tablename__ = "events"
    __table_args__ = (sa.Index("ix_events_created_at", "created_at"), MYSQL)

    kind: Mapped[str] = mapped_column(sa.String(16))
    #: The device's UUID or, if a bind failed before a member was chosen, its group's.
    device_uuid: Mapped[str] = mapped_column(sa.String(36), index=True)
    device_name: Mapped[str] = mapped_column(sa.String(512))
    #: The model and serial of the card that was in the slot at the time.
    identity: Mapped[str | None] = mapped_column(sa.String(255))
    serial: Mapped[str | None] = mapped_column(sa.String(255), index=True)
    instance_uuid: Mapped[str | None] = mapped_column(sa.String(36), index=True)
    #: The operator who caused the event, if one did.
    user_name: Mapped[str | None] = mapped_column(sa.String(255))
    #: The name of the hold that began, changed or ended, if the event is about one.
    hold: Mapped[str | None] = mapped_column(sa.String(16))
    detail: Mapped[str] = mapped_column(sa.Text)
