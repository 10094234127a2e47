"""The one reader of sysfs and procfs."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path

from accel_drivers.errors import NoAnswer

#: Where a tree that is not the live machine keeps what vendors' tools said about it.
ANSWERS = "accel-answers"
MAX_ANSWER_BYTES = 1 << 20

_PAGE = 4096
_NUMBER = re.compile(r"-?[0-9]{1,20}")


def _decode(data: bytes) -> str:
    return data.decode(errors="replace").strip("\ufeff\0 \t\r\n")


@functools.lru_cache(maxsize=512)  # A machine has hundreds of functions, and few distinct IDs.
def _parse_hex(data: bytes | None, digits: int) -> str | None:
    text = _decode(data or b"").lower().removeprefix("0x")
    return text if len(text) == digits and not text.strip("0123456789abcdef") else None


@functools.lru_cache(maxsize=256)
def matcher(pattern: str) -> Callable[[str], object]:
    """Tells whether a whole name matches the regular expression."""
    return re.compile(pattern, re.ASCII).fullmatch


class Sysfs:
    """Reads below a root. Paths are relative to it, as in `sys/bus/pci/devices`.

    What is missing, unreadable, empty or malformed reads as None or as no names.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        # Plain strings and os calls, because pathlib would treble the cost of a scan.
        self._prefix = os.path.realpath(root).rstrip("/") + "/"

    def data(self, path: str, limit: int = _PAGE) -> bytes | None:
        try:
            # A FIFO in a copied tree must not block.
            descriptor = os.open(self._prefix + path, os.O_RDONLY | os.O_NONBLOCK)
        except (OSError, ValueError):
            return None
        try:
            return os.read(descriptor, limit)
        except OSError:
            return None
        finally:
            os.close(descriptor)

    def text(self, path: str, limit: int = _PAGE) -> str | None:
        data = self.data(path, limit)
        return (_decode(data) or None) if data else None

    def number(self, path: str) -> int | None:
        """A decimal number."""
        text = self.text(path)
        return int(text) if text and _NUMBER.fullmatch(text) else None

    def hex(self, path: str, digits: int = 4) -> str | None:
        """Exactly `digits` hex digits, in lower case and without `0x`."""
        return _parse_hex(self.data(path, 64), digits)

    def listing(self, path: str, pattern: str = ".*") -> list[str]:
        """The sorted names that match the regex. Unlike the other methods, this raises OSError."""
        return sorted(filter(matcher(pattern), os.listdir(self._prefix + path)))  # noqa: PTH208

    def names(self, path: str, pattern: str = ".*") -> list[str]:
        try:
            return self.listing(path, pattern)
        except (OSError, ValueError):
            return []

    def find(self, path: str, *patterns: str) -> list[str]:
        """The paths below `path` whose components match the patterns, one for each level."""
        found = [path]
        for pattern in patterns:
            found = [f"{above}/{name}" for above in found for name in self.names(above, pattern)]
        return found

    def link(self, path: str) -> str | None:
        """What a symbolic link says, whether or not its target exists."""
        try:
            return os.readlink(self._prefix + path).rstrip("/")  # noqa: PTH115
        except (OSError, ValueError):
            return None

    def link_name(self, path: str) -> str | None:
        """The last component of a link's target, such as the name of a `driver`."""
        return (self.link(path) or "").rpartition("/")[2] or None

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._prefix + path)

    def ask(self, name: str, tool: Callable[[], str], *, unless_here: str | None) -> str:
        """What a vendor's tool says about this root, or NoAnswer.

        A tool describes the machine that it runs on, which may not be this root. So a copied tree
        that has recorded answers gets those. For any other copied tree the tool is run, unless the
        absolute path `unless_here` exists. That path would show that this machine has such hardware
        itself, which the tool would describe in place of the tree's.
        """
        live = self._prefix == "/" or os.path.ismount(os.path.realpath(self._prefix + "sys"))
        if not live and self.exists(ANSWERS):
            answer = self.text(f"{ANSWERS}/{name}", MAX_ANSWER_BYTES)
            if answer is None:
                error = self.text(f"{ANSWERS}/{name}.error")
                raise NoAnswer(error or f"this tree has no answer from {name}")
            return answer
        if not live and unless_here and os.path.lexists(unless_here):
            raise NoAnswer(f"{name} would describe this machine, not the given root")
        return tool()
