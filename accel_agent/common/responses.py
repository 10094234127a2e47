"""Parse another service's JSON. A response of an unexpected form counts as an outage."""

from typing import TypeVar

import msgspec
from requests import Response

from accel_agent.common.errors import Unavailable

T = TypeVar("T")


def read(service: str, response: Response, form: type[T]) -> T:
    """Fields that `form` does not have are ignored."""
    try:
        return msgspec.json.decode(response.content, type=form)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise odd(service, response) from None


def odd(service: str, response: Response) -> Unavailable:
    status = response.status_code
    return Unavailable(f"{service}'s address answered {status}, but not as {service} does")
