"""Unpack an archive that may be from a stranger."""

import contextlib
import importlib
import lzma
import posixpath
import tarfile
import zlib
from pathlib import Path

from accel_drivers.errors import ConfigError
from accel_drivers.names import printable

MAX_UNPACKED_BYTES = 128 << 20
MAX_ENTRIES = 200_000

_MAX_DEPTH = 64
_DAMAGE: tuple[type[Exception], ...] = (
    tarfile.TarError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    RecursionError,
)
# tarfile reads zstd from Python 3.14, in builds that have the module.
with contextlib.suppress(ImportError):
    _DAMAGE += (importlib.import_module("compression.zstd").ZstdError,)


def unpack(archive: Path, destination: Path) -> None:
    """Unpack into an empty directory, so that no entry or link leads outside it."""
    if not hasattr(tarfile.TarInfo, "_proc_member"):
        raise ConfigError(
            "this Python's tarfile has no _proc_member, which accel-agent relies on to limit the "
            "size of an archive: install a newer accel-agent, or give a directory as the root"
        )
    try:
        with tarfile.open(archive, tarinfo=_BoundedEntry) as tar:
            _extract(tar, destination)
    except _DAMAGE:
        reason = "it is not a tar archive, or is damaged"
    except OSError as error:
        reason = error.strerror or str(error)
    except ValueError as error:
        reason = str(error)
    else:
        if (destination / "sys").is_dir():
            return
        reason = "it holds no sys/"
    raise ConfigError(f"cannot use {archive}: {printable(reason)}; make one with `accel capture`")


class _BoundedEntry(tarfile.TarInfo):
    """Limits the size of each entry while its header is parsed.

    A later check would be too late: tarfile reads an extended header of any size into memory.
    """

    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        _check_size(self.offset + self.size)
        return super()._proc_member(tar)  # type: ignore[misc,no-any-return]


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB")


def _extract(tar: tarfile.TarFile, destination: Path) -> None:
    links: dict[Path, str] = {}
    directories = {"."}
    total = 0
    for count, member in enumerate(tar, 1):
        name = posixpath.normpath(member.name)
        depth = name.count("/")
        if name.startswith("/") or ".." in name.split("/") or depth > _MAX_DEPTH:
            raise ValueError(f"the entry {member.name!r} leads outside it or is too deep")
        total += member.size
        _check_size(total)
        path = destination / name
        directory = name if member.isdir() else posixpath.dirname(name) or "."
        while directory not in directories:
            directories.add(directory)
            (destination / directory).mkdir(parents=True, exist_ok=True)
            directory = posixpath.dirname(directory) or "."
        if max(count, len(directories)) > MAX_ENTRIES:
            raise ValueError(f"it has more than the limit of {MAX_ENTRIES} entries")
        if member.issym():
            # A normalised target climbs first, through real directories, and then only descends.
            # So no chain of such links can leave the root either.
            target = posixpath.normpath(member.linkname)
            if target.startswith("/") or target.split("/").count("..") > depth:
                raise ValueError(f"the link {member.name!r} leads outside it")
            links[path] = target
        elif member.isfile() and (content := tar.extractfile(member)):
            path.write_bytes(content.read())
        elif not member.isdir():
            raise ValueError(f"the entry {member.name!r} is not a file, directory or symbolic link")
    # Links come last, so that nothing is written through one.
    for path, target in links.items():
        path.symlink_to(target)
