"""Count how many instances of a device profile could boot now, or explain why none could."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.api.accel import conductor_status, unbound_allocations
from accel_agent.api.accel.profile_flaws import flaw_of
from accel_agent.api.http import parameters
from accel_agent.api.http.call import Call, Json
from accel_agent.api.v2 import profiles
from accel_agent.common.errors import AccelError
from accel_agent.db import paging, pool_features
from accel_agent.db.models import Profile
from accel_agent.records import capacity
from accel_agent.units import fit, matching, profile_keys
from accel_agent.units.matching import Features, Group

PAGE_SIZE = 100
#: A page ends early once it has cost this many steps, because any caller with the reader role can
#: ask for one. A step is about the work of comparing one group of a profile with one provider.
STEPS_A_PAGE = 100_000
#: What a count on one host costs: this many steps for each group, and for each unit it places.
_STEPS_A_UNIT = 100
_NO_DRIVER = "units are free only on hosts without the compute driver that a resizable flavor needs"
#: How many reasons an answer gives for withheld devices, and how many devices it names for each.
_NAMED = 5


class Shortage(StrEnum):
    """The `cause` for which no instance of a profile fits."""

    #: The devices could not serve one of the groups, even if all were free.
    NO_SUCH_DEVICE = "no_such_device"
    #: The GPUs that suit are on a fabric, which has no partition of their number.
    NO_PARTITION = "no_partition"
    IN_USE = "in_use"
    #: The units that are not in use are withheld.
    WITHHELD = "withheld"
    #: Enough units are free, but not on one host, or not as a connected set.
    SCATTERED = "scattered"


class _Supply(NamedTuple):
    """What the count needs to know of a provider. Providers that are alike have equal values."""

    features: Features
    kind: capacity.ProviderKind
    #: By resource class, the units that Nova has allocated and not yet bound.
    claimed: tuple[tuple[str, int], ...]


def index(call: Call) -> Json:
    page = call.page(PAGE_SIZE)
    rows, next_marker = call.transact(lambda s: paging.fetch(s, sa.select(Profile), Profile, page))
    found = [row[0] for row in rows]
    quick = parameters.flag(call.query.get("quick", False), "quick")
    checker = Checker(call, found, functools.partial(unbound_allocations.claims, search=not quick))
    views, flavors = [], call.nova.flavor_names()
    for profile in found:
        answer = checker.check(profile)
        views.append(
            {"name": profile.name, "description": profile.description, "fits": answer["fits"]}
            | {"problems": answer["problems"], "flavors": flavors[profile.name]}
            | {name: answer[name] for name in ("cause", "withheld") if name in answer}
            | ({"warnings": answer["warnings"]} if answer["warnings"] else {})
        )
        if checker.steps >= STEPS_A_PAGE and profile is not found[-1]:
            next_marker = profile.id
            break
    views = conductor_status.void_if_down(call, views)
    return call.paged("profiles", views, next_marker, warnings=checker.warnings + call.warnings)


def show(call: Call, profile: str) -> Json:
    found = call.transact(lambda session: profiles.find(session, profile))
    checker = Checker(call, [found])
    [answer] = conductor_status.void_if_down(call, [checker.check(found)])
    return {"name": found.name, **answer, "warnings": answer["warnings"] + checker.warnings}


class Checker:
    """Checks profiles against one reading of the cloud. Hosts that are alike share one count."""

    def __init__(
        self,
        call: Call,
        found: Sequence[Profile],
        read_claims: Callable[..., unbound_allocations.Claims] = unbound_allocations.claims,
    ) -> None:
        providers, self._pools, on_boards = call.transact(_read) if found else ([], set(), {})
        self._call, self._features = call, features_of(providers)
        self._boards: dict[tuple[str, int | None], set[Features]] = defaultdict(set)
        for uuid in on_boards.keys() & self._features.keys():
            self._boards[on_boards[uuid]].add(self._features[uuid])
        asked = {profile_keys.resource_class(g) for profile in found for g in profile.groups}
        useful = [each for each in providers if not asked.isdisjoint(each.kind.classes)]
        claims, self.warnings = read_claims(call, useful)
        supplies = _supplies(providers, self._features, claims)
        self._models = {supply.features: supply.kind.model for supply in supplies}
        #: The supplies that have the profiles' resource classes.
        self.supplies = {s: n for s, n in supplies.items() if not asked.isdisjoint(s.kind.classes)}
        self._hosts = self._alike_hosts()
        self._unknown_traits = _unknown_traits(call, found)
        self._is_operator = call.may("inventory:read")
        if self.warnings and not self._is_operator:
            self.warnings = ["Builds that are under way may not be counted"]
        self._counts: dict[Hashable, int] = {}
        #: The work that `check` has done so far.
        self.steps = 0

    def check(self, profile: Profile, with_driver: Collection[str] | None = None) -> Json:
        """`fits`, `problems` and `warnings`. If no instance fits, also `cause` and `withheld`.

        For a resizable flavor, `with_driver` has the hosts that run our compute driver.
        """
        groups = matching.as_read(profile.groups, self._pools)
        self.steps += len(groups) * (len(self._models) + len(self._pools))
        flaws = (
            flaw_of(group, self._models, self._unknown_traits, self._most_on_a_host)
            for group in _different(profile.groups)
        )
        # Only operators get the hints. They can quote a class or trait named after a customer, and
        # a tenant could not follow their advice.
        problems = [flaw + hint * self._is_operator for flaw, hint in filter(None, flaws)]
        hosts = {} if problems else self._count_by_host(groups)
        if hosts and with_driver is not None:
            hosts = {host: n for host, n in hosts.items() if host in with_driver}
            problems = [] if hosts else [_NO_DRIVER]
        answer: Json = {"fits": sum(hosts.values()), "problems": []}
        if not hosts:
            found = [(Shortage.NO_SUCH_DEVICE, each) for each in problems]
            if why := matching.off_fabric(profile.groups, self._pools):
                found.append((Shortage.NO_PARTITION, why))
            if not problems:
                found[:0] = self._shortages(groups, is_explained=bool(why))
            answer["problems"] = list(dict.fromkeys(words for _, words in found))
            answer["cause"] = found[0][0]
            answer["withheld"] = [] if problems else self._withheld(_different(groups))
        answer["warnings"] = sorted(set(self._board_caveats(groups)))
        return answer | ({"hosts": hosts} if self._is_operator else {})

    def _most_on_a_host(self, group: Group) -> int:
        """The most units that suit the group on one host, whether or not they are free."""
        name, suiting = profile_keys.resource_class(group), self._suiting([group])
        self.steps += len(self._hosts)
        return max(
            sum(each.kind.classes[name].total * n for each, n in own if each.features in suiting)
            for own in self._hosts
        )

    def _board_caveats(self, groups: Sequence[Group]) -> Iterator[str]:
        """What a guest would lack on each kind of board of which the profile can take a part."""
        amounts = [(group, profile_keys.amounts(group).total()) for group in groups]
        for (caveat, size), gpus in self._boards.items():
            self.steps += len(groups) * len(gpus)
            taken = sum(n for g, n in amounts if any(not matching.refusal(g, f, n) for f in gpus))
            if taken and (size is None or taken < size):
                yield caveat

    def _alike_hosts(self) -> dict[frozenset[tuple[_Supply, int]], list[str]]:
        """The hosts' names, by what each host has: its supplies, and how many providers of each."""
        first: dict[Hashable, capacity.ProviderKind] = {}
        supplies: dict[str, Counter[_Supply]] = defaultdict(Counter)
        for supply, by_host in self.supplies.items():
            # Kinds with the same `fit.state` give the same count, so the first stands for them all.
            state = fit.state(supply.kind.members, supply.kind.classes)
            stand_in = supply._replace(kind=first.setdefault(state, supply.kind))
            for host, number in by_host.items():
                supplies[host][stand_in] += number
        alike = defaultdict(list)
        for host, own in supplies.items():
            alike[frozenset(own.items())].append(host)
        return alike

    def _count_by_host(self, groups: Sequence[Group]) -> dict[str, int]:
        suits = {
            features: tuple(
                n for n, group in enumerate(groups) if not matching.refusal(group, features)
            )
            for features in self._models
        }
        asked = tuple(tuple(fit.resources(group).items()) for group in groups)
        found: dict[str, int] = {}
        for supplies, hosts in self._hosts.items():
            self.steps += 1
            useful: Counter[
                tuple[tuple[int, ...], capacity.ProviderKind, tuple[tuple[str, int], ...]]
            ]
            useful = Counter()
            for (features, kind, claimed), number in supplies:
                if suits[features]:
                    useful[suits[features], kind, claimed] += number
            if useful and (key := (asked, frozenset(useful.items()))) not in self._counts:
                sources = [
                    fit.Supplier(kind.members, numbers, Counter(dict(claimed)))
                    for numbers, kind, claimed in sorted(useful.elements(), key=lambda e: e[0])
                ]
                self._counts[key] = fit.count(groups, sources)
                self.steps += _STEPS_A_UNIT * (len(groups) + sum(s.placed for s in sources))
            if useful and self._counts[key]:
                found |= dict.fromkeys(hosts, self._counts[key])
        return dict(sorted(found.items()))

    @functools.cached_property
    def _totals(self) -> Mapping[tuple[Features, str], Counter[str]]:
        """By features and class, the units in all, and those that are bound, free and claimed."""
        totals: dict[tuple[Features, str], Counter[str]] = defaultdict(Counter)
        for (features, kind, claimed), by_host in self.supplies.items():
            number, taken = sum(by_host.values()), dict(claimed)
            for name, of in kind.classes.items():
                sums, more = totals[features, name], taken.get(name, 0)
                sums["total"] += of.total * number
                sums["used"] += (of.bound + more) * number
                sums["free"] += (of.free - more) * number
        return totals

    def _suiting(self, groups: Collection[Group]) -> set[Features]:
        return {f for f in self._models if any(not matching.refusal(g, f) for g in groups)}

    def _shortages(self, groups: Sequence[Group], is_explained: bool) -> list[tuple[Shortage, str]]:
        """Why groups that some device could serve find none now.

        `is_explained` says that the caller knows why `as_read` keeps them off a fabric.
        """
        found, different = [], _different(groups)
        repeats = Counter(tuple(group.items()) for group in groups)
        for group in different:
            name, sums = profile_keys.resource_class(group), Counter[str]()
            for features in self._suiting([group]):
                sums.update(self._totals[features, name])
            total, used, free = sums["total"], sums["used"], sums["free"]
            needed = profile_keys.amounts(group)[name] * repeats[tuple(group.items())]
            needs = f"the profile needs {needed} units of {name}, and only"
            units = f"all {total} units of {name} that fit are"
            if total == 1:
                units = f"the only unit of {name} that fits is"
            if not total and is_explained:
                return []
            if not total:
                words = f"each pool of {name} that fits has a card with a forbidden trait"
                found.append((Shortage.NO_SUCH_DEVICE, words))
            elif total < needed:
                found.append((Shortage.NO_SUCH_DEVICE, f"{needs} {total} in the cloud would fit"))
            elif used >= total:
                found.append((Shortage.IN_USE, f"{units} in use"))
            elif free <= 0:
                verb = "is" if used == 1 else "are"
                some = f"of the {total} units of {name} that fit, {used} {verb} in use and the rest"
                words = f"{some if used else units} withheld{self._reasons([group])}"
                found.append((Shortage.WITHHELD, words))
            elif free < needed:
                verb = "is" if free == 1 else "are"
                words = f"{needs} {free} of the {total} that fit {verb} free"
                is_withheld = total - used >= needed and self._withheld([group])
                cause = Shortage.WITHHELD if is_withheld else Shortage.IN_USE
                found.append((cause, words + self._reasons([group])))
        if found:
            return found
        words = "some units are free, but no one host has all that the profile asks for"
        if reasons := self._reasons(different):
            words += f", and others are withheld{reasons}"
        return [(Shortage.SCATTERED, words)]

    @functools.cached_property
    def _holds(self) -> Mapping[Features, Mapping[tuple[str, str], list[str]]]:
        """The withheld devices' names, by their features and then by hold and reason."""
        found: dict[Features, dict[tuple[str, str], list[str]]] = defaultdict(dict)
        for uuid, device, hold, reason in self._call.transact(capacity.withheld):
            if uuid in self._features:
                found[self._features[uuid]].setdefault((hold, reason), []).append(device)
        return found

    def _withheld(self, groups: Collection[Group]) -> list[Json]:
        """The commonest holds of the devices that suit the groups.

        Only operators get the reasons and the devices, which name hosts, addresses and instances.
        """
        devices: dict[tuple[str, str], list[str]] = defaultdict(list)
        for features in self._suiting(groups):
            self.steps += len(self._holds[features])
            for (hold, reason), names in self._holds[features].items():
                devices[hold, reason * self._is_operator] += names
        commonest = sorted(devices.items(), key=lambda item: (-len(item[1]), item[0]))
        return [
            {"hold": hold, "count": len(names)}
            | ({"reason": reason, "devices": sorted(names)[:_NAMED]} if self._is_operator else {})
            for (hold, reason), names in commonest[:_NAMED]
        ]

    def _reasons(self, groups: Collection[Group]) -> str:
        """The end of a sentence about withheld devices. For a tenant it is empty."""
        if not (self._is_operator and (found := self._withheld(groups))):
            return ""
        others = (f" and {each['count'] - 1} more" * (each["count"] > 1) for each in found)
        return "".join(
            f". {each['devices'][0]}{more}: {each['reason']}"
            for each, more in zip(found, others, strict=True)
        )


