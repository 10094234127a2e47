"""Find hosts on which instances of several profiles all fit together, as a drain needs."""

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from accel_agent.units import fit, matching
from accel_agent.units.matching import Features, Group
from accel_agent.units.member import Member

#: The search for a better arrangement than the first gives up after trying this many places.
MOST_TRIES = 10_000


@dataclass(frozen=True, eq=False)
class Demand:
    """A number of instances that ask for the same."""

    groups: Sequence[Group]
    count: int
    #: The hosts that they may go to.
    hosts: Sequence[str]
    #: What each takes from its host besides accelerators, such as VCPU.
    resources: Counter[str]


class Provider(NamedTuple):
    members: Sequence[Member]
    features: Features
    #: By resource class, the units that are claimed in Placement and not yet bound.
    claimed: Counter[str]


class Shortage(StrEnum):
    """Why an instance has no place."""

    #: None of its hosts has the accelerators free.
    ACCELERATORS = "accelerators"
    #: Those that have them lack CPUs, memory, disk or a trait.
    HOST_RESOURCES = "host_resources"
    #: It fits alone, but not together with the other instances.
    TOGETHER = "together"


class Place(NamedTuple):
    demand: Demand
    host: str | None
    shortage: Shortage | None = None


#: What a host has free besides accelerators. Empty if the host refuses that demand's instances.
Room = Callable[[Demand, str], Mapping[str, int]]
_Plan = tuple[Place, ...]


def pack(demands: Sequence[Demand], hosts: Mapping[str, Sequence[Provider]], room: Room) -> _Plan:
    """A place for each instance, in the order in which they must be started.

    The order matters on linked chips, where each bind decides which sets are left. `room` is asked
    only about hosts whose accelerators would do, and once for each demand and host.
    """
    packer = _Packer(hosts, room)
    # Those with the fewest places to go choose first, so large instances precede small ones.
    hardest_first = sorted(demands, key=lambda demand: packer.choices(demand).total())
    queue = [demand for demand in hardest_first for _ in range(demand.count)]
    first_fit = packer.first_fit(queue)
    if not any(place.shortage == Shortage.TOGETHER for place in first_fit):
        return first_fit
    hopeless = tuple(p for p in first_fit if p.shortage not in (None, Shortage.TOGETHER))
    rest = [place.demand for place in first_fit if place not in hopeless]
    found = packer.search(rest, ())
    return found + hopeless if found else first_fit


class _Packer:
    def __init__(self, hosts: Mapping[str, Sequence[Provider]], room: Room) -> None:
        self._hosts, self._tries = hosts, 0
        self._room = functools.cache(room)
        self._filled = functools.cache(self._fill)
        self.choices = functools.cache(self._choices)

    def first_fit(self, queue: Sequence[Demand]) -> _Plan:
        plan: _Plan = ()
        for demand in queue:
            host = next((h for h in self.choices(demand) if self._takes(h, demand, plan)), None)
            plan += (Place(demand, host, None if host else self._shortage(demand)),)
        return plan

    def search(self, queue: Sequence[Demand], plan: _Plan) -> _Plan | None:
        """Extend the plan to the whole queue, and take back choices that lead nowhere."""
        if len(plan) == len(queue):
            return plan
        demand = queue[len(plan)]
        hosts = list(self.choices(demand))
        # Instances of one demand are alike, so it is useless to try them in each other's places.
        if plan and plan[-1].demand is demand and (last := plan[-1].host):
            hosts = hosts[hosts.index(last) :]
        for host in hosts:
            self._tries += 1
            if self._tries > MOST_TRIES:
                return None
            if self._takes(host, demand, plan) and (
                found := self.search(queue, (*plan, Place(demand, host)))
            ):
                return found
        return None

    def _choices(self, demand: Demand) -> Counter[str]:
        """How many instances each host's accelerators could take, with the fullest host first.

        Filling the fullest keeps empty hosts whole for large instances.
        """
        counts = {
            host: fit.count(demand.groups, _suppliers(demand, self._hosts.get(host, ())))
            for host in demand.hosts
        }
        return +Counter(dict(sorted(counts.items(), key=lambda pair: pair[::-1])))

    def _takes(self, host: str, demand: Demand, plan: _Plan) -> bool:
        demands = (*(place.demand for place in plan if place.host == host), demand)
        if self._filled(host, demands) is None or not (room := self._room(demand, host)):
            return False
        taken = sum((each.resources for each in demands), Counter[str]())
        return all(taken[name] <= room.get(name, 0) for name in demand.resources)

    def _fill(self, host: str, demands: tuple[Demand, ...]) -> Sequence[Provider] | None:
        """The host's providers after one instance of each demand, or None if they do not fit."""
        if not demands:
            return self._hosts[host]
        before = self._filled(host, demands[:-1]) or ()
        suppliers = _suppliers(demands[-1], before)
        if not fit.add_one(demands[-1].groups, suppliers):
            return None
        return [p._replace(members=s.members) for p, s in zip(before, suppliers, strict=True)]

    def _shortage(self, demand: Demand) -> Shortage:
        if any(self._takes(host, demand, ()) for host in self.choices(demand)):
            return Shortage.TOGETHER
        return Shortage.HOST_RESOURCES if self.choices(demand) else Shortage.ACCELERATORS


def _suppliers(demand: Demand, providers: Sequence[Provider]) -> list[fit.Supplier]:
    return [
        fit.Supplier(
            members,
            [n for n, group in enumerate(demand.groups) if not matching.refusal(group, features)],
            claimed.copy(),
        )
        for members, features, claimed in providers
    ]
