"""The RPC interfaces. A local object and a remote one can stand in for each other.

Every method may raise an AccelError, which reaches the caller as the same class.
"""

from collections.abc import Callable
from typing import Protocol

from accel_agent.rpc.messages import (
    Admission,
    Change,
    Directive,
    Directives,
    Effect,
    Outcome,
    PrecheckResult,
    Report,
    Sender,
    Sighting,
    Target,
)

#: Calls to these methods wait up to `bind_timeout`, while the other side sends heartbeats.
SLOW_METHODS = frozenset({"bind", "bind_allocation", "program", "prepare"})


class Reports(Protocol):
    """From an agent to the conductor. The handlers never call an agent."""

    def admit(self, sender: Sender, /) -> Admission:
        """Ask for leave to make a pass that may be one of a whole fleet's, as after a start."""

    def report(self, report: Report, /) -> Directives:
        """Raises MustWait if the report `may_wait`, and its host is new or silent."""

    def confirm(self, outcome: Outcome, /) -> None:
        """Record a pass's outcome. Raises Conflict if a newer report than that pass's has come."""

    def complain(self, sender: Sender, error: str, /) -> None:
        """Tell the conductor that the agent is alive but cannot finish a pass, and why."""

    def sight(self, sighting: Sighting, /) -> tuple[Directive, ...]:
        """Record which bound cards the agent sees, and return the host's bound devices.

        An agent that cannot finish a pass calls this, so that its guests can still start.
        """

    def cleaned_by(
        self, sender: Sender, device_uuid: str, token: str, error: str | None, /
    ) -> None:
        """`cleaning_ended` without a summary, for agents of release 2.0."""

    def cleaning_ended(
        self, sender: Sender, device_uuid: str, token: str, error: str | None, summary: str, /
    ) -> None:
        """Report that the cleaning with this token has ended. `error` is None on success.

        `summary` is what the cleaner said that it did, for the device's history.
        """

    def prechecked(self, sender: Sender, results: tuple[PrecheckResult, ...], /) -> bool:
        """Report the results of prechecks. Returns whether any hold has changed."""


class Operations(Protocol):
    """From the API to the conductor. The API has already checked who may ask."""

    def bind(self, targets: tuple[Target, ...], /) -> None:
        """Bind all of the requests or, on an error, none of them."""

    def bind_allocation(
        self, node: str, instance: str, profile: str | None, migration: str | None, /
    ) -> None:
        """Make the instance's bindings match its allocation on this node. This can be repeated.

        The bindings that `migration` has the allocation for are kept for a revert. If `profile` is
        None, as when a resize begins, nothing is bound or released, and a drive is refused.
        """

    def unbind(self, request_uuids: tuple[str, ...], delete: bool, /) -> None:
        """Release the requests' units.

        Unknown requests are ignored, and the call succeeds even if the agent or Placement is down.
        """

    def note_compute_driver(self, host: str, libvirt_version: str, /) -> None:
        """Record that the host runs our compute driver, or that its libvirt has changed."""

    def program(self, device_uuid: str, bitstream_id: str, /) -> None: ...

    def set_device_disabled(self, device_uuid: str, reason: str | None, /) -> Effect:
        """Disable the device for this reason, or enable it if the reason is None."""

    def set_devices_disabled(
        self, device_uuids: tuple[str, ...], reason: str | None, tag: str | None, /
    ) -> tuple[Effect, ...]:
        """Disable or enable many devices. With a tag, only the hold of that name changes."""

    def set_host_disabled(self, host: str, reason: str | None, /) -> Effect: ...

    def clear_device(self, device_uuid: str, /) -> Effect:
        """End a lasting fault, or accept a replaced card. It never ends `new` or `dirty`."""

    def clear_devices(
        self, device_uuids: tuple[str, ...], data_erased: bool, by_name: bool, dry_run: bool, /
    ) -> tuple[Change, ...]:
        """Clear many devices. With `data_erased`, the operator says that they hold no data.

        That ends the hold `new`. It ends `dirty` too, but only if the operator gave the devices
        `by_name` and not through filters.
        """

    def clean_devices(
        self, device_uuids: tuple[str, ...], by_name: bool, dry_run: bool, /
    ) -> tuple[Change, ...]:
        """Order a cleaning. Unless the devices are given `by_name`, only `new` ones get it."""

    def clear_host(self, host: str, /) -> Effect:
        """Accept a reinstalled machine: the next to report under this name becomes the host."""

    def identify_host(self, host: str, same_as: str | None, /) -> Effect:
        """Say why a host has another host's machine ID.

        It is the host `same_as` under a new name or, if `same_as` is None, a clone.
        """

    def purge_device(self, device_uuid: str, /) -> Effect: ...

    def delete_host(self, host: str, /) -> Effect: ...

    def sync_host(self, host: str, audit: bool, /) -> None:
        """Returns when the agent has finished a pass."""


class Agent(Protocol):
    """From the conductor to one agent.

    The calls do not say what work to do. The agent reads that from the current directives, so a
    call that arrives late does no harm.
    """

    def sync(self, audit: bool, /) -> None:
        """Run a pass that starts after this call, and raise if it fails."""

    def prepare(self, token: str, /) -> None:
        """Run a pass, then do the hardware work of the bindings and programming with this token.

        After HardwareFailed or NoAnswer, the state of a device being programmed is unknown.
        """


#: Gives the agent of a host, by the host's name and the protocol that its agent speaks.
Agents = Callable[[str, str], Agent]
