"""The names that the project gives to things in Placement."""

import hashlib
import uuid
from collections.abc import Iterable

#: Begins the traits that are the services' own, which neither a driver nor an operator may give.
OWN = "CUSTOM_ACCEL_"
#: On every provider that an agent owns.
MANAGED = "CUSTOM_ACCEL_MANAGED"
#: On a withheld device whose inventory does not show it: a member of a group, or a bound device.
WITHHELD = "CUSTOM_ACCEL_WITHHELD"
#: On a device from its bind until it is clean, so that this outlives a lost or restored database.
DIRTY = "CUSTOM_ACCEL_DIRTY"
#: On a device with the hold `new`, for the same reason.
NEW = "CUSTOM_ACCEL_NEW"
#: Begins the trait that shows a restored database; see `revisions`.
REVISION = "CUSTOM_ACCEL_REVISION_"
#: On a pool in which only listed sets work, so that a profile of another size can keep off it.
FABRIC = "CUSTOM_ACCEL_FABRIC"
#: On a host's other providers of its fabric's class, so that no instance is split between them.
BESIDE_FABRIC = "CUSTOM_ACCEL_BESIDE_FABRIC"
#: A resource class. Each unit of a shape takes one, which limits the claims that wait for binds.
TURN = "CUSTOM_GPU_TURN"
#: Begins the trait of the function that an FPGA says it holds.
FUNCTION = "CUSTOM_FPGA_FUNCTION_ID_"

MAX_LENGTH = 200
_MAX_TRAIT_LENGTH = 255
_NAMESPACE = uuid.UUID("5d1f6a52-7b0c-4f0e-9a55-0c6f3e1acce1")


def is_mark(trait: str) -> bool:
    """Whether it is one of the traits that keep a part of one device's record in Placement."""
    return trait in (DIRTY, NEW) or trait.startswith(REVISION)


def on_some_cards(trait: str) -> str:
    """The trait of a group in which only some devices have this trait."""
    return f"CUSTOM_ACCEL_SOME_{trait}"[:_MAX_TRAIT_LENGTH]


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
    """The longest fits best: `gpu_acme_0` is the driver `gpu_acme`'s, and not `gpu`'s."""
    return max((d for d in drivers if name.startswith(f"{d}_")), key=len, default=None)
