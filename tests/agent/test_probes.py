"""When NVML runs, and what a pass without it offers. Each pass is a new agent's."""

import fcntl
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Conflict, Unavailable
from accel_agent.db.models import Attachment, now
from tests.support import gpu_hosts
from tests.support.hosts import A100, GPU_A, GPU_B, GPU_C, A, B, C, holds
from tests.support.processes import render_config, wait_until

pytestmark = pytest.mark.usefixtures("stand_ins")

#: Long enough that no load on the machine cuts a bind's look short.
PATIENT = "[agent]\nbind_probe_timeout = 60\n"


@pytest.fixture
def start(cloud, monkeypatch):
    """start(builder) gives a node whose scans really start the stand-in for NVML."""
    monkeypatch.setattr("accel_agent.agent.agent._PROBE_WAIT", 60)

    def start(builder=two_cards, config=PATIENT):
        node = cloud.add_node()
        node.host = builder(node.tree)
        shutil.rmtree(node.tree.path / "accel-answers", ignore_errors=True)
        monkeypatch.setenv("ACCEL_ROOT", str(node.tree.path))
        node.config = render_config(node.host.config) + config
        node.sync()
        return node

    return start


def two_cards(tree):
    host = gpu_hosts.GpuHost(tree)
    host.config = {}
    for address in (A, B):
        host.add(address, A100)
    return host


def one_card(tree, driver="nvidia"):
    host = gpu_hosts.GpuHost(tree)
    host.config = {}
    if driver == "nvidia":
        host.add(A, A100)
    else:
        tree.add_gpu(A, driver=driver)
    return host


