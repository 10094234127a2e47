import shutil

import pytest

from accel_drivers import ConfigError, Handle, retention
from accel_drivers.testing import check_contract, make_scanner, scan
from accel_drivers.testing.peripherals import add_interface, add_nic
from tests.drivers.helpers import by_address, offered, only, skipped, warnings

PF, OTHER = "0000:18:00.0", "0000:19:00.0"


def named(include=PF, networks=f"{PF}=physnet1"):
    return f"[nic]\ninclude = {include}\nphysical_networks = {networks}\n"


@pytest.mark.parametrize("include", [PF, "8086", "8086:158b", "8086:154c"])
def test_each_vf_of_a_pf_that_is_up_is_offered_with_its_network(tree, include):
    vfs = add_nic(tree, PF, vfs=3, up=True)
    found = scan(tree, named(include))
    assert offered(found) == vfs
    assert "SR-IOV is on" in skipped(found)[PF]
    assert not warnings(found)
    for vf, device in by_address(found).items():
        assert (device.name, device.kind, device.total) == (f"nic_{vf}", "NIC", 1)
        assert device.resource_class == "CUSTOM_NIC"
        assert device.traits == ("CUSTOM_PHYSNET1", "CUSTOM_VF")
        assert device.handles == (Handle("PCI", vf, physical_network="physnet1"),)
        assert not retention.keeps_data(device)


def test_a_pf_without_vfs_is_offered_whole_and_keeps_data(tree):
    add_nic(tree, PF)
    device = only(scan(tree, named(networks="18:00.0 = Provider-Net")))
    assert (device.unusable, device.traits) == (None, ("CUSTOM_PF", "CUSTOM_PF_PROVIDER_NET"))
    assert device.handles == (Handle("PCI", PF, physical_network="Provider-Net"),)
    assert retention.keeps_data(device)


def test_a_nic_without_a_network_is_withheld_with_the_line_to_add(tree):
    mapped, unmapped = (add_nic(tree, pf, vfs=1, up=True) for pf in (PF, OTHER))
    found = scan(tree, named("8086"))
    assert offered(found) == mapped
    device = by_address(found)[unmapped[0]]
    assert f"add {OTHER}=<network> to [nic] physical_networks" in device.withheld
    assert device.traits == ("CUSTOM_VF",)


def _enslave(tree, net):
    tree.link(net / "eth0/master", "sys/devices/virtual/net/bond0")


def _add_vlan(tree, net):
    tree.link(net / "eth0/upper_eth0.7", "sys/devices/virtual/net/eth0.7")


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (lambda tree, net: add_interface(tree, PF, "eth0", up=True), "eth0, which is up"),
        (lambda tree, net: tree.write(net / "eth0/flags", "0x11003"), "eth0, which is up"),
        (_enslave, "belongs to bond0"),
        (_add_vlan, "carries eth0.7"),
        (lambda tree, net: shutil.rmtree(tree.path / net / "eth0"), "another network namespace"),
    ],
    ids=["up", "up without a carrier", "in a bond", "under a VLAN", "in a container"],
)
@pytest.mark.parametrize("config", [named(), "[pci]\ninclude = 8086:158b"], ids=["nic", "pci"])
def test_the_hosts_own_nic_is_withheld(tree, config, use, reason):
    add_nic(tree, PF)
    assert offered(scan(tree, config)) == [PF]
    use(tree, tree.directory(PF) / "net")
    assert reason in only(scan(tree, config)).host_use


def test_the_vfs_of_a_pf_that_is_down_are_withheld_from_ports(tree):
    (vf,) = add_nic(tree, PF, vfs=1)
    assert "run `ip link set eth0 up`" in only(scan(tree, named())).withheld
    assert offered(scan(tree, f"[pci]\ninclude = {PF}")) == [vf]
    tree.set(PF, {"net/eth0/flags": "0x1003"})
    assert offered(scan(tree, named())) == [vf]
    shutil.rmtree(tree.path / tree.directory(PF) / "net/eth0")
    assert "network namespace" in only(scan(tree, named())).withheld


