"""A seeded simulation of boots, on cards of fixed sizes and on pools that size them on demand."""

import heapq
import itertools
import math
import random
from collections import Counter
from dataclasses import dataclass
from statistics import mean

from accel_agent import units
from accel_agent.common.names import TURN
from accel_drivers import Shape
from benchmarks.output import progress, table
from tests.units import model

CARDS, BOOTS, DEMAND = 4, 4000, 0.8
#: In seconds.
LIFETIME, BURST, BIND_DELAY = 3600, 2, (1, 4)
BURST_SIZE = 4
MENUS = {
    "Whole, 1/2, 1/4, 1/8": (*model.EXCLUSIVE, Shape("CUSTOM_EIGHTH", 8, "eighth")),
    "Whole, MIG 1g to 3g": (model.WHOLE, *model.MIG[:3]),
}


@dataclass(frozen=True)
class Boot:
    at: float
    bind_delay: float
    lifetime: float
    shape: Shape

    @property
    def share(self):
        return _share(self.shape)


def _share(shape):
    """Of a card. An A100 has eight slices of memory."""
    return shape.size / 8 if shape.starts else 1 / shape.total


class Provider:
    """Placement's part is a sum: a claim must fit in what is offered, beside those that wait."""

    def __init__(self, cards):
        self.waiting = Counter()
        self.set(cards)

    def set(self, cards):
        self.cards = cards
        self._offered = {name: each.offered for name, each in units.available(cards).items()}

    def grants(self, name):
        has_turn = self.waiting.total() < self._offered.get(TURN, math.inf)
        return self.waiting[name] < self._offered.get(name, 0) and has_turn


def pooled(menu, hosts):
    return [[Provider(model.shaped(*[menu] * CARDS))] for _ in range(hosts)]


def fixed(menu, hosts):
    """Each size has as many cards as its mean demand deserves."""
    shapes = itertools.cycle(menu)

    def provider(shape):
        fields = {"resource_class": shape.resource_class, "total": shape.total}
        return Provider((model.card("gpu", grouped=False, link=None, **fields),))

    return [[provider(next(shapes)) for _ in range(CARDS)] for _ in range(hosts)]


def arrivals(menu, hosts, drift, seed):
    """Each size asks for an equal part of the cards on average. `drift` swings that part."""
    dice, now, boots = random.Random(seed), 0.0, []
    usual = [DEMAND * hosts * CARDS / len(menu) / _share(shape) / LIFETIME for shape in menu]
    # Bursts are drawn at the highest rate, and thinned to that of the moment.
    highest = sum(usual) * (1 + drift) / BURST_SIZE
    while len(boots) < BOOTS:
        now += dice.expovariate(highest)
        [number] = dice.choices(range(len(menu)), usual)
        swing = math.sin(2 * math.pi * (now / (10 * LIFETIME) + number / len(menu)))
        if dice.random() * (1 + drift) < 1 + drift * swing:
            for _ in range(dice.randint(1, 2 * BURST_SIZE - 1)):
                times = now + dice.uniform(0, BURST), dice.uniform(*BIND_DELAY)
                boots.append(Boot(*times, dice.expovariate(1 / LIFETIME), menu[number]))
    return boots


def simulate(hosts, boots):
    """The percentages of boots refused and of the cards in use, and the binds that failed."""
    events = [(boot.at, n, "claim", boot) for n, boot in enumerate(boots)]
    heapq.heapify(events)
    start, end = 2 * LIFETIME, max(boot.at for boot in boots)
    load, counts = [0.0] * len(hosts), Counter()
    while events:
        now, n, step, boot, *place = heapq.heappop(events)
        name = boot.shape.resource_class
        if step == "claim":
            fullest_first = sorted(range(len(hosts)), key=lambda host: -load[host])
            granted = ((h, p) for h in fullest_first for p in hosts[h] if p.grants(name))
            host, provider = next(granted, (None, None))
            counts["served" if provider else "refused"] += now >= start
            if provider:
                provider.waiting[name] += 1
                load[host] += boot.share
                heapq.heappush(events, (now + boot.bind_delay, n, "bind", boot, host, provider))
        elif step == "bind":
            host, provider = place
            provider.waiting[name] -= 1
            if bound := model.bind(provider.cards, name, 1):
                provider.set(bound[0])
                until = now + boot.lifetime
                counts["used"] += boot.share * max(min(until, end) - max(now, start), 0)
                heapq.heappush(events, (until, n, "delete", boot, *place, bound[1][0]))
            else:
                counts["failed"] += 1
                load[host] -= boot.share
        else:
            host, provider, taken = place
            provider.set(model.release(provider.cards, *taken))
            load[host] -= boot.share
    refused = counts["refused"] / (counts["served"] + counts["refused"])
    used = counts["used"] / (len(hosts) * CARDS * (end - start))
    return 100 * refused, 100 * used, counts["failed"]


def run(arguments):
    rows = []
    for (name, menu), hosts, drift in itertools.product(MENUS.items(), (4, 16), (0, 0.8)):
        mix = "drifts" if drift else "steady"
        progress(f"Booting on {hosts} hosts: {name}; {mix}")
        runs = [arrivals(menu, hosts, drift, seed) for seed in range(arguments.repeats)]
        refused, used, failed = zip(
            *(
                zip(*(simulate(layout(menu, hosts), boots) for boots in runs), strict=True)
                for layout in (fixed, pooled)
            ),
            strict=True,
        )
        shown = (
            f"{mean(each):.0f} ({min(each):.0f} to {max(each):.0f})" for each in refused + used
        )
        rows.append([name, hosts, mix, *shown, sum(map(sum, failed))])
    figures = ["Refused, %: fixed", "Pool", "Cards in use, %: fixed", "Pool", "Failed binds"]
    return table(["Sizes", "Hosts", "Mix", *figures], rows)
