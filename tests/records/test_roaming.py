"""A bound USB device that re-enumerates at a port that the kernel does not pair with its own."""

from dataclasses import replace

import pytest

from accel_agent.hardware.libvirt import connection
from accel_agent.records import roaming
from accel_drivers.actions import usb_numbers
from accel_drivers.model import Device, Handle
from accel_drivers.testing import scan
from tests.hardware.libvirt_stand_in import Libvirt
from tests.support import as_nova
from tests.support.hosts import holds
from tests.support.rows import BOUND, device
from tests.support.steps import node_with, restart_agent, settle

COLD, BOOTED = "03e7:2485", "03e7:f63b"
HOME = "usb_0000:00:14.0-1.2"


def stick(address, ids=COLD, identity=COLD):
    vendor, product = ids.split(":")
    return Device(
        driver="usb",
        bus="usb",
        kind="AICHIP",
        resource_class="CUSTOM_MYRIAD",
        address=address,
        vendor_id=vendor,
        product_id=product,
        identity=identity,
        handles=(Handle("USB", address),),
        reenumerates=True,
    )


def record(spec, tenant=None):
    _, row = device(*[BOUND | {"instance_uuid": tenant}] * bool(tenant), spec=vars(spec))
    row.key, row.name = spec.key, spec.name
    return row


X, Y = stick("x", BOOTED), stick("y", BOOTED)


@pytest.mark.parametrize(
    ("records", "scanned", "followed", "recorded"),
    [
        ([(stick("a"), "one")], [X], {"a": "usb:x"}, "a"),
        ([(stick("a", BOOTED), "one")], [stick("x")], {"a": "usb:x"}, "a"),
        ([(stick("a"), "one"), (stick("b"), "one")], [X, Y], {"a": "usb:x", "b": "usb:y"}, "ab"),
        ([(stick("a"), "one"), (stick("b"), "two")], [X, stick("b")], {"a": "usb:x"}, "ab"),
        ([(stick("a"), "one"), (stick("b"), "two")], [X, Y], {}, ""),
        ([(stick("a"), "one"), (stick("b"), "two")], [X], {}, ""),
        ([(stick("a"), "one")], [X, Y], {}, ""),
        ([(stick("a"), "one")], [stick("x")], {}, "x"),
        ([(stick("a"), "one")], [replace(X, identity="1a6e:089a")], {}, "x"),
        ([(stick("a"), "one"), (X, None)], [X], {}, "x"),
        ([(stick("a"), None)], [X], {}, "x"),
    ],
    ids=[
        *("it boots", "it resets", "one guest's two", "one of two guests'"),
        *("two guests' at once", "either guest's", "either may be it"),
        *("just plugged in", "another model", "was there before", "not bound"),
    ],
)
def test_whose_a_device_at_a_new_address_is(records, scanned, followed, recorded):
    rows = [record(*each) for each in records]
    devices, left_out = roaming.follow(rows, {spec.key: spec for spec in scanned})
    assert {row.spec.address: row.seen_at for row in rows if row.seen_at} == followed
    assert sorted(spec.address for spec in devices.values()) == list(recorded)
    assert len(devices) + len(left_out) == len(scanned)


def test_a_myriad_that_boots_onto_an_unpaired_port_stays_its_guests(
    api, cloud, monkeypatch, eraser
):
    def add(tree):
        tree.add_usb_controller(peers={})
        tree.add_usb("1-1", "05e3:0610", hub=True)
        tree.add_usb("1-1.2", COLD)

    def replug(old, new, ids):
        node.tree.remove(old)
        node.sync()
        node.tree.add_usb(new, ids)
        settle(node)
        assert libvirt.usb() == {server.uuid: [usb_numbers(scan(node.tree).devices[0])]}
        assert (list(node.devices()), holds(node)) == ([HOME], {HOME: {"dirty"}})
        assert node.claim(HOME) is None

    libvirt = Libvirt()
    monkeypatch.setattr(connection, "_library", lambda: libvirt)
    options = f"libvirt_uri = qemu:///system\nclean_command = usb={eraser.path}"
    node = node_with(cloud, add, f"[hardware]\n{options}\n")
    profile = api.new_profile({"resources:CUSTOM_MYRIAD": 1})
    server = as_nova.boot(api, node, profile)
    libvirt.start(server.uuid)
    replug("1-1.2", "2-2", BOOTED)
    restart_agent(node, node.config)
    replug("2-2", "1-1.2", COLD)
    replug("1-1.2", "2-2", BOOTED)

    as_nova.delete(api, server)
    settle(node)
    assert (libvirt.usb(), node.offered()) == ({}, {HOME: 1})
    assert eraser.runs == 1
    server = as_nova.boot(api, node, profile)
    libvirt.start(server.uuid)
    settle(node)
    assert list(libvirt.usb()) == [server.uuid]
