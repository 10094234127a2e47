"""Child processes, ports, private directories and waiting."""

import collections
import contextlib
import os
import pwd
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from pathlib import Path

from tests.support import janitor

LOOPBACK = "127.0.0.1"
CHECKOUT = Path(__file__).resolve().parents[2]
VENV_BIN = Path(sys.executable).parent

# Below Linux's ephemeral range, so no outgoing connection takes a port before its server binds it.
_PORTS = range(20000, 32000)
_port_claims = collections.deque()

#: The threads that have outlived the test that started them. tests/conftest.py adds them.
LEFTOVER_THREADS = weakref.WeakSet()


class MissingService(Exception):
    """This machine lacks a neighbour. The message says how to get it."""


def wait_until(predicate, timeout=30, message=None):
    """Return the first true value of `predicate()`, or raise TimeoutError."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {message or predicate}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


def free_port():
    """A loopback port that is unused, and that no other test process was given lately."""
    for port in random.SystemRandom().sample(_PORTS, 200):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0accel-test-port-{port}")
            socket.create_server((LOOPBACK, port)).close()
        except OSError:
            claim.close()
            continue
        _port_claims.append(claim)
        if len(_port_claims) > 128:
            _port_claims.popleft().close()
        return port
    raise OSError(f"no free port in {_PORTS}")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def find_program(name, package, *directories):
    """Search `directories` and then PATH. `package` is Debian's name for what provides it."""
    path = os.pathsep.join([*map(str, directories), os.environ.get("PATH", os.defpath)])
    if found := shutil.which(name, path=path):
        return Path(found)
    raise MissingService(f"{name} is not installed (apt-get install {package})")


class Process:
    """A running command in a process group of its own, which cannot outlive this process.

    The program is looked for in the current virtual environment first. Both output streams are
    appended to `log_file`. `env` is added to our environment. Other keywords go to Popen.
    """

    def __init__(self, command, log_file, *, env=None, **popen_options):
        self.command = [str(word) for word in command]
        self.log_file = Path(log_file)
        path = f"{VENV_BIN}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        env = {**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", **(env or {})}
        with self.log_file.open("ab") as log:
            self._log_start = log.tell()
            self._popen = subprocess.Popen(
                self.command,
                **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **popen_options},
                env={name: str(value) for name, value in env.items()},
                start_new_session=True,
            )
        self.pid = self._popen.pid
        self._ended = False
        janitor.watch(self.pid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def returncode(self):
        return self._popen.poll()

    @property
    def running(self):
        return self.returncode is None

    @property
    def log(self):
        """What this run has written so far."""
        return self.log_file.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_for(self, predicate, timeout=120, message=None):
        """Like wait_until, but gives up when the process exits, and shows the end of its log."""

        def check():
            exited = not self.running
            if not (value := predicate()) and exited:
                raise RuntimeError(self._describe(f"exited with {self.returncode}"))
            return value

        try:
            return wait_until(check, timeout, message or predicate)
        except TimeoutError as error:
            raise TimeoutError(self._describe(error)) from None

    def wait_for_log(self, pattern, timeout=120, count=1):
        """Return the `count`th match of a regular expression in the log."""

        def matches():
            return list(re.finditer(pattern, self.log, re.MULTILINE))[count - 1 :]

        return self.wait_for(matches, timeout, f"{pattern!r} in the log")[0]

    def wait_for_port(self, port, timeout=120):
        self.wait_for(lambda: is_listening(port), timeout, f"port {port}")

    def wait(self, timeout=120):
        """Return the exit status. Children that it left behind run on until stop() or kill()."""
        return self._popen.wait(timeout)

    def check(self, timeout=300):
        """Wait for a command that must succeed, and return its output."""
        with self:
            if status := self.wait(timeout):
                raise RuntimeError(self._describe(f"exited with {status}"))
        return self.log

    def signal(self, number):
        self._popen.send_signal(number)

    def signal_group(self, number):
        """Signal its children too, as a terminal does on Ctrl-C."""
        if not self._ended:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, number)

    def kill(self):
        self.signal_group(signal.SIGKILL)
        self._ended = True
        janitor.forget(self.pid)
        return self._popen.wait()

    def stop(self, timeout=15, number=None):
        """Ask it to end, kill what is left after `timeout`, and return the exit status."""
        self.signal(number or signal.SIGTERM)
        self.signal_group(signal.SIGCONT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(timeout)
        return self.kill()

    def _describe(self, problem):
        return f"{' '.join(self.command)}: {problem}\n{self.log[-4000:]}"


class Server:
    """A neighbour with a private directory. `with` starts it, and ends and removes it after.

    Between the two, stop() and start() keep its data and its ports.
    """

    # Some servers refuse to run as root, and none of Debian's needs to.
    drops_root = False
    process = None

    def prepare(self):
        """Fill `self.directory`, once."""

    def start(self):
        """Set `self.process` and return when it serves."""
        raise NotImplementedError

    def stop(self):
        if self.process:
            self.process.kill()

    def pause(self):
        """Keep its connections open and answer nothing."""
        self.process.signal_group(signal.SIGSTOP)

    def resume(self):
        self.process.signal_group(signal.SIGCONT)

    def spawn(self, command, log_name, env=None):
        return Process(
            command, self.directory / log_name, env=env, cwd=self.directory, **self._account
        )

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix=f"accel-{type(self).__name__.lower()}-"))
        janitor.watch(self.directory)
        self._account = {}
        if self.drops_root and os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory, ignore_errors=True)
        janitor.forget(self.directory)


def render_config(sections):
    """INI text for {section: {option: value}}."""
    return "".join(
        f"[{section}]\n" + "".join(f"{name} = {value}\n" for name, value in options.items())
        for section, options in sections.items()
    )


def job_threads():
    """The agents' background jobs, except those that an earlier test has left running."""
    threads = (thread for thread in threading.enumerate() if thread not in LEFTOVER_THREADS)
    return [thread for thread in threads if thread.name.startswith("job")]
