"""Bind what an instance has allocated on a node, as our compute driver asks.

This does for the flavors with `accel_agent:profile` what Nova's conductor does for those with
`accel:device_profile`: it makes the requests, and gives them to the binder with their providers.
"""

import contextlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common.errors import AccelError, Conflict, NotFound
from accel_agent.conductor import unit_choice
from accel_agent.conductor.binding import Binder
from accel_agent.conductor.publishing import Publisher
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, DeviceRow, Host, Profile, Request
from accel_agent.placement import plan, schemas
from accel_agent.placement.client import Placement
from accel_agent.records import attachments, directives, resizes, uuids
from accel_agent.rpc.messages import Target
from accel_agent.units import assignment, nodes, profile_keys
from accel_agent.units.assignment import Share
from accel_agent.units.matching import Features
from accel_drivers import retention
from accel_drivers.names import printable

#: An instance's bindings on all hosts, each with its host and device.
_Held = dict[Attachment, tuple[Host, DeviceRow]]


@dataclass(frozen=True)
class _Call:
    """The driver's arguments, and what Placement said of them."""

    node: str
    instance: str
    profile: str | None
    migration: str | None
    allocation: schemas.Allocations
    migrations: resizes.Migrations


class AllocationBinder:
    def __init__(
        self, database: Database, placement: Placement, publisher: Publisher, binder: Binder
    ) -> None:
        self._database = database
        self._placement = placement
        self._publisher = publisher
        self._binder = binder

    def bind(self, node: str, instance: str, profile: str | None, migration: str | None, /) -> None:
        marks = sa.select(Attachment.migration_uuid).where(*_bound_by_driver(instance))
        known = self._database.transact(lambda session: set(session.scalars(marks)))
        migrations = {each: self._placement.claims(each) for each in known | {migration} if each}
        allocation = self._placement.allocation(instance)
        call = _Call(node, instance, profile, migration, allocation, migrations)
        targets, changed_hosts = self._database.transact(partial(_prepare, call))
        for host_id in changed_hosts:
            self._publisher.publish(host_id)
        if not targets:
            return
        try:
            self._binder.bind(targets)
        except AccelError:
            made = Request.uuid.in_([target.request_uuid for target in targets])
            # If this fails too, the requests expire.
            with contextlib.suppress(AccelError):
                self._database.transact(lambda session: queries.delete_unbound(session, made))
            raise


def _bound_by_driver(instance: str) -> tuple[sa.ColumnElement[bool], ...]:
    is_bound = Attachment.request_id.is_not(None)
    return Attachment.instance_uuid == instance, is_bound, Attachment.from_allocation.is_(True)


def _prepare(call: _Call, session: Session) -> tuple[tuple[Target, ...], set[int]]:
    """Sort out the instance's bindings. Returns what to bind, and the hosts to publish."""
    here = queries.host_of_node(session, call.node)
    others = sa.select(DeviceRow.host_id).join(Attachment).where(*_bound_by_driver(call.instance))
    hosts = queries.lock_hosts(session, Host.id.in_({here.id, *session.scalars(others)}))
    rows = {host: queries.devices_of(session, host) for host in hosts}
    held = {
        each: (host, row)
        for host in hosts
        for row in rows[host]
        for each in row.bindings
        if each.instance_uuid == call.instance and each.from_allocation
    }
    changed = _leave_to_migration(call, call.migration, held) if call.migration else set()
    if call.profile is None:
        return (), changed

    kept_back = [each for each in held if resizes.is_under_way(each, call.migrations)]
    if not (allocated := _allocated(call, rows.get(here, ()))):
        # If nova-compute crashes during a resize, it starts the guest again where it was, although
        # the migration still has that allocation.
        if any(held[each][0] is here for each in kept_back):
            return (), changed
        raise Conflict(
            f"the instance has no allocation for an accelerator of {here.name}: its flavor must "
            "ask for the profile's resources, as `openstack accel profile flavor` prints them",
            "no_allocation",
        )
    profile = session.scalar(sa.select(Profile).where(Profile.name == call.profile))
    if profile is None:
        raise NotFound(f"no device profile has the name {printable(call.profile, 255)}")
    rest = [each for each in held if each not in kept_back]
    # A request that is `delete_due` is about to be released by a sweep.
    usable = sa.select(Request.id).where(Request.profile_id == profile.id, ~Request.delete_due)
    ids = set(session.scalars(usable.where(Request.id.in_([each.request_id for each in held]))))
    suitable = (a for a in rest if a.request_id in ids and _is_on_claimed_node(call, a, held[a][1]))
    kept = resizes.reusable(suitable, allocated, call.migration)
    # A server asks for what its own copy of the flavor says, which may be any version of the
    # profile. If several versions suit its allocation, a guest that moves keeps the one it has.
    had = [each.profile_version or 0 for each in held if each.request_id in ids]
    versions = dict.fromkeys([*had, *profile.newest_first])
    targets = (
        () if kept else _new_requests(session, call, here, rows[here], profile, versions, allocated)
    )
    for each in kept:
        changed |= _assign(each, None, held[each][0])

    # The others are from a lost release, a host that the instance was evacuated from, or a bind
    # that the driver has given up waiting for.
    stale = {each: each.request_id for each in rest if each not in kept}
    for each in stale:
        host, row = held[each]
        if attachments.release(host, row, each, untouched=attachments.is_untouched(row, each)):
            changed.add(host.id)
    attachments.detach_requests(session, stale.values(), delete=True)
    return targets, changed


