"""What a PCI function's network interfaces say about it, and about its VFs."""

import re

from accel_drivers.pci import Bus, Function
from accel_drivers.sysfs import Sysfs

_IFF_UP = 1
_VIRTIO = "1af4"
#: A VF's representor has a port name such as pf0vf1. Drivers of before 2019 gave only the number.
_REPRESENTOR = re.compile(r"(?:(?:c\d{1,3})?pf(\d{1,3}))?vf\d+|\d+", re.ASCII)
_VIRTUAL_INTERFACES = "sys/devices/virtual/net"


def use_of(function: Function) -> str | None:
    """How the host uses the function's interfaces, in words that follow "the host uses it"."""
    sysfs = function.sysfs
    virtio = function.find(r"virtio\d+", "net") if function.vendor == _VIRTIO else []
    for directory in function.find("net") + virtio:
        # sysfs lists only the interfaces of our own network namespace.
        if not (names := sysfs.names(directory)):
            return "in another network namespace"
        for name in names:
            interface, used = f"{directory}/{name}", f"for the network interface {name}"
            if master := sysfs.link_name(f"{interface}/master"):
                return f"{used}, which belongs to {master}"
            if uppers := sysfs.names(interface, "upper_.+"):
                return f"{used}, which carries {uppers[0].removeprefix('upper_')}"
            if _is_up(sysfs, interface):
                return f"{used}, which is up; {_how_to_keep_down(function, name)}"
    return None


def _how_to_keep_down(function: Function, name: str) -> str:
    # A VF gets its interface anew after each guest, so `ip link set down` alone does not last.
    match = f"driver:{function.driver}" if function.physfn and function.driver else None
    return (
        f"if it is idle, run `ip link set {name} down`, and add "
        f"{match or f'interface-name:{name}'} to NetworkManager's unmanaged-devices"
    )


def why_down(bus: Bus, pf: Function) -> str | None:
    """Why libvirt cannot give a VF of this PF its MAC address and VLAN, which a port needs."""
    # A PF that a program drives, as with DPDK, has no interface. That program sets its VFs up.
    if pf.on_uio or not pf.find("net"):
        return None
    interfaces = pf.find("net", ".+")
    if not interfaces:
        return f"its PF {pf.address} is in a network namespace that libvirt cannot see into"
    if any(_is_up(pf.sysfs, interface) for interface in interfaces):
        return None
    name = interfaces[0].rpartition("/")[2]
    return (
        f"its PF {pf.address} is down, and libvirt refuses the VFs of such a PF; "
        f"run `ip link set {name} up`, and make the host do so at boot"
    )


def representors(bus: Bus, pf: Function) -> list[str]:
    """The host's interfaces that stand for the PF's VFs. There are some only in switchdev mode.

    A `phys_switch_id` alone does not show that mode, since ice and bnxt always give one.
    """
    sysfs = pf.sysfs
    own = pf.find("net", ".+")
    switches = {sysfs.text(f"{interface}/phys_switch_id") for interface in own} - {None}
    if not switches:
        return []
    found = []
    # Some drivers make representors without a parent device. Both ports of a card may then show
    # one switch ID, so the PF's number in the port name tells whose representor it is.
    for interface in own + sysfs.find(_VIRTUAL_INTERFACES, ".+"):
        if sysfs.text(f"{interface}/phys_switch_id") in switches:
            name = sysfs.text(f"{interface}/phys_port_name")
            port = _REPRESENTOR.fullmatch(name or interface.rpartition("/")[2])
            if interface in own:
                # Without port names, all but the uplink count. udev names the others after it, as
                # in ens1f0 and ens1f0_0, so it has the shortest name.
                counts = bool(port) or not (name or interface == min(own, key=len))
            else:
                counts = port is not None and port[1] in (None, pf.address[-1])
            if counts:
                found.append(interface)
    return found


def has_unplugged_representor(bus: Bus, pf: Function) -> bool:
    """Whether the PF is in switchdev mode, and some of its VFs are connected to no bridge."""
    return not all(pf.sysfs.link(f"{each}/master") for each in bus.once(representors, pf))


def switchdev_reason(pf: Function) -> str:
    return (
        f"its PF is in switchdev mode, where a VF has no traffic until its representor is plugged "
        f"in, which Nova does not do for an accelerator; run `devlink dev eswitch set "
        f"pci/{pf.address} mode legacy`"
    )


def _is_up(sysfs: Sysfs, interface: str) -> bool:
    # The kernel prints as many digits as the flags need.
    flags = re.fullmatch(r"0x[0-9a-f]{1,8}", sysfs.text(f"{interface}/flags") or "")
    is_set_up = bool(flags and int(flags[0], 16) & _IFF_UP)
    return is_set_up or sysfs.text(f"{interface}/operstate") == "up"
