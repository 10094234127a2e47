"""The headers of Intel's GBS and AMD's xclbin files. The bitstream is never read into memory."""

import contextlib
import json
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Literal

from accel_drivers.actions import normal_id

GBS_MAGIC = bytes.fromhex("58656f6e46504741b747425376303031")
XCLBIN_MAGIC = b"xclbin2\0"
#: OPAE's limit. We check it ourselves, because on longer metadata fpgaconf exits as if a write had
#: failed.
MAX_GBS_METADATA = 8191
MAX_XCLBIN_SECTIONS = 4096
MAX_PARTITION_METADATA = 1 << 20

#: The `magic-no` of today's GBS files, and the first word of the obsolete ones.
_GBS_MAGIC_NO = 0x1D1F8680
#: The versions that OPAE accepts. It treats 640 and 650 as version 1.
_GBS_VERSIONS = (1, 640, 650)
_REFUSED = {
    struct.pack("<I", 0xB6EAFD19): "it is a signed flash image, and flash is never written",
    struct.pack(
        "<I", _GBS_MAGIC_NO
    ): "it is a GBS file of an obsolete kind that names no interface",
}
_GBS = struct.Struct("<16xI")
#: Total length, interface UUID, platform name, xclbin UUID, number of sections.
_XCLBIN = struct.Struct("<304xQ24x16s64s16s16xI4x")
#: Kind, offset and size.
_SECTION = struct.Struct("<I20xQQ")
_PARTITION_METADATA = 20
_FDT_MAGIC = 0xD00DFEED
_BEGIN_NODE, _END_NODE, _PROPERTY, _NOP, _END = 1, 2, 3, 4, 9


class BadBitstream(ValueError):
    """The file is not a usable image. The message follows "The image cannot be loaded: "."""


@dataclass(frozen=True)
class Header:
    """What an image's header says. IDs are 32 lower-case hex digits."""

    format: Literal["GBS", "xclbin"]
    #: What the card reports once the image is loaded.
    function_id: str
    #: The IDs of the static designs (shells) that the image plugs into. The card needs them all.
    interface_ids: tuple[str, ...]
    #: The name of the platform that an xclbin was built for.
    shell: str | None = None


def read_header(file: BinaryIO) -> Header:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(len(GBS_MAGIC))
    file.seek(0)
    if start == GBS_MAGIC:
        return _gbs(file, size)
    if start.startswith(XCLBIN_MAGIC):
        return _xclbin(file, size)
    raise BadBitstream(_REFUSED.get(start[:4], "it is neither a GBS nor an xclbin file"))


def _gbs(file: BinaryIO, size: int) -> Header:
    (length,) = _GBS.unpack(_read(file, _GBS.size))
    if length > MAX_GBS_METADATA:
        raise BadBitstream(f"its metadata claims {length} bytes; the limit is {MAX_GBS_METADATA}")
    text = _read(file, length).rstrip(b"\0")
    if size == _GBS.size + length:
        raise BadBitstream("it ends after its header")
    try:
        metadata = json.loads(text)
        image = metadata["afu-image"]
        interface = normal_id(image["interface-uuid"])
        function = normal_id(image["accelerator-clusters"][0]["accelerator-type-uuid"])
    except (ValueError, RecursionError):
        raise BadBitstream("its metadata is not JSON") from None
    except (LookupError, TypeError):
        interface = function = None
    if not interface or not function:
        raise BadBitstream("its metadata lacks a valid interface-uuid or accelerator-type-uuid")
    for value, name, known in (
        (metadata.get("version"), "version", _GBS_VERSIONS),
        (image.get("magic-no"), "magic-no", (_GBS_MAGIC_NO,)),
    ):
        if type(value) is not int or value not in known:
            raise BadBitstream(f"its metadata lacks a {name} that OPAE knows")
    return Header("GBS", function, (interface,))


def _xclbin(file: BinaryIO, size: int) -> Header:
    length, interface, shell, uuid, sections = _XCLBIN.unpack(_read(file, _XCLBIN.size))
    if length > size:
        raise BadBitstream(f"it is cut short: its header says {length} bytes, and it has {size}")
    if not 0 < sections <= MAX_XCLBIN_SECTIONS:
        raise BadBitstream(f"it claims {sections} sections")
    table = list(_SECTION.iter_unpack(_read(file, sections * _SECTION.size)))
    if any(offset + extent > length for _, offset, extent in table):
        raise BadBitstream("one of its sections lies outside the file")
    if not (function := normal_id(uuid.hex())):
        raise BadBitstream("it has no UUID")
    name = shell.partition(b"\0")[0].decode("ascii", "replace")
    if not re.fullmatch("[ -~]*", name):
        raise BadBitstream("its platform name is not text")
    # Prefer the partition metadata, as XRT's driver does. Before XRT 2.15, the interface field of
    # the header held an unrelated UUID.
    if partition := next((where for kind, *where in table if kind == _PARTITION_METADATA), None):
        interfaces = _partition_interfaces(file, *partition)
    else:
        interfaces = tuple(filter(None, [normal_id(interface.hex())]))
    return Header("xclbin", function, interfaces, name or None)


def _partition_interfaces(file: BinaryIO, offset: int, extent: int) -> tuple[str, ...]:
    if extent <= MAX_PARTITION_METADATA:
        file.seek(offset)
        with contextlib.suppress(ValueError, IndexError, struct.error):
            ids = [normal_id(text) for text in _interface_uuids(file.read(extent))]
            if all(ids):
                return tuple(filter(None, ids))
    raise BadBitstream("its PARTITION_METADATA section is damaged")


def _interface_uuids(tree: bytes) -> Iterator[str]:
    """Each `/interfaces/*/interface_uuid` of a flattened device tree."""
    magic, size, at, names = struct.unpack_from(">4I", tree)
    if magic != _FDT_MAGIC or size > len(tree):
        raise ValueError
    path: list[bytes] = []
    while (token := struct.unpack_from(">I", tree, at)[0]) != _END:
        at += 4
        if token == _BEGIN_NODE:
            path.append(tree[at : tree.index(0, at)])
            at += len(path[-1]) + 1
        elif token == _END_NODE:
            path.pop()
        elif token == _PROPERTY:
            length, name = struct.unpack_from(">2I", tree, at)
            at += 8 + length
            is_interface = len(path) == 3 and path[1] == b"interfaces"
            if is_interface and tree.startswith(b"interface_uuid\0", names + name):
                yield tree[at - length : at].rstrip(b"\0").decode()
        elif token != _NOP:
            raise ValueError
        at += -at % 4


def _read(file: BinaryIO, count: int) -> bytes:
    data = file.read(count)
    if len(data) < count:
        raise BadBitstream("it is cut short inside its header")
    return data
