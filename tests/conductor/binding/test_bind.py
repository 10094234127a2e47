"""What a bind checks, and that it binds all or nothing."""

import pytest

from tests.support.api import REQUESTS, THROUGH_NOVA, code_of, message_of
from tests.support.cloud import new_uuid, unique
from tests.support.constants import GPU, NOWHERE, OTHER_GPU, PGPU, THIRD_GPU
from tests.support.hosts import provider_of, taken
from tests.support.proxy import Answer

NAMES = [f"gpu_{address}" for address in (GPU, OTHER_GPU, THIRD_GPU)]
NAME = NAMES[0]


def bind_three(api, node, instance):
    requests = api.create(PGPU, PGPU, PGPU)
    providers = {r: provider_of(node, name) for r, name in zip(requests, NAMES, strict=True)}
    return requests, api.bind(instance, node.name, providers)


def test_requests_are_listed_in_the_profiles_order_whatever_the_patch_says(api, gpu_node):
    instance, requests = new_uuid(), api.create(PGPU, PGPU, PGPU)
    pairs = zip(reversed(requests), NAMES, strict=True)
    providers = {request: provider_of(gpu_node, name) for request, name in pairs}
    assert api.bind(instance, gpu_node.name, providers).status_code == 202
    assert api.addresses(instance) == [THIRD_GPU, OTHER_GPU, GPU]


def test_when_the_second_of_three_fails_none_is_bound_and_deleting_can_be_repeated(
    cloud, api, gpu_node
):
    gpu_node.boot(NAMES[1])
    instance = new_uuid()
    requests, response = bind_three(api, gpu_node, instance)
    assert response.status_code == 409
    assert f"{NAMES[1]} has no free unit" in message_of(response)
    assert taken(gpu_node) == [NAMES[1]]

    path = f"{REQUESTS}?arqs={','.join(requests)}"
    statuses = [api.send("DELETE", path, None, THROUGH_NOVA).status_code for _ in "12"]
    assert statuses == [204, 404]
    api.delete(instance)
    api.delete(instance)
    assert len(cloud.requests()) == 1


def test_a_card_that_left_since_the_last_pass_undoes_the_whole_bind(api, gpu_node):
    gpu_node.tree.remove(OTHER_GPU)
    instance = new_uuid()
    requests, response = bind_three(api, gpu_node, instance)
    assert response.status_code == 409
    assert f"{NAMES[1]} is missing" in message_of(response)
    assert taken(gpu_node) == api.bound(instance) == []

    # The requests can be used again.
    assert api.bind(instance, gpu_node.name, {requests[0]: provider_of(gpu_node, NAME)}).text == ""
    assert api.addresses(instance) == [GPU]


def test_class_traits_host_and_provider_are_checked(cloud, api, gpu_node):
    provider, host = provider_of(gpu_node, NAME), gpu_node.name
    for group, hostname, uuid, status, words in [
        ({"resources:FPGA": 1}, host, provider, 409, "its resource class is PGPU"),
        (PGPU | {"trait:CUSTOM_A100": "required"}, host, provider, 409, "lacks the trait"),
        (PGPU | {"trait:CUSTOM_NVIDIA_1EB8": "forbidden"}, host, provider, 409, "has the trait"),
        ({"resources:PGPU": 2}, host, provider, 409, "no free unit"),
        (PGPU, "elsewhere", provider, 409, f"is on {host}, not elsewhere"),
        (PGPU, host, new_uuid(), 404, "no device has the provider"),
        (PGPU, host, gpu_node.root_uuid, 404, "no device has the provider"),
        (PGPU | {"accel:bitstream_id": new_uuid()}, host, provider, 409, "cannot be programmed"),
    ]:
        response = api.bind(new_uuid(), hostname, dict.fromkeys(api.create(group), uuid))
        assert (response.status_code, words in message_of(response)) == (status, True), response
        if "resource class" in words or "trait" in words:
            assert code_of(response) == "accel.profile_mismatch"
    assert taken(gpu_node) == []
    assert gpu_node.offered() == dict.fromkeys(NAMES, 1)

    fitting = PGPU | {"trait:CUSTOM_NVIDIA_1EB8": "required", "trait:CUSTOM_A100": "forbidden"}
    assert api.bind_new(new_uuid(), gpu_node, NAME, fitting).status_code == 202


