import pytest

from accel_agent.common.errors import Conflict
from accel_agent.db.models import Profile
from tests.support.cloud import Cloud, new_uuid


def test_a_mariadb_url_works_as_a_mysql_one_does(placement, mariadb, tmp_path):
    url = mariadb.new_database().replace("mysql+", "mariadb+")

    def add_namesakes(session):
        session.add_all(Profile(uuid=new_uuid(), name="same", groups=[]) for _ in range(2))

    with Cloud(placement, url, tmp_path) as cloud, pytest.raises(Conflict):
        cloud.database.transact(add_namesakes)
