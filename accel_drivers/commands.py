"""Run a vendor's tool within limits of time and output."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Sequence

from accel_drivers.errors import NoAnswer
from accel_drivers.sysfs import MAX_ANSWER_BYTES


def output_of(name: str, command: Sequence[str], timeout: float) -> str:
    """The command's standard output, or NoAnswer. `name` stands for it in messages."""
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise NoAnswer(f"{name} is not installed") from None
    except OSError as error:
        raise NoAnswer(f"{name} cannot be run: {error.strerror}") from None
    assert process.stdout
    deadline = time.monotonic() + timeout
    output = b""
    try:
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while len(output) <= MAX_ANSWER_BYTES:
                if not selector.select(deadline - time.monotonic()):
                    raise subprocess.TimeoutExpired(command, timeout)
                if not (chunk := os.read(process.stdout.fileno(), 65536)):
                    break
                output += chunk
            else:
                raise NoAnswer(f"{name} printed more than {MAX_ANSWER_BYTES} bytes")
        status = process.wait(max(deadline - time.monotonic(), 0.1))
    except subprocess.TimeoutExpired:
        raise NoAnswer(f"{name} did not answer in {timeout:g} s") from None
    finally:
        process.stdout.close()
        if process.returncode is None:
            # A process that is stuck in the kernel outlives SIGKILL, so the wait is bounded.
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGKILL)
                process.wait(1)
    if status or not output.strip():
        raise NoAnswer(f"{name} exited with {status}" if status else f"{name} printed nothing")
    return output.decode(errors="replace")
