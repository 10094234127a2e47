"""How long a user waits for each `openstack accel` command, and a program for each route."""

import importlib.metadata
import json
import os
import shlex
import subprocess
import time
from functools import partial

from accel_agent.api import routes
from benchmarks.large import filling
from benchmarks.output import number, progress, table
from tests.support import as_nova
from tests.support.processes import LOOPBACK, VENV_BIN

#: Seconds after which a command is stopped.
PATIENCE = 90
#: These take as long as Nova takes to shelve the guests, and this cloud has no real Nova.
_NEED_NOVA = {"host drain", "server move"}
#: The commands in the order in which they run. Those with a `!` exit with 1 here, as they should.
_COMMANDS = """
    status
    host list
    host list --needs-operator
    host show {host}
    host tree {host}
    host sync {host}
    host sync --full {host}
    host disable {host} --reason test
    host enable {host}
    host clear {host}
    ! host identify {host} --same-as {far_host}
    ! host delete {host}
    device list
    device list --host {rack}
    device list --host {rack} --free --model l40s
    device list --project {project} --host {rack}
    device list --instance {instance}
    device list --state withheld --driver inferentia
    device list --needs-operator
    device show {device}
    device history {device}
    device disable {device}
    device enable {device}
    device disable --host {rack} --model t4 --tag test
    device enable --tagged test
    device clear --host {rack}
    device clean --host {rack} --dry-run
    ! device purge {device}
    capacity list
    capacity list --sum
    capacity list --host {host}
    profile list
    profile create test --model l40s --count 2
    profile set test --model l40s --count 3
    profile show test
    profile check test
    profile flavor test
    profile delete test
    flavor list
    request list
    request list --host {host}
    audit
    audit --host {host}
    instance list
    instance list --instance {instance}
    instance explain {instance}
    usage list
    usage list --by instance --project {past_project}
"""
_BOUND = """
    SELECT hosts.name AS host, devices.id AS deployable_id, devices.uuid AS device,
        attachments.instance_uuid AS instance, attachments.project_id AS project,
        accelerator_requests.uuid AS request,
        (SELECT max(uuid) FROM attributes) AS attribute, (SELECT max(name) FROM hosts) AS far_host
    FROM attachments
    JOIN accelerator_requests ON accelerator_requests.id = attachments.request_id
    JOIN devices ON devices.id = attachments.device_id
    JOIN hosts ON hosts.id = devices.host_id
    ORDER BY attachments.id LIMIT 1"""


def render(large):
    with large.cloud.database.engine.connect() as connection:
        names = dict(connection.exec_driver_sql(_BOUND).one()._mapping)
    names |= {"profile": large.profiles["a whole GPU"], "rack": f"{filling.rack_name(0)}-*"}
    names["past_project"] = f"{'f' * 29}1"
    with large.local_api.served() as url:
        commands = list(_time_commands(large, url, names))
    return "\n".join(
        [
            table(["`openstack accel`", "Seconds", "Lines printed"], commands),
            table(["Route", "Seconds"], _time_routes(large, names)),
        ]
    )


def _time_commands(large, url, names):
    lines = [line.strip() for line in _COMMANDS.strip().splitlines()]
    for entry in importlib.metadata.entry_points(group="openstack.accel.v2"):
        name = entry.name.removeprefix("accel_").replace("_", " ")
        if name not in _NEED_NOVA and not any(each.lstrip("! ").startswith(name) for each in lines):
            raise RuntimeError(f"the benchmark lacks the command {name}")
    cloud = {"auth_type": "admin_token", "auth": {"token": "admin", "endpoint": f"{url}/v2"}}
    (file := large.directory / "clouds.yaml").write_text(json.dumps({"clouds": {"large": cloud}}))
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
    variables |= {"OS_CLIENT_CONFIG_FILE": file, "OS_CLOUD": "large", "no_proxy": LOOPBACK}
    run = partial(subprocess.run, env=variables, capture_output=True, text=True, timeout=PATIENCE)
    for line in lines:
        progress(shown := line.lstrip("! "))
        large.beat()
        started = time.monotonic()
        try:
            done = run([VENV_BIN / "openstack", "accel", *shlex.split(shown.format(**names))])
        except subprocess.TimeoutExpired:
            yield f"`{shown}`", f"stopped after {PATIENCE}", ""
            continue
        seconds, printed = time.monotonic() - started, f"{len(done.stdout.splitlines()):,}"
        if done.returncode != line.startswith("!"):
            printed = f"**exit status {done.returncode}**: {done.stderr.strip()[-200:]}"
        yield f"`{shown}`", number(seconds), printed


def _time_routes(large, names):
    """Each GET's first page, and the calls that Nova makes for a server."""
    api, node, rows = large.local_api, large.nodes[0], []

    def timed(name, call):
        progress(name)
        large.beat()
        started = time.monotonic()
        call()
        rows.append([name, number(time.monotonic() - started)])

    for route in routes.GUARDED:
        if route.method == "GET":
            timed(f"`GET {route.path}`", partial(api.get, route.path.format(**names)))
    server = as_nova.claim(api, node, names["profile"])
    timed("Nova's calls for a boot", partial(as_nova.bind, api, server))
    timed("Nova's call for a start", partial(api.bound, server.uuid))
    timed("Nova's call for a delete", partial(as_nova.unbind, api, server))
    return rows
