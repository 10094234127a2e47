"""Every write to hardware. On a real machine this runs in the privileged helper.

The caller is not trusted. It names a device by driver and key, and the writer looks it up with
a scan of its own. Paths and commands come from that scan and from the configuration.
"""

import contextlib
import errno
import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from accel_agent.common.errors import (
    AccelError,
    Conflict,
    HardwareFailed,
    Invalid,
    NotFound,
    Unavailable,
)
from accel_agent.hardware import locks
from accel_agent.hardware.privileged import checks, hooks, resets
from accel_agent.hardware.privileged.hooks import Uses
from accel_agent.hardware.privileged.tools import run_tool
from accel_agent.hardware.settings import Settings
from accel_agent.rpc.messages import Binding
from accel_drivers import Driver, Scanner, actions
from accel_drivers.model import Device, Handle

_UUID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Misfit(Invalid):
    """The image is not for this card. Another one may be."""


class Writes(Protocol):
    def create_mdev(self, driver: str, key: str, parent: str, kind: str, uuid: str, /) -> bool:
        """Returns False if it existed."""

    def remove_mdev(self, driver: str, key: str, uuid: str, /) -> bool:
        """Returns False if it did not exist."""

    def program(
        self, driver: str, key: str, image: str, function_id: str | None, seconds: float, /
    ) -> str:
        """Load an image file, which must hold `function_id` if given. Returns its function."""

    def prepare(self, driver: str, uses: Uses, seconds: float, /) -> None:
        """Call the driver's `prepare`."""

    def release(self, driver: str, uses: Uses, seconds: float, /) -> None:
        """Call the driver's `release`, after a bind that failed or for an mdev of no binding."""

    def clean(self, driver: str, uses: Uses, /) -> dict[str, str]:
        """Run `release`, the command and the reset, as far as each applies.

        Returns what failed, by key. After InUse, NotFound or Unavailable it is to be asked again.
        """


