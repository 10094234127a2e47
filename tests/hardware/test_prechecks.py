"""A drive that could not be erased is withheld before any tenant comes."""

import shutil
import threading
from datetime import timedelta

import pytest

from accel_agent.agent import passes
from accel_agent.agent.prechecker import Prechecker
from accel_agent.db.models import now
from accel_agent.hardware import prechecks
from accel_agent.hardware.privileged.orders import LocalWriter
from accel_agent.rpc.messages import PrecheckResult
from accel_drivers import commands
from accel_drivers.drivers.nvme import NvmeDriver
from accel_drivers.model import Health
from accel_drivers.testing.peripherals import park_drive, start_drive
from tests.support import nvme_cli
from tests.support.hosts import GPU_C, A, B, C, holds, holds_on, vouch
from tests.support.nvme_controller import FAILED
from tests.support.steps import (
    NVME_CONFIG,
    cost,
    grants,
    insert_drive,
    reconfigure,
    restart_agent,
    settle,
)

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

    # Hiding the drive from the check does not end the hold.
    park_drive(node.tree, A)
    reconfigure(node, node.config)
    assert not grants(node, NVME)


def test_a_second_port_withholds_a_drive_until_the_cause_is_gone(node):
    node.drive.set(**SHARED)
    node.sync(audit=True)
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


def test_what_a_tenant_broke_withholds_a_drive_that_is_vouched_for(node, monkeypatch):
    instance = node.boot(NVME)
    node.drive.set(outcome=FAILED, duration=0)
    node.delete(instance)
    settle(node)
    with monkeypatch.context() as unchecked:
        unchecked.setattr(Prechecker, "follow", lambda *args, **options: [])
        vouch(node, NVME)
        assert not grants(node, NVME)
    node.sync()
    assert "last sanitize failed" in holds_on(node, NVME)["precheck"]
    assert not grants(node, NVME)


@pytest.fixture
def started(monkeypatch):
    """The orders that are carried out, and the processes that are started."""
    found, run, carry_out = [], commands.run, LocalWriter.carry_out

    def noted_run(command, *args, **options):
        found.append(command[1])
        return run(command, *args, **options)

    def noted_order(writer, order):
        found.append(type(order).__name__)
        return carry_out(writer, order)

    monkeypatch.setattr(commands, "run", noted_run)
    monkeypatch.setattr(LocalWriter, "carry_out", noted_order)
    return found


def let_an_hour_pass(monkeypatch):
    monkeypatch.setattr("accel_agent.records.prechecks.now", lambda: now() + timedelta(hours=1))


@pytest.mark.parametrize("audit", [False, True], ids=["idle", "due"])
def test_a_fresh_agent_does_what_an_old_one_does(cloud, node, started, audit):
    def work(agent):
        started.clear()
        return cost(cloud, lambda: agent.run_pass(audit)), list(started)

    node.sync()
    old, fresh = work(node.agent), work(node.new_agent())
    assert (fresh[0]["rpc"], fresh[1], holds(node)) == (old[0]["rpc"], old[1], {})
    assert fresh[1].count("Precheck") == 1 if audit else (fresh, fresh[1]) == (old, [])


@pytest.mark.parametrize("event", ["an hour", "a reboot", "other privilege", "a use"])
def test_one_check_is_due_after(node, started, monkeypatch, event):
    if event == "an hour":
        let_an_hour_pass(monkeypatch)
    elif event == "a reboot":
        node.tree.write("proc/sys/kernel/random/boot_id", "another")
    elif event == "other privilege":
        monkeypatch.setattr(LocalWriter, "privilege", lambda writer: [1])
    else:
        node.delete(node.boot(NVME))
    settle(node)
    node.sync()
    assert (started.count("Precheck"), holds(node)) == (1, {})


@pytest.fixture
def hang(monkeypatch):
    """Call it to make each check hang. It returns the event that lets them pass."""
    answered = threading.Event()

    def hang():
        monkeypatch.setattr(NvmeDriver, "precheck", lambda *args: answered.wait(120))
        monkeypatch.setattr("accel_agent.agent.agent._PROBE_WAIT", 0)
        return answered

    yield hang
    answered.set()


def test_a_check_that_hangs_holds_up_no_bind_and_no_drive_that_passed(
    node, hang, started, monkeypatch
):
    answered = hang()
    insert_drive(node, "S2", B, 1)
    node.tree.add_gpu(C, driver="vfio-pci")
    let_an_hour_pass(monkeypatch)
    node.keep_agent().run_pass(False, 0)
    vouch(node, f"nvme_{B}")
    node.boot(GPU_C)
    assert (holds(node), grants(node, NVME)) == ({f"nvme_{B}": {"precheck"}}, True)
    answered.set()
    settle(node)
    assert (holds(node), started.count("Precheck")) == ({}, 1)


def test_a_check_that_began_before_a_use_does_not_count_after_it(cloud, node):
    [before] = node.sync().devices
    node.delete(node.boot(NVME))
    settle(node)
    node.drive.set(**SHARED)
    node.sync(audit=True)
    late = PrecheckResult(device_uuid=before.uuid, token=before.precheck, finding=Health("ok"))
    cloud.reports.client.prechecked(passes.sender(node.agent._conf), (late,))
    assert holds(node) == {NVME: {"precheck"}}


@pytest.mark.parametrize("config", [NVME_CONFIG, NVME_CONFIG.partition("[hardware]")[0]])
def test_only_a_drive_that_was_on_offer_stays_so_until_its_first_check(
    drive_host, hang, monkeypatch, config
):
    with monkeypatch.context() as old_release:
        old_release.setattr(prechecks, "stamp", lambda *args: args[-1])
        node = drive_host("S1")
        vouch(node, NVME)
        restart_agent(node, config)
    hang()
    node.config = NVME_CONFIG
    node.keep_agent().run_pass(False, 0)
    assert grants(node, NVME) == (config == NVME_CONFIG)
