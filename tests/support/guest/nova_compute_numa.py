"""nova_compute.py on a host of two NUMA nodes, which have the scheduler filter's networks."""

import runpy
from pathlib import Path

from nova.cmd import compute  # noqa: F401  (before the rest, as it may patch the standard library)
from nova.virt.fake import FakeDriverWithoutFakeNodes as Driver
from numa_host import topology

usual = Driver.get_available_resource


def get_available_resource(self, nodename):
    return usual(self, nodename) | {"numa_topology": topology()._to_json()}


Driver.get_available_resource = get_available_resource
runpy.run_path(str(Path(__file__).with_name("nova_compute.py")), run_name="__main__")
