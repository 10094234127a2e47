import pytest

from tests.horizon.sample_cloud import SampleCloud
from tests.support.placement import QuickPlacement
from tests.support.proxy import HttpProxy


@pytest.fixture(scope="module")
def empty(keystone, tmp_path_factory):
    """Horizon reaches its API through its `proxy`. A test that uses it must precede `sample`."""
    directory = tmp_path_factory.mktemp("sample")
    # The samples' names are fixed, so they cannot share the session's Placement.
    with QuickPlacement() as placement, SampleCloud(keystone, placement, directory) as cloud:
        cloud.proxy = cloud.enter_context(HttpProxy(cloud.start().url, keystone.accelerator_port))
        yield cloud


@pytest.fixture(scope="module")
def filled(empty):
    empty.fill()
    return empty


@pytest.fixture
def sample(filled):
    filled.proxy.reset()
    yield filled
    filled.proxy.reset()
