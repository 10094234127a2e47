"""Whether a profile's group suits a provider, and what a profile must ask for besides.

The binder, `profile check` and the profile routes all decide with `refusal`.
"""

import functools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from accel_agent import units
from accel_agent.common import names
from accel_agent.rpc.messages import Directive
from accel_agent.units import profile_keys
from accel_agent.units.profile_keys import TURNS, amounts
from accel_drivers import linked

Group = Mapping[str, str]


@dataclass(frozen=True)
class Terms:
    """What a provider offers, however much of it is free."""

    #: Each resource class, with the most units that one claim can have of it.
    classes: frozenset[tuple[str, int]]
    traits: frozenset[str]
    #: The classes whose units each take a turn.
    shapes: frozenset[str] = frozenset()
    #: On a fabric, the sizes of its partitions.
    sizes: frozenset[int] = frozenset()
    #: For `as_read`: the traits that some other cards of its pool may have.
    mixed: frozenset[str] = frozenset()

    @classmethod
    def of(cls, members: Sequence[Directive]) -> "Terms":
        offered = units.available(members)
        grouped = [member for member in members if member.group_uuid]
        return cls(
            frozenset((name, offered[name].max_unit) for name in offered.keys() - {names.TURN}),
            units.shared_traits(members) | {names.MANAGED},
            frozenset(shape.resource_class for member in grouped for shape in member.shapes),
            frozenset(len(each) for member in grouped if member.link for each in member.link.sets),
        )

    @functools.cached_property
    def most(self) -> Mapping[str, int]:
        return dict(self.classes)


class Cause(IntEnum):
    """In the order in which they are checked, so a provider with a later one is nearer to suit."""

    CLASS = 1
    TRAIT = 2
    TURNS = 3
    AMOUNT = 4


@dataclass(frozen=True)
class Refusal:
    cause: Cause
    #: For operators. Its "it" is the provider.
    reason: str


def refusal(group: Group, provider: Terms, count: int | None = None) -> Refusal | None:
    """Why the provider can never serve the group, or None.

    `count` is how many units one instance is to get from it, where that is known. A group that
    lacks its turns is not refused, because `as_read` adds them.
    """
    name = profile_keys.resource_class(group)
    if name not in provider.most:
        return Refusal(Cause.CLASS, f"its resource class is {' or '.join(sorted(provider.most))}")
    if lacking := profile_keys.traits(group, "required") - provider.traits:
        return Refusal(Cause.TRAIT, f"it lacks the trait {min(lacking)}")
    if forbidden := profile_keys.traits(group, "forbidden") & provider.traits:
        return Refusal(Cause.TRAIT, f"it has the trait {min(forbidden)}")
    if TURNS in group and not provider.shapes:
        return Refusal(Cause.TURNS, f"it is no pool with sizes, so it has no {names.TURN}")
    if count and provider.sizes and count not in provider.sizes:
        sizes = ", ".join(map(str, sorted(provider.sizes)))
        return Refusal(Cause.AMOUNT, f"its fabric has only sets of {sizes}")
    if count and count > provider.most[name]:
        return Refusal(Cause.AMOUNT, f"it gives one instance at most {provider.most[name]}")
    return None


def as_read(stored: Sequence[Group], pools: Collection[Terms]) -> list[dict[str, str]]:
    """The groups, with what keeps Placement from granting claims that could not be bound.

    `pools` has the terms of the cloud's groups of devices. Applied to its own result, or to a
    profile that was stored with its additions, it adds nothing twice.
    """
    groups = [dict(group) for group in stored]
    for group in groups:
        name = profile_keys.resource_class(group)
        suiting = [pool for pool in pools if not refusal(group, pool)]
        if any(name in pool.shapes for pool in suiting):
            group[TURNS] = str(amounts(group).total())
        # Placement sees a pool as a whole, so it cannot leave out the one card that has a trait.
        for trait in sorted(profile_keys.traits(group, "forbidden")):
            if any(trait in pool.mixed for pool in suiting):
                _forbid([group], names.on_some_cards(trait))
    # Keeping some groups off one fabric changes what the others add up to on the next.
    while fabric := next((each for each in _fabrics(pools) if _no_partition(groups, each)), None):
        served = _served(groups, fabric)
        if free_to_leave := [group for group in served if not _requires_fabric(group)]:
            _forbid(free_to_leave, names.FABRIC)
        else:
            # Every provider has this trait, so Placement offers none.
            for group in served:
                group[f"trait:{names.MANAGED}"] = "forbidden"
    for fabric in _fabrics(pools):
        served = _served(groups, fabric)
        # Of four groups of one, Placement could put three on the fabric and one on another GPU.
        if any(_is_no_set(served[0], fabric, count) for count in _partial_sums(served)):
            _forbid(served, names.BESIDE_FABRIC)
    return groups


def off_fabric(groups: Sequence[Group], pools: Collection[Terms]) -> str | None:
    """Why `as_read` keeps these groups off a fabric, if it does."""
    return next(filter(None, (_no_partition(groups, each) for each in _fabrics(pools))), None)


def impossible(groups: Sequence[Group], pools: Collection[Terms]) -> str | None:
    """Why a profile that requires a fabric cannot have one."""
    return off_fabric(list(filter(_requires_fabric, groups)), pools)


def fabric_classes(devices: Iterable[Directive]) -> set[str]:
    return {d.resource_class for d in devices if d.group_uuid and _is_on_fabric(d)}


def host_traits(members: Sequence[Directive], on_fabric: Collection[str]) -> set[str]:
    """The traits that a provider gets from its host, whose `fabric_classes` are `on_fabric`."""
    is_rival = any(member.resource_class in on_fabric for member in members)
    return {names.BESIDE_FABRIC} if is_rival and not fabric_classes(members) else set()


def _requires_fabric(group: Group) -> bool:
    return names.FABRIC in profile_keys.traits(group, "required")


def _is_on_fabric(device: Directive) -> bool:
    return device.link is not None and device.link.topology == linked.LISTED


def _fabrics(pools: Iterable[Terms]) -> list[Terms]:
    """In a fixed order, so that every API process adds the same keys."""
    return sorted((p for p in pools if p.sizes), key=lambda p: (sorted(p.sizes), sorted(p.traits)))


def _served(groups: Iterable[dict[str, str]], provider: Terms) -> list[dict[str, str]]:
    return [group for group in groups if not refusal(group, provider)]


def _no_partition(groups: Sequence[Group], fabric: Terms) -> str | None:
    """Why the fabric could not bind all the groups that suit it, although they may be granted."""
    served = [group for group in groups if not refusal(group, fabric)]
    count = sum(amounts(group).total() for group in served)
    if not (served and _is_no_set(served[0], fabric, count)):
        return None
    name, sizes = profile_keys.resource_class(served[0]), ", ".join(map(str, sorted(fabric.sizes)))
    return f"a fabric of {name} has only sets of {sizes}"


def _is_no_set(group: Group, fabric: Terms, count: int) -> bool:
    # A fabric never offers more than its largest set, and a larger fabric may serve that count.
    return count < max(fabric.sizes) and refusal(group, fabric, count) is not None


def _partial_sums(groups: Iterable[Group]) -> set[int]:
    """Each number of units that some of the groups add up to."""
    sums = {0}
    for group in groups:
        amount = amounts(group).total()
        sums |= {earlier + amount for earlier in sums}
    return sums - {0}


def _forbid(groups: Iterable[dict[str, str]], trait: str) -> None:
    """A group that requires the trait is left as it is."""
    for group in groups:
        group.setdefault(f"trait:{trait}", "forbidden")
