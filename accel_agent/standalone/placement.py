"""The real Placement service as a child process, on loopback and without Keystone.

It runs as a child because Placement's database engine and policy enforcer are global to a process.
"""

import argparse
import importlib.util
import os
import select
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from accel_agent.common.errors import Unavailable
from accel_drivers import ConfigError

LOOPBACK = "127.0.0.1"
START_TIMEOUT = 120
STOP_TIMEOUT = 5
PARENT_POLL_INTERVAL = 0.5
SERVER_THREADS = 8
# The child's one line of standard output starts with one of these, or else is an error.
READY = "Placement listens on"
CANNOT_LISTEN = "Placement cannot listen on"

# Placement needs all three of these. Otherwise a request for several one-unit devices on one host
# takes minutes to answer.
WIDE_TREE_SETTINGS = [
    ("placement", "max_allocation_candidates", 1000),
    ("placement", "allocation_candidates_generation_strategy", "breadth-first"),
    ("workarounds", "optimize_for_wide_provider_trees", True),
]
# By default Placement retries a claim that lost a race without checking the capacity afresh, and
# so grants one unit twice. With this the claim is refused, and Nova retries it.
ONE_GRANT_SETTINGS = [("placement", "allocation_conflict_retry_count", 1)]
#: The settings that docs/install.md tells operators to give Placement.
SETTINGS = [*WIDE_TREE_SETTINGS, *ONE_GRANT_SETTINGS]


class EmbeddedPlacement:
    """Runs Placement until stop() is called or this process dies. The token is `admin`."""

    def __init__(
        self, database_url: str, port: int, log_file: Path | str, *, fsync: bool = True
    ) -> None:
        self.database_url = database_url
        self.port = port
        self.log_file = Path(log_file)
        self._fsync = fsync
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        return self._child.pid if self._child and self._child.poll() is None else None

    def start(self) -> None:
        """Return once Placement answers."""
        if importlib.util.find_spec("placement") is None:
            raise ConfigError(
                "Placement is not installed. Install the standalone extra: in the checkout, "
                "run pip install '.[standalone]'"
            )
        # -P: a folder named "placement" in the working directory must not hide the package.
        command = [sys.executable, "-P", "-m", __name__, "--port", str(self.port)]
        command += ["--database", self.database_url, "--parent", str(os.getpid())]
        if not self._fsync:
            command.append("--no-fsync")
        with self.log_file.open("ab") as log:
            # Give the child its own session, so that Ctrl-C reaches only this process, which can
            # then stop Placement's clients before Placement.
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        try:
            self._wait_until_ready(self._child)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        child, self._child = self._child, None
        if child is None:
            return
        child.terminate()
        try:
            child.wait(STOP_TIMEOUT)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()

    def _wait_until_ready(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdout is not None
        with child.stdout as pipe:
            poller = select.poll()
            poller.register(pipe)
            if not poller.poll(START_TIMEOUT * 1000):
                raise Unavailable(
                    f"Placement did not start within {START_TIMEOUT} s; see {self.log_file}"
                )
            verdict = pipe.readline().decode(errors="replace").strip() or "it exited"
        if verdict.startswith(CANNOT_LISTEN):
            raise ConfigError(f"{verdict}. Choose another port with --placement-port")
        if not verdict.startswith(READY):
            raise Unavailable(f"Placement could not start: {verdict}; see {self.log_file}")


def _load_application(database_url: str, fsync: bool) -> Any:
    # Imported here because Placement is optional, and only the child should pay for loading it.
    from oslo_config import cfg
    from oslo_log import log
    from placement import conf, db_api, deploy

    config = cfg.ConfigOpts()
    conf.register_opts(config)
    for group, name, value in [
        (None, "use_stderr", True),
        ("api", "auth_strategy", "noauth2"),
        ("placement_database", "connection", database_url.replace("$", "$$")),
        ("placement_database", "sync_on_startup", True),
        ("placement_database", "sqlite_synchronous", fsync),
        *SETTINGS,
    ]:
        config.set_override(name, value, group)
    config([], project="placement", default_config_files=[], default_config_dirs=[], use_env=False)
    log.setup(config, "placement")
    db_api.configure(config)
    return deploy.loadapp(config)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(PARENT_POLL_INTERVAL)
    os._exit(0)


def main() -> int:
    from cheroot import wsgi

    parser = argparse.ArgumentParser(description="Serve Placement on loopback, without Keystone.")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--database", required=True, metavar="URL", help="an SQLAlchemy URL")
    parser.add_argument("--no-fsync", action="store_true", help="for a throwaway SQLite database")
    parser.add_argument("--parent", type=int, default=os.getppid(), help=argparse.SUPPRESS)
    args = parser.parse_args()
    threading.Thread(target=_exit_with, args=[args.parent], daemon=True).start()
    # On SQLite, concurrent writers fail with "database is locked".
    threads = 1 if args.database.startswith("sqlite") else SERVER_THREADS
    try:
        application = _load_application(args.database, not args.no_fsync)
    except Exception as error:
        print(str(error).partition("\n")[0], flush=True)
        raise
    server = wsgi.Server(
        (LOOPBACK, args.port),
        application,
        numthreads=threads,
        max=threads,
        request_queue_size=socket.SOMAXCONN,
    )
    try:
        server.prepare()
    except OSError as error:
        print(f"{CANNOT_LISTEN} {LOOPBACK}:{args.port}: {error}", flush=True)
        return 2
    print(f"{READY} http://{LOOPBACK}:{args.port}", flush=True)
    try:
        server.serve()
    except KeyboardInterrupt:
        server.stop()
    return 0


if __name__ == "__main__":
    sys.exit(main())
