"""What libvirt's domains mean for a scan. tests/vm has the real libvirt."""

import os
import sys
from dataclasses import replace

import pytest

from accel_agent.hardware.libvirt import connection, domains
from accel_agent.hardware.privileged import launcher
from accel_drivers.actions import usb_numbers
from accel_drivers.drivers.gpu import GpuDriver
from accel_drivers.model import Board, Device
from tests.hardware.libvirt_stand_in import pci_hostdev, usb_hostdev
from tests.support.constants import INSTANCE, LIBVIRT, OTHER_INSTANCE
from tests.support.processes import wait_until

GPU, OTHER_GPU = "0000:3b:00.0", "0000:af:00.0"
COMPANION, SWITCH = "0000:3c:00.0", "0000:c1:00.0"
NAMED = "the libvirt domain instance-a names it"


@pytest.fixture(autouse=True)
def _devices(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SOCKETS", tmp_path / "run")
    connection.SOCKETS.mkdir()
    bench.tree.add_gpu(GPU)
    bench.tree.add_pci("0000:3b:00.1", "10de:10f8", "040300")
    bench.tree.add_gpu(OTHER_GPU)
    bench.tree.add_edge_tpu()


@pytest.fixture
def by_default(monkeypatch):
    """The made-up tree counts as this machine, and has a plain file for libvirt's socket."""
    monkeypatch.setattr(launcher, "is_this_machine", lambda root: True)
    socket = connection.SOCKETS / "libvirt-sock-ro"
    socket.touch()
    return socket


def reasons(bench):
    """For the GPU, the other GPU and the Edge TPU."""
    return [device.unusable for device in bench.scan().devices]


@pytest.mark.parametrize(
    "element",
    [
        pci_hostdev(GPU),
        pci_hostdev("0000:3b:00.1"),
        pci_hostdev(GPU).replace("hostdev", "interface"),
    ],
)
def test_a_card_is_in_use_while_a_stopped_domain_names_any_function(bench, libvirt, element):
    libvirt.define(INSTANCE, element)
    bench.start(hardware=LIBVIRT)
    assert reasons(bench) == [NAMED, None, None]
    libvirt.domains.clear()
    assert reasons(bench) == [None, None, None]


@pytest.fixture
def on_a_board(bench, libvirt):
    """The first GPU has a companion that is none of its aliases, and both share a switch."""
    board = Board((GPU, OTHER_GPU), (SWITCH,))

    class Described(GpuDriver):
        def discover(self, machine):
            for each in super().discover(machine):
                companions = (COMPANION,) if each.key == f"pci:{GPU}" else ()
                is_device = isinstance(each, Device)
                yield replace(each, board=board, companions=companions) if is_device else each

    bench.classes = {"gpu": Described}
    bench.start(hardware=LIBVIRT)
    return board


def test_a_card_is_in_use_while_a_domain_names_its_companion(bench, libvirt, on_a_board):
    libvirt.define(INSTANCE, pci_hostdev(COMPANION))
    assert reasons(bench) == [NAMED, None, None]


@pytest.mark.parametrize(
    ("named", "in_use", "has_board"),
    [([SWITCH], [None, None], False), ([SWITCH, GPU, OTHER_GPU], [NAMED, NAMED], True)],
)
def test_switches_that_a_domain_has_without_their_cards_go_to_no_guest(
    bench, libvirt, on_a_board, named, in_use, has_board
):
    libvirt.define(INSTANCE, *map(pci_hostdev, named))
    gpus = bench.scan().devices[:2]
    assert [gpu.in_use for gpu in gpus] == in_use
    assert {gpu.board for gpu in gpus} == {on_a_board if has_board else None}


def test_a_running_domain_names_what_it_has_and_what_it_will_take(bench, libvirt):
    libvirt.define(INSTANCE, pci_hostdev(GPU), running=True)
    libvirt.domains[INSTANCE].live = [pci_hostdev(OTHER_GPU)]
    bench.start(hardware=LIBVIRT)
    assert reasons(bench) == [NAMED, NAMED, None]


def test_an_address_inside_the_guest_names_nothing(bench, libvirt):
    libvirt.define(INSTANCE, pci_hostdev(GPU).replace("<source>", "").replace("</source>", ""))
    bench.start(hardware=LIBVIRT)
    assert reasons(bench) == [None, None, None]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("<vendor id='0x18d1'/><product id='0x9302'/>", NAMED),
        ("<address bus='2' port='1'/>", NAMED),
        ("<vendor id='0x1a6e'/><product id='0x089a'/><address bus='2' device='99'/>", None),
    ],
)
def test_a_usb_device_is_named_in_several_ways(bench, libvirt, source, reason):
    bench.start(hardware=LIBVIRT)
    libvirt.define(INSTANCE, f"<hostdev type='usb'><source>{source}</source></hostdev>")
    assert reasons(bench)[2] == reason
    libvirt.define(INSTANCE, usb_hostdev(*usb_numbers(bench.scan().devices[2])))
    assert reasons(bench)[2] == NAMED


