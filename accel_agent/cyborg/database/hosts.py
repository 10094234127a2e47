"""Store one host: its devices under their providers' UUIDs, and the requests bound to them.

Nothing tells the agent to adopt Cyborg's providers. Its next pass finds that these records'
providers have the wrong names, and renames them.
"""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common.errors import Conflict
from accel_agent.cyborg.database import expected_devices, requests, source
from accel_agent.cyborg.database.cards import CyborgCard
from accel_agent.cyborg.database.progress import RecordKind, Tally
from accel_agent.db import queries
from accel_agent.db.models import UNKNOWN_CARD, Attribute, DeviceRow, Host
from accel_agent.db.queries import CLASS_KEY
from accel_agent.placement.client import Provider
from accel_agent.records import attachments, attributes, doubts, holds, uuids
from accel_agent.records.holds import Hold
from accel_drivers import retention

#: The facts that each pass finds again, so `_take_place` does not copy them to the new record.
_PASSING_FACTS = ("placement_problem", "missing")


def store(
    session: Session,
    root: Provider,
    cards: Sequence[CyborgCard],
    bound: Sequence[source.CyborgRequest],
    imported: set[str],
    tally: Tally,
) -> None:
    """Store one host. `bound` has its bound requests that no earlier import has stored."""
    new = [card for card in cards if card.uuid not in imported]
    host = _lock_host(session, root, create=bool(new))
    if host is None:
        tally.problems += map(requests.without_device, bound)
        return
    rows = {row.key: row for row in queries.devices_of(session, host)}
    adopted = []
    for card in new:
        try:
            row = rows[card.spec.key] = _row_for(session, host, card, rows, tally)
        except Conflict as error:
            tally.problems.append(f"{card.rows[0].name} was left out: {error}")
        else:
            _amend(session, row, card)
            tally.record(session, RecordKind.DEVICE, card.uuid)
            adopted.append(card)
    attributes.store_drivers(session, [rows[card.spec.key] for card in adopted])
    if adopted:
        host.confirmed = host.confirmed | {rows[card.spec.key].uuid: "" for card in adopted}
        # Ask for a full report, and drop the outcome of a pass that is under way.
        host.digest, host.ticket = None, host.ticket + 1

    present = [card for card in cards if card.spec.key in rows]
    _bind(session, host, present, rows, bound, tally)
    _advise(present, rows, tally)
    for card in adopted:
        _mark_if_dirty(host, rows[card.spec.key], card, tally)
    for row in rows.values():
        holds.derive(host, row)


def _lock_host(session: Session, root: Provider, create: bool) -> Host | None:
    """Find or create the host's row, and lock it.

    A new row is named after the root provider. The agent's first report finds the row by that root,
    and gives it the agent's own host name.
    """
    found = queries.lock_hosts(session, (Host.root_uuid == root.uuid) | (Host.name == root.name))
    host = next((host for host in found if host.root_uuid == root.uuid), None)
    if host or not create:
        return host
    # Reuse a row with this name and no root. It was made when an agent complained that it could not
    # find its root provider, and holds nothing else.
    host = found[0] if found else Host(name=root.name)
    if host.root_uuid:
        raise Conflict(f"the host {host.name} here has another root provider, {host.root_name}")
    host.root_uuid, host.root_name = root.uuid, root.name
    session.add(host)
    session.flush()
    return host


def _row_for(
    session: Session, host: Host, card: CyborgCard, rows: dict[str, DeviceRow], tally: Tally
) -> DeviceRow:
    earlier = rows.get(card.spec.key)
    if earlier and (earlier.uuid == card.uuid or not card.has_provider):
        return earlier
    if earlier and earlier.attachments:
        raise Conflict(
            f"{earlier.name} is already bound or dirty here, under a provider of its own"
        )
    if uuids.in_use(session, [card.uuid]):
        raise Conflict(f"its provider {card.uuid} is another device's here")
    if not earlier and any(row.name == card.spec.name for row in rows.values()):
        raise Conflict(f"a missing device here is named {card.spec.name}: purge that first")

    row = DeviceRow(
        uuid=card.uuid,
        host_id=host.id,
        key=card.spec.key,
        name=card.spec.name,
        holds={},
        adopted_mdevs={},
        attachments=[],
    )
    row.describe(card.spec)
    if earlier:
        _take_place(session, earlier, row)
        tally.advice.append(
            f"its agent had already made a provider for {row.name}. That stays withheld, until "
            f"you run `openstack accel device purge {earlier.uuid}`"
        )
    session.add(row)
    session.flush()
    return row


