"""Bind and unbind. The units are taken in one transaction, and slow work runs outside any."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.common.errors import (
    AccelError,
    Conflict,
    HardwareFailed,
    Invalid,
    NoAnswer,
    NotSent,
)
from accel_agent.conductor import unit_choice
from accel_agent.conductor.allocations import AllocationChecker
from accel_agent.conductor.nova import Nova
from accel_agent.conductor.publishing import Publisher
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, DeviceRow, Host, Request, now
from accel_agent.placement import revisions
from accel_agent.placement.client import Placement
from accel_agent.records import (
    attachments,
    history,
    holds,
    leftovers,
    programming,
    unbound_claims,
    uuids,
)
from accel_agent.records.holds import Act, Hold
from accel_agent.rpc.messages import Programming, Target
from accel_drivers.names import printable

LOG = log.getLogger(__name__)


class Binder:
    def __init__(
        self,
        database: Database,
        placement: Placement,
        publisher: Publisher,
        checker: AllocationChecker,
        nova: Nova,
    ) -> None:
        self._database = database
        self._placement = placement
        self._publisher = publisher
        self._checker = checker
        self._nova = nova

    def bind(self, targets: tuple[Target, ...], /) -> None:
        if not targets or len({target.request_uuid for target in targets}) < len(targets):
            raise Invalid("a bind needs at least one request, and each only once")
        token = uuids.random()
        places = {(target.instance_uuid, target.provider_uuid) for target in targets}
        try:
            self._release_leftovers(targets)
            doubtful = {target.instance_uuid for target in targets if target.by_admin}
            owners = {instance: self._placement.owner(instance) for instance in doubtful}
            with unit_choice.naming_overage(self._placement):
                host, taken = self._take_units(targets, owners, token)
            places = {(each.instance_uuid or "", each.device_uuid) for each in taken}
            self._carry_out(host, token, taken)
        except AccelError as error:
            failure = error
        else:
            self._nova.announce_bound(targets)
            return
        self._note_failure(places, failure)
        raise failure

    def program(self, device_uuid: str, bitstream_id: str, /) -> None:
        token = uuids.random()

        def begin(session: Session) -> Host:
            host, row = queries.lock_device(session, device_uuid)
            # This comes first: a card in use is dirty too, and naming its holder says more.
            programming.begin(host, row, Programming(token=token, bitstream_id=bitstream_id))
            if reasons := holds.forbidding(row, Act.PROGRAM):
                raise Conflict(f"{row.name} cannot be programmed: {reasons}")
            self._publisher.living_agent_of(host)
            return host

        if holders := self._placement.allocations(device_uuid):
            raise Conflict(
                f"the card cannot be programmed while {min(holders)} holds it", "device_held"
            )
        self._carry_out(self._database.transact(begin), token, ())

    def unbind(self, request_uuids: tuple[str, ...], delete: bool, /) -> None:
        def release(session: Session) -> set[int]:
            named = Request.uuid.in_(request_uuids)
            owners = sa.select(DeviceRow.host_id).join(Attachment).join(Request).where(named)
            hosts = queries.lock_hosts(session, Host.id.in_(set(session.scalars(owners))))
            query = sa.select(Request.id).where(named).order_by(Request.id).with_for_update()
            ids = set(session.scalars(query))
            bound = [
                (host, row, attachment)
                for host in hosts
                for row in queries.devices_of(session, host)
                for attachment in row.bindings
                if attachment.request_id in ids
            ]
            # A request that was bound on another host meanwhile fails its foreign key if it is
            # deleted, and the transaction starts over.
            ids = ids if delete else {attachment.request_id or 0 for _, _, attachment in bound}
            must_publish = {
                host.id
                for host, row, each in bound
                # Its driver may be preparing it right now.
                if attachments.release(
                    host, row, each, untouched=bool(each.pending) and not row.spec.driver_work
                )
            }
            attachments.detach_requests(session, ids, delete)
            return must_publish

        for host_id in self._database.transact(release):
            if note := self._publisher.publish(host_id).note:
                LOG.warning("After an unbind: %s", printable(note))

    def end_abandoned(self, age: float) -> None:
        """Fail the binds and programmings whose conductor died."""
        cutoff = now() - timedelta(seconds=age)

        def find(session: Session) -> set[tuple[int, str]]:
            binds = sa.select(DeviceRow.host_id, Attachment.pending).join(Attachment)
            binds = binds.where(Attachment.pending > "", Attachment.created_at < cutoff)
            cards = session.scalars(
                sa.select(DeviceRow).where(DeviceRow.programming_since < cutoff)
            )
            found = {(row.host_id, row.programming["token"]) for row in cards if row.programming}
            return found | {(host_id, token or "") for host_id, token in session.execute(binds)}

        for host_id, token in self._database.transact(find):
            LOG.warning("Giving up a bind or programming that was never finished")
            query = sa.select(Attachment.instance_uuid, Attachment.device_uuid)
            places = self._database.transact(partial(_pairs, query.filter_by(pending=token)))
            error = NoAnswer("the conductor stopped meanwhile")
            self._finish(host_id, token, 0, error)
            self._note_failure(places, error)

    def _note_failure(self, places: Collection[tuple[str, str]], error: AccelError) -> None:
        for instance in sorted({instance for instance, _ in places}):
            LOG.warning("The bind of %s failed: %s", instance, printable(error))
        with contextlib.suppress(AccelError):
            self._database.transact(partial(history.note_failed_bind, places, error))

    def _take_units(
        self, targets: Sequence[Target], owners: Mapping[str, str | None], token: str
    ) -> tuple[Host, list[Attachment]]:
        """`owners` has the projects of instances, where those may not be the requests'."""
        #: Whether the host is verified, by its ID.
        found: dict[int, bool] = {}

        def take(session: Session) -> tuple[Host, list[Attachment]]:
            host = unit_choice.lock_host_of(session, targets)
            self._publisher.living_agent_of(host)
            found[host.id] = self._checker.is_verified(host)
            if not found[host.id]:
                raise Conflict("the host's records have not been compared with Placement yet")
            if unbound_claims.in_doubt(host):
                places = {(target.provider_uuid, target.instance_uuid) for target in targets}
                unbound_claims.open_for(host, queries.devices_of(session, host), places)
            return host, unit_choice.take(session, host, targets, owners, token)

        try:
            return self._database.transact(take)
        except Conflict:
            if not found:
                raise
        # Compare with Placement and try once more. A leftover request may hold the unit, and must
        # not fail the next build too. Or this bind's own claim has closed the provider.
        host_id, verified = found.popitem()
        try:
            # A host that was verified has refused, so Placement may be behind the records.
            if self._checker.check(host_id, exact=True) or verified:
                self._publisher.publish(host_id)
        except AccelError:
            if not verified:
                raise
        return self._database.transact(take)

    def _carry_out(self, host: Host, token: str, taken: Sequence[Attachment]) -> None:
        """The agent's pass also proves that the devices are still what the records say."""
        error = None
        try:
            self._refuse_what_nova_drops(host, taken)
            self._publisher.agent_of(host).prepare(token)
        except AccelError as failure:
            error = failure
        if error := self._finish(host.id, token, len(taken), error, host.ticket):
            raise error

    def _refuse_what_nova_drops(self, host: Host, taken: Sequence[Attachment]) -> None:
        others = {attachment.handle.type for attachment in taken} - {"PCI"}
        mixed = others and any(attachment.handle_type == "PCI" for attachment in taken)
        if mixed and self._placement.has_old_nova(host.root_uuid or ""):
            raise Conflict(
                f"Nova on {host.name} is older than 34, and would start the guest without its PCI "
                f"devices because it also has a {min(others)} device: upgrade Nova, or use a "
                "profile with one kind",
                "nova_too_old",
            )

    def _finish(
        self,
        host_id: int,
        token: str,
        count: int,
        failure: AccelError | None,
        ticket: int | None = None,
    ) -> AccelError | None:
        """Make `count` requests bound, or none. Returns why not.

        `ticket` is the host's when the work was recorded.
        """

        def finish(session: Session) -> tuple[AccelError | None, bool, list[DeviceRow]]:
            hosts = queries.lock_hosts(session, Host.id == host_id)
            if not hosts:
                return failure or Conflict("the host was deleted"), False, []
            host, rows = hosts[0], queries.devices_of(session, hosts[0])
            # An agent learns of work only from a report's answer, so a stopped one has done none.
            unheard = isinstance(failure, NoAnswer) and host.ticket == ticket
            cause = NotSent(str(failure)) if unheard else failure
            must_publish = programming.end(host, rows, token, cause)
            taken = {a: row for row in rows for a in row.attachments if a.pending == token}
            error = failure or _reason_to_undo(host, list(taken.values()), count)
            if error is None:
                return None, must_publish, _complete(taken)
            if taken:
                must_publish |= unbound_claims.close_again(host, rows, {a.place for a in taken})
                must_publish |= _undo(session, host, taken, cause)
            return error, must_publish, []

        error, must_publish, revised = self._database.transact(finish)
        try:
            for row in revised:
                revisions.publish(self._placement, row.uuid, row.revision or 0)
        except AccelError as problem:
            LOG.warning("A bind's revision reaches Placement with a later pass: %s", problem)
        # Waiting for a silent agent again would outlast the caller. The sweep does it instead.
        if must_publish and not isinstance(error, NoAnswer):
            self._publisher.publish(host_id)
        return error

    def _release_leftovers(self, targets: Sequence[Target]) -> None:
        """Nova can fail to delete an instance's requests, and then bind new ones for it.

        At its next start the guest would be given the addresses of both.
        """
        for instance, earlier in self._database.transact(partial(_earlier, targets)).items():
            allocation = self._placement.claims(instance)
            own = {t.request_uuid: t.provider_uuid for t in targets if t.instance_uuid == instance}
            superseded = leftovers.superseded(earlier, own, allocation)
            if superseded:
                LOG.warning("Deleting leftover requests of %s: %s", instance, ", ".join(superseded))
                self.unbind(superseded, True)


