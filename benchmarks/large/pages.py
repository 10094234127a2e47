"""What Horizon's pages cost in the large cloud."""

import contextlib
import statistics

import sqlalchemy as sa

from accel_agent.db.charges import Charge
from accel_agent.db.models import Attachment
from benchmarks import meters
from benchmarks.output import number, progress, spread, table
from tests.horizon.visitor import ADMIN_PANELS, PROJECT_PANELS, Visitor
from tests.support.horizon import WITHOUT_STYLES, Horizon
from tests.support.keystone import Keystone

#: Seconds of CPU, of all the roles together.
TARGET = 2
_ROLES = {"horizon": "Horizon", "api": "API", "database": "Database", "placement": "Placement"}


def render(large, repeats):
    node = large.nodes[1]
    for_admins = [
        *ADMIN_PANELS,
        "/admin/accel_hosts/?needs_operator=true",
        f"/admin/accel_hosts/detail/{large.nodes[-1].name}/",
        "/admin/accel_devices/?show=needs_operator%3Dtrue",
        f"/admin/accel_devices/detail/{min(node.devices())}@{node.name}/",
        "/admin/accel_usage/?by=instance",
    ]
    rows = []
    with served(large) as horizon:
        for user, paths in (("admin", for_admins), ("demo", PROJECT_PANELS)):
            with Visitor(horizon, user) as visitor:
                rows += [_open(large, visitor, path, repeats) for path in paths]
    return table(["Page", "All CPU", "Target", *_ROLES.values(), "Rows"], rows)


@contextlib.contextmanager
def served(large, settings=WITHOUT_STYLES):
    """Horizon, with Keystone and an API behind it. The member `demo` gets ten racks' instances."""
    progress("Starting Keystone and Horizon")
    with Keystone() as keystone:
        own = {"project_id": keystone.project_id("demo")}
        in_use = {Attachment: Attachment.request_id > 0, Charge: Charge.ended_at.is_(None)}
        for model, current in in_use.items():
            in_racks = model.device_name.like("%@rack000%")
            large.cloud.execute(sa.update(model).where(current, in_racks).values(own))
        sections = {
            "api": {"auth_strategy": "keystone", "bind_port": keystone.accelerator_port},
            "keystone_authtoken": keystone.authtoken_options("accel"),
            "nova": keystone.options("accel") | {"endpoint_override": large.nova.url},
        }
        with large.served_api(**sections), Horizon(keystone, settings=settings) as horizon:
            large.meters["horizon"].watch(horizon.process)
            yield horizon


def _open(large, visitor, path, repeats):
    progress(path)
    costs, errors = [], set()
    for _ in range(repeats):
        large.beat()
        before = meters.read(large.meters)
        page = visitor.open(path)
        costs.append(meters.read(large.meters) - before)
        errors.update(filter(None, [page.error]))
    totals = [sum(cost[f"{role}.cpu"] for role in _ROLES) for cost in costs]
    verdict = "met" if statistics.median(totals) < TARGET else "**missed**"
    if errors:
        verdict = f"**unknown**: {'; '.join(errors)}"
    each = (f"{number(statistics.median(c[f'{role}.cpu'] for c in costs))} s" for role in _ROLES)
    return [f"`{path}`", spread(totals, "s"), f"{TARGET} s, {verdict}", *each, str(len(page.rows))]
