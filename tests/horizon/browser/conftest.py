import pytest

from tests.horizon.browser.chromium import Chromium
from tests.support.fixtures import serve, skip_if_missing
from tests.support.horizon import Horizon


@pytest.fixture(scope="session")
def styled_horizon(keystone, horizon_plugin):
    yield from serve(Horizon, keystone, horizon_plugin)


@pytest.fixture(scope="session")
def browser(styled_horizon, tmp_path_factory):
    with skip_if_missing(), Chromium(styled_horizon, tmp_path_factory.mktemp("files")) as chromium:
        yield chromium
