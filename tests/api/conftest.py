import pytest

from tests.support.api import new_api


@pytest.fixture
def api_on_each_engine(placement, tmp_path, database_url):
    with new_api(placement, tmp_path, database_url) as api:
        yield api


@pytest.fixture(scope="module")
def shared_api(placement, tmp_path_factory):
    """For tests that change nothing, or nothing that another would see."""
    with new_api(placement, tmp_path_factory.mktemp("api")) as api:
        yield api
