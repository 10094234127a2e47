"""The sample hosts of `accel standalone` can be bound, with no privilege and no mock."""

import os
import subprocess

import pytest

from accel_agent.standalone import cloud, samples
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


def test_capacity_tells_an_a10_from_an_a100_and_an_arria10(api, start):
    start("sample-gpu"), start("sample-vgpu")

    def models(text):
        return {row["model"] for row in api.get("/accel/capacity", model=text)["capacity"]}

    assert models("a10") == {"NVIDIA A10"}
    assert models("arria") == {"Intel PAC Arria10"}


def test_a_sample_never_runs_an_installed_fmpm_and_a_real_host_does(tmp_path, monkeypatch):
    (tmp_path / "fmpm").write_text("#!/bin/sh\necho installed\n")
    (tmp_path / "fmpm").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))

    def listing(**variables):
        return subprocess.check_output(["fmpm", "-l"], env=os.environ | variables, text=True)

    with samples.sample_hosts() as roots:
        assert "partitionInfo" in listing(ACCEL_ROOT=str(roots["sample-hgx"]))
        assert listing() == listing(ACCEL_ROOT=str(tmp_path)) == "installed\n"


@pytest.mark.parametrize("made_up", [True, False])
def test_no_program_of_the_site_is_given_a_sample_s_address(tmp_path, made_up):
    site, root = tmp_path / "site.conf", samples.build_sample_hosts(tmp_path)["sample-gpu"]
    site.write_text("[hardware]\nclean_command = gpu=/bin/true\nprogram_fpgas = true\n")
    found = cloud.host_options([site], "host", root, made_up=made_up).hardware
    assert bool(found.clean_command) == found.program_fpgas == (not made_up)