@pytest.mark.parametrize(
    ("under_pf", "name", "port", "switchdev"),
    [
        (True, "pf0vf0", None, True),
        (True, "ens1f0_0", None, True),
        (True, "eth5", "c1pf0vf0", True),
        (False, "eth5", "pf0vf0", True),
        (False, "eth5", "0", True),
        (False, "eth5", "pf1vf0", False),
        (True, "eth5", "p1", False),
    ],
)
def test_a_vf_in_switchdev_mode_needs_its_representor_plugged(
    tree, under_pf, name, port, switchdev
):
    (vf,) = add_nic(tree, PF, vfs=1, up=True)
    tree.set(PF, {"net/eth0/phys_switch_id": "aa", "net/eth0/phys_port_name": "p0"})
    other = f"{tree.directory(PF) if under_pf else 'sys/devices/virtual'}/net/{name}"
    tree.write(f"{other}/phys_switch_id", "aa")
    tree.write(f"{other}/phys_port_name", port or b"")
    for_flavors = f"[pci]\ninclude = {PF}"
    for config in (named(), for_flavors):
        assert (only(scan(tree, config)).unusable or "").count("switchdev") == switchdev
    tree.link(f"{other}/master", "sys/devices/virtual/net/br0")
    assert offered(scan(tree, for_flavors)) == [vf]
    assert bool(only(scan(tree, named())).withheld) == switchdev


def test_a_vf_that_the_host_uses_is_withheld_alone(tree):
    used, free, in_a_guest = add_nic(tree, PF, vfs=3, up=True)
    add_interface(tree, used, "eth0v0", up=True)
    shutil.rmtree(tree.path / tree.directory(in_a_guest) / "net")
    tree.bind(in_a_guest, "vfio-pci")
    found = scan(tree, named())
    assert offered(found) == [free, in_a_guest]
    assert "eth0v0" in by_address(found)[used].host_use
    assert "driver:iavf to NetworkManager's unmanaged-devices" in by_address(found)[used].host_use


def test_a_vendor_or_an_address_adds_only_nics(tree):
    add_nic(tree, PF)
    tree.add_pci(OTHER, "8086:0a54", "010802")
    assert list(by_address(scan(tree, named(f"8086, {OTHER}")))) == [PF]


def test_unless_included_a_nic_is_left_to_the_pci_driver(tree):
    vfs = add_nic(tree, PF, vfs=2)
    assert (scan(tree).devices, scan(tree).skipped) == ((), ())
    found = scan(tree, f"[pci]\ninclude = {PF}\n[nic]\nphysical_networks = {PF}=physnet1")
    assert [device.name for device in found.devices] == [f"pci_{vf}" for vf in vfs]
    assert f"{PF} is not the PF of a NIC that [nic] include names" in warnings(found)


def test_a_pf_is_not_offered_beside_its_vf(tree):
    (vf,) = add_nic(tree, PF, vfs=1)
    assert only(scan(tree, named(vf) + f"[pci]\ninclude = {PF}, 8086")).name == f"nic_{vf}"


def test_a_network_that_is_mapped_to_a_vf_is_reported(tree):
    (vf,) = add_nic(tree, PF, vfs=1)
    found = scan(tree, named(networks=f"{vf}=physnet1"))
    assert not offered(found)
    assert f"{vf} is not the PF" in warnings(found)


@pytest.mark.parametrize(
    ("networks", "message"),
    [
        ("physnet1:eth2", "is not a pair"),
        (f"physnet1={PF}", "is not an address"),
        (f"{PF}=one, {PF}=two", "has two values"),
        (f"{PF}=phys-net, {OTHER}=PHYS_NET", "would share the trait CUSTOM_PHYS_NET"),
        (f"{PF}=pf", "would share the trait CUSTOM_PF"),
        (f"{PF}=a, {OTHER}=pf-a", "would share the trait CUSTOM_PF_A"),
        (f"{PF}=accel_managed", "reserved"),
        (f"{PF}=網", "not the name of a physical network"),
    ],
)
def test_a_bad_mapping_is_refused(networks, message):
    with pytest.raises(ConfigError, match=message):
        make_scanner(named(networks=networks))


def test_it_keeps_the_contract(tree):
    add_nic(tree, PF, vfs=2, up=True)
    add_nic(tree, OTHER)
    _enslave(tree, tree.directory(OTHER) / "net")
    found = check_contract(make_scanner(named("8086"), ["nic"]), tree, rounds=150)
    assert (len(found.devices), len(offered(found))) == (3, 2)
