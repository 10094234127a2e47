"""The hold `new`: a device that keeps data is not offered or erased while nothing proves it clean.

A doubt is the fact behind that hold. A serial that matches a dirty card's may add a doubt. But a
serial is only what the card says of itself, so it never ends a doubt, moves one to another slot, or
starts a cleaner.
"""

from collections.abc import Collection, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.records import attachments, card_identity
from accel_drivers import model, retention
from accel_drivers.names import printable

_REMEDY = (
    "erase it with `openstack accel device clean`, or vouch for it with "
    "`openstack accel device clear --data-erased`"
)
_USERS = {
    model.HOST: "the host had it mounted",
    model.VOLUMES: "the host had volumes on it",
    model.PROCESS: "a process that is no tenant's had it open",
}
NEW_DRIVE = "it is new to its slot"


def can_be_doubted(spec: model.Device) -> bool:
    """Whether the device can be held as `new`: any drive, and any other card that keeps data.

    `reuse_uncleaned` exempts a card, since it lets tenants see each other's data. It does not
    exempt a drive, which may also hold the host's data.
    """
    return retention.is_drive(spec) or (retention.keeps_data(spec) and not spec.reuse_uncleaned)


def doubt(row: DeviceRow, cause: str) -> None:
    """Hold the device as `new`, and cancel any `device clean` that is waiting.

    The operator ordered that cleaning for the card that was there then, which may not be this one.
    """
    if not can_be_doubted(row.spec):
        return
    attachments.cancel_orders(row)
    row.doubt = row.doubt or f"it may hold someone's data, since {cause}: {_REMEDY}"
    row.raise_revision()
    # A bound drive is also held as `changed`, which stops its guest from starting. The drive may
    # have been replaced by one that holds someone else's data.
    held = any(each.bound_at for each in row.bindings)
    if held and retention.is_drive(row.spec) and not row.changed:
        row.changed = (
            "it may not be the drive that its instance had: check that it is, and then run "
            "`openstack accel device clear`"
        )


def remember_departure(host: Host, row: DeviceRow) -> None:
    """If the card that leaves this slot is `new`, record that, so it is `new` in any other slot."""
    # A drive's departure is not recorded, because every drive is `new` when it arrives in a slot.
    if row.doubt and not retention.is_drive(row.spec):
        attachments.end(row, attachments.add(host, row, card_left=True))


def strangers(row: DeviceRow) -> set[str]:
    """The users that the scan saw on the device, other than its present or last tenant.

    A user is a libvirt domain, a process, the host's mounts or the host's volumes.
    """
    users = set(row.spec.users)
    uses = [each for each in row.attachments if each.bound_at or each.unbound_at]
    tenants = {each.instance_uuid for each in uses if not each.never_bound}
    if not row.faults and any(each.ordered for each in row.attachments):
        # The process that has the device open is taken to be the cleaner that was ordered.
        users.discard(model.PROCESS)
    # Any domain may be the rightful tenant if a use's record was lost, or if a vGPU that was just
    # released is still open. Only the host itself is then sure to be a stranger.
    if None in tenants or row.spec.open_mdevs:
        return users & {model.HOST}
    # If the device has a tenant, processes and volumes are not strangers: the tenant's QEMU is a
    # process, and udev assembles the volumes that a tenant left on a drive.
    return users - {model.PROCESS, model.VOLUMES, *tenants} if tenants else users


def doubt_strangers(row: DeviceRow, known: Collection[str]) -> None:
    """Hold the device as `new` if a stranger has begun to use it.

    `known` has the users of the last scan. They were judged then, and do not count again.
    """
    if user := min(strangers(row).difference(known), default=None):
        doubt(row, _USERS.get(user, f"the libvirt domain {printable(user, 64)} had it"))


def doubt_arrivals(
    session: Session,
    host: Host,
    rows: Sequence[DeviceRow],
    *,
    inserted: Collection[DeviceRow],
    returned: Collection[DeviceRow],
    named: Collection[DeviceRow],
) -> None:
    """Hold as `new` each drive that arrives in a slot, and each card that may have been dirty.

    The `inserted` cards have no record or replaced another, the `returned` were missing, and the
    `named` show their serial for the first time. `rows` has all of the host's records.
    """
    for row in (*inserted, *returned):
        if retention.is_drive(row.spec):
            doubt(row, NEW_DRIVE)
    suspects = [
        row
        for row in rows
        if row in inserted or row in returned or row in named
        if can_be_doubted(row.spec) and not row.doubt
    ]
    if not suspects:
        return
    dirty = _dirty_uses(session, suspects)
    own = {row.uuid for row in rows}
    replaced = [
        each
        for each in dirty
        if each.card_left
        and (each.device_uuid in own or each.device_name.endswith(f"@{host.name}"))
    ]
    missing = [
        each
        for row in rows
        for each in row.attachments
        if attachments.is_dirty(row, each)
        if row.missing or not card_identity.is_same(each, row.spec)
    ]
    for row in suspects:
        spec = row.spec
        # `absent` has the dirty cards that this card could be. An inserted card may come from a
        # slot that is empty (`missing`) or has another card (`replaced`). A card that returned to
        # its own slot was already compared with `replaced` when it was first inserted.
        absent = missing + replaced if row in inserted else missing if row in returned else []
        # A dirty attachment in the card's own slot is ignored. That attachment already withholds
        # the card as `dirty`, which a cleaning ends without an operator.
        others = [each for each in dirty if each.device_id != row.id]
        if twin := next((e for e in others if spec.serial and e.serial == spec.serial), None):
            doubt(row, f"the dirty card of {printable(twin.device_name)} has its serial")
        elif twin := next((e for e in absent if e.identity == spec.identity), None):
            doubt(row, f"a dirty card of its model has left {printable(twin.device_name)}")


def _dirty_uses(session: Session, suspects: Sequence[DeviceRow]) -> Sequence[Attachment]:
    """The dirty attachments, on any host, that could be of one of the suspects.

    These are the open attachments with a suspect's serial, and the records of cards of a suspect's
    model that left their slots uncleaned.
    """
    serials = {row.spec.serial for row in suspects if row.spec.serial}
    current = Attachment.device_id.is_not(None) & (
        Attachment.keeps_data | Attachment.needs_cleaning
    )
    replaced = Attachment.card_left == sa.true()
    query = sa.select(Attachment).where(
        Attachment.identity.in_({row.spec.identity for row in suspects}),
        replaced | (Attachment.serial.in_(serials) & current),
    )
    return session.scalars(query.order_by(Attachment.id)).all()
