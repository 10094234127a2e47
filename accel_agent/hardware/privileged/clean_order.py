"""The order that cleans devices between tenants."""

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from accel_agent.common.errors import (
    AccelError,
    Conflict,
    HardwareFailed,
    Unavailable,
)
from accel_agent.hardware import cleaners
from accel_agent.hardware.bindings import had_guest, is_carved_by_driver
from accel_agent.hardware.privileged import checks, hooks, locks, resets
from accel_agent.hardware.privileged.hooks import Uses
from accel_agent.hardware.privileged.orders import (
    LocalWriter,
    Order,
    any_needs_work,
    refusal_as,
    require_option,
    variables_for,
)
from accel_agent.hardware.privileged.program_order import load_image
from accel_agent.hardware.privileged.tools import run_tool
from accel_agent.rpc.messages import Binding
from accel_drivers import Driver, actions
from accel_drivers.model import Device, Handle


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

            worked_on = [d for d in devices if any_needs_work(d, uses[d.key])]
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


def _require_cleanable(
    host: LocalWriter, owner: Driver, device: Device, released: Sequence[Binding]
) -> None:
    settings = host.settings
    if any_needs_work(device, released):
        require_option(device.driver in settings.driver_work, "driver_work")
    elif any(map(had_guest, released)):
        require_option(settings.cleans(device), "reset_drivers or clean_command")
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
    with refusal_as(checks.InUse):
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
                load_image(host, device, plan, seconds)
                summary = f"loaded {command[-1]}, with the function {plan.function_id}"
            else:
                words, variables = [*plan, handle.address], variables_for(host, device)
                summary = run_tool(words, seconds, variables, name=command[0], lock=lock).last_line
        if settings.resets(found):
            owner, device = check_again(handle, companions)
            # Only its own driver can reset an mdev. If that driver cannot, the cleaning fails,
            # unless the operator's command or the driver's `release` has cleaned the mdev.
            if not handle.is_mdev or isinstance(owner, actions.Resets):
                _reset(host.root, owner, device, handle, companions)
            elif not (command or any_needs_work(device, released)):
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
