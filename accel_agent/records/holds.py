"""The reasons for which a device is withheld. It is offered only while it has none."""

from enum import StrEnum


class Hold(StrEnum):
    """The values are stored, and shown by the API."""

    #: Until `device enable`.
    DISABLED = "disabled"
    #: Until `device enable --tag` has ended each of its tags.
    TAGGED = "tagged"
    #: Until `host enable`.
    HOST_DISABLED = "host-disabled"
    #: Another host has its host's machine ID. Until `host identify`.
    DUPLICATE_HOST = "duplicate-host"
    #: Its agent has stopped reporting. Until it reports.
    SILENT = "silent"
    #: Bound, and no agent has seen it lately, so its guest cannot start. Until the agent sees it,
    #: or `device clear`.
    UNVERIFIED = "unverified"
    #: Until its driver reports it again.
    MISSING = "missing"
    #: Its driver has failed for as long as silence takes. Until that driver looks again.
    UNSEEN = "unseen"
    #: For as long as its driver says so.
    DRIVER = "driver"
    #: Something that is not bound to it has it open. Until that lets go.
    IN_USE = "in-use"
    #: The agent cannot give it to its running guest. Until that succeeds, or the unbind.
    ATTACHMENT = "attachment"
    #: A lasting fault, or failed hardware work. Until `device clear`.
    FAULT = "fault"
    #: The card was swapped or moved while held. Until `device clear`.
    CHANGED = "changed"
    #: It was withheld when the database was rebuilt. Until `device enable` or `device clear`.
    RECOVERED = "recovered"
    #: An instance that has no binding may hold it. Until that allocation ends, or `device clear`.
    ALLOCATED = "allocated"
    #: It is bound to an instance that has no allocation for it. Until the unbind.
    LEFTOVER = "leftover"
    #: Nothing proves it clean. Until `device clean` erases it, or `device clear --data-erased`.
    NEW = "new"
    #: From a bind until a cleaning succeeds, or an operator says that it is clean.
    DIRTY = "dirty"
    #: It has shapes, and holds another tool's mdev. Until that is removed.
    FOREIGN = "foreign"
    #: Its class, vGPU type or group changes. Until it is unused, and no claim can count on it.
    MOVING = "moving"
    #: Until the vendor's tool exits.
    PROGRAMMING = "programming"
    #: Its provider is in conflict or cannot be written. Until a pass says otherwise.
    PLACEMENT = "placement"


#: Those that operators set.
DISABLING = frozenset({Hold.DISABLED, Hold.TAGGED, Hold.HOST_DISABLED})
#: What `device clear` ends.
CLEARABLE = (Hold.FAULT, Hold.CHANGED, Hold.RECOVERED, Hold.ALLOCATED, Hold.UNVERIFIED)


class State(StrEnum):
    """The holds in one word. It says nothing of whether an instance has the device."""

    AVAILABLE = "available"
    DISABLED = "disabled"
    MISSING = "missing"
    WITHHELD = "withheld"


def state_of(holds: dict[str, str]) -> State:
    if Hold.MISSING in holds:
        return State.MISSING
    if not DISABLING.isdisjoint(holds):
        return State.DISABLED
    return State.WITHHELD if holds else State.AVAILABLE
