"""Captured sysfs trees: the project's own, and third-party ones where they are present."""

import tarfile
from pathlib import Path

import pytest

_CHECKOUT = Path(__file__).resolve().parents[2]
OWN = _CHECKOUT / "tests/captures"
THIRD_PARTY = _CHECKOUT.parent / "shared/captures"


def third_party(name):
    """The path of a third-party file, such as "pci/expected.json". Skips the test without it."""
    path = THIRD_PARTY / name
    if not path.exists():
        pytest.skip(f"the third-party capture {name} is not in ../shared/captures")
    return path


def unpack(name, destination):
    """Unpack a capture such as "kernel/usb-hubs", and return the root that holds its sys/."""
    family, _, stem = name.partition("/")
    folder = OWN / family if family == "kernel" else third_party(family)
    (archive,) = folder.glob(f"{stem}.*tar.*z")
    destination = Path(destination)
    destination.mkdir(parents=True, exist_ok=True)

    def keep(member, _):
        # The FPGA mocks have a directory above sys/, and links to /dev/null.
        path = member.name.removeprefix("./")
        path = path.partition("/")[2] if family == "fpga" else path
        if not path.startswith("sys") or member.linkname.startswith("/"):
            return None
        target = member.linkname
        if member.islnk() and family == "fpga":
            target = target.partition("/")[2]
        return member.replace(
            name=path, linkname=target, mode=None, uid=None, gid=None, uname=None, gname=None
        )

    with tarfile.open(archive) as tar:
        tar.extractall(destination, filter=keep)
    return destination
