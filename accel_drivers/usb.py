"""The USB bus, with addresses that name a socket rather than a bus number."""

import re
from dataclasses import dataclass

from accel_drivers import pci
from accel_drivers.errors import CannotLook
from accel_drivers.selection import pci_address
from accel_drivers.sysfs import Sysfs

DEVICES = "sys/bus/usb/devices"
#: Ends the address of a USB 3 port whose USB 2 half is unknown.
UNPAIRED = "-ss"

_CHAIN = r"\d{1,3}(?:\.\d{1,3}){0,7}"
# A port's directory lies in its hub's interface: 1-3:1.0/1-3-port2, or 1-0:1.0/port2 on old
# kernels.
_PORT = re.compile(rf"(?:^|/)\d+-({_CHAIN}):\d+\.\d+/[^/]*port(\d{{1,3}})$", re.ASCII)
_PORT_NAME = re.compile(rf"(?:^|/)(?:usb\d+|\d+-({_CHAIN}))-port(\d{{1,3}})$", re.ASCII)
_NUMBERED_AT_PROBE = re.compile(r".*\.\d+\.auto|xhci-hcd\.\d+")
_ADDRESS = re.compile(rf"(?:usb[:_])?(.+?)-({_CHAIN}(?:{UNPAIRED})?)", re.ASCII | re.IGNORECASE)
_UDEV_PATH = re.compile(rf"(?:pci|platform)-(.+)-usb(?:v[12])?-0:({_CHAIN})", re.ASCII)


@dataclass(frozen=True)
class UsbDevice:
    #: The kernel's name, such as `2-1.4`.
    name: str
    #: `<controller>-<ports>`, or None if the controller is unknown.
    address: str | None
    #: `vendor:product`, or None if they cannot be read.
    ids: str | None
    is_hub: bool
    path: str | None
    warnings: tuple[str, ...]

    @property
    def directory(self) -> str:
        return f"{DEVICES}/{self.name}"


def devices(sysfs: Sysfs) -> list[UsbDevice]:
    """Everything that is plugged in, without root hubs."""
    try:
        names = sysfs.listing(DEVICES, rf"\d{{1,4}}-{_CHAIN}")
    except FileNotFoundError:
        return []
    except OSError as error:
        raise CannotLook(f"cannot list {DEVICES}: {error.strerror}") from None
    return [_read(sysfs, name) for name in names]


def parse_address(text: str) -> str:
    """An address as `UsbDevice.address` has it, or ValueError."""
    found = _UDEV_PATH.fullmatch(text) or _ADDRESS.fullmatch(text)
    if not found or found[1].isdigit():
        raise ValueError(
            "write the controller and ports as `accel discover` shows them, such as "
            "0000:00:14.0-3.1 (bus numbers change between boots)"
        )
    try:
        return f"{pci_address(found[1])}-{found[2].lower()}"
    except ValueError:
        return f"{found[1]}-{found[2].lower()}"


def _read(sysfs: Sysfs, name: str) -> UsbDevice:
    directory = f"{DEVICES}/{name}"
    bus, _, chain = name.partition("-")
    vendor, product = sysfs.hex(f"{directory}/idVendor"), sysfs.hex(f"{directory}/idProduct")
    warnings = []
    if _on_usb3_side(sysfs, bus, directory):
        paired = _peer_chain(sysfs, directory, bus, chain)
        chain = paired or chain + UNPAIRED
        if not paired:
            warnings.append("its port has no peer link, so at USB 2 speed it gets another address")
    above = _above_root_hub(sysfs, directory, bus)
    stable = list(above)
    while stable and _NUMBERED_AT_PROBE.fullmatch(stable[-1]):
        stable.pop()
    if above and (not stable or stable[-1] in ("platform", "devices", "..")):
        stable = above
        warnings.append("its controller is numbered in probe order, so a reboot may rename it")
    controller = re.sub(r"[^!-?A-~]", ".", stable[-1])[:100] if stable else None
    path = pci.physical_path(stable) if re.fullmatch(pci.ADDRESS, controller or "") else controller
    return UsbDevice(
        name=name,
        address=f"{controller}-{chain}" if controller else None,
        ids=f"{vendor}:{product}" if vendor and product else None,
        is_hub=sysfs.hex(f"{directory}/bDeviceClass", 2) == "09",
        path=f"{path}/usb/{chain}" if path else None,
        warnings=tuple(warnings),
    )


def _above_root_hub(sysfs: Sysfs, directory: str, bus: str) -> list[str]:
    for link in (directory, f"{DEVICES}/usb{bus}"):
        components = (sysfs.link(link) or "").split("/")
        if f"usb{bus}" in components:
            return components[: len(components) - 1 - components[::-1].index(f"usb{bus}")]
    return []


def _on_usb3_side(sysfs: Sysfs, bus: str, directory: str) -> bool:
    # A USB 3 root hub and everything below it run at 5000 Mb/s or more, and nothing else does.
    root_hub = f"{DEVICES}/usb{bus}"
    return (
        any((sysfs.number(f"{node}/speed") or 0) >= 5000 for node in (directory, root_hub))
        or sysfs.hex(f"{root_hub}/idProduct") == "0003"
        or sysfs.hex(f"{root_hub}/bDeviceProtocol", 2) == "03"
    )


def _peer_chain(sysfs: Sysfs, directory: str, bus: str, chain: str) -> str | None:
    """The port chain of the same socket on the USB 2 side."""
    above, _, number = chain.rpartition(".")
    hub = f"{bus}-{above}" if above else f"usb{bus}"
    by_name = f"{DEVICES}/{hub}/{bus}-{above or 0}:1.0/{hub}-port{number}"
    peer = sysfs.link(f"{directory}/port/peer") or sysfs.link(f"{by_name}/peer") or ""
    found = _PORT_NAME.search(peer) or _PORT.search(peer)
    if not found:
        return None
    return found[2] if found[1] in (None, "0") else f"{found[1]}.{found[2]}"
