"""Ends the process groups and removes the directories of a test run, however the run ended.

The run writes `+ITEM` and `-ITEM` lines to a pipe. The kernel closes it even after SIGKILL.
"""

import contextlib
import functools
import os
import shutil
import signal
import subprocess
import sys


@functools.cache
def _janitor():
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )


def watch(item):
    """`item` is the ID of a process group that we made, or the absolute path of a directory."""
    _janitor().stdin.write(f"+{item}\n".encode())


def forget(item):
    _janitor().stdin.write(f"-{item}\n".encode())


def _main():
    items = set()
    for line in sys.stdin:
        (items.add if line[0] == "+" else items.discard)(line[1:-1])
    groups = {item for item in items if item.isdigit()}
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(int(group), signal.SIGKILL)
    for directory in items - groups:
        shutil.rmtree(directory, ignore_errors=True)


if __name__ == "__main__":
    _main()
