"""Puts together a claim of cards that are free now. It knows nothing of Nova, and does no I/O.

Choosing among Placement's candidates would not do. It lists a set of cards once for each order of
them, and cuts the list short, so all candidates for four of a host's GPUs may have the same first.
The candidates therefore supply only the rest of the claim, such as the CPUs and the memory.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

from accel_agent_nova.tree import TURN, Node, Provider, node_class

#: An allocation request as Placement words it, with its `allocations` and its `mappings`.
Candidate = Mapping[str, Any]
#: Amounts by provider and resource class.
Amounts = Counter[tuple[str, str]]


class Group(NamedTuple):
    """One of a request's groups of accelerators. One provider must serve all of it."""

    name: str
    resources: Mapping[str, int]
    required: Set[str] = frozenset()
    forbidden: Set[str] = frozenset()

    def suits(self, provider: Provider) -> bool:
        has_traits = self.required <= provider.traits and self.forbidden.isdisjoint(provider.traits)
        return has_traits and self.resources.keys() <= provider.room.keys()


class Claim(NamedTuple):
    candidate: Candidate
    #: The NUMA nodes on which its cards may lie.
    nodes: frozenset[Node]


class Choices:
    """The claims that one host has room for. With `isolate`, no two groups share a provider."""

    def __init__(
        self,
        groups: Sequence[Group],
        isolate: bool,
        candidates: Sequence[Candidate],
        tree: Mapping[str, Provider],
        *,
        by_node: bool,
    ) -> None:
        """Without `by_node`, the binds choose the nodes of all pools' cards."""
        self._isolate = isolate
        self._candidates = candidates
        self._tree = tree
        self._suited = {g.name: [uuid for uuid in tree if g.suits(tree[uuid])] for g in groups}
        # A group for one model goes before a group for any GPU, which could take its only card.
        self._groups = sorted(groups, key=lambda group: len(self._suited[group.name]))
        self._demand = Counter(uuid for suited in self._suited.values() for uuid in suited)
        self._nodes = {uuid: tree[uuid].nodes for uuid in self._demand}
        self._split = {uuid for uuid in self._demand if by_node and tree[uuid].is_by_node}
        self._rest = next(filter(self._has_room, self._rests()), None)

    @property
    def nodes(self) -> list[int]:
        """The nodes with suitable cards. The fullest come first, to keep the others' sets whole."""
        free: Counter[int] = Counter()
        for group in self._groups:
            for uuid in self._suited[group.name]:
                for node in self._known_nodes(uuid):
                    free[node] += self._units(uuid, node, group.resources)
        return sorted(+free, key=lambda node: (free[node], node))

    @property
    def providers(self) -> list[Provider]:
        """Those that suit a group."""
        return [self._tree[uuid] for uuid in self._nodes]

    @property
    def may_grow(self) -> bool:
        """Whether a group of cards may offer more once the claims before ours are bound.

        A fabric or a ring offers only its largest free set, and a pool of sizes only its turns.
        """
        return any(
            _holds_back(self._tree[uuid], name, group.resources)
            for group in self._groups
            for uuid in self._suited[group.name]
            for name in group.resources.keys() - {TURN}
        )

    def claim(self, nodes: Collection[Node] | None = None) -> Claim | None:
        """A claim whose cards are spread over `nodes` and lie on no others, or None.

        Without `nodes`, the cards lie anywhere, and as close together as they can.
        """
        if self._rest is None:
            return None
        taken, mappings = Counter(self._rest[0]), dict(self._rest[1])
        shares: dict[str, Counter[str]] = defaultdict(Counter)
        load: Counter[Node] = Counter()

        def cost(uuid: str) -> tuple[float, ...]:
            own = self._nodes[uuid]
            crowding = uuid not in shares if nodes is None else min(load[node] for node in own)
            # Among equals chance decides, so that requests which arrive together differ.
            return self._demand[uuid], None in own, crowding, random.random()

        for group in self._groups:
            fitting = (u for u in self._suited[group.name] if self._fits(u, group, shares, nodes))
            if (uuid := min(fitting, key=cost, default=None)) is None:
                return None
            mappings[group.name] = [uuid]
            shares[uuid].update(group.resources)
            load.update(() if uuid in self._split else self._nodes[uuid])

        used = set(load)
        for uuid, share in shares.items():
            taken.update({(uuid, name): amount for name, amount in share.items()})
            for name in sorted(share.keys() - {TURN}) if uuid in self._split else ():
                parts = self._divide(uuid, name, share, taken, nodes)
                if not parts:
                    return None
                used.update(parts)
                for node, amount in parts.items():
                    for each in share.keys() & {name, TURN}:
                        taken[uuid, node_class(node, each)] += amount
        return Claim(_candidate(taken, mappings), frozenset(used))

    def _rests(self) -> Iterator[tuple[Amounts, dict[str, list[str]]]]:
        """Each different thing that the candidates take besides accelerators, with its mappings."""
        ours, seen, classes = {group.name for group in self._groups}, set(), None
        for candidate in self._candidates:
            mappings = {k: v for k, v in candidate["mappings"].items() if k not in ours}
            if (key := repr(mappings)) in seen:
                continue
            seen.add(key)
            rest = Counter(
                {
                    (uuid, name): amount
                    for uuid, held in candidate["allocations"].items()
                    for name, amount in held["resources"].items()
                }
            )
            for group in self._groups:
                [uuid] = candidate["mappings"][group.name]
                rest -= Counter({(uuid, name): n for name, n in group.resources.items()})
            # For pinned guests, Nova appends candidates with VCPU in place of PCPU. It claims those
            # only on a host that has no others, and so do we.
            classes = classes or {name for _, name in rest}
            if classes == {name for _, name in rest}:
                yield rest, mappings

    def _has_room(self, rest: tuple[Amounts, object]) -> bool:
        # A provider outside the tree, such as shared storage, is left for Placement to check.
        inside = ((uuid, name, n) for (uuid, name), n in rest[0].items() if uuid in self._tree)
        return all(self._tree[uuid].room.get(name, 0) >= n for uuid, name, n in inside)

    def _fits(
        self,
        uuid: str,
        group: Group,
        shares: Mapping[str, Counter[str]],
        nodes: Collection[Node] | None,
    ) -> bool:
        """Whether the provider can serve the group on `nodes`, beside its share of the others."""
        share = Counter(group.resources) + shares.get(uuid, Counter())
        if any(self._tree[uuid].room.get(name, 0) < amount for name, amount in share.items()):
            return False
        if (uuid in shares and self._isolate) or not self._may_give(uuid, share):
            return False
        if uuid not in self._split:
            return nodes is None or self._nodes[uuid] <= set(nodes)
        usable = [node for node in self._known_nodes(uuid) if nodes is None or node in nodes]
        room = self._tree[uuid].room
        return all(
            sum(room.get(node_class(node, name), 0) for node in usable) >= amount
            for name, amount in share.items()
        )

    def _may_give(self, uuid: str, share: Mapping[str, int]) -> bool:
        """Whether `max_unit` allows as much. The tree lacks it, so a candidate must show that."""
        if max(share.values()) == 1:
            return True
        held = (c["allocations"][uuid] for c in self._candidates if uuid in c["allocations"])
        return any(all(h["resources"].get(k, 0) >= n for k, n in share.items()) for h in held)

    def _divide(
        self,
        uuid: str,
        name: str,
        share: Mapping[str, int],
        taken: Amounts,
        nodes: Collection[Node] | None,
    ) -> dict[int, int]:
        """How many of a pool's units of one class to take from each node. Empty if none will do."""
        pool, count = self._tree[uuid], share[name]
        room = {
            node: min(
                pool.room.get(own, 0) - taken[uuid, own]
                for own in (node_class(node, each) for each in share.keys() & {name, TURN})
            )
            for node in self._known_nodes(uuid)
            if nodes is None or node in nodes
        }
        tightest = sorted((n for n in room if room[n] >= count), key=room.__getitem__)
        if tightest and (nodes is None or pool.is_fabric):
            return {tightest[0]: count}
        if pool.is_fabric:
            spans = ({node: room.get(node, 0) for node in span} for span in pool.spans(count))
            return next((span for span in spans if sum(span.values()) == count), {})
        # Either deal the units out to the nodes in turn, or empty the roomiest node first.
        units = [(rank, node) for node in room for rank in range(room[node])]
        units.sort(key=lambda unit: (-room[unit[1]], unit[1]) if nodes is None else unit)
        return Counter(node for _, node in units[:count]) if len(units) >= count else {}

    def _known_nodes(self, uuid: str) -> list[int]:
        return sorted(node for node in self._nodes[uuid] if node is not None)

    def _units(self, uuid: str, node: int, resources: Mapping[str, int]) -> int:
        names = (node_class(node, name) if uuid in self._split else name for name in resources)
        return min(self._tree[uuid].room.get(name, 0) for name in names)


def _holds_back(provider: Provider, name: str, resources: Mapping[str, int]) -> bool:
    if TURN in resources:
        return provider.room.get(name, 0) >= resources[name]
    return provider.capacity.get(name, 0) < len(provider.members)


def _candidate(taken: Amounts, mappings: Mapping[str, list[str]]) -> Candidate:
    allocations: dict[str, dict[str, dict[str, int]]] = {}
    for (uuid, name), amount in taken.items():
        allocations.setdefault(uuid, {"resources": {}})["resources"][name] = amount
    return {"allocations": allocations, "mappings": mappings}
