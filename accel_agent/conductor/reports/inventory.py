"""Bring a host's device records up to date with a scan. No record is ever deleted here."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple, Self

from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.common import names
from accel_agent.db import queries
from accel_agent.db.models import UNKNOWN_CARD, DeviceRow, Host, now
from accel_agent.records import (
    attachments,
    attributes,
    card_identity,
    cleaning,
    doubts,
    holds,
    offer_changes,
    pools,
    prechecks,
    probes,
    roaming,
    typed_vfs,
    uuids,
)
from accel_agent.records.holds import Hold
from accel_agent.records.recovery import UnrecordedProviders
from accel_agent.rpc.messages import Inventory
from accel_drivers import model, retention
from accel_drivers.names import counted, printable

LOG = log.getLogger(__name__)

#: These facts are about the card and not its slot, so they follow it to another address.
_FACTS_OF_THE_CARD = ("disabled", "faults", "changed", "recovered")
_CONFIRM = "check that its instance may have this card, and then run `openstack accel device clear`"
_REMEMBERED_FAULTS = 32


class _Before(NamedTuple):
    """A record as it was before the scan."""

    spec: model.Device
    holds: dict[str, str]
    facts: dict[str, Any]
    tags: dict[str, str]
    design_unknown: bool
    #: Whether the card was out of its slot. A bound card that no driver reported does not count as
    #: away if the agent kept seeing its IDs at its address.
    away: bool

    @classmethod
    def of(cls, row: DeviceRow) -> Self:
        away = bool(row.missing) if row.in_place is None else not row.in_place
        return cls(row.spec, row.holds, row.facts or {}, row.tags or {}, row.design_unknown, away)


def record(
    session: Session, host: Host, inventory: Inventory, unrecorded: UnrecordedProviders
) -> list[DeviceRow]:
    """Store the scan. Returns all of the host's device records, including the missing ones."""
    scan = inventory.scan
    host.verdicts = [asdict(verdict) for verdict in scan.verdicts]
    host.cleaned_drivers = list(inventory.cleaned_drivers)
    host.erased_drivers = list(inventory.erased_drivers)
    probes.record(host, inventory)

    rows = queries.devices_of(session, host)
    before = {row: _Before.of(row) for row in rows}
    held = {row for row in rows if row.bindings or row.uuid in inventory.allocated}
    # The devices of a driver whose scan failed keep their records, and do not become `missing`.
    unseen = {row.key for row in rows if row.driver in scan.failed_drivers}
    scanned = {spec.key: spec for spec in scan.devices if spec.key not in unseen}
    looked_for = [row for row in rows if row.key not in unseen]
    scanned, left_out = roaming.follow(looked_for, scanned)
    skipped = [*scan.skipped, *left_out]
    host.skipped = list(map(asdict, skipped))
    origins = card_identity.moves(looked_for, scanned)

    present = _match(rows, scanned)
    swapped = {
        row for key, row in present.items() if not card_identity.is_same(row.spec, scanned[key])
    }
    same = {key: pools.last_in_pool(row) for key, row in present.items() if row not in swapped}
    unlisted = pools.without_partitions(scanned)
    scanned = pools.completed(scanned, same)
    for key, row in present.items():
        _update(host, row, scanned[key], row in held)
    known = {row.name for row in rows} | {spec.name for spec in scanned.values()}
    looked = {verdict.driver for verdict in scan.verdicts}
    new = [spec for key, spec in scanned.items() if key not in present]
    new += unrecorded.absent_devices(known, looked)
    for row in _create(session, host, new, unrecorded):
        rows.append(row)
        present[row.key] = row

    reasons = {each.key: each.reason for each in skipped}
    unrecorded.hold_allocated_groups(rows)
    for row in rows:
        _note_failed_attachments(row, inventory)
        row.unseen_since = (row.unseen_since or now()) if row.key in unseen else None
        row.unseen_too_long &= row.key in unseen
        row.lacks_partitions = row.key in unlisted
        if row.key in scanned:
            _note_present(row)
        elif row.key not in unseen:
            cause = "it is not there" if row.driver in looked else "its driver is not enabled"
            if not row.missing:
                row.in_place = None
                doubts.remember_departure(host, row)
                # Any drive that comes to this empty slot must be held as `new`. Raise the revision,
                # so that a backup from when the slot was filled is known to be old.
                if retention.is_drive(row.spec):
                    row.raise_revision()
            row.missing = f"missing: {reasons.get(row.key, cause)}"
    moves = {origin: present[key] for key, origin in origins.items()}
    for origin, row in moves.items():
        _follow(origin, row, before[origin], origin in held)
    for row in rows:
        if row in before and row not in swapped and _keeps_data_now(row, before[row].spec):
            cleaning.doubt_last_use(session, host, row)
        if row.function_in_doubt:
            traits = (trait for trait in row.spec.traits if not trait.startswith(names.FUNCTION))
            row.describe(replace(row.spec, traits=tuple(traits)))
        attachments.end_finished(host, row)
    _doubt(session, host, rows, [present[key] for key in scanned], before, swapped)
    for row in rows:
        holds.derive(host, row)

    session.flush()
    attributes.move_operators(session, moves, held)
    changed = [row for row in rows if row not in before or before[row].spec != row.spec]
    attributes.store_drivers(session, changed)
    for row in rows:
        if row.holds != (before[row].holds if row in before else {}):
            _log_holds(host, row)
    return rows


