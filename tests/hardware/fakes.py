"""Made-up FPGA images, and stand-ins for the vendors' tools."""

import errno
import json
import os
import struct
import threading
from uuid import UUID

from accel_drivers import actions
from accel_drivers.testing import INTERFACE_ID
from tests.support.tools import install_tool

SHELL = "xilinx_u250_gen3x16_xdma_shell_3_1"

# Each takes the function's ID from the end of the image, and shows it as the card would.
_TOOLS = {
    "fpgaconf": """
card=$(printf %04x:%02x:%02x.%x "$2" "$4" "$6" "$8")
tail -c 32 "$9" > "$ACCEL_ROOT/sys/bus/pci/devices/$card/fpga_region/region0/dfl-port.0/afu_id"
""",
    "xrt-smi": 'tail -c 32 "$5" > "$ACCEL_ROOT/sys/bus/pci/devices/$3/xclbinuuid"',
}


def gbs(function_id, interface_id=INTERFACE_ID, version=1, magic=0x1D1F8680):
    cluster = {"name": "afu", "total-contexts": 1, "accelerator-type-uuid": str(UUID(function_id))}
    image = {
        "magic-no": magic,
        "interface-uuid": str(UUID(interface_id)),
        "accelerator-clusters": [cluster],
    }
    metadata = json.dumps({"version": version, "afu-image": image})
    return gbs_with(metadata.encode(), UUID(function_id).hex)


def gbs_with(metadata, payload="bits"):
    magic = b"XeonFPGA\xb7GBSv001"
    return magic + struct.pack("<I", len(metadata)) + metadata + payload.encode()


def xclbin(function_id, interface_id=INTERFACE_ID, shell=SHELL, partition=b""):
    data = bytearray(536) + partition + UUID(function_id).hex.encode()
    for offset, form, *values in (
        (0, "8s", b"xclbin2"),
        (304, "Q", len(data)),
        (336, "16s", UUID(interface_id or "0" * 32).bytes),
        (352, "64s", shell.encode()),
        (416, "16s", UUID(function_id).bytes),
        (448, "I", 2 if partition else 1),
        (456, "I16s4xQQ", 0, b"bitstream", len(data) - 32, 32),
        (496, "I16s4xQQ", 20, b"", 536, len(partition)),
    ):
        struct.pack_into(f"<{form}", data, offset, *values)
    return bytes(data)


def partition(*interface_ids):
    """A PARTITION_METADATA section, which is a flattened device tree."""
    names = b"logic_uuid\0interface_uuid\0"

    def padded(text):
        return text.encode() + bytes(4 - len(text) % 4)

    def node(name, *content):
        return b"".join([struct.pack(">I", 1), padded(name), *content, struct.pack(">I", 2)])

    def uuid(name, value):
        return struct.pack(">3I", 3, len(value) + 1, names.index(name)) + padded(value)

    interfaces = (node(f"@{n}", uuid(b"interface_uuid", i)) for n, i in enumerate(interface_ids))
    unrelated = node("other", node("@0", uuid(b"interface_uuid", "e" * 32)))
    nodes = node("", uuid(b"logic_uuid", "f" * 32), unrelated, node("interfaces", *interfaces))
    nodes += struct.pack(">I", 9)
    strings = 56 + len(nodes)
    header = 0xD00DFEED, strings + len(names), 56, strings, 40, 17, 16, 0, len(names), len(nodes)
    return struct.pack(">10I16x", *header) + nodes + names


def install_vendor_tools(directory):
    """Put `directory` on the agent's PATH."""
    for name, script in _TOOLS.items():
        install_tool(directory, name, script)


class Kernel:
    """Does to a tree what writing `create` and `remove` does to sysfs."""

    def __init__(self, tree, monkeypatch):
        self.tree = tree
        self.writes = []
        self.may_remove = threading.Event()
        self.may_remove.set()
        monkeypatch.setattr(actions, "write_attribute", self._write)

    @property
    def mdevs(self):
        return {link.name for link in self.tree.path.glob("sys/bus/mdev/devices/*")}

    def _write(self, path, text):
        assert path.is_file()
        self.writes.append(path.name)
        if path.name == "remove":
            assert self.may_remove.wait(60)
            self.tree.remove_mdev(path.parent.name)
        elif not int(path.with_name("available_instances").read_text()):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        else:
            self.tree.add_mdev(path.parents[2].name, text, path.parent.name)
