"""Every write to hardware, each as one class of order. To add one, also name it in `AnyOrder`.

On a real machine an order is carried out in the privileged helper, which does not trust the agent.
An order only names a device by driver and key. The helper finds that device with a scan of its
own, and takes paths and commands from that scan and from the configuration.
"""

import contextlib
import os
import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Literal, Protocol, TypeVar

import msgspec

from accel_agent.common.errors import (
    AccelError,
    Conflict,
    HardwareFailed,
    Invalid,
    NotFound,
    Unavailable,
)
from accel_agent.hardware import cleaners
from accel_agent.hardware.bindings import had_guest, is_carved_by_driver, needs_work
from accel_agent.hardware.privileged import checks, hooks, locks, resets
from accel_agent.hardware.privileged.hooks import Uses
from accel_agent.hardware.privileged.tools import run_tool
from accel_agent.hardware.settings import Settings
from accel_agent.rpc.messages import Binding
from accel_drivers import Driver, Scanner, actions, mdev, probes
from accel_drivers.model import Device, Handle
from accel_drivers.names import printable

Result = TypeVar("Result")


class Misfit(Invalid):
    """The FPGA image was not built for this card. Another image of the same function may be."""


class Order(msgspec.Struct, Generic[Result], tag=True, frozen=True, forbid_unknown_fields=True):
    """One write that the agent asks for, about devices of one driver."""

    driver: str

    #: Which of the helper's capabilities the programs that this order runs may inherit.
    tool_privilege: ClassVar[Literal["none", "files", "all"]] = "none"

    def run(self, host: "LocalWriter") -> Result:
        """Check the order against the settings and a fresh scan, and then write."""
        raise NotImplementedError

    def cut_off(self, error: OSError) -> Exception:
        """The error to raise in the agent if the helper dies before it answers."""
        return error


class Writer(Protocol):
    """A LocalWriter, or the module `helper_process`, which sends orders to the helper."""

    def carry_out(self, order: Order[Result], /) -> Result: ...

    def privilege(self) -> Sequence[int]:
        """The capabilities that were granted for orders."""


@dataclass(frozen=True)
class LocalWriter:
    """Carries orders out in this process: the privileged helper, or an agent on a made-up tree."""

    settings: Settings
    root: Path
    scanner: Callable[[], Scanner]

    def carry_out(self, order: Order[Result], /) -> Result:
        return order.run(self)

    def privilege(self) -> Sequence[int]:
        return ()

    def find(self, name: str, key: str) -> tuple[Driver, Device]:
        driver, [device] = self.find_all(name, [key])
        return driver, device

    def find_all(
        self, name: str, keys: Iterable[str], probed: Collection[str] = ()
    ) -> tuple[Driver, list[Device]]:
        """Scan now, and return the driver of this name with its devices at these keys.

        A probe, such as NVML, runs only if it looks at one of the addresses in `probed`.
        """
        scanner = self.scanner()
        scan = scanner.scan(self.root, probes.only_about(probed))
        if name in scan.failed_drivers:
            raise Unavailable(f"the {name} driver cannot look at its devices")
        found = {device.key: device for device in scan.devices if device.driver == name}
        try:
            devices = [found[key] for key in sorted(keys)]
        except KeyError as error:
            raise NotFound(f"the {name} driver finds no device at {error.args[0]}") from None
        return scanner.drivers[name], devices


class CreateMdev(Order[bool], frozen=True):
    """Returns False if the mdev existed already."""

    key: str
    parent: str
    kind: str
    uuid: str

    def run(self, host: LocalWriter) -> bool:
        device = _mdev_card(host, self.driver, self.key, self.uuid)
        if self.uuid in device.instances:
            return False
        if not checks.takes_mdev(host.root, device, Handle("MDEV", self.parent, self.kind)):
            wanted = f"the mdev type {self.kind} on {self.parent}"
            raise Invalid(f"{device.name} does not offer {wanted}")
        with _refusal_as(Conflict):
            mdev.create(host.root, self.parent, self.kind, self.uuid)
        return True


class RemoveMdev(Order[bool], frozen=True):
    """Returns False if the mdev did not exist."""

    key: str
    uuid: str

    def run(self, host: LocalWriter) -> bool:
        parent = _mdev_card(host, self.driver, self.key, self.uuid).instances.get(self.uuid)
        if parent is None:
            return False
        checks.refuse_if_open(host.root, actions.pci_path(host.root, parent) / self.uuid)
        with _refusal_as(Conflict):
            mdev.remove(host.root, parent, self.uuid)
        return True


