"""Which NVSwitches go to a guest that takes all GPUs of an HGX board."""

import pytest

from accel_drivers import Board
from accel_drivers.testing import Tree, check_contract, make_scanner, scan
from tests.drivers.helpers import by_address, warnings
from tests.support import captures

GPUS = tuple(f"0000:{bus:02x}:00.0" for bus in range(0x10, 0x18))
SWITCHES = tuple(f"0000:{bus:02x}:00.0" for bus in range(5, 9))
BOARD = Board(GPUS, SWITCHES)
PID_FILE = "run/nvidia-fabricmanager/nv-fabricmanager.pid"


@pytest.fixture
def hgx(tree):
    for address in GPUS:
        tree.add_gpu(address, "10de:2330", driver="nouveau")
    for address in SWITCHES:
        tree.add_pci(address, "10de:22a3", "0680", driver="nvidia-nvswitch")
    return tree


def boards(found):
    return {device.board for device in by_address(found).values() if device.driver == "gpu"}


def open_through_vfio(tree, addresses):
    for address in addresses:
        tree.bind(address, "vfio-pci")
        tree.set(address, {"enable": 1})


def test_the_board_is_the_same_while_a_guest_has_it_and_in_a_capture(hgx):
    found = check_contract(make_scanner(), hgx, rounds=20)
    assert (boards(found), warnings(found)) == ({BOARD}, "")
    open_through_vfio(hgx, GPUS + SWITCHES)
    hgx.write(PID_FILE, 4242)
    assert boards(scan(hgx)) == {BOARD}


def test_a_real_dgx_a100(tmp_path):
    found = scan(captures.unpack("pci/dgx-a100", tmp_path / "root"))
    (board,) = boards(found)
    assert (board.devices, len(board.functions)) == (tuple(by_address(found)), 6)


@pytest.mark.parametrize("ids", ["10de:2331", "10de:1eb8"])
def test_a_pcie_card_is_not_on_the_board_and_fills_no_gap(hgx, ids):
    card = hgx.add_gpu("0000:80:00.0", ids)
    devices = by_address(scan(hgx))
    assert (devices[card].board, devices[GPUS[0]].board) == (None, BOARD)
    hgx.remove(GPUS[3])
    found = scan(hgx)
    assert boards(found) == {None}
    assert "they connect 8 GPUs" in warnings(found)


def test_gpus_that_are_not_offered_whole_still_count(hgx):
    hgx.set_responding(GPUS[1], False)
    hgx.add_mdev_type(hgx.add_vfs(GPUS[2], 2)[0], "nvidia-1", "H100-80C", 1)
    devices = by_address(scan(hgx, f"[gpu]\nexclude = {GPUS[0]}\nvgpu_types = {GPUS[2]}=nvidia-1"))
    assert [device.board for device in devices.values()] == [BOARD, None, *[BOARD] * 5]


@pytest.mark.parametrize(
    ("gpus", "switches", "whole"), [(16, 12, True), (16, 11, True), (8, 12, False), (16, 6, False)]
)
def test_two_boards_are_one_fabric(tree, gpus, switches, whole):
    board = Board(
        tuple(tree.add_gpu(f"0000:{0x10 + n:02x}:00.0", "10de:1db8") for n in range(gpus)),
        tuple(tree.add_pci(f"0000:6{n:x}:00.0", "10de:1ac2", "0680") for n in range(switches)),
    )
    found = scan(tree)
    assert boards(found) == {board if whole else None}
    assert ("lacks 1 of its NVSwitches" in warnings(found)) == (switches == 11)


@pytest.mark.parametrize(
    ("gpu", "switch"),
    [("10de:1db8", "10de:1ac2"), ("10de:20b2", "10de:1af1"), ("10de:20bd", "10de:1af1")],
)
@pytest.mark.parametrize("option", ["pool = true", "pool = 10de", "shapes = {}=A100-10C"])
def test_an_older_board_goes_whole_whatever_the_options_say(tree, gpu, switch, option):
    board = Board(
        tuple(tree.add_gpu(address, gpu) for address in GPUS),
        tuple(tree.add_pci(f"0000:6{n}:00.0", switch, "0680") for n in range(6)),
    )
    for number in range(9):
        tree.add_gpu(f"0000:8{number}:00.0")
    found = scan(tree, f"[gpu]\n{option.format(gpu)}", ["gpu"])
    on_board, beside = found.devices[:8], found.devices[8:]
    assert {(d.board, d.link, d.unusable) for d in on_board} == {(board, None, None)}
    assert all("all 8 GPUs, since this board cannot be pooled" in d.warnings[-1] for d in on_board)
    assert {(bool(d.link), d.warnings) for d in beside} == {("pool" in option, ())}
    assert "dead NVLinks" in warnings(found)


def test_a_board_that_is_not_pooled_says_what_a_guest_lacks(hgx, tmp_path):
    def said(tree, config=""):
        [warning] = {" ".join(device.warnings) for device in scan(tree, config, ["gpu"]).devices}
        return warning

    assert "no NVLink" in said(hgx)
    assert "ask for all 8 GPUs, or pool the GPUs" in said(hgx)
    assert said(hgx, "[gpu]\npool = true") == ""
    hgx.write(PID_FILE, 4242)
    b200 = Tree(tmp_path / "b200")
    b200.add_gpu(GPUS[0], "10de:2901")
    assert said(hgx) == said(b200)
    assert said(b200).startswith("a guest on this GPU board gets no NVSwitch")


def shares_a_group_with_a_nic(tree):
    tree.remove(SWITCHES[0])
    tree.add_pci(SWITCHES[0], "10de:22a3", "0680", iommu_group=7)
    tree.add_pci("0000:90:00.0", "15b3:1021", "0200", iommu_group=7)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda tree: tree.write(PID_FILE, 4242), "Fabric Manager"),
        (
            lambda tree: tree.link(
                "run/systemd/units/invocation:nvidia-fabricmanager.service", "x"
            ),
            "Fabric Manager",
        ),
        (lambda tree: open_through_vfio(tree, (*SWITCHES, GPUS[0])), "open through VFIO"),
        (lambda tree: tree.set_responding(SWITCHES[1], False), "fallen off the bus"),
        (shares_a_group_with_a_nic, "IOMMU group 7"),
        (lambda tree: tree.add_pci("0000:09:00.0", "10de:3fff", "0680"), "not known"),
    ],
)
def test_switches_that_no_guest_can_have(hgx, change, said):
    change(hgx)
    found = scan(hgx)
    assert boards(found) == {None}
    assert said in warnings(found)


@pytest.mark.parametrize("selector", ["10de:22a3", SWITCHES[2]])
def test_a_switch_that_is_offered_by_itself_goes_with_no_board(hgx, selector):
    found = scan(hgx, f"[pci]\ninclude = {selector}")
    assert (boards(found), by_address(found)[SWITCHES[2]].driver) == ({None}, "pci")


def test_the_switches_may_share_a_group(hgx):
    for address in SWITCHES:
        hgx.remove(address)
        hgx.add_pci(address, "10de:22a3", "0680", driver="nvidia-nvswitch", iommu_group=7)
    assert boards(scan(hgx)) == {BOARD}


@pytest.mark.parametrize("selector", ["10de:22a3", SWITCHES[2]])
def test_the_operator_can_keep_the_switches(hgx, selector):
    found = scan(hgx, f"[gpu]\nexclude = {selector}")
    assert (boards(found), warnings(found)) == ({None}, "")
