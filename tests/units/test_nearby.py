"""The sets that a pool hands out, beside a search through all of them."""

import itertools
import lzma
import math
import random
from xml.etree import ElementTree

import pytest

from accel_agent.units import nearby
from accel_drivers.testing import scan
from tests.support import captures
from tests.units.model import card


def from_hwloc(name):
    """The GPUs of a captured topology, with their paths, packages and direct links."""
    root = ElementTree.fromstring(lzma.decompress(captures.third_party(name).read_bytes()))
    gpus, addresses = {}, {}

    def walk(node, path, package):
        package = int(node.get("os_index")) if node.get("type") == "Package" else package
        if address := node.get("pci_busid"):
            path = [*(path or [address[:7]]), address[-4:]]
            if node.get("pci_type").startswith("0302 [10de"):
                gpus[address] = "/".join(path), package
                addresses.update((part.get("gp_index"), address) for part in node.iter("object"))
        for child in node.findall("object"):
            walk(child, path, package)

    walk(root, [], None)
    peers = {address: [] for address in gpus}
    for matrix in root.iterfind("*[@name='NVLinkBandwidth']"):
        ends, values = (
            " ".join(part.text for part in matrix.findall(tag)).split()
            for tag in ("indexes", "u64values")
        )
        ends = [addresses.get(end.rpartition(":")[2]) for end in ends]
        for (one, other), value in zip(itertools.product(ends, ends), values, strict=True):
            if one and other and one != other and int(value):
                peers[one].append(other)
    return [
        card(address, path=path, numa_node=package, peers=tuple(peers[address]))
        for address, (path, package) in gpus.items()
    ]


def made_up(peers=lambda n: ()):
    """Two sockets, each with two switches of two cards."""
    return [
        card(
            f"gpu{n}",
            path=f"0000:{n // 2}0/01.0/00.0/0{n % 2}.0/00.0",
            numa_node=n // 4,
            peers=tuple(f"gpu{other}" for other in peers(n)),
        )
        for n in range(8)
    ]


@pytest.fixture
def dgx_a100(tmp_path):
    found = scan(captures.unpack("pci/dgx-a100", tmp_path), drivers=["gpu"]).devices
    return [card(gpu.address, path=gpu.path, numa_node=gpu.numa_node) for gpu in found]


TOPOLOGIES = {
    "DGX-2": lambda request: from_hwloc("topology/nvidiaDGX2.xml.xz"),
    "POWER8": lambda request: from_hwloc("topology/power8gpudistances.xml.xz"),
    "DGX A100": lambda request: request.getfixturevalue("dgx_a100"),
    "no links": lambda request: made_up(),
    "bridges across switches": lambda request: made_up(lambda n: [n ^ 2]),
    "cube mesh": lambda request: made_up(lambda n: [n ^ 1, n ^ 2, n ^ 3, n ^ 4]),
    "one hive": lambda request: made_up(lambda n: set(range(8)) - {n}),
}


def spread(cards, chosen):
    """Lower is tighter: not all linked, the cards below its switch, on several nodes."""
    if len(chosen) == 1:
        return ()
    linked = all(b.address in (a.link.peers or ()) for a, b in itertools.permutations(chosen, 2))
    hops = zip(*(each.path.split("/") for each in chosen), strict=False)
    shared = [hop[0] for hop in itertools.takewhile(lambda hop: len(set(hop)) == 1, hops)]
    below = sum(each.path.split("/")[: len(shared)] == shared for each in cards)
    nodes = {each.numa_node for each in chosen}
    return not linked, below if len(shared) > 1 else math.inf, len(nodes) > 1 or nodes == {None}


def pick(cards, free, count):
    return nearby.pick(cards, {each.key for each in free}, count)


def buses(chosen):
    return " ".join(each.address[5:7] for each in chosen)


@pytest.mark.parametrize("name", TOPOLOGIES)
def test_no_free_set_is_tighter_than_the_chosen_one(name, request):
    cards, dice = TOPOLOGIES[name](request), random.Random(1)
    for _ in range(60):
        free = dice.sample(cards, dice.randint(1, min(len(cards), 11)))
        count = dice.randint(1, len(free))
        chosen = pick(cards, free, count)
        assert len(chosen) == count
        assert all(each in free for each in chosen)
        best = min(spread(cards, each) for each in itertools.combinations(free, count))
        assert spread(cards, chosen) == best
        assert pick(cards, free, len(free) + 1) is None


def drained(cards, *counts):
    free = list(cards)
    for count in counts:
        yield (chosen := pick(cards, free, count))
        free = [each for each in free if each not in chosen]


def test_each_pair_of_a_dgx_a100_shares_a_switch(dgx_a100):
    pairs = map(buses, drained(dgx_a100, 2, 2, 2, 2))
    assert sorted(pairs) == ["07 0f", "47 4e", "87 90", "b7 bd"]


def test_pairs_of_a_power8_follow_nvlink():
    cards = from_hwloc("topology/power8gpudistances.xml.xz")
    assert {tuple(each.address[:4] for each in pair) for pair in drained(cards, 2, 2)} == {
        ("0002", "0003"),
        ("000a", "000b"),
    }


def test_small_sets_of_a_dgx2_leave_the_large_ones_whole():
    cards = from_hwloc("topology/nvidiaDGX2.xml.xz")
    assert [buses(chosen) for chosen in drained(cards, 1, 2, 1, 8, 4)] == [
        *("34", "39 3b", "36", "b7 b9 bc be e0 e2 e5 e7", "57 59 5c 5e")
    ]


@pytest.mark.parametrize("counts", sorted(set(itertools.permutations((1, 1, 2, 4)))), ids=str)
def test_in_any_order_each_set_gets_a_switch_or_a_socket_of_its_own(counts):
    for chosen in drained(made_up(), *counts):
        assert len({int(each.address[-1]) // len(chosen) for each in chosen}) == 1
