"""The rules for the attributes that operators give to devices.

Two kinds change what Placement offers: `rc` replaces the device's resource class, and a key that
starts with `trait` adds a trait. All other attributes are only notes.
"""

from accel_agent.common import inputs, names
from accel_agent.common.errors import Conflict, Invalid
from accel_agent.db.models import DeviceRow
from accel_agent.db.queries import CLASS_KEY, TRAIT_PREFIX
from accel_drivers.names import OWNER_CYBORG


def affects_placement(key: str) -> bool:
    return key == CLASS_KEY or key.startswith(TRAIT_PREFIX)


def checked_value(key: str, value: str) -> str:
    """The value as it is to be stored. Raises Invalid if the key may not have this value."""
    if not affects_placement(key):
        return inputs.line(value, "value", inputs.MAX_TEXT_LENGTH, empty=True)
    name = inputs.resource_class(value) if key == CLASS_KEY else inputs.trait(value)
    if name.startswith(names.OWN):
        raise Invalid(f"names that start with {names.OWN} are the agent's own")
    # Some standard traits change how Nova treats a provider. With COMPUTE_MANAGED_PCI_DEVICE,
    # nova-compute takes the provider for its own and may delete it.
    if key != CLASS_KEY and name != OWNER_CYBORG and not name.startswith("CUSTOM_"):
        raise Invalid(f"an added trait must start with CUSTOM_, unlike {name}")
    return name


def require_changeable(device: DeviceRow, key: str, value: str) -> None:
    """Raise Conflict if creating or deleting this attribute would change a bound device's class.

    Placement refuses to drop the inventory of a resource class that has allocations.
    """
    if key == CLASS_KEY and device.bindings and value != device.spec.resource_class:
        raise Conflict(
            f"the instance {device.bindings[0].instance_uuid} holds {device.name}: "
            "the device's resource class can change once it is free",
            "device_held",
        )
