"""Serve MODULE's WSGI application on loopback. Arguments: MODULE PORT THREADS."""

import importlib
import sys

_, module, port, threads = sys.argv
del sys.argv[1:]  # OpenStack's applications parse the command line as they are imported
application = importlib.import_module(module).application

# After the application, which may have eventlet patch the standard library.
wsgi = importlib.import_module("cheroot.wsgi")
server = wsgi.Server(
    ("127.0.0.1", int(port)), application, numthreads=int(threads), request_queue_size=128
)
# Never close an idle connection. Nova's scheduler may reuse it at that moment, and then fails the
# build with "No valid host" instead of trying again.
server.timeout, server.keep_alive_conn_limit = 3600, None
server.start()
