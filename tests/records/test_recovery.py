"""What a card carries must survive the loss of its record, and a change of its address."""

from accel_agent.db.models import Attribute
from tests.support.cloud import new_uuid
from tests.support.constants import GROUP
from tests.support.hosts import GPU_A, GPU_B, A, B, chip, chip_node
from tests.support.processes import wait_until


def test_an_operators_class_and_traits_follow_a_card_that_moves(cloud):
    node = cloud.add_node()
    node.tree.add_gpu(A, port="0000:00:01.0")
    node.sync()
    device_id = node.devices()[GPU_A].id
    said = [
        Attribute(uuid=new_uuid(), device_id=device_id, by_operator=True, key=key, value=value)
        for key, value in {"rc": "CUSTOM_PRIVATE", "trait_x": "CUSTOM_GOLD"}.items()
    ]
    cloud.database.transact(lambda session: session.add_all(said))
    node.sync()

    node.tree.remove(A)
    node.tree.add_gpu(B, port="0000:00:01.0")
    node.tree.add_gpu(A, port="0000:00:02.0")
    node.sync()

    found = {n: (*p.inventories, "CUSTOM_GOLD" in p.traits) for n, p in node.providers().items()}
    assert found == {GPU_A: ("PGPU", False), GPU_B: ("CUSTOM_PRIVATE", True)}


def test_a_tenants_mdev_is_not_spare_when_its_binding_was_lost(cloud):
    node = cloud.add_node(config=f"[gpu]\nvgpu_types = {A}=nvidia-222\n")
    node.tree.add_vgpu_parent(A)
    node.sync()
    instance = node.boot(GPU_A)
    [request] = cloud.requests(instance_uuid=instance)
    node.tree.add_mdev(A, request.attachment.handle_uuid)

    cloud.lose_database()
    assert node.sync().devices[0].spare_mdevs == ()
    cloud.placement.release(instance)
    assert node.sync().devices[0].spare_mdevs == (request.attachment.handle_uuid,)


def test_a_used_card_is_cleaned_although_its_record_was_lost(cloud, tmp_path):
    command = f"sh -c 'touch {tmp_path}/cleaned'"
    node = cloud.add_node(config=f"[hardware]\nclean_command = gpu={command}\n")
    node.tree.add_gpu(A)
    node.keep_agent()
    node.sync()
    instance = node.boot(GPU_A)

    cloud.lose_database()
    assert node.sync().devices[0].cleaning is None
    cloud.placement.release(instance)
    cloud.operations.clear_device(node.devices()[GPU_A].uuid)
    wait_until(lambda: node.sync() and node.offered() == {GPU_A: 1})
    assert (tmp_path / "cleaned").exists()


def test_a_provider_that_cannot_be_written_does_not_close_a_healthy_group(cloud):
    node = chip_node(cloud)
    node.tree.add_gpu(A)
    node.sync()
    node.claim(GPU_A)
    cloud.lose_database()
    node.config = "[gpu]\nresource_classes = 10de=CUSTOM_OTHER\n"
    assert node.sync().failures

    effect = cloud.operations.set_device_disabled(node.devices()[chip(0)].uuid, "fan")
    assert (effect.applied, effect.note) == (True, "")
    assert node.offered() == {GPU_A: 0, GROUP: 3}
