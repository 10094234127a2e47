"""Run the drivers over a root, and merge what they say."""

import dataclasses
import functools
import itertools
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from oslo_config import cfg

from accel_drivers.driver import Driver, Machine
from accel_drivers.errors import CannotLook, ConfigError
from accel_drivers.model import MAX_DEVICES, PROCESS, Device, Scan, Skipped, Verdict
from accel_drivers.names import counted, printable
from accel_drivers.pci import Bus
from accel_drivers.probes import Answer, Asker, Question, ask_now
from accel_drivers.scanning import exclusions, loader, validation
from accel_drivers.scanning.deadline import start_plugin
from accel_drivers.selection import Rules, Selection, Target
from accel_drivers.sysfs import Sysfs

#: The most results that a driver may yield, which stops one that would yield for ever.
MAX_RESULTS = 100_000
# Seconds that each driver runs alone before the next one starts. Running them one after another
# costs less CPU than running them together, but a slow driver must not hold up the rest.
_HEAD_START = 0.25


@dataclasses.dataclass
class _Findings:
    devices: list[Device] = dataclasses.field(default_factory=list)
    skipped: list[Skipped] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)
    #: How many of `skipped` the operator excluded.
    excluded: int = 0
    #: The driver used a probe, so its findings depend on that probe's answer.
    probed: bool = False


class Scanner:
    """The named drivers, configured once. `classes` stands in for installed entry points."""

    def __init__(
        self,
        conf: cfg.ConfigOpts,
        names: Sequence[str],
        *,
        timeout: float = 30.0,
        classes: Mapping[str, type[Driver]] | None = None,
    ) -> None:
        self._timeout = timeout
        self._rules: dict[str, Rules] = {}
        self._broken: dict[str, str] = {}
        drivers: dict[str, Driver] = {}
        # Sort by precedence, and not as configured: if two drivers report one key, the first wins.
        for name in sorted(set(names), key=_precedence):
            try:
                cls = (classes or {}).get(name) or loader.load(name, timeout)
                settings = loader.read_settings(conf, name, cls)
                build = functools.partial(_build, name, cls, settings, conf, names)
                attempt = start_plugin(("build", name), build, loader.start_limit(name, timeout))
                drivers[name], self._rules[name] = attempt.result()
            except CannotLook as error:
                self._broken[name] = f"could not be loaded: {error}"
        self.drivers: Mapping[str, Driver] = drivers

    def scan(self, root: Path, ask: Asker = ask_now) -> Scan:
        """What the drivers find below `root`. A driver's fault becomes its verdict."""
        return self.reader(Sysfs(root))(ask)

    def read(self, sysfs: Sysfs, *, strict: bool = False) -> Scan:
        """The same as `scan`, through a given reader.

        If `strict`, a device that is described wrongly fails its driver, and is not just skipped.
        """
        return self.reader(sysfs, strict=strict)(ask_now)

    def reader(self, sysfs: Sysfs, *, strict: bool = False) -> Callable[[Asker], Scan]:
        """A function that scans. Called again, it runs only the drivers that have used a probe."""
        return functools.partial(self._read, sysfs, strict, _shared_bus(sysfs), {})

    def _read(
        self,
        sysfs: Sysfs,
        strict: bool,
        bus: Callable[[], Bus],
        earlier: dict[str, _Findings | str],
        ask: Asker,
    ) -> Scan:
        """`earlier` collects each driver's findings, or else why it could not look."""
        merged = _Merged()
        for name, reason in self._broken.items():
            merged.fail(name, reason)
        for fallback in (False, True):
            taken, failed = merged.owners(), merged.failed()
            names = [n for n, driver in self.drivers.items() if bool(driver.fallback) is fallback]
            attempts = {}
            for name in names:
                found = earlier.get(name)
                if found is None or (isinstance(found, _Findings) and found.probed):
                    selection = Selection(self._rules[name])
                    machine = Machine(
                        name,
                        sysfs,
                        selection,
                        bus,
                        taken,
                        failed,
                        probe=ask,
                        thorough=ask is ask_now,
                    )
                    work = functools.partial(_discover, self.drivers[name], machine, strict)
                    attempts[name] = start_plugin((name, str(sysfs.root)), work, self._timeout)
                    attempts[name].wait(_HEAD_START)
            for name in names:
                try:
                    earlier[name] = attempts[name].result() if name in attempts else earlier[name]
                except (CannotLook, ConfigError) as error:
                    earlier[name] = f"could not look: {error}"
                if isinstance(found := earlier[name], str):
                    merged.fail(name, found)
                else:
                    merged.add(name, found)
        return merged.scan()


def _precedence(name: str) -> tuple[int, str]:
    return (*loader.BUILT_IN, name).index(name), name


def _build(
    name: str,
    cls: type[Driver],
    settings: Mapping[str, object],
    conf: cfg.ConfigOpts,
    enabled: Sequence[str],
) -> tuple[Driver, Rules]:
    driver = cls(settings)
    rules = Rules.parse(name, settings, driver.parse_address)
    return driver, exclusions.shared(rules, driver, conf, enabled)


def _shared_bus(sysfs: Sysfs) -> Callable[[], Bus]:
    lock = threading.Lock()
    listed = functools.cache(lambda: Bus(sysfs))

    def bus() -> Bus:
        with lock:
            return listed()

    return bus


