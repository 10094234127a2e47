import pickle
import subprocess
import sys
from dataclasses import replace

import pytest

from accel_agent.common.errors import Conflict, Unavailable
from accel_agent.hardware.settings import read_settings
from accel_drivers import actions
from accel_drivers.drivers.gpu import GpuDriver
from accel_drivers.model import Handle
from tests.support.constants import TOKEN
from tests.support.processes import job_threads, render_config, wait_until

GPU = "0000:3b:00.0"


class Scrub:
    """An operator's command that runs until the test gives it an exit status."""

    def __init__(self, tools):
        self._status = tools.directory / "status"
        wait = f"until [ -s {self._status} ]; do sleep 0.02; done"
        tool = tools.install("scrub", f"{wait}; echo so it goes; exit $(cat {self._status})")
        self.sections = {"hardware": {"clean_command": f"gpu={tool} --all '$(a b)'"}}

    def exit_with(self, status):
        self._status.with_suffix(".new").write_text("" if status is None else str(status))
        self._status.with_suffix(".new").rename(self._status)


@pytest.fixture
def scrub(bench, tools):
    scrub = Scrub(tools)
    bench.tree.add_gpu(GPU, files={"reset": b""})
    bench.start(**scrub.sections)
    yield scrub
    scrub.exit_with(0)


def reset_file(bench):
    return bench.tree.path / bench.tree.directory(GPU) / "reset"


def test_a_reset_is_written_and_reported(bench, scrub):
    bench.start(hardware={"reset_drivers": "gpu"})
    directive = bench.dirty()
    bench.reconcile(directive)
    assert reset_file(bench).read_text() == "1"
    assert (bench.reports, bench.wakes) == ([(directive.uuid, TOKEN, None)], 1)


def test_the_cleaners_process_is_not_reported_as_a_user(bench, scrub):
    bench.tree.remove(GPU)
    bench.tree.add_gpu(GPU, driver="vfio-pci")
    directive = bench.dirty()
    bench.hardware.reconcile(bench.scan(), [directive])
    bench.tree.set(GPU, {"enable": 1})
    [device] = bench.scan().devices
    assert (bool(device.in_use), device.users) == (True, ())
    bench.hardware.reconcile(bench.scan(), [replace(directive, cleaning=None, released=())])
    assert bench.scan().devices[0].users == ("process",)


def test_a_card_without_a_reset_is_not_called_clean(bench, scrub):
    reset_file(bench).unlink()
    bench.start(hardware={"reset_drivers": "gpu"})
    bench.reconcile(bench.dirty())
    assert bench.reports[0][2] == f"the kernel knows no way to reset {GPU}"
    assert not reset_file(bench).exists()


def test_a_driver_may_bring_its_own_reset(bench, scrub):
    resets = []

    class Resetting(GpuDriver):
        def reset(self, root, device, handle):
            resets.append((root, handle.address))

    bench.classes = {"gpu": Resetting}
    bench.start(hardware={"reset_drivers": "gpu"})
    assert bench.scan().devices[0].cleaning == "erase"
    bench.reconcile(bench.dirty())
    assert (resets, reset_file(bench).read_text()) == ([(bench.tree.path, GPU)], "")


def test_the_command_runs_once_however_often_it_is_asked_for(bench, scrub, tools):
    directive = bench.dirty()
    for _ in range(5):
        bench.ask(directive)
    wait_until(lambda: tools.calls)
    assert (len(job_threads()), bench.reports) == (1, [])
    scrub.exit_with(0)
    bench.wait_until_idle()
    # From a pass that was answered just before the report, when the next tenant may have the card.
    bench.reconcile(directive)
    assert tools.calls == [f"scrub --all $(a b) {GPU}"]
    assert set(bench.reports) == {(directive.uuid, TOKEN, None)}
    assert reset_file(bench).read_text() == ""

    bench.reconcile(bench.dirty("the next"))
    assert len(tools.calls) == 2


def test_a_failure_is_reported_and_can_be_tried_again(bench, scrub):
    directive = bench.dirty()
    for status in (3, 0):
        scrub.exit_with(status)
        bench.reconcile(directive)
    assert [error for *_, error in bench.reports] == ["scrub exited with 3: so it goes", None]


def test_a_command_that_hangs_has_failed(bench, scrub):
    bench.start(hardware={"clean_timeout": 0.1, **scrub.sections["hardware"]})
    bench.reconcile(bench.dirty())
    assert bench.reports[0][2] == "scrub did not finish in 0.1 s"


def test_a_lost_report_is_repeated_without_cleaning_again(bench, scrub, tools, monkeypatch):
    attempts = []

    def cleaned(*arguments):
        attempts.append(arguments)
        if len(attempts) < 3:
            raise Unavailable("the conductor is down")

    monkeypatch.setattr(bench, "cleaned", cleaned)
    scrub.exit_with(0)
    bench.reconcile(bench.dirty())
    assert (len(attempts), len(tools.calls), bench.wakes) == (3, 1, 1)


