"""Loading images into Intel, OFS and Alveo cards with the vendors' own tools."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, ClassVar

from accel_drivers.actions import Cleaner, Load, Refused
from accel_drivers.drivers.fpga.bitstream import BadBitstream, Header, read_header
from accel_drivers.model import Device

#: The image format that each `fpga_family` takes.
_FORMATS = {"intel": "GBS", "xilinx": "xclbin"}
#: The exit statuses of fpgaconf that mean that the card is untouched. In OPAE's fpgaconf.c, only
#: status 5 can follow a write.
_FPGACONF_REFUSALS = (1, 2, 3, 4, 6, 7, 8)


def _plan_cleaning(root: Path, device: Device, image: str) -> Load:
    """Replace the tenant's design with the operator's image."""
    try:
        if not Path(image).is_file():
            raise Refused("there is no such file")
        with Path(image).open("rb") as file:
            return FpgaProgramming().plan_load(device, file, Path(image))
    except OSError as error:
        raise Refused(f"the agent's user cannot read {image}: {error.strerror}") from None
    except Refused as error:
        raise Refused(f"{image} cannot be loaded: {error}") from None


class FpgaProgramming:
    """The `Programs` part of the fpga driver.

    It runs fpgaconf and xrt-smi, which cannot write flash. `fpgasupdate` and `xbmgmt` can, so they
    are never used.
    """

    cleaners: ClassVar[Mapping[str, Cleaner]] = {
        "load-image": Cleaner(_plan_cleaning, "/.+", "the absolute path of a GBS or xclbin file")
    }

    def loaded_function(self, device: Device) -> str | None:
        return device.attributes.get("function_id")

    def programs(self, device: Device) -> Sequence[str]:
        # A card that does not say which images fit it, as on vfio-pci, is never programmed.
        if not (device.attributes.get("interface_id") or device.attributes.get("shell")):
            return ()
        tools = {"intel": ("fpgaconf",), "xilinx": (_xrt_tool(),)}
        return tools.get(device.attributes.get("fpga_family", ""), ())

    def plan_load(self, device: Device, image: BinaryIO, path: Path) -> Load:
        if not (expected := _FORMATS.get(device.attributes.get("fpga_family", ""))):
            raise Refused("only Intel, OFS and Alveo cards can be programmed")
        try:
            header = read_header(image)
        except BadBitstream as error:
            raise Refused(str(error)) from None
        if header.format != expected:
            raise Refused(f"its format is {header.format}, and the card takes {expected}")
        _check_fit(device, header)
        if expected == "GBS":
            return Load(header.function_id, (*_fpgaconf(device), str(path)), _FPGACONF_REFUSALS)
        # In XRT 2.18 the tool exits with 0 even after a failure, so the card must confirm the load.
        return Load(header.function_id, (*_xrt_smi(device), str(path)), confirmed_by_card=True)


def _check_fit(device: Device, header: Header) -> None:
    interface = device.attributes.get("interface_id")
    shell = device.attributes.get("shell")
    # Compare interface IDs if both the image and the card have them. Names are less reliable: a
    # shell can be named differently from the platform that images are built for.
    if header.interface_ids and interface:
        for needed in header.interface_ids:
            if needed not in interface.split():  # A two-stage shell has several.
                raise Refused(f"it is built for interface {needed}, and the card has {interface}")
    elif header.shell and shell:
        if header.shell != shell:
            raise Refused(f"it is built for {header.shell}, and the card runs {shell}")
    elif interface or shell:
        raise Refused("its header does not say which card it is built for")
    else:
        raise Refused("the card does not say which images fit it; is its vendor's driver bound?")


def _fpgaconf(device: Device) -> tuple[str, ...]:
    address = device.attributes["management_address"]
    domain, bus, slot, function = (f"0x{part}" for part in re.split("[:.]", address))
    return ("fpgaconf", "-S", domain, "-B", bus, "-D", slot, "-F", function)


def _xrt_smi(device: Device) -> tuple[str, ...]:
    if not device.handles:
        raise Refused("the card's user function is absent")
    return (_xrt_tool(), "program", "--device", device.handles[0].address, "--user")


def _xrt_tool() -> str:
    """Before XRT 2.18, xrt-smi was called xbutil."""
    return "xbutil" if shutil.which("xbutil") and not shutil.which("xrt-smi") else "xrt-smi"
