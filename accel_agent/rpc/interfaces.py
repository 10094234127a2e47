"""The RPC interfaces. A local object and a remote one can stand in for each other.

Every method may raise an AccelError, which reaches the caller as the same class.
"""

from collections.abc import Callable
from typing import Protocol

from accel_agent.rpc.messages import (
    Change,
    Directive,
    Directives,
    Effect,
    Outcome,
    Report,
    Sender,
    Sighting,
    Target,
)

#: These wait up to `bind_timeout`, for as long as the other side shows signs of life.
SLOW_METHODS = frozenset({"bind", "program", "prepare"})


class Reports(Protocol):
    """From an agent to the conductor. The handlers never call an agent."""

    def report(self, report: Report, /) -> Directives: ...

    def confirm(self, outcome: Outcome, /) -> None:
        """Raises Conflict if another report has come since the pass's own."""

    def complain(self, sender: Sender, error: str, /) -> None:
        """The agent is alive, and cannot finish a pass."""

    def sight(self, sighting: Sighting, /) -> tuple[Directive, ...]:
        """Returns the host's bound devices, whose guests can start while the agent sees them."""

    def cleaned_by(
        self, sender: Sender, device_uuid: str, token: str, error: str | None, /
    ) -> None:
        """The cleaning with this token has ended, with an error or with none."""


class Operations(Protocol):
    """From the API to the conductor. The API has already checked who may ask."""

    def bind(self, targets: tuple[Target, ...], /) -> None:
        """All are bound when this returns, or none is."""

    def unbind(self, request_uuids: tuple[str, ...], delete: bool, /) -> None:
        """Unknown requests are ignored. It succeeds without the agent or Placement."""

    def program(self, device_uuid: str, bitstream_id: str, /) -> None: ...

    def set_device_disabled(self, device_uuid: str, reason: str | None, /) -> Effect:
        """A reason disables, and None enables."""

    def set_devices_disabled(
        self, device_uuids: tuple[str, ...], reason: str | None, tag: str | None, /
    ) -> tuple[Effect, ...]:
        """The same for many at once. A tag names one of a device's holds."""

    def set_host_disabled(self, host: str, reason: str | None, /) -> Effect: ...

    def clear_device(self, device_uuid: str, /) -> Effect:
        """End a lasting fault, or accept a replaced card. It never ends `new` or `dirty`."""

    def clear_devices(
        self, device_uuids: tuple[str, ...], data_erased: bool, by_name: bool, dry_run: bool, /
    ) -> tuple[Change, ...]:
        """The same for many at once. `data_erased` vouches for the data too.

        For devices that filters chose, and that were not given `by_name`, it ends only `new`.
        """

    def clean_devices(
        self, device_uuids: tuple[str, ...], by_name: bool, dry_run: bool, /
    ) -> tuple[Change, ...]:
        """Order the cleaners to run. Unless the devices were given `by_name`, only if `new`."""

    def clear_host(self, host: str, /) -> Effect:
        """The machine was reinstalled: the next one to report under this name is the host."""

    def identify_host(self, host: str, same_as: str | None, /) -> Effect:
        """It has another host's machine ID: it is that host renamed or, with None, a clone."""

    def purge_device(self, device_uuid: str, /) -> Effect: ...

    def delete_host(self, host: str, /) -> Effect: ...

    def sync_host(self, host: str, audit: bool, /) -> None:
        """Returns when the agent has finished a pass."""


class Agent(Protocol):
    """From the conductor to one agent.

    The calls carry no work. That comes with the directives, so a late call does no harm.
    """

    def sync(self, audit: bool, /) -> None:
        """Run a pass that starts after this call, and raise if it fails."""

    def prepare(self, token: str, /) -> None:
        """Run a pass, then do the hardware work of the bindings and programming with this token.

        After HardwareFailed or NoAnswer, the state of a device being programmed is unknown.
        """


#: Gives the agent of a host, by the host's name and the protocol that its agent speaks.
Agents = Callable[[str, str], Agent]
