"""Compare bindings with Placement's allocations, and withhold devices where the two disagree.

Deleting an allocation does not change the provider's generation, so an agent's pass would not
notice it. The conductor therefore asks Placement in its sweeps.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.placement import revisions
from accel_agent.placement.allocations import compare
from accel_agent.placement.client import Placement, if_it_exists
from accel_agent.records import attachments, holds, recovery, resizes, unbound_claims
from accel_drivers.names import counted, printable

LOG = log.getLogger(__name__)

#: Each host costs a few calls to Placement, so a large cloud is spread over several sweeps.
HOSTS_A_SWEEP = 20


@dataclass
class _Answers:
    """What Placement said, after the records were read."""

    #: The attachments that were bound before Placement was asked, each with its `place` then.
    bound: dict[str, tuple[str, str]]
    #: Allocated units by provider and instance. A provider is left out if its total usage equals
    #: its number of bindings, since its allocations were then not read.
    allocations: dict[str, Mapping[str, int]] = field(default_factory=dict)
    #: The next three fields are filled only while a host is being verified. This one has each
    #: provider that has changed since its stamp, with the number of writes since then.
    written: dict[str, int] = field(default_factory=dict)
    #: The parent of each provider in `written`.
    parents: dict[str, str] = field(default_factory=dict)
    #: The traits of each provider in `written` that is a device's.
    traits: dict[str, frozenset[str]] = field(default_factory=dict)

    def covers(self, binding: Attachment) -> bool:
        """Whether the binding's allocations were read, and the binding has not changed since."""
        place = binding.place
        return self.bound.get(binding.uuid) == place and place[0] in self.allocations


