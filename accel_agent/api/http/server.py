"""The API's own HTTP server. waitress reads a whole request before a thread is spent on it."""

import errno
import resource
import socket
import threading
from typing import Any
from wsgiref.types import WSGIApplication

from oslo_config import cfg
from waitress import server, wasyncore  # type: ignore[import-untyped]

from accel_agent.api.http import auth, bodies, connections, fabric_manager, thread_limits
from accel_agent.common import private_parts
from accel_drivers import ConfigError

#: How long a request may take to arrive, and how long a connection may stay idle.
REQUEST_SECONDS = 30
_MOST_CONNECTIONS = 4096


class ApiServer:
    def __init__(self, conf: cfg.ConfigOpts, app: WSGIApplication) -> None:
        self._settings = conf.api
        self._app = app
        self._sockets: dict[int, Any] = {}
        self._thread = threading.Thread(target=self._serve, name="api", daemon=True)

    @property
    def url(self) -> str:
        """The started server's URL, without `/v2`. With bind_port 0, it has the chosen port."""
        host, port = self._server.effective_host, self._server.effective_port
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        connections.check_waitress()
        self._server = server.create_server(
            thread_limits.limited(self._app),
            self._sockets,
            sockets=[self._listen()],
            threads=thread_limits.THREADS,
            ident="accel-api",
            server_name="accel-api",
            backlog=socket.SOMAXCONN,
            connection_limit=_connection_limit(),
            asyncore_use_poll=True,
            channel_timeout=REQUEST_SECONDS,
            cleanup_interval=1,
            max_request_header_size=connections.MAX_HEADER_BYTES + 1,
            max_request_body_size=bodies.MAX_BYTES + 1,
            # Keep the X-Forwarded headers: links are built from them, and noauth looks for them.
            clear_untrusted_proxy_headers=False,
            log_socket_errors=False,
        )
        private_parts.require("waitress", self._server, "accepting", "task_dispatcher", "trigger")
        private_parts.require("waitress", wasyncore, "close_all")
        connections.guard(self._server)
        self._thread.start()

    def stop(self) -> None:
        """Requests in progress get a few seconds to finish."""
        if self.running:
            self._server.accepting = False
            self._server.task_dispatcher.shutdown()
            self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))
            self._thread.join()

    def _serve(self) -> None:
        self._server.run()

    def _listen(self) -> socket.socket:
        host, port = self._settings.bind_host, self._settings.bind_port
        try:
            addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise ConfigError(f"[api] bind_host {host} is unknown: {error.strerror}") from None
        on_loopback = all(auth.is_loopback(str(address[4][0])) for address in addresses)
        if self._settings.auth_strategy == "noauth" and not on_loopback:
            raise ConfigError(
                f"[api] auth_strategy = noauth trusts every caller, so it is refused on {host}: "
                "set bind_host to 127.0.0.1, or use keystone"
            )
        if fabric_manager.needs([str(address[4][0]) for address in addresses], port):
            raise ConfigError(
                f"the API cannot listen on {host} port {port}, which {fabric_manager.CONFIG} gives "
                f"to NVIDIA's Fabric Manager on this host: {fabric_manager.REMEDY}"
            )
        for family, _, _, _, address in addresses:
            try:
                return socket.create_server(
                    address, family=family, dualstack_ipv6=address[0] == "::"
                )
            except OSError as error:
                problem = error.strerror
                if error.errno == errno.EADDRINUSE:
                    is_shared = port == fabric_manager.DEFAULT_PORT
                    others = ", such as Cyborg's API or NVIDIA's Fabric Manager," * is_shared
                    problem = f"{problem}. If another service{others} needs that port, "
                    problem += fabric_manager.REMEDY
        raise ConfigError(f"the API cannot listen on {host} port {port}: {problem}")


def _connection_limit() -> int:
    """Raise the limit on open files, and allow one connection for each four files.

    Beside its socket, a connection may have temporary files for its body and its answer. The
    database, the broker and Placement need sockets too.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = max(soft, min(hard, 4 * _MOST_CONNECTIONS))
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return min(files // 4, _MOST_CONNECTIONS)
