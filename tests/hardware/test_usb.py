"""What the agent asks of libvirt. tests/vm has the real one, which needs a real USB bus."""

import random
from dataclasses import replace

import pytest

from accel_agent.common.errors import Conflict, Unavailable
from accel_agent.hardware.libvirt import domains
from accel_agent.hardware.libvirt.connection import Hypervisor
from accel_drivers.actions import usb_numbers
from tests.hardware.libvirt_stand_in import LibvirtError, usb_hostdev
from tests.support.constants import INSTANCE, LIBVIRT, OTHER_INSTANCE, TOKEN
from tests.support.processes import job_threads, wait_until

KEYBOARD = (1, 77)


@pytest.fixture
def guests(bench, libvirt):
    libvirt.start(INSTANCE)
    libvirt.start(OTHER_INSTANCE)
    bench.tree.add_edge_tpu()
    bench.start(hardware=LIBVIRT)
    return libvirt


@pytest.fixture
def bound(bench, guests):
    directive = bench.directive(bindings=(bench.binding(),))
    bench.reconcile(directive)
    return directive


def stick(bench):
    return usb_numbers(bench.scan().devices[0])


def test_without_libvirt_the_bind_fails_and_says_why(bench, guests):
    bench.start()
    with pytest.raises(Conflict, match=r"\[hardware\] libvirt_uri is not set"):
        bench.prepare(bench.directive(bindings=(bench.binding(pending=TOKEN),)))


def test_the_guest_keeps_the_stick_across_the_flip(bench, guests, bound):
    guests.domains[INSTANCE].live.insert(0, usb_hostdev(*KEYBOARD))
    bench.tree.flip_firmware()
    for _ in range(2):
        bench.reconcile(bound)
    assert guests.usb() == {INSTANCE: [KEYBOARD, stick(bench)]}
    assert guests.changes == ["attach", "detach", "attach"]

    bench.reconcile(replace(bound, bindings=()))
    assert guests.usb() == {INSTANCE: [KEYBOARD]}


@pytest.mark.parametrize("happened", ["stopped", "detached", "nothing"])
def test_a_detach_fails_only_if_the_guest_still_has_the_stick(guests, bound, happened):
    guest = guests.domains[INSTANCE]

    def detach(xml, flags):
        guest.live = {"stopped": None, "detached": [], "nothing": guest.live}[happened]
        raise LibvirtError("it cannot be detached")

    guest.detachDeviceFlags = detach
    hypervisor = Hypervisor(LIBVIRT["libvirt_uri"], lambda _: None)
    [hostdev] = hypervisor.domains()[INSTANCE].usb
    if happened == "nothing":
        with pytest.raises(Unavailable, match="it cannot be detached"):
            hypervisor.detach(hostdev)
    else:
        hypervisor.detach(hostdev)
        assert guests.usb() == {}


def test_a_restarted_guest_gets_it_back_without_a_pass(bench, guests, bound):
    guests.start(INSTANCE)
    guests.notify(OTHER_INSTANCE)
    bench.wait_until_idle()
    assert (bench.wakes, guests.usb()) == (0, {})
    guests.notify(INSTANCE)
    bench.wait_until_idle()
    assert (bench.wakes, guests.usb()) == (1, {INSTANCE: [stick(bench)]})


def test_a_mistake_in_a_selector_takes_nothing_from_the_guest(bench, guests, bound):
    bench.start(hardware=LIBVIRT, usb={"exclude": "1a6e"})
    assert bench.scan().devices == ()
    bench.reconcile(replace(bound, missing=True))
    assert guests.changes == ["attach"]


def test_a_lost_database_takes_nothing_from_the_guest(bench, guests, bound):
    bench.reconcile(replace(bound, bindings=(), awaits_release=True))
    assert guests.changes == ["attach"]


def test_what_replaced_the_stick_is_not_attached(bench, guests, bound):
    bench.tree.remove("2-1")
    bench.tree.add_usb("2-1", "03e7:2485", files={"devnum": 9})
    bench.reconcile(replace(bound, changed=True))
    assert guests.changes == ["attach"]


def test_a_bind_takes_the_stick_from_its_former_guest(bench, guests, bound):
    binding = bench.binding(OTHER_INSTANCE, pending=TOKEN)
    assert not bench.prepare(replace(bound, bindings=(binding,)))
    assert guests.usb() == {}


