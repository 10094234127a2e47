"""What agents tell the conductor. Each call is one transaction, and calls no agent."""

import random
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

import sqlalchemy as sa
from oslo_config import cfg
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.common.errors import Conflict, HostRefused, MustWait
from accel_agent.conductor import silence, transactions
from accel_agent.conductor.allocations import AllocationChecker
from accel_agent.conductor.reports import directives, host_identity, inventory
from accel_agent.conductor.reports.pacing import Pacer
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import DeviceRow, Host, now
from accel_agent.placement.client import Placement
from accel_agent.records import (
    attachments,
    attributes,
    cleaning,
    leftovers,
    offer_changes,
    prechecks,
    probes,
    uuids,
)
from accel_agent.records.directives import directive, sought_ids
from accel_agent.records.recovery import UnrecordedProviders
from accel_agent.rpc.messages import (
    Admission,
    Directive,
    Directives,
    Outcome,
    PrecheckResult,
    Report,
    Sender,
    Sighting,
)
from accel_drivers.names import printable

LOG = log.getLogger(__name__)


class _Unverified(Exception):
    """Carries the ID of a host whose records must first be compared with Placement."""


class ReportHandler:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        database: Database,
        placement: Placement,
        checker: AllocationChecker,
        pacer: Pacer,
    ) -> None:
        self._audit_interval = timedelta(seconds=conf.conductor.audit_interval)
        self._pools_by_node = conf.conductor.pools_by_numa_node
        self._probe_passes = conf.conductor.probe_passes
        self._bind_timeout = timedelta(seconds=conf.bind_timeout)
        self._database = database
        self._placement = placement
        self._checker = checker
        self._pacer = pacer

    def admit(self, sender: Sender, /) -> Admission:
        return self._pacer.admit(sender)

    def report(self, report: Report, /) -> Directives:
        if (sent := report.inventory) and sent.deleted_roots:
            # Once a host's root provider is deleted, another machine may take over the host's
            # record. So ask Placement whether each root is gone, instead of trusting the agent.
            deleted = tuple(u for u in sent.deleted_roots if not self._placement.find(uuid=u))
            report = replace(report, inventory=replace(sent, deleted_roots=deleted))
        while True:
            try:
                host, answer = self._database.transact(partial(self._report, report))
                break
            except _Unverified as unverified:
                self._checker.check(*unverified.args)
        # A refusal is raised outside the transaction, so that the host's `last_error` is committed.
        if isinstance(answer, HostRefused):
            raise answer
        if host:
            self._checker.note(host.id, host.ticket)
        return answer

    def _report(
        self, report: Report, session: Session
    ) -> tuple[Host | None, Directives | HostRefused]:
        matched = host_identity.examine(session, report)
        # A new or silent host is about to write all of its providers. So may a whole fleet, after
        # an outage of the network or a loss of the database.
        if report.may_wait and not report.inventory and (not matched.host or matched.host.silent):
            raise MustWait("a new or silent host must be admitted before it updates Placement")
        for known in filter(None, (matched.host, matched.twin)):
            if not self._checker.is_verified(known):
                raise _Unverified(known.id)
        host, sent = matched.host, report.inventory
        # A scan is recorded only if it quotes the host's current ticket, which is 0 for a host with
        # no record. Any other scan is late, or predates a loss of the database: ask again.
        ticket = host.ticket if host else 0
        # A sender with another machine ID is not told of this host's devices and instances.
        is_told = host and not host_identity.is_other_machine(host, report.sender.machine_id)
        if sent is None or sent.ticket != ticket:
            answer = Directives(ticket=ticket, needs_inventory=True)
            if host and is_told:
                rows = queries.devices_of(session, host)
                # A report that came too late, or may be an impostor's, changes nothing.
                current = matched.is_familiar and sent is None
                if current:
                    self._accept(host, report.sender)
                stale = not current or report.digest != host.digest
                if not stale:
                    silence.note_scan(host, rows)
                answer = self._answer(session, host, rows, None, stale=stale)
                # `_answer` forgets the digest if a device must join a group whose provider is
                # unknown. The agent is then asked for its whole scan too.
                answer = replace(answer, needs_inventory=stale or host.digest is None)
            return host, replace(answer, former_roots=matched.former_roots)

        if reason := host_identity.objection(session, matched, sent.deleted_roots):
            return host, HostRefused(reason)
        host = host_identity.admit(session, matched, sent.deleted_roots)
        if host in (matched.host, matched.twin) and not is_told:
            # The sender has taken over a record whose devices it was not told of, so its scan does
            # not say which of them are claimed. Ask for another.
            host.digest = None
            return host, Directives(ticket=host.ticket, needs_inventory=True)
        unrecorded = UnrecordedProviders(session, sent.found)
        # Check a new host for a duplicate machine ID. Skip that if its providers are already in
        # use, since the host is then an old one whose record the database has lost.
        if host.last_report is None and matched.host is None and not unrecorded.in_service:
            host_identity.doubt_duplicate(session, host)
        self._accept(host, report.sender)
        rows = inventory.record(session, host, sent, unrecorded)
        host.digest = report.digest
        silence.note_scan(host, rows)
        # A provider is adopted when a device's record takes its UUID. An empty stamp lists it as
        # this host's, so that the agent still finds it if someone moves it to another tree.
        adopted = {row.uuid for row in rows}.intersection(unrecorded.uuids.values())
        host.confirmed = dict.fromkeys(adopted, "") | host.confirmed
        return host, self._answer(session, host, rows, unrecorded.uuids)

    def _accept(self, host: Host, sender: Sender) -> None:
        host_identity.heard(host, sender)
        host.last_report, host.failing = host.last_seen, False
        host.contested = False
        host.report_sent_at = sender.sent_at
        host.ticket += 1
        if host.audit_due_at is None:
            # Hosts that were installed together should not be audited together.
            host.audit_due_at = now() + self._audit_interval * random.uniform(0.5, 1)

    def _answer(
        self,
        session: Session,
        host: Host,
        rows: list[DeviceRow],
        found: Mapping[str, str] | None,
        *,
        stale: bool = False,
    ) -> Directives:
        orders = probes.orders(
            host, rows, self._probe_passes, self._bind_timeout, may_run=not stale
        )
        return Directives(
            probes=orders,
            completed_digest=host.completed_digest,
            ticket=host.ticket,
            audit=self._is_audit_due(host),
            devices=directives.for_host(session, host, rows, found),
            confirmed=host.confirmed,
            pools_by_node=self._pools_by_node,
        )

    def _is_audit_due(self, host: Host) -> bool:
        """Whether `audit_due_at` has passed, or is so far ahead that a wrong clock set it."""
        due = host.audit_due_at
        return due is not None and not now() < due <= now() + 2 * self._audit_interval

    def confirm(self, outcome: Outcome, /) -> None:
        def store(session: Session) -> None:
            for host in queries.lock_hosts(session, Host.name == outcome.host):
                if host_identity.is_other_machine(host, outcome.machine_id):
                    continue
                if host.ticket != outcome.ticket:
                    raise Conflict("this host has reported again since the pass began")
                self._confirm(session, host, outcome)

        if outcome.ahead:
            # Some providers are ahead of their records, as after a restore. Verify the host before
            # the new stamps are stored, since the old stamps show which providers have changed.
            for host in self._hosts_named(outcome.host):
                self._checker.verify(host.id)
        self._database.transact(store)

    def _hosts_named(self, name: str) -> Sequence[Host]:
        query = sa.select(Host).where(Host.name == name)
        return self._database.transact(lambda session: session.scalars(query).all())

    def _confirm(self, session: Session, host: Host, outcome: Outcome) -> None:
        host.confirmed = dict(outcome.confirmed)
        if outcome.audited:
            host.audit_due_at = now() + self._audit_interval
        fresh = {taken: uuids.random() for taken in outcome.taken}
        for row in queries.devices_of(session, host):
            if row.uuid in outcome.in_place:
                row.note_in_place(outcome.in_place[row.uuid])
            _free_leftovers(session, host, row, outcome.gone_instances)
            problem = outcome.problems.get(row.uuid)
            if problem and problem != row.placement_problem:
                host.last_error, host.last_error_at = printable(f"{row.name}: {problem}"), now()
            row.placement_problem = problem
            if row.uuid in outcome.released:
                row.unknown_holder = None
            # The card's class, vGPU type or group can change now: the agent has stopped offering it
            # on the old terms, and has then found no allocation that still waits for its bind.
            if row.uuid in outcome.movable and not row.delays_move:
                offer_changes.move(row)
                attributes.store_drivers(session, [row])
            if not row.bindings:
                row.uuid = fresh.get(row.uuid, row.uuid)
                row.group_uuid = fresh.get(row.group_uuid or "", row.group_uuid)

    def complain(self, sender: Sender, error: str, /) -> None:
        def store(session: Session) -> None:
            found = queries.lock_hosts(session, Host.name == sender.host)
            host = found[0] if found else Host(name=sender.host)
            if not (
                host_identity.is_other_machine(host, sender.machine_id)
                or host_identity.is_overtaken(host, sender)
            ):
                host_identity.heard(host, sender)
                host.last_error, host.last_error_at, host.failing = printable(error), now(), True
                session.add(host)

        self._database.transact(store)

    def sight(self, sighting: Sighting, /) -> tuple[Directive, ...]:
        for host in self._hosts_named(sighting.sender.host):
            # The agent will work on the hardware of the bindings that it is sent. So the host is
            # verified first, in case those bindings come from an old backup.
            if not self._checker.is_verified(host):
                self._checker.check(host.id)
        return self._database.transact(partial(_sight, sighting))

    def cleaned_by(
        self, sender: Sender, device_uuid: str, token: str, error: str | None, /
    ) -> None:
        self.cleaning_ended(sender, device_uuid, token, error, "")

    def cleaning_ended(
        self, sender: Sender, device_uuid: str, token: str, error: str | None, summary: str, /
    ) -> None:
        self._database.transact(partial(_cleaned, sender, device_uuid, token, error, summary))

    def prechecked(self, sender: Sender, results: tuple[PrecheckResult, ...], /) -> bool:
        def store(session: Session) -> bool:
            host = queries.lock_host(session, sender.host)
            if host_identity.is_other_machine(host, sender.machine_id):
                raise HostRefused(f"another machine is the host {printable(sender.host)}")
            rows = {row.uuid: row for row in queries.devices_of(session, host)}
            known = (each for each in results if each.device_uuid in rows)
            changes = [prechecks.finish(rows[each.device_uuid], each) for each in known]
            return any(changes)

        return self._database.transact(store)


