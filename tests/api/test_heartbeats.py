"""What the API says of hosts and profiles while no conductor answers, and after one returns."""

from datetime import timedelta
from functools import partial

import pytest
import sqlalchemy as sa

from accel_agent.api.app import create_app
from accel_agent.db import heartbeats
from accel_agent.db.models import Heartbeat, Host, now
from tests.support.api import new_api


@pytest.fixture
def api(placement, tmp_path, database_url, monkeypatch):
    # On a busy machine, a heartbeat must not expire between two steps of the test.
    monkeypatch.setattr(heartbeats, "LIFETIME", 600)
    with new_api(placement, tmp_path, database_url) as api:
        services = api.cloud.database, api.cloud.operations, api.cloud.placement_client
        api.app = create_app(api.conf, *services, remote_conductor=True)
        yield api


def test_agents_are_judged_only_by_the_time_for_which_a_conductor_listened(api):
    cloud, (node, dead), profile = api.cloud, [api.add_node(), api.add_node()], api.new_profile()

    def do(action, conductor):
        cloud.database.transact(partial(action, conductor))

    def set_host(host, **values):
        cloud.execute(sa.update(Host).filter_by(name=host.name).values(**values))

    def agents():
        listed = api.get("/accel/hosts")
        states = [host["agent"] for host in listed["hosts"]]
        assert api.get(f"/accel/hosts/{node.name}")["host"]["agent"] == states[0]
        assert ("no conductor answers" in str(listed.get("warnings"))) == ("unknown" in states)
        return states

    def fits():
        shown, [listed] = api.get(f"/accel/profiles/{profile}/fit"), listing()
        assert (listed["fits"], listed["problems"]) == (shown["fits"], shown["problems"])
        assert sum(shown["hosts"].values()) == shown["fits"]
        return shown["fits"], [problem.partition(",")[0] for problem in shown["problems"]]

    def listing():
        return api.get("/accel/profiles")["profiles"]

    down = ["unknown"] * 2, (0, ["no conductor answers"])
    assert (agents(), fits()) == down
    for conductor in ("first", "second", "first"):
        do(heartbeats.beat, conductor)
    do(heartbeats.end, "second")
    assert (agents(), fits()) == (["alive", "alive"], (2, []))

    # The conductor was killed 14 s ago, which its heartbeat does not show yet.
    cloud.execute(sa.update(Heartbeat).values(beat_at=Heartbeat.beat_at - 14))
    set_host(node, pass_interval=1, last_seen=now() - timedelta(seconds=15), awaited_since=None)
    set_host(dead, last_seen=now() - timedelta(hours=2), awaited_since=None, silent=True)
    assert agents() == ["alive", "silent"]

    cloud.execute(sa.update(Heartbeat).values(beat_at=Heartbeat.beat_at - 3600))
    set_host(node, pass_interval=60, last_seen=now() - timedelta(hours=1))
    assert (agents(), fits()) == down

    do(heartbeats.beat, "third")
    assert agents() == ["alive", "silent"]
    api.boot(node)

    long_ago = now() - timedelta(minutes=10)
    set_host(node, last_seen=long_ago, awaited_since=long_ago)
    do(heartbeats.beat, "third")
    assert agents() == ["silent", "silent"]
    assert cloud.database.transact(lambda s: s.scalars(sa.select(Heartbeat.conductor)).all()) == [
        "third"
    ]
