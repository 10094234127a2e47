"""When an attachment is billed, and as what: its project, class, product and so on.

An attachment has one running charge while it is billable. If one of those fields changes, that
charge ends and the next begins in the same second. Charges are derived from the attachments that a
transaction has changed, so the code that changes an attachment need not know of charges.
"""

from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db import products
from accel_agent.db.charges import Charge
from accel_agent.db.models import Attachment, DeviceRow, now

#: The fields that a charge copies from its attachment.
_BILLED = (
    *("instance_uuid", "project_id", "resource_class", "model", "product"),
    *("vgpu_type", "mdev_type", "device_uuid", "device_name", "serial"),
)
#: A change to any of these fields may begin or end a charge: the billed ones, and those that
#: `_is_billable` reads.
_WATCHED = (*_BILLED, "bound_at", "request_id", "unallocated", "audited_at", "migration_uuid")


def record_product(row: DeviceRow, attachment: Attachment) -> None:
    """Copy the product and vGPU type of the card that is in the slot now to the attachment."""
    vgpu = products.vgpu(row.spec, attachment.resource_class, attachment.mdev_type)
    attachment.product, attachment.vgpu_type = products.product(row.spec), vgpu.vgpu_type


def is_affected(attachment: Attachment) -> bool:
    """Whether the changes that are about to be flushed may begin or end a charge."""
    fields = sa.inspect(attachment).attrs
    return bool(attachment.bound_at) and any(fields[n].history.has_changes() for n in _WATCHED)


def running(session: Session, attachments: Iterable[Attachment]) -> dict[str, Charge]:
    """The attachments' charges that have not ended, by attachment UUID."""
    uuids = [each.uuid for each in attachments]
    query = sa.select(Charge).where(Charge.attachment_uuid.in_(uuids))
    # Ended charges are filtered out in Python. With that condition in the SQL, a database might use
    # the index on `ended_at`, and so read every running charge of the cloud.
    found = session.scalars(query) if uuids else ()
    return {charge.attachment_uuid: charge for charge in found if not charge.ended_at}


def follow(
    session: Session,
    changed: Collection[Attachment],
    just_bound: Collection[Attachment],
    announced: bool,
) -> tuple[list[Charge], list[Charge]]:
    """End and begin charges to match the changed attachments. Returns (ended, begun).

    The attachments must be flushed, which locks them. Those in `just_bound` have no charge yet.
    """
    charges = running(session, (each for each in changed if each not in just_bound))
    ended, begun, moment = [], [], now()
    for attachment in changed:
        charge, since = charges.get(attachment.uuid), moment
        billed = _billed(attachment) if _is_billable(attachment) else None
        if charge and _billed(charge) == billed:
            continue
        if charge:
            # A charge never ends before it began, even if the conductor that began it has a clock
            # that is ahead of this conductor's.
            charge.ended_at = since = max(moment, charge.began_at)
            ended.append(charge)
        if billed:
            more = {"attachment_uuid": attachment.uuid, "began_at": since, "announced": announced}
            begun.append(billed | more)
    if begun:
        # Unlike `session.add`, this inserts all charges of a bind in one statement on every
        # database.
        session.connection().execute(sa.insert(Charge), begun)
    return ended, [Charge(**values) for values in begun]


def _is_billable(attachment: Attachment) -> bool:
    """Whether the attachment is bound, has its allocation, and is known to name the right project.

    An attachment from Cyborg has no `audited_at` until a sweep has checked its project. The units
    that a resize keeps for a revert are not billed, since the instance pays for its new ones.
    """
    bound = attachment.bound_at and attachment.request_id and not attachment.migration_uuid
    return bool(bound and not attachment.unallocated and attachment.audited_at)


def _billed(row: Attachment | Charge) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _BILLED}