def test_one_bind_cannot_span_hosts_and_may_name_the_hypervisor(cloud, api, gpu_node):
    hypervisor = unique("hypervisor")
    other = cloud.add_node(root_name=hypervisor, config=f"[agent]\nroot_provider = {hypervisor}\n")
    other.tree.add_gpu(GPU)
    other.sync()
    first, second = api.create(PGPU, PGPU)
    providers = {first: provider_of(other, NAME), second: provider_of(gpu_node, NAME)}
    assert api.bind(new_uuid(), hypervisor, providers).status_code == 400
    assert api.bind(new_uuid(), hypervisor, {first: providers[first]}).status_code == 202


def test_a_bound_request_cannot_be_bound_again(api, gpu_node):
    instance = gpu_node.claim(NAME)
    [request] = api.create(PGPU)
    assert api.bind(instance, gpu_node.name, {request: provider_of(gpu_node, NAME)}).text == ""
    for name in NAMES[:2]:
        response = api.bind(instance, gpu_node.name, {request: provider_of(gpu_node, name)})
        assert "already bound" in message_of(response)
        assert code_of(response) == "accel.already_bound"
    assert api.addresses(instance) == [GPU]


@pytest.mark.parametrize("during_the_bind", [False, True])
def test_a_disabled_device_is_not_bound(cloud, api, gpu_node, during_the_bind):
    def disable(method=None, deliver=lambda: None):
        gpu_node.wire.hook = None
        reply = deliver()
        cloud.operations.set_device_disabled(provider_of(gpu_node, NAME), "fan noise")
        return reply

    if during_the_bind:
        gpu_node.wire.hook = disable
    else:
        disable()
    response = api.bind_new(new_uuid(), gpu_node, NAME, PGPU)
    assert response.status_code == 409
    assert "disabled: fan noise" in message_of(response)
    assert taken(gpu_node) == []
    assert gpu_node.offered()[NAME] == 0


def test_a_bind_fails_without_the_agent_or_placement(cloud, api, gpu_node):
    gpu_node.wire.down = True
    assert api.bind_new(new_uuid(), gpu_node, NAME, PGPU).status_code == 503
    gpu_node.wire.down = False
    cloud.proxy.hook = lambda request: Answer(503)
    assert api.bind_new(new_uuid(), gpu_node, NAME, PGPU).status_code == 503
    assert taken(gpu_node) == []


def test_a_usb_bind_fails_where_nothing_would_attach_the_device(cloud, api):
    node = cloud.add_node(config="[hardware]\nlibvirt_uri =\n")
    node.tree.add_edge_tpu()
    node.sync()
    [name] = node.devices()
    response = api.bind_new(new_uuid(), node, name, {"resources:CUSTOM_EDGE_TPU": 1})
    assert response.status_code == 409
    assert "libvirt_uri is not set" in message_of(response)
    assert (taken(node), node.offered()) == ([], {name: 0})


def test_a_guest_is_not_handed_what_merely_sits_at_its_cards_address(cloud, api, gpu_node):
    instance = gpu_node.boot(NAME)
    gpu_node.tree.remove(GPU)
    gpu_node.tree.add_pci(GPU, "144d:a808", "010802", driver="nvme")
    gpu_node.sync()
    assert api.addresses(instance) == [NOWHERE]

    gpu_node.tree.remove(GPU)
    gpu_node.tree.add_gpu(GPU, "10de:20b5")
    gpu_node.sync()
    assert api.addresses(instance) == [NOWHERE]
    assert "swapped while held" in gpu_node.devices()[NAME].reasons()

    cloud.operations.clear_device(provider_of(gpu_node, NAME))
    assert api.addresses(instance) == [GPU]


def test_a_typo_in_a_selector_keeps_the_binding_and_the_instance_can_be_deleted(
    api, gpu_node, caplog
):
    instance = gpu_node.boot(NAME)
    gpu_node.tree.add_fpga("0000:d8:00.0")
    gpu_node.config = "[gpu]\ninclude = 10ed\n"
    gpu_node.sync()
    assert taken(gpu_node) == [NAME]
    assert f"{NAME}@{gpu_node.name} is withheld although it is bound" in caplog.text
    assert api.addresses(instance) == [GPU]
    assert [gpu_node.claim(name) for name in NAMES] == [None] * 3

    api.delete(instance)
    assert taken(gpu_node) == []
    assert gpu_node.offered() == dict.fromkeys(NAMES, 0) | {"fpga_0000:d8:00.0": 1}
