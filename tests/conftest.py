"""Fixtures for the real neighbours. docs/testing.md describes them."""

import contextlib
import os

import pytest

from tests.support.databases import MariaDB, PostgreSQL
from tests.support.placement import Placement
from tests.support.processes import MissingService
from tests.support.rabbitmq import RabbitMQ

IN_CI = os.environ.get("CI") == "true"


@contextlib.contextmanager
def skip_if_missing():
    try:
        yield
    except MissingService as missing:
        if IN_CI:
            pytest.fail(f"{missing}; CI may not skip a service", pytrace=False)
        pytest.skip(str(missing))


def serve(server_class, *args):
    with skip_if_missing(), server_class(*args) as server:
        yield server


@pytest.fixture(scope="session")
def placement():
    """Shared by all tests, so give each host a name of its own."""
    yield from serve(Placement)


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
