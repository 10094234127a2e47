"""Fixtures for the real neighbours. docs/testing.md describes them."""

import gc
import os
import shutil
import threading

import pytest

from accel_agent.common.errors import Conflict
from accel_agent.hardware.privileged import hooks
from accel_agent.hardware.privileged.checks import InUse
from accel_drivers.actions import NotReady, Refused
from tests.support import environments, gpu_hosts, nova_wheel, nvme_cli
from tests.support.api import Api
from tests.support.cloud import Cloud
from tests.support.databases import MariaDB, PostgreSQL
from tests.support.fixtures import serve, skip_if_missing
from tests.support.horizon import SOURCE, WITHOUT_STYLES, Horizon
from tests.support.keystone import Keystone
from tests.support.nova import Nova
from tests.support.placement import QuickPlacement
from tests.support.processes import LEFTOVER_THREADS
from tests.support.rabbitmq import RabbitMQ
from tests.support.standins import Glance
from tests.support.steps import NVME_CONFIG, insert_drive
from tests.support.tools import Tool


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="only test_*_tables.py and tests/units")


def pytest_ignore_collect(collection_path, config):
    """With --fast the other test modules are not even imported."""
    if not config.getoption("--fast") or not collection_path.match("test_*.py"):
        return None
    is_fast = collection_path.match("test_*_tables.py") or collection_path.match("tests/units/*")
    return None if is_fast else True


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each module on one xdist worker, and all that need Keystone on the same one."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        return
    for item in items:
        group = "openstack" if "keystone" in item.fixturenames else item.path.stem
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(group))
    # The longest group goes first, so that the other workers have the rest to do meanwhile.
    items.sort(key=lambda item: "keystone" not in item.fixturenames)


def pytest_collection_finish():
    """Keep the garbage collector from walking all imported modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def placement():
    """Shared by all tests, so give each host a name of its own."""
    yield from serve(QuickPlacement)


@pytest.fixture(scope="session")
def rabbitmq():
    yield from serve(RabbitMQ)


@pytest.fixture
def transport_url(rabbitmq):
    return rabbitmq.new_vhost()


@pytest.fixture(scope="session")
def mariadb():
    yield from serve(MariaDB)


@pytest.fixture(scope="session")
def postgresql():
    yield from serve(PostgreSQL)


@pytest.fixture(params=["sqlite", "mariadb", "postgresql"])
def database_url(request, tmp_path):
    """An empty database on each engine."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/accel.db"
    return request.getfixturevalue(request.param).new_database()


@pytest.fixture(params=["mariadb", "postgresql"])
def server_database_url(request):
    """An empty database on each engine that takes concurrent writers."""
    return request.getfixturevalue(request.param).new_database()


@pytest.fixture(scope="session")
def environment():
    """environment(name) is one of the heavy virtual environments; without it the test skips."""

    def get(name):
        with skip_if_missing():
            return environments.environment(name)

    return get


@pytest.fixture(scope="session")
def keystone():
    yield from serve(Keystone)


@pytest.fixture(scope="session")
def glance():
    yield from serve(Glance)


@pytest.fixture(scope="session")
def nova(keystone, glance, rabbitmq, mariadb):
    yield from serve(Nova, keystone, glance, rabbitmq, mariadb)


@pytest.fixture(scope="session")
def horizon_plugin(tmp_path_factory):
    """The wheel of accel-agent-horizon, unpacked. A file that the wheel lacks then fails a test."""
    directory = tmp_path_factory.mktemp("horizon-plugin")
    shutil.unpack_archive(nova_wheel.build(directory, SOURCE), directory / "unpacked", "zip")
    return directory / "unpacked"


@pytest.fixture(scope="session")
def horizon(keystone, horizon_plugin):
    yield from serve(Horizon, keystone, horizon_plugin, WITHOUT_STYLES)


@pytest.fixture
def cloud(placement, tmp_path):
    """A conductor and agents in this process, on SQLite."""
    with Cloud(placement, f"sqlite:///{tmp_path}/accel.db", tmp_path) as cloud:
        yield cloud


@pytest.fixture
def api(cloud):
    return Api(cloud)


@pytest.fixture
def eraser(tmp_path):
    return Tool(tmp_path / "bin", "erase")


@pytest.fixture
def drive_host(cloud, tmp_path, monkeypatch):
    """Makes a host that erases drives. With a serial, it has that `drive`, which is `new`."""
    nvme_cli.install(tmp_path / "bin", monkeypatch)

    def make(serial=None):
        node = cloud.add_node(config=NVME_CONFIG)
        if serial:
            insert_drive(node, serial)
        node.keep_agent()
        node.sync()
        return node

    return make


@pytest.fixture
def stand_ins(monkeypatch):
    """Hooks run in the test's process here, which saves starting one for each."""

    def run(name, driver, method, root, units, seconds, claims):
        monkeypatch.setenv("ACCEL_ROOT", str(root))
        try:
            getattr(driver, method)(root, units)
        except Refused as error:
            raise (InUse if isinstance(error, NotReady) else Conflict)(str(error)) from None

    monkeypatch.setattr(hooks, "run", run)
    with gpu_hosts.stand_ins():
        yield


@pytest.fixture(autouse=True)
def _note_leftover_threads():
    """A thread cannot be killed, so later tests are told which ones are not theirs."""
    yield
    LEFTOVER_THREADS.update(set(threading.enumerate()) - {threading.current_thread()})


@pytest.fixture
def caplog(caplog):
    """Leaves out oslo.messaging and earlier tests' threads, which go on trying stopped servers."""

    def is_wanted(record):
        is_leftover = threading.current_thread() in LEFTOVER_THREADS
        return not (is_leftover or record.name.startswith("oslo.messaging"))

    with caplog.filtering(is_wanted):
        yield caplog
