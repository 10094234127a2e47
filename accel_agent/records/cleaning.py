"""When released units are cleaned, and what `device clean` and `device clear` do to the records."""

from dataclasses import replace

import sqlalchemy as sa
from sqlalchemy.orm import Session, joinedload, selectinload

from accel_agent.common import names
from accel_agent.common.errors import Conflict
from accel_agent.db.events import EventKind
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.placement import revisions
from accel_agent.records import (
    attachments,
    card_identity,
    doubts,
    history,
    holds,
    prechecks,
    probes,
    typed_vfs,
)
from accel_agent.records.directives import binding
from accel_agent.records.holds import Act, Hold
from accel_agent.rpc.messages import Directive
from accel_drivers import retention


def with_orders(host: Host, row: DeviceRow, directive: Directive) -> Directive:
    """Add the cleaning that is due to the directive, and the revision, dirty and new traits.

    Those traits keep the device's state in Placement, where it survives a loss of the database.
    """
    dirty = any(attachments.is_dirty(row, each) for each in row.attachments)
    marks = revisions.traits(row.revision) + (names.DIRTY,) * dirty
    if row.doubt or (row.missing and retention.is_drive(row.spec)):
        marks += (names.NEW,)
    if not marks:
        return directive
    due = _due(host, row)
    released = (
        # An attachment for a use whose record was lost has no handle, so the card's first handle
        # stands in for it.
        replace(binding(row, each), handle=each.handle if each.handle_type else row.spec.handles[0])
        for each in due
    )
    return replace(
        directive,
        traits=(*directive.traits, *marks),
        cleaning=due[-1].uuid if due and not row.spec.driver_work else None,
        released=tuple(released),
    )


def _due(host: Host, row: DeviceRow) -> list[Attachment]:
    if not row.released or holds.forbidding(row, Act.CLEAN):
        return []
    due = [each for each in row.released if attachments.is_cleanable(host, row, each)]
    return due if row.spec.driver_work or due == row.attachments else []


def needs_operator(device_id: int, session: Session) -> bool:
    """Whether a past or present use leaves the device dirty until an operator does something."""
    loaded = joinedload(DeviceRow.host), selectinload(DeviceRow.attachments)
    row = session.get(DeviceRow, device_id, options=loaded)
    return row is not None and any(
        row.faults or not attachments.is_cleanable(row.host, row, each)
        for each in row.attachments
        if attachments.is_dirty(row, each)
    )


def finish(host: Host, row: DeviceRow, token: str, error: str | None, summary: str = "") -> None:
    """Record a cleaning's result. Cleaning a whole device ends all its released attachments."""
    due = _due(host, row)
    done = [each for each in due if each.uuid == token]
    if not done or not (row.spec.driver_work or done == due[-1:]):
        return
    if done[0].handle.whole_card:
        # A probe may have seen the cleaner's process, which must not pass for a stranger's later.
        probes.note_use(host, row, whole=True)
    if error:
        row.add_fault(f"cleaning failed: {error}; run `openstack accel device clear` to try again")
        return
    for attachment in done if row.spec.driver_work else due:
        history.note(row, EventKind.CLEANED, summary, instance_uuid=attachment.instance_uuid)
        typed_vfs.note_cleared(host, row, attachment)
        attachments.end(row, attachment)
    if done[0].ordered and not any(each.ordered for each in row.released):
        row.doubt = None


def order(host: Host, row: DeviceRow) -> bool:
    """Apply `device clean` to the card. Returns False if its cleaning was ordered already."""
    _require_unused(host, row)
    has_cleaner = row.spec.driver_work or attachments.is_cleaned(host, row)
    if retention.keeps_data(row.spec):
        has_cleaner = attachments.can_erase(host, row)
    if not (has_cleaner and row.spec.handles):
        raise Conflict(
            f"nothing on its host erases {row.name}: give it a cleaner in [hardware] "
            "clean_command, or erase it yourself and run "
            "`openstack accel device clear --data-erased`",
            "no_cleaner",
        )
    if row.released and all(each.ordered for each in row.released):
        return False
    # The order is for the whole card, but the released attachments may cover only some of its
    # units, or none. So an attachment without a unit is added.
    attachments.add(host, row)
    for attachment in row.released:
        attachment.ordered = attachment.needs_cleaning = True
    history.note(row, EventKind.ORDERED, user_name=history.caller())
    return True


def _require_unused(host: Host, row: DeviceRow) -> None:
    if row.bindings:
        holder = row.bindings[0].instance_uuid
        raise Conflict(f"{row.name} is held by the instance {holder}", "device_held")
    silent = None if host.alive else "its agent is silent"
    obstacle = row.spec.host_use or holds.forbidding(row, Act.ORDER) or silent
    if obstacle := obstacle or row.spec.cleaning_obstacle:
        raise Conflict(f"{row.name} cannot be cleaned now: {obstacle}", "device_withheld")


