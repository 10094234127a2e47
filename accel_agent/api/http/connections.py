"""Limit what a client can cost before its token is looked at.

waitress's options limit only the size of one request's head and body. For the other limits, this
module overrides undocumented parts of waitress, and `check_waitress` checks that they still exist.
"""

import contextlib
import re
import socket
import threading
import time
from functools import partial
from http import HTTPStatus
from types import SimpleNamespace
from typing import Any

from oslo_context import context
from oslo_log import log
from waitress import channel, parser, receiver, server, task  # type: ignore[import-untyped]

from accel_agent.api.http import bodies
from accel_agent.api.http.errors import error_body
from accel_agent.common import private_parts
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 100
#: The limit for blank lines before a request.
MAX_BLANK_BYTES = 100
#: The limit for a chunk's size line with its extensions, and for the trailer after the last chunk.
MAX_CHUNK_LINE_BYTES = 1024
#: How many requests a client may send before it has read their answers.
MAX_PIPELINED = 16
#: Each connection may hold this many bytes of unanswered requests, which is enough for Nova's usual
#: calls. Whatever a connection holds beyond that comes out of SHARED_BYTES.
OWN_BYTES = 8 * 1024
SHARED_BYTES = 16 * 1024 * 1024
#: What a parsed header takes in memory, beyond its text.
_HEADER_OVERHEAD = 128

_REQUEST_LINE = re.compile(rb"\S+ \S+ HTTP/1\.\d\r\n")
_LONG_BLANK = re.compile(rb"\s{100}")
#: By status, the message for a request that waitress itself refuses.
_PROBLEMS = {
    400: "the request is not valid HTTP/1.1",
    413: f"the body is larger than the limit of {bodies.MAX_BYTES} bytes",
    431: f"the request line and headers are larger than the limit of {MAX_HEADER_BYTES} bytes",
    501: "the only Transfer-Encoding is chunked",
}


def check_waitress() -> None:
    require = partial(private_parts.require, "waitress")
    require(server.BaseWSGIServer, "channel_class")
    require(channel.HTTPChannel, "parser_class", "error_task_class", "request", "last_activity")
    require(channel.HTTPChannel, "readable", "handle_read", "received", "handle_close")
    require(channel.HTTPChannel, "will_close", "connected", "addr")
    require(parser.HTTPRequestParser, "received", "parse_header", "completed", "error")
    require(parser.HTTPRequestParser, "header_plus", "body_rcv", "chunked", "expect_continue")
    require(receiver.ChunkedReceiver, "control_line", "trailer")
    require(task.ErrorTask, "execute", "set_close_on_finish", "write", "status", "content_length")


def guard(listener: Any) -> None:
    """Apply the limits to each connection that a waitress server accepts from now on."""
    listener.channel_class = partial(_Connection, _Budget())


class _Refused(Exception):
    """Its arguments are the HTTP status and the message."""


class _Budget:
    """How much of SHARED_BYTES the connections of one server hold."""

    def __init__(self) -> None:
        self.used = 0
        self.lock = threading.Lock()


class _Account:
    """The bytes and requests that one connection has received since its last answer."""

    def __init__(self, budget: _Budget) -> None:
        self._budget = budget
        self.held = 0
        self.requests = 0

    def charge(self, size: int) -> None:
        self.hold(self.held + size)
        if self.held > OWN_BYTES and self._budget.used > SHARED_BYTES:
            raise _Refused(
                503, f"the API's {SHARED_BYTES} bytes for large requests are all in use: try again"
            )

    def hold(self, size: int) -> None:
        with self._budget.lock:
            self._budget.used += max(size, OWN_BYTES) - max(self.held, OWN_BYTES)
            self.held = size


