"""Functions that the host keeps, that manage other hardware, or that no guest could use."""

import pytest

from accel_drivers import catalog, retention
from accel_drivers.gpu_names import GPU_NAMES
from accel_drivers.testing import scan
from tests.drivers.helpers import by_address, offered, only, skipped

CARD = "0000:3b:00.0"
#: A driver, and the IDs and class of a card that it offers.
KINDS = [
    ("gpu", "1002:740f", "0380"),
    ("fpga", "8086:09c4", "1200"),
    ("inferentia", "1d0f:7064", "0880"),
    ("pci", "8086:0d5c", "1200"),
    ("pci", "8086:1572", "0200"),
    ("nic", "8086:1572", "0200"),
]


def look(tree, driver):
    networks = f"physical_networks = {CARD}=a" * (driver == "nic")
    return scan(tree, f"[{driver}]\ninclude = {CARD}\n{networks}", [driver])


@pytest.mark.parametrize("holder", ["uio_pci_generic", "igb_uio", "ifcvf"])
@pytest.mark.parametrize(("driver", "ids", "pci_class"), KINDS)
def test_a_function_that_a_program_of_the_host_drives_is_withheld(
    tree, driver, ids, pci_class, holder
):
    tree.add_pci(CARD, ids, pci_class)
    assert offered(look(tree, driver)) == [CARD]
    tree.bind(CARD, holder)
    assert f"through the driver {holder}" in only(look(tree, driver)).host_use


@pytest.mark.parametrize(
    ("holder", "usable"), [("igb_uio", True), ("pci-pf-stub", True), ("vfio-pci", False)]
)
@pytest.mark.parametrize(("driver", "ids", "pci_class"), [KINDS[0], *KINDS[3:]])
def test_vfs_need_a_token_only_if_their_pf_is_on_vfio(tree, driver, ids, pci_class, holder, usable):
    vfs = tree.add_vfs(tree.add_pci(CARD, ids, pci_class, driver=holder), 2)
    found = by_address(look(tree, driver))
    assert list(found) == vfs
    for vf in found.values():
        assert vf.unusable is None if usable else "VF token" in vf.withheld


def test_an_fpga_whose_guest_would_get_such_a_vf_is_withheld(tree):
    tree.add_vfs(tree.add_fpga(CARD, driver="vfio-pci"), 1, "8086:09c5")
    assert "VF token" in only(scan(tree)).withheld


@pytest.mark.parametrize(
    ("ids", "driver", "usable"),
    [
        ("10de:2941", "nvgrace_gpu_vfio_pci", False),
        ("10de:2342", "nvidia", False),
        ("10de:31c2", "vfio-pci", False),
        ("10de:3fff", "nvgrace_gpu_vfio_pci", False),
        ("10de:2901", "vfio-pci", True),
        ("8086:e211", "xe-vfio-pci", True),
    ],
)
def test_a_grace_superchips_gpu_is_withheld_under_any_driver(tree, ids, driver, usable):
    tree.record_answer("nvml", "{}")
    tree.add_gpu(CARD, ids, driver=driver)
    device = only(scan(tree))
    assert device.unusable is None if usable else "ACPI" in device.withheld


@pytest.mark.parametrize(
    ("driver", "include", "ids"),
    [
        ("pci", "15b3:1021", "15b3:1021"),
        ("pci", "15b3", "15b3:1023"),
        ("nic", "15b3:1021", "15b3:1021"),
    ],
)
def test_the_functions_that_manage_nvswitches_are_no_nics(tree, driver, include, ids):
    def add(bus, count, pci_class="0207"):
        return [tree.add_pci(f"0000:{bus}:00.{n}", ids, pci_class) for n in range(count)]

    def seen(named=include):
        return scan(tree, f"[{driver}]\ninclude = {named}", [driver])

    managers, nics = add("05", 4), [*add("18", 1), *add("19", 2), *add("1a", 4, "0200")]
    assert list(by_address(seen())) == managers + nics
    tree.add_gpu(CARD, "10de:2901")
    assert list(by_address(seen())) == nics
    assert all("NVSwitches" in skipped(seen())[address] for address in managers)
    assert list(by_address(seen(managers[0]))) == managers[:1]


@pytest.mark.parametrize(("ids", "include"), [("15b3:c2d5", "15b3"), ("10ee:5004", "")])
def test_a_management_function_is_a_device_only_if_named_exactly(tree, ids, include):
    tree.add_pci(CARD, ids)
    assert "manages its card" in skipped(scan(tree, f"[pci]\ninclude = {include}", ["pci"]))[CARD]
    assert offered(scan(tree, f"[pci]\ninclude = {ids}", ["pci"])) == [CARD]


@pytest.mark.parametrize(
    ("vendor", "products", "pci_class"),
    [
        ("10ee", "903f 913f 923f 933f", "0580"),
        ("10ee", "b048 b148", "1200"),
        ("10ee", "1234 1235", "0200"),
        ("10ee", "7000 7000", "1200"),
        ("1172", "0000 0001", "ff00"),
    ],
)
def test_a_design_without_a_management_function_goes_whole(tree, vendor, products, pci_class):
    functions = [
        tree.add_pci(f"{CARD[:-1]}{number}", f"{vendor}:{product}", pci_class)
        for number, product in enumerate(products.split())
    ]
    card = only(scan(tree, f"[fpga]\ninclude = {vendor}"))
    assert ([card.handles[0].address, *card.companions], card.unusable) == (functions, None)


def test_a_coral_that_a_process_owns_is_in_use(tree):
    tree.add_pci(CARD, "1ac1:089a", "0880", files={"apex/apex_0/is_device_owned": 0})
    assert offered(scan(tree)) == [CARD]
    tree.set(CARD, {"apex/apex_0/is_device_owned": 1})
    assert only(scan(tree)).users == ("process",)
    assert not offered(scan(tree))


@pytest.mark.parametrize(
    ("ids", "model"),
    [
        ("10de:2684", "NVIDIA GeForce RTX 4090"),
        ("10de:2230", "NVIDIA RTX A6000"),
        ("10de:1b06", "NVIDIA GeForce GTX 1080 Ti"),
        ("1002:7448", "AMD Radeon Pro W7900"),
        ("8086:e20b", "Intel Arc B580"),
    ],
)
def test_a_name_changes_nothing_else_about_a_gpu(tree, monkeypatch, ids, model):
    tree.add_gpu(CARD, ids, pci_class="0300")
    named = only(scan(tree))
    monkeypatch.delitem(GPU_NAMES, ids)
    assert named == only(scan(tree)).but(model=model)
    assert retention.keeps_data(named)


def test_no_desktop_name_replaces_that_of_a_data_centre_gpu():
    assert catalog.GPUS.items() <= GPU_NAMES.items()
