"""Makes Nova put a guest's CPUs and memory on the NUMA nodes of its cards.

nova-compute fits the guest anew when it builds it, and knows nothing of our cards. But it obeys
the scheduler's limits, which may name physical networks that the guest must be near. So each node
gets a made-up network, which Neutron never sees, and the limits name those of the cards' nodes.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from nova import objects
from nova.virt import hardware

from accel_agent_nova.claims import Candidate, Choices, Claim


class Offer(NamedTuple):
    """What the scheduler is to claim on a host."""

    candidate: Candidate
    #: The NUMATopologyLimits that tie the guest to its cards, if it is to be tied.
    limits: Any = None


def network(node: int) -> str:
    return f"accel-numa{node}"


def add_networks(topology: Any) -> None:
    """Give each node of a host's NUMATopology its network, as if nova.conf listed them."""
    for cell in topology.cells:
        cell.network_metadata.physnets = {*cell.network_metadata.physnets, network(cell.id)}


def policy_of(spec: Any) -> str | None:
    """The affinity policy of a request's flavor or image. A guest with no topology has none."""
    if not ("numa_topology" in spec and spec.numa_topology):
        return None
    has_image = "image" in spec and spec.image
    image = spec.image if has_image else objects.ImageMeta(properties=objects.ImageMetaProps())
    policy: str | None = hardware.get_pci_numa_policy_constraint(spec.flavor, image)
    return policy


def has_nodes(host: Any) -> bool:
    """Whether a HostState has several NUMA nodes. On one node, every guest is beside its cards."""
    return bool(host.numa_topology) and len(host.numa_topology.cells) > 1


def has_networks(host: Any) -> bool:
    """Whether each node that a guest can be on has its network.

    Nova ignores a network that the host does not list, and would then pin the guest anywhere.
    """
    return has_nodes(host) and all(
        "network_metadata" in cell and network(cell.id) in cell.network_metadata.physnets
        for cell in _cells(host)
    )


def aligned(host: Any, spec: Any, policy: str, choices: Choices) -> Offer | None:
    """The offer that puts the guest closest to its cards, among those that the policy allows."""
    for nodes, claim in _options(host, len(spec.numa_topology.cells), policy, choices):
        limits = _limits(host, spec, nodes)
        # The fit writes into the topology that it is given.
        if hardware.numa_fit_instance_to_host(
            host.numa_topology,
            spec.numa_topology.obj_clone(),
            provider_mapping=claim.candidate["mappings"],
            limits=limits,
            pci_requests=spec.pci_requests.requests if spec.pci_requests else None,
            pci_stats=host.pci_stats,
        ):
            return Offer(claim.candidate, limits)
    return None


def _options(
    host: Any, cells: int, policy: str, choices: Choices
) -> Iterator[tuple[Collection[int], Claim]]:
    """Nodes that the guest must be on, each with a claim of cards near them, the best first."""
    sockets = {cell.id: cell.socket if "socket" in cell else None for cell in _cells(host)}
    near = [node for node in choices.nodes if node in sockets] if has_networks(host) else []
    unknown = {None} if policy in ("legacy", "preferred") else set()
    # First come the claims that give each of the guest's cells a card.
    for size in range(cells, -1, -1):
        for nodes in itertools.combinations(near, size):
            claim = choices.claim({*nodes, *unknown})
            if claim and claim.nodes - unknown == set(nodes):
                yield nodes, claim
    if policy == "socket" and near:
        known = [node for node in sockets if sockets[node] is not None]
        for size in range(1, min(cells, len(set(sockets.values()))) + 1):
            for nodes in itertools.combinations(known, size):
                covered = {sockets[node] for node in nodes}
                if claim := choices.claim({node for node in known if sockets[node] in covered}):
                    yield nodes, claim


def _cells(host: Any) -> list[Any]:
    """The nodes that have CPUs for guests."""
    return [cell for cell in host.numa_topology.cells if cell.cpuset or cell.pcpuset]


def _limits(host: Any, spec: Any, nodes: Collection[int]) -> Any:
    """The limits that Nova's NUMATopologyFilter makes, with the nodes' networks added."""
    real = spec.network_metadata if "network_metadata" in spec else None
    physnets = set(real.physnets) if real and "physnets" in real else set()
    return objects.NUMATopologyLimits(
        cpu_allocation_ratio=host.cpu_allocation_ratio,
        ram_allocation_ratio=host.ram_allocation_ratio,
        network_metadata=objects.NetworkMetadata(
            physnets=physnets.union(map(network, nodes)),
            tunneled=bool(real and "tunneled" in real and real.tunneled),
        ),
    )