def _read(
    session: Session,
) -> tuple[list[capacity.RecordedProvider], set[Features], dict[str, tuple[str, int | None]]]:
    return capacity.read(session), pool_features.read(session), capacity.on_boards(session)


def _supplies(
    providers: Sequence[capacity.RecordedProvider],
    features: Mapping[str, Features],
    claims: Mapping[str, Counter[str]],
) -> dict[_Supply, dict[str, int]]:
    """For each supply, how many such providers each host has."""
    # A host's providers of one kind have the same features, which are slow to compare.
    alike = defaultdict(list)
    for uuid, host, _, kind in providers:
        alike[host, kind, tuple(claims[uuid].items()) if uuid in claims else ()].append(uuid)
    found: dict[_Supply, dict[str, int]] = defaultdict(dict)
    for (host, kind, claimed), uuids in alike.items():
        found[_Supply(features[uuids[0]], kind, claimed)][host] = len(uuids)
    return found


def _different(groups: Sequence[Group]) -> Collection[Group]:
    return {tuple(group.items()): group for group in groups}.values()


def features_of(providers: Sequence[capacity.RecordedProvider]) -> dict[str, Features]:
    """Each provider's features, by its UUID. Equal ones share an object, to compare quickly."""
    known: dict[Features, Features] = {}

    @functools.cache
    def features(kind: capacity.ProviderKind, on_fabric: frozenset[str]) -> Features:
        own = Features.of(kind.members, kind.classes)
        own = replace(own, traits=own.traits | matching.host_traits(kind.members, on_fabric))
        return known.setdefault(own, own)

    fabrics: dict[str, frozenset[str]] = defaultdict(frozenset)
    for each in providers:
        if each.kind.members[0].grouped:
            fabrics[each.host] |= matching.fabric_classes(each.kind.members)
    return {each.uuid: features(each.kind, fabrics[each.host]) for each in providers}


def _unknown_traits(call: Call, found: Sequence[Profile]) -> set[str]:
    """The forbidden traits that Placement does not know. It refuses a search that names one."""
    groups = (group for profile in found for group in profile.groups)
    forbidden = {trait for group in groups for trait in profile_keys.traits(group, "forbidden")}
    try:
        return call.placement.missing_traits(forbidden) if forbidden else set()
    except AccelError:
        return set()
