"""Turn a host's records into what its agent is told."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from accel_agent.common import names
from accel_agent.conductor import transactions
from accel_agent.db import queries
from accel_agent.db.models import DeviceRow, Host
from accel_agent.records import cleaning, offer_changes, prechecks, uuids
from accel_agent.records.directives import directive
from accel_agent.rpc.messages import Directive


def for_host(
    session: Session, host: Host, rows: Sequence[DeviceRow], found: Mapping[str, str] | None
) -> tuple[Directive, ...]:
    """Build the directive for each of the host's devices, and put linked devices into groups.

    `found` has, by name, the UUIDs of providers that are in Placement and not in the records. It is
    None for a report without a scan, in which the agent has not looked for such providers.
    """
    offers = queries.offers(session, host, rows)
    for row in rows:
        offer_changes.note_class(row, offers[row.uuid].wanted_class)
    _join_groups(session, host, rows, found)
    transactions.derive_holds(session)
    devices = (
        prechecks.with_order(row, cleaning.with_orders(host, row, directive(row, offers[row.uuid])))
        for row in rows
    )
    if host.has_our_driver:
        return tuple(replace(d, traits=(*d.traits, names.NOVA_DRIVER)) for d in devices)
    return tuple(devices)


def _join_groups(
    session: Session, host: Host, rows: Sequence[DeviceRow], found: Mapping[str, str] | None
) -> None:
    linked = {
        row: name for row in rows if (name := offer_changes.group_of(row.spec, row.operators_class))
    }
    groups = dict(found or {})
    groups.update({name: row.group_uuid for row, name in linked.items() if row.group_uuid})
    # An instance whose binding was lost may hold any member of its group, even one that joins now.
    allocated = {
        name: row.unknown_holder
        for row, name in linked.items()
        if row.group_uuid and row.unknown_holder
    }
    for row, name in linked.items():
        # A bound chip joins its group only after its release. If Cyborg bound the chip, the
        # allocation is on the chip's own provider, which must keep its inventory until then.
        if row.bindings or row.group_uuid:
            continue
        if name not in groups and found is None:
            # Placement may still have a provider for this group, under another UUID. Forgetting the
            # digest makes the agent send its whole scan, which lists such providers.
            host.digest = None
            continue
        if name not in groups:
            groups[name] = uuids.for_providers(session, host.name, [name])[name]
        if reason := allocated.get(name):
            row.unknown_holder = reason
        row.group_uuid = groups[name]
