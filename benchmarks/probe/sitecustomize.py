"""Counts what a service does, in the same way whichever project it belongs to.

Python loads this through PYTHONPATH. It hooks libraries only once the service imports them, so it
adds nothing to what the service loads. A counter is the length of a file in $BENCH_COUNTERS, which
holds across threads and forks.
"""

import errno
import functools
import os
import socket
import sys
from importlib.machinery import PathFinder

A_DAY = 86400


@functools.cache
def _counter_file(name):
    path = f"{os.environ['BENCH_COUNTERS']}/{name}"
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def _count(name, amount=1):
    os.write(_counter_file(name), bytes(amount))


def _count_statements(sqlalchemy):
    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", lambda *_: _count("sql"))


def _count_rpc(dispatcher):
    dispatch = dispatcher.RPCDispatcher.dispatch

    def counted(self, incoming):
        _count("rpc_bytes", len(incoming.message._raw_message.body))
        try:
            return dispatch(self, incoming)
        finally:
            _count("rpc")

    dispatcher.RPCDispatcher.dispatch = counted


def _count_http(handler):
    call = handler.PlacementHandler.__call__

    def counted(self, environ, start_response):
        _count("http")
        return call(self, environ, start_response)

    handler.PlacementHandler.__call__ = counted


def _slow_cyborgs_timer(manager):
    """It has no option for this, and reports of its own would be charged to the measured ones."""
    manager.AgentManager._periodic_spacing["update_available_resource"] = A_DAY


def _stand_in_for_libnvml(pynvml):
    sys.path.append(__file__.rsplit("/", 3)[0])
    from tests.support import libnvml

    libnvml.install(pynvml)


HOOKS = {
    "pynvml": _stand_in_for_libnvml,
    "sqlalchemy": _count_statements,
    "oslo_messaging.rpc.dispatcher": _count_rpc,
    "placement.handler": _count_http,
    "cyborg.agent.manager": _slow_cyborgs_timer,
}


class _AfterImport:
    @staticmethod
    def find_spec(name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name in HOOKS else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_hook(module):
                execute(module)
                HOOKS[name](module)

            spec.loader.exec_module = execute_and_hook
        return spec


def _connect_on_loopback(self, address, connect=socket.socket.connect):
    """The tests do this with an audit hook, which would slow everything that is measured."""
    if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost"):
        raise OSError(errno.ENETUNREACH, f"benchmarks stay on loopback, which {address[0]} is not")
    return connect(self, address)


sys.meta_path.insert(0, _AfterImport)
socket.socket.connect = _connect_on_loopback