def _pairs(query: Any, session: Session) -> set[tuple[str, str]]:
    return set(map(tuple, session.execute(query)))


def _earlier(targets: Sequence[Target], session: Session) -> dict[str, list[tuple[str, str, bool]]]:
    """By instance, each request that it holds, its provider, and whether that is on this host."""
    instances = {target.instance_uuid for target in targets}
    query = sa.select(Attachment, Request.uuid, DeviceRow.host_id).select_from(Attachment)
    query = query.join(Request).join(DeviceRow).where(Attachment.instance_uuid.in_(instances))
    earlier = defaultdict(list)
    if found := session.execute(query).all():
        # A bind that is repeated or misdirected is refused here, before it frees anything.
        host = unit_choice.lock_host_of(session, targets)
        unit_choice.lock_unbound(session, (target.request_uuid for target in targets))
        for each, request, host_id in found:
            held = request, each.provider_uuid or "", host_id == host.id
            earlier[each.instance_uuid or ""].append(held)
    return earlier


def _complete(taken: Mapping[Attachment, DeviceRow]) -> list[DeviceRow]:
    """Mark them bound. Returns the devices whose revisions were raised for it.

    A whole card that keeps no data needs none: its allocation alone keeps it from others. For a
    set of a group, one member's is enough.
    """
    shared = {
        (each.provider_uuid, each.instance_uuid): row
        for each, row in taken.items()
        if row.group_uuid or row.total > 1
    }
    revised = {*shared.values(), *(row for a, row in taken.items() if attachments.leaves_work(a))}
    for attachment in taken:
        attachment.pending = None
        attachment.bound_at = attachment.audited_at = now()
    for row in revised:
        row.raise_revision()
    return sorted((row for row in revised if row.revision), key=lambda row: row.id)


