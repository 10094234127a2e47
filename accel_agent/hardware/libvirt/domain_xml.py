"""Read what a libvirt domain says about the host's devices, and write a USB hostdev."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from accel_drivers.model import Device

#: The start of the alias of each hostdev that the agent attaches. libvirt keeps only aliases that
#: begin with `ua-`.
OUR_ALIAS = "ua-accel-"
_XHCI_MODELS = ("qemu-xhci", "nec-xhci")


@dataclass(frozen=True)
class Hostdev:
    """A host's USB device in a running domain."""

    domain: str
    alias: str
    #: The USB bus and device number on the host. None if the XML names the device by port or IDs.
    numbers: tuple[int, int] | None


@dataclass(frozen=True)
class Domain:
    uuid: str
    name: str
    #: The host's devices that the domain has, or would take at its next start, as labels such as
    #: `pci:0000:3b:00.0`. The USB devices that the agent attached are left out.
    labels: frozenset[str]
    #: The labels of the devices that the domain has now. Empty unless it is running.
    attached: frozenset[str]
    #: A paused domain counts as running.
    running: bool
    has_xhci: bool
    usb: tuple[Hostdev, ...]


def read_domain(uuid: str, xml: str, definition: str, running: bool) -> Domain:
    """`xml` is the domain as it is now, and `definition` as it will be at its next start."""
    now = ElementTree.fromstring(xml)
    controllers = now.iterfind("devices/controller[@type='usb']")
    present = frozenset(_labels(now))
    return Domain(
        uuid=uuid,
        name=now.findtext("name", uuid),
        labels=present.union(_labels(ElementTree.fromstring(definition))),
        attached=present if running else frozenset(),
        running=running,
        has_xhci=any(controller.get("model") in _XHCI_MODELS for controller in controllers),
        usb=tuple(Hostdev(uuid, _alias(each), _numbers(each)) for each in _usb_hostdevs(now)),
    )


def labels_of(device: Device) -> set[str]:
    """Every way in which a domain can name the device or one of its functions."""
    if device.bus != "usb":
        handles = [handle.address for handle in device.handles if handle.is_function]
        return {device.key, *pci_labels((*device.aliases, *device.companions, *handles))}
    known = device.attributes
    ids = [f"{device.vendor_id}:{device.product_id}", *known.get("other_ids", "").split()]
    return {
        f"usb-number:{known.get('busnum')}-{known.get('devnum')}",
        f"usb-port:{known.get('sysfs_name')}",
        *(f"usb-ids:{each}" for each in ids),
    }


def pci_labels(addresses: Iterable[str]) -> set[str]:
    return {f"pci:{address}" for address in addresses}


def mdev_label(uuid: str) -> str:
    return f"mdev:{uuid.lower()}"


def hostdev_xml(hostdev: Hostdev) -> str:
    element = ElementTree.Element("hostdev", mode="subsystem", type="usb")
    # The device is optional, so a suspended guest resumes even if the USB numbers have changed.
    source = ElementTree.SubElement(element, "source", startupPolicy="optional")
    bus, device = hostdev.numbers or (0, 0)
    ElementTree.SubElement(source, "address", bus=str(bus), device=str(device))
    ElementTree.SubElement(element, "alias", name=hostdev.alias)
    return ElementTree.tostring(element, encoding="unicode")


def _labels(domain: ElementTree.Element) -> Iterator[str]:
    # A PCI function can appear as a hostdev, an interface or an NVMe disk. In each, libvirt writes
    # the parts of the address in hex.
    for address in domain.iterfind("devices/*/source/address[@slot]"):
        parts = (int(address.get(name, "0"), 16) for name in ("domain", "bus", "slot", "function"))
        yield "pci:{:04x}:{:02x}:{:02x}.{:x}".format(*parts)
    for address in domain.iterfind("devices/hostdev[@type='mdev']/source/address[@uuid]"):
        yield mdev_label(address.attrib["uuid"])
    for hostdev in _usb_hostdevs(domain):
        if _alias(hostdev).startswith(OUR_ALIAS):
            continue
        port = hostdev.find("source/address[@port]")
        ids = [*hostdev.iterfind("source/vendor"), *hostdev.iterfind("source/product")]
        if numbers := _numbers(hostdev):
            yield "usb-number:{}-{}".format(*numbers)
        elif port is not None:
            yield f"usb-port:{port.get('bus')}-{port.get('port')}"
        else:
            yield "usb-ids:" + ":".join(f"{int(each.get('id', '0'), 16):04x}" for each in ids)


def _usb_hostdevs(domain: ElementTree.Element) -> list[ElementTree.Element]:
    return domain.findall("devices/hostdev[@type='usb']")


def _alias(hostdev: ElementTree.Element) -> str:
    alias = hostdev.find("alias")
    return "" if alias is None else alias.get("name", "")


def _numbers(hostdev: ElementTree.Element) -> tuple[int, int] | None:
    source = hostdev.find("source/address[@bus][@device]")
    return None if source is None else (int(source.attrib["bus"]), int(source.attrib["device"]))
