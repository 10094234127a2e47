"""The errors that only the API raises, and the body that all errors have."""

import json
from http import HTTPStatus

import msgspec

from accel_agent.common.errors import AccelError


class Unauthorized(AccelError):
    status = 401


class Forbidden(AccelError):
    status = 403


class NotAcceptable(AccelError):
    status = 406


class TooLarge(AccelError):
    status = 413


class Locked(AccelError):
    status = 423


#: By HTTP status, the `error_code` of an error that was raised without one.
_CODES = {
    400: "invalid_input",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    406: "unsupported_version",
    409: "conflict",
    413: "too_large",
    423: "bind_in_progress",
    431: "too_large",
    501: "invalid_input",
    503: "unavailable",
}


class ErrorDetails(msgspec.Struct):
    """The fields of keystonemiddleware's errors, and a code that never changes."""

    code: int
    title: str
    message: str
    error_code: str


class ErrorAnswer(msgspec.Struct):
    error: ErrorDetails


def error_body(status: int, message: str, error_code: str | None = None) -> bytes:
    error_code = f"accel.{error_code or _CODES.get(status, 'unexpected')}"
    answer = ErrorAnswer(ErrorDetails(status, HTTPStatus(status).phrase, message, error_code))
    # Unlike msgspec's encoder, this one can write a message that holds a lone surrogate.
    return json.dumps(msgspec.to_builtins(answer)).encode()
