"""The errors that only the API raises, and the body that all errors have."""

import json
from http import HTTPStatus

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


#: The permanent code of an error that has none of its own.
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


def error_body(status: int, message: str, error_code: str | None = None) -> bytes:
    """keystonemiddleware's form, with the permanent code added."""
    error = {"code": status, "title": HTTPStatus(status).phrase, "message": message}
    error["error_code"] = f"accel.{error_code or _CODES.get(status, 'unexpected')}"
    return json.dumps({"error": error}).encode()
