"""The short orders, and `AnyOrder`, which names all that the privileged helper carries out."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import msgspec

from accel_agent.common.errors import (
    Conflict,
    HardwareFailed,
    Invalid,
    Unavailable,
)
from accel_agent.hardware.privileged import checks, hooks, locks
from accel_agent.hardware.privileged.clean_order import Clean
from accel_agent.hardware.privileged.hooks import Uses
from accel_agent.hardware.privileged.orders import (
    LocalWriter,
    Order,
    any_needs_work,
    refusal_as,
    require_option,
)
from accel_agent.hardware.privileged.program_order import Program
from accel_drivers import actions, mdev
from accel_drivers.model import Device, Handle
from accel_drivers.names import printable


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
        with refusal_as(Conflict):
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
        with refusal_as(Conflict):
            mdev.remove(host.root, parent, self.uuid)
        return True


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
        require_option(driver in host.settings.driver_work, "driver_work")
        with locks.hold(host.root, uses) as held:
            owner, devices = host.find_all(driver, uses)
            for device in devices:
                if not (any_needs_work(device, uses[device.key]) and hasattr(owner, method)):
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
        require_option(self.driver in host.settings.driver_work, "driver_work")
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


#: All that the privileged helper can be asked to do.
AnyOrder = CreateMdev | RemoveMdev | Program | CallHook | Precheck | Clean


def decode(data: bytes) -> AnyOrder:
    """Read an order that the agent sent as JSON. Anything else is Invalid."""
    try:
        order: AnyOrder = msgspec.json.decode(data, type=AnyOrder)
    except (msgspec.DecodeError, TypeError) as error:
        raise Invalid(f"the privileged helper got a malformed order: {error}") from None
    return order


def _mdev_card(host: LocalWriter, driver: str, key: str, uuid: str) -> Device:
    require_option(host.settings.manage_mdevs, "manage_mdevs")
    if not mdev.is_uuid(uuid):
        raise Invalid(f"{uuid!r} is not a UUID")
    return host.find(driver, key)[1]