class AllocationChecker:
    """Compares hosts' records with Placement, in the sweeps and on demand.

    A conductor that starts cannot know whether its database was restored from an old backup. So it
    verifies each host before it first acts on that host: it compares the revision in each device's
    record with the one on the device's provider. It verifies the host again if the host's ticket
    goes back, or if the agent finds a provider that is ahead of its record.
    """

    def __init__(
        self,
        database: Database,
        placement: Placement,
        build_time: float,
        clock: Callable[[], float],
    ) -> None:
        self._clock = clock
        self._database = database
        self._placement = placement
        self._build_time = build_time
        #: By the ID of each verified host, the last ticket that this conductor saw.
        self._tickets: dict[int, int] = {}
        self._last_checked = 0

    def is_verified(self, host: Host) -> bool:
        return self._saw(host.id, host.ticket)

    def _saw(self, host_id: int, ticket: int) -> bool:
        """Whether this conductor has verified the host, and its ticket has not gone back since."""
        return ticket >= self._tickets.get(host_id, ticket + 1)

    def note(self, host_id: int, ticket: int) -> None:
        """Remember the host as verified up to this ticket, which must be committed already."""
        self._tickets[host_id] = ticket

    def verify(self, host_id: int) -> None:
        """Compare the host's records with Placement as if this conductor had just started."""
        self._tickets.pop(host_id, None)
        self.check(host_id)

    def next_hosts(self) -> list[int]:
        """The hosts to check in this sweep, going on from where the last sweep stopped.

        Only the hosts that are unverified, or on which Placement could offer too much, are checked:
        those with a group, a shared card, an attachment or an unbound allocation.
        """
        devices = sa.select(DeviceRow.id).where(DeviceRow.host_id == Host.id)
        shared = DeviceRow.group_uuid.is_not(None) | (DeviceRow.total > 1)
        at_risk = devices.where(shared | DeviceRow.attachments.any()).exists()
        query = sa.select(Host.id, Host.ticket, at_risk | Host.unbound_claims.is_not(None))
        found = self._database.transact(lambda session: session.execute(query).all())
        due = [host_id for host_id, ticket, risk in found if risk or not self._saw(host_id, ticket)]
        due.sort(key=lambda host_id: (host_id <= self._last_checked, host_id))
        self._last_checked = due[:HOSTS_A_SWEEP][-1] if due else 0
        return due[:HOSTS_A_SWEEP]

    def check(self, host_id: int, *, exact: bool = False, instances: Collection[str] = ()) -> bool:
        """Compare one host with Placement. Returns whether any of its providers must be updated.

        Unless `exact`, a provider whose usage equals its bindings is taken to be right.
        `instances` has the consumers that are known to be instances, and so are no migrations.
        """
        # Read the remembered ticket before the host's row. In the other order, a report between the
        # two reads would leave the row's ticket behind, which looks like a restore.
        last_ticket = self._tickets.get(host_id)
        host, rows = self._database.transact(lambda session: _read(session, host_id))
        if host is None:
            return False
        verified = last_ticket is not None and host.ticket >= last_ticket
        verified &= all(row.revision is not None for row in rows)
        answers = self._ask(host, rows, verified, exact)

        def store(session: Session) -> bool:
            changed = False
            for locked in queries.lock_hosts(session, Host.id == host_id):
                fresh = queries.devices_of(session, locked)
                changed = self._apply(session, locked, fresh, answers, verified, instances)
            return changed

        changed = False
        uncounted = any(row.revision is None for row in rows)
        if answers.written or uncounted or host.unbound_claims or _disagree(rows, answers):
            changed = self._database.transact(store)
        if not verified:
            self.note(host_id, host.ticket)
        return changed

    def _ask(self, host: Host, rows: Sequence[DeviceRow], verified: bool, exact: bool) -> _Answers:
        bindings = [each for row in rows for each in row.bindings]
        answers = _Answers({each.uuid: each.place for each in bindings if not each.pending})
        bound = Counter(each.provider_uuid or "" for each in bindings)
        # Placement is not asked about an unbound whole card. If an instance has an allocation for
        # that card, the allocation alone keeps other instances from getting it.
        asked = (row for row in rows if not verified or exact or _is_at_risk(row))
        providers = {row.provider_uuid for row in asked if row.spec.handles} | bound.keys()
        providers |= unbound_claims.providers(host)
        if not (providers and host.root_uuid):
            return answers
        # These providers were wrong at the last check, or have a resize under way, so they are read
        # even if the totals match.
        doubted = {b.provider_uuid for b in bindings if b.unallocated or b.migration_uuid}
        doubted |= unbound_claims.providers(host)
        doubted.update(row.provider_uuid for row in rows if row.unknown_holder)
        if not verified:
            tree = self._placement.find(in_tree=host.root_uuid)
            for found in tree:
                stamp = host.confirmed.get(found.uuid, "")
                if found.parent and not stamp.startswith(f"{found.generation}:"):
                    answers.written[found.uuid] = revisions.writes_since(stamp, found.generation)
                    answers.parents[found.uuid] = found.parent
            # A provider that has left the tree may have moved to a renamed host's new root.
            answers.written |= dict.fromkeys(host.confirmed.keys() - {p.uuid for p in tree}, 0)
            doubted.update(answers.written)
            for uuid in answers.written.keys() & {row.uuid for row in rows}:
                with if_it_exists():
                    answers.traits[uuid] = self._placement.traits(uuid)[1]
        # One call gives the usage of the host's whole tree. That call is a search and costs more
        # than two plain reads, so it is made only for three providers or more.
        usage = (len(providers) > 2 and self._placement.usage(host.root_uuid)) or {}
        for provider in providers:
            if usage.get(provider) == 0:
                answers.allocations[provider] = {}
            elif exact or provider in doubted or usage.get(provider) != bound[provider]:
                answers.allocations[provider] = self._placement.allocations(provider)
        return answers

    def _apply(
        self,
        session: Session,
        host: Host,
        rows: Sequence[DeviceRow],
        answers: _Answers,
        verified: bool,
        instances: Collection[str],
    ) -> bool:
        def state(row: DeviceRow) -> object:
            return row.holds, row.stale_turns, [each.unallocated for each in row.bindings]

        before = {row: state(row) for row in rows}
        self._judge_bindings(session, host, rows, answers, instances)
        lost = set() if verified else _recover(session, host, rows, answers)
        unbound = _unbound(rows, answers)
        unbound_claims.record(host, rows, unbound, lost, self._clock(), self._build_time)

        changed = False
        for row in rows:
            holds.derive(host, row)
            if state(row) != before[row]:
                name = printable(f"{row.name}@{host.name}")
                lacking = sum(each.unallocated for each in row.bindings)
                found = row.reasons() or _lacking(lacking)
                LOG.warning("Compared %s with its allocations: %s", name, printable(found))
                row.publish_soon()
                changed = True
            elif row.holds and row.provider_uuid in answers.written:
                # A restored record may have a hold while Placement offers the device, so publish.
                row.publish_soon()
        return changed

    def _judge_bindings(
        self,
        session: Session,
        host: Host,
        rows: Sequence[DeviceRow],
        answers: _Answers,
        instances: Collection[str],
    ) -> None:
        """Mark the bindings that lack their allocations, and settle those of ended resizes."""
        devices = {each: row for row in rows for each in row.bindings}
        ended = resizes.after_migration(list(devices), answers.allocations)
        for each in [each for each, is_back in ended.items() if is_back and answers.covers(each)]:
            # If the release at a revert was lost, the destination's units are billed until their
            # own host is checked. Wait for that, so that the instance never pays for both.
            if not _pays_elsewhere(session, host, each):
                each.migration_uuid, each.unallocated = None, False
        # Nova moves an allocation to its migration some seconds before our driver can say so. Until
        # then it looks like a new claim without a binding.
        unbound = _unbound(rows, answers)
        recent = unbound_claims.recent(host, unbound, self._clock(), self._build_time)
        may_be_resizing = {provider for provider, consumer in recent if consumer not in instances}
        for each, unallocated in _leftovers(rows, answers).items():
            is_excused = each.from_allocation and each.provider_uuid in may_be_resizing
            if ended.get(each) or (unallocated and is_excused):
                continue
            each.unallocated = unallocated
            # The resize was confirmed, unless it failed and the guest's next resize has the unit.
            if each in ended and unbound.get(each.place[0], {}).keys() <= set(instances):
                request_id = each.request_id
                attachments.release(host, devices[each], each)
                attachments.detach_requests(session, [request_id], delete=True)


