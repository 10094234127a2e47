"""For each type of handle, who attaches the unit to a guest and whether its card is cleaned."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HandleType:
    #: Nova attaches the unit. At each start, the guest gets whatever is at the handle's address.
    by_nova: bool
    #: The card is cleaned after each use. An mdev's card is not: each tenant gets a new mdev, and
    #: cleaning the card would hit its other tenants.
    cleaned: bool


#: The types that Nova or the agent attaches. A unit of any other type is attached by its driver.
HANDLE_TYPES = {
    "PCI": HandleType(by_nova=True, cleaned=True),
    "MDEV": HandleType(by_nova=True, cleaned=False),
    "USB": HandleType(by_nova=False, cleaned=True),
    # Fake drivers use this type, and their guests get nothing.
    "TEST_PCI": HandleType(by_nova=False, cleaned=True),
}
_ATTACHED_BY_DRIVER = HandleType(by_nova=False, cleaned=True)


def handle_type(name: str | None) -> HandleType:
    return HANDLE_TYPES.get(name or "", _ATTACHED_BY_DRIVER)
