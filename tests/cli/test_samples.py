"""The sample hosts of `accel standalone` can be bound, with no privilege and no mock."""

import os
import subprocess
import tempfile
from itertools import chain
from pathlib import Path

import pytest

from accel_agent.hardware.settings import read_settings
from accel_agent.standalone import cloud, samples
from accel_drivers.drivers.gpu import host_tools
from accel_drivers.testing.fmpm import FabricManager
from accel_drivers.testing.peripherals import add_drive
from accel_drivers.testing.tree import Tree
from tests.support import as_nova
from tests.support.steps import restart_agent, settle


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


@pytest.fixture
def installed_nvme(tmp_path, monkeypatch):
    """The file that appears if the machine's own `nvme` is run."""
    (tmp_path / "nvme").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    (tmp_path / "nvme").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return tmp_path / "ran"


def test_a_sample_drive_is_emptied_without_the_installed_nvme_cli(api, installed_nvme):
    with samples.sample_hosts() as roots:
        root = roots["sample-storage"]
        node = api.cloud.add_node(root=root)
        restart_agent(node, (root / samples.CONFIG).read_text())
        first, second = sorted((root / "dev").glob("nvme*n1"))
        assert first.read_text()
        drive = node.devices()["nvme_0000:c1:00.0"]
        api.expect(200, "POST", f"/accel/devices/{drive.uuid}/clean", {})
        settle(node)
        assert (first.read_text(), bool(second.read_text())) == ("", True)
        assert all(n.is_file() and not n.is_symlink() for n in (root / "dev").iterdir())
        links = (Path(top, name) for top, *names in os.walk(root) for name in chain(*names))
        assert all(link.resolve().is_relative_to(root.resolve()) for link in links)
    assert not installed_nvme.exists()


def test_the_nvme_stand_in_refuses_a_drive_that_is_no_sample_s(tmp_path, installed_nvme):
    tree = Tree(tmp_path / "other")
    disk = f"dev/{add_drive(tree, '0000:c1:00.0', 'MINE')}"
    tree.write(disk, "mine")
    erase = ["admin-passthru", tree.path / "dev/nvme0", "--opcode=0x80", "--namespace-id=1"]
    with samples.sample_hosts():
        done = subprocess.run(["nvme", *erase], capture_output=True, text=True, check=False)
    assert (done.returncode, "not a sample's drive" in done.stderr) == (1, True)
    assert ((tree.path / disk).read_text(), installed_nvme.exists()) == ("mine\n", False)


def test_there_is_no_sample_drive_if_the_path_misses_its_stand_in(tmp_path, monkeypatch):
    (tmp_path / "a:b").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a:b"))
    with samples.sample_hosts() as roots:
        assert "sample-gpu" in roots and "sample-storage" not in roots


@pytest.mark.parametrize(("enabled", "work"), [("nvme", {"nvme"}), ("gpu", set())])
def test_only_the_storage_sample_gets_driver_work_and_it_keeps_its_root(tmp_path, enabled, work):
    site = tmp_path / "site.conf"
    site.write_text(f"[agent]\nroot = /\nenabled_drivers = {enabled}\n")
    with samples.sample_hosts() as roots:
        root = roots["sample-storage"]
        sample = cloud.host_options([site], "sample", root, made_up=True)
        own = cloud.host_options([site], "own", cloud.LIVE_ROOT, made_up=False)
        assert (Path(sample.agent.root), read_settings(sample).driver_work) == (root, work)
        assert not read_settings(own).needs_privilege
