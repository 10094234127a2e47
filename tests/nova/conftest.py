import pytest

from tests.nova.deployment import Deployment
from tests.support.services import Services


@pytest.fixture(scope="package")
def deployment(nova, rabbitmq, mariadb, tmp_path_factory):
    directory = tmp_path_factory.mktemp("deployment")
    urls = rabbitmq.new_vhost(), mariadb.new_database(), nova.placement.url
    with Services(directory, *urls) as services:
        deployment = Deployment(services, nova)
        yield deployment
        # Nova outlives these tests, and must not schedule another's server to their devices.
        for host in deployment.hosts:
            deployment.call("POST", f"/accel/hosts/{host.name}/disable", {"reason": "tests ended"})


@pytest.fixture
def accel(deployment):
    """The deployment, which each test must leave as it found it."""
    yield deployment
    deployment.assert_nothing_is_taken()
