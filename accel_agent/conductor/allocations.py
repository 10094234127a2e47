"""Compare bindings with Placement's allocations, and close whatever they disagree on.

Deleting an allocation leaves no trace that a pass would see, so the conductor asks.
"""

import threading
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.placement import revisions
from accel_agent.placement.client import Placement, if_it_exists
from accel_agent.records import attachments, recovery
from accel_agent.records.holds import Hold
from accel_drivers.names import counted, printable

LOG = log.getLogger(__name__)

#: Each costs a few calls to Placement at most, so a large cloud takes several sweeps.
HOSTS_A_SWEEP = 20


@dataclass
class _Answers:
    """What Placement said, after the records were read."""

    #: The attachments that were bound before Placement was asked.
    bound: set[str]
    #: Units by provider and instance. A provider whose usage equals its bindings is absent.
    allocations: dict[str, Mapping[str, int]] = field(default_factory=dict)
    #: Only when a host is verified: the providers that have changed since their stamps, with how
    #: many writes each has had, and the traits of the devices among them.
    written: dict[str, int] = field(default_factory=dict)
    traits: dict[str, frozenset[str]] = field(default_factory=dict)


class AllocationChecker:
    """A conductor that starts cannot know that its database is not an old backup. So it verifies
    each host before it first acts on it, and again if the host's count of reports goes back or
    its agent finds a provider ahead of the records.

    An allocation without a binding takes only its own units, unless the revisions show that its
    binding may have been lost. Then nobody knows which units it has, and it closes its provider.
    """

    def __init__(self, database: Database, placement: Placement, build_time: float) -> None:
        self._database = database
        self._placement = placement
        self._build_time = build_time
        #: By the ID of each verified host, the last ticket that this conductor saw.
        self._tickets: dict[int, int] = {}
        self._first_checks: dict[int, threading.Lock] = {}
        self._last_checked = 0

    def is_verified(self, host: Host) -> bool:
        return host.ticket >= self._tickets.get(host.id, host.ticket + 1)

    def note(self, host_id: int, ticket: int) -> None:
        """The host's records are right up to this ticket, which must be committed."""
        self._tickets[host_id] = ticket

    def verify(self, host_id: int) -> None:
        """Compare the host's records with Placement as if this conductor had just started."""
        self._tickets.pop(host_id, None)
        self.check(host_id)

    def next_hosts(self) -> list[int]:
        """Those to check in this sweep: in turn, all where Placement could offer too much."""
        devices = sa.select(DeviceRow.id).where(DeviceRow.host_id == Host.id)
        shared = DeviceRow.group_uuid.is_not(None) | (DeviceRow.total > 1)
        at_risk = devices.where(shared | DeviceRow.attachments.any()).exists()
        query = sa.select(Host.id, at_risk | Host.unbound_claims.is_not(None))
        found = self._database.transact(lambda session: session.execute(query).all())
        due = [host_id for host_id, risk in found if risk or host_id not in self._tickets]
        due.sort(key=lambda host_id: (host_id <= self._last_checked, host_id))
        self._last_checked = due[:HOSTS_A_SWEEP][-1] if due else 0
        return due[:HOSTS_A_SWEEP]

    def check(self, host_id: int, *, binding: Collection[str] = (), exact: bool = False) -> bool:
        """Returns whether a provider must change. The instances in `binding` are being built.

        Unless `exact`, a provider whose usage equals its bindings is taken to be right.
        """
        if host_id in self._tickets:
            return self._check(host_id, binding, exact)
        # After a restore a first check closes other builds' claims, so two would fail each other.
        with self._first_checks.setdefault(host_id, threading.Lock()):
            return self._check(host_id, binding, exact)

    def _check(self, host_id: int, binding: Collection[str], exact: bool) -> bool:
        # Read first: a report that commits meanwhile must not look like a step back.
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
                changed = self._apply(session, locked, fresh, answers, verified, binding)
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
        answers = _Answers({each.uuid for each in bindings if not each.pending})
        bound = Counter(each.provider_uuid or "" for each in bindings)
        # A single card that no record says anything of is closed by its allocation alone.
        asked = (row for row in rows if not verified or exact or _is_at_risk(row))
        providers = {row.provider_uuid for row in asked if row.spec.handles} | bound.keys()
        providers.update(claim.split()[0] for claim in host.unbound_claims or ())
        if not (providers and host.root_uuid):
            return answers
        # These providers were wrong at the last check, so they are read even if the totals match.
        doubted = {each.provider_uuid for each in bindings if each.unallocated}
        doubted.update(claim.split()[0] for claim in host.unbound_claims or ())
        if not verified:
            tree = self._placement.find(in_tree=host.root_uuid)
            for found in tree:
                stamp = host.confirmed.get(found.uuid, "")
                if found.parent and not stamp.startswith(f"{found.generation}:"):
                    answers.written[found.uuid] = revisions.writes_since(stamp, found.generation)
            doubted.update(answers.written)
            for uuid in answers.written.keys() & {row.uuid for row in rows}:
                with if_it_exists():
                    answers.traits[uuid] = self._placement.traits(uuid)[1]
        # One call gives a whole tree's usage, but it is a search, and dearer than two reads.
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
        binding: Collection[str],
    ) -> bool:
        def state(row: DeviceRow) -> object:
            return row.holds, row.stale_turns, [each.unallocated for each in row.attachments]

        before = {row: state(row) for row in rows}
        for attachment, unallocated in _leftovers(rows, answers).items():
            attachment.unallocated = unallocated
        lost = set() if verified else _recover(session, host, rows, answers)
        self._note_claims(host, rows, answers, lost, binding)

        changed = False
        for row in rows:
            attachments.refresh(host, row)
            if state(row) != before[row]:
                name = printable(f"{row.name}@{host.name}")
                lacking = sum(each.unallocated for each in row.bindings)
                found = row.reasons() or _lacking(lacking)
                LOG.warning("Compared %s with its allocations: %s", name, printable(found))
                row.close_soon()
                changed = True
            elif row.holds and row.provider_uuid in answers.written:
                # An old backup may show it as withheld long after Placement was opened.
                row.close_soon()
        return changed

    def _note_claims(
        self,
        host: Host,
        rows: Sequence[DeviceRow],
        answers: _Answers,
        lost: Collection[str],
        binding: Collection[str],
    ) -> None:
        """Record the allocations without a binding. Those on `lost` providers close them."""
        known, moment = host.unbound_claims or {}, time.time()
        claims: dict[str, float | None] = {}
        for provider, unbound in _unbound(rows, answers).items():
            members = [row for row in rows if row.provider_uuid == provider]
            # A lost database closes a provider before its allocations are known by name.
            closed = provider in lost or all(Hold.ALLOCATED in row.holds for row in members)
            in_doubt, stale = False, 0
            for instance in sorted(unbound.keys() - set(binding)):
                claim = f"{provider} {instance}"
                since = known.get(claim, moment)
                # A claim sets the hold only once, so that it does not undo an operator's clear.
                if since is not None and closed:
                    since = None
                    _hold(members, instance)
                claims[claim] = since
                in_doubt |= since is None
                if since is not None and moment - since > self._build_time:
                    stale += unbound[instance]
            if not in_doubt:
                _hold(members, None)
            # Nova has given up on these builds, and one of them may hold the pool's only turn.
            first = next((row for row in members if row.spec.shapes), None)
            for row in members:
                row.stale_turns = stale if row is first else 0
        host.unbound_claims = claims or None