def test_a_stick_that_someone_else_attached_fails_the_bind_and_stays(bench, guests):
    guests.domains[OTHER_INSTANCE].live.append(usb_hostdev(*stick(bench)))
    with pytest.raises(Conflict, match="the libvirt domain instance-b names it"):
        bench.prepare(bench.directive(bindings=(bench.binding(pending=TOKEN),)))
    assert guests.changes == []


def test_a_hung_libvirt_holds_few_threads_and_no_pass(bench, guests, bound, monkeypatch):
    monkeypatch.setattr(domains, "PASS_TIMEOUT", 0.05)
    monkeypatch.setattr(domains, "WORK_TIMEOUT", 0.05)
    guests.answering.clear()
    for _ in range(10):
        bench.ask(bound)
    assert len(job_threads()) == 2
    with pytest.raises(Unavailable, match="libvirt does not answer"):
        bench.prepare(replace(bound, bindings=(bench.binding(pending=TOKEN),)))


def test_a_refused_attachment_is_reported_and_tried_again(bench, guests, caplog):
    def warnings():
        verdicts = bench.scan().verdicts
        return {each.driver: each.warnings for each in verdicts if each.warnings}

    guests.domains[OTHER_INSTANCE].live.append(usb_hostdev(*stick(bench)))
    bench.ask(bench.directive(bindings=(bench.binding(),)))
    wait_until(warnings)
    problem = f"{bench.directive().name}: libvirt says: it is in use"
    assert warnings() == {"usb": (f"cannot update the guests' USB devices: {problem}",)}
    assert problem in caplog.text
    assert bench.hardware.failed_attachments() == {
        bench.directive().key: "libvirt says: it is in use"
    }
    guests.start(OTHER_INSTANCE)
    bench.wait_until_idle()
    assert guests.usb() == {INSTANCE: [stick(bench)]}
    assert (warnings(), bench.hardware.failed_attachments()) == ({}, {})


def test_a_stick_without_a_number_stops_no_other(bench, guests):
    bench.tree.add_edge_tpu("2-2")
    bench.tree.set("2-1", {"devnum": b""})
    bench.ask(*(bench.directive(index, bindings=(bench.binding(),)) for index in (0, 1)))
    wait_until(guests.usb)
    assert guests.usb() == {INSTANCE: [usb_numbers(bench.scan().devices[1])]}


def test_after_any_history_only_the_holder_has_the_stick(bench, guests):
    rng, holder = random.Random(1), None
    for _ in range(80):
        instance = rng.choice([INSTANCE, OTHER_INSTANCE])
        match rng.choice(["flip", "bind", "bind", "unbind", "start", "start", "stop", "restart"]):
            case "flip":
                bench.tree.flip_firmware()
            case "bind":
                holder = instance
            case "unbind":
                holder = None
            case "start":
                guests.start(instance)
            case "stop":
                guests.domains.pop(instance, None)
            case "restart":
                bench.start(hardware=LIBVIRT)
        bench.reconcile(bench.directive(bindings=(bench.binding(holder),) if holder else ()))
        assert guests.usb() == ({holder: [stick(bench)]} if holder in guests.domains else {})


def test_a_guest_without_xhci_is_a_failed_attachment(bench, guests):
    guests.start(INSTANCE, "<controller type='usb' model='piix3-uhci'/>")
    directive = bench.directive(bindings=(bench.binding(),))
    for _ in range(2):
        bench.reconcile(directive)
    assert "no USB 3 (xHCI) controller" in bench.hardware.failed_attachments()[directive.key]
    assert bench.wakes == 1
    guests.define(INSTANCE)
    bench.reconcile(directive)
    assert (bench.hardware.failed_attachments(), bench.wakes) == ({}, 2)


def test_our_own_attachment_is_no_use_by_another(bench, guests, bound):
    assert guests.usb()
    assert bench.scan().devices[0].unusable is None


def test_without_guests_it_binds_and_libvirt_is_left_alone(bench, libvirt):
    bench.tree.add_edge_tpu()
    bench.start(guests=False, hardware=LIBVIRT)
    assert bench.scan().devices[0].unusable is None
    assert not bench.prepare(bench.directive(bindings=(bench.binding(pending=TOKEN),)))
    bench.reconcile(bench.directive(bindings=(bench.binding(),)))
    assert (bench.hardware.without_domain({INSTANCE}), libvirt.opened) == (set(), [])
