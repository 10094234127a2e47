import pytest

from tests.cyborg.legacy import Legacy
from tests.support import cyborg
from tests.support.api import new_api


@pytest.fixture
def api(placement, tmp_path):
    with new_api(placement, tmp_path) as api:
        yield api


@pytest.fixture(scope="session")
def cyborg_database(environment, request, tmp_path_factory):
    environment("cyborg")
    url = request.getfixturevalue("mariadb").new_database()
    cyborg.create_schema(url, tmp_path_factory.mktemp("cyborg"))
    return url


@pytest.fixture
def legacy(cyborg_database, placement):
    with Legacy(cyborg_database, placement) as legacy:
        yield legacy
