"""Pools, and cards of several functions, under unmodified Nova and with our scheduler filter."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.nova.support import boot, on, shelve
from tests.support import gpu_hosts
from tests.support.api import address_of
from tests.support.cloud import unique
from tests.support.constants import THIRD_GPU
from tests.support.processes import wait_until

pytestmark = pytest.mark.slow

MODULES = {f"0000:{0x40 + n:02x}:00.0": module for n, module in enumerate(gpu_hosts.MODULES)}
H100 = {"trait:CUSTOM_NVIDIA_2330": "required"}
SIZES = ("A100-10C", "A100-20C")
DESKTOP = ["0000:65:00.0", "0000:65:00.1", "0000:65:00.2"]


@pytest.fixture(scope="module")
def pooled(nova, deployment):
    """The second host, with an HGX board, two A100s and a card with audio and USB, for a while."""
    host = deployment.hosts[1]

    def restart(**sections):
        host.agent.stop()
        host.start_agent(sections=sections)
        host.agent.wait_for_log("Serving RPC")
        deployment.sync(host)

    with gpu_hosts.stand_ins():
        before = {path.name for path in (host.tree.path / "sys/bus/pci/devices").iterdir()}
        board = gpu_hosts.hgx(host.tree, MODULES)
        sized = gpu_hosts.a100s(host.tree, 2, mig=False, shapes="+".join(SIZES))
        board.cards |= sized.cards
        board.record()
        host.tree.add_gpu(DESKTOP[0], "10de:1e30", pci_class="030000", iommu_group=7)
        host.tree.add_pci(DESKTOP[1], "10de:10f7", "040300", iommu_group=7, driver="snd_hda_intel")
        host.tree.add_pci(DESKTOP[2], "10de:1ad6", "0c0330", iommu_group=7, driver="xhci_hcd")
        options = board.config["gpu"] | sized.config["gpu"] | {"reuse_uncleaned": "10de:1e30"}
        restart(gpu=options, hardware={"driver_work": "gpu"})
        yield host, board

        for path in sorted((host.tree.path / "sys/bus/pci/devices").iterdir(), reverse=True):
            if path.name not in before and path.exists():
                host.tree.remove(path.name)
        restart()
    missing = deployment.call("GET", f"/accel/devices?host={host.name}&state=missing")
    for device in missing["devices"]:
        deployment.call("DELETE", f"/accel/devices/{device['uuid']}")
    assert host.stock(f"gpu_{THIRD_GPU}")["reserved"] == 0
    # It has the deleted providers cached.
    host.compute.kill()
    host.compute.revive()


def given(host, server):
    assert server["status"] == "ACTIVE", server.get("fault")
    return host.compute.attached(server["id"])


def wait_until_clean(deployment, host):
    path = f"/accel/capacity?host={host.name}"

    def is_clean():
        return all(row["free"] == row["total"] for row in deployment.call("GET", path)["capacity"])

    wait_until(is_clean, 120, "the releases")
    deployment.sync(host)


def test_guests_of_each_set_and_size_boot_reboot_shelve_and_go(nova, deployment, pooled):
    host, board = pooled

    def gpus(count):
        def check(requests):
            modules = sorted(MODULES[address_of(request)] for request in requests)
            assert len(modules) == count
            assert modules in board.fabric.active

        return {"resources:PGPU": count, **H100}, check

    def vgpu(size):
        def check(requests):
            assert [board.mdevs[request["attach_handle_uuid"]] for request in requests] == [size]

        return {f"resources:CUSTOM_VGPU_{size.replace('-', '_')}": 1}, check

    def whole_card(requests):
        assert list(map(address_of, requests)) == DESKTOP

    desktop = {"resources:PGPU": 1, "trait:CUSTOM_NVIDIA_1E30": "required"}, whole_card
    for group, check in (*map(gpus, (1, 2, 4, 8)), *map(vgpu, SIZES), desktop):
        server = boot(nova, deployment, group, **on(host))
        check(first := given(host, server))
        assert given(host, nova.act(server["id"], "reboot", {"type": "HARD"}, "admin")) == first
        shelve(nova, server["id"], "admin")
        wait_until_clean(deployment, host)
        check(given(host, nova.act(server["id"], "unshelve", user="admin")))
        nova.delete(server["id"], "admin")
        wait_until_clean(deployment, host)
    assert (board.fabric.active, board.mdevs, deployment.requests()) == ([], {}, [])


@pytest.mark.parametrize(
    ("group", "count"),
    [({"resources:PGPU": 2, **H100}, 4), ({"resources:CUSTOM_VGPU_A100_10C": 1}, 2)],
)
def test_one_request_boots_several(nova, deployment, pooled, group, count):
    host, name = pooled[0], unique("many")
    flavor = nova.create_flavor(deployment.create_profile(group))
    nova.boot(flavor, name=name, min_count=count, max_count=count)
    listed = nova.call("GET", f"/servers?name={name}", user="demo")["servers"]
    servers = [nova.wait_for(server["id"], "ACTIVE", "ERROR") for server in listed]
    units = [request["attach_handle_uuid"] for each in servers for request in given(host, each)]
    assert len(set(units)) == count * int(next(iter(group.values())))
    for server in servers:
        nova.delete(server["id"])
    wait_until_clean(deployment, host)


@pytest.fixture
def aligning(nova, deployment, pooled):
    """The whole set-up for NUMA affinity, on computes of two nodes."""

    def switch(is_on):
        deployment.conductor.stop()
        deployment.start_conductor(pools_by_numa_node=is_on)
        deployment.sync(pooled[0])
        nova.restart_scheduler(with_filter=is_on)

    try:
        switch(True)
        with nova.computes_run_by("nova_compute_numa.py"):
            yield pooled[0]
    finally:
        switch(False)


def test_a_burst_fills_a_fabric_with_each_guest_on_its_cards_nodes(nova, deployment, aligning):
    node_of = {address: number // 4 for number, address in enumerate(MODULES)}
    for gpus, cells in ((2, 1), (8, 2)):
        specs = {"hw:numa_nodes": str(cells), "hw:pci_numa_affinity_policy": "required"}
        profile = deployment.create_profile({"resources:PGPU": gpus, **H100})
        flavor = nova.create_flavor(profile, specs, vcpus=cells)
        with ThreadPoolExecutor(4) as pool:
            servers = list(pool.map(nova.boot, [flavor] * (8 // gpus)))
        cards = [list(map(address_of, given(aligning, server))) for server in servers]
        assert sorted(address for own in cards for address in own) == sorted(MODULES)
        for server, own in zip(servers, cards, strict=True):
            pinned = nova.call("GET", f"/servers/{server['id']}/topology")["nodes"]
            assert {cell["host_node"] for cell in pinned} == {node_of[address] for address in own}
            nova.delete(server["id"])
        wait_until_clean(deployment, aligning)
