"""Loading images into Intel, OFS and Alveo cards with the vendors' own tools."""

import re
from pathlib import Path
from typing import BinaryIO

from accel_drivers.actions import Load, Refused
from accel_drivers.bitstream import BadBitstream, Header, normal_id, read_header
from accel_drivers.model import Device

_XILINX = "10ee"
_OPAE_VENDORS = ("8086", "1c2c")


class FpgaProgramming:
    """The `Programs` part of the fpga driver.

    Neither command can write flash. `fpgasupdate` and `xbmgmt` can, so they are never used.
    """

    def loaded_function(self, device: Device) -> str | None:
        return normal_id(device.attributes.get("function_id"))

    def plan_load(self, device: Device, image: BinaryIO, path: Path) -> Load:
        if device.vendor_id not in (_XILINX, *_OPAE_VENDORS):
            raise Refused(f"no tool is known that programs cards of vendor {device.vendor_id}")
        try:
            header = read_header(image)
        except BadBitstream as error:
            raise Refused(str(error)) from None
        expected = "xclbin" if device.vendor_id == _XILINX else "GBS"
        if header.format != expected:
            raise Refused(f"its format is {header.format}, and the card takes {expected}")
        _check_fit(device, header)
        command = _xrt_smi(device) if expected == "xclbin" else _fpgaconf(device)
        return Load(header.function_id, (*command, str(path)))


def _check_fit(device: Device, header: Header) -> None:
    listed = re.split(r"[\s,]+", device.attributes.get("interface_id", ""))
    interfaces = [found for found in map(normal_id, listed) if found]
    shell = device.attributes.get("shell")
    # The interface decides where both name one: a shell and its platform can differ in name.
    if header.interface_id and interfaces:
        if header.interface_id not in interfaces:
            raise Refused(
                f"it is built for interface {header.interface_id}, "
                f"and the card has {', '.join(interfaces)}"
            )
    elif header.shell and shell:
        if header.shell != shell:
            raise Refused(f"it is built for {header.shell}, and the card runs {shell}")
    elif interfaces or shell:
        raise Refused("its header does not say which card it is built for")
    else:
        raise Refused("the card does not say which images fit it; is its vendor's driver bound?")


def _fpgaconf(device: Device) -> tuple[str, ...]:
    domain, bus, slot, function = (f"0x{part}" for part in re.split("[:.]", device.address))
    return ("fpgaconf", "-S", domain, "-B", bus, "-D", slot, "-F", function)


def _xrt_smi(device: Device) -> tuple[str, ...]:
    # The guest is given the user function, which is also the one that the tool takes.
    user = device.handles[0].address if device.handles else device.address
    return ("xrt-smi", "program", "--device", user, "--user")
