"""Proxies that put faults between the product and a real neighbour."""

import contextlib
import http.client
import http.server
import json
import socket
import threading
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.support.processes import LOOPBACK, free_port


class _Listener:
    """Accepts on a fixed loopback port, and calls _serve() in a thread for each connection."""

    def __init__(self, target_url, port=None):
        self._target = urlsplit(target_url)
        self.port = port or free_port()
        credentials, at, _ = self._target.netloc.rpartition("@")
        self.url = self._target._replace(netloc=f"{credentials}{at}{LOOPBACK}:{self.port}").geturl()
        self._listener = None
        self._sockets = set()
        self._listen()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._stop_listening()
        self.cut()

    def cut(self):
        """End every open connection. What was held back on them is lost."""
        for connection in self._sockets.copy():
            self._sockets.discard(connection)
            _shut_down(connection)

    def _listen(self):
        if self._listener is None:
            self._listener = socket.create_server((LOOPBACK, self.port))
            self._acceptor = _in_background(self._accept, self._listener)

    def _stop_listening(self):
        if self._listener is not None:
            _shut_down(self._listener)
            self._acceptor.join()
            self._listener.close()
            self._listener = None

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets.add(client)
                _in_background(self._serve_and_close, client)

    def _serve_and_close(self, client):
        with client, contextlib.suppress(OSError, http.client.HTTPException):
            self._serve(client)
        self._sockets.discard(client)


class TcpProxy(_Listener):
    """In front of a URL of any scheme, or a (host, port). `url` is that URL through the proxy."""

    def __init__(self, target):
        self._flowing = threading.Event()
        self._flowing.set()
        super().__init__(target if isinstance(target, str) else "tcp://{}:{}".format(*target))

    def forward(self):
        """Pass traffic, as at first. What hang() held back is delivered."""
        self._listen()
        self._flowing.set()

    def refuse(self):
        """Be a server that died: end the open connections and refuse new ones."""
        self.close()

    def hang(self):
        """Accept connections, and deliver nothing on them or on those already open."""
        self._flowing.clear()
        self._listen()

    def close(self):
        super().close()
        self._flowing.set()

    def _serve(self, client):
        self._flowing.wait()
        with socket.create_connection((self._target.hostname, self._target.port)) as server:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = _in_background(self._pump, server, client, client)
            self._pump(client, server, client)
            replies.join()

    def _pump(self, source, sink, client):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                if client not in self._sockets:
                    break
                sink.sendall(data)
        _shut_down(source)
        _shut_down(sink)


@dataclass(frozen=True)
class Request:
    number: int  # from 1, since the last reset()
    method: str
    path: str  # with the query string
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True, kw_only=True)
class Fault:
    after: bool = False  # whether the server carries out the request first


@dataclass(frozen=True)
class Answer(Fault):
    """Reply in the server's place. `body` is bytes, or a document to send as JSON."""

    status: int = 503
    body: object = b""


class Hang(Fault):
    """Say nothing until the client gives up, or cut() is called."""


class Drop(Fault):
    """Close the connection without a reply."""


class HttpProxy(_Listener):
    """Records each request in `requests` as (method, path), and asks `hook` what to do with it.

    `hook(request)` returns a Fault, or None to forward. It runs before the server sees the
    request, so it may also block, or change something behind the client's back.
    `after_hook(request)` runs when the server has answered and the client does not yet know.
    """

    def __init__(self, target_url, port=None):
        self._lock = threading.Lock()
        self.reset()
        super().__init__(target_url, port)

    @property
    def writes(self):
        return [(method, path) for method, path in self.requests if method not in ("GET", "HEAD")]

    def reset(self):
        """Forget the requests and the hooks."""
        self.requests = []
        self.hook = None
        self.after_hook = None

    def fail(self, nth, fault):
        """Apply `fault` to the nth request from now, counted from 1."""
        number = len(self.requests) + nth
        self.hook = lambda request: fault if request.number == number else None

    def _serve(self, client):
        _Exchange(client, (LOOPBACK, 0), self)

    def _respond(self, method, path, headers, body):
        """Return (status, headers, body), or the Hang or Drop that takes their place."""
        with self._lock:
            self.requests.append((method, path))
            request = Request(len(self.requests), method, path, headers, body)
        hook, after_hook = self.hook, self.after_hook
        fault = hook(request) if hook else None
        if fault is None or fault.after:
            reply = self._forward(request)
            if after_hook:
                after_hook(request)
        if isinstance(fault, Answer):
            body = fault.body if isinstance(fault.body, bytes) else json.dumps(fault.body).encode()
            return fault.status, [("Content-Type", "application/json")], body
        return fault or reply

    def _forward(self, request):
        # The Host header stays ours, so that links in the replies lead back through the proxy.
        server = http.client.HTTPConnection(self._target.hostname, self._target.port)
        with contextlib.closing(server):
            headers = dict(_end_to_end(request.headers.items()))
            server.request(request.method, request.path, request.body or None, headers)
            response = server.getresponse()
            return response.status, _end_to_end(response.getheaders()), response.read()


class _Exchange(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server._respond(self.command, self.path, self.headers, body)
        if isinstance(reply, Fault):
            if isinstance(reply, Hang):
                self.rfile.read()
            self.close_connection = True
            return
        status, headers, body = reply
        self.send_response_only(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = relay


def _end_to_end(headers):
    per_hop = ("connection", "content-length", "keep-alive", "transfer-encoding")
    return [(name, value) for name, value in headers if name.lower() not in per_hop]


def _in_background(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread


def _shut_down(connection):
    """Unlike close(), this wakes a thread that is blocked on the socket."""
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
