"""A host's providers as Placement has them at one moment. It knows nothing of Nova."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Optional

#: A NUMA node's number. None stands for the node of a card that does not report one.
Node = Optional[int]

# These are accel-agent's names, from its `common/names.py`.
TURN = "CUSTOM_GPU_TURN"
_FABRIC = "CUSTOM_ACCEL_FABRIC"
_BY_NODE = "CUSTOM_ACCEL_BY_NODE"
_NODE_TRAIT = re.compile(r"CUSTOM_ACCEL_NUMA_([0-9]+)")
_SPAN_TRAIT = re.compile(rf"{_BY_NODE}_([0-9]+)_ON_([0-9_]+)")


def node_class(node: int, resource_class: str) -> str:
    return f"CUSTOM_ACCEL_NODE_{node}_{resource_class}"


@dataclass
class Provider:
    #: By resource class, the total less what is reserved.
    capacity: Mapping[str, int]
    #: By resource class, how much more Placement would grant.
    room: Mapping[str, int]
    traits: frozenset[str]
    #: The providers below this one. Those of a pool are its cards.
    members: list[Provider] = field(default_factory=list, compare=False)

    @property
    def nodes(self) -> set[Node]:
        """The NUMA nodes on which a unit of this provider may lie."""
        if self.members:
            return {node for member in self.members for node in member.nodes}
        matches = filter(None, map(_NODE_TRAIT.fullmatch, self.traits))
        return {int(match[1]) for match in matches} or {None}

    @property
    def is_by_node(self) -> bool:
        """Whether this is a pool on which a claim can say how many units it takes of each node."""
        return _BY_NODE in self.traits

    @property
    def is_undivided(self) -> bool:
        """Whether its units lie on several nodes, and a claim cannot choose among them."""
        return len(self.nodes - {None}) > 1 and not self.is_by_node

    @property
    def is_fabric(self) -> bool:
        return _FABRIC in self.traits

    def spans(self, size: int) -> list[list[int]]:
        """The sets of whole nodes whose cards are a partition of this fabric with `size` cards."""
        matches = filter(None, map(_SPAN_TRAIT.fullmatch, sorted(self.traits)))
        return [list(map(int, m[2].split("_"))) for m in matches if int(m[1]) == size]


def parse(summaries: Mapping[str, Any]) -> dict[str, Provider]:
    """The providers by UUID, from the `provider_summaries` of Placement's allocation candidates."""
    tree = {
        uuid: Provider(
            {name: each["capacity"] for name, each in summary["resources"].items()},
            {name: each["capacity"] - each["used"] for name, each in summary["resources"].items()},
            frozenset(summary["traits"]),
        )
        for uuid, summary in summaries.items()
    }
    for uuid, summary in summaries.items():
        if parent := tree.get(summary["parent_provider_uuid"]):
            parent.members.append(tree[uuid])
    return tree
