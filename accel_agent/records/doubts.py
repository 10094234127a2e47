"""The hold `new`: a device that keeps data is not offered or erased while nothing proves it clean.

A serial may add a doubt here. It never ends one, moves one, or starts a cleaner.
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
    """`reuse_uncleaned` accepts other tenants' data, but a drive may also hold the host's."""
    return retention.is_drive(spec) or (retention.keeps_data(spec) and not spec.reuse_uncleaned)


def doubt(row: DeviceRow, cause: str) -> None:
    """Hold it as `new`. An order to clean it lapses, since it was given for what was there then."""
    if not can_be_doubted(row.spec):
        return
    attachments.cancel_orders(row)
    row.doubt = row.doubt or f"it may hold someone's data, since {cause}: {_REMEDY}"
    row.raise_revision()
    # Its guest would otherwise start with a drive that may be another, full of another's data.
    held = any(each.bound_at for each in row.bindings)
    if held and retention.is_drive(row.spec) and not row.changed:
        row.changed = "it may not be the drive that its holder had: check that it is, then clear it"


def remember_departure(host: Host, row: DeviceRow) -> None:
    """A `new` card is leaving its slot. Keep a record, so that it is `new` wherever it turns up."""
    if row.doubt and not retention.is_drive(row.spec):  # A drive is new anywhere.
        attachments.end(row, attachments.add(host, row, card_left=True))


def strangers(row: DeviceRow) -> set[str]:
    """Those of the device's users that are not its present or last tenant."""
    users = set(row.spec.users)
    uses = [each for each in row.attachments if each.bound_at or each.unbound_at]
    tenants = {each.instance_uuid for each in uses if not each.never_bound}
    if not row.faults and any(each.ordered for each in row.attachments):
        users.discard(model.PROCESS)  # The cleaner that an operator has ordered.
    # A use whose record was lost may be any domain's, and so may a vGPU that was just released.
    if None in tenants or row.spec.open_mdevs:
        return users & {model.HOST}
    # A tenant's QEMU is a process too, and udev assembles the volumes that a tenant left.
    return users - {model.PROCESS, model.VOLUMES, *tenants} if tenants else users


def doubt_strangers(row: DeviceRow, known: Collection[str]) -> None:
    """`known` has the users of the last scan, who were judged then."""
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
    """Doubt the drives that are new to their slots, and other cards that may be dirty ones.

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
        # A card that returns was here after those were replaced, and was told from them then.
        absent = missing + replaced if row in inserted else missing if row in returned else []
        # Its own slot's dirt keeps it withheld already, and a cleaning ends that.
        others = [each for each in dirty if each.device_id != row.id]
        if twin := next((e for e in others if spec.serial and e.serial == spec.serial), None):
            doubt(row, f"the dirty card of {printable(twin.device_name)} has its serial")
        elif twin := next((e for e in absent if e.identity == spec.identity), None):
            doubt(row, f"a dirty card of its model has left {printable(twin.device_name)}")


def _dirty_uses(session: Session, suspects: Sequence[DeviceRow]) -> Sequence[Attachment]:
    """On any host: those with a suspect's serial, and the replaced cards of a suspect's model."""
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
