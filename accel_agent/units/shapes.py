"""What fits on cards that can be offered in several shapes, and where a unit goes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from accel_agent.units.member import Member, Use
from accel_drivers.model import Shape


def room(card: Member) -> Counter[str]:
    """For each resource class, how many more units would fit if the card got only that class."""
    return +Counter({shape.resource_class: len(_starts(card, shape)) for shape in card.shapes})


def turns(rooms: Iterable[Counter[str]]) -> int | None:
    """How many claims, of any classes, are all sure to bind. None if there is no limit.

    `rooms` has the `room` of each card. Placement checks each class alone, so it would grant both a
    small and a large vGPU on one empty card. A card on which several classes fit is sure to take
    only one claim, which may shut the other classes out. A card on which one class fits takes all
    its room. Add these up for each class that competes for a card, and take the smallest sum.
    """
    sure: Counter[str] = Counter()
    contested: set[str] = set()
    for fits in rooms:
        if len(fits) > 1:
            contested.update(fits)
        sure.update(fits.keys() if len(fits) > 1 else fits)
    return min((sure[name] for name in contested), default=None)


def best_fit(cards: Sequence[Member], resource_class: str) -> tuple[Member, Use] | None:
    """The best place for one unit. Prefers a card in use, then the least loss to larger shapes."""

    def cost(option: tuple[Member, Use]) -> tuple[object, ...]:
        card, use = option
        before, after = room(card), room(replace(card, uses=(*card.uses, use)))
        larger_first = sorted(card.shapes, key=lambda shape: -shape.size)
        lost = [(s.size, (before - after)[s.resource_class]) for s in larger_first]
        return not card.uses, [pair for pair in lost if pair[1]], after.total(), card.key

    return min(_options(cards, resource_class), key=cost, default=None)


def _options(cards: Sequence[Member], resource_class: str) -> Iterator[tuple[Member, Use]]:
    for card in cards:
        for shape in card.shapes:
            if shape.resource_class == resource_class:
                for start in dict.fromkeys(_starts(card, shape, every=True)):
                    yield card, Use(resource_class=resource_class, start=start)


def _starts(card: Member, shape: Shape, *, every: bool = False) -> Sequence[int | None]:
    """The first slice of each further unit of this shape that fits, or None for each if unsliced.

    With `every`, returns all free places instead, even if they overlap each other.
    """
    family = {each.resource_class: each for each in card.shapes if each.family == shape.family}
    if not all(use.resource_class in family for use in card.uses):
        return []
    left = shape.total - sum(use.resource_class == shape.resource_class for use in card.uses)
    if left <= 0 or not shape.starts:
        return [None] * left
    covered = {
        number
        for use in card.uses
        for number in range(use.start or 0, (use.start or 0) + family[use.resource_class].size)
    }
    free: list[int] = []
    for start in sorted(shape.starts):
        overlaps = bool(free) and start < free[-1] + shape.size and not every
        if not overlaps and covered.isdisjoint(range(start, start + shape.size)):
            free.append(start)
    return free if every else free[:left]
