"""Whether a profile's group suits a provider, and which keys a profile needs for pools.

The binder, `profile check` and the profile routes all decide with `refusal`.
"""

import functools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from accel_agent.common import names
from accel_agent.units import profile_keys
from accel_agent.units.availability import Availability, available
from accel_agent.units.member import Member, shared_traits
from accel_agent.units.profile_keys import TURNS, amounts
from accel_drivers import linked

Group = Mapping[str, str]


@dataclass(frozen=True)
class Features:
    """What a provider can offer at all, whether or not any of it is free now."""

    #: Each resource class, with the most units that one claim may ask for.
    classes: frozenset[tuple[str, int]]
    traits: frozenset[str]
    #: The classes whose units each take a turn.
    shapes: frozenset[str] = frozenset()
    #: On a fabric, the sizes of its partitions.
    sizes: frozenset[int] = frozenset()
    #: The traits that this sort of card lacks, but that other cards in its pool might have. Only
    #: `as_read` uses them.
    mixed: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls, members: Sequence[Member], offered: Mapping[str, Availability] | None = None
    ) -> "Features":
        """`offered` is `available(members)`, from a caller that has worked that out already."""
        offered = offered or available(members)
        grouped = [member for member in members if member.grouped]
        return cls(
            frozenset((name, offered[name].max_unit) for name in offered.keys() - {names.TURN}),
            shared_traits(members) | {names.MANAGED},
            frozenset(shape.resource_class for member in grouped for shape in member.shapes),
            frozenset(len(each) for member in grouped if member.link for each in member.link.sets),
        )

    @functools.cached_property
    def most(self) -> Mapping[str, int]:
        return dict(self.classes)


class Cause(IntEnum):
    """Why a provider is refused, in the order of the checks. A higher value is a nearer miss."""

    CLASS = 1
    TRAIT = 2
    TURNS = 3
    AMOUNT = 4


@dataclass(frozen=True)
class Refusal:
    cause: Cause
    #: Words for an operator, which follow the provider's name: "it lacks the trait CUSTOM_A".
    reason: str


def refusal(group: Group, provider: Features, count: int | None = None) -> Refusal | None:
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
        return Refusal(Cause.TURNS, f"it is not a pool of vGPU sizes, so it has no {names.TURN}")
    if count and provider.sizes and count not in provider.sizes:
        sizes = ", ".join(map(str, sorted(provider.sizes)))
        return Refusal(Cause.AMOUNT, f"its fabric has only sets of {sizes}")
    if count and count > provider.most[name]:
        return Refusal(Cause.AMOUNT, f"it gives one instance at most {provider.most[name]}")
    return None


def as_read(stored: Sequence[Group], pools: Collection[Features]) -> list[dict[str, str]]:
    """A profile's groups as Nova reads them, with turns and forbidden traits added.

    The additions keep Placement from granting a claim that could not be bound, such as three GPUs
    of a fabric. `pools` has the features of all groups of devices in the cloud. A profile that
    already has the additions comes back unchanged.
    """
    groups = [dict(group) for group in stored]
    for group in groups:
        name = profile_keys.resource_class(group)
        suiting = [pool for pool in pools if not refusal(group, pool)]
        if any(name in pool.shapes for pool in suiting):
            group[TURNS] = str(amounts(group).total())
        # Placement cannot leave out the one card of a pool that has a forbidden trait, so the
        # group must avoid every pool in which some card has it.
        for trait in sorted(profile_keys.traits(group, "forbidden")):
            if any(trait in pool.mixed for pool in suiting):
                _forbid([group], names.on_some_cards(trait))
    # While the groups that suit a fabric add up to a size that it lacks, keep them off it. Check
    # all fabrics again each time, because a forbidden trait changes their sums too.
    while fabric := next((each for each in _fabrics(pools) if _no_partition(groups, each)), None):
        served = _served(groups, fabric)
        if free_to_leave := [group for group in served if not _requires_fabric(group)]:
            _forbid(free_to_leave, names.FABRIC)
        else:
            # The groups require a fabric and cannot be bound on one. All our providers have the
            # trait MANAGED, so forbidding it makes Placement offer none.
            for group in served:
                group[f"trait:{names.MANAGED}"] = "forbidden"
    for fabric in _fabrics(pools):
        served = _served(groups, fabric)
        # Placement may split the groups: of four groups of one GPU, it could put three on the
        # fabric, which has no set of three, and one on another GPU. Forbid those other GPUs.
        if any(_is_unbindable(served[0], fabric, count) for count in _partial_sums(served)):
            _forbid(served, names.BESIDE_FABRIC)
    return groups


def off_fabric(groups: Sequence[Group], pools: Collection[Features]) -> str | None:
    """Why `as_read` keeps these groups off a fabric, if it does."""
    return next(filter(None, (_no_partition(groups, each) for each in _fabrics(pools))), None)


def fabric_classes(devices: Iterable[Member]) -> set[str]:
    """The resource classes that these devices offer on a fabric."""
    return {d.resource_class for d in devices if d.grouped and _is_on_fabric(d)}


def host_traits(members: Sequence[Member], on_fabric: Collection[str]) -> set[str]:
    """`BESIDE_FABRIC`, if this provider is no fabric but a fabric on its host has its class.

    `on_fabric` has the `fabric_classes` of the whole host.
    """
    shares_class = any(member.resource_class in on_fabric for member in members)
    return {names.BESIDE_FABRIC} if shares_class and not fabric_classes(members) else set()


def _requires_fabric(group: Group) -> bool:
    return names.FABRIC in profile_keys.traits(group, "required")


def _is_on_fabric(device: Member) -> bool:
    return device.link is not None and device.link.topology == linked.LISTED


def _fabrics(pools: Iterable[Features]) -> list[Features]:
    """The pools that are fabrics, in a fixed order so that all API processes add the same keys."""
    return sorted((p for p in pools if p.sizes), key=lambda p: (sorted(p.sizes), sorted(p.traits)))


def _served(groups: Iterable[dict[str, str]], provider: Features) -> list[dict[str, str]]:
    return [group for group in groups if not refusal(group, provider)]


def _no_partition(groups: Sequence[Group], fabric: Features) -> str | None:
    """An error message if the groups that suit the fabric add up to no size of its partitions."""
    served = [group for group in groups if not refusal(group, fabric)]
    count = sum(amounts(group).total() for group in served)
    if not (served and _is_unbindable(served[0], fabric, count)):
        return None
    name, sizes = profile_keys.resource_class(served[0]), ", ".join(map(str, sorted(fabric.sizes)))
    return f"a fabric of {name} has no partition of {count}: it has only sets of {sizes}"


def _is_unbindable(group: Group, fabric: Features, count: int) -> bool:
    """Whether Placement could grant `count` units of the fabric, which has no set of that size."""
    # A count above the largest set is harmless: Placement never grants it on this fabric, and a
    # larger fabric may be able to serve it.
    return count < max(fabric.sizes) and refusal(group, fabric, count) is not None


def _partial_sums(groups: Iterable[Group]) -> set[int]:
    """Each number of units that some of the groups add up to."""
    sums = {0}
    for group in groups:
        amount = amounts(group).total()
        sums |= {earlier + amount for earlier in sums}
    return sums - {0}


def _forbid(groups: Iterable[dict[str, str]], trait: str) -> None:
    """Forbid the trait in each group, unless that group requires it."""
    for group in groups:
        group.setdefault(f"trait:{trait}", "forbidden")
