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
    folder = OWN / family if family in ("kernel", "gpu") else third_party(family)
    (archive,) = folder.glob(f"{stem}.*tar.*z")
    parts = ("sys", "proc", "accel-answers") if family == "gpu" else "sys"
    destination = Path(destination)
    destination.mkdir(parents=True, exist_ok=True)

    def wanted(members):
        # The FPGA mocks have a directory above sys/, and links to /dev/null.
        for member in members:
            member.name = member.name.removeprefix("./")
            if family == "fpga":
                member.name = member.name.partition("/")[2]
                if member.islnk():
                    member.linkname = member.linkname.partition("/")[2]
            if member.name.startswith(parts) and not member.linkname.startswith("/"):
                member.mode = 0o755 if member.isdir() else 0o644
                yield member

    with tarfile.open(archive) as tar:
        # Newer Pythons would refuse the mocks' odd links. Debian 12's has no `filter` argument.
        tar.extraction_filter = lambda member, _: member
        tar.extractall(destination, members=list(wanted(tar.getmembers())))
    return destination