def _note_failed_attachments(row: DeviceRow, inventory: Inventory) -> None:
    failure = inventory.failed_attachments.get(row.key)
    affected = [each for each in row.bindings if each.uuid in inventory.failed_bindings]
    for each in row.bindings:
        each.failure = failure if each in affected or not affected else None


def _keeps_data_now(row: DeviceRow, old: model.Device) -> bool:
    return retention.keeps_data(row.spec) and not retention.keeps_data(old)


def _doubt(
    session: Session,
    host: Host,
    rows: Sequence[DeviceRow],
    seen: Sequence[DeviceRow],
    before: Mapping[DeviceRow, _Before],
    swapped: Container[DeviceRow],
) -> None:
    """Bring the hold `new` up to date for the cards that this scan has `seen`."""
    inserted, returned, named = set(), set(), set()
    for row in seen:
        if not doubts.can_be_doubted(row.spec):
            row.doubt = None
            continue
        last = None if row in swapped else before.get(row)
        doubts.doubt_strangers(row, last.spec.users if last else ())
        if last is None:
            inserted.add(row)
        elif last.spec.identity == UNKNOWN_CARD:
            # The record came from Cyborg or from Placement, and a driver sees the card for the
            # first time. The card counts as newly inserted, unless it is bound: its data is then
            # its tenant's.
            inserted.update([row] * (not row.bindings))
        elif last.away:
            returned.add(row)
        elif row.spec.serial and not last.spec.serial:
            named.add(row)
    doubts.doubt_arrivals(session, host, rows, inserted=inserted, returned=returned, named=named)


def _match(rows: Sequence[DeviceRow], scanned: dict[str, model.Device]) -> dict[str, DeviceRow]:
    """Find each scanned device's record by its key or, failing that, by its name.

    The name finds a record that was rebuilt from a provider in Placement, which has no real key.
    """
    by_key = {row.key: row for row in rows}
    by_name = {row.name: row for row in rows}
    matched = {}
    for key, spec in scanned.items():
        namesake = by_name.get(spec.name)
        if row := by_key.get(key) or (namesake and namesake.key not in scanned and namesake):
            matched[key] = row
            row.key = key
            if namesake is None:
                row.name = spec.name
    return matched


def _update(host: Host, row: DeviceRow, spec: model.Device, held: bool) -> None:
    old = row.spec
    if card_identity.is_same(old, spec):
        # A serial may be unreadable for a while, as under vfio-pci.
        spec = replace(spec, serial=spec.serial or old.serial, path=spec.path or old.path)
        # A GPU's ECC mode cannot be read under vfio-pci either. If the last known mode kept
        # tenants' data, that is assumed to be still so.
        if spec.keeps_data is None and old.keeps_data and old.identity != UNKNOWN_CARD:
            spec = replace(spec, keeps_data=True)
        prechecks.note_scan(row, spec)
        offer_changes.record(row, _with_error_counts(row, typed_vfs.completed(spec, old)))
    else:
        _swap(host, row, spec, held)
    for attachment in row.bindings:
        # A binding imported from Cyborg names no card, so record the scanned card as its own.
        if attachment.identity == UNKNOWN_CARD:
            attachments.record_card(row, attachment)


