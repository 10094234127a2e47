"""Selectors: how operators name devices in `include`, `exclude` and the like."""

import enum
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from accel_drivers import names
from accel_drivers.errors import ConfigError
from accel_drivers.model import Device

_ID = r"(?:0x([0-9a-f]{1,4})|([0-9a-f]{4}))"
_IDS = re.compile(rf"{_ID}(?::(?:{_ID}|\*|))?")
# A PCI address. It also matches a key, a device's name, libvirt's pci_0000_3b_00_0 and an address
# with NVML's eight-digit domain.
_PCI = re.compile(
    r"(?:(?:pci|gpu|fpga|inferentia|mdev|nic|nvme)[:_@-])?"
    r"(?:([0-9a-f]{1,8})[:_])?([0-9a-f]{1,2})[:_]([01]?[0-9a-f])[._]([0-7])"
)
_GLOB = re.compile(r"(?:([0-9a-f]{1,8}|\*):)?([0-9a-f]{1,2}|\*):([01]?[0-9a-f]|\*)\.([0-7]|\*)")
_WRAPPING = "\ufeff\"'[]()"


class Precision(enum.IntEnum):
    """How closely a selector names a device. NONE, for no match, is falsy."""

    NONE = 0
    VENDOR = 1
    #: A pattern with `*` for the vendor or the product. One that gives both is PRODUCT.
    PATTERN = 2
    PRODUCT = 3
    ADDRESS = 4


@dataclass(frozen=True)
class Target:
    """The addresses and `vendor:product` pairs by which a selector can name one device."""

    addresses: tuple[str, ...]
    ids: tuple[str, ...]

    @classmethod
    def of(cls, device: Device) -> "Target":
        ids = f"{device.vendor_id}:{device.product_id} {device.attributes.get('other_ids', '')}"
        return cls((device.address, *device.aliases), tuple(ids.lower().split()))


@dataclass(frozen=True)
class Selector:
    #: The option that has this selector, such as `[gpu] include`.
    option: str
    precision: Precision
    value: str

    @property
    def is_pattern(self) -> bool:
        return self.precision is not Precision.ADDRESS and "@" in self.value

    @property
    def closeness(self) -> tuple[int, bool]:
        """Where several selectors match a device, the one with the greatest closeness wins."""
        return self.precision, self.is_pattern

    def matches(self, target: Target) -> bool:
        if self.is_pattern:
            globs = zip(self.value.split("@"), (target.ids, target.addresses), strict=True)
            return all(
                glob == "*" or any(fnmatchcase(text, glob) for text in texts)
                for glob, texts in globs
            )
        if self.precision is Precision.ADDRESS:
            return self.value in target.addresses
        if self.precision is Precision.PRODUCT:
            return self.value in target.ids
        return any(ids.partition(":")[0] == self.value for ids in target.ids)


def pci_address(text: str) -> str:
    """A PCI address as sysfs writes it, or ValueError."""
    found = _PCI.fullmatch(text.lower())
    if not found:
        raise ValueError("write a PCI address such as 0000:3b:00.0")
    domain, bus, slot, function = (int(part or "0", 16) for part in found.groups())
    return f"{domain:04x}:{bus:02x}:{slot:02x}.{function}"


def parse_ids(text: str) -> str | None:
    """`vendor` or `vendor:product` in lower case, or None if the text is neither."""
    found = _IDS.fullmatch(text.lower())
    return ":".join(part.zfill(4) for part in found.groups() if part) if found else None


def parse_pattern(text: str) -> str | None:
    """`IDs@address` as two globs, or None if the text is no pattern or would match everything."""
    ids, at, address = text.lower().rpartition("@")
    if not (at or "*" in address):
        return None
    if not at or ids == "*":
        ids = "*"
    elif ids.startswith("*:") and len(product := parse_ids(ids[2:]) or "") == 4:
        ids = f"*:{product}"
    elif known := parse_ids(ids):
        ids = known if ":" in known else f"{known}:*"
    else:
        return None
    if found := _GLOB.fullmatch(address):
        domain, bus, slot, function = (
            field if field == "*" else f"{int(field or '0', 16):0{digits}x}"
            for field, digits in zip(found.groups(), (4, 2, 2, 1), strict=True)
        )
        address = f"{domain}:{bus}:{slot}.{function}"
    elif address != "*":
        return None
    return f"{ids}@{address}" if (ids + address).strip("*:.") else None


def selector(option: str, text: str, parse_address: Callable[[str], str] = pci_address) -> Selector:
    if ids := parse_ids(text):
        return Selector(option, Precision.PRODUCT if ":" in ids else Precision.VENDOR, ids)
    try:
        if not (pattern := parse_pattern(text)):
            return Selector(option, Precision.ADDRESS, parse_address(text))
        parse_address("0000:00:00.0")  # Patterns are for drivers that take PCI addresses.
    except ValueError as error:
        raise ConfigError(
            f"{option}: {text!r} is not a selector; give a vendor (10de) or "
            f"vendor:product (10de:1eb8), or {error}"
        ) from None
    is_open = "*" in pattern.partition("@")[0]
    return Selector(option, Precision.PATTERN if is_open else Precision.PRODUCT, pattern)


def words(values: Iterable[str] | None) -> list[str]:
    """A list option's items, also where spaces or line breaks stand for commas."""
    text = re.sub(r"\s+", " ", ",".join(values or ()))
    text = re.sub(r" ?([=:+]) ?", r"\1", text)
    return [word for item in re.split(r"[ ,]", text) if (word := item.strip(_WRAPPING))]


