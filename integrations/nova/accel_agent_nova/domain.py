"""Add accelerators to a libvirt domain's XML. This knows nothing of Nova."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

from lxml import etree
from lxml.builder import E

#: An expander bus has this many slots for root ports.
_EXPANDER_SLOTS = 32
#: The slots of an i440fx guest's root bus that we may take. libvirt fills that bus from slot 1 up.
_FREE_SLOTS = range(0x10, 0x1F)
#: The attributes of a PCI address in the XML, each with its key in a request's handle.
_ADDRESS_KEYS = {"domain": "domain", "bus": "bus", "slot": "device", "function": "function"}


class _Device(NamedTuple):
    """What the guest sees in one PCI slot."""

    #: The hostdev of each function, by its number in the guest.
    functions: dict[int, Any]
    host_node: int | None


def with_accelerators(xml: str, requests: list[dict[str, Any]]) -> str:
    """The guest gets the requests in their order, which for linked chips is that of the indices."""
    domain = etree.fromstring(xml)
    devices = _devices(domain, requests)
    for device in devices:
        domain.find("devices").extend(device.functions.values())
    machine = domain.find("os/type").get("machine") or "pc"
    if "q35" in machine or machine.startswith("virt"):
        _place_on_express(domain, devices, _guest_cells(domain) if "q35" in machine else {})
    elif machine.startswith("pc"):
        several = (device for device in devices if len(device.functions) > 1)
        for slot, device in zip(_FREE_SLOTS, several):
            _put(device, 0, slot)
    return str(etree.tostring(domain, encoding="unicode", pretty_print=True))


def _devices(domain: Any, requests: list[dict[str, Any]]) -> list[_Device]:
    """A card's functions that share a slot on the host share one in the guest too."""
    slots = defaultdict(list)
    # Nova has made a port's VF an interface, and libvirt refuses a function that is named twice.
    of_ports = set(map(_numbers, domain.findall("devices/interface/source/address[@bus]")))
    for request in requests:
        kind, info = request["attach_handle_type"], request["attach_handle_info"]
        if kind == "MDEV" or (kind == "PCI" and _numbers(_source(info)) not in of_ports):
            card = request.get("companion_of", request["uuid"])
            slots[card, info["domain"], info["bus"], info["device"]].append(request)
    devices = []
    for members in slots.values():
        first = members[0]
        if first["attach_handle_type"] == "MDEV":
            functions = {0: _mdev(domain, first["attach_handle_uuid"])}
        else:
            infos = (each["attach_handle_info"] for each in members)
            functions = dict(sorted((int(info["function"], 16), _pci(info)) for info in infos))
            # A guest does not scan a slot that lacks function 0.
            if 0 not in functions:
                functions = dict(enumerate(functions.values()))
        devices.append(_Device(functions, first["attach_handle_info"]["numa_node"]))
    return devices


def _pci(info: dict[str, Any]) -> Any:
    managed = "yes" if info["managed"] else "no"
    return E.hostdev(E.source(_source(info)), mode="subsystem", type="pci", managed=managed)


def _source(info: dict[str, Any]) -> Any:
    return E.address({name: f"0x{info[key]}" for name, key in _ADDRESS_KEYS.items()})


def _numbers(address: Any) -> tuple[int, ...]:
    return tuple(int(address.get(name), 16) for name in _ADDRESS_KEYS)


def _mdev(domain: Any, uuid: str) -> Any:
    """Nova may have copied the mdev from the guest's former domain."""
    found = domain.xpath("devices/hostdev[source/address/@uuid = $uuid]", uuid=uuid)
    fields = {"mode": "subsystem", "type": "mdev", "model": "vfio-pci", "managed": "no"}
    return found[0] if found else E.hostdev(E.source(E.address(uuid=uuid)), fields)


def _guest_cells(domain: Any) -> dict[str, int]:
    """The guest's cell on each of the host's nodes. With one cell there is nothing to show."""
    cells = {m.get("nodeset"): int(m.get("cellid")) for m in domain.findall("numatune/memnode")}
    return cells if len(cells) > 1 else {}


def _place_on_express(domain: Any, devices: list[_Device], cells: dict[str, int]) -> None:
    """Give each device a root port, below an expander bus of its guest cell if it has one."""
    by_cell: dict[int, list[_Device]] = defaultdict(list)
    loose: list[_Device] = []
    for device in devices:
        cell = cells.get(str(device.host_node))
        has_room = cell is not None and len(by_cell[cell]) < _EXPANDER_SLOTS
        (by_cell[cell or 0] if has_room else loose).append(device)
    if not by_cell and all(len(device.functions) == 1 for device in devices):
        return
    parent = domain.find("devices")
    # libvirt keeps one port free for attaching a volume, but only in a domain that names no ports.
    # It fills empty ports with Nova's own devices first, so there must be more ports than devices.
    has_ports = parent.find("controller[@model='pcie-root-port']") is not None
    empty_ports = 0 if has_ports else len(parent) - sum(len(d.functions) for d in devices) + 1
    if parent.find("controller[@model='pcie-root']") is None:
        parent.append(E.controller(type="pci", model="pcie-root"))
    # A device's address names its controller's index, which Nova leaves to libvirt.
    controllers = parent.findall("controller[@type='pci']")
    controllers.sort(key=lambda controller: controller.get("model") != "pcie-root")
    for index, controller in enumerate(controllers):
        controller.set("index", str(index))

    def add(model: str, *children: Any) -> int:
        index = len(controllers)
        controllers.append(E.controller(*children, type="pci", index=str(index), model=model))
        parent.append(controllers[index])
        return index

    for device in loose:
        _put(device, add("pcie-root-port"), 0)
    # The expanders take the highest bus numbers: one each, and one for each of their root ports.
    bus_number = 255 - sum(len(own) + 1 for own in by_cell.values())
    for cell, own in sorted(by_cell.items()):
        expander = add("pcie-expander-bus", E.target(E.node(str(cell)), busNr=str(bus_number)))
        bus_number += len(own) + 1
        for slot, device in enumerate(own):
            _put(device, add("pcie-root-port", _address(expander, slot, 0)), 0)
    for _ in range(empty_ports):
        add("pcie-root-port")


def _put(device: _Device, bus: int, slot: int) -> None:
    for function, hostdev in device.functions.items():
        hostdev.append(address := _address(bus, slot, function))
        if function == 0 and len(device.functions) > 1:
            address.set("multifunction", "on")


def _address(bus: int, slot: int, function: int) -> Any:
    return E.address(type="pci", domain="0x0", bus=hex(bus), slot=hex(slot), function=hex(function))
