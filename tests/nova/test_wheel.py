"""The tests in integrations/nova/tests, on the built and installed wheel and on Nova 34."""

import pytest

from tests.support import nova_wheel


@pytest.fixture(scope="module")
def runner(environment, tmp_path_factory):
    with nova_wheel.Runner(environment("openstack"), tmp_path_factory.mktemp("wheel")) as runner:
        yield runner


@pytest.mark.parametrize("name", list(nova_wheel.test_names()))
def test_wheel(runner, name):
    runner.run(name)
