"""Ask drivers whether their work on a free device would succeed, before a tenant finds out.

The conductor says when a check is due, and keeps its result: see `records.prechecks`.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from accel_agent.common.service import attempt
from accel_agent.hardware.privileged.operations import Precheck
from accel_agent.hardware.privileged.orders import Writer
from accel_agent.rpc.messages import Directive, PrecheckResult
from accel_drivers import Driver, Sysfs, probes
from accel_drivers.actions import Prechecks
from accel_drivers.model import Device, Health
from accel_drivers.names import printable


def stamp(
    root: Path,
    writer: Writer,
    listed: Collection[str],
    drivers: Mapping[str, Driver],
    devices: list[Device],
) -> list[Device]:
    """Give each device that has a check a hash of all on which the result visibly depends."""
    tools = {
        name: driver.tools_stamp()
        for name, driver in drivers.items()
        if name in listed and isinstance(driver, Prechecks)
    }
    if not tools:
        return devices
    host = probes.boot_id(Sysfs(root)), writer.privilege()

    def stamped(device: Device) -> Device:
        subject = ascii((device, tools[device.driver], host)).encode()
        return device.but(precheck_stamp=hashlib.sha256(subject).hexdigest()[:16])

    return [stamped(d) if d.driver_work and d.driver in tools else d for d in devices]


def run(writer: Writer, driver: str, devices: Sequence[Directive]) -> tuple[PrecheckResult, ...]:
    """Check devices of one driver, in the privileged helper."""
    found = attempt(lambda: writer.carry_out(Precheck(driver, [each.key for each in devices])))

    def result(device: Directive) -> PrecheckResult:
        if isinstance(found, Exception):
            finding = Health("unknown", f"it cannot be checked: {printable(found)}")
        else:
            finding = Health(*found[device.key])
        ran, token = not isinstance(found, Exception), device.precheck or ""
        return PrecheckResult(device_uuid=device.uuid, token=token, finding=finding, ran=ran)

    return tuple(map(result, devices))