def _swap(host: Host, row: DeviceRow, spec: model.Device, held: bool) -> None:
    old = row.spec
    attachments.cancel_orders(row)
    if not row.missing:
        doubts.remember_departure(host, row)
    offer_changes.adopt(row, spec)
    row.bitstream_id = row.shown_fault = row.precheck = None
    # The FPGA design that the new card reports is trusted, unless the slot has attachments: a guest
    # may then have had this very card, and loaded its own design.
    row.design_unknown = bool(row.attachments)
    if held:
        change = f"({card_identity.describe(old)}) became ({card_identity.describe(spec)})"
        row.changed = f"the card was swapped while held, {change}: {_CONFIRM}"
    # After a restore, a lost use of this slot may have been of the old card or of the new one. So
    # the old card is recorded as dirty, and the new card is held as `new`.
    for each in (each for each in row.released if each.identity == UNKNOWN_CARD):
        each.identity, each.serial, each.path = old.identity, old.serial, old.path
        doubts.doubt(row, "it replaced a card, and the record of who used which of the two is lost")


def _with_error_counts(row: DeviceRow, spec: model.Device) -> model.Device:
    """Add a fault for each error count that has risen, and keep counts that cannot be read now.

    A card on vfio-pci shows no counts, so errors during a tenant's use appear only when the card is
    back on its vendor's driver.
    """
    known = row.spec.error_counts
    for name, count in spec.error_counts.items():
        if count > known.get(name, count):
            row.add_fault(f"{counted(count - known[name], f'new {name}')}, {count} in its life")
    return replace(spec, error_counts={**known, **spec.error_counts})


def _create(
    session: Session, host: Host, specs: Sequence[model.Device], unrecorded: UnrecordedProviders
) -> list[DeviceRow]:
    derived = uuids.for_providers(session, host.name, [spec.key for spec in specs])
    adopted = unrecorded.uuids
    rows = []
    for spec in specs:
        row = DeviceRow(
            uuid=adopted.get(spec.name, derived[spec.key]),
            host_id=host.id,
            key=spec.key,
            name=spec.name,
            holds={},
            adopted_mdevs={},
            attachments=[],
            design_unknown=False,
            revision=0,
        )
        row.describe(spec)
        unrecorded.restore_holds(host, row)
        rows.append(row)
    session.add_all(rows)
    return rows


def _note_present(row: DeviceRow) -> None:
    health = row.spec.health
    row.missing = row.in_place = None
    if health.state == "failed" and health.lasting:
        # A driver joins its findings with semicolons. Remember each one separately. Otherwise a
        # finding that an operator has cleared would become a fault again after it vanished and came
        # back, as ECC counts do when the card has been on vfio-pci.
        shown = row.shown_fault.split("; ") if row.shown_fault else []
        found = printable(health.reason or "failed").split("; ")
        for finding in (finding for finding in found if finding not in shown):
            shown.append(finding)
            row.add_fault(finding)
        row.shown_fault = "; ".join(shown[-_REMEMBERED_FAULTS:])
    if health.state == "ok":
        row.shown_fault = None


def _follow(origin: DeviceRow, row: DeviceRow, before: _Before, held: bool) -> None:
    """Carry a card's facts and tags from its old slot, `origin`, to its new slot, `row`."""
    own = {name: before.facts[name] for name in _FACTS_OF_THE_CARD if name in before.facts}
    found_here = row.faults
    row.facts = (row.facts or {}) | own or None
    for fault in found_here:
        row.add_fault(fault)
    if Hold.NEW in before.holds:
        doubts.doubt(row, f"it was not proved clean at {origin.key}, where it was before")
    row.tags = (row.tags or {}) | before.tags or None
    row.design_unknown |= before.design_unknown
    if held:
        reason = f"the card moved from {origin.key} to {row.key} while held: {_CONFIRM}"
        origin.changed = row.changed = reason
    if origin.missing:
        # The old slot's record forgets the serial and path. Otherwise, each time that the card went
        # missing from its new slot and came back, it would seem to have moved again.
        origin.describe(replace(origin.spec, serial=None, path=None))


def _log_holds(host: Host, row: DeviceRow) -> None:
    name = printable(f"{row.name}@{host.name}")
    if reasons := row.reasons():
        holder = " although it is bound" if row.bindings else ""
        LOG.warning("%s is withheld%s: %s", name, holder, printable(reasons))
    else:
        LOG.info("%s is no longer withheld", name)
