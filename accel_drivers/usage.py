"""A use of a device, for `Device.host_use` or `in_use`, together with its `users`."""

from typing import NamedTuple


class Usage(NamedTuple):
    reason: str
    #: Empty for a precaution, such as a boot display, where nobody was seen using the device.
    users: tuple[str, ...] = ()