def _is_on_claimed_node(call: _Call, binding: Attachment, row: DeviceRow) -> bool:
    """False for a pool's card whose release was lost, if the new claim is for another NUMA node."""
    share = call.allocation.allocations.get(binding.place[0])
    claimed = nodes.claimed(share.resources, binding.resource_class or "") if share else {}
    return not claimed or row.spec.numa_node in claimed


def _leave_to_migration(call: _Call, migration: str, held: _Held) -> set[int]:
    changed = set()
    for each in resizes.taken_over(held, migration, call.migrations):
        host, row = held[each]
        # Once the guest has reached its new host, it is too late to refuse.
        if call.profile is None and retention.is_stateful(row.spec):
            raise Conflict(
                f"{each.device_name} is a drive or the like, whose data cannot go with the "
                "instance: copy the data off, and then shelve and unshelve the instance",
                "stateful_device",
            )
        changed |= _assign(each, migration, host)
    return changed


def _assign(binding: Attachment, migration: str | None, host: Host) -> set[int]:
    """Record who has the binding's allocation. Returns the host if its unit was reserved."""
    was_reserved = binding.unallocated
    binding.migration_uuid, binding.unallocated, binding.domainless_since = migration, False, None
    return {host.id} if was_reserved else set()


def _allocated(call: _Call, rows: Sequence[DeviceRow]) -> Counter[Share]:
    """The instance's units on these devices, less those that Nova has bound, as for a port."""
    resources = {uuid: entry.resources for uuid, entry in call.allocation.allocations.items()}
    allocated = unit_choice.claimed_units(rows, resources)
    return allocated - Counter(
        (each.place[0], each.resource_class or "")
        for row in rows
        for each in row.bindings
        if each.instance_uuid == call.instance and not each.from_allocation
    )


def _new_requests(
    session: Session,
    call: _Call,
    host: Host,
    rows: Sequence[DeviceRow],
    profile: Profile,
    versions: Iterable[int],
    allocated: Mapping[Share, int],
) -> tuple[Target, ...]:
    offers = queries.offers(session, host, rows)
    devices = plan.by_provider(directives.directive(row, offers[row.uuid]) for row in rows)
    features = {p: Features.of(list(map(plan.as_member, devices[p]))) for p, _ in allocated}
    for version in versions:
        groups = profile.versions[version]
        if (providers := assignment.providers_for(groups, allocated, features)) is not None:
            break
    else:
        has = (f"{n} of {name} on {plan.name_of(devices[p])}" for (p, name), n in allocated.items())
        raise Conflict(
            f"the instance's allocation ({', '.join(sorted(has))}) is not what the profile "
            f"{profile.name} asks for: give its flavor the keys that `openstack accel profile "
            "flavor` prints",
            "profile_mismatch",
        )
    targets = []
    for index, (group, provider) in enumerate(zip(groups, providers, strict=True)):
        for _ in range(profile_keys.amounts(group).total()):
            uuid, project = uuids.random(), call.allocation.project_id
            session.add(
                Request(
                    uuid=uuid,
                    project_id=project,
                    profile_id=profile.id,
                    profile_version=version,
                    group_index=index,
                )
            )
            targets.append(
                Target(
                    request_uuid=uuid,
                    instance_uuid=call.instance,
                    provider_uuid=provider,
                    hostname=call.node,
                    from_allocation=True,
                )
            )
    return tuple(targets)
