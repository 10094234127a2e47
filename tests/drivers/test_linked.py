import functools
import itertools
import random

import pytest

from accel_drivers.linked import largest_free, pick, possible_counts, valid_sets

SHAPES = [("chain", 1), ("chain", 4), ("chain", 6), ("chain", 12), ("torus", 1), ("torus", 16)]
SHAPES += [("switch", 4), ("switch", 16), ("mesh", 4)]
TORUS_SETS = [range(a, b) for a, b in [(0, 4), (4, 8), (8, 12), (12, 16), (0, 8), (8, 16), (0, 16)]]


def works(topology, size, chosen):
    """The vendor's rules, written without the module under test."""
    if len(chosen) == 1:
        return True
    if topology == "chain":
        return max(chosen) - min(chosen) + 1 == len(chosen)
    if topology == "torus":
        return any(set(chosen) == set(indices) for indices in TORUS_SETS)
    return topology == "switch" and len(chosen) == size


@functools.cache
def brute_force(topology, size):
    subsets = (c for n in range(1, size + 1) for c in itertools.combinations(range(size), n))
    return [chosen for chosen in subsets if works(topology, size, chosen)]


def largest(topology, size, free):
    return max((len(s) for s in brute_force(topology, size) if free.issuperset(s)), default=0)


def free_sets(size):
    rng = random.Random(size)
    yield set(range(size))
    for _ in range(150):
        density = rng.choice((0.3, 0.7, 0.9))
        yield {index for index in range(size) if rng.random() < density}


@pytest.mark.parametrize(("topology", "size"), SHAPES)
def test_valid_sets_equal_brute_force(topology, size):
    found = [s for count in range(-1, size + 2) for s in valid_sets(topology, size, count)]
    assert found == brute_force(topology, size)


@pytest.mark.parametrize(("topology", "size"), SHAPES)
def test_pick_leaves_the_largest_set_that_any_choice_could(topology, size):
    for free in free_sets(size):
        assert largest_free(topology, size, free) == largest(topology, size, free)
        fitting = [s for s in brute_force(topology, size) if free.issuperset(s)]
        for count in (1, 2, 3, 4, 8, size):
            choices = [s for s in fitting if len(s) == count]
            chosen = pick(topology, size, free, count)
            assert chosen in (choices or [None])
            if chosen:
                best = max(largest(topology, size, free - set(s)) for s in choices)
                assert largest(topology, size, free - set(chosen)) == best


@pytest.mark.parametrize(("topology", "size"), SHAPES)
def test_claims_within_the_largest_free_set_bind_in_any_order(topology, size):
    rng = random.Random(1)
    counts = sorted({len(s) for s in brute_force(topology, size)})
    for free in free_sets(size):
        room = largest_free(topology, size, free)
        while room:
            count = rng.choice([count for count in counts if count <= room])
            chosen = pick(topology, size, free, count)
            assert chosen, f"no set of {count} among {free}, although {room} were on offer"
            assert len(chosen) == count
            assert set(chosen) <= free
            free, room = free - set(chosen), room - count


def test_a_chain_of_four():
    assert pick("chain", 4, {0, 2, 3}, 2) == (2, 3)
    assert pick("chain", 4, {1, 3}, 2) is None
    assert pick("chain", 4, {3, 2, 1, 0}, 4) == (0, 1, 2, 3)


def test_possible_counts():
    assert possible_counts("CUSTOM_TRAINIUM") == {1, 4, 8, 16}
    assert possible_counts("CUSTOM_INFERENTIA") == set(range(1, 17))
    assert possible_counts("PGPU") is None
