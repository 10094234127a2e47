"""The reasons for which a device is withheld. It is offered only while it has none."""

from enum import StrEnum


class Hold(StrEnum):
    """The values are stored, and shown by the API."""

    #: Until `device enable`.
    DISABLED = "disabled"
    #: Until `host enable`.
    HOST_DISABLED = "host-disabled"
    #: Until its driver reports it again.
    MISSING = "missing"
    #: For as long as its driver says so.
    DRIVER = "driver"
    #: A lasting fault, or failed hardware work. Until `device clear`.
    FAULT = "fault"
    #: The card was swapped or moved while held. Until `device clear`.
    CHANGED = "changed"
    #: It was withheld when the database was rebuilt. Until `device enable` or `device clear`.
    RECOVERED = "recovered"
    #: It was allocated when the database was rebuilt. Until that ends, or `device clear`.
    ALLOCATED = "allocated"
    #: From a bind until a cleaning succeeds.
    DIRTY = "dirty"
    #: Until the vendor's tool exits.
    PROGRAMMING = "programming"
    #: Its provider is in conflict or cannot be written. Until a pass says otherwise.
    PLACEMENT = "placement"


#: The reason for MISSING when the device's driver looked, and had nothing at its key to skip.
NOT_THERE = "it is not there"

#: What `device clear` ends.
CLEARABLE = (Hold.FAULT, Hold.CHANGED, Hold.RECOVERED, Hold.ALLOCATED)


class State(StrEnum):
    """The holds in one word. It says nothing of whether an instance has the device."""

    AVAILABLE = "available"
    DISABLED = "disabled"
    MISSING = "missing"
    WITHHELD = "withheld"


def state_of(holds: dict[str, str]) -> State:
    if Hold.MISSING in holds:
        return State.MISSING
    if Hold.DISABLED in holds or Hold.HOST_DISABLED in holds:
        return State.DISABLED
    return State.WITHHELD if holds else State.AVAILABLE
