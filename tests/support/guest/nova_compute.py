"""nova-compute on Nova's fake hypervisor, which here has a name and notes what it is to attach.

Arguments: NODE_NAME ATTACHMENTS_FILE, then nova-compute's own.
"""

import functools
import inspect
import json
import sys
from pathlib import Path

from nova.cmd import compute
from nova.compute.manager import ComputeManager
from nova.virt.fake import FakeDriverWithoutFakeNodes as Driver

node, attachments = sys.argv[1], Path(sys.argv[2])
del sys.argv[1:3]


def init_host(self, host):
    self._host = host
    self._set_nodes([node])


def noting_accelerators(method):
    @functools.wraps(method)
    def note_and_call(*args, **kwargs):
        given = inspect.signature(method).bind(*args, **kwargs).arguments
        entry = {"instance": given["instance"].uuid, "requests": given.get("accel_info") or []}
        with attachments.open("a") as file:
            print(json.dumps(entry), file=file)
        return method(*args, **kwargs)

    return note_and_call


def post_start_hook(self):
    # By now it has reported to Placement and serves RPC, which Nova logs only when debugging.
    print("nova-compute is ready", flush=True)


ComputeManager.post_start_hook = post_start_hook
Driver.init_host = init_host
for name in ("spawn", "reboot", "power_on"):
    setattr(Driver, name, noting_accelerators(getattr(Driver, name)))
sys.exit(compute.main())
