"""Private MariaDB and PostgreSQL servers that trade durability for speed."""

import itertools
import os
import signal
from pathlib import Path

import psutil
import sqlalchemy

from accel_agent.config import loading
from accel_agent.db.database import Database
from tests.support import janitor
from tests.support.processes import LOOPBACK, MissingService, Server, find_program, free_port


class DatabaseServer(Server):
    drops_root = True
    scheme_and_user = None
    system_database = None

    def __init__(self):
        self.port = free_port()
        self._numbers = itertools.count()

    def url(self, database):
        return f"{self.scheme_and_user}@{LOOPBACK}:{self.port}/{database}"

    def new_database(self):
        """Return the SQLAlchemy URL of an empty database."""
        name = f"test{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def execute(self, statement):
        """Run one statement as the superuser, and return its rows."""
        engine = sqlalchemy.create_engine(
            self.url(self.system_database),
            isolation_level="AUTOCOMMIT",
            poolclass=sqlalchemy.NullPool,
        )
        with engine.connect() as connection:
            result = connection.execute(sqlalchemy.text(statement))
            return result.all() if result.returns_rows else []


class MariaDB(DatabaseServer):
    """With Debian's character set, whose collation ignores case."""

    scheme_and_user = "mysql+pymysql://root"
    system_database = "mysql"

    def prepare(self):
        self._server = find_program("mariadbd", "mariadb-server", "/usr/sbin", "/usr/libexec")
        self._options = [
            "--no-defaults",
            f"--datadir={self.directory}/data",
            f"--tmpdir={self.directory}",
            "--skip-name-resolve",
            "--debug-no-sync",
            "--innodb-doublewrite=0",
            "--innodb-file-per-table=0",
            "--innodb-flush-log-at-trx-commit=2",
            "--innodb-flush-method=nosync",
            "--innodb-log-file-size=16M",
            "--innodb-use-native-aio=0",
        ]
        install = find_program("mariadb-install-db", "mariadb-server")
        options = [*self._options, "--auth-root-authentication-method=normal", "--skip-test-db"]
        self.spawn([install, *options], "install.log").check()

    def start(self, *more_options):
        options = [
            *more_options,
            f"--bind-address={LOOPBACK}",
            f"--port={self.port}",
            f"--socket={self.directory}/socket",
            "--character-set-server=utf8mb4",
            "--collation-server=utf8mb4_general_ci",
            "--max-connections=500",
        ]
        self.process = self.spawn([self._server, *self._options, *options], "mariadb.log")
        self.process.wait_for_log("ready for connections")


class GaleraNode(MariaDB):
    """Founds a cluster, or joins `founder`'s."""

    def __init__(self, founder=None):
        super().__init__()
        self.group_address = f"{LOOPBACK}:{free_port()}"
        self._peer = founder.group_address if founder else ""

    def start(self):
        provider = Path("/usr/lib/galera/libgalera_smm.so")
        if not provider.exists():
            raise MissingService("Galera is not installed (apt-get install galera-4)")
        settings = [
            f"gmcast.listen_addr=tcp://{self.group_address}",
            f"ist.recv_addr={LOOPBACK}:{free_port()}",
            "gcache.size=16M",
            # A starved node is not a lost one.
            "evs.suspect_timeout=PT60S;evs.inactive_timeout=PT120S;evs.install_timeout=PT60S",
        ]
        super().start(
            "--binlog-format=ROW",
            "--innodb-autoinc-lock-mode=2",
            "--wsrep-on=ON",
            f"--wsrep-provider={provider}",
            f"--wsrep-provider-options={';'.join(settings)}",
            f"--wsrep-cluster-address=gcomm://{self._peer}",
            f"--wsrep-node-address={self.group_address}",
            f"--wsrep-sst-receive-address={LOOPBACK}:{free_port()}",
        )
        self.process.wait_for_log("Synchronized with group, ready for connections")


class PostgreSQL(DatabaseServer):
    scheme_and_user = "postgresql+psycopg://postgres"
    system_database = "postgres"
    _paused = ()

    def prepare(self):
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self._server = find_program("postgres", "postgresql", *installed)
        initdb = [self._server.with_name("initdb"), "--pgdata=data", "--username=postgres"]
        options = ["--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        self.spawn([*initdb, *options], "install.log", {"LC_ALL": "C"}).check()

    def start(self):
        settings = {
            "listen_addresses": LOOPBACK,
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 300,
            "dynamic_shared_memory_type": "mmap",  # in the data directory, so none is left behind
            "fsync": "off",
            "full_page_writes": "off",
            "autovacuum": "off",
            "jit": "off",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        command = [self._server, "-D", "data", *options]
        self.process = self.spawn(command, "postgresql.log", {"LC_ALL": "C"})
        self.process.wait_for_log("ready to accept connections")

    def stop(self):
        if self.process and self.process.running:
            self.resume()
            self.process.stop(number=signal.SIGQUIT)  # a crash, but one that ends the backends

    def pause(self):
        super().pause()
        # Each backend is a process group of its own, and a paused one misses the server's death.
        self._paused = [backend.pid for backend in psutil.Process(self.process.pid).children()]
        for pid in self._paused:
            janitor.watch(pid)
            os.kill(pid, signal.SIGSTOP)

    def resume(self):
        for pid in self._paused:
            os.kill(pid, signal.SIGCONT)
            janitor.forget(pid)
        self._paused = ()
        super().resume()


def connect(url, directory):
    file = directory / "database.conf"
    file.write_text(f"[database]\nconnection = {url}\n")
    return Database(loading.read_files([str(file)]))
