"""The errors that only the API raises, and the body that all errors have."""

import json
from http import HTTPStatus

from accel_agent.errors import AccelError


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


def error_body(status: int, message: str) -> bytes:
    """The form in which keystonemiddleware answers too."""
    error = {"code": status, "title": HTTPStatus(status).phrase, "message": message}
    return json.dumps({"error": error}).encode()
