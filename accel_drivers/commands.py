"""Run a vendor's or an operator's program: no shell, a plain environment, and a deadline."""

import contextlib
import contextvars
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from accel_drivers.errors import NoAnswer
from accel_drivers.names import printable
from accel_drivers.sysfs import MAX_ANSWER_BYTES

#: The only environment variables that a tool inherits, since others can hold passwords.
_PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "TMPDIR", "XILINX_XRT")
_QUOTED_BYTES = 400
_POLL_SECONDS = 0.05
_inherited = contextvars.ContextVar[Sequence[int]]("inherited", default=())
_stop = contextvars.ContextVar[threading.Event | None]("stop", default=None)


@dataclass(frozen=True)
class Result:
    name: str
    #: The exit status, or minus a signal's number. None if the tool had to be stopped.
    status: int | None
    #: How the tool ended, such as "exited with 1".
    ending: str
    #: The tool's standard output, or the last MAX_ANSWER_BYTES of that.
    output: str
    #: The end of what it printed, errors last, as one printable line.
    last_words: str

    @property
    def failure(self) -> str | None:
        """None if it exited with 0. Otherwise, as in "nvme exited with 1: Invalid opcode"."""
        if self.status == 0:
            return None
        words = f": {self.last_words}" if self.status and self.last_words else ""
        return f"{self.name} {self.ending}{words}"

    @property
    def last_line(self) -> str:
        """The last line of standard output that is not blank, made short and printable."""
        return printable("".join(self.output.strip().splitlines()[-1:]).strip(), _QUOTED_BYTES)


@contextlib.contextmanager
def passing_on(descriptors: Sequence[int]) -> Iterator[None]:
    """Within this block, tools that this thread runs inherit these file descriptors.

    A tool that is run as `read_only` does not.
    """
    token = _inherited.set(descriptors)
    try:
        yield
    finally:
        _inherited.reset(token)


@contextlib.contextmanager
def stopped_by(event: threading.Event) -> Iterator[None]:
    """Within this block, `output_of` kills its tool once the event is set, and starts no other."""
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


def _is_stopped() -> bool:
    return bool((event := _stop.get()) and event.is_set())


def run(
    command: Sequence[str],
    seconds: float,
    *,
    variables: Mapping[str, str] | None = None,
    read_only: bool = False,
    stdin: int = subprocess.DEVNULL,
) -> Result:
    """Run a tool, and kill it with its children at the deadline. OSError means it never started.

    A process that is stuck in the kernel outlives SIGKILL. This then waits for it, so that
    nothing else touches the device meanwhile. A `read_only` tool is left behind instead, and is
    also stopped once it has printed more than MAX_ANSWER_BYTES.
    """
    environment = {key: os.environ[key] for key in _PASSED_ON if key in os.environ}
    # Files rather than pipes, which a child that the tool leaves behind could hold open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        tool = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=output,
            stderr=errors,
            env={**environment, **(variables or {})},
            pass_fds=() if read_only else _inherited.get(),
            start_new_session=True,
            umask=0o077,
        )
        status: int | None = None
        if overrun := _wait(tool, seconds, (output, errors) if read_only else ()):
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(tool.pid, signal.SIGKILL)
                tool.wait(1 if read_only else None)
            ending = overrun
        else:
            status = tool.returncode
            ending = f"exited with {status}" if status >= 0 else f"was killed by signal {-status}"
        words = f"{_tail(output, _QUOTED_BYTES)} {_tail(errors, _QUOTED_BYTES)}".split()
        last_words = printable(" ".join(words)[-_QUOTED_BYTES:])
        name = Path(command[0]).name
        return Result(name, status, ending, _tail(output, MAX_ANSWER_BYTES), last_words)


def output_of(name: str, command: Sequence[str], timeout: float) -> str:
    """Run a read-only command and return its output, or raise NoAnswer, which calls it `name`.

    The command gets this process's whole environment.
    """
    if _is_stopped():
        raise NoAnswer(f"{name} was stopped")
    try:
        result = run(command, timeout, variables=os.environ, read_only=True)
    except OSError as error:
        absent = isinstance(error, FileNotFoundError) and error.filename == command[0]
        problem = "is not installed" if absent else f"cannot be run: {error.strerror}"
        raise NoAnswer(f"{name} {problem}") from None
    # Do not quote the tool's output. It could differ at each scan, and a scan that differs makes
    # the agent send a full report.
    if result.status != 0:
        raise NoAnswer(f"{name} {result.ending}")
    if not result.output.strip():
        raise NoAnswer(f"{name} printed nothing")
    return result.output


def _wait(
    tool: "subprocess.Popen[bytes]", seconds: float, limited: Sequence[IO[bytes]]
) -> str | None:
    """None once the tool has ended within its limits, or else the limit that it passed."""
    deadline = time.monotonic() + seconds
    while True:
        if limited and (stop := _stop.get()):
            # Wait for the event and not for the tool, because a bind may be waiting for the stop.
            stop.wait(_POLL_SECONDS / 5)
            tool.poll()
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                tool.wait(_POLL_SECONDS)
        if any(_size(file) > MAX_ANSWER_BYTES for file in limited):
            return f"printed more than {MAX_ANSWER_BYTES} bytes"
        if tool.returncode is not None:
            return None
        if limited and _is_stopped():
            return "was stopped"
        if time.monotonic() >= deadline:
            return f"did not finish in {seconds:.4g} s"


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _tail(file: IO[bytes], count: int) -> str:
    # Use pread and not seek, since the tool's children share the file's position.
    return os.pread(file.fileno(), count, max(0, _size(file) - count)).decode(errors="replace")


def remedy(program: str) -> str | None:
    """What to do if the program is absent or is not executable, or None if it could be run.

    The privileged helper can run what the agent's user cannot, so that user's rights do not count.
    """
    path = program if "/" in program else shutil.which(program, os.F_OK)
    if path is None:
        return f"install {program} on the agent's PATH"
    try:
        return None if Path(path).stat().st_mode & 0o111 else f"make {program} executable"
    except PermissionError:
        return None
    except OSError:
        return f"install {program}"
