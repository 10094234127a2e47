import pytest

from accel_agent.hardware.privileged import hooks
from tests.api.client import Api
from tests.support import gpu_hosts


@pytest.fixture
def api(cloud):
    return Api(cloud)


@pytest.fixture
def stand_ins(monkeypatch):
    """Hooks run in the test's process here, which saves starting one for each."""

    def run(name, driver, method, root, units, seconds, claims):
        monkeypatch.setenv("ACCEL_ROOT", str(root))
        getattr(driver, method)(root, units)

    monkeypatch.setattr(hooks, "run", run)
    with gpu_hosts.stand_ins():
        yield
