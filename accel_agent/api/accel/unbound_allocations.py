"""The claims that Placement has granted and that have no binding yet."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import sqlalchemy as sa

from accel_agent.api import holders
from accel_agent.api.holders import Reader
from accel_agent.api.http.call import Call
from accel_agent.common.names import MANAGED, TURN, parse_node_class
from accel_agent.db.models import Host
from accel_agent.placement.client import Placement
from accel_agent.records.capacity import RecordedProvider

#: Asking about each host costs one call to Placement. With more hosts than this, all of Placement
#: is searched instead, once for each amount of free units.
MOST_HOSTS_ASKED = 100
#: That search costs Placement as much as asking about this many hosts, and this share of all hosts.
SEARCH_HOSTS, _SEARCH_SHARE = 10, 1 / 40
#: Builds that are under way can hardly take all of a model that is free on more hosts than this.
FEW_HOSTS = 10

Claims = tuple[dict[str, Counter[str]], list[str]]


def scarce_claims(call: Call, providers: Sequence[RecordedProvider]) -> Claims:
    """Only the claims on the last free units of a model, which decide whether any instance fits."""
    has_free = functools.cache(lambda kind: any(each.free for each in kind.classes.values()))
    by_model = defaultdict(list)
    for provider in providers:
        if has_free(provider.kind):
            by_model[provider.kind.model].append(provider)
    few = (free for free in by_model.values() if len({each.host for each in free}) <= FEW_HOSTS)
    last = [provider for free in few for provider in free]
    return claims(call, last, search=False, seconds=holders.BRIEF_SECONDS)


def claims(
    call: Call,
    providers: Sequence[RecordedProvider],
    search: bool = True,
    seconds: float = holders.SECONDS,
) -> Claims:
    """Count the allocated and unbound units by provider and class. Also returns warnings.

    Without `search`, none is counted if the providers are on more than MOST_HOSTS_ASKED hosts.
    """
    trees = defaultdict(list)
    for provider in providers:
        if provider.root_uuid:
            trees[provider.root_uuid].append(provider)
    if len(trees) > MOST_HOSTS_ASKED and not search:
        return {}, []
    reader = Reader(seconds)
    look = _by_search if _is_search_cheaper(call, len(trees)) else _by_host
    unclear = {each.uuid: _bound(each) for each in look(call.placement, reader, trees)}
    used = reader.ask(call.placement.usage_by_class, unclear)
    found = {uuid: more for uuid in used if (more := _own_classes(used[uuid]) - unclear[uuid])}
    return found, holders.warnings(reader)


def _is_search_cheaper(call: Call, hosts: int) -> bool:
    def all_hosts() -> int:
        query = sa.select(sa.func.count(Host.id))
        return call.transact(lambda session: session.execute(query).scalar_one())

    return hosts > MOST_HOSTS_ASKED or (
        hosts > SEARCH_HOSTS and hosts > SEARCH_HOSTS + all_hosts() * _SEARCH_SHARE
    )


def _by_host(
    placement: Placement, reader: Reader, trees: Mapping[str, Sequence[RecordedProvider]]
) -> Iterator[RecordedProvider]:
    """The providers whose usage may exceed their bindings, found with one call for each host."""
    usages = reader.ask(placement.usage, [root for root in trees if len(trees[root]) > 1])
    for root, tree in trees.items():
        usage = usages.get(root)
        for provider in tree:
            bound = _bound(provider)
            if usage is None or usage.get(provider.uuid, 0) > bound.total() - bound[TURN]:
                yield provider


def _by_search(
    placement: Placement, reader: Reader, trees: Mapping[str, Sequence[RecordedProvider]]
) -> Iterator[RecordedProvider]:
    """The providers that have fewer free units in Placement than the records say.

    Placement is searched for providers with the expected room, and those that it does not return
    are yielded. A provider that should have no free unit is not checked.
    """
    expecting = defaultdict(list)
    for tree in trees.values():
        for provider in tree:
            classes = provider.kind.classes
            # Every allocation on a pool with shapes includes turns, so only turns need checking.
            for name in [TURN] if TURN in classes else classes:
                if room := classes[name].offered:
                    expecting[f"{name}:{room}"].append(provider)

    def search(amount: str) -> set[str]:
        return {found.uuid for found in placement.find(resources=amount, required=MANAGED)}

    for amount, with_room in reader.ask(search, expecting).items():
        yield from (provider for provider in expecting[amount] if provider.uuid not in with_room)


def _own_classes(used: Mapping[str, int]) -> Counter[str]:
    """Without the classes of a pool's NUMA nodes, which count the same units again."""
    return Counter({name: n for name, n in used.items() if not parse_node_class(name)})


def _bound(provider: RecordedProvider) -> Counter[str]:
    return Counter({name: each.bound for name, each in provider.kind.classes.items()})
