import shutil

import pytest

from accel_drivers.testing import FUNCTION_ID, INTERFACE_ID, scan
from tests.drivers.helpers import as_conductor_sees, only, skipped

CARD, USER = "0000:5e:00.0", "0000:5e:00.1"
REGION = f"CUSTOM_FPGA_REGION_INTEL_{INTERFACE_ID.upper()}"
FUNCTION = f"CUSTOM_FPGA_FUNCTION_ID_INTEL_{FUNCTION_ID.upper()}"


def test_another_function_changes_a_trait_and_not_the_identity(tree):
    tree.add_fpga(CARD)
    before = only(scan(tree))
    tree.set_function(CARD, "AB" * 16)
    after = only(scan(tree))
    assert (after.key, after.identity) == (before.key, before.identity)
    assert set(before.traits) ^ set(after.traits) == {FUNCTION, FUNCTION[:-32] + "AB" * 16}
    assert after.attributes["function_id"] == "ab" * 16


@pytest.mark.parametrize(
    ("interface_file", "function_file"),
    [
        (None, "fpga_region/region2/dfl-port.1/afu_id"),
        (
            "fpga/intel-fpga-dev.0/intel-fpga-fme.0/pr/interface_id",
            "fpga/intel-fpga-dev.1/intel-fpga-port.1/afu_id",
        ),
    ],
)
def test_with_sriov_the_vf_is_attached_and_the_pf_gives_the_interface(
    tree, interface_file, function_file
):
    tree.add_fpga(CARD, interface_id=None if interface_file else INTERFACE_ID, function_id=None)
    tree.set(CARD, {interface_file: INTERFACE_ID} if interface_file else {})
    (vf,) = tree.add_vfs(CARD, 1, "8086:09c5")
    tree.set(vf, {function_file: FUNCTION_ID})
    found = scan(tree)
    card = only(found)
    assert (card.address, card.total, [h.address for h in card.handles]) == (CARD, 1, [vf])
    assert {REGION, FUNCTION} <= set(card.traits)
    assert list(skipped(found)) == [vf]


def test_a_card_under_vfio_is_still_a_card(tree):
    tree.add_fpga(CARD)
    identity = only(scan(tree)).identity
    shutil.rmtree(tree.path / tree.directory(CARD) / "fpga_region")
    tree.bind(CARD, "vfio-pci")
    card = only(scan(tree))
    assert (card.identity, card.unusable) == (identity, None)


def test_an_alveo_pair_is_one_device_with_cyborgs_traits(tree):
    tree.add_alveo(CARD, function_id="d8424dc4-a4a3-c413-f89e-433683f9040b")
    card = only(scan(tree))
    assert (card.address, card.handles[0].address, card.unusable) == (CARD, USER, None)
    assert {
        "CUSTOM_FPGA_XILINX",
        "CUSTOM_FPGA_PRODUCT_ID_5004",
        "CUSTOM_FPGA_SHELL_XILINX_U250_GEN3X16_XDMA_SHELL_3_1",
        FUNCTION.replace("INTEL", "XILINX"),
    } <= set(card.traits)
    assert not scan(tree, "[fpga]\nexclude = 10ee:5005").devices
    tree.set(USER, {"ready": "0x0"})
    assert "not ready" in only(scan(tree)).unusable


@pytest.mark.parametrize(
    ("products", "user"),
    [
        (["5004", "5005"], USER),
        (["5005", "5004"], CARD),
        (["5005"], CARD),
        (["7000", "7002"], USER),
    ],
)
def test_the_user_function_is_found_without_a_driver(tree, products, user):
    for address, product in zip((CARD, USER), products, strict=False):
        tree.add_pci(address, f"10ee:{product}")
    assert only(scan(tree)).handles[0].address == user


def test_a_factory_image_is_the_same_card_withheld(tree):
    tree.add_pci(CARD, "10ee:d004")
    golden = only(scan(tree))
    tree.remove(CARD)
    tree.add_alveo(CARD)
    assert "factory image" in golden.withheld
    assert only(scan(tree)).identity == golden.identity


def test_a_custom_design_needs_include(tree):
    tree.add_pci(CARD, "10ee:9028", "0580", driver="xdma")
    assert "[fpga] include" in skipped(scan(tree))[CARD]
    assert only(scan(tree, "[fpga]\ninclude = 10ee:9028")).resource_class == "FPGA"


def test_inspur_has_cyborgs_traits(tree):
    tree.add_pci(CARD, "1bd4:a115")
    assert only(scan(tree)).traits == ("CUSTOM_FPGA_INSPUR", "CUSTOM_FPGA_PRODUCT_ID_A115")


@pytest.mark.parametrize(
    ("manager", "ids", "application"),
    [("0000:00:1e.0", "1d0f:1041", "0000:00:1d.0"), ("0000:34:00.1", "1d0f:9248", "0000:34:00.0")],
)
def test_an_aws_fpga_is_one_device_while_images_load(tree, manager, ids, application):
    tree.add_pci(manager, ids, "0580")
    empty = only(scan(tree))
    assert "image loads" in empty.withheld
    for image_ids in ("1d0f:1042", "1d0f:f001", "10ee:9028", "abcd:1234"):
        tree.add_pci(application, image_ids, "1200")
        card = only(scan(tree))
        assert as_conductor_sees(card) == as_conductor_sees(empty)
        assert (card.unusable, card.handles[0].address) == (None, application)
        assert card.reenumerates
        tree.remove(application)


def test_an_aws_application_function_alone_keeps_its_identity(tree):
    tree.add_pci(CARD, "1d0f:1042", "0580")
    cleared = only(scan(tree))
    tree.set(CARD, {"device": "0xf001"})
    assert as_conductor_sees(only(scan(tree))) == as_conductor_sees(cleared)
