"""The program that `hooks.run` starts to call a driver's `prepare` or `release`, its hook.

The program forks the hook, and exits only when every process that the hook started has gone. It
holds the devices' locks until then, so no other work starts while a tool may still be writing.
"""

import contextlib
import ctypes
import multiprocessing
import os
import pickle
import sys
from multiprocessing.connection import Connection, wait
from typing import Literal

import psutil

from accel_drivers.actions import NotReady, Refused

#: How the hook failed, and its error message.
Failure = tuple[Literal["not ready", "refused", "failed"], str]

_PR_SET_CHILD_SUBREAPER = 36


def main(caller: Connection) -> None:
    # Tools run in sessions of their own. As a subreaper, this process inherits them when the hook
    # dies, and so can kill them.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    hook = multiprocessing.get_context("fork").Process(
        target=_call, args=[caller.recv_bytes(), caller]
    )
    hook.start()
    if caller not in wait([hook.sentinel, caller]):
        hook.join()
        status = hook.exitcode or 0
        ending = f"exited with {status}" if status >= 0 else f"was killed by signal {-status}"
        # The caller reads only the first answer, so this one counts only if the hook sent none.
        with contextlib.suppress(OSError):
            caller.send(("failed", f"it {ending}"))
    with contextlib.suppress(ChildProcessError):
        while True:
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()
            os.wait()


def _call(job: bytes, caller: Connection) -> None:
    failure: Failure | None = None
    try:
        driver_class, settings, method, root, units = pickle.loads(job)
        getattr(driver_class(settings), method)(root, units)
    except Refused as error:
        failure = "not ready" if isinstance(error, NotReady) else "refused", str(error)
    except BaseException as error:  # A driver may even call sys.exit().
        failure = "failed", f"{type(error).__name__}: {error}"
    caller.send(failure)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
