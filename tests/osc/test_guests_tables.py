"""Whether and where a guest may move."""

from dataclasses import replace

import pytest
from osc_lib.exceptions import CommandError

from accel_agent.osc.moves import guests
from accel_agent.osc.moves.guests import Guest, Host, Mark, ServerGroup
from accel_drivers import retention
from accel_drivers.model import Device

ROOT = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
HOST = Host("one", "one.example", "gpu-1", ROOT, "east")
GUEST = Guest("id", "trainer", "ACTIVE", host="one", profile="t4")
CARD = {
    "name": "gpu@one",
    "stateful": False,
    "needs_manual_cleaning": False,
    "state": "withheld",
    "tags": {},
    "holds": {},
}
DRIVE = CARD | {"name": "nvme@one", "stateful": True}


def says(answer, words):
    return answer is None if words is None else words in (answer or "")


@pytest.mark.parametrize(
    ("changes", "devices", "unforced", "forced"),
    [
        ({}, [CARD], None, None),
        ({"status": "SHUTOFF"}, [CARD], None, None),
        ({"status": "SHELVED"}, [CARD], None, None),
        ({}, [CARD, DRIVE], "the data on nvme@one", None),
        ({"status": "SHELVED"}, [DRIVE], "the data on nvme@one", None),
        ({"ephemeral_gb": 20}, [DRIVE], "nvme@one and its ephemeral disk of 20 GB", None),
        ({"will_differ": True}, [CARD], "before it was changed", None),
        ({"will_differ": True, "status": "SHELVED"}, [CARD], None, None),
        ({"status": "PAUSED"}, [CARD], "its memory", None),
        ({"status": "RESCUE"}, [CARD], "unrescue", "unrescue"),
        ({"status": "ERROR"}, [CARD], "reboot --hard", "reboot --hard"),
        ({"status": "VERIFY_RESIZE"}, [CARD], "confirm or revert", "confirm or revert"),
        ({"status": "SHELVED_OFFLOADED"}, [], "server unshelve", "server unshelve"),
        ({"task": "image_uploading"}, [CARD], "image_uploading", "image_uploading"),
        ({"has_vtpm": True}, [CARD], "vTPM", "vTPM"),
        ({"profile": None}, [CARD], "from a port", "from a port"),
        ({"profile": None}, [], "server migrate", "server migrate"),
    ],
)
def test_which_guests_are_refused(changes, devices, unforced, forced):
    guest = replace(GUEST, **changes)
    assert says(guests.refusal(guest, HOST, devices, force=False), unforced)
    assert says(guests.refusal(guest, HOST, devices, force=True), forced)


def test_a_dead_hosts_guest_is_left_to_an_evacuation():
    assert "evacuate" in guests.refusal(GUEST, HOST._replace(up=False), [CARD], force=True)


@pytest.mark.parametrize(
    ("kind", "keeps_data", "pci_class", "stateful"),
    [
        ("NVME", True, "0108", True),
        ("PCI", False, "0104", True),
        ("USB", True, "", True),
        ("A_PLUG_INS_OWN", None, "", True),
        ("USB", False, "", False),
        ("GPU", True, "0300", False),
        ("FPGA", True, "1200", False),
    ],
)
def test_which_devices_store_a_guests_data(kind, keeps_data, pci_class, stateful):
    device = Device(
        driver="any",
        bus="pci",
        address="0000:3b:00.0",
        kind=kind,
        vendor_id="1234",
        product_id="5678",
        model="card",
        resource_class="CUSTOM_PCI",
        keeps_data=keeps_data,
        attributes={"pci_class": pci_class},
    )
    assert retention.is_stateful(device) is stateful


@pytest.mark.parametrize(
    ("host", "card", "why"),
    [
        ({}, {}, None),
        ({}, {"holds": {"dirty": ""}}, None),
        ({}, {"holds": {"tagged": ""}, "tags": {"drain": "", "move-id": ""}}, None),
        ({}, {"holds": {"tagged": ""}, "tags": {"drain": "", "rma": ""}}, "gpu@one is"),
        ({}, {"holds": {"fault": ""}}, "gpu@one is withheld"),
        ({}, {"needs_manual_cleaning": True}, "no cleaner"),
        ({"enabled": False}, {}, "nova-compute on one is disabled"),
    ],
)
def test_when_a_guest_could_not_return(host, card, why):
    assert says(guests.no_way_back(GUEST, HOST._replace(**host), [CARD | card]), why)


