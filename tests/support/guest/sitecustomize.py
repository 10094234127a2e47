"""Keeps the neighbours on loopback. Nova, for one, probes an outside address as it is imported."""

import errno
import sys


def _refuse_outside_addresses(event, args):
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
        if host not in ("localhost", "::1") and not host.startswith("127."):
            raise OSError(errno.ENETUNREACH, f"the tests stay on loopback, which {host} is not")


sys.addaudithook(_refuse_outside_addresses)
