"""Run `nvml_script`, at most once a scan or once a change, and read its answers."""

import functools
import importlib.util
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from accel_drivers import commands
from accel_drivers.actions import NotReady
from accel_drivers.driver import Machine
from accel_drivers.drivers.gpu import host_tools
from accel_drivers.errors import NoAnswer
from accel_drivers.pci import Function

_SCRIPT = (sys.executable, "-P", str(Path(__file__).with_name("nvml_script.py")))
#: For each part of the script's answer to `read`, the name under which a capture records it.
_RECORDED_AS = {"facts": "nvml", "survey": "nvml-survey"}

#: One GPU's memory, health and users, under the names that `nvml_script.probe` gives them.
Facts = Mapping[str, str | int]


class _NotStarted(NoAnswer):
    """NVML could not be loaded, as while its driver restarts."""


@dataclass(frozen=True)
class VgpuType:
    id: int
    name: str
    #: How many fit an empty card.
    most: int
    #: The type needs a MIG GPU instance. `size` and `starts` describe that instance, and are known
    #: only while MIG is on.
    mig: bool
    size: int = 1
    starts: tuple[int, ...] = ()


@dataclass(frozen=True)
class Gpu:
    """What pools need to know about one GPU."""

    #: Why NVML says nothing about this GPU.
    problem: str | None = None
    #: False if NVML could not even be asked, as when nvidia-ml-py is not installed.
    installed: bool = True
    persistent: bool = False
    module: int | None = None
    peers: tuple[str, ...] | None = None
    #: An NVLink leads to a switch.
    switched: bool = False
    mig: bool = False
    #: The MIG mode will change at the GPU's next reset.
    mig_changes: bool = False
    #: The GPU is in NVIDIA's mixed-size (heterogeneous) vGPU mode.
    mixed: bool = False
    types: tuple[VgpuType, ...] = ()


@dataclass(frozen=True)
class _Reply:
    error: str | None = None
    #: False if NVML could not be loaded, so that the command changed nothing.
    started: bool = True
    gpus: Mapping[str, Gpu] = field(default_factory=dict)
    others: tuple[int, ...] = ()


@dataclass(frozen=True)
class Answers:
    """What NVML says in one scan, by PCI address.

    Both mappings leave out a GPU that cannot be asked now, such as one on vfio-pci.
    """

    facts: Mapping[str, Facts] = field(default_factory=dict)
    survey: Mapping[str, Gpu] = field(default_factory=dict)


def ask(
    machine: Machine, gpus: Sequence[Function], pooled: Sequence[Function], timeout: float
) -> Answers:
    """Read the facts of `gpus` and the survey of `pooled`, in at most one process."""
    probed, surveyed = _askable(gpus), _askable(pooled)
    if not timeout:
        off = Gpu(problem="[gpu] nvml_timeout is 0", installed=False)
        return Answers(survey=dict.fromkeys(surveyed, off))
    seconds = 2 * timeout if probed and surveyed else timeout
    run_once = functools.cache(lambda: _read([*probed, "--survey", *surveyed], seconds))

    def part(name: str) -> str:
        return machine.sysfs.ask(
            _RECORDED_AS[name],
            lambda: json.dumps(run_once()[name]),
            unless_here=host_tools.NVIDIA_DRIVER,
        )

    return Answers(
        _facts(part, machine.warnings) if probed else {},
        _survey(part, surveyed) if surveyed else {},
    )


def _askable(gpus: Sequence[Function]) -> list[str]:
    """The addresses of the GPUs on NVIDIA's driver. Empty if one sleeps: NVML would wake it."""
    bound = [gpu for gpu in gpus if gpu.driver == "nvidia"]
    return [] if any(gpu.asleep for gpu in bound) else [gpu.address for gpu in bound]


def _read(arguments: Sequence[str], timeout: float) -> Mapping[str, object]:
    """The parts of the script's answer. If the script fails, each part holds the error."""
    if importlib.util.find_spec("pynvml") is None:
        raise NoAnswer("nvidia-ml-py is not installed")
    try:
        answer = json.loads(commands.output_of("NVML", [*_SCRIPT, "read", *arguments], timeout))
        return {name: answer[name] for name in _RECORDED_AS}
    except NoAnswer as error:
        problem = str(error)
    except (ValueError, KeyError, TypeError, RecursionError):
        problem = "its answer is malformed"
    return {name: {"error": problem} for name in _RECORDED_AS}


def _facts(part: Callable[[str], str], warnings: list[str]) -> dict[str, Facts]:
    try:
        answer = json.loads(part("facts"))
    except NoAnswer:
        return {}  # NVML is optional, so its absence is not worth a warning.
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict) or "error" in answer:
        problem = answer["error"] if isinstance(answer, dict) else "its answer is malformed"
        warnings.append(f"NVML gives no memory sizes, ECC state or processes: {problem}")
        return {}
    return {
        address: {name: value for name, value in facts.items() if isinstance(value, str | int)}
        for address, facts in answer.items()
        if isinstance(facts, dict)
    }


def _survey(part: Callable[[str], str], addresses: Sequence[str]) -> dict[str, Gpu]:
    text = None
    try:
        text = part("survey")
        known = _parse(text).gpus
    except NoAnswer as error:
        return dict.fromkeys(addresses, Gpu(problem=str(error), installed=text is not None))
    return {address: known.get(address, Gpu(problem="Not Found")) for address in addresses}


def change(root: Path, *arguments: object) -> tuple[int, ...]:
    """Create or destroy GPU instances. A creation returns the IDs of the card's other instances."""
    result = host_tools.run(root, *_SCRIPT, *map(str, arguments))
    try:
        if result.failure:
            raise NoAnswer(f"it {result.ending}")
        return _parse(result.output).others
    except NoAnswer as error:
        kind = NotReady if isinstance(error, _NotStarted) else host_tools.Failed
        raise kind(f"NVML cannot {arguments[0]} a GPU instance: {error}") from None


def _parse(text: str) -> _Reply:
    try:
        answer = msgspec.json.decode(text, type=_Reply)
    except (msgspec.DecodeError, RecursionError):
        raise NoAnswer("its answer is malformed") from None
    if answer.error:
        raise (NoAnswer if answer.started else _NotStarted)(answer.error)
    return answer
