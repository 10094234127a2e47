"""What operators do to devices and hosts. Each change is stored first, and then published."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent import futures
from dataclasses import replace
from functools import partial

import sqlalchemy as sa
from oslo_context import context
from sqlalchemy.orm import Session

from accel_agent.common import names
from accel_agent.common.errors import AccelError, Conflict, Invalid
from accel_agent.conductor import disabling
from accel_agent.conductor.allocations import AllocationChecker
from accel_agent.conductor.publishing import Publisher
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.events import EventKind
from accel_agent.db.models import DeviceRow, Host
from accel_agent.placement.client import Placement, if_it_exists
from accel_agent.records import attachments, cleaning, history, holds
from accel_agent.records.holds import Act, Hold, State
from accel_agent.rpc.messages import Change, Effect
from accel_drivers import retention

_HOSTS_AT_ONCE = 8
#: Seconds to wait for the passes of all hosts in one command. This is well below the time that the
#: API waits for the conductor's answer, so the command does not time out.
_PUBLISH_TIME = 25
_NOVA_CACHE = (
    "nova-compute may have the deleted providers cached, and then fails builds on that host for "
    "up to five minutes: send it SIGHUP"
)


class _DryRun(Exception):
    """Rolls a transaction back, and carries what it would have changed."""

    def __init__(self, changes: tuple[Change, ...]) -> None:
        self.changes = changes


class Operator:
    def __init__(
        self,
        database: Database,
        placement: Placement,
        publisher: Publisher,
        checker: AllocationChecker,
    ) -> None:
        self._database = database
        self._placement = placement
        self._publisher = publisher
        self._checker = checker

    def set_device_disabled(self, device_uuid: str, reason: str | None, /) -> Effect:
        return self.set_devices_disabled((device_uuid,), reason, None)[0]

    def set_devices_disabled(
        self, device_uuids: tuple[str, ...], reason: str | None, tag: str | None, /
    ) -> tuple[Effect, ...]:
        rows = self._database.transact(partial(disabling.set_devices, device_uuids, reason, tag))
        effects = self._publish_hosts(rows)
        return tuple(
            _with_notes(effects[row.host_id], _still_withheld(row) if reason is None else None)
            for row in rows
        )

    def clear_device(self, device_uuid: str, /) -> Effect:
        return self.clear_devices((device_uuid,), False, True, False)[0].effect

    def clear_devices(
        self, device_uuids: tuple[str, ...], data_erased: bool, by_name: bool, dry_run: bool, /
    ) -> tuple[Change, ...]:
        def clear(host: Host, row: DeviceRow) -> Change:
            before = dict(row.holds)
            given_up = data_erased and cleaning.vouch(host, row, by_name)
            if by_name or not data_erased:
                cleaning.clear(host, row, by_name)
            holds.derive(host, row)
            ended = tuple(hold for hold in before if hold not in row.holds)
            note = "its data is taken to be gone, as the operator said" if given_up else None
            if changed := bool(ended or given_up):
                history.note(row, EventKind.CLEARED, note or "", user_name=history.caller())
            health, failing = row.spec.health, None
            if health.state == "failed" and health.lasting and not row.faults:
                failing = f"its driver still reports {health.reason}, which no longer withholds it"
            effect = _with_notes(Effect(applied=False), note, failing, _still_withheld(row))
            return Change(changed=changed, ended=ended, effect=effect)

        return self._change(device_uuids, clear, dry_run)

    def clean_devices(
        self, device_uuids: tuple[str, ...], by_name: bool, dry_run: bool, /
    ) -> tuple[Change, ...]:
        # A device that the operator named may be on offer, so ask Placement whether Nova has
        # claimed it. Without `by_name`, only `new` devices are cleaned, and those are not on offer.
        claims = {uuid: self._placement.allocations(uuid) for uuid in device_uuids if by_name}

        def clean(host: Host, row: DeviceRow) -> Change:
            if not (by_name or row.doubt):
                return Change(effect=Effect(applied=False, note="it is not new"))
            if holders := claims.get(row.uuid):
                raise Conflict(f"{row.name} is held by the instance {min(holders)}", "device_held")
            changed = cleaning.order(host, row)
            note = "" if changed else "its cleaning was ordered already"
            return Change(changed=changed, effect=Effect(applied=False, note=note))

        return self._change(device_uuids, clean, dry_run)

    def _change(
        self, device_uuids: Sequence[str], act: Callable[[Host, DeviceRow], Change], dry_run: bool
    ) -> tuple[Change, ...]:
        """Apply `act` to each device in one transaction, and publish the result.

        `act` may refuse a device by raising Conflict before it changes that device. The other
        devices are still changed.
        """

        def store(session: Session) -> list[tuple[DeviceRow, Change]]:
            done = []
            for row in queries.lock_devices(session, device_uuids):
                try:
                    done.append((row, act(session.get_one(Host, row.host_id), row)))
                except Conflict as error:
                    refused = Effect(applied=False, note=str(error))
                    done.append((row, Change(effect=refused, refusal=error.error_code)))
            if dry_run:
                raise _DryRun(tuple(change for _, change in done))
            return done

        try:
            done = self._database.transact(store)
        except _DryRun as rolled_back:
            return rolled_back.changes
        effects = self._publish_hosts([row for row, change in done if not change.refusal])
        return tuple(
            change
            if change.refusal
            else replace(change, effect=_with_notes(effects[row.host_id], change.effect.note))
            for row, change in done
        )

    def set_host_disabled(self, name: str, reason: str | None, /) -> Effect:
        return self._publish(*self._database.transact(partial(disabling.set_host, name, reason)))

    def identify_host(self, name: str, same_as: str | None, /) -> Effect:
        if same_as is not None:
            return self._merge(name, same_as)

        def change(session: Session) -> int:
            host = queries.lock_host(session, name)
            host.duplicate_reason = None
            return host.id

        return self._publisher.publish(self._database.transact(change))

    def clear_host(self, name: str, /) -> Effect:
        def clear(session: Session) -> str:
            host = queries.lock_host(session, name)
            bound = [row for row in queries.devices_of(session, host) if row.bindings]
            # If the host is silent and has bound cards, and no other machine has tried to take its
            # name, `host clear` lets the guests start. Otherwise it forgets the machine ID.
            if bound and host.silent and not host.contested:
                for row in (row for row in bound if Hold.UNVERIFIED in row.holds):
                    row.presence_vouched = True
                    history.note(row, EventKind.CLEARED, user_name=history.caller())
                return (
                    "its cards are taken to be in place, so its guests can start. After a "
                    "reinstall, run this again once the new agent has been refused"
                )
            host.machine_id, host.contested = None, False
            return f"the next machine to report as {name} will be accepted"

        return Effect(applied=True, note=self._database.transact(clear))

    def sync_host(self, name: str, audit: bool, /) -> None:
        host = self._database.transact(lambda session: queries.lock_host(session, name))
        self._publisher.agent_of(host).sync(audit)

    def purge_device(self, device_uuid: str, /) -> Effect:
        def select(session: Session) -> tuple[Host, list[DeviceRow]]:
            host, row = queries.lock_device(session, device_uuid)
            return host, [row]

        return self._forget(select, whole_host=False)

    def delete_host(self, name: str, /) -> Effect:
        def select(session: Session) -> tuple[Host, list[DeviceRow]]:
            host = queries.lock_host(session, name)
            return host, queries.devices_of(session, host)

        return self._forget(select, whole_host=True)

    def _publish_hosts(self, rows: Sequence[DeviceRow]) -> dict[int, Effect]:
        """Publish on several hosts at once. A host that takes too long is left to the sweeps."""
        by_host = defaultdict(list)
        for row in rows:
            by_host[row.host_id].append(row)
        if len(by_host) == 1:
            return {rows[0].host_id: self._publish(rows[0].host_id, rows)}
        request = context.get_current()
        pool = futures.ThreadPoolExecutor(
            _HOSTS_AT_ONCE, "publish", request.update_store if request else None
        )
        asked = {host: pool.submit(self._publish, host, own) for host, own in by_host.items()}
        done, _ = futures.wait(asked.values(), _PUBLISH_TIME)
        pool.shutdown(wait=False)
        later = Effect(
            applied=False, note="stored; it takes effect later, when its host has been updated"
        )
        return {host: each.result() if each in done else later for host, each in asked.items()}

    def _publish(self, host_id: int, rows: Sequence[DeviceRow]) -> Effect:
        if any(row.bindings for row in rows):
            # A hold does not reserve a bound unit, so Placement offers that unit if its allocation
            # was deleted. The check finds such units, which are then reserved too.
            with contextlib.suppress(AccelError):
                self._checker.check(host_id)
        return self._publisher.publish(host_id)

    def _merge(self, name: str, former: str) -> Effect:
        """Join the two records of a renamed host.

        The record `former` keeps its devices, and takes the name and root provider of the record
        `name`, which is deleted.
        """

        def check(session: Session) -> tuple[Host, Host, list[DeviceRow]]:
            queries.lock_hosts(session, Host.name.in_([name, former]))
            new, old = queries.lock_host(session, name), queries.lock_host(session, former)
            if new is old:
                raise Invalid("give the host's former name, and not its present one")
            if not new.machine_id or new.machine_id != old.machine_id:
                raise Conflict(f"{name} and {former} do not have the same machine ID")
            if old.last_report and old.last_report > new.created_at:
                raise Conflict(f"{former} has reported since {name} appeared, so both exist")
            rows = queries.devices_of(session, new)
            _refuse_if_bound(rows)
            return new, old, rows

        def merge(session: Session) -> int:
            new, old, rows = check(session)
            # End the released attachments of the new host's devices, which are about to be deleted.
            # The former host's devices already record which of these cards are dirty.
            for row in rows:
                for attachment in row.released:
                    attachments.end(row, attachment)
            session.flush()
            session.execute(sa.delete(DeviceRow).where(DeviceRow.host_id == new.id))
            session.execute(sa.delete(Host).where(Host.id == new.id))
            old.name, old.root_uuid, old.root_name = new.name, new.root_uuid, new.root_name
            old.protocol, old.last_seen = new.protocol, new.last_seen
            old.digest, old.ticket = None, max(old.ticket, new.ticket) + 1
            return old.id

        _, _, rows = self._database.transact(check)
        providers = [*(row.uuid for row in rows), *filter(None, {row.group_uuid for row in rows})]
        self._delete_providers(providers, rows)
        host_id = self._database.transact(merge)
        # A pass may have created the providers anew between their deletion and the merge, so delete
        # them again. The merge is committed, so a failure here must not fail the command.
        with contextlib.suppress(AccelError):
            self._delete_providers(providers, rows)
        return _with_notes(self._publisher.publish(host_id), _NOVA_CACHE)

    def _forget(
        self, select: Callable[[Session], tuple[Host, list[DeviceRow]]], whole_host: bool
    ) -> Effect:
        """Delete devices, or a whole host, from Placement and then from the database.

        The providers go first, so that the records are still there for a retry if Placement fails.
        """

        def check(session: Session) -> tuple[Host, list[DeviceRow], list[str]]:
            host, rows = select(session)
            _refuse_if_needed(host, rows)
            ids = [row.id for row in rows]
            others = sa.select(DeviceRow.group_uuid).where(DeviceRow.host_id == host.id)
            staying = set(session.scalars(others.where(DeviceRow.id.not_in(ids))))
            emptied = {row.group_uuid for row in rows if row.group_uuid} - staying
            return host, rows, [*(row.uuid for row in rows), *emptied]

        def delete(session: Session) -> None:
            host, rows, _ = check(session)
            for row in rows:
                history.note(row, EventKind.PURGED, user_name=history.caller())
            session.execute(sa.delete(DeviceRow).where(DeviceRow.id.in_([row.id for row in rows])))
            if whole_host:
                session.delete(host)
            else:
                host.digest = None

        host, rows, providers = self._database.transact(check)
        if whole_host:
            # A group that has lost all its members still has a provider, which no device record
            # names. Only the host's stamps list that provider, so it is found there.
            providers += filter(self._is_managed, host.confirmed.keys() - providers)
        self._delete_providers(providers, rows)
        self._database.transact(delete)
        notes = [_NOVA_CACHE] if providers else []
        if host.alive and (whole_host or not rows[0].missing):
            notes.append(f"the agent on {host.name} is running, and will report what it sees again")
        return Effect(applied=True, note="; ".join(notes))

    def _delete_providers(self, providers: Sequence[str], rows: Sequence[DeviceRow]) -> None:
        named = {row.provider_uuid: row.name for row in rows}
        for uuid in providers:
            if holders := self._placement.allocations(uuid):
                what = named.get(uuid, f"the provider {uuid}")
                raise Conflict(
                    f"{what} is allocated to {', '.join(sorted(holders))}", "device_held"
                )
        for uuid in providers:
            with if_it_exists():
                self._placement.delete(uuid)

    def _is_managed(self, uuid: str) -> bool:
        with if_it_exists():
            return names.MANAGED in self._placement.traits(uuid)[1]
        return False


def _still_withheld(row: DeviceRow) -> str | None:
    if row.state == State.AVAILABLE:
        return None
    remedy = "; only an enable with the same tag ends a tagged disable" * (Hold.TAGGED in row.holds)
    return f"it is still withheld: {row.reasons()}{remedy}"


def _with_notes(effect: Effect, *notes: str | None) -> Effect:
    return replace(effect, note="; ".join(filter(None, [effect.note, *notes])))


def _refuse_if_bound(rows: Iterable[DeviceRow]) -> None:
    for row in rows:
        if row.bindings:
            holder = row.bindings[0].instance_uuid
            raise Conflict(f"{row.name} is held by the instance {holder}", "device_held")


def _refuse_if_needed(host: Host, rows: Sequence[DeviceRow]) -> None:
    _refuse_if_bound(rows)
    for row in rows:
        is_unproved = row.doubt and not (row.missing or retention.is_drive(row.spec))
        if row.released or is_unproved:
            raise Conflict(
                f"{row.name} is dirty or `new`, and would be offered as clean if it came back: "
                "have it cleaned, or erase it yourself and run "
                "`openstack accel device clear --data-erased`",
                "device_dirty",
            )
        # A drive may be purged while it is `new`, because any drive that is reported without a
        # record gets that hold again.
        reasons = holds.forbidding(
            row, Act.PURGE, [Hold.NEW] if retention.is_drive(row.spec) else []
        )
        if reasons and host.alive and not row.missing:
            raise Conflict(
                f"{row.name} is still there, and would be offered again although {reasons!r}: "
                "remove or exclude it first, or stop its agent"
            )