class Program(Order[str], frozen=True):
    """Load an image file into an FPGA. Returns the ID of the image's function."""

    key: str
    image: str
    #: If given, the image must hold this function.
    function_id: str | None
    seconds: float

    # The vendor's tool reads an image that a tenant may have made, so it gets no CAP_SYS_ADMIN.
    tool_privilege = "files"

    def run(self, host: LocalWriter) -> str:
        _require(host.settings.program_fpgas, "program_fpgas")
        programs, device = host.find(self.driver, self.key)
        if not isinstance(programs, actions.Programs):
            raise Invalid(f"the {self.driver} driver cannot program its devices")
        with open(_own_file(self.image), "rb") as file, _refusal_as(Misfit):
            load = programs.plan_load(device, file, Path(self.image))
        if self.function_id not in (None, load.function_id):
            raise Misfit(f"it holds the function {load.function_id}, not {self.function_id}")
        checks.refuse_if_host_uses(device)
        addresses = [handle.address for handle in device.handles]
        checks.refuse_if_any_open(host.root, [*addresses, *device.companions])
        with locks.hold(host.root, [self.key]):
            _load(host, device, load, self.seconds)
        return load.function_id


def _load(host: LocalWriter, device: Device, load: actions.Load, seconds: float) -> None:
    """Run the vendor's tool on a locked FPGA, and check that the card then holds the function."""
    with _refusal_as(Misfit):
        words = run_tool(load.command, seconds, _variables(host, device), load.refusals).last_words
    try:
        programs, after = host.find(device.driver, device.key)
    except (NotFound, Unavailable) as error:
        raise HardwareFailed(f"after programming, {error}") from None
    loaded = programs.loaded_function(after) if isinstance(programs, actions.Programs) else None
    if loaded != load.function_id and (loaded or load.confirmed_by_card):
        held = f"the function {loaded}" if loaded else "no function"
        raise HardwareFailed(
            f"{load.command[0]} reported success, but the card holds {held}, "
            f"not {load.function_id}" + (words and f": {words}")
        )


class CallHook(Order[None], frozen=True):
    """Call the driver's `prepare` or `release`.

    `release` comes here to undo a failed bind, or to remove an mdev that has no binding. After a
    guest it is a part of `Clean`.
    """

    method: Literal["prepare", "release"]
    uses: Uses
    seconds: float

    tool_privilege = "all"

    def run(self, host: LocalWriter) -> None:
        driver, method, uses = self.driver, self.method, self.uses
        deadline = time.monotonic() + self.seconds
        _require(driver in host.settings.driver_work, "driver_work")
        with locks.hold(host.root, uses) as held:
            owner, devices = host.find_all(driver, uses)
            for device in devices:
                if not (_needs_work(device, uses[device.key]) and hasattr(owner, method)):
                    raise Invalid(f"{device.name} needs no work by its driver")
                for binding in uses[device.key]:
                    checks.require_same_card(host.root, device, binding)
                    if method == "release":
                        checks.require_idle(host.root, device, [binding])
                    else:
                        checks.require_preparable(device, binding)
            if (left := deadline - time.monotonic()) <= 0:
                raise Unavailable(f"bind_timeout left the {driver} driver no time to {method}")
            hooks.run(driver, owner, method, host.root, hooks.units(devices, uses), left, held)

    def cut_off(self, error: OSError) -> Exception:
        if self.method == "release":
            return error
        return HardwareFailed(f"the {self.driver} driver's work was cut off: {error}")


#: The state and the reason of a `Health`.
Finding = tuple[Literal["ok", "unknown", "failed"], str]


class Precheck(Order[dict[str, Finding]], frozen=True):
    """Call the driver's `precheck` for the devices with these keys.

    It only reads, so it takes no lock, and never makes a bind or a cleaning wait.
    """

    keys: Sequence[str]

    tool_privilege = "all"

    def run(self, host: LocalWriter) -> dict[str, Finding]:
        _require(self.driver in host.settings.driver_work, "driver_work")
        owner, devices = host.find_all(self.driver, self.keys)
        if not isinstance(owner, actions.Prechecks):
            raise Invalid(f"the {self.driver} driver has no precheck")

        def check(device: Device) -> tuple[str, Finding]:
            try:
                owner.precheck(host.root, device)
            except (Exception, SystemExit) as error:
                reason = printable(str(error) or repr(error), 600)
                return device.key, (
                    "unknown" if isinstance(error, actions.NotReady) else "failed",
                    reason,
                )
            return device.key, ("ok", "")

        # In parallel, so that the timeouts of devices that do not answer do not add up.
        with ThreadPoolExecutor(max(len(devices), 1)) as executor:
            return dict(executor.map(check, devices))


