"""Say where several instances would fit together. Nothing is reserved or changed."""

from collections import Counter, defaultdict
from typing import Annotated

from msgspec import Meta
from sqlalchemy.orm import Session

from accel_agent.api.accel import conductor_status, profile_check, unbound_allocations
from accel_agent.api.http import bodies
from accel_agent.api.http.call import Call, Json
from accel_agent.api.v2 import profiles
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid, NotFound, Unavailable
from accel_agent.db import pool_features
from accel_agent.records import capacity
from accel_agent.units import matching, packing, profile_keys

MAX_INSTANCES = 500

#: A class or trait of Nova's, such as VCPU. Placement says if it knows no such name.
_PlacementName = Annotated[str, Meta(pattern="^[A-Z0-9_]{1,255}$")]
_Amount = Annotated[int, Meta(ge=1, le=inputs.MAX_ID)]


class Instances(bodies.Body):
    """`count` instances that may go to `roots`, the root providers of compute nodes.

    `resources` and the traits are what each asks of that root provider. `profile_version` is for
    instances whose flavor has a copy of the profile's earlier groups.
    """

    profile: bodies.Name
    roots: list[bodies.Uuid]
    resources: Annotated[dict[_PlacementName, _Amount], Meta(min_length=1, max_length=64)]
    required_traits: Annotated[list[_PlacementName], Meta(max_length=64)] = []  # noqa: RUF012
    forbidden_traits: Annotated[list[_PlacementName], Meta(max_length=64)] = []  # noqa: RUF012
    count: _Amount = 1
    profile_version: Annotated[int, Meta(ge=0)] | None = None


class Wanted(bodies.Body):
    instances: list[Instances]


def plan(call: Call, body: Wanted) -> Json:
    if sum(each.count for each in body.instances) > MAX_INSTANCES:
        raise Invalid(f"one plan can have at most {MAX_INSTANCES} instances")
    if not conductor_status.last_heard(call):
        raise Unavailable(conductor_status.NONE_ANSWERS)
    stored = call.transact(lambda s: [_groups(s, each) for each in body.instances])
    providers, pools = call.transact(lambda s: (capacity.read(s), pool_features.read(s)))
    features = profile_check.features_of(providers)
    roots = {root for each in body.instances for root in each.roots}
    classes = {profile_keys.resource_class(group) for groups in stored for group in groups}
    useful = [p for p in providers if p.root_uuid in roots and classes & p.kind.classes.keys()]
    claims, warnings = unbound_allocations.claims(call, useful)
    hosts = defaultdict(list)
    for each in useful:
        claimed = claims.get(each.uuid, Counter())
        hosts[str(each.root_uuid)].append(
            packing.Provider(each.kind.members, features[each.uuid], claimed)
        )
    demands = [
        packing.Demand(matching.as_read(groups, pools), e.count, e.roots, Counter(e.resources))
        for e, groups in zip(body.instances, stored, strict=True)
    ]

    def room(demand: packing.Demand, root: str) -> dict[str, int]:
        asked = body.instances[demands.index(demand)]
        traits = [*asked.required_traits, *(f"!{name}" for name in asked.forbidden_traits)]
        return call.placement.room(root, asked.resources, traits)

    places = [
        {"entry": demands.index(demand), "root": root, "shortage": shortage}
        for demand, root, shortage in packing.pack(demands, hosts, room)
    ]
    return {"places": places, "warnings": warnings}


def _groups(session: Session, wanted: Instances) -> list[dict[str, str]]:
    profile = profiles.find(session, wanted.profile)
    if wanted.profile_version is None:
        return profile.groups
    if wanted.profile_version >= len(profile.versions):
        raise NotFound(f"the device profile {profile.name} has no version {wanted.profile_version}")
    return profile.versions[wanted.profile_version]
