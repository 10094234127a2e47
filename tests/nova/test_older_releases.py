"""OpenStack 2025.1: real Placement 13, with the root provider and the claims of its Nova."""

import pytest

from accel_agent.common.errors import Conflict
from tests.support import steps
from tests.support.cloud import new_uuid
from tests.support.constants import FPGA, GPU, GROUP, PGPU
from tests.support.placement import PlacementClient
from tests.support.processes import LOOPBACK, Server, free_port, render_config

pytestmark = pytest.mark.slow

VGPU_CARD = "0000:d8:00.0"
#: By provider: how many of its units a guest takes, and how many it has.
UNITS = {f"gpu_{GPU}": (1, 1), f"fpga_{FPGA}": (1, 1), GROUP: (2, 4), f"gpu_{VGPU_CARD}": (1, 4)}


class Placement13(Server, PlacementClient):
    def __init__(self, environment):
        self._environment, self._port = environment, free_port()
        super().__init__(f"http://{LOOPBACK}:{self._port}")

    def start(self):
        database = {"connection": f"sqlite:///{self.directory}/placement.db"}
        database |= {"sync_on_startup": True, "sqlite_synchronous": False}
        sections = {"api": {"auth_strategy": "noauth2"}, "placement_database": database}
        (self.directory / "placement.conf").write_text(render_config(sections))
        log_file, env = self.directory / "log", {"OS_PLACEMENT_CONFIG_DIR": self.directory}
        self.process = self._environment.serve(
            "placement.wsgi.api", self._port, log_file, env=env, threads=1
        )
        self.process.wait_for_port(self._port)


@pytest.fixture(scope="module")
def placement(environment):
    with Placement13(environment("placement13")) as placement:
        yield placement


@pytest.fixture
def node(cloud):
    node = cloud.add_node(config=f"[gpu]\nvgpu_types = {VGPU_CARD}=nvidia-222\n")
    node.tree.add_gpu(GPU)
    node.tree.add_fpga(FPGA)
    node.tree.add_neuron("inf1", 4)
    node.tree.add_vgpu_parent(VGPU_CARD)
    node.keep_agent()
    node.sync()
    return node


def claim_to_evacuate(placement, instance):
    """The scheduler adds the new host to the allocation, and writes the whole of it again."""
    target = {placement.create_root(new_uuid()): {"VCPU": 1}}
    return placement.claim(instance, placement.allocations(instance) | target)


def disable(cloud, node):
    assert cloud.operations.set_host_disabled(node.name, "it is being drained").applied


def disable_without_its_agent(cloud, node):
    node.wire.down = True
    disable(cloud, node)


def fall_silent(cloud, node):
    node.wire.down = True
    steps.fall_silent(cloud)


@pytest.mark.parametrize("close", [disable, disable_without_its_agent, fall_silent])
def test_each_kind_can_be_evacuated_from_a_closed_host(cloud, node, close):
    instances = {name: node.boot(name, taken) for name, (taken, _) in UNITS.items()}

    close(cloud, node)

    assert node.offered() == {name: taken for name, (taken, _) in UNITS.items()}
    for name, instance in instances.items():
        assert node.claim(name) is None, f"{name} is still on offer"
        assert claim_to_evacuate(cloud.placement, instance), name
        # Nova deletes the old requests at once, and the old allocation when the host is back.
        requests = cloud.requests(instance_uuid=instance)
        cloud.operations.unbind(tuple(request.uuid for request in requests), True)
        assert node.offered()[name] == 0


@pytest.mark.parametrize("agent_down", [False, True])
def test_a_device_that_will_need_cleaning_is_reserved_only_once_unbound(cloud, node, agent_down):
    name = f"fpga_{FPGA}"
    instance = node.boot(name)
    node.sync()
    assert "dirty" in node.devices()[name].holds
    node.wire.down = agent_down

    assert claim_to_evacuate(cloud.placement, instance)

    node.delete(instance)
    assert node.offered()[name] == 0
    assert node.claim(name) is None


def test_this_placement_refuses_to_evacuate_from_a_wholly_reserved_provider(placement, node):
    instance = node.boot(f"gpu_{GPU}")
    path = f"/resource_providers/{node.providers()[f'gpu_{GPU}'].uuid}/inventories"
    placement.put(
        path, placement.get(path) | {"inventories": {"PGPU": {"total": 1, "reserved": 1}}}
    )

    assert not claim_to_evacuate(placement, instance)


def set_root_traits(node, *traits):
    path, placement = f"/resource_providers/{node.root_uuid}/traits", node.cloud.placement
    placement.put(path, placement.get(path) | {"traits": traits})


def test_vgpus_are_withheld_until_nova_is_upgraded(node):
    vgpus = f"gpu_{VGPU_CARD}"
    everything = {name: total for name, (_, total) in UNITS.items()}

    set_root_traits(node, "COMPUTE_NODE")
    node.sync()
    assert node.offered() == everything | {vgpus: 0}
    assert "older than 34" in node.devices()[vgpus].reasons()

    set_root_traits(node, "COMPUTE_NODE", "OWNER_NOVA")
    node.sync()
    assert node.offered() == everything


def test_a_bind_of_pci_with_another_type_is_refused_until_nova_is_upgraded(cloud, node):
    node.tree.add_edge_tpu()
    node.sync()
    providers, instance = node.providers(), new_uuid()
    gpu, [tpu] = providers[f"gpu_{GPU}"], [p for n, p in providers.items() if n.startswith("usb_")]
    first, second = cloud.new_requests(PGPU, {"resources:CUSTOM_EDGE_TPU": 1})
    targets = node.targets([first], gpu.uuid, instance) + node.targets([second], tpu.uuid, instance)
    assert cloud.placement.claim(
        instance, {gpu.uuid: {"PGPU": 1}, tpu.uuid: {"CUSTOM_EDGE_TPU": 1}}
    )

    set_root_traits(node, "COMPUTE_NODE")
    with pytest.raises(Conflict, match="older than 34") as refusal:
        cloud.operations.bind(targets)
    assert refusal.value.error_code == "nova_too_old"
    assert cloud.requests(state="Bound") == []

    set_root_traits(node, "COMPUTE_NODE", "OWNER_NOVA")
    cloud.operations.bind(targets)
    assert len(cloud.requests(state="Bound")) == 2