class Clean(Order[tuple[dict[str, str], dict[str, str]]], frozen=True):
    """Run the driver's `release`, the operator's command and the reset, as far as each applies.

    Returns, by key, the error of each device that failed, and what the other devices' cleaners
    said. InUse, NotFound and Unavailable mean that the cleaning has to wait, and that the order
    should be given again later.
    """

    uses: Uses

    tool_privilege = "all"

    def run(self, host: LocalWriter) -> tuple[dict[str, str], dict[str, str]]:
        driver, uses = self.driver, self.uses
        failures: dict[str, str] = {}
        summaries: dict[str, str] = {}
        with locks.hold(host.root, uses) as held:
            # Only a probe may show a process of the host on a card that is to be cleaned whole.
            whole_cards = [
                b.handle.address for bs in uses.values() for b in bs if _had_whole_card(b)
            ]
            owner, devices = host.find_all(driver, uses, whole_cards)
            for device in devices:
                try:
                    _require_cleanable(host, owner, device, uses[device.key])
                except checks.InUse:
                    raise
                except Conflict as error:
                    failures[device.key] = str(error)

            def hook(method: str, chosen: Iterable[Device]) -> None:
                sound = [device for device in chosen if device.key not in failures]
                if units := hooks.units(sound, uses):
                    seconds = host.settings.clean_timeout
                    try:
                        hooks.run(driver, owner, method, host.root, units, seconds, held)
                    except checks.InUse:
                        raise
                    except Conflict as error:
                        failures.update({device.key: str(error) for device in sound})

            worked_on = [d for d in devices if _needs_work(d, uses[d.key])]
            # A card with shapes that a guest had whole needs another order, since a PF with VFs
            # cannot be reset: `prepare` turns the VFs off, the reset follows, and `release` turns
            # them on again.
            whole = [
                device
                for device in worked_on
                if device.shapes and host.settings.cleans(device)
                if any(map(_had_whole_card, uses[device.key]))
            ]
            hook("prepare", whole)
            hook("release", (device for device in worked_on if device not in whole))
            lock_of = dict(zip(uses, held, strict=True))
            for device in devices:
                try:
                    if (key := device.key) not in failures:
                        summaries[key] = _scrub(host, device, uses[key], lock_of[key])
                except (checks.InUse, Unavailable):
                    raise
                except AccelError as error:
                    failures[device.key] = str(error)
            hook("release", whole)
        return failures, summaries

    def cut_off(self, error: OSError) -> Exception:
        # The helper dies when the service stops. That is no fault: the next agent cleans again.
        return Unavailable(f"the cleaning was cut off: {error}")


#: All that the privileged helper can be asked to do.
AnyOrder = CreateMdev | RemoveMdev | Program | CallHook | Precheck | Clean


def decode(data: bytes) -> AnyOrder:
    """Read an order that the agent sent as JSON. Anything else is Invalid."""
    try:
        order: AnyOrder = msgspec.json.decode(data, type=AnyOrder)
    except (msgspec.DecodeError, TypeError) as error:
        raise Invalid(f"the privileged helper got a malformed order: {error}") from None
    return order


def _require_cleanable(
    host: LocalWriter, owner: Driver, device: Device, released: Sequence[Binding]
) -> None:
    settings = host.settings
    if _needs_work(device, released):
        _require(device.driver in settings.driver_work, "driver_work")
    elif any(map(had_guest, released)):
        _require(settings.cleans(device), "reset_drivers or clean_command")
    if not checks.dirty_handles(device, released):
        raise Conflict(f"no unit of {device.name} was named for cleaning")
    for binding in released:
        checks.require_same_card(host.root, device, binding)
    checks.require_idle(host.root, device, released)
    # Ask before the driver's `release`, which would otherwise erase a drive anew at each retry.
    if (command := settings.command_for(device)) and _scrubbed(device, released):
        _plan(host, owner, device, command)


def _plan(
    host: LocalWriter, owner: Driver, device: Device, command: Sequence[str]
) -> actions.Load | Sequence[str]:
    with _refusal_as(checks.InUse):
        return cleaners.plan(host.root, owner, device, command)


def _scrubbed(device: Device, released: Sequence[Binding]) -> list[Binding]:
    """The uses after which the command and the reset run.

    They leave out a vGPU that its driver made, since they would hit the other vGPUs on the card.
    """
    return [b for b in released if had_guest(b) and not is_carved_by_driver(device, b)]


