"""What `[hardware]` has the agent do to each device between tenants, and whether that can work."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from accel_agent.hardware.settings import Settings
from accel_drivers import ConfigError, Device, Driver, Scanner, commands
from accel_drivers.actions import Load, Refused, Resets
from accel_drivers.names import printable

_BUILT_IN = "builtin:"


def check_built_in(settings: Settings, scanner: Callable[[], Scanner]) -> None:
    """Raise ConfigError if an entry names a cleaner that no driver ships, or misuses one."""
    for scope, command in settings.clean_commands.items():
        if not (built_in := _built_in(command)):
            continue
        name, argument = built_in
        shipped = {
            each: cleaner
            for driver, owner in scanner().drivers.items()
            if scope.driver in (None, driver)
            for each, cleaner in owner.cleaners.items()
        }
        if name not in shipped:
            known = ", ".join(_BUILT_IN + each for each in sorted(shipped)) or "none"
            raise ConfigError(
                f"[hardware] clean_command: there is no cleaner {_BUILT_IN + name!r} for "
                f"{scope.driver or 'any enabled driver'}; the shipped ones are: {known}"
            )
        if not re.fullmatch(shipped[name].argument, argument):
            raise ConfigError(
                f"[hardware] clean_command: {_BUILT_IN}{name} takes {shipped[name].usage}"
            )


def mark(root: Path, settings: Settings, drivers: Mapping[str, Driver], device: Device) -> Device:
    """Say in the device how it is cleaned, and why that cleaning could not start now."""
    owner = drivers.get(device.driver)
    if owner and (command := settings.command_for(device)):
        try:
            plan(root, owner, device, command)
        except Refused as error:
            return device.but(cleaning="erase", cleaning_obstacle=printable(error))
        return device.but(cleaning="erase")
    if settings.resets(device):
        return device.but(cleaning="erase" if isinstance(owner, Resets) else "reset")
    return device


def plan(root: Path, owner: Driver, device: Device, command: Sequence[str]) -> Load | Sequence[str]:
    """The image to load or the program to run for an entry's command. Refused says why neither."""
    try:
        planned: Load | Sequence[str] = command
        if built_in := _built_in(command):
            name, argument = built_in
            if name not in owner.cleaners:
                raise Refused(
                    f"it is not for devices of the {device.driver} driver, so name fewer devices "
                    "in [hardware] clean_command"
                )
            planned = owner.cleaners[name].plan(root, device, argument)
        program = (planned.command if isinstance(planned, Load) else planned)[0]
        if remedy := commands.remedy(program):
            raise Refused(remedy)
    except Exception as error:  # A fault in a plug-in's cleaner must cost only this device.
        reason = str(error) if isinstance(error, Refused) else repr(error)
        raise Refused(f"its cleaner {command[0]} cannot run: {reason}") from None
    return planned


def _built_in(command: Sequence[str]) -> tuple[str, str] | None:
    """The name and the argument of a shipped cleaner, or None for any other command."""
    found = re.fullmatch(r"built[-_]?in ?: ?(\S*) ?(.*)", " ".join(command), re.IGNORECASE)
    return (found[1].lower().replace("_", "-"), found[2]) if found else None
