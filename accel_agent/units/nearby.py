"""Which of a pool's free cards lie closest together.

Cards are numbered in the order of their keys. A set of cards is an integer with one bit for each.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from accel_agent.units.member import Member


def pick(cards: Sequence[Member], free: Container[str], count: int) -> list[Member] | None:
    """The `count` cards that lie closest together, among those whose keys are in `free`.

    The best cards all have direct links to each other, such as NVLink. Next best is to share the
    smallest PCIe switch, and then a NUMA node. Ties go to the choice that leaves the largest free
    sets whole for later instances.
    """
    cards = sorted(cards, key=lambda card: card.key)
    room = _mask(number for number, card in enumerate(cards) if card.key in free)
    if not 0 < count <= room.bit_count():
        return None
    levels = _linked_sets(cards), _switch_sets(cards), _node_sets(cards)
    sets = sorted({each for level in levels for each in level}, key=int.bit_count)

    @functools.cache
    def rank(chosen: int) -> tuple[object, ...]:
        around = [each for each in sets if each & chosen and each & ~chosen]
        broken = [each.bit_count() for each in reversed(around) if each & room == each]
        # Among equal choices, prefer the switch or node that has the fewest free cards.
        left = [(each & room).bit_count() for each in around]
        return _spread(levels, chosen), broken, left, chosen

    @functools.cache
    def fill(part: int, wanted: int) -> int:
        """The best `wanted` cards within the set `part`."""
        if part.bit_count() == wanted:
            return part
        smaller = {each & part for each in (*sets, *_singles(part))} - {0, part}
        if fitting := [each for each in smaller if each.bit_count() >= wanted]:
            return min((fill(each, wanted) for each in fitting), key=rank)
        most = max(map(int.bit_count, smaller))
        largest = min((each for each in smaller if each.bit_count() == most), key=rank)
        return largest | fill(part & ~largest, wanted - most)

    chosen = fill(room, count)
    return [card for number, card in enumerate(cards) if chosen >> number & 1]


def _spread(levels: tuple[set[int], set[int], set[int]], chosen: int) -> tuple[bool, float, bool]:
    """How far apart the chosen cards lie, by links, switches and nodes. Lower is closer."""
    if chosen.bit_count() == 1:
        return False, 0, False
    links, switches, nodes = (
        [each.bit_count() for each in level if each & chosen == chosen] for level in levels
    )
    return not links, min(switches, default=math.inf), not nodes


def _linked_sets(cards: Sequence[Member]) -> set[int]:
    """The sets in which every two cards are linked. A link counts if either card reports it."""
    numbers = {card.address: number for number, card in enumerate(cards)}
    reach = [1 << number for number in range(len(cards))]
    for one, card in enumerate(cards):
        for address in (card.link and card.link.peers) or ():
            if (other := numbers.get(address)) is not None:
                reach[one] |= 1 << other
                reach[other] |= 1 << one

    @functools.cache
    def is_mesh(each: int) -> bool:
        return all(reach[n] & each == each for n in range(len(cards)) if each >> n & 1)

    return {
        shared if is_mesh(shared := reach[one] & reach[other]) else _mask((one, other))
        for one, other in itertools.combinations(range(len(cards)), 2)
        if reach[one] >> other & 1
    }


def _switch_sets(cards: Sequence[Member]) -> set[int]:
    """The cards below each PCIe switch. One switch may lie below another.

    A card's path lists its root bus, its root port and each hop below that, so the cards below a
    switch share the start of their paths.
    """
    paths = [(card.path or "").split("/") for card in cards]
    return _sharing(
        (number, "/".join(path[:depth]))
        for number, path in enumerate(paths)
        for depth in range(2, len(path))
    )


def _node_sets(cards: Sequence[Member]) -> set[int]:
    return _sharing(
        (n, card.numa_node) for n, card in enumerate(cards) if card.numa_node is not None
    )


def _sharing(places: Iterable[tuple[int, object]]) -> set[int]:
    found: dict[object, int] = defaultdict(int)
    for number, place in places:
        found[place] |= 1 << number
    return {each for each in found.values() if each.bit_count() > 1}


def _mask(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in numbers)


def _singles(cards: int) -> list[int]:
    return [1 << number for number in range(cards.bit_length()) if cards >> number & 1]
