"""A strict stand-in for `fmpm` and Fabric Manager, for the made-up tree that ACCEL_ROOT names."""

import json
import os
import sys
from pathlib import Path
from typing import Any

BAD_PARAMETER, NOT_SUPPORTED, NOT_CONFIGURED, NO_CONNECTION = -1, -3, -8, -9
ALREADY_ACTIVE, NOT_ACTIVE, IN_USE = -17, -18, -7
#: The file, in a made-up tree, with the state of its Fabric Manager.
STATE = "stand-ins/fabric.json"
#: An HGX H100's module IDs in address order, and its partitions.
MODULES = (5, 7, 6, 8, 1, 3, 2, 4)
PARTITIONS = {
    0: [1, 2, 3, 4, 5, 6, 7, 8],
    1: [1, 2, 3, 4],
    2: [5, 6, 7, 8],
    3: [1, 3],
    4: [2, 4],
    5: [5, 7],
    6: [6, 8],
    **{6 + module: [module] for module in range(1, 9)},
}


class FabricManager:
    def __init__(self, root: Path) -> None:
        self._root = Path(root)
        self._file = self._root / STATE

    def __getitem__(self, name: str) -> Any:
        return json.loads(self._file.read_text())[name]

    def update(self, **facts: object) -> None:
        """`partitions` has the module IDs by partition ID. `mode` is FABRIC_MODE, or None while
        the service is down. After a restart it is `waiting` for the activated list, and unless it
        `lists_while_waiting` it refuses -l too. Activating a `broken` partition does nothing.
        """
        state = {"active": [], "mode": 1, "waiting": False, "lists_while_waiting": True}
        state |= {"broken": []} | (
            json.loads(self._file.read_text()) if self._file.exists() else {}
        )
        _write(self._file, json.dumps(state | facts))
        answers = self._root / "accel-answers"
        if answers.exists():
            status = self._refusal("-l")
            _write(answers / "fmpm.error", f"fmpm exited with {status % 256}")
            _write(answers / "fmpm", "" if status else self._listing())

    def restart(self, *, resilient: bool = True, **facts: object) -> None:
        """`resilient` is FABRIC_MODE_RESTART=1."""
        self.update(active=[], mode=1, waiting=resilient, **facts)

    @property
    def active(self) -> list[list[int]]:
        """The module IDs of each active partition."""
        return sorted(self["partitions"][str(each)] for each in self["active"])

    def call(self, option: str, value: str = "") -> int:
        if refusal := self._refusal(option):
            return refusal
        if option == "-l":
            print(self._listing())
            return 0
        partitions, active = self["partitions"], self["active"]
        named = value.split(",") if value else []
        if not set(named) <= set(partitions):
            return BAD_PARAMETER
        numbers = list(map(int, named))
        match option:
            case "-a" if numbers[0] in active:
                return ALREADY_ACTIVE
            case "-a" if any({*partitions[value]} & {*modules} for modules in self.active):
                return IN_USE
            case "-a":
                self.update(active=active + [n for n in numbers if n not in self["broken"]])
            case "-d" if numbers[0] not in active:
                return NOT_ACTIVE
            case "-d":
                self.update(active=[each for each in active if each not in numbers])
            case "--set-activated-list" if self["waiting"]:
                self.update(active=numbers, waiting=False)
            case "--set-activated-list":
                return NOT_SUPPORTED
            case _:
                return BAD_PARAMETER
        return 0

    def _refusal(self, option: str) -> int:
        if self["mode"] != 1:
            return NO_CONNECTION if self["mode"] is None else NOT_SUPPORTED
        allowed = ("--set-activated-list", "-l" * self["lists_while_waiting"])
        return NOT_CONFIGURED if self["waiting"] and option not in allowed else 0

    def _listing(self) -> str:
        partitions = [
            {
                "partitionId": int(number),
                "isActive": int(int(number) in self["active"]),
                "numGpus": len(modules),
                "gpuInfo": [{"physicalId": each, "uuid": "", "pciBusId": ""} for each in modules],
            }
            for number, modules in self["partitions"].items()
        ]
        return json.dumps({"numPartitions": len(partitions), "partitionInfo": partitions})


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


if __name__ == "__main__":
    if "ACCEL_ROOT" not in os.environ:
        sys.exit("this fmpm is a stand-in for made-up hosts: install NVIDIA's")
    root = Path(os.environ["ACCEL_ROOT"])
    if sys.argv[1] != "-l":
        with (root / "stand-ins/calls").open("a") as calls:
            print("fmpm", *sys.argv[1:], file=calls)
    if status := FabricManager(root).call(*sys.argv[1:]):
        print(f"Failed. fmReturn: {status}")
    sys.exit(status % 256)
