"""Trait and resource class names, and text that is safe to show."""

import re

#: Cyborg sets this on what its NVIDIA and generic PCI drivers report.
OWNER_CYBORG = "OWNER_CYBORG"

_AGENT_PREFIX = "CUSTOM_ACCEL_"
_MAX_LENGTH = 255
_CUSTOM = re.compile(r"CUSTOM_[A-Z0-9_]+")
_NOT_IN_NAMES = re.compile(r"[^A-Z0-9]+")
#: C0, DEL and C1; line and paragraph separators; embeddings, overrides and isolates, which reorder
#: the text around them; and lone surrogates. `str.isprintable` would also refuse joiners, most
#: spaces, and every character that is newer than this Python.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RULE = f"use CUSTOM_ followed by A-Z, 0-9 and _, in at most {_MAX_LENGTH} characters"


def custom(*words: str) -> str:
    """A valid custom name from any text: `custom("nvidia", "T4-2B")` is `CUSTOM_NVIDIA_T4_2B`."""
    return _NOT_IN_NAMES.sub("_", "_".join(("CUSTOM", *words)).upper())[:_MAX_LENGTH]


def trait_problem(name: str) -> str | None:
    """Why a device cannot carry this trait, if it cannot."""
    if name.startswith(_AGENT_PREFIX):
        return f"{name!r} is reserved: traits that start with {_AGENT_PREFIX} are the agent's"
    if _is_custom(name) or name == OWNER_CYBORG:
        return None
    import os_traits  # Imported late, since most scans never need it.

    return None if name in os_traits.get_traits() else f"{name!r} is not a trait: {_RULE}"


def class_problem(name: str) -> str | None:
    """Why a device cannot have this resource class, if it cannot."""
    if _is_custom(name) or name in ("PGPU", "VGPU", "FPGA", "PCI_DEVICE"):
        return None
    return f"{name!r} is not a device's resource class: choose PGPU, VGPU or FPGA, or {_RULE}"


def control_in(text: str) -> str | None:
    """The first control character, as `U+001B`, if there is one."""
    found = _CONTROL.search(text)
    return f"U+{ord(found[0]):04X}" if found else None


def printable(text: object, limit: int = 1000) -> str:
    """One line of at most `limit` characters, with control characters escaped."""
    if type(text) is str and len(text) <= limit and text.isprintable():
        return text
    line = _CONTROL.sub(lambda c: c[0].encode("unicode_escape").decode(), str(text)[: limit + 1])
    return line if len(line) <= limit else line[: limit - 3] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


def _is_custom(name: str) -> bool:
    return len(name) <= _MAX_LENGTH and _CUSTOM.fullmatch(name) is not None
