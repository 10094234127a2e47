"""A transaction that loses a race with another."""

import pytest
from oslo_db.exception import DBDuplicateEntry

from accel_agent.common.errors import Conflict
from tests.support.databases import connect


def test_a_transaction_that_loses_every_time_asks_the_caller_to_try_again(tmp_path):
    database, attempts = connect(f"sqlite:///{tmp_path}/accel.db", tmp_path), []

    def lose(session):
        attempts.append(session)
        raise DBDuplicateEntry

    with pytest.raises(Conflict, match="try again") as refusal:
        database.transact(lose)
    database.engine.dispose()

    assert (refusal.value.error_code, len(attempts)) == ("concurrent_update", 5)
