"""Drivers' own `prepare` and `release`, with directives that the test writes."""

import os
import signal
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from accel_agent.common.errors import Conflict, HardwareFailed
from accel_agent.hardware.privileged import hooks
from accel_agent.rpc.messages import Programming
from tests.hardware import acme
from tests.support.constants import OTHER_INSTANCE, TOKEN
from tests.support.processes import wait_until

FAULTS = {
    "raise": "ValueError: it broke",
    "exit": "SystemExit: 0",
    "vanish": "it exited with 0",
    "die": "it was killed by signal 9",
    "die with parent": "its process was killed",
}


@pytest.fixture
def start(bench):
    def start(bind_timeout=240, exclusions=(), **options):
        hardware = {"driver_work": "acme", **options}
        drivers = {name: {"exclude": address} for name, address in dict(exclusions).items()}
        bench.start(DEFAULT={"bind_timeout": bind_timeout}, hardware=hardware, **drivers)

    return start


@pytest.fixture(autouse=True)
def _chips(bench, start):
    bench.classes = {"acme": acme.AcmeDriver}
    acme.add_chip(bench.tree, "a", units=2)
    acme.add_chip(bench.tree, "b")
    start()


def bound(bench, index=0, **fields):
    return bench.directive(index, bindings=(bench.binding(index=index, **fields),))


def released(bench, index=0, **fields):
    return bench.directive(index, released=(bench.binding(index=index, **fields),))


def errors(bench):
    return {token: error for _, token, error in bench.reports}


def test_a_device_is_withheld_until_its_work_can_be_done(bench, start):
    assert bench.scan().devices[0].withheld is None
    bench.start()
    assert "add acme to [hardware] driver_work" in bench.scan().devices[0].withheld
    bench.classes = {"acme": acme.HooklessDriver}
    start()
    assert "lacks `prepare` or `release`" in bench.scan().devices[0].withheld


def test_an_instances_units_come_in_one_call_and_only_once(bench):
    assert bench.prepare(*(bound(bench, index, pending=TOKEN) for index in (0, 1)))
    bench.reconcile(bound(bench, 0), bound(bench, 1))
    for _ in range(2):
        bench.reconcile(released(bench, 0), released(bench, 1))
    assert acme.calls(bench.tree) == ["prepare a0 b0", "release a0 b0"]
    assert errors(bench) == {"a-0-0": None, "a-1-0": None}


def test_a_new_agent_prepares_each_instances_units_again(bench):
    units = bench.binding(), bench.binding(OTHER_INSTANCE, unit=1)
    for _ in range(2):
        bench.reconcile(bench.directive(bindings=units), bound(bench, 1))
    assert sorted(acme.calls(bench.tree)) == ["prepare a0 b0", "prepare a1"]


def test_a_failure_to_prepare_again_is_a_failed_attachment_until_it_works(bench):
    acme.script(bench.tree, "a", "prepare", "raise")
    bench.ask(bound(bench))
    failures = wait_until(bench.hardware.failed_attachments)
    assert "it broke" in failures["platform:a"]
    wait_until(lambda: len(acme.calls(bench.tree)) > 2)
    assert (bench.hardware.failed_attachments(), bench.wakes) == (failures, 1)
    acme.script(bench.tree, "a", "prepare", "succeed")
    bench.wait_until_idle()
    assert (bench.hardware.failed_attachments(), bench.wakes) == ({}, 2)


def test_a_unit_is_released_while_another_is_in_use(bench, start, tools):
    start(clean_command=f"acme={tools.install('scrub', f'cp {bench.tree.path}/calls $0.saw')}")
    other = bench.binding(OTHER_INSTANCE, unit=1, pending=TOKEN)
    bench.prepare(bench.directive(bindings=(other,)))
    acme.script(bench.tree, "a", "in_use", "a guest has it open")
    bench.reconcile(replace(released(bench), bindings=(replace(other, pending=None),)))
    assert (errors(bench), tools.calls) == ({"a-0-0": None}, ["scrub a0"])
    assert "release" in (tools.directory / "scrub.saw").read_text()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_prepare_is_a_failure_of_the_hardware(bench, fault):
    acme.script(bench.tree, "a", "prepare", fault)
    with pytest.raises(HardwareFailed, match=f"the acme driver failed to prepare: {FAULTS[fault]}"):
        bench.prepare(bound(bench, pending=TOKEN))


@pytest.mark.parametrize(("fault", "words"), [("refuse", "not today"), ("die", FAULTS["die"])])
def test_a_failed_release_is_reported_and_stops_no_other(bench, start, tools, fault, words):
    start(clean_command=f"acme={tools.install('scrub', '')}")
    acme.script(bench.tree, "a", "release", fault)
    bench.reconcile(released(bench), released(bench, 1, instance=OTHER_INSTANCE))
    assert words in errors(bench)["a-0-0"]
    assert (errors(bench)["b-1-0"], tools.calls) == (None, ["scrub b0"])


def test_a_swapped_card_is_left_out_of_the_release(bench):
    acme.script(bench.tree, "a", "serial", "new")
    bench.reconcile(released(bench, serial="old"), released(bench, 1))
    assert acme.calls(bench.tree) == ["release b0"]
    assert "its serial is new, not old" in errors(bench)["a-0-0"]
    assert errors(bench)["a-1-0"] is None


def test_a_refusal_fails_only_the_bind(bench):
    acme.script(bench.tree, "a", "prepare", "refuse")
    with pytest.raises(Conflict, match="refused to prepare: not today") as raised:
        bench.prepare(bound(bench, pending=TOKEN))
    assert (raised.type, acme.calls(bench.tree)) == (Conflict, ["prepare a0"])


