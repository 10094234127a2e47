"""Notifications that the broker has not confirmed yet."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from accel_agent.db.models import MYSQL, Base
from accel_agent.db.types import Json


class Message(Base):
    """A notification, stored by the transaction that made the change. Sent in the order of IDs."""

    __tablename__ = "outbox"
    __table_args__ = (MYSQL,)

    #: The notification's `message_id`, by which a consumer recognises a duplicate.
    uuid: Mapped[str] = mapped_column(sa.String(36))
    event_type: Mapped[str] = mapped_column(sa.String(64))
    payload: Mapped[dict[str, Any]] = mapped_column(Json)
    #: Until this time one conductor is sending the message, and the other conductors leave it.
    taken_until: Mapped[datetime | None]
