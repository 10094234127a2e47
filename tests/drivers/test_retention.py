"""Which devices keep a guest's data."""

import dataclasses

import pytest

from accel_agent.cli.discover import as_json, as_text
from accel_drivers import ConfigError, Device, Driver, Handle, retention
from accel_drivers.testing import scan
from tests.drivers.helpers import by_address, only, warnings

CARD = "0000:3b:00.0"
CONSUMER = "10de:2684"


def keeps_data(tree, config=""):
    """The answer, which must also follow from a device as release 1.0 reports it."""
    device = only(scan(tree, config))
    keeps = retention.keeps_data(device)
    assert retention.keeps_data(dataclasses.replace(device, keeps_data=None)) is keeps
    return keeps


@pytest.mark.parametrize(
    ("ids", "pci_class", "keeps"),
    [
        ("10de:1eb8", "0302", False),  # T4
        ("10de:26b5", "0302", False),  # L40
        ("10de:233b", "0302", False),  # H200 NVL
        ("1002:75a3", "1200", False),  # MI355X
        ("8086:0bd6", "0380", False),  # Max 1550
        ("1d0f:7264", "0880", False),  # Inferentia2
        (CONSUMER, "0300", True),
        ("10de:3fff", "0302", True),
        ("1002:6929", "0300", True),  # S7150
        ("1002:74a0", "1200", True),  # MI300A
        ("8086:4680", "0300", True),  # Integrated
        ("8086:09c4", "1200", True),  # An FPGA
        ("8086:4940", "0b40", True),  # QuickAssist
        ("1da3:1020", "1200", True),  # Gaudi2
    ],
)
def test_built_in_pci_devices(tree, ids, pci_class, keeps):
    tree.add_pci(CARD, ids, pci_class)
    assert keeps_data(tree) is keeps


@pytest.mark.parametrize("driver", ["pci", "gpu", "fpga", "inferentia"])
def test_an_included_drive_keeps_data_under_any_driver(tree, driver):
    tree.add_pci(CARD, "8086:0a54", "010802")
    assert keeps_data(tree, f"[{driver}]\ninclude = 8086:0a54") is True


def test_a_data_centre_gpus_vf_returns_at_once(tree):
    tree.add_vfs(tree.add_gpu(CARD, "1002:74a1", pci_class="1200"), 1, "1002:74b5")
    assert keeps_data(tree) is False


@pytest.mark.parametrize(
    ("vendor", "attributes", "handle", "keeps"),
    [
        ("8086", {"vgpu_type": "i915-GVTg_V5_4"}, "MDEV", False),  # As release 1.0 scanned it.
        ("10de", {}, "MDEV", False),  # As it was imported from Cyborg.
        ("10de", {}, "PCI", True),
    ],
)
def test_a_stored_card_without_the_field(vendor, attributes, handle, keeps):
    names = {"driver": "gpu", "bus": "pci", "kind": "GPU", "resource_class": "VGPU"}
    ids = {"address": CARD, "vendor_id": vendor, "product_id": "3fff"}
    device = Device(**names, **ids, attributes=attributes, handles=(Handle(handle, CARD),))
    assert retention.keeps_data(device) is keeps


def test_a_vgpu_returns_at_once_whatever_its_card_and_class(tree):
    tree.add_vgpu_parent(CARD, ids="10de:13bd")  # An M10, which has no ECC.
    assert keeps_data(tree, "[gpu]\nresource_classes = 10de=VGPU") is True
    config = f"[gpu]\nvgpu_types = {CARD}=nvidia-222\nresource_classes = 10de=CUSTOM_SLICE"
    assert keeps_data(tree, config) is False


@pytest.mark.parametrize(
    ("ids", "config", "keeps"),
    [
        ("1a6e:089a", "", False),
        ("18d1:9302", "", False),
        ("03e7:f63b", "", False),
        ("0781:5581", "include = 0781", True),
        ("1234:0001", "models = mine=1234:0001", True),
        ("10de:1eb8", "include = 10de", True),  # A T4's IDs mean nothing on USB.
    ],
)
def test_usb_devices(tree, ids, config, keeps):
    tree.add_usb("1-1", ids)
    assert keeps_data(tree, f"[usb]\n{config}") is keeps


@pytest.mark.parametrize(
    ("files", "keeps"),
    [
        ({"drm/card0/dev": "226:0", "ras/features": "feature mask: 0x3fff"}, False),
        ({"drm/card0/dev": "226:0", "ras/features": "feature mask: 0x3ffe"}, True),
        ({"drm/card0/dev": "226:0"}, True),
        ({}, None),  # amdgpu is still starting, as it does when a guest gives the card back.
    ],
)
def test_amdgpu_tells_whether_memory_ecc_is_on(tree, files, keeps):
    tree.add_gpu(CARD, "1002:73a1", driver="amdgpu", files=files)
    assert only(scan(tree)).keeps_data is keeps


@pytest.mark.parametrize(("said", "keeps"), [(None, True), (True, True), (False, False)])
def test_a_plug_ins_device_keeps_data_unless_it_says_otherwise(tree, said, keeps):
    class Odd(Driver):
        def discover(self, machine):
            yield Device(
                driver="odd",
                bus="pci",
                address=CARD,
                kind="GPU",
                vendor_id="1234",
                product_id="0001",
                resource_class="VGPU",
                handles=(Handle("MDEV", CARD, "odd-1"),),
                keeps_data=said,
                reuse_uncleaned=True,
            )

    device = only(scan(tree, drivers={"odd": Odd}))
    assert device.keeps_data is said
    assert (retention.keeps_data(device), device.reuse_uncleaned) == (keeps, False)
    assert only(scan(tree, "[odd]\nreuse_uncleaned = 1234", {"odd": Odd})).reuse_uncleaned


def test_reuse_uncleaned_takes_selectors_and_discover_shows_the_result(tree):
    held, reused = (tree.add_gpu(f"0000:0{bus}:00.0", CONSUMER) for bus in (1, 2))
    t4 = tree.add_gpu("0000:03:00.0")
    found = scan(tree, "[gpu]\nreuse_uncleaned = 02:00.0, 1002")
    assert [a for a, device in by_address(found).items() if device.reuse_uncleaned] == [reused]
    assert warnings(found) == "[gpu] reuse_uncleaned: 1002 matches nothing"
    assert [device["keeps_data"] for device in as_json(found)["devices"]] == [True, True, False]
    header, *rows = as_text(found).splitlines()[:4]
    column = slice(header.index("KEEPS DATA"), header.index("HEALTH"))
    shown = {row.split()[0].removeprefix("gpu_"): row[column].strip() for row in rows}
    assert shown == {held: "yes", reused: "yes, reused", t4: "no"}
    with pytest.raises(ConfigError, match=r"\[gpu\] reuse_uncleaned: 'true' is not a selector"):
        scan(tree, "[gpu]\nreuse_uncleaned = true")
