"""Time passing, and what Placement would grant."""

from datetime import timedelta

import sqlalchemy as sa

from accel_agent.db.models import Host, now
from accel_drivers.testing.peripherals import add_drive
from tests.conductor.binding.support import address_of
from tests.hardware.conftest import job_threads
from tests.support import nvme_cli
from tests.support.api import REQUESTS
from tests.support.hosts import A

#: The address at which no device can be.
NOWHERE = "ffff:ff:1f.7"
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


def reconfigure(node, config):
    node.agent.stop()
    node.config = config
    node.keep_agent()
    settle(node)


def settle(node):
    """A pass, the work that it starts, and the pass that follows that."""
    for _ in range(2):
        node.sync()
        for thread in job_threads():
            thread.join(60)


def addresses(api, instance):
    return [address_of(request) for request in api.get(REQUESTS, instance=instance)["arqs"]]
