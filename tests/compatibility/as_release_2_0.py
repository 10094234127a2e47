"""Fill a database, with the code and the test fixtures of release 2.0 on the path.

Arguments: the URLs of Placement and the database, and a directory. It prints what it made.
"""

import json
import sys

import sqlalchemy as sa

from accel_agent.db.models import Attribute, Base
from tests.support.cloud import Cloud, new_uuid
from tests.support.placement import PlacementClient

CONFIG = """
[gpu]
vgpu_types = 0000:d8:00.0=nvidia-222
[pci]
include = 144d:a80a
"""

placement_url, database_url, directory = sys.argv[1:]
with Cloud(PlacementClient(placement_url), database_url, directory) as cloud:
    node = cloud.add_node(config=CONFIG)
    for bus in ("3b", "5e"):
        node.tree.add_gpu(f"0000:{bus}:00.0")
    for bus in ("18", "19"):
        node.tree.add_fpga(f"0000:{bus}:00.0")
    for bus in ("a1", "a2", "a3"):
        node.tree.add_pci(f"0000:{bus}:00.0", "144d:a80a", "010802", driver="vfio-pci")
    node.tree.add_vgpu_parent("0000:d8:00.0")
    node.tree.add_neuron("inf1", 4)
    node.sync()
    devices = node.devices()
    own_class = {"by_operator": True, "key": "rc", "value": "CUSTOM_X"}
    attribute = Attribute(uuid=new_uuid(), device_id=devices["gpu_0000:5e:00.0"].id, **own_class)
    cloud.database.transact(lambda session: session.add(attribute))
    cloud.operations.set_device_disabled(devices["pci_0000:a3:00.0"].uuid, "the host's own")

    node.delete(node.boot("gpu_0000:3b:00.0"))
    node.delete(node.boot("fpga_0000:19:00.0"))
    names = ("gpu_0000:5e:00.0", "gpu_0000:d8:00.0", "fpga_0000:18:00.0", "pci_0000:a1:00.0")
    instances = [*map(node.boot, names), node.boot("inferentia_group0", 2)]
    node.sync()

    def dump(session):
        return {
            name: [dict(row) for row in session.execute(sa.text(query)).mappings()]
            for name in Base.metadata.tables
            for query in [f"SELECT * FROM {name} ORDER BY id"]
        }

    made = {"host": node.name, "root": node.root_uuid, "tree": str(node.tree.path)}
    made |= {"config": CONFIG, "instances": instances, "offered": node.offered()}
    print(json.dumps(made | {"tables": cloud.database.transact(dump)}, default=str))
