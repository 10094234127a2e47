"""Whether a guest may start with a unit that is bound to it, and how healthy that unit is.

Nova's list of requests, the tenant's list of instances and `instance explain` all ask here.
"""

from dataclasses import dataclass
from enum import Enum, auto

from accel_agent import units
from accel_agent.db.models import Attachment, DeviceRow
from accel_agent.records.holds import Hold


class Start(Enum):
    """Whether the guest may start, given that Nova hands it whatever is at the unit's address."""

    ALLOWED = auto()
    #: The host's agent is silent, so nobody knows which card is at the address.
    UNVERIFIED = auto()
    #: Another card, or none, may be at the address.
    CARD_GONE = auto()


@dataclass(frozen=True)
class Assessment:
    start: Start
    #: `ok`, `unknown` or `failed`. A card that is gone, swapped or cannot be attached has failed.
    health: str
    #: What is wrong and what to do about it. This names the device, so tenants must not see it.
    problem: str | None
    #: The same for the tenant, in fixed words that name no device or host.
    advice: str | None


def assess(attachment: Attachment, device: DeviceRow) -> Assessment:
    gone, unverified = device.card_gone, Hold.UNVERIFIED in device.holds

    # Only a unit that Nova attaches can stop a start. The agent attaches a USB device itself.
    if not ((gone or unverified) and units.handle_type(attachment.handle_type).by_nova):
        start = Start.ALLOWED
    else:
        start = Start.CARD_GONE if gone else Start.UNVERIFIED

    if gone or Hold.FAULT in device.holds or attachment.failure:
        health = "failed"
    elif Hold.SILENT in device.holds or device.unseen_since:
        health = "unknown"
    else:
        health = device.health

    name, problem, advice = attachment.device_name, None, None
    if attachment.unallocated:
        problem = f"the instance holds {name} without an allocation: see `openstack accel audit`"
        advice = "the server holds an accelerator that Nova has not allocated: tell an operator"
    elif unverified and start != Start.ALLOWED:
        problem = (
            f"the instance cannot start while the agent of {name} is silent: start the agent, or "
            "evacuate the instance"
        )
        advice = (
            "once stopped, the server cannot start until an operator has checked its host: tell "
            "an operator, and do not stop or hard reboot it meanwhile"
        )
    elif attachment.failure and not gone:
        problem = f"the instance lacks {name}: {attachment.failure}"
        advice = (
            "the running server lacks an accelerator: unless it is being rescued, hard reboot it, "
            "and tell an operator if that does not help"
        )
    elif health == "failed":
        # After `device clear` a fault is no longer a hold, but the driver may still report it.
        reasons = device.reasons(Hold.DIRTY) or device.spec.health.reason
        problem = (
            f"{name} is dead or gone ({reasons}): shelve and unshelve the instance to get "
            "another card"
        )
        advice = "an accelerator has failed: shelve and unshelve the server to get another"
    return Assessment(start, health, problem, advice)
