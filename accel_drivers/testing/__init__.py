"""The kit for testing drivers: made-up machines, and checks of the driver contract."""

import random
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from oslo_config import cfg

from accel_drivers.driver import Driver
from accel_drivers.model import Scan
from accel_drivers.scanning import loader
from accel_drivers.scanning.capture import capture
from accel_drivers.scanning.roots import open_root
from accel_drivers.scanning.scanner import Scanner
from accel_drivers.sysfs import Sysfs
from accel_drivers.testing.tree import FUNCTION_ID, INTERFACE_ID, Tree, neuron_ls_output

__all__ = [
    "FUNCTION_ID",
    "GARBAGE",
    "INTERFACE_ID",
    "Tree",
    "check_contract",
    "damage",
    "make_scanner",
    "neuron_ls_output",
    "scan",
]

GARBAGE = (b"", b"\n", b"\xff\xfe\0\x1b[2J", b"-1\n", b"0x\n", b"9" * 5000, "²@ é\n".encode())


def make_scanner(
    config: str = "",
    drivers: Sequence[str] | Mapping[str, type[Driver]] = loader.BUILT_IN,
    timeout: float = 30.0,
) -> Scanner:
    """A scanner from a configuration file's text, and installed names or `{name: class}`.

    The text goes to oslo.config as it is, so it must be clean. The agent also tidies or refuses
    what people save, such as `Exclude` for `exclude`, which would be ignored here.
    """
    conf = cfg.ConfigOpts()
    with tempfile.NamedTemporaryFile("w", suffix=".conf", encoding="utf-8") as file:
        file.write(config)
        file.flush()
        conf([], default_config_files=[file.name], default_config_dirs=[], use_env=False)
    classes = drivers if isinstance(drivers, Mapping) else None
    return Scanner(conf, list(drivers), timeout=timeout, classes=classes)


def scan(
    root: Tree | Path,
    config: str = "",
    drivers: Sequence[str] | Mapping[str, type[Driver]] = loader.BUILT_IN,
) -> Scan:
    return make_scanner(config, drivers).scan(root.path if isinstance(root, Tree) else root)


def damage(file: Path, rng: random.Random) -> None:
    """Delete, empty or garble a file or a link, or put a directory in its place."""
    file.unlink()
    choice = rng.randrange(len(GARBAGE) + 3)
    if choice < len(GARBAGE):
        file.write_bytes(GARBAGE[choice])
    elif choice == len(GARBAGE):
        file.mkdir()
    elif choice == len(GARBAGE) + 1:
        file.symlink_to(file.name)


def check_contract(scanner: Scanner, root: Tree | Path, *, rounds: int = 50) -> Scan:
    """Raise AssertionError unless the drivers keep the contract on this tree. Returns the scan.

    They must find a device, describe all validly, answer the same twice, write nothing, read
    only through the given reader, and survive `rounds` of damage to a copy of the tree.
    """
    path = root.path if isinstance(root, Tree) else root
    before = _contents(path)
    first = _sound_scan(scanner, path, "on the given tree")
    _require(bool(first.devices), "no device was found in the given tree")
    _require(scanner.scan(path) == first, "two scans of one tree differ")
    _require(_contents(path) == before, "a scan changed the tree")
    with tempfile.TemporaryDirectory() as scratch:
        archive, copy = Path(scratch, "capture.tar.gz"), Path(scratch, "copy")
        capture(scanner, path, archive, mask=False)
        with open_root(archive) as captured:
            _require(scanner.scan(captured) == first, "something was not read through Sysfs")
        shutil.copytree(path, copy, symlinks=True)
        rng = random.Random(0)
        for name in rng.choices(sorted(before), k=rounds):
            file, kept = copy / name, Path(scratch, "kept")
            file.rename(kept)
            file.touch()
            damage(file, rng)
            _sound_scan(scanner, copy, f"with {name} damaged")
            if not file.is_symlink() and file.is_dir():
                file.rmdir()
            kept.replace(file)
    return first


def _sound_scan(scanner: Scanner, root: Path, when: str) -> Scan:
    found = scanner.read(Sysfs(root), strict=True)
    for verdict in found.verdicts:
        _require(verdict.status == "ok", f"{when}, {verdict.driver} {verdict.detail}")
    return found


def _contents(root: Path) -> dict[Path, bytes | Path]:
    return {
        path.relative_to(root): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in root.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise AssertionError(message)