def _recover(
    session: Session, host: Host, rows: Sequence[DeviceRow], answers: _Answers
) -> set[str]:
    """Take in what the records have lost. Returns the providers on which they may have."""

    def is_behind(row: DeviceRow) -> bool:
        published = revisions.shown(answers.traits.get(row.uuid, ()))
        writes = answers.written.get(row.uuid, 0)
        return row.revision is None or revisions.is_ahead(published, row.revision, writes)

    lost = {row.provider_uuid for row in rows if is_behind(row)}
    for row in (row for row in rows if row.provider_uuid in lost):
        # A bind that a backup shows as under way may have succeeded long ago.
        for pending in [each for each in row.bindings if each.pending]:
            request_id = pending.request_id
            attachments.release(host, row, pending, untouched=not row.spec.driver_work)
            attachments.detach_requests(session, [request_id], delete=False)
        if row.uuid in answers.traits:
            recovery.believe_traits(host, row, answers.traits[row.uuid])
        row.revision = row.revision or 0
    return lost


def _is_at_risk(row: DeviceRow) -> bool:
    return bool(row.group_uuid or row.total > 1 or row.attachments or Hold.ALLOCATED in row.holds)


def _read(session: Session, host_id: int) -> tuple[Host | None, list[DeviceRow]]:
    host = session.get(Host, host_id)
    return host, queries.devices_of(session, host) if host else []


def _disagree(rows: Sequence[DeviceRow], answers: _Answers) -> bool:
    return (
        any(each.unallocated != now_is for each, now_is in _leftovers(rows, answers).items())
        or any(_unbound(rows, answers).values())
        or any(Hold.ALLOCATED in row.holds for row in rows)
    )


def _leftovers(rows: Sequence[DeviceRow], answers: _Answers) -> dict[Attachment, bool]:
    """Whether each binding lacks its allocation.

    Nova claims before it binds. So a binding that was complete before Placement was asked, and has
    no allocation, has lost it.
    """
    seen: Counter[tuple[str, str]] = Counter()
    lacking = {}
    for each in (each for row in rows for each in row.bindings if each.uuid in answers.bound):
        provider, instance = each.provider_uuid or "", each.instance_uuid or ""
        if provider in answers.allocations:
            seen[provider, instance] += 1
            allocated = answers.allocations[provider].get(instance, 0)
            lacking[each] = seen[provider, instance] > allocated
    return lacking


def _unbound(rows: Sequence[DeviceRow], answers: _Answers) -> dict[str, dict[str, int]]:
    """By provider and instance, the units that are allocated and not bound."""
    bound = Counter((a.provider_uuid, a.instance_uuid) for row in rows for a in row.bindings)
    # A device without handles is only scheduled, and never bound.
    providers = {row.provider_uuid for row in rows if row.spec.handles}
    return {
        provider: {who: more for who, n in held.items() if (more := n - bound[provider, who]) > 0}
        for provider, held in answers.allocations.items()
        if provider in providers
    }


def _hold(members: Sequence[DeviceRow], instance: str | None) -> None:
    reason = instance and (
        f"{instance} has an allocation and no binding, and may be using it: withheld until that "
        "instance is bound or deleted"
    )
    for row in members:
        row.set_hold(Hold.ALLOCATED, reason)


def _lacking(units: int) -> str:
    return f"{counted(units, 'bound unit')} without an allocation" if units else "they agree again"
