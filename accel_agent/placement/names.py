"""The names that the project gives to things in Placement."""

import hashlib

#: On every provider that an agent owns.
MANAGED = "CUSTOM_ACCEL_MANAGED"
#: On a withheld device that has no inventory of its own to reserve, such as a member of a group.
WITHHELD = "CUSTOM_ACCEL_WITHHELD"

_LONGEST = 200


def provider_name(name: str, host: str) -> str:
    full = f"{name}@{host}"
    if len(full) <= _LONGEST:
        return full
    digest = hashlib.sha256(full.encode()).hexdigest()[:16]
    return f"{full[: _LONGEST - len(digest) - 1]}~{digest}"


def local_name(provider: str) -> str | None:
    """The device's or group's name, or None if the provider is not named as ours are."""
    name, at, _ = provider.partition("@")
    return name if at else None


def belongs_to(provider: str, host: str) -> bool:
    name = local_name(provider)
    return name is not None and provider == provider_name(name, host)
