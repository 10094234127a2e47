"""The CPU time that a bind takes to choose a set among 16 GPUs."""

import itertools
import random
import time
from statistics import median

from accel_agent import units
from benchmarks.output import number, table, verdict
from tests.units.model import card

GPUS, TARGET_MS = 16, 10
#: For each count, the empty host and this many in which random cards are taken.
STATES = 30


def _cards(linked=lambda one, other: False, *, switches=True):
    """Two sockets, each with two switches that have two switches of two cards."""
    return [
        {
            "path": f"0000:{n // 4}0/01.0/00.0/0{n // 2}.0/00.0/0{n % 2}.0/00.0"
            if switches
            else None,
            "numa_node": n // 8 if switches else None,
            "peers": tuple(f"gpu{m}" for m in range(GPUS) if m != n and linked(n, m)),
        }
        for n in range(GPUS)
    ]


def _ring(distance, size):
    return distance % size in (1, size - 1)


_HALF_OF_THE_PAIRS = random.Random(0).sample(list(itertools.combinations(range(GPUS), 2)), 60)
TOPOLOGIES = {
    "Nothing known": _cards(switches=False),
    "PCIe switches": _cards(),
    "Bridged pairs": _cards(lambda n, m: n ^ m == 2),
    "Hives of four": _cards(lambda n, m: n // 4 == m // 4),
    "Two cube meshes": _cards(lambda n, m: n ^ m in (1, 2, 3, 4)),
    "All linked": _cards(lambda n, m: True),
    "A torus": _cards(
        lambda n, m: (
            _ring(n - m, 4) if n // 4 == m // 4 else n % 4 == m % 4 and _ring((n - m) // 4, 4)
        )
    ),
    "Random links": _cards(lambda n, m: (n, m) in _HALF_OF_THE_PAIRS),
}


def run(arguments):
    rows = []
    for name, topology in TOPOLOGIES.items():
        dice, samples = random.Random(1), []
        for count in range(1, GPUS + 1):
            for taken in (0, *(dice.randint(0, GPUS - count) for _ in range(STATES))):
                busy = dice.sample(range(GPUS), taken)
                cards = [
                    card(f"gpu{n}", blocked_units=int(n in busy), **fields)
                    for n, fields in enumerate(topology)
                ]
                times = [_milliseconds(cards, count) for _ in range(arguments.repeats)]
                samples.append((median(times), count))
        worst, count = max(samples)
        usual = median(each for each, _ in samples)
        slowest = f"{number(worst)}, for {count}"
        rows.append(
            [name, number(usual), slowest, f"under {TARGET_MS}", verdict(worst < TARGET_MS)]
        )
    return table(
        [f"Choosing among {GPUS} GPUs: CPU, ms", "Median", "Worst", "Target", "Result"], rows
    )


def _milliseconds(cards, count):
    before = time.thread_time()
    chosen = units.choose(cards, "PGPU", count)
    seconds = time.thread_time() - before
    if len(chosen or ()) != count:
        raise RuntimeError(f"no set of {count} was chosen")
    return 1000 * seconds
