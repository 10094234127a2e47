"""Stands in for the libvirt module and its daemon. tests/vm has the real ones."""

import threading
from xml.etree import ElementTree

XHCI = "<controller type='usb' model='qemu-xhci'/>"


class LibvirtError(Exception):
    def __init__(self, message, code=1):
        super().__init__(message)
        self._code = code

    def get_error_code(self):
        return self._code


class Domain:
    """`devices` are XML elements, as text. A running domain also has `live` ones."""

    def __init__(self, libvirt, uuid, devices, running):
        self._libvirt = libvirt
        self.uuid = uuid
        self.devices = list(devices)
        self.live = list(devices) if running else None

    def UUIDString(self):
        return self.uuid

    def isActive(self):
        return self.live is not None

    def XMLDesc(self, flags):
        devices = self.live if self.isActive() and not flags else self.devices
        name = f"<name>instance-{self.uuid[0]}</name>"
        return f"<domain>{name}<devices>{''.join(devices)}</devices></domain>"

    def attachDeviceFlags(self, xml, flags):
        if usb_numbers(xml) in (n for held in self._libvirt.usb().values() for n in held):
            raise LibvirtError("it is in use")
        self.live.append(xml)
        self._libvirt.changes.append("attach")

    def detachDeviceFlags(self, xml, flags):
        self.live.remove(xml)
        self._libvirt.changes.append("detach")


class Libvirt:
    """Also the connection that it opens."""

    libvirtError = LibvirtError
    VIR_DOMAIN_AFFECT_LIVE, VIR_DOMAIN_XML_INACTIVE = 1, 2
    VIR_DOMAIN_EVENT_ID_LIFECYCLE = 0
    VIR_DOMAIN_EVENT_ID_DEVICE_REMOVED, VIR_DOMAIN_EVENT_ID_DEVICE_ADDED = 15, 19
    VIR_ERR_NO_DOMAIN, VIR_ERR_AUTH_FAILED, VIR_ERR_AUTH_UNAVAILABLE = 42, 45, 88
    VIR_ERR_NO_NODE_DEVICE, VIR_CONNECT_LIST_NODE_DEVICES_CAP_MDEV = 53, 1 << 14

    def __init__(self):
        self.domains = {}
        self.node_devices = []
        self.changes = []
        self.opened = []
        #: "write", "read" or None.
        self.access = "write"
        self.down = False
        self.answering = threading.Event()
        self.answering.set()
        self._listeners = []

    def define(self, uuid, *devices, running=False):
        self.domains[uuid] = Domain(self, uuid, devices, running)

    def start(self, uuid, controller=XHCI):
        self.define(uuid, controller, running=True)

    def notify(self, uuid):
        for listener in self._listeners:
            listener(self, Domain(self, uuid, (), False), 0, 0, None)

    def usb(self):
        """The bus and device numbers that each running domain has."""
        held = {uuid: map(usb_numbers, each.live or ()) for uuid, each in self.domains.items()}
        return {uuid: found for uuid, each in held.items() if (found := list(filter(None, each)))}

    def open(self, uri, needs=("write",)):
        self._answer()
        if self.access not in needs:
            raise LibvirtError("authentication unavailable", self.VIR_ERR_AUTH_UNAVAILABLE)
        self.opened.append(uri)
        return self

    def openReadOnly(self, uri):
        return self.open(uri, ("write", "read"))

    def listAllDomains(self, flags):
        self._answer()
        return list(self.domains.values())

    def listAllDevices(self, flags):
        return self.node_devices

    def lookupByUUIDString(self, uuid):
        return self.domains[uuid]

    def domainEventRegisterAny(self, domain, event, listener, opaque):
        if event == self.VIR_DOMAIN_EVENT_ID_LIFECYCLE:
            self._listeners.append(listener)

    def isAlive(self):
        return not self.down

    def _ignore(self, *arguments):
        pass

    close = setKeepAlive = domainEventDeregisterAny = _ignore
    registerCloseCallback = unregisterCloseCallback = _ignore
    registerErrorHandler = virEventRegisterDefaultImpl = _ignore

    def virEventRunDefaultImpl(self):
        """Events come from `notify` instead."""
        threading.Event().wait()

    def _answer(self):
        assert self.answering.wait(60)
        if self.down:
            raise LibvirtError("the daemon is down")


def pci_hostdev(address):
    domain, bus, slot, function = address.replace(".", ":").split(":")
    source = f"domain='0x{domain}' bus='0x{bus}' slot='0x{slot}' function='0x{function}'"
    return f"<hostdev type='pci'><source><address {source}/></source></hostdev>"


def mdev_hostdev(uuid):
    return f"<hostdev type='mdev'><source><address uuid='{uuid}'/></source></hostdev>"


def usb_hostdev(bus, device):
    return (
        f"<hostdev type='usb'><source><address bus='{bus}' device='{device}'/></source></hostdev>"
    )


def usb_numbers(xml):
    address = ElementTree.fromstring(xml).find("source/address[@device]")
    return None if address is None else (int(address.get("bus")), int(address.get("device")))