def vouch(host: Host, row: DeviceRow, by_name: bool) -> bool:
    """Apply `device clear --data-erased`: the operator says that the card holds nobody's data.

    Returns whether that ended the hold `new` or the need to erase a released unit. A unit that a
    cleaner is about to erase is left to that cleaner. Call this before `clear`, which removes the
    faults and so makes a failed cleaner look ready to run.
    """
    ended = by_name and _end_released(host, row)
    if row.doubt and not row.missing and doubts.strangers(row):
        # A stranger uses the card, so it stays `new`. The command still succeeds if it ended an
        # attachment, as when the host's own drive has replaced a tenant's in this slot.
        if ended:
            return True
        use = row.spec.host_use or row.spec.in_use or "something has it open"
        raise Conflict(f"{row.name} is still in use, so it cannot be clean: {use}", "device_held")
    # Only the hold `new` ends here. An erase that was ordered may be running, so its attachment
    # stays, and keeps the card `dirty` until the erase is over.
    doubted, row.doubt = bool(row.doubt), None
    return ended or doubted


def _end_released(host: Host, row: DeviceRow) -> bool:
    # An instance whose binding was lost may still be using the card.
    if row.unknown_holder:
        return False
    spec = row.spec
    reachable = host.alive and not row.missing and not spec.host_use
    # An erase by hand does not replace a bus reset, or a driver's undoing of `prepare`. If the host
    # does only such work, the attachment stays until that work is done.
    resets = attachments.is_cleaned(host, row) and not row.faults
    has_other_work = not attachments.can_erase(host, row) and (resets or spec.driver_work)
    can_start = reachable and not (row.faults or spec.cleaning_obstacle)
    ended = False
    for each in row.released:
        if can_start and attachments.is_cleanable(host, row, each):
            continue
        if reachable and has_other_work:
            each.keeps_data, each.needs_cleaning = False, True
        else:
            attachments.end(row, each)
            prechecks.suspend(row)
        ended = True
    return ended


def clear(host: Host, row: DeviceRow, by_name: bool) -> None:
    """Apply a plain `device clear`: end the holds that only wait for an operator's check.

    No card is declared clean by this. The holds that protect a tenant, `changed` and `allocated`,
    end only if the operator named the device (`by_name`), and not for a selection of many.
    """
    replaced = [each for each in row.bindings if not card_identity.is_same(each, row.spec)]
    # `changed` stays if the card that replaced the tenant's is `new`, since the guest would
    # otherwise start with someone else's data.
    if by_name and row.changed and not (replaced and row.doubt):
        for each in row.bindings:
            _accept_card(host, row, each)
        row.changed = None
    # `allocated` stays on a card with released attachments. Without that hold a cleaner would
    # start, and erase the data of an instance whose binding was lost.
    if by_name and not row.released:
        row.unknown_holder = None
    row.faults, row.recovered = (), None
    row.presence_vouched |= Hold.UNVERIFIED in row.holds


def _accept_card(host: Host, row: DeviceRow, binding: Attachment) -> None:
    if attachments.is_dirty(row, binding) and not card_identity.is_same(binding, row.spec):
        left = attachments.add(host, row, card_left=True)
        left.identity, left.serial, left.path = binding.identity, binding.serial, binding.path
        left.keeps_data, left.needs_cleaning = binding.keeps_data, binding.needs_cleaning
        attachments.end(row, left)
    attachments.record_card(row, binding)


def doubt_last_use(session: Session, host: Host, row: DeviceRow) -> None:
    """Make the card dirty from its last use, since a scan now shows that the card keeps data.

    That happens when a guest has turned off a GPU's ECC mode, which cannot be seen on vfio-pci.
    """
    query = sa.select(Attachment).where(Attachment.device_uuid == row.uuid)
    query = query.where(Attachment.bound_at.is_not(None)).order_by(Attachment.id.desc())
    last = session.scalar(query.limit(1))
    spec = row.spec
    if not last or last.keeps_data or not card_identity.is_same(last, spec):
        return
    # A cleaner or an erasing `release` has dealt with that use already. A bus reset does not
    # count, and nor does the `release` of a pool's whole card, which only undoes `prepare`.
    if last.needs_cleaning and (attachments.can_erase(host, row) or not last.handle.whole_card):
        return
    # With this mark, a later scan does not make the card dirty again for the same use.
    last.keeps_data = True
    row.raise_revision()
    if last.ended_at:
        attachments.add(host, row, unbound_at=last.unbound_at)
