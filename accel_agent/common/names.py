"""The names that the project gives to things in Placement."""

import hashlib
import re
import uuid
from collections.abc import Iterable

#: The prefix of the traits that our services set. No driver or operator may use it.
OWN = "CUSTOM_ACCEL_"
#: On every provider that an agent owns.
MANAGED = "CUSTOM_ACCEL_MANAGED"
#: Marks a withheld device whose `reserved` cannot show that: a member of a group, which has no
#: inventory, or a device whose units are all bound.
WITHHELD = "CUSTOM_ACCEL_WITHHELD"
#: Marks a device from its bind until it is clean, so that the fact survives if the database is lost
#: or restored.
DIRTY = "CUSTOM_ACCEL_DIRTY"
#: Marks a device with the hold `new`, so that the hold too survives the loss of the database.
NEW = "CUSTOM_ACCEL_NEW"
#: The prefix of the trait that reveals a restored database; see `placement/revisions.py`.
REVISION = "CUSTOM_ACCEL_REVISION_"
#: Marks a pool whose cards work only in fixed sets, as on an NVSwitch fabric. A profile that asks
#: for any other number of cards forbids this trait.
FABRIC = "CUSTOM_ACCEL_FABRIC"
#: Marks the other providers of a fabric's host that have the fabric's resource class, so that no
#: instance gets some cards from the fabric and some from beside it.
BESIDE_FABRIC = "CUSTOM_ACCEL_BESIDE_FABRIC"
#: A resource class of pools with shapes. A claim takes one turn with each unit, so the number of
#: turns limits how many claims can be waiting for their binds.
TURN = "CUSTOM_GPU_TURN"
#: A trait of our providers on each host that runs our compute driver. The flavors that only that
#: driver binds require it. It is also the resource class with which the driver marks Nova's root.
NOVA_DRIVER = "CUSTOM_ACCEL_NOVA_DRIVER"
#: The prefix of the trait that gives the NUMA node of a card, or of all cards of a group.
NUMA = "CUSTOM_ACCEL_NUMA_"
#: Marks a pool that is also offered by NUMA node; see `units/nodes.py`.
BY_NODE = "CUSTOM_ACCEL_BY_NODE"
#: Our scheduler filter puts these on the root of a host on which it could not align a guest with
#: its cards, because nova.conf lacks the filter's networks, or a pool is not offered by node.
LACKS_NETWORKS = "CUSTOM_ACCEL_LACKS_NUMA_NETWORKS"
LACKS_BY_NODE = "CUSTOM_ACCEL_LACKS_POOL_BY_NODE"
#: The prefix of the trait that names the function loaded in an FPGA.
FUNCTION = "CUSTOM_FPGA_FUNCTION_ID_"

#: The flavor's key for a device profile that Nova binds, and for one that our compute driver binds.
NOVA_PROFILE, DRIVER_PROFILE = "accel:device_profile", "accel_agent:profile"

MAX_LENGTH = 200
_MAX_TRAIT_LENGTH = 255
_NODE_CLASS = re.compile(r"CUSTOM_ACCEL_NODE_([0-9]+)_(.+)")
_NAMESPACE = uuid.UUID("5d1f6a52-7b0c-4f0e-9a55-0c6f3e1acce1")


def is_mark(trait: str) -> bool:
    """Whether the trait is a copy of a fact from one device's record, such as being dirty."""
    return trait in (DIRTY, NEW) or trait.startswith(REVISION)


def on_some_cards(trait: str) -> str:
    """The trait that marks a group in which some devices have `trait`, and others do not."""
    return f"CUSTOM_ACCEL_SOME_{trait}"[:_MAX_TRAIT_LENGTH]


def node_class(node: int, resource_class: str) -> str:
    """The class of those of a pool's units that lie on one NUMA node."""
    return f"CUSTOM_ACCEL_NODE_{node}_{resource_class}"


def parse_node_class(name: str) -> tuple[int, str] | None:
    """The arguments from which `node_class` made this name, or None if it did not."""
    match = _NODE_CLASS.fullmatch(name)
    return (int(match[1]), match[2]) if match else None


def span_trait(size: int, nodes: Iterable[int]) -> str:
    """The trait of a fabric with a partition of `size` cards, which are all those of `nodes`."""
    return f"{BY_NODE}_{size}_ON_{'_'.join(map(str, sorted(nodes)))}"


def derived_uuid(host: str, key: str) -> str:
    """The UUID of a device's or group's provider, unless it was imported or the UUID was taken."""
    return str(uuid.uuid5(_NAMESPACE, f"{host}/{key}"))


def provider_name(name: str, host: str) -> str:
    full = f"{name}@{host}"
    if len(full) <= MAX_LENGTH:
        return full
    digest = hashlib.sha256(full.encode()).hexdigest()[:16]
    return f"{full[: MAX_LENGTH - len(digest) - 1]}~{digest}"


def local_name(provider: str) -> str | None:
    """The device's or group's name, or None if the provider is not named as ours are."""
    name, at, _ = provider.partition("@")
    return name if at else None


def belongs_to(provider: str, host: str) -> bool:
    name = local_name(provider)
    return name is not None and provider == provider_name(name, host)


def driver_of(name: str, drivers: Iterable[str]) -> str | None:
    """The driver in a device's name. The longest match wins, as `gpu_acme` does over `gpu`."""
    return max((d for d in drivers if name.startswith(f"{d}_")), key=len, default=None)