def _discover(driver: Driver, machine: Machine, strict: bool) -> _Findings:
    """One driver's answer: checked, filtered, and with the operator's traits and classes."""
    found, ask = _Findings(), machine.probe

    def probe(question: Question) -> Answer:
        found.probed = True
        return ask(question)

    machine = dataclasses.replace(machine, probe=probe)
    results = list(itertools.islice(driver.discover(machine), MAX_RESULTS + 1))
    if len(results) > MAX_RESULTS:
        raise CannotLook(f"returned more than {MAX_RESULTS} results")
    if sum(isinstance(result, Device) for result in results) > MAX_DEVICES:
        raise CannotLook(f"returned more than {MAX_DEVICES} devices")
    for result in results:
        if isinstance(result, Skipped) and type(result.key) is type(result.reason) is str:
            found.skipped.append(result)
        elif type(result) is not Device:
            raise CannotLook(f"returned {printable(repr(result), 80)}, not a Device or a Skipped")
        else:
            try:
                device = validation.checked(machine.driver, result)
            except ValueError as error:
                warning = f"{result.key} was described wrongly: {error}"
                if strict:
                    raise CannotLook(warning) from None
                found.skipped.append(
                    Skipped(result.key, f"its driver described it wrongly: {error}")
                )
                found.warnings.append(warning)
                continue
            if not driver.selects and (refusal := machine.selection.refusal(Target.of(device))):
                found.skipped.append(Skipped(device.key, refusal))
            else:
                found.devices.append(device)
    if problem := validation.set_problem(found.devices):
        raise CannotLook(problem)
    found.devices = [d for d in found.devices if d.key not in machine.taken]
    found.devices = [validation.tidy(d) for d in _customised(found.devices, machine)]
    found.warnings += [*map(str, machine.warnings), *machine.selection.unmatched()]
    found.excluded = sum(item.reason in machine.selection.exclusions for item in found.skipped)
    return found


def _customised(devices: list[Device], machine: Machine) -> list[Device]:
    serials = Counter(device.serial for device in devices)
    classes = {
        d.key: machine.selection.resource_class(Target.of(d)) or d.resource_class for d in devices
    }
    group_classes = defaultdict(set)
    for device in devices:
        if device.link:
            group_classes[device.link.group].add(classes[device.key])
    split = {group for group, chosen in group_classes.items() if len(chosen) > 1}
    machine.warnings.extend(
        f"[{machine.driver}] resource_classes is ignored for {group}: linked devices share one "
        "class, so name them all"
        for group in sorted(split)
    )
    # A plug-in's `in_use` with empty `users` counts as a process that has the device. A built-in
    # driver leaves `users` empty on purpose, when `in_use` is only a precaution.
    is_plugin = machine.driver not in loader.BUILT_IN
    return [
        d.but(
            traits=(*d.traits, *machine.selection.traits(Target.of(d))),
            resource_class=d.resource_class if d.link and d.link.group in split else classes[d.key],
            # Drop a serial that two devices share, since it identifies neither.
            serial=d.serial if serials[d.serial] == 1 else None,
            users=d.users or ((PROCESS,) if d.in_use and is_plugin else ()),
            reuse_uncleaned=machine.selection.reuses_uncleaned(Target.of(d)),
        )
        for d in devices
    ]


class _Merged:
    """The drivers' findings so far, with every key in at most one place."""

    def __init__(self) -> None:
        self._devices: dict[str, Device] = {}
        self._skipped: dict[str, Skipped] = {}
        self._verdicts: dict[str, Verdict] = {}
        self._drivers_by_label: dict[str, str] = {}

    def owners(self) -> dict[str, str]:
        return {
            key: skipped.driver for key, skipped in self._skipped.items()
        } | self._drivers_by_label

    def failed(self) -> frozenset[str]:
        return frozenset(name for name, v in self._verdicts.items() if v.status == "failed")

    def fail(self, name: str, detail: str) -> None:
        self._verdicts[name] = Verdict(name, "failed", printable(detail))

    def add(self, name: str, found: _Findings) -> None:
        kept = []
        for device in found.devices:
            if owner := self._drivers_by_label.get(device.key) or self._drivers_by_label.get(
                device.name
            ):
                found.warnings.append(f"{device.key} is a duplicate: the {owner} driver has it")
            else:
                kept.append(device)
        for device in kept:
            self._devices[device.key] = device
            self._skipped.pop(device.key, None)
            for label in (device.key, device.name, *(f"pci:{a}" for a in device.aliases)):
                self._drivers_by_label.setdefault(label, name)
        skipped = 0
        for item in found.skipped:
            key = printable(item.key, 255)
            if key not in self._devices and key not in self._skipped:
                self._skipped[key] = Skipped(key, printable(item.reason), name)
                skipped += 1
        withheld = sum(device.unusable is not None for device in kept)
        detail = counted(len(kept), "device") if kept else "no devices"
        if withheld:
            detail += f" ({withheld} withheld)"
        if skipped:
            detail += f", {skipped} skipped"
        if found.excluded:
            detail += f" ({found.excluded} excluded)"
        warnings = tuple(dict.fromkeys(map(printable, found.warnings)))
        self._verdicts[name] = Verdict(name, "ok", detail, warnings)

    def scan(self) -> Scan:
        devices = [self._devices[key] for key in sorted(self._devices)]
        # A guest that takes all cards of a board also gets the board's switches. Drop the board
        # if a switch is offered as a device of its own, since another tenant may have it.
        apart = {address for d in devices for address in (d.address, *d.aliases)}
        return Scan(
            tuple(
                dataclasses.replace(d, board=None)
                if d.board and apart.intersection(d.board.functions)
                else d
                for d in devices
            ),
            tuple(self._skipped[key] for key in sorted(self._skipped)),
            tuple(self._verdicts[name] for name in sorted(self._verdicts)),
        )
