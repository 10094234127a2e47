"""The sample hosts of `accel standalone` can be bound, with no privilege and no mock."""

import os

import pytest

from accel_agent.standalone import samples
from accel_drivers.drivers.gpu import host_tools
from accel_drivers.testing.fmpm import FabricManager
from tests.support import as_nova
from tests.support.steps import restart_agent


@pytest.fixture
def start(api):
    def start(name, config=""):
        node = api.cloud.add_node(root=roots[name])
        restart_agent(node, config + (roots[name] / samples.CONFIG).read_text())
        assert {row.reasons() for row in node.devices().values()} == {None}
        return node

    with samples.sample_hosts() as roots:
        yield start


def boot(api, node, **body):
    api.expect(200, "PUT", "/accel/profiles/p", body)
    return as_nova.boot(api, node, "p")


def nodes_of(node, server):
    return {node.devices()[f"gpu_{address}"].spec.numa_node for address in server.addresses}


def test_the_vgpu_host_and_the_pool(api, start):
    [request] = boot(api, start("sample-vgpu"), model="a10").requests
    assert request["attach_handle_info"]["asked_type"] == "nvidia-594"
    node = start("sample-pool")
    first, second = (boot(api, node, model="l40s", count=4) for _ in range(2))
    assert sorted([*nodes_of(node, first), *nodes_of(node, second)]) == [0, 1]


@pytest.mark.skipif(os.path.lexists(host_tools.NVIDIA_DRIVER), reason="NVIDIA's driver is loaded")
def test_the_hgx_is_offered_whole_until_it_is_pooled(api, start):
    node = start("sample-hgx")
    api.expect(200, "PUT", "/accel/profiles/p", {"model": "h100", "count": 4})
    assert "pool the GPUs" in api.get("/accel/profiles/p/fit")["warnings"][0]

    restart_agent(node, "[gpu]\npool = 10de:2330\n[hardware]\ndriver_work = gpu\n")
    server = boot(api, node, model="h100", count=4)
    assert (len(server.addresses), len(nodes_of(node, server))) == (4, 1)
    assert [len(each) for each in FabricManager(node.tree.path).active] == [4]