def _pays_elsewhere(session: Session, host: Host, binding: Attachment) -> bool:
    query = sa.select(Attachment.id).join(DeviceRow).where(DeviceRow.host_id != host.id)
    query = query.where(Attachment.instance_uuid == binding.instance_uuid, ~Attachment.unallocated)
    query = query.where(Attachment.request_id.is_not(None), Attachment.migration_uuid.is_(None))
    return session.scalar(query.limit(1)) is not None


def _recover(
    session: Session, host: Host, rows: Sequence[DeviceRow], answers: _Answers
) -> set[str]:
    """Repair the records after a restore. Returns the providers that may have lost bindings."""
    lost = set()
    for row in rows:
        published = revisions.shown(answers.traits.get(row.uuid, ()))
        writes = answers.written.get(row.uuid, 0)
        if row.revision is None or revisions.is_ahead(published, row.revision, writes):
            # The device may have joined a group since the backup, and been bound there.
            lost.update([row.provider_uuid, answers.parents.get(row.uuid, row.uuid)])
    for row in (row for row in rows if row.provider_uuid in lost):
        # In a backup, a bind may still be pending although it succeeded long ago. Release its
        # attachment, so that the unit is treated like any other whose binding was lost.
        for pending in [each for each in row.bindings if each.pending]:
            request_id = pending.request_id
            attachments.release(host, row, pending, untouched=not row.spec.driver_work)
            attachments.detach_requests(session, [request_id], delete=False)
        if row.uuid in answers.traits:
            recovery.believe_traits(host, row, answers.traits[row.uuid])
        row.revision = row.revision or 0
    return lost


def _is_at_risk(row: DeviceRow) -> bool:
    return bool(row.group_uuid or row.total > 1 or row.attachments or row.unknown_holder)


def _read(session: Session, host_id: int) -> tuple[Host | None, list[DeviceRow]]:
    host = session.get(Host, host_id)
    return host, queries.devices_of(session, host) if host else []


def _disagree(rows: Sequence[DeviceRow], answers: _Answers) -> bool:
    return (
        any(
            each.unallocated != now_is or (now_is and each.migration_uuid)
            for each, now_is in _leftovers(rows, answers).items()
        )
        or any(_unbound(rows, answers).values())
        or any(row.unknown_holder for row in rows)
    )


def _leftovers(rows: Sequence[DeviceRow], answers: _Answers) -> dict[Attachment, bool]:
    """Whether each binding lacks its allocation, on the providers whose allocations were read."""
    places = {each: each.place for row in rows for each in row.bindings if answers.covers(each)}
    lacking = compare(places, answers.allocations).unallocated
    return {each: each in lacking for each in places}


def _unbound(rows: Sequence[DeviceRow], answers: _Answers) -> dict[str, dict[str, int]]:
    """By provider and instance, the units that are allocated and not bound."""
    places = {each: each.place for row in rows for each in row.bindings}
    # A device without handles is only scheduled and never bound, so its allocations are expected to
    # have no bindings.
    providers = {row.provider_uuid for row in rows if row.spec.handles}
    unbound = compare(places, answers.allocations).unbound
    return {provider: units for provider, units in unbound.items() if provider in providers}


def _lacking(units: int) -> str:
    return (
        f"{counted(units, 'bound unit')} without an allocation"
        if units
        else "bindings and allocations agree again"
    )