def _sight(sighting: Sighting, session: Session) -> tuple[Directive, ...]:
    sender = sighting.sender
    host = queries.lock_host(session, sender.host)
    if host_identity.is_other_machine(host, sender.machine_id):
        raise HostRefused(f"another machine is the host {printable(sender.host)}")
    bound = [row for row in queries.devices_of(session, host) if row.bindings]
    if sighting.in_place and not host_identity.is_overtaken(host, sender):
        host.last_sighting = now()
        for row in (row for row in bound if row.uuid in sighting.in_place):
            row.note_in_place(sighting.in_place[row.uuid])
            row.presence_vouched = False
            # The card is gone from its address. Only a whole scan can show that it is back, so the
            # digest is forgotten.
            if not row.in_place:
                host.digest = None
    transactions.derive_holds(session)
    offers = queries.offers(session, host, bound)
    return tuple(
        replace(directive(row, offers[row.uuid]), sought_ids=sought_ids(row), spare_mdevs=())
        for row in bound
    )


def _cleaned(
    sender: Sender, device_uuid: str, token: str, error: str | None, summary: str, session: Session
) -> None:
    host, row = queries.lock_device(session, device_uuid)
    if host_identity.is_other_machine(host, sender.machine_id):
        raise HostRefused("the device belongs to another machine")
    cleaning.finish(host, row, token, error and printable(error), printable(summary))


def _free_leftovers(session: Session, host: Host, row: DeviceRow, gone: Container[str]) -> None:
    """Delete the requests of instances that have neither an allocation nor a domain."""
    for attachment in leftovers.abandoned(row, gone):
        instance, request_id = attachment.instance_uuid, attachment.request_id
        LOG.warning("Deleting a leftover request of %s on %s", instance, printable(row.name))
        attachments.release(host, row, attachment)
        attachments.detach_requests(session, [request_id], delete=True)
