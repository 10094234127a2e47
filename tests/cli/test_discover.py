"""`accel discover` lists the vGPU types of each card, and every reason for withholding it."""

import argparse
import json
import uuid

import pytest

from accel_agent.cli import discover
from accel_drivers.scanning.capture import capture
from accel_drivers.testing import Tree, make_scanner

T4, OTHER_T4, A40 = "0000:3b:00.0", "0000:5e:00.0", "0000:af:00.0"


@pytest.fixture
def tree(tmp_path):
    tree = Tree(tmp_path / "root")
    tree.record_answer("nvml", "{}")
    for address in (T4, OTHER_T4):
        tree.add_mdev_type(tree.add_vgpu_parent(address), "nvidia-99", "GRID T4-1Q", 16, 16)
    tree.add_vgpu_parent(A40, "nvidia-558", 3, name="NVIDIA A40-16Q", ids="10de:2235", vfs=8)
    return tree


@pytest.fixture
def run(tree, tmp_path, capsys):
    def run(form, config="", root=tree.path):
        (file := tmp_path / "accel.conf").write_text(config)
        assert (
            discover.run(argparse.Namespace(root=str(root), format=form, config_file=[file])) == 0
        )
        return capsys.readouterr().out

    return run


def types(output):
    return {
        device["address"]: [tuple(kind.values()) for kind in device["vgpu_types"]]
        for device in json.loads(output)["devices"]
    }


@pytest.mark.parametrize(
    "config", ["", "[gpu]\nvgpu_types = 10de:1eb8=T4-4Q", f"[mdev]\ntypes = {A40}=nvidia-558"]
)
def test_json_lists_the_types_however_the_card_is_offered(tree, run, config):
    plain = tree.add_gpu("0000:d8:00.0")
    tree.add_mdev(T4, str(uuid.UUID(int=1)))
    tree.set(T4, {"mdev_supported_types/nvidia-99/available_instances": 0})
    assert types(run("json", config)) == {
        T4: [("nvidia-99", "GRID T4-1Q", 16, 0), ("nvidia-222", "GRID T4-4Q", 4, 3)],
        OTHER_T4: [("nvidia-99", "GRID T4-1Q", 16, 16), ("nvidia-222", "GRID T4-4Q", 4, 4)],
        A40: [("nvidia-558", "NVIDIA A40-16Q", 3, 3)],
        plain: [],
    }


def test_a_capture_has_the_types(tree, run, tmp_path):
    capture(make_scanner(), tree.path, tmp_path / "c.tgz")
    assert run("json", root=tmp_path / "c.tgz") == run("json")


def test_the_table_lists_like_cards_once(run):
    section = run("table").partition("vGPU types:\n")[2].partition("\n\n")[0]
    assert [" ".join(line.split()) for line in section.splitlines()] == [
        "CARD IDS TYPE NAME CAPACITY AVAILABLE",
        f"gpu_{T4} and 1 more 10de:1eb8 nvidia-99 GRID T4-1Q 16 16",
        f"gpu_{T4} and 1 more 10de:1eb8 nvidia-222 GRID T4-4Q 4 4",
        f"gpu_{A40} 10de:2235 nvidia-558 NVIDIA A40-16Q 3 3",
    ]


def test_a_capacity_that_sysfs_does_not_give_is_unknown(tree, run):
    tree.add_mdev(T4, str(uuid.UUID(int=1)))
    tree.add_mdev_type(T4, "nvidia-7", "no\x1b[2Jlimit", 0)
    card = tree.add_gpu("0000:d8:00.0", "10de:26b9")
    listed = "ID    : vGPU Name\n1147  : NVIDIA L40S-2Q\n"
    for vf in tree.add_vfs(card, 2):
        tree.set(vf, {"nvidia/current_vgpu_type": 0, "nvidia/creatable_vgpu_types": listed})
    found = types(run("json"))
    assert found[T4][0] == ("nvidia-7", r"no\x1b[2Jlimit", None, 0)
    assert found[card] == [("nvidia-1147", "NVIDIA L40S-2Q", None, None)]
    assert "NVIDIA L40S-2Q ? ?" in " ".join(run("table").split())


def test_every_reason_is_given_at_once_and_each_once(tree, run):
    card = tree.add_gpu("0000:d8:00.0", driver="nvidia", iommu_group=False, files={"boot_vga": 1})
    tree.add_pci("0000:d8:00.1", "10de:10f7", "0403", iommu_group=False)
    tree.set(card, {"resource": "0x0000000000000000 0x00000003ffffffff 0x000000002014220c"})
    tree.set_aer(card, fatal=1)
    tree.record_answer("nvml", json.dumps({card: {"persistence": 1, "compute": 1, "mig": 1}}))
    reasons = ["boot display", "no IOMMU", "BAR 0", "MIG part", "fatal", "persistence", "a process"]

    device = json.loads(run("json"))["devices"][-1]
    assert [device["withheld"].count(words) for words in reasons] == [1] * len(reasons)
    assert device["warnings"] == []
    lines = run("table").partition("Withheld:\n")[2].partition("\n\n")[0].splitlines()
    for words, line in zip(reasons, (line for line in lines if card in line), strict=True):
        assert words in line


@pytest.mark.parametrize(("more", "said"), [("", True), ("[hardware]\nmanage_mdevs = true", False)])
def test_a_setting_that_the_agent_would_miss_is_named(run, more, said):
    config = f"[mdev]\ntypes = {A40}=nvidia-558\n{more}"
    device = json.loads(run("json", config))["devices"][-1]
    assert (device["withheld"], bool(device["withheld_by_agent"])) == (None, said)
    assert ("set [hardware] manage_mdevs" in run("table", config)) == said


def test_a_cleaner_that_could_not_run_is_named(run):
    config = f"[hardware]\nclean_command = {T4}=/absent/scrub"
    first, second, _ = json.loads(run("json", config))["devices"]
    assert "install /absent/scrub" in first["withheld_by_agent"]
    assert second["withheld_by_agent"] is None
