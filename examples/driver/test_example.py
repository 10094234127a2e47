from accel_driver_example import DEVICES, ExampleDriver

from accel_drivers.testing import Tree, check_contract, make_scanner


def test_npus_are_found_and_the_contract_is_kept(tmp_path):
    tree = Tree(tmp_path)
    tree.write(f"{DEVICES}/fdab0000.npu/status", "ready")
    tree.write(f"{DEVICES}/fdac0000.npu/status", "fused-off")

    scanner = make_scanner("[example]\nshares = 3", {"example": ExampleDriver})
    scan = check_contract(scanner, tree)

    assert [(d.key, d.total) for d in scan.devices] == [("platform:fdab0000.npu", 3)]
    assert [s.key for s in scan.skipped] == ["platform:fdac0000.npu"]
