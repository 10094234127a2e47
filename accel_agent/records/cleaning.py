"""When a released unit is cleaned, and an operator's order or word about its data."""

from dataclasses import replace

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common import names
from accel_agent.common.errors import Conflict
from accel_agent.conductor.telemetry import history
from accel_agent.db.events import Kind
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.placement import revisions
from accel_agent.records import attachments, card_identity, doubts
from accel_agent.records.directives import binding
from accel_agent.records.holds import CLEARABLE, Hold
from accel_agent.rpc.messages import Directive
from accel_drivers import retention

#: A card with one of these is not there, is busy, may have a tenant, or waits for an operator.
_NO_CLEANING = (
    *(Hold.MISSING, Hold.CHANGED, Hold.FAULT, Hold.PROGRAMMING, Hold.IN_USE),
    *(Hold.ALLOCATED, Hold.RECOVERED, Hold.DUPLICATE_HOST),
)


def with_orders(host: Host, row: DeviceRow, directive: Directive) -> Directive:
    """The directive, with the cleaning that is due and the traits that outlive the database."""
    dirty = any(attachments.is_dirty(row, each) for each in row.attachments)
    marks = revisions.traits(row.revision) + (names.DIRTY,) * dirty
    if Hold.NEW in row.holds or (Hold.MISSING in row.holds and retention.is_drive(row.spec)):
        marks += (names.NEW,)
    if not marks:
        return directive
    due = _due(host, row)
    released = (
        # Where the tenant's handle is unknown, the card's present ones are cleaned.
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
    if any(hold in row.holds for hold in _NO_CLEANING):
        return []
    due = [each for each in row.released if attachments.is_cleanable(host, row, each)]
    return due if row.spec.driver_work or due == row.attachments else []


def finish(host: Host, row: DeviceRow, token: str, error: str | None) -> None:
    """A cleaning has ended. Cleaning the whole device ends all of its released attachments."""
    due = _due(host, row)
    done = [each for each in due if each.uuid == token]
    if not done or not (row.spec.driver_work or done == due[-1:]):
        return
    if error:
        row.add_fault(f"cleaning failed: {error}; clear it to try again")
        return
    for attachment in done if row.spec.driver_work else due:
        history.note(row, Kind.CLEANED, instance_uuid=attachment.instance_uuid)
        attachments.end(row, attachment)
    if done[0].ordered and not any(each.ordered for each in row.released):
        row.set_hold(Hold.NEW, None)
    attachments.refresh(host, row)


def order(host: Host, row: DeviceRow) -> bool:
    """Have the card cleaned on an operator's word. Returns False if that was ordered already."""
    _require_unused(host, row)
    has_cleaner = row.spec.driver_work or row.driver in host.cleaned_drivers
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
    for attachment in row.released or [attachments.add(host, row)]:
        attachment.ordered = attachment.needs_cleaning = True
    history.note(row, Kind.ORDERED, user_name=history.caller())
    attachments.refresh(host, row)
    row.close_soon()
    return True


def _require_unused(host: Host, row: DeviceRow) -> None:
    if row.bindings:
        holder = row.bindings[0].instance_uuid
        raise Conflict(f"{row.name} is held by the instance {holder}", "device_held")
    # An order must not wait for an agent to return, since the card may be another by then.
    holds = (row.holds.get(hold) for hold in (*_NO_CLEANING, Hold.SILENT, Hold.UNSEEN))
    silent = None if host.alive else "its agent is silent"
    if obstacle := row.spec.host_use or next(filter(None, holds), silent):
        raise Conflict(f"{row.name} cannot be cleaned now: {obstacle}", "device_withheld")


def require_no_stranger(row: DeviceRow) -> None:
    """Nobody can vouch for a `new` card that the host or another user is still writing to."""
    if Hold.NEW in row.holds and Hold.MISSING not in row.holds and doubts.strangers(row):
        use = row.spec.host_use or row.spec.in_use or "something has it open"
        raise Conflict(f"{row.name} is still in use, so it cannot be clean: {use}", "device_held")


def vouch_for_released(host: Host, row: DeviceRow) -> bool:
    """End the dirt of released uses, on an operator's word. Returns whether any ended.

    Call it before `clear`, since the holds tell whether a cleaner is about to do the job anyway.
    """
    if Hold.ALLOCATED in row.holds:  # An instance whose binding was lost may still be using it.
        return False
    spec = row.spec
    reachable = host.alive and Hold.MISSING not in row.holds and not spec.host_use
    # These leave the data alone, and are still needed: a reset, and the undoing of `prepare`.
    resets = row.driver in host.cleaned_drivers and Hold.FAULT not in row.holds
    has_other_work = not attachments.can_erase(host, row) and (resets or spec.driver_work)
    ended = False
    for each in row.released:
        if reachable and Hold.FAULT not in row.holds and attachments.is_cleanable(host, row, each):
            continue
        if reachable and has_other_work:
            each.keeps_data, each.needs_cleaning = False, True
        else:
            attachments.end(row, each)
        ended = True
    return ended


def clear(host: Host, row: DeviceRow) -> None:
    """End the holds that wait for an operator's look. No data is given up or put at risk."""
    replaced = [each for each in row.bindings if not card_identity.is_same(each, row.spec)]
    kept = set()
    if replaced and Hold.NEW in row.holds:  # Its guest would start with someone else's data.
        kept.add(Hold.CHANGED)
    if row.released:  # A cleaner would erase the card of an instance whose binding was lost.
        kept.add(Hold.ALLOCATED)
    if Hold.CHANGED in row.holds.keys() - kept:
        for each in row.bindings:
            _accept_card(host, row, each)
    for hold in set(CLEARABLE) - kept:
        row.set_hold(hold, None)
    attachments.refresh(host, row)


def _accept_card(host: Host, row: DeviceRow, binding: Attachment) -> None:
    if attachments.is_dirty(row, binding) and not card_identity.is_same(binding, row.spec):
        left = attachments.add(host, row, card_left=True)
        left.identity, left.serial, left.path = binding.identity, binding.serial, binding.path
        left.keeps_data, left.needs_cleaning = binding.keeps_data, binding.needs_cleaning
        attachments.end(row, left)
    attachments.record_card(row, binding)


def doubt_last_use(session: Session, host: Host, row: DeviceRow) -> None:
    """The card turns out to keep data, as when a guest has turned its ECC off."""
    query = sa.select(Attachment).where(Attachment.device_uuid == row.uuid)
    query = query.where(Attachment.bound_at.is_not(None)).order_by(Attachment.id.desc())
    last = session.scalar(query.limit(1))
    spec = row.spec
    if not last or last.keeps_data or not card_identity.is_same(last, spec):
        return
    # In a pool, the release of a whole card only undoes its preparation.
    scrubbed = row.driver in host.cleaned_drivers or (spec.driver_work and spec.release_erases)
    if last.needs_cleaning and (scrubbed or last.handle_type == "MDEV"):
        return
    # With this mark, a later scan does not make the card dirty again for the same use.
    last.keeps_data = True
    row.raise_revision()
    if last.ended_at:
        attachments.add(host, row, unbound_at=last.unbound_at)
