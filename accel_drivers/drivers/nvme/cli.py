"""Talk to one controller through nvme-cli, with options and output that 1.x and 2.x share."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accel_drivers import commands

NOT_INSTALLED = "nvme-cli is not installed, so the drive could not be erased after use"
ALL_NAMESPACES = 0xFFFFFFFF

_LIST_ENTRY = re.compile(r"^\[ *\d+\]:(0x[0-9a-f]+|0)$", re.MULTILINE)


class DriveError(Exception):
    """An erase failed, or a check shows that it would fail. The message says why."""


@dataclass(frozen=True)
class Identity:
    """Fields of Identify Controller, under their names in the NVMe specification."""

    sn: str
    cntlid: int
    cmic: int
    oacs: int
    oncs: int
    fna: int
    sanicap: int
    tnvmcap: int
    unvmcap: int


@dataclass(frozen=True)
class Namespace:
    blocks: int
    #: The index of its LBA format.
    format: int
    #: The bytes of data and of metadata in a block, for each LBA format.
    formats: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class SanitizeLog:
    """The drive keeps one entry, about the latest sanitize, whoever started it."""

    status: int
    command: int
    #: Nothing has been written since a sanitize succeeded.
    unwritten: bool

    @property
    def running(self) -> bool:
        return self.status == 2

    @property
    def succeeded(self) -> bool:
        # 4 is a success that deallocated blocks although it was asked not to.
        return self.status in (1, 4)


def program() -> str | None:
    # Debian leaves sbin out of ordinary users' PATH.
    return shutil.which("nvme", path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin")


@dataclass(frozen=True)
class Controller:
    address: str
    node: Path
    #: The timeout of each command.
    seconds: int

    def run(self, command: str, *options: str, node: Path | None = None) -> str:
        nvme = program()
        if nvme is None:
            raise DriveError(NOT_INSTALLED)
        result = commands.run([nvme, command, str(node or self.node), *options], self.seconds)
        if result.failure:
            raise DriveError(f"{command} on {self.address} failed: {result.failure}")
        return result.output

    def identify(self) -> Identity:
        answer = self._json("id-ctrl")
        try:
            # Capacities are numbers in some versions and strings in others.
            numbers = {name: int(answer[name]) for name in Identity.__annotations__ if name != "sn"}
            return Identity(sn=answer["sn"].strip(), **numbers)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._nonsense("id-ctrl") from None

    def namespace(self, nsid: int) -> Namespace:
        """Describe a namespace. With ALL_NAMESPACES, give the formats that a new one can have."""
        answer = self._json("id-ns", f"--namespace-id={nsid}")
        try:
            flbas = answer["flbas"]
            formats = tuple((1 << each["ds"], each["ms"]) for each in answer["lbafs"])
            return Namespace(int(answer["nsze"]), flbas & 0x0F | flbas >> 1 & 0x30, formats)
        except (KeyError, TypeError, ValueError):
            raise self._nonsense("id-ns") from None

    def sanitize_log(self) -> SanitizeLog:
        answer = self._json("sanitize-log")
        try:
            (log,) = answer.values()
            # Find the status by its form, such as "(2) Sanitize in Progress", since its key differs
            # between versions of nvme-cli.
            (status,) = (text for text in log["sstat"].values() if re.match(r"\(\d\)", str(text)))
            return SanitizeLog(
                int(status[1]), log["cdw10_info"], log["sstat"]["global_erased"] == 1
            )
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._nonsense("sanitize-log") from None

    def listing(self, command: str, *options: str) -> list[int]:
        """The IDs that list-ns or list-ctrl prints. Version 1 has no JSON for these."""
        output = self.run(command, *options)
        found = _LIST_ENTRY.findall(output)
        # Insist on parsing every entry, since a namespace that we missed would not be erased.
        if len(found) != output.count("[") or "{" in output:
            raise self._nonsense(command)
        return [int(number, 16) for number in found]

    def _json(self, command: str, *options: str) -> Any:
        try:
            return json.loads(self.run(command, *options, "--output-format=json"), strict=False)
        except ValueError:
            raise self._nonsense(command) from None

    def _nonsense(self, command: str) -> DriveError:
        return DriveError(f"the answer of nvme {command} on {self.address} cannot be understood")
