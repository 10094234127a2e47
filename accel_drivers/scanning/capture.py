"""Record what the drivers read, as an archive that can stand in for the machine."""

import contextlib
import hashlib
import io
import os
import re
import secrets
import tarfile
from collections.abc import Callable
from pathlib import Path

from accel_drivers import usb
from accel_drivers.drivers.gpu import vgpus
from accel_drivers.errors import CannotLook, NoAnswer
from accel_drivers.model import Scan
from accel_drivers.pci import Bus
from accel_drivers.scanning.archive import MAX_ENTRIES
from accel_drivers.scanning.scanner import Scanner
from accel_drivers.sysfs import ANSWERS, Sysfs

_SERIAL_FILE = re.compile(r".*serial.*|unique_id|xgmi_hive_id")
_SERIAL_IN_TEXT = re.compile(
    rb"((?:GPU UUID|instance-id):[ \t]*"
    rb'|"(?:uuid|\w*serial\w*|instance_id|command)": *")((?:[^"\\\n]|\\.)+)'
)
_MAX_LINK_HOPS = 40


def capture(scanner: Scanner, root: Path, output: Path, *, mask: bool = True) -> Scan:
    """Scan `root`, write what was read to `output` as a gzipped tar, and return the scan."""
    recorder = _Recorder(root)
    scan = scanner.read(recorder)
    # Skip these extra reads after a failure. The driver may have hung in sysfs, and they have no
    # timeout.
    if not scan.failed_drivers:
        _read_what_selectors_need(recorder)
        _read_vgpu_types(recorder)
    entries = recorder.entries()
    if len(entries) > MAX_ENTRIES:
        raise CannotLook(f"the capture would pass the limit of {MAX_ENTRIES} entries")
    salt = secrets.token_bytes(16)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in sorted(entries.items()):
            info = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                data = _masked(name, content, salt) if mask else content
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
            else:
                info.type = tarfile.DIRTYPE if content is None else tarfile.SYMTYPE
                info.mode, info.linkname = 0o755, content or ""
                tar.addfile(info)
    with output.open("xb") as file:  # Never overwrite an earlier capture.
        file.write(packed.getvalue())
    return scan


def _read_what_selectors_need(sysfs: Sysfs) -> None:
    """Read every device's IDs, so that the capture can also be scanned with another `include`."""
    with contextlib.suppress(CannotLook):
        for function in Bus(sysfs):
            _ = function.ids, function.driver, function.numa_node
            _ = function.physfn, function.iommu_group
    with contextlib.suppress(CannotLook):
        usb.devices(sysfs)


def _read_vgpu_types(sysfs: Sysfs) -> None:
    """Read the vGPU types, which `accel discover` lists although a scan does not read them."""
    with contextlib.suppress(CannotLook):
        for function in (bus := Bus(sysfs)):
            if not (function.physfn or function.is_uncore):
                vgpus.types_of(bus, function)


def _masked(path: str, content: bytes, salt: bytes) -> bytes:
    """Replace serials with random digits.

    Equal serials stay equal and keep their form, because drivers compare and check them.
    """

    def mask(serial: bytes) -> bytes:
        if not serial.strip(b"0fF-: \t\r\n"):
            return serial
        noise = hashlib.shake_256(salt + serial).digest(len(serial))
        return bytes(
            byte if byte in b"-: \t\r\n" else b"123456789"[noise[at] % 9]
            for at, byte in enumerate(serial)
        )

    if _SERIAL_FILE.fullmatch(path.rpartition("/")[2]):
        return mask(content)
    return _SERIAL_IN_TEXT.sub(lambda found: found[1] + mask(found[2]), content)


class _Recorder(Sysfs):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._read: dict[str, bytes] = {}
        self._listed: set[str] = set()
        self._seen: set[str] = set()
        self._answers: dict[str, bytes] = {}

    def data(self, path: str, limit: int = 4096) -> bytes | None:
        data = super().data(path, limit)
        if data is not None and len(data) >= len(self._read.get(path, b"")):
            self._read[path] = data
        return data

    def listing(self, path: str, pattern: str = ".*") -> list[str]:
        try:
            names = super().listing(path, pattern)
        except FileNotFoundError:
            raise
        except OSError:
            # Record a file in the directory's place, so that listing it fails in the capture too.
            self._read.setdefault(path, b"")
            raise
        self._listed.add(path)
        self._seen.update(f"{path}/{name}" for name in names)
        return names

    def link(self, path: str) -> str | None:
        target = super().link(path)
        if target is not None:
            self._seen.add(path)
        return target

    def exists(self, path: str) -> bool:
        self._seen.add(path)
        return super().exists(path)

    def ask(self, name: str, tool: Callable[[], str], *, unless_here: str | None) -> str:
        try:
            answer = super().ask(name, tool, unless_here=unless_here)
        except NoAnswer as error:
            self._answers[f"{ANSWERS}/{name}.error"] = str(error).encode()
            raise
        self._answers[f"{ANSWERS}/{name}"] = answer.encode()
        return answer

    def entries(self) -> dict[str, bytes | str | None]:
        """Each real path's content: bytes for a file, text for a link, None for a directory."""
        entries: dict[str, bytes | str | None] = {"sys": None, ANSWERS: None}
        # Iterate over copies, because a driver that timed out may still be adding to these.
        for path in self._seen.copy():
            self._walk(path, entries, follow=False)
        for path in self._listed.copy():
            self._walk(path, entries, follow=True)
        for path, data in self._read.copy().items():
            if real := self._walk(path, entries, follow=True):
                entries[real] = data
        return entries | self._answers

    def _walk(self, path: str, entries: dict[str, bytes | str | None], follow: bool) -> str | None:
        """Add the directories and links on the way to `path`, and return its real path."""
        remaining, real, hops = path.split("/")[::-1], "", 0
        while remaining:
            name = remaining.pop()
            if name in ("", ".", ".."):
                real = real.rpartition("/")[0] if name == ".." else real
                continue
            here = f"{real}/{name}" if real else name
            if here not in entries:
                if not super().exists(here):
                    return None
                entries[here] = self._entry(here)
            target = entries[here]
            if isinstance(target, str) and (remaining or follow):
                if (hops := hops + 1) > _MAX_LINK_HOPS:
                    return None
                remaining += target.split("/")[::-1]
            else:
                real = here
        return real

    def _entry(self, path: str) -> bytes | str | None:
        if target := super().link(path):
            directory = os.path.dirname(self._prefix + path)  # noqa: PTH120
            absolute = os.path.normpath(os.path.join(directory, target))  # noqa: PTH118
            if absolute.startswith(self._prefix):
                inside = os.path.normpath(target).split("/").count("..") <= path.count("/")
                keep = inside and not target.startswith("/")
                return os.path.normpath(target) if keep else os.path.relpath(absolute, directory)
        # A link that leads out of the root is replaced by the file or directory that it leads to.
        return None if Path(self._prefix, path).is_dir() else b""
