"""Run the steps of one bind. If a step fails, undo the others and name any broken device."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from accel_agent.common.errors import Conflict, HardwareFailed
from accel_agent.common.service import attempt
from accel_agent.hardware.bindings import named_by_domain
from accel_agent.hardware.privileged import locks
from accel_agent.hardware.privileged.checks import InUse
from accel_agent.hardware.state import HostState, Slot, Slots
from accel_agent.rpc.messages import Binding
from accel_drivers.names import printable
from accel_drivers.pci import DEVICES, Function
from accel_drivers.sysfs import Sysfs

#: The shares of `bind_timeout` by which the work, and then any undoing, must end. The rest is left
#: for the passes before and after, and for the reply.
SHARE_FOR_WORK, _SHARE_WITH_UNDO = 0.85, 0.95


@dataclass(frozen=True)
class Step:
    """One piece of a bind's work. `do` and `undo` get its devices, locked, and a deadline."""

    #: The UUIDs of the devices that the step works on.
    devices: Sequence[str]
    #: Returns whether a device changed. An error other than HardwareFailed means that none did.
    do: Callable[[Slots, float], bool]
    #: None if the change cannot be taken back.
    undo: Callable[[Slots, float], None] | None = None


def pending(slot: Slot, token: str) -> list[Binding]:
    """The device's bindings that belong to the bind with this token."""
    return [binding for binding in slot.directive.bindings if binding.pending == token]


def require_alive(root: Path, slots: Slots, token: str) -> None:
    """Raise Conflict if a card of this bind has fallen off the PCI bus.

    Scans do not wake a sleeping card, and so cannot see that it has died. Reading its header does.
    """
    sysfs, dead = Sysfs(root), {}
    for uuid, slot in slots.items():
        addresses = {
            address
            for binding in pending(slot, token)
            if slot.device and binding.handle.on_pci_bus
            for address in (binding.handle.address, *binding.companions)
        }
        # Even a healthy VF's IDs read as all ones, so its PF is read instead.
        for address in sorted({Function(sysfs, each).physfn or each for each in addresses}):
            header = sysfs.data(f"{DEVICES}/{address}/config", 16) or b""
            if len(header) >= 4 and not header.strip(b"\xff"):
                symptom = f"the config space of {address} reads all ones"
                dead[uuid] = f"{slot.directive.name} has fallen off the bus: {symptom}"
                break
    if dead:
        raise Conflict("; ".join(dead.values()), "device_dead", devices=list(dead))


class Bind:
    """One bind, or one programming. `asked` has the devices as they were when it began."""

    def __init__(
        self, root: Path, state: HostState, asked: Slots, token: str, bind_timeout: float
    ) -> None:
        self._root = root
        self._state = state
        self._asked = asked
        self._token = token
        started = time.monotonic()
        self._deadline = started + bind_timeout * SHARE_FOR_WORK
        self._undo_deadline = started + bind_timeout * _SHARE_WITH_UNDO

    def run(self, steps: Sequence[Step]) -> bool:
        """Run the steps, and return whether a device changed.

        HardwareFailed names the devices that are left in an unknown state. After any error the
        other devices are as they were, except that an FPGA keeps its new image.
        """
        self._require_ready(steps)
        done: list[Step] = []
        for step in steps:
            result = attempt(partial(self._locked, step, step.do, self._deadline))
            if isinstance(result, Exception):
                raise self._undo(done, step, result)
            if result:
                done.append(step)
        return bool(done)

    def _require_ready(self, steps: Sequence[Step]) -> None:
        """Raise Conflict, before anything is touched, unless each unit can be handed out."""
        asked = {uuid: slot for uuid, slot in self._asked.items() if pending(slot, self._token)}
        for slot in asked.values():
            device = slot.present()
            for binding in pending(slot, self._token):
                # Look for obstacles only if this bind will touch hardware. Otherwise it is enough
                # that the conductor refuses a device that has a hold.
                reason = _obstacle(slot, binding) if steps else None
                if unit := named_by_domain(device, binding):
                    reason = f"a libvirt domain still names its {unit}"
                if reason:
                    raise Conflict(f"{device.name} is withheld: {reason}", "device_withheld")
        worked_on = {uuid for step in steps for uuid in step.devices}
        for uuid, slot in asked.items():
            # Wait for this agent's own work on the device, such as the release of another unit. If
            # the device is still locked after that, a tool from earlier work still runs.
            with self._state.locked(worked_on & {uuid}, self._deadline):
                if locks.is_held(self._root, slot.directive.key):
                    raise Conflict(f"earlier work on {slot.directive.name} has not ended")

    def _undo(self, done: Sequence[Step], failed: Step, cause: Exception) -> Exception:
        """Take back the steps before the one that failed. Returns the bind's error."""
        broken = set(failed.devices if isinstance(cause, HardwareFailed) else ())
        words = str(cause)
        for step in reversed(done):
            # Skip a step whose devices are broken already, and programming, which has no undo. An
            # FPGA may keep its new image: the card works, and its traits name that image.
            if step.undo is None or broken.issuperset(step.devices):
                continue
            if error := attempt(partial(self._locked, step, step.undo, self._undo_deadline)):
                broken.update(step.devices)
                words += f", and undoing the bind failed: {printable(error)}"
        if broken:
            return HardwareFailed(words, devices=sorted(broken))
        # InUse means "try again later", but Nova never retries a bind, so the error is final.
        return Conflict(words) if isinstance(cause, InUse) else cause

    def _locked(
        self, step: Step, work: Callable[[Slots, float], bool | None], deadline: float
    ) -> bool | None:
        with self._state.locked(step.devices, deadline) as slots:
            for uuid in step.devices:
                # If the directives have changed, the device may be another instance's by now.
                if uuid not in slots or self._work(slots[uuid]) != self._work(self._asked[uuid]):
                    raise Conflict("the bind was undone while it waited for a device")
            return work(slots, deadline)

    def _work(self, slot: Slot) -> tuple[set[str], bool]:
        programming = slot.directive.programming
        units = {binding.handle_uuid for binding in pending(slot, self._token)}
        return units, programming is not None and programming.token == self._token


def _obstacle(slot: Slot, binding: Binding) -> str | None:
    """Why the unit must not be prepared, as when the host has mounted a drive since its claim."""
    device, directive = slot.present(), slot.directive
    shared = any(not each.pending for each in directive.bindings)
    in_use = None if shared else device.in_use
    if not directive.moving:
        return device.host_use or device.withheld or in_use
    # Nova claimed a moving card under its old terms, but the scan judges it by the new ones. So
    # ignore `withheld`, whose cause may be just that the card holds vGPUs of the old type. The
    # card's other users are an obstacle only if the guest takes the whole card.
    return (device.host_use or in_use) if binding.handle.whole_card else None