def pairs(option: str, values: Iterable[str] | None, example: str) -> list[tuple[str, str]]:
    """A list option's `left=right` items."""
    result = []
    for word in words(values):
        left, _, right = (part.strip(_WRAPPING) for part in word.partition("="))
        if not left or not right:
            raise ConfigError(f"{option}: {word!r} is not a pair; write it like {example}")
        result.append((left, right))
    return result


def by_address(option: str, values: Iterable[str] | None, example: str) -> dict[str, str]:
    """A list option's `PCI address=value` items."""
    result: dict[str, str] = {}
    for left, value in pairs(option, values, example):
        try:
            address = pci_address(left)
        except ValueError as error:
            raise ConfigError(f"{option}: {left!r} is not an address; {error}") from None
        if result.setdefault(address, value) != value:
            raise ConfigError(f"{option}: {address} has two values; keep one")
    return result


@dataclass(frozen=True)
class Rules:
    """The options that every driver has, parsed."""

    group: str
    include: tuple[Selector, ...]
    exclude: tuple[Selector, ...]
    traits: tuple[tuple[Selector, str], ...]
    classes: tuple[tuple[Selector, str], ...]
    reuse_uncleaned: tuple[Selector, ...]
    #: From the `exclude` of other drivers.
    excluded_elsewhere: tuple[Selector, ...] = ()

    @classmethod
    def parse(
        cls, group: str, options: Mapping[str, Any], parse_address: Callable[[str], str]
    ) -> "Rules":
        def named(
            option: str, problem: Callable[[str], str | None]
        ) -> tuple[tuple[Selector, str], ...]:
            items = pairs(f"[{group}] {option}", options[option], "10de:1eb8=CUSTOM_T4")
            for _, name in items:
                if reason := problem(name.upper()):
                    raise ConfigError(f"[{group}] {option}: {reason}")
            return tuple(
                (selector(f"[{group}] {option}", left, parse_address), name.upper())
                for left, name in items
            )

        def selectors(option: str) -> tuple[Selector, ...]:
            return tuple(
                selector(f"[{group}] {option}", word, parse_address)
                for word in words(options[option])
            )

        return cls(
            group,
            selectors("include"),
            selectors("exclude"),
            named("traits", names.trait_problem),
            named("resource_classes", names.class_problem),
            selectors("reuse_uncleaned"),
        )


class Selection:
    """One driver's rules during one scan. It remembers which selectors have matched."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._matched: set[Selector] = set()
        #: The reasons that `exclusion` has given.
        self.exclusions: set[str] = set()
        #: Whether `include` is set.
        self.replaces_defaults = bool(rules.include)
        self._has_pattern = any(selector.is_pattern for selector in rules.include)
        self._unnamed = f"not named by [{rules.group}] include"

    def included(self, *targets: Target, at_least: Precision = Precision.VENDOR) -> Precision:
        """How closely `include` names any of the targets."""
        close_enough = [s for s in self._rules.include if s.precision >= at_least]
        matching = self._matching(close_enough, targets)
        return max((selector.precision for selector in matching), default=Precision.NONE)

    def exclusion(self, *targets: Target) -> str | None:
        """The reason, if `exclude` names any of the targets.

        Drivers also ask this about the functions that come with a card, such as its VFs and
        companions. If `include` has a pattern, every function that `include` does not match counts
        as excluded too.
        """
        excluded = self._rules.exclude + self._rules.excluded_elsewhere
        if matching := self._matching(excluded, targets):
            reason = f"excluded by {matching[0].option} = {matching[0].value}"
            self.exclusions.add(reason)
            return reason
        # A target without IDs is a VF's PF, which is passed only in case `exclude` names it. It
        # need not match a pattern in `include`.
        is_limited = self._has_pattern and any(target.ids for target in targets)
        return self._unnamed if is_limited and not self.included(*targets) else None

    def refusal(self, *targets: Target) -> str | None:
        """Why a device that the driver would offer by default is not wanted, if it is not."""
        included = self.included(*targets)
        if reason := self.exclusion(*targets):
            return reason
        return self._unnamed if self.replaces_defaults and not included else None

    def traits(self, target: Target) -> list[str]:
        return [name for s, name in self._rules.traits if self._matching([s], [target])]

    def resource_class(self, target: Target) -> str | None:
        """The class from the most precise matching selector. Among equals, the first wins."""
        matching = [pair for pair in self._rules.classes if self._matching([pair[0]], [target])]
        matching.sort(key=lambda pair: pair[0].closeness, reverse=True)
        return matching[0][1] if matching else None

    def reuses_uncleaned(self, target: Target) -> bool:
        return bool(self._matching(self._rules.reuse_uncleaned, [target]))

    def unmatched(self) -> list[str]:
        rules = self._rules
        paired = (selector for selector, _ in rules.traits + rules.classes)
        every = (*rules.include, *rules.exclude, *paired, *rules.reuse_uncleaned)
        return [f"{s.option}: {s.value} matches nothing" for s in every if s not in self._matched]

    def _matching(self, selectors: Sequence[Selector], targets: Sequence[Target]) -> list[Selector]:
        matching = [s for s in selectors if any(s.matches(target) for target in targets)]
        self._matched.update(matching)
        return matching
