"""Lays out a host's cards: by NUMA node, and each group with its links and partitions."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from accel_agent_horizon import cells
from accel_agent_horizon.client import Json

#: In pixels: a card's box, the distance between two boxes' left edges, and a partition's row.
_WIDTH, _HEIGHT, _STEP, _ROW = 104, 44, 112, 24
#: The heights of a link between neighbours, and of one between the outermost cards.
_LOWEST_ARC, _HIGHEST_ARC = 14, 56
_TOPOLOGIES = {
    "chain": "An instance gets consecutive chips.",
    "torus": "An instance gets one chip, a row of four, two such rows, or all.",
    "switch": "An instance gets one chip, or all.",
    "listed": "An instance gets one of the fabric's partitions, drawn as bars below the cards.",
    "nearby": "An instance gets any of these cards, and those that lie close together if it can.",
}


def numa_nodes(devices: list[Json]) -> list[Json]:
    nodes = _grouped(_in_order(devices), lambda device: device["numa_node"])
    return [
        {
            "title": "No NUMA node reported" if node is None else f"NUMA node {node}",
            "cards": [_card(each) for each in nodes[node]],
        }
        for node in sorted(nodes, key=lambda node: (node is None, node))
    ]


def groups(devices: list[Json]) -> list[Json]:
    found = _grouped(filter(lambda each: each["group"], devices), lambda each: each["group"])
    return [_group(name, _in_order(found[name])) for name in sorted(found)]


def _card(device: Json) -> Json:
    return {
        "link": cells.device(device["name"], device["model"]),
        "address": device["address"],
        "index": device["index"],
        "state": cells.device_state(device),
        "holders": cells.holders(device),
        "reasons": cells.lines(map(cells.prose, [device["reason"], *device["warnings"]])),
    }


def _group(name: str, members: list[Json]) -> Json:
    links = _links(members)
    top = max((_arc_height(link, len(members)) for link in links), default=0) + 2
    below = top + _HEIGHT + 8
    partitions = _partitions(members, below)
    return {
        "name": name.rpartition("@")[0],
        "rule": _TOPOLOGIES.get(members[0]["topology"], "An instance gets single chips."),
        "width": _STEP * len(members),
        "height": max((each["y"] + _ROW for each in partitions), default=below),
        "boxes": [
            {"x": _STEP * place + 1, "y": top, "width": _WIDTH, "height": _HEIGHT, **_card(each)}
            for place, each in enumerate(members)
        ],
        "links": [_arc(link, members, top) for link in links],
        "partitions": partitions,
    }


def _links(members: list[Json]) -> list[tuple[int, int]]:
    """The pairs of places in `members` whose cards reach each other directly."""

    def linked(one: Json, other: Json) -> bool:
        if one["topology"] == "chain" and None not in (one["index"], other["index"]):
            return bool(other["index"] - one["index"] == 1)
        return one["address"] in other["peers"] or other["address"] in one["peers"]

    pairs = itertools.combinations(range(len(members)), 2)
    return [(left, right) for left, right in pairs if linked(members[left], members[right])]


def _arc_height(link: tuple[int, int], count: int) -> int:
    return _LOWEST_ARC + (_HIGHEST_ARC - _LOWEST_ARC) * (link[1] - link[0] - 1) // max(count - 2, 1)


def _arc(link: tuple[int, int], members: list[Json], top: int) -> Json:
    left, right = (_STEP * place + _WIDTH // 2 for place in link)
    # A quadratic curve rises half as high as its control point.
    control = f"{(left + right) // 2} {top - 2 * _arc_height(link, len(members))}"
    return {
        "path": f"M {left} {top} Q {control} {right} {top}",
        "title": " is linked to ".join(members[place]["address"] for place in link),
    }


def _partitions(members: list[Json], top: int) -> list[Json]:
    """A bar for each set of several cards, smallest first. Each row has the sets of one size."""
    places = {each["index"]: place for place, each in enumerate(members)}
    sets = {tuple(indices) for each in members for indices in each["sets"] if len(indices) > 1}
    sizes, bars = sorted(set(map(len, sets))), []
    for indices in sorted(sets):
        own = sorted(places[index] for index in indices if index in places)
        free = sum(cells.device_state(members[place]) == cells.FREE for place in own)
        state = cells.FREE if free == len(indices) else cells.DISABLED.saying("Not free")
        bars.append(
            {
                "x": _STEP * own[0] + 1,
                "y": top + _ROW * sizes.index(len(indices)),
                "width": _STEP * (own[-1] - own[0]) + _WIDTH,
                "context": state.context,
                "text": f"{', '.join(f'#{index}' for index in indices)}: {state.text.lower()}",
            }
        )
    return bars


def _in_order(devices: list[Json]) -> list[Json]:
    """A partition's cards come side by side: on an HGX board, #0 pairs with #2 and not with #1.

    That is always possible, since a fabric's sets nest. Sorting by the sets that have the card,
    from the largest to the smallest, keeps each set together. Sets on lower NUMA nodes come first.
    """
    nodes = {(each["group"], each["index"]): each["numa_node"] or 0 for each in devices}

    def key(device: Json) -> Any:
        sets = sorted(map(sorted, device["sets"]), key=len, reverse=True)
        placed = [(nodes.get((device["group"], indices[0]), 0), indices) for indices in sets]
        return device["group"] or "", placed, device["index"] or 0, device["address"]

    return sorted(devices, key=key)


def _grouped(devices: Iterable[Json], key: Callable[[Json], Any]) -> dict[Any, list[Json]]:
    found = defaultdict(list)
    for device in devices:
        found[key(device)].append(device)
    return found