def is_running(node):
    descriptor = os.open(node.tree.path / "stand-ins/gpus", os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def test_one_idle_pass_in_ten_asks_and_each_keeps_its_calls(cloud, start):
    node = start()
    assert (node.host.nvml_starts, node.offered()) == (1, {GPU_A: 1, GPU_B: 1})
    cloud.proxy.reset()
    cloud.reports.calls.clear()
    cloud.statements.clear()
    for _ in range(10):
        node.sync()
    costs = len(cloud.proxy.requests), len(cloud.reports.calls), len(cloud.statements)
    assert (node.host.nvml_starts, costs) == (2, (10, 10, 40))


def test_a_fault_is_seen_within_ten_passes_and_no_later_pass_forgets_it(cloud, start):
    node = start()
    node.host.cards[A].update(processes=[1])
    for _ in range(10):
        node.sync()
    assert node.offered() == {GPU_A: 0, GPU_B: 1}
    node.tree.add_gpu(C, driver="vfio-pci")
    node.sync()
    assert (node.host.nvml_starts, node.offered()) == (2, {GPU_A: 0, GPU_B: 1, GPU_C: 1})

    node.host.set_nvml(error=999)
    [verdict] = [v for v in node.sync(audit=True).scan.verdicts if v.driver == "gpu"]
    assert (holds(node), "last answer stands" in verdict.warnings[0]) == ({GPU_A: {"in-use"}}, True)
    node.host.set_nvml()
    node.host.cards[A].update(processes=[])
    node.sync(audit=True)
    assert holds(node) == {}


def test_a_reboot_voids_the_answers(start):
    node = start()
    node.host.cards[A].update(persistent=1)
    node.tree.write("proc/sys/kernel/random/boot_id", "another")
    node.sync()
    assert (node.host.nvml_starts, holds(node)) == (2, {GPU_A: {"in-use"}})


def test_a_bind_looks_afresh(start):
    node = start()
    node.host.cards[A].update(ecc_errors=1)
    with pytest.raises(Conflict, match="1 uncorrected ECC error"):
        node.boot(GPU_A)


@pytest.mark.parametrize("end", ["the card leaves", "bind_timeout passes"])
def test_after_a_bind_none_starts_until(cloud, start, end):
    node = start()
    earlier = node.boot(GPU_B)
    node.boot(GPU_A)
    node.delete(earlier)
    for _ in range(11):
        node.sync()
    node.sync(audit=True)
    assert (node.host.nvml_starts, holds(node)) == (2, {GPU_B: {"unprobed"}})
    assert node.offered()[GPU_B] == 0

    if end == "the card leaves":
        node.host.start_guest(A)
    else:
        cloud.execute(sa.update(Attachment).values(bound_at=now() - timedelta(seconds=241)))
    node.sync()
    assert (node.host.nvml_starts, holds(node), node.offered()[GPU_B]) == (3, {}, 1)


def test_a_reboot_of_the_guest_starts_none_and_its_release_sees_what_it_did(cloud, start):
    node = start()
    instance = node.boot(GPU_A)
    node.host.start_guest(A)
    node.sync()
    cloud.execute(sa.update(Attachment).values(bound_at=now() - timedelta(hours=1)))
    before = node.host.nvml_starts
    node.host.cards[A].update(ecc=[0, 0])
    node.host.stop_guest(A)
    node.sync()
    assert (node.host.nvml_starts, holds(node)) == (before, {})
    node.delete(instance)
    assert (node.host.nvml_starts, holds(node)) == (before + 1, {GPU_A: {"dirty"}})


@pytest.mark.parametrize("other", [GPU_B, None], ids=["beside another card", "alone"])
def test_a_release_looks_at_a_card_whose_return_no_pass_has_seen(start, other):
    node = start(two_cards if other else one_card)
    instance = node.boot(GPU_A)
    node.host.start_guest(A)
    node.tree.set(A, {"enable": 0})  # The only pass comes before the guest opens the card.
    node.sync()
    node.host.cards[A].update(ecc=[0, 0])
    node.host.stop_guest(A)
    node.delete(instance)
    assert (holds(node), node.offered()[GPU_A]) == ({GPU_A: {"dirty"}}, 0)


def test_a_bind_ends_the_wait_of_a_pass_for_a_first_answer(start):
    node = start(lambda tree: one_card(tree, driver="vfio-pci"))
    agent = node.keep_agent()
    node.host.set_nvml(seconds=600)
    node.host.add(B, A100)
    with ThreadPoolExecutor(1) as executor:
        executor.submit(agent.run_pass, False, 0)
        wait_until(lambda: is_running(node))
        node.boot(GPU_A)
    assert (is_running(node), holds(node)) == (True, {GPU_B: {"unprobed"}})


@pytest.mark.parametrize("builder", [gpu_hosts.a100s, gpu_hosts.hgx])
def test_a_pass_without_the_conductors_answers_withholds_no_card(cloud, start, builder):
    node = start(builder)
    before = node.offered()
    cloud.reports.down = True
    with pytest.raises(Unavailable):
        node.sync()
    assert (node.offered(), any(before.values())) == (before, True)


def test_a_slow_nvml_holds_up_no_bind_and_none_is_left_running(start):
    node = start(config="")
    node.tree.add_gpu(C, driver="vfio-pci")
    agent = node.keep_agent()
    node.host.set_nvml(seconds=600)
    agent.run_pass(True, 0)
    wait_until(lambda: is_running(node))
    node.boot(GPU_C)
    assert (node.host.nvml_starts, is_running(node)) == (2, True)
    node.boot(GPU_A)
    wait_until(lambda: not is_running(node), 10)
    assert (holds(node), node.offered()[GPU_B]) == ({}, 1)


def test_a_card_is_not_offered_before_a_slow_nvml_has_seen_it(start):
    node = start()
    agent = node.keep_agent()
    node.host.set_nvml(seconds=600)
    node.host.add(C, A100)
    agent.run_pass(False, 0)
    assert node.offered() == {GPU_A: 1, GPU_B: 1, GPU_C: 0}
    node.host.set_nvml()
    wait_until(lambda: node.offered()[GPU_C])


def test_a_vgpus_bind_asks_once(start):
    node = start(lambda tree: gpu_hosts.t4s(tree, 1))
    group = node.provider("gpu_group_10de_1eb8")
    size, instance = "CUSTOM_VGPU_T4_4Q", "11111111-1111-4111-8111-111111111111"
    asked = {size: 1, "CUSTOM_GPU_TURN": 1}
    assert node.cloud.placement.claim(instance, {group.uuid: asked})
    requests = node.cloud.new_requests({f"resources:{size}": 1})
    node.cloud.operations.bind(node.targets(requests, group.uuid, instance))
    assert (len(node.host.mdevs), node.host.nvml_starts) == (1, 2)


def test_a_cleaning_waits_for_the_pause_and_its_process_is_no_stranger(start, tmp_path):
    began, go_on = tmp_path / "began", tmp_path / "go-on"
    cleaner = tmp_path / "cleaner"
    cleaner.write_text(f"#!/bin/sh\ntouch {began}\nuntil [ -e {go_on} ]; do sleep 0.05; done\n")
    cleaner.chmod(0o755)
    node = start(config=f"{PATIENT}[hardware]\nclean_command = gpu={cleaner}\n")
    node.host.cards[A].update(ecc=[0, 0])
    node.keep_agent()
    first = node.boot(GPU_A)
    node.boot(GPU_B)
    node.delete(first)
    assert [device.released for device in node.sync().devices] == [(), ()]

    node.host.start_guest(B)
    node.sync()
    wait_until(began.exists)
    node.host.cards[A].update(processes=[1])
    node.sync(audit=True)
    node.host.cards[A].update(processes=[])
    node.sync(audit=True)
    go_on.touch()
    wait_until(lambda: not node.devices()[GPU_A].released)
    assert holds(node)[GPU_A] == {"unprobed"}
    node.sync()
    assert GPU_A not in holds(node)
