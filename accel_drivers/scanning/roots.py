"""Open the root that a scan reads: a directory, or an archive from `accel capture`."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from accel_drivers.errors import ConfigError


@contextlib.contextmanager
def open_root(path: str | Path) -> Iterator[Path]:
    """Yield a directory that holds `sys/`. An archive is unpacked into a temporary one."""
    path = Path(path)
    try:
        is_directory, is_file = path.is_dir(), path.is_file()
    except OSError as error:
        raise ConfigError(f"the root {path} cannot be read: {error.strerror}") from None
    if is_directory:
        if os.path.isdir(path / "bus/pci") and not os.path.isdir(path / "sys"):  # noqa: PTH112
            raise ConfigError(f"the root {path} is a sys/ directory; give the one above it")
        yield path
    elif is_file:
        # Imported late, since an agent never opens an archive and would only pay for tarfile.
        from accel_drivers.scanning.archive import unpack

        with tempfile.TemporaryDirectory(prefix="accel-root-") as directory:
            unpack(path, Path(directory))
            yield Path(directory)
    else:
        raise ConfigError(
            f"the root {path} does not exist; give a directory that holds sys/, "
            "or an archive from `accel capture`"
        )
