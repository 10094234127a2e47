"""A drive that could not be erased is withheld before any tenant comes."""

import shutil
import threading

import pytest

from accel_agent.hardware import prechecks
from accel_drivers import commands
from accel_drivers.drivers.nvme import NvmeDriver
from accel_drivers.testing.peripherals import park_drive, start_drive
from tests.support import nvme_cli
from tests.support.hosts import A, B, holds, holds_on, vouch
from tests.support.nvme_controller import FAILED
from tests.support.steps import grants, insert_drive, reconfigure, restart_agent, settle

NVME = f"nvme_{A}"
SHARED = {
    "cmic": 0b11,
    "controllers": [0x41, 0x42],
    "namespaces": {"1": {"extents": [0, 1, 2, 3], "attached": True, "format": 0, "others": [0x42]}},
}


@pytest.fixture
def node(drive_host):
    node = drive_host("S1")
    vouch(node, NVME)
    assert grants(node, NVME)
    return node


def test_vouching_does_not_offer_a_drive_that_cannot_be_erased(drive_host):
    node = drive_host()
    drive = insert_drive(node, "S1")
    drive.set(sanicap=0, oacs=0, oncs=0)
    insert_drive(node, "S2", B, 1)
    node.sync()
    assert holds(node) == {NVME: {"new", "precheck"}, f"nvme_{B}": {"new"}}
    for name in holds(node):
        vouch(node, name)
    assert "cannot be erased" in holds_on(node, NVME)["precheck"]
    assert (grants(node, NVME), grants(node, f"nvme_{B}"), drive.writes) == (False, True, [])

    # Hiding the drive from the check, and from the agent's memory, does not end the hold.
    park_drive(node.tree, A)
    reconfigure(node, node.config)
    assert not grants(node, NVME)


def test_a_second_port_withholds_a_drive_until_the_cause_is_gone(node):
    node.drive.set(**SHARED)
    restart_agent(node, node.config)
    assert "single_ported" in holds_on(node, NVME)["precheck"]
    assert not grants(node, NVME)
    node.drive.set(controllers=[0x41])
    settle(node)
    assert grants(node, NVME)

    node.drive.set(**SHARED)
    restart_agent(node, node.config.replace("[nvme]\n", "[nvme]\nsingle_ported = True\n"))
    assert grants(node, NVME)


@pytest.mark.parametrize("release", [None, "1.10"])
def test_the_next_pass_sees_nvme_cli_vanish_or_grow_old(node, tmp_path, monkeypatch, release):
    with monkeypatch.context() as broken:
        if release:
            nvme_cli.install(tmp_path / "old", broken, release)
        else:
            broken.setattr(shutil, "which", lambda *args, **options: None)
        settle(node)
        assert "install nvme-cli 1.11 or newer" in holds_on(node, NVME)["precheck"]
        assert not grants(node, NVME)
    node.sync()
    assert grants(node, NVME)


def test_a_drive_that_was_only_seen_on_vfio_is_not_offered(drive_host):
    node = drive_host()
    insert_drive(node, "S1")
    park_drive(node.tree, A)
    node.sync()
    vouch(node, NVME)
    assert "it is on vfio-pci, where nothing shows" in holds_on(node, NVME)["precheck"]
    assert not grants(node, NVME)
    start_drive(node.tree, A, "S1", 3)
    node.drive.connect(3)
    node.sync()
    assert grants(node, NVME)


def test_what_a_tenant_broke_withholds_a_drive_that_is_vouched_for(node):
    instance = node.boot(NVME)
    node.drive.set(outcome=FAILED, duration=0)
    node.delete(instance)
    settle(node)
    vouch(node, NVME)
    node.sync()
    assert "last sanitize failed" in holds_on(node, NVME)["precheck"]
    assert not grants(node, NVME)


def test_idle_passes_start_no_process_until_the_check_is_old(node, monkeypatch):
    with monkeypatch.context() as idle:
        started = []
        idle.setattr(commands, "run", lambda command, *args, **options: started.append(command))
        settle(node)
        assert started == []
    node.drive.set(**SHARED)
    now = prechecks.time.monotonic
    monkeypatch.setattr(prechecks, "time", type("Later", (), {"monotonic": lambda: now() + 3600}))
    settle(node)
    assert not grants(node, NVME)


def test_a_check_that_hangs_withholds_only_drives_that_never_passed(node, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(NvmeDriver, "precheck", lambda *args: answered.wait(120))
    monkeypatch.setattr(prechecks, "WAIT_SECONDS", 0)
    insert_drive(node, "S2", B, 1)
    restart_agent(node, node.config)
    vouch(node, f"nvme_{B}")
    assert holds(node) == {f"nvme_{B}": {"precheck"}}
    answered.set()
    settle(node)
    assert holds(node) == {}