@pytest.mark.parametrize(
    ("zone", "host", "group", "why"),
    [
        (None, {}, None, None),
        ("east", {}, None, None),
        ("west", {}, None, "pinned to the zone west"),
        (None, {"up": False}, None, "is down"),
        (None, {"enabled": False}, None, "is disabled"),
        (None, {}, ("affinity", []), None),
        (None, {}, ("affinity", ["one"]), None),
        (None, {}, ("affinity", ["two"]), "with the other members"),
        (None, {}, ("anti-affinity", ["two"]), None),
        (None, {}, ("anti-affinity", ["one"]), "apart"),
        (None, {}, ("anti-affinity", ["one"], 2), None),
        (None, {}, ("soft-anti-affinity", ["one"]), None),
    ],
)
def test_which_hosts_suit_a_guest(zone, host, group, why):
    groups = [ServerGroup(*group)] if group else []
    assert says(guests.unsuitable(replace(GUEST, zone=zone), HOST._replace(**host), groups), why)


def test_a_resizable_guest_goes_only_to_a_host_with_our_driver():
    guest = Guest.of(server({"trait_accel0:CUSTOM_ACCEL_NOVA_DRIVER": "required"}), ())
    assert says(guests.unsuitable(guest, HOST, []), "accel.Driver")
    assert guests.unsuitable(guest, HOST._replace(has_our_driver=True), []) is None


HOSTS = [HOST, Host("ONE", "two.example", None, "b", ""), Host("three", "gpu-1", None, "c", "")]


@pytest.mark.parametrize(
    ("name", "root"), [("one", ROOT), ("ONE", "b"), (" One.Example ", ROOT), ("THREE", "c")]
)
def test_a_host_is_found_by_any_of_its_names(name, root):
    assert guests.host_named(name, HOSTS).root == root


@pytest.mark.parametrize(
    ("name", "error"),
    [("One", "several"), ("gpu-1", "several"), ("", "no compute"), ("\x1b[2J", r"'\\x1b\[2J'")],
)
def test_an_unknown_or_ambiguous_host_is_an_error(name, error):
    with pytest.raises(CommandError, match=error):
        guests.host_named(name, HOSTS)


def server(specs=(), **fields):
    return {
        "id": "id",
        "name": "trainer",
        "status": "ACTIVE",
        "tenant_id": "project",
        "OS-EXT-STS:task_state": None,
        "OS-EXT-SRV-ATTR:host": "one",
        "flavor": {"ram": 64, "ephemeral": 0, "extra_specs": dict(specs)},
        "image": "",
        "tags": [],
        "server_groups": [],
        "pinned_availability_zone": None,
    } | fields


@pytest.mark.parametrize(
    ("given", "field", "value"),
    [
        (server({"accel:device_profile": "t4"}), "profile", "t4"),
        (server({"accel_agent:profile": "t4"}), "profile", "t4"),
        (server({"hw:tpm_version": "2.0"}), "has_vtpm", True),
        (server(image={"properties": {"hw_tpm_version": "2.0"}}), "has_vtpm", True),
        (server({"trait:A": "required", "trait_accel0:B": "required"}), "required_traits", ("A",)),
        (server({"trait:A": "forbidden"}), "forbidden_traits", ("A",)),
        (server(tags=["web", Mark(ROOT, True).tag]), "mark", Mark(ROOT, True)),
        (server(tags=["accel-move:../x:stopped"]), "mark", None),
        (server(tags=[Mark("f" * 36, True).tag]), "mark", None),
        (server(status="SHELVED_OFFLOADED"), "busy", True),
    ],
)
def test_what_is_read_of_a_server(given, field, value):
    assert getattr(Guest.of(given, [ROOT]), field) == value
