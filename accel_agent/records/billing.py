"""When an attachment is billed, and on which terms.

An attachment has one running charge while it is billable. If its terms change, that charge ends
and the next begins in the same second. Charges follow the attachments that a transaction has
changed, so the code that binds, releases or accepts a card need not know of them.
"""

from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db import products
from accel_agent.db.charges import Charge
from accel_agent.db.models import Attachment, DeviceRow, now

#: The fields that a charge copies from its attachment.
_TERMS = (
    *("instance_uuid", "project_id", "resource_class", "model", "product"),
    *("vgpu_type", "mdev_type", "device_uuid", "device_name", "serial"),
)
#: Those, and the fields that `_is_billable` reads.
_WATCHED = (*_TERMS, "bound_at", "request_id", "unallocated", "audited_at")


def record_product(row: DeviceRow, attachment: Attachment) -> None:
    """Note what the card that is there now makes of the attachment's unit."""
    vgpu = products.vgpu(row.spec, attachment.resource_class, attachment.mdev_type)
    attachment.product, attachment.vgpu_type = products.product(row.spec), vgpu.vgpu_type


def is_affected(attachment: Attachment) -> bool:
    """Whether the changes that are about to be flushed may begin or end a charge."""
    fields = sa.inspect(attachment).attrs
    return bool(attachment.bound_at) and any(fields[n].history.has_changes() for n in _WATCHED)


def running(session: Session, attachments: Iterable[Attachment]) -> dict[str, Charge]:
    """By the attachment's UUID."""
    uuids = [each.uuid for each in attachments]
    query = sa.select(Charge).where(Charge.attachment_uuid.in_(uuids))
    # Filtered here, so that no engine prefers the index of all running charges.
    found = session.scalars(query) if uuids else ()
    return {charge.attachment_uuid: charge for charge in found if not charge.ended_at}


def follow(
    session: Session,
    changed: Collection[Attachment],
    just_bound: Collection[Attachment],
    announced: bool,
) -> tuple[list[Charge], list[Charge]]:
    """Returns the charges that this ended, and those that it began.

    The attachments must be flushed, which locks them. Those in `just_bound` have no charge yet.
    """
    charges = running(session, (each for each in changed if each not in just_bound))
    ended, begun, moment = [], [], now()
    for attachment in changed:
        charge, since = charges.get(attachment.uuid), moment
        terms = _terms(attachment) if _is_billable(attachment) else None
        if charge and _terms(charge) == terms:
            continue
        if charge:
            # The conductor that began it may have a clock that is ahead of this one's.
            charge.ended_at = since = max(moment, charge.began_at)
            ended.append(charge)
        if terms:
            more = {"attachment_uuid": attachment.uuid, "began_at": since, "announced": announced}
            begun.append(terms | more)
    if begun:
        # Unlike `session.add`, this is one statement for a whole set on every engine.
        session.connection().execute(sa.insert(Charge), begun)
    return ended, [Charge(**values) for values in begun]


def _is_billable(attachment: Attachment) -> bool:
    """One that was imported from Cyborg is billed from when its project is known to be right."""
    bound = attachment.bound_at and attachment.request_id is not None
    return bool(bound and not attachment.unallocated and attachment.audited_at)


def _terms(row: Attachment | Charge) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _TERMS}
