"""Notifications that the broker has not confirmed yet."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from accel_agent.db.models import MYSQL, Base
from accel_agent.db.types import Json


class Message(Base):
    """It is stored by the transaction that it tells of, and sent in the order of the IDs."""

    __tablename__ = "outbox"
    __table_args__ = (MYSQL,)

    #: The notification's `message_id`, by which a consumer knows one that it gets twice.
    uuid: Mapped[str] = mapped_column(sa.String(36))
    event_type: Mapped[str] = mapped_column(sa.String(64))
    payload: Mapped[dict[str, Any]] = mapped_column(Json)
    #: Until then one conductor is sending it, and the others wait.
    taken_until: Mapped[datetime | None]
