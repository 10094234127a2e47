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
from accel_agent.conductor.bind_claims import BindClaims
from accel_agent.conductor.nova import Nova
from accel_agent.conductor.publishing import Publisher
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import CHECK_AND_CLEAR, Attachment, DeviceRow, Host, Request, now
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
        pools_by_node: bool,
    ) -> None:
        self._database = database
        self._placement = placement
        self._publisher = publisher
        self._checker = checker
        self._nova = nova
        self._pools_by_node = pools_by_node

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
            # Nova waits for events only about requests that it made itself.
            if not targets[0].from_allocation:
                self._nova.announce_bound(targets)
            return
        self._note_failure(places, failure)
        raise failure

    def program(self, device_uuid: str, bitstream_id: str, /) -> None:
        token = uuids.random()

        def begin(session: Session) -> Host:
            host, row = queries.lock_device(session, device_uuid)
            # Call `programming.begin` before checking the holds. A card in use fails both checks,
            # and "another instance holds it" tells the operator more than the hold `dirty` does.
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
            # A request may have been bound meanwhile on a host that is not locked here. Deleting it
            # then violates its attachment's foreign key, and the transaction starts over.
            ids = ids if delete else {attachment.request_id or 0 for _, _, attachment in bound}
            must_publish = {
                host.id
                for host, row, each in bound
                if attachments.release(
                    host, row, each, untouched=attachments.is_untouched(row, each)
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
            error = NoAnswer("the conductor stopped before the work was finished")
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
        """Choose the units and commit a pending attachment for each.

        `owners` has each instance's project from Placement, but only if an admin binds, as in an
        evacuation. The requests may then belong to a different project than the instance does.
        """
        #: Whether the host is verified, by its ID.
        found: dict[int, bool] = {}
        claims = BindClaims(self._placement, self._pools_by_node)

        def take(session: Session) -> tuple[Host, list[Attachment]]:
            host = unit_choice.lock_host_of(session, targets)
            self._publisher.living_agent_of(host)
            found[host.id] = self._checker.is_verified(host)
            if not found[host.id]:
                raise Conflict("the host's records have not been compared with Placement yet")
            if unbound_claims.in_doubt(host):
                places = {(target.provider_uuid, target.instance_uuid) for target in targets}
                unbound_claims.open_for(host, queries.devices_of(session, host), places)
            taken = unit_choice.take(session, host, targets, owners, token, claims)
            if targets[0].from_allocation:
                _mark_from_allocation(session, taken)
            return host, taken

        try:
            return claims.around(partial(self._database.transact, take))
        except Conflict:
            if not found:
                raise
        # The bind was refused, so compare the host with Placement and try once more. The comparison
        # verifies a host that is not verified yet, finds a leftover request that holds the unit,
        # and shows whether the provider is withheld only because of this very instance's
        # allocation.
        host_id, verified = found.popitem()
        try:
            # If the host was verified and the bind was still refused, Placement may be offering a
            # unit that the records do not. So publish, even if the check found nothing.
            instances = {target.instance_uuid for target in targets}
            if self._checker.check(host_id, exact=True, instances=instances) or verified:
                self._publisher.publish(host_id)
        except AccelError:
            if not verified:
                raise
        return claims.around(partial(self._database.transact, take))

    def _carry_out(self, host: Host, token: str, taken: Sequence[Attachment]) -> None:
        """Have the agent prepare the units or program the card, and record the result.

        The agent runs a pass first, which proves that the devices are still what the records say.
        """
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
        if mixed and not host.has_our_driver and self._placement.has_old_nova(host.root_uuid or ""):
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
        """Mark all `count` requests as bound, or undo them all. Returns the error if they failed.

        `ticket` is the host's ticket from when the bind or programming was recorded.
        """

        def finish(session: Session) -> tuple[AccelError | None, bool, list[DeviceRow]]:
            hosts = queries.lock_hosts(session, Host.id == host_id)
            if not hosts:
                return failure or Conflict("the host was deleted"), False, []
            host, rows = hosts[0], queries.devices_of(session, hosts[0])
            # An agent learns of work only from the answer to a report. If the ticket is unchanged,
            # the agent has not reported since, and cannot have touched the hardware.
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
            LOG.warning(
                "A bound device's revision trait was not written; a later pass will do it: %s",
                problem,
            )
        # After a timeout, waiting for the same agent again would take longer than the API waits for
        # this call. The next sweep publishes the change instead.
        if must_publish and not isinstance(error, NoAnswer):
            self._publisher.publish(host_id)
        return error

    def _release_leftovers(self, targets: Sequence[Target]) -> None:
        """Delete the old requests that this bind replaces.

        Nova can fail to delete an instance's requests, and then bind new ones for it. At its next
        start the guest would be given the addresses of both the old and the new devices.
        """
        for instance, earlier in self._database.transact(partial(_earlier, targets)).items():
            allocation = self._placement.claims(instance)
            own = {t.request_uuid: t.provider_uuid for t in targets if t.instance_uuid == instance}
            superseded = leftovers.superseded(earlier, own, allocation)
            if superseded:
                LOG.warning("Deleting leftover requests of %s: %s", instance, ", ".join(superseded))
                self.unbind(superseded, True)


def _mark_from_allocation(session: Session, taken: Sequence[Attachment]) -> None:
    """Also refuse the later of two simultaneous calls, each of which has made its own requests."""
    rival = sa.select(Attachment.id).where(
        Attachment.instance_uuid == taken[0].instance_uuid,
        Attachment.from_allocation,
        Attachment.request_id.is_not(None) & Attachment.migration_uuid.is_(None),
    )
    if session.scalar(rival.limit(1)):
        raise Conflict("another call is binding this instance: try again", "concurrent_update")
    for attachment in taken:
        attachment.from_allocation = True


def _pairs(query: Any, session: Session) -> set[tuple[str, str]]:
    return set(map(tuple, session.execute(query)))


def _earlier(targets: Sequence[Target], session: Session) -> dict[str, list[tuple[str, str, bool]]]:
    """By instance: each bound request, its provider, and whether that is on the targets' host."""
    instances = {target.instance_uuid for target in targets}
    query = sa.select(Attachment, Request.uuid, DeviceRow.host_id).select_from(Attachment)
    query = query.join(Request).join(DeviceRow).where(Attachment.instance_uuid.in_(instances))
    earlier = defaultdict(list)
    # The source of a resize keeps its units until the confirm, so that a revert finds them.
    if found := session.execute(query.where(Attachment.migration_uuid.is_(None))).all():
        # These two calls refuse a bind that is repeated or names the wrong host, before that bind
        # can cause any earlier request to be deleted.
        host = unit_choice.lock_host_of(session, targets)
        unit_choice.lock_unbound(session, (target.request_uuid for target in targets))
        for each, request, host_id in found:
            held = request, each.provider_uuid or "", host_id == host.id
            earlier[each.instance_uuid or ""].append(held)
    return earlier


def _complete(taken: Mapping[Attachment, DeviceRow]) -> list[DeviceRow]:
    """Mark the attachments as bound. Returns the devices whose revisions were raised.

    A raised revision shows after a restore that a bind was lost. A whole card that needs no
    cleaning can do without, since its allocation alone keeps it from other instances. For several
    chips of one group, raising one member's revision is enough.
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
        # This bind has itself made the card `dirty`, so that hold undoes the bind only if an
        # earlier tenant's released attachment is still on the card.
        holds.derive(host, row)
        if reasons := holds.forbidding(row, Act.BIND, [] if row.released else [Hold.DIRTY]):
            return Conflict(f"{row.name} is withheld: {reasons}", "device_withheld")
    return None


def _undo(
    session: Session, host: Host, taken: Mapping[Attachment, DeviceRow], failure: AccelError | None
) -> bool:
    """Release the units of a failed bind. Returns whether the host must be published.

    No guest has had these units, but their drivers may have prepared them.
    """
    cut_short = isinstance(failure, HardwareFailed | NoAnswer)
    request_ids = [attachment.request_id for attachment in taken]
    must_publish = False
    for attachment, row in taken.items():
        prepared = row.spec.driver_work and (cut_short or failure is None)
        named = failure.devices if failure else ()
        # Only HardwareFailed marks the card as faulty. After NoAnswer nothing is known to be wrong
        # with the card, and its driver's `release` will undo any half-done preparation.
        if prepared and isinstance(failure, HardwareFailed) and (row.uuid in named or not named):
            row.add_fault(f"preparing it failed: {failure}; {CHECK_AND_CLEAR}")
        # A card that did not wake for the bind gets a fault, because scans do not wake cards and
        # would take it to be asleep. An agent of RPC 1.1 does not say which card is dead, so that
        # agent's error gives a fault only if the bind had a single card.
        is_named = row.uuid in named or len(set(taken.values())) == 1
        if failure and failure.error_code == "device_dead" and is_named:
            row.add_fault(f"{failure}; {CHECK_AND_CLEAR}")
        # If the device's driver is failing, withhold the device now instead of after the usual
        # wait, because the next bind would fail too.
        row.unseen_too_long = bool(row.unseen_since)
        must_publish |= bool(row.unseen_since or row.faults)
        must_publish |= attachments.release(host, row, attachment, untouched=not prepared)
    attachments.detach_requests(session, request_ids, delete=False)
    return must_publish
