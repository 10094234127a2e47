"""Wrap each command, so that it ends with an exit status and prints errors without tracebacks."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from oslo_config import cfg

from accel_agent.common.errors import AccelError
from accel_drivers import ConfigError
from accel_drivers.names import printable


def command(name: str) -> Callable[[Callable[[Sequence[str]], int]], Callable[[], NoReturn]]:
    """Turn a function, which takes arguments and returns an exit status, into a console script."""

    def decorate(run: Callable[[Sequence[str]], int]) -> Callable[[], NoReturn]:
        @functools.wraps(run)
        def main() -> NoReturn:
            try:
                status = run(sys.argv[1:])
                sys.stdout.flush()
            except (ConfigError, cfg.Error) as error:
                status = _fail(name, error, 2)
            except AccelError as error:
                status = _fail(name, error, 1)
            except KeyboardInterrupt:
                status = 130
            except BrokenPipeError:
                status = 1
            # A normal exit would wait for oslo.messaging's threads, which wait for the broker.
            sys.stderr.flush()
            os._exit(status)

        return main

    return decorate


def _fail(name: str, error: Exception, status: int) -> int:
    print(f"{name}: {printable(error, 2000)}", file=sys.stderr)
    return status
