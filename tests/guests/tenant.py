"""Build the tenants' image from guest/tenant.c, and read what that program prints."""

import re
from dataclasses import dataclass

from tests.guests.node_image import GUEST_FILES
from tests.vm.image import run

_COMPILE = "gcc -m32 -march=i486 -O1 -ffreestanding -fno-pie -fno-stack-protector -c"
_LINK = "ld -m elf_i386 -N -e start -Ttext=0x7c00 --oformat=binary -o tenant.raw boot.o tenant.o"


def build(directory):
    """Return a raw disk image."""
    run(*_COMPILE.split(), GUEST_FILES / "boot.s", GUEST_FILES / "tenant.c", cwd=directory)
    run(*_LINK.split(), cwd=directory)
    return (directory / "tenant.raw").read_bytes().ljust(1 << 20, b"\0")


@dataclass(frozen=True)
class Function:
    """One of NVIDIA's PCI functions, as the tenant sees it."""

    slot: int
    number: int
    product: int
    subsystem_vendor: int
    subsystem: int


class Console:
    """What a tenant has printed since it last started."""

    def __init__(self, text):
        self.text = text
        self.ready = "READY\n" in text
        self.functions = []
        for fields in re.findall(r"^PCI (\w+) 10de:(\w+) (\w+):(\w+)\n", text, re.M):
            place, *ids = (int(field, 16) for field in fields)
            self.functions.append(Function(*divmod(place, 8), *ids))
        #: The drive's serial, and what the tenant found, for each namespace.
        self.namespaces = re.findall(r"^DRIVE (\S+) \w+ held '(.*)'\n", text, re.M)
        #: The IDs and the version of each USB device that has arrived.
        self.usb = [
            tuple(int(field, 16) for field in fields)
            for fields in re.findall(r"^USB (\w+):(\w+) (\w+)\n", text, re.M)
        ]

    @property
    def cards(self):
        """The subsystem ID of each GPU and vGPU, which says what card of the lab it is."""
        return sorted({function.subsystem for function in self.functions})
