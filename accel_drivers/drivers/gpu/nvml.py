"""Run `nvml_script`, as a probe or for a change, and read its answers."""

import contextlib
import functools
import importlib.util
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from accel_drivers import commands, mdev
from accel_drivers.actions import NotReady
from accel_drivers.cards import Card, serial_of
from accel_drivers.driver import Machine
from accel_drivers.drivers.gpu import host_tools, vendor_vfio
from accel_drivers.errors import NoAnswer
from accel_drivers.pci import Function
from accel_drivers.probes import Answer, Probe, Question

_SCRIPT = (sys.executable, "-P", str(Path(__file__).with_name("nvml_script.py")))
#: For each part of the script's answer to `read`, the name under which a capture records it.
_RECORDED_AS = {"facts": "nvml", "survey": "nvml-survey"}
_ASLEEP = "an NVIDIA GPU sleeps, and NVML would wake it"

#: One GPU's memory, health and users, under the names that `nvml_script.probe` gives them.
Facts = Mapping[str, str | int]


class MigOff(host_tools.Failed):
    """No GPU instance was created, because the card's MIG mode is off."""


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
    """What pools, and cards with typed VFs, need to know about one GPU."""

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

    @property
    def menu(self) -> dict[str, tuple[str, int]]:
        """By type, such as `nvidia-1150`, its name and how many fit an empty card."""
        return {f"nvidia-{each.id}": (each.name, each.most) for each in self.types}


@dataclass(frozen=True)
class _Reply:
    error: str | None = None
    #: False if NVML could not be loaded, so that the command changed nothing.
    started: bool = True
    gpus: Mapping[str, Gpu] = field(default_factory=dict)
    others: tuple[int, ...] = ()
    mig_off: bool = False


@dataclass(frozen=True)
class Answers:
    """What NVML says in one scan, by PCI address.

    Both mappings leave out a GPU that has not been asked about, such as one on vfio-pci.
    """

    facts: Mapping[str, Facts] = field(default_factory=dict)
    survey: Mapping[str, Gpu] = field(default_factory=dict)


def ask(
    machine: Machine,
    gpus: Sequence[Card],
    pooled: Sequence[Function],
    timeout: float,
    locked: bool,
) -> Answers:
    """Get the facts of `gpus` and the survey of `pooled`, from at most one process.

    With `locked`, that process keeps clear of changes to the cards.
    """
    cards = [card for card in gpus if card.function.driver == "nvidia"]
    surveyed = [card.function.address for card in cards if card.function in pooled]
    if not timeout:
        off = Gpu(problem="[gpu] nvml_timeout is 0", installed=False)
        return Answers(survey=dict.fromkeys(surveyed, off))

    def run() -> dict[str, str]:
        with host_tools.shared_lock(machine.sysfs.root) if locked else contextlib.nullcontext():
            return _read(cards, surveyed, timeout)

    @functools.cache
    def answer() -> Answer:
        if importlib.util.find_spec("pynvml") is None:
            raise NoAnswer("nvidia-ml-py is not installed")
        marks = {
            gpu.address: f"{gpu.ids} {serial_of(gpu)}" + " pooled" * (gpu.address in surveyed)
            for gpu in (card.function for card in cards)
        }
        found = machine.probe(Question(Probe(name="NVML", cards=marks), run))
        if found.absent:
            raise NoAnswer("NVIDIA's driver or its library is not there")
        if found.error and found.texts:
            machine.warnings.append(f"NVML fails, so its last answer stands: {found.error}")
        return found

    def part(name: str) -> str:
        return machine.sysfs.ask(
            _RECORDED_AS[name],
            lambda: json.dumps(_part(answer(), name)),
            unless_here=host_tools.NVIDIA_DRIVER,
        )

    return Answers(
        _facts(part, machine.warnings) if cards else {},
        _survey(part, surveyed) if surveyed else {},
    )


def _read(cards: Sequence[Card], surveyed: Sequence[str], timeout: float) -> dict[str, str]:
    """Run the script, and return each card's part of its answer as JSON."""
    # Read the state anew, since this may run some time after the scan.
    gpus = [Function(card.function.sysfs, card.function.address) for card in cards]
    if any(gpu.asleep for gpu in gpus):
        raise NoAnswer(_ASLEEP)
    command = [*_SCRIPT, "read", *(gpu.address for gpu in gpus), "--survey", *surveyed]
    serving = {
        card.function.address
        for card in cards
        if mdev.parents([card.function, *card.vfs]) or vendor_vfio.instances(card.vfs)
    }
    try:
        answer = json.loads(commands.output_of("NVML", command, timeout))
        facts, survey = answer["facts"], answer["survey"]
        if "error" in facts:
            raise NoAnswer(facts["error"])
        texts = {}
        for address in (gpu.address for gpu in gpus if facts):
            own = {"facts": facts[address]}
            if address in serving:
                # These processes serve the card's vGPUs. The answer may be kept for longer than
                # the vGPUs exist, and the processes would then look like strangers.
                own["facts"] |= {"compute": False, "graphics": False}
            if address in surveyed:
                failed = "error" in survey
                own["survey"] = {"problem": survey["error"]} if failed else survey["gpus"][address]
            texts[address] = json.dumps(own)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise NoAnswer("its answer is malformed") from None
    return texts


def _part(answer: Answer, name: str) -> Mapping[str, object]:
    """The facts or the survey of all cards, in the script's own form, which captures record."""
    texts = {address: json.loads(text) for address, text in answer.texts.items()}
    parts = {address: own[name] for address, own in texts.items() if name in own}
    error = None if answer.error == _ASLEEP else answer.error
    if name == "facts":
        return {"error": error} if error and not texts else parts
    return {"gpus": {address: {"problem": error} for address in answer.cards if error} | parts}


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
    return {address: known[address] for address in addresses if address in known}


def change(root: Path, *arguments: object) -> tuple[int, ...]:
    """Run a command that changes MIG. A creation returns the IDs of the card's other instances."""
    result = host_tools.run(root, *_SCRIPT, *map(str, arguments))
    try:
        if result.failure:
            raise NoAnswer(f"it {result.ending}")
        reply = _parse(result.output)
    except NoAnswer as error:
        kind = NotReady if isinstance(error, _NotStarted) else host_tools.Failed
        work = "turn MIG on" if arguments[0] == "enable" else f"{arguments[0]} a GPU instance"
        raise kind(f"NVML cannot {work}: {error}") from None
    if reply.mig_off:
        raise MigOff("NVML cannot create a GPU instance, because MIG is off")
    return reply.others


def _parse(text: str) -> _Reply:
    try:
        answer = msgspec.json.decode(text, type=_Reply)
    except (msgspec.DecodeError, RecursionError):
        raise NoAnswer("its answer is malformed") from None
    if answer.error:
        raise (NoAnswer if answer.started else _NotStarted)(answer.error)
    return answer