class Writer:
    def __init__(self, settings: Settings, root: Path, scanner: Callable[[], Scanner]) -> None:
        self._settings = settings
        self._root = root
        self._scanner = scanner

    def create_mdev(self, driver: str, key: str, parent: str, kind: str, uuid: str, /) -> bool:
        device = self._mdev_device(driver, key, uuid)
        if uuid in device.instances:
            return False
        if not checks.takes_mdev(self._root, device, Handle("MDEV", parent, kind)):
            raise Invalid(f"{device.name} does not offer the mdev type {kind} on {parent}")
        types = actions.pci_path(self._root, parent) / "mdev_supported_types"
        try:
            actions.write_attribute(types / kind / "create", uuid)
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EUSERS)
            why = "it has no room for another" if full else error.strerror
            raise Conflict(f"cannot create an mdev of type {kind} on {parent}: {why}") from None
        return True

    def remove_mdev(self, driver: str, key: str, uuid: str, /) -> bool:
        device = self._mdev_device(driver, key, uuid)
        if uuid not in device.instances:
            return False
        mdev = actions.pci_path(self._root, device.instances[uuid]) / uuid
        checks.refuse_if_open(self._root, mdev)
        try:
            actions.write_attribute(mdev / "remove", "1")
        except OSError as error:
            raise Conflict(f"cannot remove the mdev {uuid}: {error.strerror}") from None
        return True

    def program(
        self, driver: str, key: str, image: str, function_id: str | None, seconds: float, /
    ) -> str:
        _require(self._settings.program_fpgas, "program_fpgas")
        programs, device = self._find(driver, key)
        if not isinstance(programs, actions.Programs):
            raise Invalid(f"the {driver} driver cannot program its devices")
        with open(_own_file(image), "rb") as file:
            try:
                load = programs.plan_load(device, file, Path(image))
            except actions.Refused as error:
                raise Misfit(str(error)) from None
        if function_id not in (None, load.function_id):
            raise Misfit(f"it holds the function {load.function_id}, not {function_id}")
        checks.refuse_if_host_uses(device)
        addresses = [handle.address for handle in device.handles]
        checks.refuse_if_any_open(self._root, [*addresses, *device.companions])
        try:
            with locks.hold(self._root, [key]):
                words = run_tool(load.command, seconds, self._variables(device), load.refusals)
        except actions.Refused as error:
            raise Misfit(str(error)) from None
        try:
            loaded = programs.loaded_function(self._find(driver, key)[1])
        except (NotFound, Unavailable) as error:
            raise HardwareFailed(f"after programming, {error}") from None
        if loaded != load.function_id and (loaded or load.confirmed_by_card):
            held = f"the function {loaded}" if loaded else "no function"
            raise HardwareFailed(
                f"{load.command[0]} reported success, but the card holds {held}, "
                f"not {load.function_id}" + (words and f": {words}")
            )
        return load.function_id

    def prepare(self, driver: str, uses: Uses, seconds: float, /) -> None:
        self._hook(driver, "prepare", uses, seconds)

    def release(self, driver: str, uses: Uses, seconds: float, /) -> None:
        self._hook(driver, "release", uses, seconds)

    def clean(self, driver: str, uses: Uses, /) -> dict[str, str]:
        failures: dict[str, str] = {}
        with locks.hold(self._root, uses) as held:
            owner, devices = self._find_all(driver, uses)
            for device in devices:
                try:
                    self._require_cleanable(device, uses[device.key])
                except checks.InUse:
                    raise
                except Conflict as error:
                    failures[device.key] = str(error)

            def hook(method: str, chosen: Iterable[Device]) -> None:
                sound = [device for device in chosen if device.key not in failures]
                if units := hooks.units(sound, uses):
                    seconds = self._settings.clean_timeout
                    try:
                        hooks.run(driver, owner, method, self._root, units, seconds, held)
                    except checks.InUse:
                        raise
                    except Conflict as error:
                        failures.update({device.key: str(error) for device in sound})

            worked_on = [d for d in devices if _needs_work(d, uses[d.key])]
            # A card with shapes is scrubbed as a whole card, which `release` would end: a PF
            # that has its VFs back cannot be reset.
            whole = [
                device
                for device in worked_on
                if device.shapes and driver in self._settings.cleaned_drivers
                if any(b.handle.type == "PCI" and checks.had_guest(b) for b in uses[device.key])
            ]
            hook("prepare", whole)
            hook("release", (device for device in worked_on if device not in whole))
            for device in devices:
                try:
                    if device.key not in failures:
                        self._scrub(device, uses[device.key])
                except (checks.InUse, Unavailable):
                    raise
                except AccelError as error:
                    failures[device.key] = str(error)
            hook("release", whole)
        return failures

    def _hook(self, driver: str, method: str, uses: Uses, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        _require(driver in self._settings.driver_work, "driver_work")
        with locks.hold(self._root, uses) as held:
            owner, devices = self._find_all(driver, uses)
            for device in devices:
                if not (_needs_work(device, uses[device.key]) and hasattr(owner, method)):
                    raise Invalid(f"{device.name} needs no work of its driver")
                for binding in uses[device.key]:
                    checks.prove(self._root, device, binding)
                    if method == "release":
                        checks.require_idle(self._root, device, [binding])
                    else:
                        checks.require_preparable(device, binding)
            if (left := deadline - time.monotonic()) <= 0:
                raise Unavailable(f"bind_timeout left the {driver} driver no time to {method}")
            hooks.run(driver, owner, method, self._root, hooks.units(devices, uses), left, held)

    def _require_cleanable(self, device: Device, released: Sequence[Binding]) -> None:
        settings = self._settings
        if _needs_work(device, released):
            _require(device.driver in settings.driver_work, "driver_work")
        elif any(map(checks.had_guest, released)):
            _require(device.driver in settings.cleaned_drivers, "reset_drivers or clean_command")
        if not checks.dirty_handles(device, released):
            raise Conflict(f"no unit of {device.name} was named for cleaning")
        for binding in released:
            checks.prove(self._root, device, binding)
        checks.require_idle(self._root, device, released)

    def _scrub(self, found: Device, released: Sequence[Binding]) -> None:
        """The operator's command and the reset, on each handle that a tenant had."""
        driver = found.driver

        def proven(handle: Handle, companions: Sequence[str]) -> tuple[Driver, Device]:
            # Anew for each step, since the one before it may have taken hours.
            owner, device = self._find(driver, found.key)
            for binding in released:
                checks.prove(self._root, device, binding)
            checks.refuse_if_host_uses(device)
            if handle.type == "PCI":
                checks.refuse_if_any_open(self._root, [handle.address, *companions])
            return owner, device

        command = self._settings.clean_commands.get(driver)
        # The command and the reset would hit the card's other vGPUs.
        used = filter(checks.had_guest, released)
        scrubbed = [each for each in used if not checks.is_shaped_vgpu(found, each)]
        for handle, companions in checks.dirty_handles(found, scrubbed).items():
            if command:
                variables = self._variables(proven(handle, companions)[1])
                run_tool([*command, handle.address], self._settings.clean_timeout, variables)
            if driver in self._settings.reset_drivers:
                owner, device = proven(handle, companions)
                # The bus has no reset for an mdev, so it is enough only after other work.
                if handle.type != "MDEV" or isinstance(owner, actions.Resets):
                    self._reset(owner, device, handle, companions)
                elif not (command or _needs_work(device, released)):
                    raise Conflict("an mdev cannot be reset: set [hardware] clean_command")

    def _reset(
        self, owner: Driver, device: Device, handle: Handle, companions: Sequence[str]
    ) -> None:
        reset = owner.reset if isinstance(owner, actions.Resets) else resets.reset_on_bus
        address = handle.address
        try:
            reset(self._root, device, handle)
            for address in companions:
                # A GPU's audio function often has none.
                with contextlib.suppress(resets.NoReset):
                    resets.reset_function(self._root, address)
        except actions.NotReady as error:
            raise checks.InUse(f"{address} cannot be reset yet: {error}") from None
        except actions.Refused as error:
            raise Conflict(str(error)) from None
        except OSError as error:
            raise HardwareFailed(f"cannot reset {address}: {error.strerror}") from None
        except SystemExit as error:
            raise HardwareFailed(f"the reset of {address} exited with {error}") from None

    def _mdev_device(self, driver: str, key: str, uuid: str) -> Device:
        _require(self._settings.manage_mdevs, "manage_mdevs")
        if not _UUID.fullmatch(uuid):
            raise Invalid(f"{uuid!r} is not a UUID")
        return self._find(driver, key)[1]

    def _find(self, name: str, key: str) -> tuple[Driver, Device]:
        driver, [device] = self._find_all(name, [key])
        return driver, device

    def _find_all(self, name: str, keys: Iterable[str]) -> tuple[Driver, list[Device]]:
        scanner = self._scanner()
        scan = scanner.scan(self._root)
        if name in scan.failed_drivers:
            raise Unavailable(f"the {name} driver cannot look at its devices")
        found = {device.key: device for device in scan.devices if device.driver == name}
        try:
            devices = [found[key] for key in sorted(keys)]
        except KeyError as error:
            raise NotFound(f"the {name} driver finds no device at {error.args[0]}") from None
        return scanner.drivers[name], devices

    def _variables(self, device: Device) -> dict[str, str]:
        return {
            "ACCEL_ROOT": str(self._root),
            "ACCEL_DEVICE": device.name,
            "ACCEL_VENDOR_ID": device.vendor_id,
            "ACCEL_PRODUCT_ID": device.product_id,
        }


def _needs_work(device: Device, bindings: Iterable[Binding]) -> bool:
    return any(checks.needs_work(device, binding) for binding in bindings)


def _require(enabled: bool, option: str) -> None:
    if not enabled:
        raise Conflict(f"this is off on this host: see [hardware] {option}")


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
