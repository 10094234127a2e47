"""The errors that a user can act on. Each message names the cause, and the fix if there is one."""

from collections.abc import Sequence


class AccelError(Exception):
    """Shown without a traceback, carried over RPC, and answered with `status` by the API."""

    status = 500

    def __init__(
        self, message: str, error_code: str | None = None, devices: Sequence[str] = ()
    ) -> None:
        """`error_code` is permanent, and listed in docs/api.md. By default the status has one.

        `devices` has the UUIDs of the devices that are to blame, where not all of a bind's are.
        """
        super().__init__(message)
        self.error_code = error_code
        self.devices = tuple(devices)


class Invalid(AccelError):
    status = 400


class NotFound(AccelError):
    status = 404


class Conflict(AccelError):
    status = 409


class Unavailable(AccelError):
    """A neighbour did not answer. The request may or may not have been carried out."""

    status = 503


class NoAnswer(Unavailable):
    """An RPC call was sent and its outcome is unknown: it may even be running still."""


class NotSent(Unavailable):
    """An RPC call did not reach the broker, or found no queue there."""


class PartlyDone(Unavailable):
    """A pass wrote all providers but some, and their devices have the reason as a hold."""


class HostRefused(Conflict):
    """The conductor knows this host name, or its root provider, as another machine's."""


class HardwareFailed(Conflict):
    """Work on a device began and failed, so the device is in an unknown state."""
