"""Find nvme-cli, and run its commands under the names that its version has for them."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from accel_drivers import commands

#: 1.10 prints text after the JSON of `sanitize-log`.
_OLDEST = (1, 11)
INSTALL = f"install nvme-cli {_OLDEST[0]}.{_OLDEST[1]} or newer"
NOT_INSTALLED = f"nvme-cli is not installed, so the drive could not be erased after use: {INSTALL}"

_VERSION_SECONDS = 10
#: Version 3 has moved these commands, and a build of it may lack the old names.
_NAMES_FROM_3 = {
    "id-ctrl": "id ctrl",
    "id-ns": "id ns",
    "id-ns-granularity": "id ns-granularity",
    "list-ns": "id ns-list",
    "list-ctrl": "id ctrl-list",
    "create-ns": "ns create",
    "attach-ns": "ns attach",
    "detach-ns": "ns detach",
    "sanitize-log": "log sanitize",
}
JSON = "--output-format=json"

#: The program's path, and then numbers that change when the program is replaced.
Stamp = tuple[str, int, int, int]


class DriveError(Exception):
    """An erase failed, or a check shows that it would fail. The message says why."""


def stamp() -> Stamp | None:
    """None if nvme-cli is not installed."""
    # Debian leaves sbin out of ordinary users' PATH.
    path = shutil.which("nvme", path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin")
    try:
        status = Path(path).stat() if path else None
    except OSError:
        return None
    return (path, status.st_ino, status.st_size, status.st_mtime_ns) if path and status else None


@dataclass(frozen=True)
class Program:
    path: str
    version: tuple[int, int]

    def run(
        self, command: str, node: Path, options: Sequence[str], seconds: float, *, read_only: bool
    ) -> commands.Result:
        """Run a command, which is given by its name in versions 1 and 2."""
        if self.version >= (3, 0):
            command = _NAMES_FROM_3.get(command, command)
            # From version 3, /etc/nvme/nvme-cli.conf can make JSON the default.
            options = options if JSON in options else [*options, "--output-format=normal"]
        return _start([self.path, *command.split(), str(node), *options], seconds, read_only)


def find() -> Program:
    """Ask nvme-cli for its version. Raises DriveError unless it could erase a drive."""
    if (installed := stamp()) is None:
        raise DriveError(NOT_INSTALLED)
    path = installed[0]
    result = _start([path, "version"], _VERSION_SECONDS, read_only=True)
    found = re.search(r"^nvme version v?(\d{1,4})\.(\d{1,4})", result.output, re.MULTILINE)
    if not found:
        failure = result.failure or "it does not print its version"
        raise DriveError(f"{path} is not a working nvme-cli ({failure}): {INSTALL}")
    version = int(found[1]), int(found[2])
    if version < _OLDEST:
        raise DriveError(f"nvme-cli {version[0]}.{version[1]} is too old to erase it: {INSTALL}")
    return Program(path, version)


def problem(*, thorough: bool = True) -> str | None:
    """Why this machine's nvme-cli could not erase a drive. Only `thorough` starts a process."""
    if not thorough:
        return None if stamp() else NOT_INSTALLED
    try:
        find()
    except DriveError as error:
        return str(error)
    return None


def _start(words: Sequence[str], seconds: float, read_only: bool) -> commands.Result:
    try:
        return commands.run(words, seconds, read_only=read_only)
    except OSError as error:
        raise DriveError(f"{words[0]} cannot be run ({error.strerror}): {INSTALL}") from None