def test_turning_cleaning_off_does_not_call_a_dirty_card_clean(bench, scrub):
    bench.start()
    bench.reconcile(bench.dirty())
    assert "this work is off on this host" in bench.reports[0][2]


@pytest.fixture
def described(bench, scrub):
    """Fields that the GPU's driver reports from now on. The command and the reset are both on."""
    fields = {}

    class Described(GpuDriver):
        def discover(self, machine):
            return (replace(device, **fields) for device in super().discover(machine))

    bench.classes = {"gpu": Described}
    bench.start(hardware={"reset_drivers": "gpu", **scrub.sections["hardware"]})
    scrub.exit_with(0)
    return fields


MOUNTED = "the host has mounted it"


@pytest.mark.parametrize(
    ("had", "found", "refusal"),
    [
        ({}, {"identity": "144d:a808"}, "its identity is 144d:a808, not 10de:"),
        ({"serial": "A"}, {"serial": "B"}, "its serial is B, not A"),
        ({"handle": Handle("PCI", "0000:af:00.0")}, {}, "0000:af:00.0 is not a part of"),
        ({"handle": Handle("PCI", f"../devices/{GPU}")}, {}, "is not a part of"),
        ({"serial": "A"}, {"serial": None}, None),
        ({}, {"withheld": "MIG partitions it"}, None),
    ],
)
def test_only_the_tenants_card_is_cleaned(bench, described, tools, had, found, refusal):
    scan, directive = bench.scan(), bench.dirty(**had)
    # After the pass, so that only the writer's own scan shows it.
    described.update(found)
    bench.hardware.reconcile(scan, [directive])
    bench.wait_until_idle()
    [(*_, error)] = bench.reports
    if refusal:
        assert refusal in error
    assert (error is None, len(tools.calls), reset_file(bench).read_text()) == (
        (False, 0, "") if refusal else (True, 1, "1")
    )


@pytest.mark.parametrize(
    "had",
    [{}, {"serial": "A"}, {"instance": "", "identity": ""}, {"serial": "A", "ordered": True}],
    ids=["no serial", "the same serial", "no record", "ordered"],
)
def test_what_the_host_uses_waits_whatever_its_serial(bench, described, tools, had):
    scan, directive = bench.scan(), bench.dirty(**had)
    described.update(host_use=MOUNTED, serial="A")
    bench.hardware.reconcile(scan, [directive])
    assert MOUNTED in bench.waits_for()
    assert (tools.calls, reset_file(bench).read_text(), bench.reports) == ([], "", [])
    del described["host_use"]
    bench.wait_until_idle()
    assert bench.reports == [(directive.uuid, TOKEN, None)]


def test_a_card_that_the_host_takes_during_the_command_is_not_reset(bench, described, scrub, tools):
    described["serial"] = "A"
    scrub.exit_with(None)
    bench.ask(bench.dirty())
    wait_until(lambda: tools.calls)
    described["host_use"] = MOUNTED
    scrub.exit_with(0)
    assert MOUNTED in bench.waits_for()
    assert (reset_file(bench).read_text(), bench.reports) == ("", [])


@pytest.mark.parametrize("ordered", [False, True])
def test_a_card_that_no_guest_had_is_cleaned_only_on_an_order(bench, described, tools, ordered):
    bench.reconcile(bench.dirty(never_bound=True, ordered=ordered))
    assert (len(tools.calls), reset_file(bench).read_text()) == ((1, "1") if ordered else (0, ""))
    assert bench.reports[0][2] is None


def test_a_reset_that_is_not_ready_is_tried_again(bench, scrub):
    tries = []

    class Resetting(GpuDriver):
        def reset(self, root, device, handle):
            tries.append(handle)
            if len(tries) < 3:
                raise actions.NotReady("its service is down")

    bench.classes = {"gpu": Resetting}
    bench.start(hardware={"reset_drivers": "gpu"})
    bench.reconcile(bench.dirty())
    assert (len(tries), [error for *_, error in bench.reports]) == (3, [None])


KILLED_AGENT = """
import pickle, sys
from accel_agent.hardware.privileged.clean_order import Clean
from accel_agent.hardware.privileged.orders import LocalWriter
from accel_drivers.testing import make_scanner
settings, root, uses = pickle.load(sys.stdin.buffer)
LocalWriter(settings, root, lambda: make_scanner("", ["gpu"])).carry_out(Clean("gpu", uses))
"""