class _Parser(parser.HTTPRequestParser):  # type: ignore[misc]
    """Reads one request."""

    #: The bytes of this request that are charged to the connection's account.
    size = 0
    _blanks = 0
    header_plus: bytes

    def __init__(self, account: _Account, settings: Any) -> None:
        super().__init__(settings)
        self._account = account
        account.requests += 1

    def received(self, data: bytes) -> int:
        """Returns how much of `data` belongs to this request."""
        try:
            consumed = self._skip_blanks(data) or self._take(data)
        except _Refused as refusal:
            status, problem = refusal.args
            self.error, self.completed = SimpleNamespace(code=status, problem=problem), True
        if self.error:
            # The connection ends with the refusal, so whatever follows is dropped.
            self.expect_continue = False
            return len(data)
        return consumed

    def parse_header(self, head: bytes) -> None:
        self.header_plus = b""
        # waitress 3.0's patterns take quadratic time on a malformed request line or a long run of
        # blanks, and all other clients wait meanwhile.
        if not _REQUEST_LINE.match(head) or _LONG_BLANK.search(head):
            raise parser.ParsingError("malformed")
        headers = head.rstrip().count(b"\n")
        if headers > MAX_HEADERS:
            raise _Refused(431, f"there are more headers than the limit of {MAX_HEADERS}")
        self._charge(headers * _HEADER_OVERHEAD)
        try:
            super().parse_header(head)
        except ValueError:
            raise parser.ParsingError("malformed") from None

    def _skip_blanks(self, data: bytes) -> int:
        """Skip leading blanks, which waitress would take for a request, restarting its timeout."""
        blanks = 0 if self.size else len(data) - len(data.lstrip())
        self._blanks += blanks
        if self._blanks > MAX_BLANK_BYTES:
            raise _Refused(400, f"more than {MAX_BLANK_BYTES} blank bytes come before the request")
        return blanks

    def _take(self, data: bytes) -> int:
        if self._account.requests > MAX_PIPELINED:
            raise _Refused(503, f"more than {MAX_PIPELINED} requests were sent ahead of answers")
        if self.chunked:
            # Pass on only a little at a time: to match a chunk's size line, waitress needs 150
            # bytes of memory for each byte of the line.
            data = data[: MAX_CHUNK_LINE_BYTES - self._unfinished_line()]
        consumed: int = super().received(data)
        if self.chunked and self._unfinished_line() >= MAX_CHUNK_LINE_BYTES:
            raise _Refused(
                400,
                "a chunk's size line, or the trailer, is longer than the limit of "
                f"{MAX_CHUNK_LINE_BYTES} bytes",
            )
        self._charge(consumed)
        return consumed

    def _unfinished_line(self) -> int:
        return 0 if self.completed else len(self.body_rcv.control_line + self.body_rcv.trailer)

    def _charge(self, size: int) -> None:
        self.size += size
        self._account.charge(size)


class _Refusal(task.ErrorTask):  # type: ignore[misc]
    """Gives a request that this module or waitress refuses the API's usual JSON error body."""

    def execute(self) -> None:
        error, request_id = self.request.error, context.RequestContext().request_id
        status = error.code
        usual = _PROBLEMS.get(status, "an unexpected error: see the API's log")
        problem = getattr(error, "problem", usual)
        LOG.info("%s: %d: %s", printable(self.channel.addr[0]), status, problem)
        body = error_body(status, problem)
        self.status, self.content_length = f"{status} {HTTPStatus(status).phrase}", len(body)
        self.response_headers += [
            ("Content-Type", "application/json"),
            ("X-OpenStack-Request-ID", request_id),
        ]
        self.channel.refused = True
        self.set_close_on_finish()
        self.write(body)


class _Connection(channel.HTTPChannel):  # type: ignore[misc]
    error_task_class = _Refusal
    refused = False
    _draining = False
    last_activity: float

    def __init__(self, budget: _Budget, *arguments: Any, **keywords: Any) -> None:
        self._account = _Account(budget)
        self.parser_class = partial(_Parser, self._account)
        super().__init__(*arguments, **keywords)

    def readable(self) -> bool:
        """Refund the answered requests. waitress reads again only once all answers are sent."""
        is_readable: bool = super().readable()
        request = self.request  # A worker thread that ends the connection may set this to None.
        unfinished = 1 if request else 0
        if is_readable and self._account.requests > unfinished:
            self._account.requests = unfinished
            self._account.hold(request.size if request else 0)
        return is_readable

    def handle_read(self) -> None:
        """Time a request from its first byte. waitress would restart the timeout at each byte."""
        began = self.last_activity if self.request or self._draining else time.time()
        super().handle_read()
        self.last_activity = began

    def received(self, data: bytes) -> bool:
        return not self._draining and super().received(data)

    def handle_close(self) -> None:
        """After a refusal, keep reading: a client that is still sending would miss the answer."""
        self._account.hold(0)
        if self.refused and self.connected and not self._draining:
            with contextlib.suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                self._draining, self.will_close = True, False
                return
        super().handle_close()
