"""A bind costs a fixed number of calls and statements."""

import sqlalchemy as sa

from accel_agent.db.models import Attachment, now
from accel_agent.placement import revisions
from tests.support.constants import GROUP
from tests.support.hosts import GPU_A, A, chip_node
from tests.support.steps import cost


def test_a_bind_costs_the_same_whatever_the_history(cloud):
    node = chip_node(cloud)
    node.tree.add_gpu(A)
    node.sync()
    card = node.devices()[GPU_A]
    for revision in (1, 2):
        cloud.placement_client.create_trait(*revisions.traits(revision))

    def bind(name, resource_class, amount):
        instance = node.claim(name, amount)
        requests = cloud.new_requests({f"resources:{resource_class}": amount})
        targets = node.targets(requests, node.providers()[name].uuid, instance)
        spent = cost(cloud, lambda: cloud.operations.bind(targets))
        node.delete(instance)
        node.sync()
        return spent["http"], spent["rpc"], spent["sql"]

    past = {"device_uuid": card.uuid, "device_name": "", "identity": "", "ended_at": now()}
    for ended in (1, 2000):
        cloud.database.transact(lambda s, n=ended: s.execute(sa.insert(Attachment), [past] * n))
        assert bind(GPU_A, "PGPU", 1) == (3, 2, 19)
        # A bind on a shared provider also counts a revision, and reads and writes its trait.
        assert bind(GROUP, "CUSTOM_INFERENTIA", 3) == (5, 2, 20)
