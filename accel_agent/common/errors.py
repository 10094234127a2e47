"""The errors that a user can act on. Each message names the cause, and the fix if there is one."""

from collections.abc import Sequence


class AccelError(Exception):
    """Shown without a traceback, carried over RPC, and answered with `status` by the API."""

    status = 500

    def __init__(
        self, message: str, error_code: str | None = None, devices: Sequence[str] = ()
    ) -> None:
        """`error_code` is a permanent code from docs/api.md. Without it, `status` picks one.

        If only some devices of a bind caused the error, `devices` has their UUIDs.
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
    """Another service did not answer. The request may or may not have been carried out."""

    status = 503


class Refusing(Unavailable):
    """Another service answered, and did not accept our credentials or settings."""


class NoAnswer(Unavailable):
    """An RPC call was sent and its outcome is unknown: it may even be running still.

    This is unrelated to `accel_drivers.NoAnswer`, which is about a vendor's tool. Neither can be
    renamed: this name travels in RPC replies, and the other is public.
    """


class NotSent(Unavailable):
    """An RPC call did not reach the broker, or found no queue there."""


class BrokerRefusing(NotSent, Refusing):
    """An RPC call was not sent, because the broker did not accept our credentials or settings."""


class PartlyDone(Unavailable):
    """A pass could not write some providers. Their devices are withheld, and the rest is done."""


class MustWait(Unavailable):
    """The conductor did not take a routine report, because the host must first be admitted."""


class HostRefused(Conflict):
    """The conductor knows this host name, or its root provider, as another machine's."""


class HardwareFailed(Conflict):
    """Work on a device began and failed, so the device is in an unknown state."""