def test_a_command_that_outlives_its_agent_holds_up_binds_and_cleanings(bench, scrub, tools):
    dirty, settings = bench.dirty(), read_settings(bench.read_config(**scrub.sections))
    with subprocess.Popen([sys.executable, "-c", KILLED_AGENT], stdin=subprocess.PIPE) as agent:
        agent.stdin.write(pickle.dumps((settings, bench.tree.path, {dirty.key: dirty.released})))
        agent.stdin.close()
        wait_until(lambda: tools.calls)
        agent.kill()
    bind = bench.directive(bindings=(bench.binding(pending=TOKEN),))
    for _ in range(3):
        with pytest.raises(Conflict, match=r"earlier work on gpu_.* has not ended") as raised:
            bench.prepare(bind)
        assert raised.type is Conflict
    bench.ask(dirty)
    assert ("has not ended" in bench.waits_for(), len(tools.calls)) == (True, 1)
    scrub.exit_with(0)
    bench.wait_until_idle()
    assert (len(tools.calls), bench.prepare(bind)) == (2, False)


def test_a_card_is_not_clean_while_its_commands_child_runs(bench, scrub, tools):
    tool = tools.install("detach", f"{tools.directory}/scrub &")
    bench.start(hardware={"clean_command": f"gpu={tool}"})
    bench.ask(bench.dirty())
    assert ("still runs" in bench.waits_for(), bench.reports) == (True, [])
    scrub.exit_with(0)
    bench.wait_until_idle()
    assert ([error for *_, error in bench.reports], len(tools.calls)) == ([None], 2)


def test_a_card_swapped_during_the_command_is_not_reset(bench, described, scrub, tools):
    scrub.exit_with(None)
    bench.ask(bench.dirty())
    wait_until(lambda: tools.calls)
    described["identity"] = "144d:a808"
    scrub.exit_with(0)
    bench.wait_until_idle()
    assert "is not the card that the instance had" in bench.reports[0][2]
    assert reset_file(bench).read_text() == ""


def test_a_card_in_use_waits(bench, described, tools, caplog):
    scan, directive = bench.scan(), bench.dirty()
    described["in_use"] = "a process has it open"
    bench.hardware.reconcile(scan, [directive])
    wait_until(lambda: "a process has it open" in caplog.text)
    assert (tools.calls, bench.reports) == ([], [])
    described.clear()
    bench.wait_until_idle()
    assert bench.reports == [(directive.uuid, TOKEN, None)]


def test_the_pf_of_a_vf_is_not_its_to_reset(bench, scrub):
    bench.tree.add_gpu("0000:5e:00.0", "1002:740f", files={"reset": b""})
    bench.tree.add_vfs("0000:5e:00.0", 1, "1002:7410")
    bench.start(hardware={"reset_drivers": "gpu"})
    assert "0000:5e:00.0" in bench.scan().devices[1].aliases
    released = bench.binding(index=1, handle=Handle("PCI", "0000:5e:00.0"))
    bench.reconcile(bench.directive(1, cleaning=TOKEN, released=(released,)))
    assert "is not a part of" in bench.reports[0][2]


@pytest.mark.parametrize("record_is_lost", [False, True])
def test_a_card_used_whole_is_reset_after_a_switch_to_vgpus(bench, record_is_lost):
    bench.tree.add_vgpu_parent(GPU, files={"reset": b""})
    bench.start(hardware={"reset_drivers": "gpu"})
    directive = bench.dirty()
    bench.start(hardware={"reset_drivers": "gpu"}, gpu={"vgpu_types": f"{GPU}=nvidia-222"})
    bench.reconcile(bench.dirty(instance="") if record_is_lost else directive)
    assert (reset_file(bench).read_text(), bench.reports[0][2]) == ("1", None)


def test_doing_nothing_is_never_a_success(bench):
    bench.tree.add_vgpu_parent(GPU, files={"reset": b""})
    bench.start(hardware={"reset_drivers": "gpu"}, gpu={"vgpu_types": f"{GPU}=nvidia-222"})
    bench.reconcile(bench.dirty())
    bench.reconcile(bench.directive(cleaning="no units"))
    mdev, no_units = (error for *_, error in bench.reports)
    assert "an mdev cannot be reset" in mdev
    assert "no unit of" in no_units


def test_a_dirty_card_is_never_on_offer(cloud, scrub, tools):
    node, name = cloud.add_node(config=render_config(scrub.sections)), f"gpu_{GPU}"
    node.tree.add_gpu(GPU)
    node.keep_agent()
    node.sync()
    node.delete(node.boot(name))
    wait_until(lambda: tools.calls)
    assert node.claim(name) is None

    node.agent.stop()
    node.keep_agent()
    node.sync()
    assert (node.claim(name), len(tools.calls)) == (None, 1)

    scrub.exit_with(1)
    wait_until(lambda: not job_threads())
    node.sync()
    assert node.claim(name) is None
    assert "scrub exited with 1" in node.devices()[name].reasons()

    scrub.exit_with(0)
    cloud.operations.clear_device(node.devices()[name].uuid)
    wait_until(lambda: not job_threads())
    node.sync()
    assert node.claim(name)
