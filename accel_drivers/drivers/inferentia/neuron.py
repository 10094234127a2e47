"""Where the logical indices of Neuron chips come from. sysfs does not tie them to addresses."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from accel_drivers.errors import NoAnswer
from accel_drivers.pci import Bus, Function
from accel_drivers.selection import pci_address
from accel_drivers.sysfs import Sysfs

CLASS = "sys/class/neuron_device"
DRIVER = "neuron"
MAX_INDEX = 63

_TABLE_ROW = re.compile(r"^\| *([0-9]{1,4}) *\|.*?\| *((?:\w+:)?\w\w:\w\w\.\d) *\|", re.MULTILINE)
_SLOTS = 32


class Listing(NamedTuple):
    indices: dict[str, int]
    #: The addresses of the chips on which a process runs.
    busy: set[str]


def parse_listing(output: str) -> Listing:
    """Read the JSON or the table that `neuron-ls` prints. Only the JSON gives the processes."""
    entries: list[Any] = []
    try:
        rows = [(int(index), address) for index, address in _TABLE_ROW.findall(output)]
        if not rows:
            # Warnings may come before the JSON.
            start = re.search(r"^\s*(\[\s*[{\]])", output.lstrip("\ufeff"), re.MULTILINE)
            text = start.string[start.start(1) :] if start else ""
            entries, _ = json.JSONDecoder().raw_decode(text)
            rows = [(int(str(entry["neuron_device"])), entry["bdf"]) for entry in entries]
        indices = {pci_address(address.strip()): index for index, address in rows}
        busy = {
            pci_address(each["bdf"].strip()) for each in entries if each.get("neuron_processes")
        }
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise NoAnswer("the output of neuron-ls cannot be read") from None
    if len(set(indices.values())) < len(rows) or not all(0 <= i <= MAX_INDEX for i, _ in rows):
        raise NoAnswer("neuron-ls repeats an index or an address, or gives an impossible index")
    return Listing(indices, busy)


def open_count(sysfs: Sysfs) -> int | None:
    """How many references the kernel's driver has. Each open chip holds one, so 0 means idle."""
    return sysfs.number(f"sys/module/{DRIVER}/refcnt")


def known_count(sysfs: Sysfs) -> int:
    """How many chips the kernel's driver has seen or expects. 0 if it is not loaded."""
    numbers = [int(name.removeprefix("neuron")) for name in sysfs.names(CLASS, r"neuron\d\d?")]
    numbers += [n for index in tuple(numbers) for n in neighbours(sysfs, index)]
    numbers.append((sysfs.number(f"{CLASS}/platform/num_chips") or 0) - 1)
    return max((number + 1 for number in numbers if 0 <= number <= MAX_INDEX), default=0)


def neighbours(sysfs: Sysfs, index: int) -> list[int]:
    directory = f"{CLASS}/neuron{index}"
    text = sysfs.text(f"{directory}/info/connected_devices")
    text = text or sysfs.text(f"{directory}/connected_devices") or ""
    valid = re.fullmatch(r"[0-9]{1,2}(, *[0-9]{1,2})*", text)
    return sorted(map(int, text.split(","))) if valid else []


def by_address(bus: Bus, chips: Sequence[Function], sizes: Sequence[int]) -> tuple[int, list[int]]:
    """The size of an Inf1 group and each chip's index, judged by the chips' addresses.

    There are no indices if a chip is missing and its position cannot be told.

    `sizes` are the sizes that the group may have, ascending. The chips are in address order.
    """
    if len(chips) == sizes[0]:
        return sizes[0], list(range(len(chips)))
    if len({chip.address[:-5] + chip.address[-2:] for chip in chips}) == 1:
        slots = [int(chip.address[-4:-2], 16) for chip in chips]
        for size in sizes:
            # Either both ends are present, or the chips lie where AWS puts them: in the last slots.
            first = slots[0] if slots[-1] - slots[0] + 1 == size else _SLOTS - size
            if slots[0] >= first:
                return size, [slot - first for slot in slots]
    ports = _ports(bus, chips)
    if len(ports) == sizes[0]:
        indices = [ports.index(chip.bridge or "") for chip in chips]
        if indices == sorted(set(indices)):
            return sizes[0], indices
    return sizes[0], []


def _ports(bus: Bus, chips: Sequence[Function]) -> list[str]:
    """The chips' ports, and the ports beside them from which a chip may have gone."""
    own = {chip.bridge or "" for chip in chips}
    if not all(map(bus.get, own)):
        return []
    buses = {address[:-5] for address in own}
    occupied = {function.bridge for function in bus if function.vendor and function.product}
    return [
        port.address
        for port in bus
        if port.address in own
        or (
            port.address[:-5] in buses and port.pci_class == "0604" and port.address not in occupied
        )
    ]
