"""The tables that bills are made from. `records.billing` says when a charge begins and ends."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, Session, mapped_column

from accel_agent.db.models import MYSQL, Base

_UUID = sa.String(36)
_NAME = sa.String(255)


class Charge(Base):
    """A stretch of time for which one attachment is billed at one price.

    A charge has copies of the attachment's fields, and no foreign key. So nothing that later
    happens to the device, the host or the attachment can change hours that have passed.
    """

    __tablename__ = "charges"
    # This index alone tells which instances are on a page of usage, for any period and project.
    __table_args__ = (
        sa.Index("ix_charges_by_instance", "instance_uuid", "ended_at", "began_at", "project_id"),
        MYSQL,
    )

    attachment_uuid: Mapped[str] = mapped_column(_UUID, index=True)
    instance_uuid: Mapped[str | None] = mapped_column(_UUID)
    project_id: Mapped[str | None] = mapped_column(_NAME)
    resource_class: Mapped[str | None] = mapped_column(_NAME)
    model: Mapped[str | None] = mapped_column(sa.String(512))
    product: Mapped[str | None] = mapped_column(_NAME)
    vgpu_type: Mapped[str | None] = mapped_column(_NAME)
    mdev_type: Mapped[str | None] = mapped_column(_NAME)
    device_uuid: Mapped[str] = mapped_column(_UUID)
    device_name: Mapped[str] = mapped_column(sa.String(512))
    serial: Mapped[str | None] = mapped_column(_NAME)

    began_at: Mapped[datetime]
    #: None while the charge is running. Once set, it never changes.
    ended_at: Mapped[datetime | None] = mapped_column(index=True)
    #: Whether the charge's notification `attachment.bind` has been put into the outbox.
    announced: Mapped[bool] = mapped_column(default=False)


class Retention(Base):
    """A table with one row, which tells the API how far back the charges are complete.

    The API cannot use `[conductor] history_days` for that. Its configuration may lack the option,
    and raising the option does not bring deleted charges back.
    """

    __tablename__ = "retention"
    __table_args__ = (MYSQL,)

    kept_since: Mapped[datetime]


def kept_since(session: Session) -> datetime | None:
    return session.scalar(sa.select(Retention.kept_since))
