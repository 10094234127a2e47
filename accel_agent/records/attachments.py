"""The life of an attachment, from the bind until the card is clean. The host must be locked."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent import units
from accel_agent.db.models import UNKNOWN_CARD, Attachment, DeviceRow, Host, Request, now
from accel_agent.records import billing, card_identity, prechecks, probes
from accel_drivers import retention

_DIRTY = "it must be cleaned before another instance has it"
_IN_USE = "it is in use, and is cleaned before another instance has it"
_VOUCH = "`openstack accel device clear --data-erased`"


def add(host: Host, row: DeviceRow, **fields: object) -> Attachment:
    """Add an attachment to the device, for the card that is in its slot now."""
    attachment = Attachment(
        device_uuid=row.uuid,
        device_name=f"{row.name}@{host.name}",
        keeps_data=False,
        needs_cleaning=False,
        unallocated=False,
        **{"ordered": False, **fields},
    )
    record_card(row, attachment)
    _note_cleaning(host, row, attachment)
    row.attachments.append(attachment)
    return attachment


def add_unknown(host: Host, row: DeviceRow) -> None:
    """Mark the device as dirty from a use whose tenant and card are unknown, as after a restore."""
    row.design_unknown = True
    if not any(each.identity == UNKNOWN_CARD for each in row.released):
        attachment = add(host, row, unbound_at=now())
        attachment.identity, attachment.serial, attachment.path = UNKNOWN_CARD, None, None
        attachment.needs_cleaning |= not attachment.keeps_data


def record_card(row: DeviceRow, attachment: Attachment) -> None:
    spec = row.spec
    attachment.identity, attachment.serial, attachment.path = spec.identity, spec.serial, spec.path
    attachment.model = row.model_name
    billing.record_product(row, attachment)


def release(host: Host, row: DeviceRow, attachment: Attachment, *, untouched: bool = False) -> bool:
    """Detach the attachment from its request. `untouched` means no guest or driver had the unit.

    Returns whether the host must be published, because Placement or the hardware has to change.
    """
    # A withheld device's bound unit must be reserved before Nova frees its allocation.
    must_publish = bool(row.holds or row.group_uuid or attachment.unallocated)
    must_publish |= attachment.handle_type != "PCI"
    attachment.request_id, attachment.pending, attachment.unbound_at = None, None, now()
    attachment.unallocated, attachment.domainless_since = False, None
    attachment.migration_uuid = None
    if row.missing and row.spec.reenumerates:
        # The last scan may have a device that was left out because it could be this one.
        host.digest = None
    if untouched:
        end(row, attachment)
    elif attachment.never_bound:
        # No guest left data on it, so only its driver's `prepare` is to be undone.
        attachment.keeps_data = False
    else:
        # Decide again whether the card needs cleaning: it, or the host's settings, may have changed
        # since the bind. A new need raises the revision, so a restore cannot hide it.
        counted = leaves_work(attachment)
        _note_cleaning(host, row, attachment)
        if leaves_work(attachment) and not counted:
            row.raise_revision()
        if attachment.keeps_data and not row.design_unknown:
            row.design_unknown, host.digest = True, None
        probes.note_use(host, row, whole=attachment.handle.is_whole_function)
        # A card that a guest had whole may be back on its vendor's driver before any scan shows it.
        must_publish |= row.was_probed
    if row.spec.in_use:
        row.left_open_at = now().isoformat()
    end_finished(host, row)
    if must_publish := must_publish or bool(row.released or row.spec.in_use):
        row.publish_soon()
    return must_publish


def is_untouched(row: DeviceRow, attachment: Attachment) -> bool:
    """Whether the unit's bind is under way, and its driver has no `prepare` that may be running."""
    return bool(attachment.pending) and not row.spec.driver_work


def detach_requests(session: Session, request_ids: Collection[int | None], delete: bool) -> None:
    """After `release`, delete the requests, or else mark them as unbound."""
    session.flush()
    statement = sa.delete(Request) if delete else sa.update(Request).values(unbound_at=now())
    statement = statement.where(Request.id.in_(request_ids))
    session.execute(statement.execution_options(synchronize_session=False))


def end(row: DeviceRow, attachment: Attachment) -> None:
    attachment.ended_at = now()
    row.attachments.remove(attachment)
    prechecks.note_use(row)


def cancel_orders(row: DeviceRow) -> None:
    """Take back `device clean`. An attachment that was made only for that order ends."""
    for attachment in (each for each in row.released if each.ordered):
        attachment.ordered = False
        if attachment.unbound_at is None:
            end(row, attachment)


def leaves_work(attachment: Attachment) -> bool:
    """Whether this use leaves its card needing an erase or cleaning. Ignores `reuse_uncleaned`."""
    return attachment.keeps_data or attachment.needs_cleaning


def must_erase(row: DeviceRow, attachment: Attachment) -> bool:
    return attachment.keeps_data and not row.spec.reuse_uncleaned


