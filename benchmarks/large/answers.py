"""What an operator's questions cost in the large cloud."""

import contextlib
import statistics
import time
from datetime import timedelta

import sqlalchemy as sa

from accel_agent.conductor.telemetry import gauges
from accel_agent.db.models import DeviceRow, Host, now
from accel_agent.records.problems import OF_DEVICES
from benchmarks import meters
from benchmarks.large import filling
from benchmarks.output import number, progress, spread, table
from tests.support.cloud import new_uuid

#: Seconds of the API's CPU. Release 1.0 took 18 for the sum.
TARGET, SUM_TARGET, STATUS_TARGET = 2, 18 / 5, 1
BUILDS, DISABLED = 20, 50
_FREE = {"resources": "PGPU:1"}
_SERIAL = "SELECT max(serial) FROM attachments"
_BOUND = "SELECT instance_uuid, project_id FROM attachments WHERE request_id > 0 LIMIT 1"


def start_builds(large):
    """Claims without a binding, which only Placement knows of."""
    placement = large.cloud.placement
    for node in large.nodes[:BUILDS]:
        found = placement.get("/resource_providers", in_tree=node.root_uuid, **_FREE)
        for provider in found["resource_providers"][:1]:
            placement.claim(new_uuid(), {provider["uuid"]: {"PGPU": 1}})


def render(large, repeats):
    node = large.nodes[0]
    with large.cloud.database.engine.connect() as connection:
        serial = connection.exec_driver_sql(_SERIAL).scalar()
        instance, project = connection.exec_driver_sql(_BOUND).one()
    year_ago = (now() - timedelta(days=365)).date()
    by_instance = {
        "30 days": "",
        "a year": f"&start={year_ago}",
        "one project's year": f"&start={year_ago}&project={'f' * 29}1",
    }
    questions = {
        f"`profile check`, {sort}": (f"profiles/{name}/fit", TARGET, _fits)
        for sort, name in large.profiles.items()
    } | {
        "`status`": ("status", STATUS_TARGET, _problems),
        "`capacity list --sum`": ("capacity?sum=true", SUM_TARGET, _free),
        "`flavor list`": ("flavors", TARGET, _rows),
        "`usage list`, 30 days": ("usage", TARGET, _rows),
        **{
            f"`usage list --by instance`, {name}": (f"usage?by=instance{more}", TARGET, _rows)
            for name, more in by_instance.items()
        },
        "`instance list`": (f"instances?project={project}", TARGET, _rows),
        "`instance explain`, by UUID": (f"instances/{instance}", TARGET, _rows),
        "`device history`": (f"devices/{min(node.devices())}@{node.name}/history", TARGET, _rows),
        "`device history`, by serial": (f"devices/serial:{serial}/history", TARGET, _rows),
    }
    with large.served_api() as api:
        rows = [_ask(large, api, name, *question, repeats) for name, question in questions.items()]
        with _all_broken(large.cloud):
            name = "`status`, every host and device broken"
            rows.append(_ask(large, api, name, *questions["`status`"], repeats))
    header = ["Command", "API's CPU", "Target", "Placement's CPU", "Database's CPU", "Answer"]
    return table(header, rows)


@contextlib.contextmanager
def _all_broken(cloud):
    """Every agent fails, and each of a host's eight devices has another problem."""
    cause = sa.case(dict(enumerate(map(str, OF_DEVICES[:8]))), value=DeviceRow.id % 8)
    cloud.execute(sa.update(DeviceRow).values(problems=cause, problems_due_at=DeviceRow.created_at))
    cloud.execute(sa.update(Host).values(failing=True, last_error=Host.name + " has an error"))
    yield
    cloud.execute(sa.update(DeviceRow).values(problems=None, problems_due_at=None))
    cloud.execute(sa.update(Host).values(failing=False))


def _ask(large, api, name, path, target, describe, repeats):
    progress(name)
    costs, warnings = [], set()
    for _ in range(repeats):
        large.beat()
        before = meters.read(large.meters)
        answer = api.call("GET", f"/accel/{path}")
        costs.append(meters.read(large.meters) - before)
        warnings.update(answer.get("warnings", ()))
    own = [cost["api.cpu"] for cost in costs]
    verdict = "met" if statistics.median(own) < target else "**missed**"
    if warnings:
        verdict = f"**unknown**: {'; '.join(warnings)}"
    others = (
        f"{number(statistics.median(cost[f'{role}.cpu'] for cost in costs))} s"
        for role in ("placement", "database")
    )
    return [name, spread(own, "s"), f"{number(target)} s, {verdict}", *others, describe(answer)]


def _problems(answer):
    return "; ".join(f"{each['cause']}: {each['count']:,}" for each in answer["problems"]) or "ok"


def _fits(answer):
    return f"{answer['fits']:,} fit"


def _free(answer):
    return f"{sum(row['free'] for row in answer['capacity']):,} units free"


def _rows(answer):
    [rows] = (answer[key] for key in ("usage", "history", "instances", "flavors") if key in answer)
    return f"{len(rows):,} rows"


def scrape(large):
    before = time.process_time()
    found = {gauge.name: gauge for gauge in gauges.read(large.cloud.database)}
    seconds, devices = time.process_time() - before, sum(found["accel_devices"].values.values())
    return f"Counting {devices:,} devices for a scrape took {number(seconds)} s of CPU.\n"


def disable(large):
    hosts = large.nodes[: DISABLED // filling.DEVICES_A_HOST + 1]
    names = [f"{name}@{node.name}" for node in hosts for name in node.devices()][:DISABLED]
    before = time.process_time()
    answer = large.local_api.expect(200, "POST", "/accel/maintenance/disable", {"devices": names})
    seconds = time.process_time() - before
    offered = {f"{name}@{node.name}": n for node in hosts for name, n in node.offered().items()}
    bound = {
        f"{name}@{node.name}": len(row.bindings)
        for node in hosts
        for name, row in node.devices().items()
    }
    closed = sum(
        each["applied"] and offered[each["name"]] == bound[each["name"]]
        for each in answer["devices"]
    )
    return (
        f"One request disabled {closed} of {DISABLED} devices in Placement, for {number(seconds)} "
        f"s of CPU in the API, the conductor and {len(hosts)} agents together.\n"
    )
