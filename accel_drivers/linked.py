"""Which sets of linked chips work together, and which of them to hand out. All pure.

`chain`: any consecutive indices. Rings count as chains, since sets that wrap are undocumented.
`torus`: one chip, a row of four, an aligned pair of rows, or all.
`switch`: one chip, or all.
`listed`: only the sets that the link lists, as on an NVSwitch fabric.
`nearby`: any set. The conductor prefers cards that lie together, and needs no indices.
Any other topology: single chips only.
"""

import itertools
from collections.abc import Sequence, Set

CHAIN = "chain"
TORUS = "torus"
SWITCH = "switch"
NEARBY = "nearby"
LISTED = "listed"
#: A group with one of these topologies is a pool, which cards join and leave while instances run.
POOLS = (NEARBY, LISTED)

Sets = Sequence[Sequence[int]]

_TORUS_BLOCKS = (4, 8)
_COUNTS = {
    "CUSTOM_INFERENTIA": frozenset(range(1, 17)),
    "CUSTOM_TRAINIUM": frozenset({1, 4, 8, 16}),
}


def possible_counts(resource_class: str) -> frozenset[int] | None:
    """The amounts that some machine can bind as one set, or None if the class is not linked."""
    return _COUNTS.get(resource_class)


def sets_problem(sets: Sets) -> str | None:
    """Name two sets that partly overlap. Claims for such sets could block each other's binds."""
    for one, other in itertools.combinations(map(set, sets), 2):
        if one & other and not (one <= other or other <= one):
            return f"the sets {sorted(one)} and {sorted(other)} overlap, and do not nest"
    return None


def valid_sets(topology: str, size: int, count: int, listed: Sets = ()) -> list[tuple[int, ...]]:
    """Every set of `count` indices that works in a complete group of `size`, ascending."""
    if topology == LISTED:
        return sorted(tuple(sorted(each)) for each in listed if len(each) == count)
    if not 1 <= count <= size:
        return []
    if count == 1 or topology == CHAIN:
        step = 1
    elif (topology == TORUS and count in _TORUS_BLOCKS) or (
        topology in (TORUS, SWITCH) and count == size
    ):
        step = count
    else:
        return []
    return [tuple(range(first, first + count)) for first in range(0, size - count + 1, step)]


def largest_free(topology: str, size: int, free: Set[int], listed: Sets = ()) -> int:
    """How many chips the largest valid set within `free` has."""
    counts = range(len(free), 0, -1)
    return next((n for n in counts if _free_sets(topology, size, free, n, listed)), 0)


def count_free(topology: str, size: int, free: Set[int], count: int, listed: Sets = ()) -> int:
    """How many valid sets of `count` fit side by side within `free`."""
    taken: set[int] = set()
    for each in _free_sets(topology, size, free, count, listed):
        if taken.isdisjoint(each):
            taken.update(each)
    return len(taken) // count


def pick(
    topology: str, size: int, free: Set[int], count: int, listed: Sets = ()
) -> tuple[int, ...] | None:
    """Choose a valid set of `count` free indices that leaves the largest sets whole, or None.

    It is taken from the tightest place that fits. So claims of valid sizes that add up to at
    most `largest_free` can all be picked, in any order.
    """
    blocks = sorted(listed, key=len)
    if topology == TORUS:
        blocks = [range(n, n + block) for block in _TORUS_BLOCKS for n in range(0, size, block)]

    def room_around(chosen: tuple[int, ...]) -> tuple[int, ...]:
        if topology == CHAIN:
            return (_run_length(size, free, chosen[0]),)
        around = [block for block in blocks if chosen[0] in block]
        whole = max((len(block) for block in around if free >= set(block)), default=0)
        return whole, *(len(free & set(block)) for block in around)

    # Among equally good sets, min() takes the lowest. On a chain, that is at one end of a run of
    # free chips, so the rest of the run stays whole.
    return min(_free_sets(topology, size, free, count, listed), key=room_around, default=None)


def _free_sets(
    topology: str, size: int, free: Set[int], count: int, listed: Sets
) -> list[tuple[int, ...]]:
    return [s for s in valid_sets(topology, size, count, listed) if all(i in free for i in s)]


def _run_length(size: int, free: Set[int], index: int) -> int:
    low = high = index
    while low > 0 and low - 1 in free:
        low -= 1
    while high + 1 < size and high + 1 in free:
        high += 1
    return high - low + 1