def is_dirty(row: DeviceRow, attachment: Attachment) -> bool:
    return attachment.needs_cleaning or must_erase(row, attachment)


def is_cleaned(host: Host, row: DeviceRow) -> bool:
    """Whether the host runs a command or a reset on the card between tenants.

    Agents of release 2.0 say that for whole drivers, and later ones for each device.
    """
    return bool(row.spec.cleaning) or row.driver in host.cleaned_drivers


def can_erase(host: Host, row: DeviceRow) -> bool:
    """Whether the host has a cleaner that erases the card's data. A bus reset does not count."""
    spec = row.spec
    by_cleaner = spec.cleaning == "erase" or row.driver in host.erased_drivers
    return by_cleaner or (spec.driver_work and spec.release_erases)


def can_clean(host: Host, row: DeviceRow, attachment: Attachment) -> bool:
    if must_erase(row, attachment):
        return can_erase(host, row)
    return row.spec.driver_work or is_cleaned(host, row)


def is_cleanable(host: Host, row: DeviceRow, released: Attachment) -> bool:
    """Whether a cleaner can run for this attachment without an operator doing anything more."""
    # A `new` card may hold someone's data, so it is cleaned only on an operator's order. The
    # exception is a failed bind, which is undone without an erase.
    allowed = released.ordered or released.never_bound or not row.doubt
    has_target = bool(released.handle_type or row.spec.handles)
    return allowed and has_target and not row.spec.host_use and can_clean(host, row, released)


def end_finished(host: Host, row: DeviceRow) -> None:
    """End the released attachments that need no cleaning, or whose card has been replaced."""
    spec = row.spec
    for attachment in row.released:
        if not is_dirty(row, attachment):
            end(row, attachment)
        elif not card_identity.is_same(attachment, spec):
            attachment.card_left = not attachment.never_bound
            end(row, attachment)
        elif attachment.unit is None and spec.driver_work and spec.handles and not spec.shapes:
            _spread(host, row, attachment)


def _note_cleaning(host: Host, row: DeviceRow, attachment: Attachment) -> None:
    attachment.needs_cleaning |= row.spec.driver_work
    if units.handle_type(attachment.handle_type).cleaned:
        attachment.needs_cleaning |= is_cleaned(host, row)
    # A pool's vGPU leaves no data, because the host's vGPU manager clears its memory. That holds
    # even for a card that keeps data when it is given to a guest whole.
    if attachment.handle.whole_card or not row.spec.shapes:
        attachment.keeps_data |= retention.keeps_data(row.spec)


def _spread(host: Host, row: DeviceRow, unknown: Attachment) -> None:
    """Replace an attachment whose unit is unknown with one for each unit that has no attachment.

    A driver's `release` cleans one unit at a time, and any of these units may be the dirty one.
    """
    end(row, unknown)
    taken = {each.unit for each in row.attachments}
    for unit, handle in enumerate(row.spec.handles):
        if unit not in taken:
            each = add(host, row, unit=unit, handle=handle, unbound_at=unknown.unbound_at)
            each.identity, each.serial, each.path = unknown.identity, unknown.serial, unknown.path
            each.handle_uuid, each.ordered = row.handle_uuid(unit), unknown.ordered


def why_dirty(host: Host, row: DeviceRow) -> str | None:
    """The reason for the hold `dirty`, with what will end it. None if the device is not held."""
    spec = row.spec
    if not row.attachments:
        return None
    by_unit = spec.driver_work and (spec.total > 1 or spec.shapes)
    if by_unit and all(a.unit is not None and can_clean(host, row, a) for a in row.released):
        return None
    # A cleaner wipes the whole card, and can run only once every tenant has left. So a card with a
    # cleaner is `dirty` from its first bind on, and its other units are not offered.
    from_bind = spec.total == 1 or is_cleaned(host, row)
    dirty = [a for a in (row.attachments if from_bind else row.released) if is_dirty(row, a)]
    has_cleaner = all(can_clean(host, row, attachment) for attachment in dirty)
    if dirty and not row.released:
        return _IN_USE if has_cleaner else f"{_IN_USE}, which an operator will have to do"
    if has_cleaner:
        if row.spec.host_use and row.released:
            return (
                f"{_DIRTY}, and nothing is erased while the host uses it: end that use or, if it "
                f"is the host's own card, run {_VOUCH}"
            )
        return _DIRTY if dirty else None
    if not any(must_erase(row, attachment) for attachment in dirty):
        return f"{_DIRTY}, and cleaning is off: turn it on, or run {_VOUCH}"
    return (
        f"{_DIRTY}, because it keeps its tenant's data: give it a cleaner in [hardware] "
        f"clean_command, erase it yourself and run {_VOUCH}, or, if the "
        f"cloud has one tenant, name it in [{row.driver}] reuse_uncleaned"
    )
