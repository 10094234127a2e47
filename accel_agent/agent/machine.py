"""Which machine the agent runs on, also from inside a container."""

import functools
import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_ID_FILE = "etc/machine-id"
_KUBERNETES = "KUBERNETES_SERVICE_HOST"
#: The kernel always gives the host's own PID namespace this number.
_HOSTS_PROCESSES = "pid:[4026531836]"


class _Mount(NamedTuple):
    #: The block device's `major:minor`, and the directory of its file system that is mounted.
    source: str
    type: str


def identity(root: Path) -> str | None:
    """The machine ID, hashed, because systemd asks that the ID itself never leave the machine."""
    return _own_identity() if root.resolve() == Path("/") else _hashed(root / _ID_FILE)


@functools.cache
def _own_identity() -> str | None:
    """This machine's hashed ID.

    It is cached, because reading it through /proc/1/root needs privileges that the agent gives up
    as it starts.
    """
    return hosts_identity(Path("/"), os.environ)


def hosts_identity(root: Path, environment: Mapping[str, str]) -> str | None:
    """The host's hashed machine ID, as found by a process that sees `root` as /.

    The ID inside a container's image is never used: every host that runs the image would share it,
    and it would change with each new image.
    """
    if not in_container(root, environment) or f"/{_ID_FILE}" in _mounts(root):
        return _hashed(root / _ID_FILE)
    if _KUBERNETES not in environment:
        return None
    # openstack-helm does not mount the host's /etc/machine-id. But its privileged pod shares the
    # host's PID namespace, so the file can be read through PID 1.
    try:
        sees_host = str((root / "proc/self/ns/pid").readlink()) == _HOSTS_PROCESSES
    except OSError:
        return None
    return _hashed(root / "proc/1/root" / _ID_FILE) if sees_host else None


def in_container(root: Path = Path("/"), environment: Mapping[str, str] = os.environ) -> bool:
    if "container" in environment or _KUBERNETES in environment:
        return True
    # Rule out a booted system first, because it can show the signs of a container below: a diskless
    # host has an overlay root, and a disk made from a container's image has /.dockerenv.
    if "INVOCATION_ID" in environment or _shares_systemds_root(root):
        return False
    if any(os.path.lexists(root / mark) for mark in (".dockerenv", "run/.containerenv")):
        return True
    mount = _mounts(root).get("/")
    return mount is not None and "overlay" in mount.type


def _shares_systemds_root(root: Path) -> bool:
    """Whether PID 1 is systemd, and has the same root file system as this process.

    Finding /run/systemd would not prove that: kolla-ansible mounts the host's /run in containers.
    """
    own = _mounts(root).get("/")
    is_systemd = _text(root / "proc/1/comm").strip() == "systemd"
    return is_systemd and own is not None and own == _mounts(root, "1").get("/")


def _mounts(root: Path, process: str = "self") -> dict[str, _Mount]:
    """A process's mounts, by mount point."""
    table = _text(root / f"proc/{process}/mountinfo")
    rows = re.findall(r"^\S+ \S+ (\S+ \S+) (\S+) .*? - (\S+)", table, re.MULTILINE)
    return {point: _Mount(source, kind) for source, point, kind in rows}


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""


def _hashed(file: Path) -> str | None:
    try:
        text = file.read_bytes().strip().lower()
    except OSError:
        return None
    if text in (b"", b"uninitialized"):
        return None
    return hashlib.sha256(b"accel-agent:" + text).hexdigest()
