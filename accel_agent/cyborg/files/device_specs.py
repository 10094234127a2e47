"""The JSON entries by which Cyborg selects PCI functions, as in `passthrough_whitelist`."""

import functools
import itertools
import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from accel_agent.cyborg.config_file import CannotCarry
from accel_drivers.pci import Function

#: For each field of a PCI address, its number of hex digits and how many values it can take.
_FIELDS = {"domain": (4, 0x10000), "bus": (2, 0x100), "slot": (2, 0x20), "function": (1, 8)}
_SELECTING = ("vendor_id", "product_id", "address", "devname")
_MOST_PATTERNS = 256
MOST_ENTRIES = 1000


@dataclass(frozen=True)
class Spec:
    """One entry. A function matches if it agrees with every field that is set."""

    vendor: str | None = None
    product: str | None = None
    #: The values that each field may have. A field that is missing may have any.
    address: Mapping[str, Collection[str]] | None = None
    interface: str | None = None

    def matches(self, function: Function) -> bool:
        fields = dict(zip(_FIELDS, re.split("[:.]", function.address), strict=True))
        return (
            self.vendor in (None, function.vendor)
            and self.product in (None, function.product)
            and all(fields[name] in values for name, values in (self.address or {}).items())
            and (not self.interface or self.interface in interfaces(function))
        )

    def patterns(self) -> list[str]:
        """Our patterns for the entry. There are none for an interface or for too wide a regex."""
        fields = [sorted((self.address or {}).get(name, "*")) for name in _FIELDS]
        if self.interface or math.prod(map(len, fields)) > _MOST_PATTERNS:
            return []
        ids = ":".join(filter(None, (self.vendor or "*", self.product)))
        places = ("{}:{}:{}.{}".format(*place) for place in itertools.product(*fields))
        return [f"{ids}@{place if self.address else '*'}" for place in places]


def interfaces(function: Function) -> list[str]:
    return function.sysfs.names(f"{function.directory}/net")


def entries(text: str) -> list[dict[str, Any]]:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        raise CannotCarry("it is not JSON") from None
    listed = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(entry, dict) for entry in listed):
        raise CannotCarry("it is not a JSON object or a list of them")
    return listed


def parse(entry: Mapping[str, Any], other_keys: Collection[str]) -> Spec:
    """Parse an entry, refusing unknown keys. Cyborg ignored them, so a typo selected too much."""
    if unknown := sorted(set(entry).difference(_SELECTING, other_keys)):
        raise CannotCarry(f"{unknown[0]!r} is not a known key")
    address, interface = entry.get("address"), entry.get("devname")
    if interface and (address or not isinstance(interface, str)):
        raise CannotCarry("give either an address or an interface's name")
    vendor, product = (_hex(entry.get(key, "*"), 4, 0x10000) for key in _SELECTING[:2])
    return Spec(vendor, product, _address(address) if address else None, interface)


def _address(written: object) -> dict[str, Collection[str]]:
    if isinstance(written, dict):
        if unknown := sorted(set(written).difference(_FIELDS)):
            raise CannotCarry(f"{unknown[0]!r} is not a field of an address")
        matching = {name: _matching(name, pattern) for name, pattern in written.items()}
        return {name: found for name, found in matching.items() if len(found) < _FIELDS[name][1]}
    if not isinstance(written, str) or written.partition(".")[0].count(":") > 2:
        raise CannotCarry(f"{written!r} is not an address")
    place, _, function = written.partition(".")
    # A short address is read from the right: `0a:00` is a bus and a slot.
    parts = [*["", "", *place.split(":")][-3:], function]
    values = (
        _hex(part.strip() or "*", *size) for part, size in zip(parts, _FIELDS.values(), strict=True)
    )
    return {name: {value} for name, value in zip(_FIELDS, values, strict=True) if value}


def _matching(field: str, pattern: object) -> set[str]:
    """The values of an address field that match. As in Cyborg, matching the start is enough."""
    try:
        if isinstance(pattern, str):
            return set(filter(re.compile(pattern).match, _values(field)))
    except (re.error, RecursionError, OverflowError):
        pass
    raise CannotCarry(f"{pattern!r} is not a regular expression")


def _hex(written: object, digits: int, count: int) -> str | None:
    try:
        if written == "*":
            return None
        if isinstance(written, str) and 0 <= (number := int(written, 16)) < count:
            return f"{number:0{digits}x}"
    except ValueError:
        pass
    raise CannotCarry(f"{written!r} is not a hex number up to {count - 1:x}, in quotes")


@functools.cache
def _values(field: str) -> Sequence[str]:
    digits, count = _FIELDS[field]
    return [f"{number:0{digits}x}" for number in range(count)]
