"""The first transaction of a bind: check the targets, choose the units, and take them."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session, selectinload

from accel_agent import units
from accel_agent.common import names
from accel_agent.common.errors import Conflict, Invalid, NotFound
from accel_agent.conductor.bind_claims import BindClaims
from accel_agent.db import queries
from accel_agent.db.models import Attachment, DeviceRow, Host, Profile, Request, now
from accel_agent.placement import overage, plan
from accel_agent.placement.client import Placement
from accel_agent.records import attachments, directives, holds, occupancy, programming, uuids
from accel_agent.rpc.messages import Directive, Programming, Target
from accel_agent.units import Member, Use, matching, nodes, profile_keys
from accel_agent.units.assignment import Share
from accel_agent.units.matching import Features
from accel_drivers.names import counted

#: The longest time that Nova is assumed to take from reading a profile to binding its requests.
_LONGEST_SCHEDULING = timedelta(hours=1)


class _UsedUp(Conflict):
    """The provider has no room for a claim, although none of its devices is withheld."""

    def __init__(self, message: str, provider: str) -> None:
        super().__init__(message, "no_free_unit")
        self.provider = provider


@contextlib.contextmanager
def naming_overage(placement: Placement) -> Iterator[None]:
    """If `take` finds no unit, add to its error whether Placement has granted more than it offers.

    Use this around the transaction, so that Placement is not called while the host is locked.
    """
    try:
        yield
    except _UsedUp as error:
        if found := overage.find(placement, error.provider):
            raise Conflict(f"{error}. {found}", error.error_code) from None
        raise


def lock_host_of(session: Session, targets: Sequence[Target]) -> Host:
    """Lock and return the host that has the targets' providers.

    The host is not looked up by name, because Nova sends the hypervisor's name, which can differ.
    """
    providers = {target.provider_uuid for target in targets}
    query = sa.select(DeviceRow.host_id).where(
        DeviceRow.uuid.in_(providers) | DeviceRow.group_uuid.in_(providers)
    )
    hosts = queries.lock_hosts(session, Host.id.in_(set(session.scalars(query))))
    if not hosts:
        raise NotFound(f"no device has the provider {', '.join(sorted(providers))}")
    if len(hosts) > 1:
        raise Invalid("the providers of one bind must be on one host")
    host = hosts[0]
    for target in targets:
        if target.hostname.lower() not in (host.name.lower(), (host.root_name or "").lower()):
            raise Conflict(
                f"the provider is on {host.root_name or host.name}, not {target.hostname}"
            )
    return host


def take(
    session: Session,
    host: Host,
    targets: Sequence[Target],
    owners: Mapping[str, str | None],
    token: str,
    claims: BindClaims,
) -> list[Attachment]:
    """Give each target's request a unit, as an attachment that is pending under `token`.

    `owners` maps an instance's UUID to its project, where that is known.
    """
    rows = {row.key: row for row in queries.devices_of(session, host)}
    offers = queries.offers(session, host, rows.values())

    # A set is one instance's requests for one class on one provider. Nova lists requests by ID, so
    # keeping that order gives the guest a set's chips in the order of their indices.
    sets = defaultdict(list)
    by_request = {target.request_uuid: target for target in targets}
    just_changed = {}
    for request in lock_unbound(session, by_request):
        target = by_request[request.uuid]
        if not target.from_allocation and _has_just_changed(request.profile):
            just_changed[target.instance_uuid] = request.profile
        sets[target.instance_uuid, target.provider_uuid, _class_of(request)].append(request)

    taken = []
    for (instance, provider, resource_class), requests in sets.items():
        # Describe the devices again for each set, because earlier sets may have taken units.
        own = [row for row in rows.values() if row.provider_uuid == provider]
        devices = [directives.directive(row, offers[row.uuid]) for row in own]
        if not devices:
            raise NotFound(f"no device of {host.name} has its inventory on the provider {provider}")
        devices = _withhold_unsuited(requests, devices)
        _refuse_second_set(devices, instance, token)
        members = [plan.as_member(device) for device in devices]
        if amounts := claims.amounts(instance, provider, members, resource_class):
            chosen = _choose_by_node(devices, members, requests, amounts)
        else:
            chosen = _choose(host, devices, members, requests)
        for request, (member, use) in zip(requests, chosen, strict=True):
            target = by_request[request.uuid]
            taken.append(_attach(host, rows[member.key], member, use, request, target, token))
            taken[-1].project_id = owners.get(instance) or request.project_id
            taken[-1].claimed_node = member.numa_node if amounts else None
    for instance, profile in just_changed.items():
        claimed = claimed_units(rows.values(), claims.allocation(instance))
        _refuse_stale_claim(profile, claimed, [a for a in taken if a.instance_uuid == instance])
    for instance in sorted({target.instance_uuid for target in targets}):
        _refuse_flavor_with_port(session, rows.values(), instance)
    _add_board_functions(taken)
    return taken


def lock_unbound(session: Session, uuids: Iterable[str]) -> Sequence[Request]:
    wanted = set(uuids)
    query = sa.select(Request, queries.is_unbound()).where(Request.uuid.in_(wanted))
    query = query.order_by(Request.id).options(selectinload(Request.profile)).with_for_update()
    unbound = {row[0]: row[1] for row in session.execute(query)}
    if unknown := wanted - {request.uuid for request in unbound}:
        raise NotFound(f"no accelerator request has the UUID {min(unknown)}")
    for request in unbound:
        if not unbound[request]:
            raise Conflict(
                f"the accelerator request {request.uuid} is already bound", "already_bound"
            )
    return list(unbound)


def claimed_units(
    rows: Iterable[DeviceRow], allocation: Mapping[str, Mapping[str, int]]
) -> Counter[Share]:
    """The units of these devices in an instance's allocation.

    Classes that are not units, such as a pool's turns, are left out. So are devices without
    handles, which are only scheduled.
    """
    shares = {
        (row.provider_uuid, name)
        for row in rows
        if row.spec.handles
        for name in (row.resource_class, *(shape.resource_class for shape in row.spec.shapes))
    }
    return Counter(
        {
            (provider, name): amount
            for provider, amounts in allocation.items()
            for name, amount in amounts.items()
            if (provider, name) in shares
        }
    )


def _has_just_changed(profile: Profile) -> bool:
    changed_at = profile.updated_at if profile.all_groups else None
    return changed_at is not None and now() - changed_at < _LONGEST_SCHEDULING


def _refuse_stale_claim(
    profile: Profile, claimed: Counter[Share], taken: Sequence[Attachment]
) -> None:
    """Refuse a bind whose requests are from another version of the profile than its claim.

    Nova reads a profile to schedule a server, and again to make its requests. After a change in
    between, the bind would take units that Placement thinks free, or leave claimed ones unused.
    """
    asked = Counter((each.place[0], each.resource_class or "") for each in taken)
    # Nova binds each port by itself, so a port's bind covers only a part of the claim.
    is_port = any(each.physical_network for each in taken)
    if claimed and (asked - claimed if is_port else asked != claimed):
        raise Conflict(
            f"the device profile {profile.name} was changed while Nova scheduled the instance, "
            "and asks for other devices than Nova claimed: create or unshelve the instance again",
            "profile_mismatch",
        )


def _class_of(request: Request) -> str:
    return profile_keys.resource_class(request.group)


def _withhold_unsuited(
    requests: Sequence[Request], devices: Sequence[Directive]
) -> list[Directive]:
    """One provider's devices, with those that cannot serve these requests marked as withheld.

    For example, one card of a pool got a forbidden trait after the claim was granted. The other
    cards can still serve. Raises Conflict if no device suits a request's profile.
    """
    members = [plan.as_member(device) for device in devices]
    features, present, unsuited = Features.of(members), units.present(members), dict[str, str]()
    for request in {(r.profile_id, r.profile_version, r.group_index): r for r in requests}.values():
        asked, profile = request.group, request.profile.name
        refusals = {
            m.key: matching.refusal(
                asked, replace(features, traits=frozenset({*m.traits, names.MANAGED}))
            )
            for m in members
        }
        reasons = {key: each.reason for key, each in refusals.items() if each}
        problem = profile_keys.problem(asked)
        if all(member.key in reasons for member in present):
            problem = reasons[present[0].key]
        if problem:
            raise Conflict(
                f"{plan.name_of(devices)} does not fit the profile {profile}: {problem}",
                "profile_mismatch",
            )
        unsuited |= {key: f"for the profile {profile}, {why}" for key, why in reasons.items()}
    # A directive keeps the hold `placement` in `problem` and out of `withheld`, because the agent
    # judges that hold anew in each pass. For a bind, either field withholds the device.
    return [replace(d, withheld=d.withheld or d.problem or unsuited.get(d.key)) for d in devices]


def _refuse_flavor_with_port(session: Session, rows: Iterable[DeviceRow], instance: str) -> None:
    """Refuse an instance that would have device profiles from both its flavor and a port.

    If the flavor has a profile, Nova attaches all of the instance's requests at a hard reboot. The
    port's VF is also a network interface, so the domain would name it twice, and not start.

    Nova does not say whether a request comes from the flavor or a port. But a port's profile has
    one unit, which is on a physical network. So any other sort of profile is the flavor's.
    """
    held = [each for row in rows for each in row.bindings if each.instance_uuid == instance]
    if len(held) < 2 or not any(each.physical_network for each in held):
        return
    of_ports, of_flavor = set[str](), set[str]()
    for each in held:
        profile = session.get_one(Profile, session.get_one(Request, each.request_id).profile_id)
        groups = profile.versions[each.profile_version or 0]
        is_single = sum(profile_keys.amounts(group).total() for group in groups) == 1
        (of_ports if is_single and each.physical_network else of_flavor).add(profile.name)
    if of_ports and of_flavor:
        raise Conflict(
            f"the instance would have both a flavor's device profile, {min(of_flavor)}, and a "
            f"port's, {min(of_ports)}. After a hard reboot Nova would give it the port's VF twice, "
            "and it could not start: use a port without a device profile, or a flavor without one",
            "flavor_and_port",
        )


def _refuse_second_set(devices: Sequence[Directive], instance: str, token: str) -> None:
    earlier = (b for device in devices for b in device.bindings if b.pending != token)
    if devices[0].group_uuid and any(binding.instance_uuid == instance for binding in earlier):
        raise Conflict(
            f"the instance already holds devices of {plan.name_of(devices)}: bind all of its "
            "requests together, so that they are connected"
        )


def _choose_by_node(
    devices: Sequence[Directive],
    members: Sequence[Member],
    requests: Sequence[Request],
    amounts: Mapping[int, int],
) -> list[tuple[Member, Use]]:
    """Choose on the NUMA nodes that were claimed. No other will do: the CPUs are pinned already."""
    resource_class = _class_of(requests[0])
    chosen = nodes.choose_by_node(members, resource_class, amounts)
    if chosen and len(chosen) == len(requests):
        return chosen
    claim = " and ".join(f"{amounts[node]} on NUMA node {node}" for node in sorted(amounts))
    problem = (
        f"{plan.name_of(devices)} cannot give {len(requests)} of {resource_class} as they were "
        f"claimed, {claim}"
    )
    for withheld in (d for d in devices if d.withheld and d.numa_node in amounts):
        raise Conflict(
            f"{problem}; {withheld.name} is withheld: {withheld.withheld}", "no_free_unit"
        )
    raise _UsedUp(problem, devices[0].group_uuid or "")


def _choose(
    host: Host, devices: Sequence[Directive], members: Sequence[Member], requests: Sequence[Request]
) -> list[tuple[Member, Use]]:
    """Choose a device and a place on it for each request, or raise an error that says why not."""
    resource_class, count = _class_of(requests[0]), len(requests)
    if chosen := units.choose(members, resource_class, count):
        return chosen
    name, first = plan.name_of(devices), devices[0]
    withheld = next((device for device in devices if device.withheld), None)
    if not first.group_uuid:
        if withheld:
            problem = f"{name}@{host.name} is withheld: {withheld.withheld}"
            raise Conflict(problem, "device_withheld")
        raise _UsedUp(
            f"{name} has no free unit; if Placement offered one, `openstack accel audit` shows why",
            first.uuid,
        )
    problem = f"{name} has no free set of {counted(count, 'connected device')}"
    if first.shapes:
        problem = f"{name} has no room for {count} of {resource_class}"
    features = Features.of(members)
    refusal = matching.refusal({profile_keys.RESOURCES + resource_class: "1"}, features, count)
    if refusal and features.most[resource_class] == 1 < len(members) and not first.shapes:
        problem += ": their indices are unknown, so they are given out only singly"
    elif refusal:
        problem += f": {refusal.reason}"
    elif withheld:
        problem += f"; {withheld.name} is withheld: {withheld.withheld}"
    else:
        raise _UsedUp(problem, first.group_uuid)
    raise Conflict(problem, "no_free_unit")


def _attach(
    host: Host,
    row: DeviceRow,
    member: Member,
    use: Use,
    request: Request,
    target: Target,
    token: str,
) -> Attachment:
    if not row.spec.handles:
        raise Conflict(f"{row.name} cannot be given to an instance: its driver names no handle")
    asked = request.group
    image = Programming(
        token=token,
        bitstream_id=asked.get(profile_keys.BITSTREAM),
        function_id=asked.get(profile_keys.FUNCTION),
    )
    if image.bitstream_id or image.function_id:
        programming.begin(host, row, image, target.instance_uuid)
    request.project_id = target.project_id or request.project_id
    taken = {each.unit for each in row.attachments}
    free, occupied = occupancy.free_units(row), occupancy.taken_addresses(row)
    found = units.choose_handle(member, use, row.spec, taken, free, occupied, row.last_vf)
    if not found:
        problem = f"{row.name} has no free function for another {use.resource_class}"
        raise Conflict(problem, "no_free_unit")
    unit, handle = found
    if handle.is_typed_vf:
        row.last_vf = unit
    attachment = attachments.add(
        host,
        row,
        request_id=request.id,
        pending=token,
        unit=unit,
        instance_uuid=target.instance_uuid,
        hostname=target.hostname,
        provider_uuid=target.provider_uuid,
        profile_version=request.profile_version,
        properties=profile_keys.properties(asked),
        resource_class=use.resource_class,
        start=use.start,
        companions=list(row.spec.companions) if handle.is_whole_function else None,
        handle=handle,
        # An mdev needs its unit's fixed UUID. Other handles get a random one, because a fixed UUID
        # would show two tenants that they had the same card.
        handle_uuid=row.handle_uuid(unit) if handle.type == "MDEV" else uuids.random(),
    )
    holds.derive(host, row)
    return attachment


def _add_board_functions(taken: Sequence[Attachment]) -> None:
    """If an instance takes all GPUs of a board, make the NVSwitches companions of the last GPU."""
    held = defaultdict(set)
    for each in taken:
        spec = each.device.spec if each.device else None
        # A card that is moving out of a fabric has a `board` already, but still has `driver_work`.
        # Its guest then gets a partition of the fabric, and the switches stay with the host.
        if spec and (board := spec.board) and each.handle_type == "PCI" and not spec.driver_work:
            held[each.instance_uuid, board].add(each.handle_address)
            if held[each.instance_uuid, board] == set(board.devices):
                each.companions = [*(each.companions or ()), *board.functions]
