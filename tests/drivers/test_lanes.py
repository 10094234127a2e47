"""A PCIe link that runs on fewer lanes than both of its ends allow."""

import pytest

from accel_drivers import Sysfs, open_root
from accel_drivers.scanning.capture import capture
from accel_drivers.testing import make_scanner, scan
from tests.drivers.helpers import by_address, only

CARD, PORT = "0000:3b:00.0", "0000:00:01.0"


def widths(current, most):
    return {"current_link_width": current, "max_link_width": most}


def add_behind_switch(tree, ids, slot_lanes, **options):
    """A card with a switch on board, whose own link is inside the chip."""
    upstream, downstream, vendor = "0000:39:00.0", "0000:3a:00.0", ids[:4]
    tree.add_pci(upstream, f"{vendor}:1478", "0604", port=PORT, files=widths(slot_lanes, 16))
    tree.add_pci(downstream, f"{vendor}:1479", "0604", port=upstream, files=widths(1, 1))
    tree.add_gpu(CARD, ids, pci_class="0300", port=downstream, files=widths(1, 1), **options)
    tree.set(PORT, widths(slot_lanes, 16))


@pytest.mark.parametrize(
    ("current", "card", "port", "said"),
    [
        (4, 16, 16, "x4, although both ends allow x16"),
        (4, 16, 8, "x4, although both ends allow x8"),
        (16, 16, 16, None),
        (8, 16, 8, None),
        (8, 8, 16, None),
        (0, 16, 16, None),
        (63, 255, 255, None),
        (4, 255, 16, None),
        (4, 16, "garbled", None),
    ],
)
def test_a_link_is_judged_by_both_of_its_ends(tree, current, card, port, said):
    speeds = {"current_link_speed": "2.5 GT/s PCIe", "max_link_speed": "16.0 GT/s PCIe"}
    tree.add_gpu(CARD, port=PORT, files=widths(current, card) | speeds)
    tree.set(PORT, widths(current, port))
    device = only(scan(tree))
    assert (device.narrow_link, device.unusable) == (bool(said), None)
    assert [said in warning for warning in device.warnings] == [True] * bool(said)


@pytest.mark.parametrize("ids", ["8086:09c4", "1d0f:7064", "1da3:1020"])
def test_every_driver_sees_it_and_so_does_a_capture(tree, tmp_path, ids):
    tree.add_pci(CARD, ids, port=PORT, files=widths(2, 8))
    tree.set(PORT, widths(2, 16))
    found = capture(make_scanner(), tree.path, tmp_path / "c.tgz")
    assert only(found).narrow_link
    with open_root(tmp_path / "c.tgz") as root:
        assert scan(root) == found


def test_a_card_with_no_port_in_sight_is_not_judged(tree):
    tree.add_gpu(CARD, files=widths(8, 16))
    assert not only(scan(tree)).narrow_link


def test_vfs_have_their_pfs_link(tree):
    tree.add_pci(CARD, "8086:4940", "0b40", port=PORT, files=widths(4, 16))
    tree.set(PORT, widths(4, 16))
    for vf in tree.add_vfs(CARD, 2, "8086:4941"):
        tree.set(vf, widths(0, 16))
    assert [device.narrow_link for device in by_address(scan(tree)).values()] == [True, True]


@pytest.mark.parametrize("ids", ["1002:744c", "8086:e20b"])
@pytest.mark.parametrize("lanes", [4, 16])
def test_a_card_with_its_own_switch_is_judged_at_the_slot(tree, ids, lanes):
    add_behind_switch(tree, ids, lanes)
    assert [PORT in warning for warning in only(scan(tree)).warnings] == [True] * (lanes == 4)


@pytest.mark.parametrize(
    ("driver", "files", "narrow"),
    [
        ("amdgpu", {"pp_dpm_pcie": "0: 2.5GT/s, x1 78Mhz *\n1: 16.0GT/s, x16 623Mhz"}, False),
        ("amdgpu", {"pp_dpm_pcie": "0: 2.5GT/s, x1 78Mhz *\n1: 16.0GT/s, x1 623Mhz"}, True),
        ("vfio-pci", {"enable": 1}, False),
    ],
)
def test_a_radeon_that_saves_power_is_not_degraded(tree, driver, files, narrow):
    add_behind_switch(tree, "1002:744c", 1, driver=driver)
    tree.set(CARD, files)
    assert only(scan(tree)).narrow_link == narrow


def test_a_sleeping_card_is_not_woken_and_keeps_its_description(tree):
    class Watched(Sysfs):
        def data(self, path, *limit):
            read.append(path)
            return super().data(path, *limit)

    tree.add_gpu(CARD, port=PORT, files=widths(16, 16))
    tree.set(PORT, widths(16, 16))
    awake, read = scan(tree), []
    tree.set(CARD, {"power/runtime_status": "suspended", "current_link_width": 1})
    assert make_scanner().read(Watched(tree.path)) == awake
    assert not [path for path in read if "link_width" in path]
