"""A pool whose cards lie on several NUMA nodes, offered as one small pool for each node too.

Nova pins a guest's CPUs before the bind chooses its cards. So each node gets a copy of each of the
pool's resource classes, such as CUSTOM_ACCEL_NODE_1_PGPU. Our scheduler filter adds those classes
to the claim, Placement grants a node's last card only once, and the bind obeys the allocation.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from accel_agent.common import names
from accel_agent.units.availability import Availability, available, count_bound
from accel_agent.units.choice import choose
from accel_agent.units.member import Member, Use, present
from accel_drivers import linked


def split(members: Sequence[Member]) -> dict[int, list[Member]]:
    """A pool's cards by their node. Empty for a provider that cannot be offered by node."""
    found = defaultdict(list)
    for card in members:
        is_pooled = card.grouped and card.link and card.link.topology in linked.POOLS
        if is_pooled and card.numa_node is not None:
            found[card.numa_node].append(replace(card, stale_turns=0))
        elif not card.missing:
            return {}
    # A claim can say only how many cards it takes from each node. That does not identify a
    # partition of a fabric that has a part of one node and a part of another.
    spans = _spans(members) if found else ()
    is_plain = all(size == sum(len(present(found[n])) for n in nodes) for size, nodes in spans)
    return dict(found) if len(found) > 1 and is_plain else {}


def traits(members: Sequence[Member]) -> set[str]:
    """The traits that tell the filter to claim by node, and which nodes a partition may span."""
    if not split(members):
        return set()
    return {names.BY_NODE, *(names.span_trait(*span) for span in _spans(members))}


def available_by_node(members: Sequence[Member]) -> dict[str, Availability]:
    """The counts of the nodes' classes.

    A unit counts as bound only if its allocation has the node's class. Any other is reserved.
    """
    bound = count_bound_by_node(claim for member in members for claim in member.node_claims)
    found = {}
    for node, cards in split(members).items():
        for name, each in available(cards).items():
            own = names.node_class(node, name)
            found[own] = replace(each, bound=bound[own])
    return found


def count_bound_by_node(claims: Iterable[tuple[int, str]]) -> Counter[str]:
    """Like `count_bound`, for the nodes' classes, given the claimed node and class of each unit."""
    found: Counter[str] = Counter()
    for node, name in claims:
        found.update(names.node_class(node, each) for each in count_bound([name]))
    return found


def claimed(resources: Mapping[str, int], resource_class: str) -> dict[int, int]:
    """How many units of the class an allocation on a pool takes from each node."""
    parsed = ((names.parse_node_class(name), amount) for name, amount in resources.items())
    return {parts[0]: amount for parts, amount in parsed if parts and parts[1] == resource_class}


def choose_by_node(
    members: Sequence[Member], resource_class: str, amounts: Mapping[int, int]
) -> list[tuple[Member, Use]] | None:
    """Like `choose`, with exactly `amounts[node]` units from each node."""
    by_node = split(members)
    # A fabric's cards are chosen as one set, since they must be one partition.
    is_fabric = any(member.link and member.link.sets for member in members)
    chosen: list[tuple[Member, Use]] = []
    for nodes in [list(amounts)] if is_fabric else [[node] for node in sorted(amounts)]:
        if cards := [card for node in nodes for card in by_node.get(node, ())]:
            chosen += choose(cards, resource_class, sum(amounts[node] for node in nodes)) or ()
    return chosen if Counter(card.numa_node for card, _ in chosen) == Counter(amounts) else None


def _spans(members: Sequence[Member]) -> set[tuple[int, frozenset[int]]]:
    """The size and the nodes of each of a fabric's complete partitions that has several nodes."""
    cards = [member for member in members if not member.missing]
    nodes = {c.link.index: c.numa_node for c in cards if c.link and c.numa_node is not None}
    sets = {tuple(each) for card in cards if card.link for each in card.link.sets}
    complete = (each for each in sets if all(index in nodes for index in each))
    found = {(len(each), frozenset(nodes[index] for index in each)) for each in complete}
    return {span for span in found if len(span[1]) > 1}