def _take_place(session: Session, earlier: DeviceRow, row: DeviceRow) -> None:
    """Replace a record that the agent made before the import with one for Cyborg's provider.

    The earlier record becomes a missing device, so that its provider is renamed out of the way.
    That provider is not deleted, which would fail the host's builds while Nova has it cached.
    """
    facts = earlier.facts or {}
    row.facts = {name: facts[name] for name in facts if name not in _PASSING_FACTS} or None
    row.tags = earlier.tags
    row.shown_fault = earlier.shown_fault
    address = f"{earlier.spec.address}-replaced"
    # Drop the serial and path, or the conductor would think that this card had moved.
    spec = replace(earlier.spec, address=address, serial=None, path=None, link=None, aliases=())
    earlier.describe(spec)
    earlier.key, earlier.name, earlier.group_uuid = spec.key, spec.name, None
    earlier.missing = "missing: Cyborg's provider took its place"
    holds.derive(session.get_one(Host, earlier.host_id), earlier)
    session.flush()
    session.add(row)
    session.flush()
    theirs = sa.update(Attribute).where(Attribute.device_id == earlier.id, Attribute.by_operator)
    session.execute(theirs.values(device_id=row.id))


def _amend(session: Session, row: DeviceRow, card: CyborgCard) -> None:
    """Add Cyborg's holds and attributes to the row, keeping any that an operator has set here."""
    # A guest may have loaded its own design into an FPGA. Cyborg does not record whether a guest
    # has had the card since it was programmed.
    row.design_unknown = True
    row.disabled = row.disabled or card.holds.get(Hold.DISABLED)
    if Hold.FAULT in card.holds and not row.faults:
        row.add_fault(card.holds[Hold.FAULT])
    mdevs = {str(n): uuid for n, (uuid, at) in enumerate(card.handles.items()) if at.type == "MDEV"}
    held = {str(each.unit) for each in row.attachments}
    row.adopted_mdevs = {n: uuid for n, uuid in mdevs.items() if n not in held} | row.adopted_mdevs
    if row.spec.identity == UNKNOWN_CARD:  # No driver has reported it, so keep Cyborg's class.
        row.operators_class = row.operators_class or card.attributes.get(CLASS_KEY)
    keys = set(
        session.scalars(sa.select(Attribute.key).filter_by(device_id=row.id, by_operator=True))
    )
    session.add_all(
        Attribute(uuid=uuids.random(), device_id=row.id, by_operator=True, key=key, value=value)
        for key, value in card.attributes.items()
        if key not in keys
    )


def _bind(
    session: Session,
    host: Host,
    cards: Sequence[CyborgCard],
    rows: dict[str, DeviceRow],
    bound: Sequence[source.CyborgRequest],
    tally: Tally,
) -> None:
    # Skip a card if our agent reported it before the import, and gave it a provider of its own. Its
    # requests are allocated on Cyborg's provider, so as bindings they would look like leftovers.
    owners = {
        handle: card
        for card in cards
        if rows[card.spec.key].uuid == card.uuid or not card.has_provider
        for handle in card.handles
    }
    tally.problems += [requests.without_device(r) for r in bound if r.handle_uuid not in owners]
    placed = [request for request in bound if request.handle_uuid in owners]
    for request, row in requests.store(session, placed, tally):
        card = owners[request.handle_uuid or ""]
        requests.bind(request, row, host, rows[card.spec.key], card, tally)


def _mark_if_dirty(host: Host, row: DeviceRow, card: CyborgCard, tally: Tally) -> None:
    """Mark a card that may hold a tenant's data as dirty. Cyborg does not record past tenants."""
    if not (card.awaits_cleaning or (retention.keeps_data(row.spec) and not row.bindings)):
        return
    attachments.add_unknown(host, row)
    if retention.is_drive(row.spec):
        doubts.doubt(row, "Cyborg also lists the host's own drives, and this may be one")
    if row.disabled:
        # Under Cyborg, operators disabled the devices that the host itself uses. So a disabled
        # device must not be erased automatically, and the hold `recovered` prevents that.
        row.recovered = "it is not erased until it is enabled"
    tally.advice.append(f"{row.name} may hold a tenant's data, and is withheld until it is erased")


def _advise(cards: Sequence[CyborgCard], rows: dict[str, DeviceRow], tally: Tally) -> None:
    specs = [card.spec for card in cards]
    unseen = [spec for spec in specs if rows[spec.key].spec.identity == UNKNOWN_CARD]
    for spec in unseen:
        if reason := expected_devices.why_unreported(spec, specs):
            tally.problems.append(f"{spec.name} keeps its instances, but is withheld: {reason}")
    if unseen:
        tally.advice += [
            f"its agent needs {setting}" for setting in expected_devices.settings(specs)
        ]
        tally.advice += expected_devices.differences(specs)
