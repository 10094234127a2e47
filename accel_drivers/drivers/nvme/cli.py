"""Talk to one controller through nvme-cli, with options and output that its versions share."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from accel_drivers import commands
from accel_drivers.drivers.nvme import tool
from accel_drivers.drivers.nvme.tool import DriveError

ALL_NAMESPACES = 0xFFFFFFFF

_LIST_ENTRY = re.compile(r"^\[ *\d+\]:(0x[0-9a-f]+|0)$", re.MULTILINE)
_OACS_NAMESPACES = 1 << 3


class CommandFailed(DriveError):
    def __init__(self, subject: str, result: commands.Result) -> None:
        super().__init__(f"{subject} failed: {result.failure}")
        # nvme-cli ends a drive's refusal with a number such as "(0x4115)". Its high bits are flags.
        numbers = re.findall(r"\((0x[0-9a-f]+)\)", result.last_words)
        #: The drive's NVMe status, or None if nvme-cli printed none.
        self.status = int(numbers[-1], 16) & 0x7FF if numbers else None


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
    #: The most namespaces that the drive can have, or 0 if that is unknown.
    nn: int

    @property
    def manages_namespaces(self) -> bool:
        return bool(self.oacs & _OACS_NAMESPACES)


@dataclass(frozen=True)
class Namespace:
    blocks: int
    flbas: int
    #: The bytes of data and of metadata in a block, for each LBA format.
    formats: tuple[tuple[int, int], ...]

    @property
    def format(self) -> int:
        """The index of its LBA format."""
        return self.flbas & 0x0F | self.flbas >> 1 & 0x30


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


@dataclass(frozen=True)
class Controller:
    address: str
    node: Path
    #: The timeout of each command.
    seconds: int
    #: Nothing is written, so a command that is stuck in the kernel need not be waited for.
    read_only: bool = False
    program: tool.Program = field(default_factory=tool.find)

    def run(self, command: str, *options: str, node: Path | None = None, name: str = "") -> str:
        result = self.program.run(
            command, node or self.node, options, self.seconds, read_only=self.read_only
        )
        if result.failure:
            raise CommandFailed(f"{name or command} on {self.address}", result)
        return result.output

    def send_slow(self, name: str, opcode: int, nsid: int, cdw10: int) -> None:
        """Send an admin command that may take longer than the kernel's default of 60 s.

        The kernel resets a controller whose command times out. nvme-cli 2.2 to 2.4 and 2.16 ignore
        `format --timeout`, but pass on the timeout of `admin-passthru`.
        """
        fields = f"--opcode={opcode:#x}", f"--namespace-id={nsid}", f"--cdw10={cdw10}"
        self.run("admin-passthru", *fields, f"--timeout={self.seconds * 1000}", name=name)

    def identify(self) -> Identity:
        answer = self._json("id-ctrl")
        try:
            answer = {"nn": 0, **answer}
            # Capacities are numbers in some versions and strings in others.
            numbers = {name: int(answer[name]) for name in Identity.__annotations__ if name != "sn"}
            return Identity(sn=answer["sn"].strip(), **numbers)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._nonsense("id-ctrl") from None

    def namespace(self, nsid: int) -> Namespace:
        """Describe a namespace. With ALL_NAMESPACES, give the formats that a new one can have."""
        answer = self._json("id-ns", f"--namespace-id={nsid}")
        try:
            formats = tuple((1 << each["ds"], each["ms"]) for each in answer["lbafs"])
            return Namespace(int(answer["nsze"]), int(answer["flbas"]), formats)
        except (KeyError, TypeError, ValueError):
            raise self._nonsense("id-ns") from None

    def steps(self) -> list[int]:
        """The steps, in bytes, in which the drive says that it allocates. Most drives say none."""
        try:
            entries = self._json("id-ns-granularity")["namespace-granularity-list"]
            sizes = [max(int(size) for size in entry.values()) for entry in entries]
        except (AttributeError, DriveError, KeyError, TypeError, ValueError):
            return []
        return [size for size in sizes if size > 0]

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
            return json.loads(self.run(command, *options, tool.JSON), strict=False)
        except ValueError:
            raise self._nonsense(command) from None

    def _nonsense(self, command: str) -> DriveError:
        return DriveError(
            f"the answer of nvme {command} on {self.address} cannot be understood: "
            f"{tool.INSTALL}, or another release of it"
        )