def _had_whole_card(binding: Binding) -> bool:
    return binding.handle.is_whole_function and had_guest(binding)


def _scrub(host: LocalWriter, found: Device, released: Sequence[Binding], lock: int) -> str:
    """Run the command and the reset on each handle that a tenant had. Returns the summary."""
    driver, settings = found.driver, host.settings

    def check_again(handle: Handle, companions: Sequence[str]) -> tuple[Driver, Device]:
        # Each step gets a new scan, because the step before it may have taken hours.
        owner, device = host.find(driver, found.key)
        for binding in released:
            checks.require_same_card(host.root, device, binding)
        checks.refuse_if_host_uses(device)
        if handle.is_function:
            checks.refuse_if_any_open(host.root, [handle.address, *companions])
        return owner, device

    command, seconds, summary = settings.command_for(found), settings.clean_timeout, ""
    for handle, companions in checks.dirty_handles(found, _scrubbed(found, released)).items():
        if command:
            owner, device = check_again(handle, companions)
            # Only the first scan ran probes, and so knows such facts as a GPU's UUID.
            plan = _plan(host, owner, found, command)
            if isinstance(plan, actions.Load):
                _load(host, device, plan, seconds)
                summary = f"loaded {command[-1]}, with the function {plan.function_id}"
            else:
                words, variables = [*plan, handle.address], _variables(host, device)
                summary = run_tool(words, seconds, variables, name=command[0], lock=lock).last_line
        if settings.resets(found):
            owner, device = check_again(handle, companions)
            # Only its own driver can reset an mdev. If that driver cannot, the cleaning fails,
            # unless the operator's command or the driver's `release` has cleaned the mdev.
            if not handle.is_mdev or isinstance(owner, actions.Resets):
                _reset(host.root, owner, device, handle, companions)
            elif not (command or _needs_work(device, released)):
                raise Conflict("an mdev cannot be reset: set [hardware] clean_command")
    return summary


def _reset(
    root: Path, owner: Driver, device: Device, handle: Handle, companions: Sequence[str]
) -> None:
    reset = owner.reset if isinstance(owner, actions.Resets) else resets.reset_on_bus
    address = handle.address
    try:
        reset(root, device, handle)
        for address in companions:
            # A companion, such as a GPU's audio function, often has no reset method.
            with contextlib.suppress(resets.NoReset):
                resets.reset_function(root, address)
    except actions.NotReady as error:
        raise checks.InUse(f"{address} cannot be reset yet: {error}") from None
    except actions.Refused as error:
        raise Conflict(str(error)) from None
    except OSError as error:
        raise HardwareFailed(f"cannot reset {address}: {error.strerror}") from None
    except SystemExit as error:
        raise HardwareFailed(f"the reset of {address} exited with {error}") from None


def _mdev_card(host: LocalWriter, driver: str, key: str, uuid: str) -> Device:
    _require(host.settings.manage_mdevs, "manage_mdevs")
    if not mdev.is_uuid(uuid):
        raise Invalid(f"{uuid!r} is not a UUID")
    return host.find(driver, key)[1]


def _variables(host: LocalWriter, device: Device) -> dict[str, str]:
    """The environment variables of a program that works on the device."""
    return {
        "ACCEL_ROOT": str(host.root),
        "ACCEL_DEVICE": device.name,
        "ACCEL_VENDOR_ID": device.vendor_id,
        "ACCEL_PRODUCT_ID": device.product_id,
    }


@contextlib.contextmanager
def _refusal_as(kind: type[AccelError]) -> Iterator[None]:
    """Turn the driver library's Refused into one of the agent's errors."""
    try:
        yield
    except actions.Refused as error:
        raise kind(str(error)) from None


def _needs_work(device: Device, bindings: Iterable[Binding]) -> bool:
    return any(needs_work(device, binding) for binding in bindings)


def _require(enabled: bool, option: str) -> None:
    if not enabled:
        raise Conflict(f"this work is off on this host: see [hardware] {option}")


def _own_file(path: str) -> int:
    """Open a file that the caller could have read without our privilege."""
    if not Path(path).is_absolute():
        raise Invalid(f"{path!r} is not an absolute path")
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        raise Invalid(f"cannot open {path}: {error.strerror}") from None
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode) or status.st_uid != os.geteuid():
        os.close(descriptor)
        raise Invalid(f"{path} is not a file of the agent's own")
    return descriptor
