import pytest

from accel_drivers import retention
from accel_drivers.testing import scan
from tests.drivers.helpers import as_conductor_sees, by_address, offered, only, skipped

AT = "0000:00:14.0-"


@pytest.mark.parametrize("include", ["", "1a6e:089a", "18d1:9302", "1a6e", f"usb:{AT}1"])
def test_an_edge_tpu_is_one_device_through_its_firmware_load(tree, include):
    tree.add_edge_tpu("2-1")
    before = only(scan(tree, f"[usb]\ninclude = {include}"))
    tree.flip_firmware("2-1")
    after = only(scan(tree, f"[usb]\ninclude = {include}"))
    assert as_conductor_sees(after) == as_conductor_sees(before)
    assert (before.product_id, after.product_id, after.reenumerates) == ("089a", "9302", True)
    assert after.attributes["devnum"] != before.attributes["devnum"]


def test_excluding_either_id_excludes_both(tree):
    tree.add_edge_tpu(running=True)
    assert "excluded" in skipped(scan(tree, "[usb]\nexclude = 1a6e:089a"))[f"{AT}1"]


def test_bus_numbers_do_not_matter(tree):
    tree.add_usb_controller("0000:05:00.3", buses=(1, 2))
    tree.add_usb_controller("0000:00:14.0", buses=(3, 4))
    tree.add_edge_tpu("1-2")
    tree.add_edge_tpu("3-2")
    assert offered(scan(tree)) == [f"{AT}2", "0000:05:00.3-2"]


def test_a_myriad_boots_onto_a_peer_port_with_another_number(tree):
    tree.add_usb_controller(peers={5: 1})
    tree.add_usb("1-5", "03e7:2485", files={"serial": "03e72485"})
    waiting = only(scan(tree))
    tree.add_usb("2-1", "03e7:f63b", files={"serial": "14442C10D13EABCE00"})
    assert "1-5 and 2-1" in only(scan(tree)).withheld
    tree.remove("1-5")
    running = only(scan(tree))
    assert as_conductor_sees(running) == as_conductor_sees(waiting)
    assert (running.address, running.resource_class) == (f"{AT}5", "CUSTOM_MYRIAD")


def test_both_halves_of_a_hub_give_one_address(tree):
    tree.add_usb_controller(peers={6: 2})
    tree.add_usb("1-6", "05e3:0610", hub=True)
    tree.add_usb("2-2", "05e3:0626", hub=True)
    tree.pair_ports("1-6.3", "2-2.3")
    tree.add_edge_tpu("2-2.3")
    assert offered(scan(tree, "[usb]\ninclude = 1a6e, 05e3")) == [f"{AT}6.3"]


def test_old_port_names(tree):
    tree.add_usb_controller(peers={})
    hub = tree.directory("usb1") / "1-0:1.0/port4"
    tree.link(tree.directory(tree.add_edge_tpu("2-1")) / "x", hub)
    tree.link(tree.directory("usb2") / "2-0:1.0/usb2-port1/peer", hub)
    assert offered(scan(tree)) == [f"{AT}4"]


def test_without_peers_equal_port_numbers_stay_two_addresses(tree):
    tree.add_usb_controller(peers={})
    tree.add_edge_tpu("1-1")
    tree.add_edge_tpu("2-1")
    assert offered(scan(tree)) == [f"{AT}1", f"{AT}1-ss"]
    assert offered(scan(tree, "[usb]\ninclude = 00:14.0-1-SS")) == [f"{AT}1-ss"]


@pytest.mark.parametrize(
    ("controller", "name", "warns"),
    [
        ("soc@0/fe200000.usb/xhci-hcd.2.auto", "fe200000.usb", False),
        ("axi/1f00200000.usb/xhci-hcd.0", "1f00200000.usb", False),
        ("soc/usb@7000", "usb.7000", False),
        ("dummy_hcd.0", "dummy_hcd.0", False),
        ("xhci-hcd.0.auto", "xhci-hcd.0.auto", True),
    ],
)
def test_controllers_that_are_not_pci(tree, controller, name, warns):
    tree.add_usb_controller(controller)
    tree.add_edge_tpu("2-3")
    stick = only(scan(tree, f"[usb]\ninclude = {name}-3"))
    assert (stick.key, bool(stick.warnings)) == (f"usb:{name}-3", warns)


def test_absent_and_repeated_serials(tree):
    for port, serial in enumerate(["same", "same", "own", None], 1):
        tree.add_usb(f"1-{port}", "3231:0100", files={"serial": serial} if serial else {})
    assert [device.serial for device in scan(tree).devices] == [None, None, "own", None]


def test_an_operator_declares_boot_and_running_ids(tree):
    config = "[usb]\nmodels = my-npu = 1234:0001 + 0x1234:0x2"
    tree.add_usb("1-1", "1234:0001")
    assert not scan(tree).devices
    before = only(scan(tree, config))
    tree.set("1-1", {"idProduct": "0002"})
    assert as_conductor_sees(only(scan(tree, config))) == as_conductor_sees(before)
    assert (before.resource_class, before.traits) == ("CUSTOM_USB", ("CUSTOM_USB_MY_NPU",))


@pytest.mark.parametrize(
    ("first", "second", "models"),
    [
        ("3231:0200", "3231:0720", ""),
        ("3231:0200", "3231:0720", "kneron_kl720=3231:0720"),
        ("3231:0200", "3231:0720", "mine=3231:0720"),
        ("3231:0200", "3231:0721", "Kneron-KL720=3231:0721"),
        ("3231:0200", "3231:0721", "mine=3231:0200+3231:0721"),
        ("1a6e:089a", "18d1:9303", "edge_tpu=18d1:9303"),
    ],
)
def test_more_ids_of_a_built_in_model(tree, first, second, models):
    for name, ids in (("1-1", first), ("1-2", second)):
        tree.add_usb(name, ids)
    sticks = scan(tree, f"[usb]\nmodels = {models}").devices
    ((identity, _, traits, keeps_data),) = {
        (stick.identity, stick.resource_class, stick.traits, retention.keeps_data(stick))
        for stick in sticks
    }
    assert (len(sticks), identity, keeps_data) == (2, first, False)
    assert {"CUSTOM_USB_KNERON_KL720", "CUSTOM_USB_EDGE_TPU"} & set(traits)
    assert ("CUSTOM_USB_MINE" in traits) == ("mine" in models)


def test_newer_and_unknown_kneron_models(tree):
    tree.add_usb("1-1", "3231:0732")
    tree.add_usb("1-2", "3231:0999")
    found = scan(tree)
    assert (only(found).model, retention.keeps_data(only(found))) == ("Kneron KL730", True)
    assert "add 3231:0999 to [usb] models" in skipped(found)[f"{AT}2"]


def test_what_the_host_uses_or_refuses_is_withheld(tree):
    for name, driver in [("1-1", "usb-storage"), ("1-2", "usbfs")]:
        tree.add_usb(name, "1234:0001")
        tree.link(tree.directory(name) / f"{name}:1.0/driver", f"sys/bus/usb/drivers/{driver}")
    tree.add_usb("1-3", "1234:0001", files={"authorized": 0})
    stick, claimed, refused = by_address(scan(tree, "[usb]\ninclude = 1234")).values()
    assert "usb-storage" in stick.host_use
    assert (claimed.unusable, refused.withheld) == (None, "the host has not authorized it")
    assert offered(scan(tree, "[usb]\ninclude = pci-0000:00:14.0-usb-0:1")) == [f"{AT}1"]
