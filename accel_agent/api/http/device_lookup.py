"""Find a device by its UUID, its name or its PCI address."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common.errors import NotFound
from accel_agent.common.names import provider_name
from accel_agent.db.models import DeviceRow, Host
from accel_drivers.names import printable
from accel_drivers.selection import pci_address


def identify(session: Session, identifier: str) -> str:
    """The device's UUID. `identifier` is that UUID, `name@host`, or `address@host`.

    The address may be written as lspci or nvidia-smi shows it.
    """
    name, at, host = identifier.rpartition("@")
    if not at:
        if uuid := session.scalar(
            sa.select(DeviceRow.uuid).where(DeviceRow.uuid == identifier.lower())
        ):
            return uuid
        raise NotFound(
            f"no device has the UUID {printable(identifier, 255)}; "
            "to give a name, add the host, as in gpu_0000:3b:00.0@compute-1"
        )
    if uuid := _by_name(session, name, host) or _by_pci_address(session, name, host):
        return uuid
    hint = "; for a group, name its chips" if "_group" in name.lower() else ""
    raise NotFound(f"no device is named {printable(identifier, 500)}{hint}")


def _by_name(session: Session, name: str, host: str) -> str | None:
    # A provider's name that was too long ends in "~" and a hash.
    start = host.rpartition("~")[0] or host
    query = sa.select(DeviceRow.uuid, Host.name).join(DeviceRow.host).where(DeviceRow.name == name)
    for uuid, found in session.execute(query.where(Host.name.startswith(start, autoescape=True))):
        if host == found or f"{name}@{host}" == provider_name(name, found):
            return str(uuid)
    return None


def _by_pci_address(session: Session, name: str, host: str) -> str | None:
    driver, _, address = name.lower().rpartition("_")
    try:
        key = f"pci:{pci_address(address)}"
    except ValueError:
        return None
    query = (
        sa.select(DeviceRow.uuid)
        .join(DeviceRow.host)
        .where(Host.name == host, DeviceRow.key == key)
    )
    return session.scalar(query.where(DeviceRow.driver == driver) if driver else query)