@pytest.mark.parametrize("use", ["host_use", "in_use"])
def test_nothing_is_prepared_on_a_device_that_was_taken_since_the_claim(bench, use):
    acme.script(bench.tree, "a", "serial", "the same")
    acme.script(bench.tree, "a", use, "someone has it")
    with pytest.raises(Conflict, match="acme_a is withheld: someone has it"):
        bench.prepare(bound(bench, pending=TOKEN))
    assert acme.calls(bench.tree) == []


def test_a_device_out_of_sight_is_not_bound_unprepared(bench):
    directive = bound(bench, 1, pending=TOKEN)
    (bench.tree.path / acme.CHIPS / "b").rename(bench.tree.path / "gone")
    with pytest.raises(Conflict, match="acme_b is missing"):
        bench.prepare(directive)


@pytest.mark.parametrize(("release", "error"), [("succeed", Conflict), ("raise", HardwareFailed)])
def test_a_later_steps_refusal_releases_what_was_prepared(bench, release, error):
    bench.tree.add_fpga("0000:5e:00.0")
    acme.script(bench.tree, "a", "release", release)
    fpga = bench.directive(0, programming=Programming(token=TOKEN, function_id="1" * 32))
    with pytest.raises(Conflict, match="program_fpgas is off") as raised:
        bench.prepare(fpga, bound(bench, 1, pending=TOKEN))
    assert (raised.type, acme.calls(bench.tree)) == (error, ["prepare a0", "release a0"])


def test_a_failure_names_only_its_own_steps_devices_and_the_rest_is_undone(bench, start):
    bench.classes["other"] = acme.AcmeDriver
    start(driver_work="acme,other", exclusions={"acme": "b", "other": "a"})
    acme.script(bench.tree, "b", "prepare", "raise")
    sound, broken = (bound(bench, index, pending=TOKEN) for index in (0, 1))
    with pytest.raises(HardwareFailed, match="the other driver failed") as raised:
        bench.prepare(sound, broken)
    assert raised.value.devices == (broken.uuid,)
    assert acme.calls(bench.tree) == ["prepare a0", "prepare b0", "release a0"]


def test_work_that_is_not_ready_fails_only_a_bind_and_delays_a_release(bench):
    for method in ("prepare", "release"):
        acme.script(bench.tree, "a", method, "wait")
    with pytest.raises(Conflict, match="cannot prepare yet: its service is down") as raised:
        bench.prepare(bound(bench, pending=TOKEN))
    assert raised.type is Conflict
    bench.ask(released(bench))
    assert ("cannot release yet" in bench.waits_for(), bench.reports) == (True, [])
    acme.script(bench.tree, "a", "release", "succeed")
    bench.wait_until_idle()
    assert errors(bench) == {"a-0-0": None}


def test_a_device_that_the_host_uses_does_not_hold_up_the_instances_others(bench):
    acme.script(bench.tree, "a", "serial", "the same")
    acme.script(bench.tree, "a", "host_use", "the host has mounted it")
    bench.ask(released(bench), released(bench, 1))
    assert "the host has mounted it" in bench.waits_for()
    assert (acme.calls(bench.tree), errors(bench)) == (["release b0"], {"a-1-0": None})


def test_a_tenants_own_card_is_prepared_again_although_the_host_uses_a_part(bench):
    acme.script(bench.tree, "a", "serial", "the same")
    acme.script(bench.tree, "a", "host_use", "its port is up")
    bench.reconcile(bound(bench))
    assert (acme.calls(bench.tree), bench.hardware.failed_attachments()) == (["prepare a0"], {})


def test_a_hung_prepare_ends_with_the_bind(bench, start):
    start(bind_timeout=2)
    acme.script(bench.tree, "a", "prepare", "hang")
    with pytest.raises(HardwareFailed, match="it did not finish"):
        bench.prepare(bound(bench, pending=TOKEN))


@pytest.fixture
def slow_tool(bench, tools):
    """Has chip a's release run a tool that never ends. Gives its process once it runs."""
    pid = tools.directory / "pid"
    tool = tools.install("erase", f"echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 600")
    acme.script(bench.tree, "a", "release", f"run {tool}")

    def process():
        wait_until(pid.exists)
        return psutil.Process(int(pid.read_text()))

    return process


def test_a_killed_hook_takes_its_tools_along(bench, slow_tool):
    bench.ask(released(bench))
    tool = slow_tool()
    tool.parent().kill()
    bench.wait_until_idle()
    assert "killed by signal 9" in errors(bench)["a-0-0"]
    assert not Path(f"/proc/{tool.pid}").exists()


def test_no_second_hook_runs_while_a_hung_one_may_be_writing(
    bench, start, slow_tool, monkeypatch, caplog
):
    monkeypatch.setattr(hooks, "_EXIT_SECONDS", 0.1)
    start(clean_timeout=6)
    directive = released(bench)
    bench.ask(directive)
    tool = slow_tool()
    # As if the tool were stuck in the kernel: nothing can kill it for now.
    supervisor = tool.parent().ppid()
    os.kill(supervisor, signal.SIGSTOP)
    try:
        bench.wait_until_idle()
        assert "it did not finish in 6 s" in errors(bench)["a-0-0"]

        acme.script(bench.tree, "a", "release", "succeed")
        start()
        bench.ask(directive, released(bench, 1, instance=OTHER_INSTANCE))
        wait_until(lambda: "b-1-0" in errors(bench) and "has not ended" in caplog.text)
        assert acme.calls(bench.tree) == ["release a0", "release b0"]
    finally:
        os.kill(supervisor, signal.SIGCONT)
    bench.wait_until_idle()
    assert errors(bench) == {"a-0-0": None, "b-1-0": None}
    assert not tool.is_running()