def _reason_to_undo(host: Host, rows: Sequence[DeviceRow], expected: int) -> AccelError | None:
    if len(rows) != expected:
        return Conflict("a request was deleted or unbound during the bind")
    for row in rows:
        if row.unseen_since:
            problem = f"the {row.driver} driver cannot look at its devices"
            return Conflict(f"{row.name} cannot be bound while {problem}", "device_withheld")
        # The bind itself makes the card dirty. Only an earlier tenant's dirt undoes the bind.
        holds.derive(host, row)
        if reasons := holds.forbidding(row, Act.BIND, [] if row.released else [Hold.DIRTY]):
            return Conflict(f"{row.name} is withheld: {reasons}", "device_withheld")
    return None


def _undo(
    session: Session, host: Host, taken: Mapping[Attachment, DeviceRow], failure: AccelError | None
) -> bool:
    """No guest has had these units, but their drivers may have prepared them."""
    cut_short = isinstance(failure, HardwareFailed | NoAnswer)
    request_ids = [attachment.request_id for attachment in taken]
    must_publish = False
    for attachment, row in taken.items():
        prepared = row.spec.driver_work and (cut_short or failure is None)
        named = failure.devices if failure else ()
        # After NoAnswer the card is not at fault, and its driver's `release` will put it right.
        if prepared and isinstance(failure, HardwareFailed) and (row.uuid in named or not named):
            row.add_fault(f"preparing it failed: {failure}; check the card, then clear it")
        # Later scans see a dead card asleep, and do not wake it. RPC 1.1 does not say which it is.
        is_named = row.uuid in named or len(set(taken.values())) == 1
        if failure and failure.error_code == "device_dead" and is_named:
            row.add_fault(f"{failure}; check the card, then clear it")
        # A failed driver would fail the next bind too.
        row.unseen_too_long = bool(row.unseen_since)
        must_publish |= bool(row.unseen_since or row.faults)
        must_publish |= attachments.release(host, row, attachment, untouched=not prepared)
    attachments.detach_requests(session, request_ids, delete=False)
    return must_publish
