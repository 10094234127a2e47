"""Time passing, and what Placement would grant."""

from collections import Counter
from datetime import timedelta

import sqlalchemy as sa

from accel_agent.db.models import Host, now
from accel_drivers.testing.peripherals import add_drive
from tests.support import nvme_cli
from tests.support.api import REQUESTS, address_of
from tests.support.hosts import A
from tests.support.processes import job_threads

NVME_CONFIG = "[nvme]\ninclude = 144d:a80a\n[hardware]\ndriver_work = nvme\n"


def insert_drive(node, serial, address=A, number=0):
    """A drive that is full of data, which no scan can see. It is the node's `drive` and `disk`."""
    node.drive = nvme_cli.Drive(node.tree, serial)
    node.disk = add_drive(node.tree, address, serial, number)
    node.drive.connect(number)
    node.drive.fill()
    return node.drive


def stop_reporting(cloud, *conditions):
    """The hosts were last heard an hour ago."""
    then = now() - timedelta(hours=1)
    cloud.execute(sa.update(Host).where(*conditions).values(last_seen=then, last_report=then))


def fall_silent(cloud, *conditions):
    """The same, under a conductor that has been listening all the while and now sweeps."""
    stop_reporting(cloud, *conditions)
    cloud.clock.advance(3600)
    cloud.conductor.sweep()


def grants(node, name, amount=1):
    """Whether Placement grants a claim now. It is given back at once."""
    if instance := node.claim(name, amount):
        node.cloud.placement.release(instance)
    return bool(instance)


def node_with(cloud, add, config=""):
    """A host that has reported what `add` puts in its tree, and whose agent stays."""
    node = cloud.add_node(config=config)
    add(node.tree)
    node.keep_agent()
    node.sync()
    return node


def restart_agent(node, config):
    """A new agent with this configuration makes its first pass."""
    if node.agent:
        node.agent.stop()
    node.config = config
    node.keep_agent()
    node.sync()


def reconfigure(node, config):
    """The same, and then the work that the pass starts, and the pass that follows that."""
    restart_agent(node, config)
    _finish_work(node)


def settle(node):
    """A pass, the work that it starts, and the pass that follows that."""
    node.sync()
    _finish_work(node)


def _finish_work(node):
    _join_jobs()
    node.sync()
    _join_jobs()


def _join_jobs():
    for thread in job_threads():
        thread.join(60)


def addresses(api, instance):
    return [address_of(request) for request in api.get(REQUESTS, instance=instance)["arqs"]]


def cost(cloud, action):
    """The calls and statements that `action()` makes."""
    cloud.proxy.reset()
    cloud.statements.clear()
    cloud.reports.calls.clear()
    action()
    return Counter(
        http=len(cloud.proxy.requests),
        writes=len(cloud.proxy.writes),
        rpc=len(cloud.reports.calls),
        sql=len(cloud.statements),
    )
