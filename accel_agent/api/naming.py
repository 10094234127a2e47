"""Find the device that a person means."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db import listings
from accel_agent.db.models import Device, Host
from accel_agent.errors import NotFound
from accel_agent.text import printable
from accel_drivers.selection import pci_address


def identify(session: Session, identifier: str) -> str:
    """The UUID for a UUID, for `name@host`, or for a PCI address as lspci or nvidia-smi has it."""
    try:
        return listings.identify(session, identifier)
    except NotFound:
        name, _, host = identifier.rpartition("@")
        if not name:
            raise
    driver, _, address = name.lower().rpartition("_")
    try:
        key = f"pci:{pci_address(address)}"
    except ValueError:
        key = ""
    query = sa.select(Device.uuid).join(Device.host).where(Host.name == host, Device.key == key)
    if uuid := session.scalar(query.where(Device.driver == driver) if driver else query):
        return uuid
    hint = "; for a group, name its chips" if address.startswith("group") else ""
    raise NotFound(f"no device is named {printable(identifier, 500)}{hint}")