def test_only_an_event_that_affects_a_device_starts_a_pass(bench, libvirt):
    bench.start(hardware=LIBVIRT)
    bench.scan()
    for devices, wakes in (((), 0), ((pci_hostdev(GPU),), 1)):
        libvirt.define(INSTANCE, *devices)
        libvirt.notify(INSTANCE)
        bench.wait_until_idle()
        assert bench.wakes == wakes


@pytest.mark.parametrize("fault", ["down", "hung"])
def test_the_last_answer_stands_while_libvirt_gives_none(bench, libvirt, monkeypatch, fault):
    libvirt.define(INSTANCE, pci_hostdev(GPU))
    bench.start(hardware=LIBVIRT)
    before = bench.scan()
    monkeypatch.setattr(domains, "PASS_TIMEOUT", 0.05)
    libvirt.down = fault == "down"
    if fault == "hung":
        libvirt.answering.clear()
    libvirt.domains.clear()
    for _ in range(3):
        scan = bench.scan()
        assert scan.devices == before.devices
        assert bench.hardware.without_domain({INSTANCE, OTHER_INSTANCE}) == set()
    [warnings] = (verdict.warnings for verdict in scan.verdicts if verdict.driver == "gpu")
    assert "cannot tell which devices libvirt's domains name" in warnings[-1]

    libvirt.down = False
    libvirt.answering.set()
    wait_until(lambda: bench.wakes)
    assert reasons(bench) == [None, None, None]


def test_a_new_agent_opens_nothing_until_libvirt_has_answered(bench, libvirt):
    libvirt.down = True
    bench.start(hardware=LIBVIRT)
    assert all("has not answered since the agent started" in each for each in reasons(bench))
    libvirt.down = False
    wait_until(lambda: bench.wakes)
    assert reasons(bench) == [None, None, None]


def test_only_an_instance_with_no_domain_at_all_is_gone(bench, libvirt):
    libvirt.define(INSTANCE)
    bench.start(hardware=LIBVIRT)
    assert bench.hardware.without_domain({INSTANCE.upper(), OTHER_INSTANCE}) == {OTHER_INSTANCE}


def test_a_made_up_root_uses_libvirt_only_if_told_to(bench, libvirt):
    bench.start()
    assert "[hardware] libvirt_uri is not set" in reasons(bench)[2]
    assert (bench.hardware.without_domain({INSTANCE}), libvirt.opened) == (set(), [])


def test_a_real_machine_uses_the_system_libvirt(bench, libvirt, by_default):
    libvirt.define(INSTANCE, pci_hostdev(GPU))
    bench.start()
    assert (reasons(bench), set(libvirt.opened)) == ([NAMED, None, None], {"qemu:///system"})


def test_read_only_access_sees_domains_and_cannot_attach(bench, libvirt, by_default):
    libvirt.define(INSTANCE, pci_hostdev(GPU))
    libvirt.access = "read"
    bench.start()
    *gpus, stick = reasons(bench)
    assert gpus == [NAMED, None]
    assert "read-only: add the agent's user to the group libvirt" in stick


@pytest.mark.parametrize(
    ("lack", "words"),
    [("socket", "has no socket"), ("mode", "group libvirt"), ("polkit", "group libvirt")],
)
def test_without_libvirt_only_usb_is_withheld(bench, libvirt, by_default, monkeypatch, lack, words):
    if lack == "socket":
        by_default.unlink()
    elif lack == "mode":
        # The tests may run as root, whom no mode stops.
        access = os.access
        monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK and access(path, mode))
    else:
        libvirt.access = None
    bench.start()
    *gpus, stick = reasons(bench)
    assert (gpus, bench.hardware.without_domain({INSTANCE})) == ([None, None], set())
    assert words in stick


def test_a_missing_library_is_named(bench, by_default, monkeypatch):
    monkeypatch.setitem(sys.modules, "libvirt", None)
    bench.start()
    *gpus, stick = reasons(bench)
    assert gpus == [None, None]
    assert "install accel-agent[libvirt]" in stick


def test_a_stopped_daemon_is_not_taken_for_none(bench, libvirt, by_default):
    by_default.unlink()
    (connection.SOCKETS / "qemu").mkdir()
    bench.start()
    assert all("has not answered" in each for each in reasons(bench))
