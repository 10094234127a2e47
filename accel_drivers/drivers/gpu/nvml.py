"""Run `nvml_script`, and read its answers."""

import importlib.util
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from accel_drivers import commands
from accel_drivers.actions import NotReady
from accel_drivers.drivers.gpu import host_tools
from accel_drivers.errors import NoAnswer
from accel_drivers.pci import Function
from accel_drivers.sysfs import Sysfs

_SCRIPT = (sys.executable, "-P", str(Path(__file__).with_name("nvml_script.py")))


class _NotStarted(NoAnswer):
    """NVML could not be loaded, as while its driver restarts."""


@dataclass(frozen=True)
class VgpuType:
    id: int
    name: str
    #: How many fit an empty card.
    most: int
    #: It needs a GPU instance. The size and the starts of that are known only with MIG on.
    mig: bool
    size: int = 1
    starts: tuple[int, ...] = ()


@dataclass(frozen=True)
class Gpu:
    #: Why NVML says nothing of it.
    problem: str | None = None
    installed: bool = True
    persistent: bool = False
    module: int | None = None
    peers: tuple[str, ...] | None = None
    #: An NVLink leads to a switch.
    switched: bool = False
    mig: bool = False
    mig_changes: bool = False
    mixed: bool = False
    types: tuple[VgpuType, ...] = ()


@dataclass(frozen=True)
class _Answer:
    error: str | None = None
    #: False if NVML could not be loaded, so that the command changed nothing.
    started: bool = True
    gpus: Mapping[str, Gpu] = field(default_factory=dict)
    others: tuple[int, ...] = ()


def survey(sysfs: Sysfs, gpus: Sequence[Function], timeout: float) -> dict[str, Gpu]:
    """By address. A GPU that cannot be asked now, as on vfio-pci, is left out."""
    bound = [gpu for gpu in gpus if gpu.driver == "nvidia"]
    if not bound or any(gpu.asleep for gpu in bound):  # Starting NVML wakes them all.
        return {}
    addresses = [gpu.address for gpu in bound]

    def ask() -> str:
        if importlib.util.find_spec("pynvml") is None:
            raise NoAnswer("nvidia-ml-py is not installed")
        try:
            return commands.output_of("NVML", [*_SCRIPT, "survey", *addresses], timeout)
        except NoAnswer as error:
            return json.dumps({"error": str(error)})

    text = None
    try:
        if not timeout:
            raise NoAnswer("[gpu] nvml_timeout is 0")
        text = sysfs.ask("nvml-survey", ask, unless_here=host_tools.NVIDIA_DRIVER)
        known = _parse(text).gpus
    except NoAnswer as error:
        return dict.fromkeys(addresses, Gpu(problem=str(error), installed=text is not None))
    return {address: known.get(address, Gpu(problem="Not Found")) for address in addresses}


def change(root: Path, *arguments: object) -> tuple[int, ...]:
    """Create or destroy GPU instances. After a creation, returns the IDs of the card's others."""
    result = host_tools.run(root, *_SCRIPT, *map(str, arguments))
    try:
        if result.failure:
            raise NoAnswer(f"it {result.ending}")
        return _parse(result.output).others
    except NoAnswer as error:
        kind = NotReady if isinstance(error, _NotStarted) else host_tools.Failed
        raise kind(f"NVML cannot {arguments[0]} a GPU instance: {error}") from None


def _parse(text: str) -> _Answer:
    try:
        answer = msgspec.json.decode(text, type=_Answer)
    except (msgspec.DecodeError, RecursionError):
        raise NoAnswer("its answer is malformed") from None
    if answer.error:
        raise (NoAnswer if answer.started else _NotStarted)(answer.error)
    return answer
