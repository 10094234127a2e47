"""FPGA programming as the conductor sees it: slow, and able to fail."""

import pytest

from accel_agent.records.holds import Hold
from tests.hardware.fakes import gbs
from tests.support.api import message_of
from tests.support.cloud import new_uuid
from tests.support.constants import FPGA, NEW_FUNCTION, OTHER_FPGA
from tests.support.hosts import offered, provider_of, taken, vouch

NAME, OTHER_NAME = f"fpga_{FPGA}", f"fpga_{OTHER_FPGA}"
PLAIN = {"resources:FPGA": 1}


@pytest.fixture
def image(glance):
    return glance.add_image(gbs(NEW_FUNCTION))


def loading(image):
    return PLAIN | {"accel:bitstream_id": image}


def program(api, node, image):
    body = [{"op": "replace", "path": "/program", "value": [{"image_uuid": image}]}]
    return api.send("PATCH", f"/deployables/{provider_of(node, NAME)}/program", body)


def functions(node):
    prefix = "CUSTOM_FPGA_FUNCTION_ID_INTEL_"
    traits = node.providers()[NAME].traits
    return [trait.removeprefix(prefix).lower() for trait in traits if trait.startswith(prefix)]


def test_a_slow_bind_holds_up_no_pass_and_no_other_bind(
    api, fpga_node, fpgaconf, image, background
):
    instance = fpga_node.claim(NAME)
    fpgaconf.stall()
    slow = background.submit(api.bind_new, instance, fpga_node, NAME, loading(image))
    fpgaconf.wait_for_run()

    fpga_node.tree.add_gpu("0000:3b:00.0")
    fpga_node.sync()
    assert (fpga_node.claim(NAME), offered(fpga_node, "gpu_0000:3b:00.0")) == (None, 1)
    fpga_node.delete(fpga_node.boot(OTHER_NAME))
    assert "being programmed" in message_of(api.bind_new(new_uuid(), fpga_node, NAME, PLAIN))
    assert not slow.done()

    fpgaconf.go_on()
    assert slow.result().status_code == 202
    assert api.addresses(instance) == [FPGA]
    assert (functions(fpga_node), offered(fpga_node, NAME)) == ([NEW_FUNCTION], 1)
    assert fpga_node.devices()[NAME].bitstream_id == image


def test_a_delete_during_a_bind_wins_and_the_card_is_withheld_until_the_tool_exits(
    cloud, api, fpga_node, fpgaconf, image, background
):
    instance = new_uuid()
    fpgaconf.stall()
    slow = background.submit(api.bind_new, instance, fpga_node, NAME, loading(image))
    fpgaconf.wait_for_run()

    api.delete(instance)
    cloud.conductor.sweep()
    assert (cloud.requests(), fpga_node.claim(NAME)) == ([], None)
    assert api.bind_new(new_uuid(), fpga_node, NAME, PLAIN).status_code == 409

    fpgaconf.go_on()
    assert "deleted or unbound during the bind" in message_of(slow.result())
    assert (taken(fpga_node), offered(fpga_node, NAME)) == ([], 1)


def test_a_failed_tool_leaves_the_card_withheld_with_the_reason(
    cloud, api, fpga_node, fpgaconf, image
):
    fpgaconf.break_down()
    response = api.bind_new(new_uuid(), fpga_node, NAME, loading(image))
    assert (response.status_code, taken(fpga_node)) == (409, [])
    assert "the card is on fire" in fpga_node.devices()[NAME].holds[Hold.FAULT]
    fpga_node.sync()
    assert fpga_node.offered() == {NAME: 0, OTHER_NAME: 1}

    cloud.operations.clear_device(provider_of(fpga_node, NAME))
    assert offered(fpga_node, NAME) == 1


def test_a_card_is_withheld_when_the_agent_does_not_say_how_it_went(cloud, api, fpga_node, image):
    fpga_node.wire.down = True
    assert program(api, fpga_node, image).status_code == 503
    assert fpga_node.devices()[NAME].holds == {}, "a stopped agent has not begun"

    def stop_after_the_pass(method, deliver):
        fpga_node.sync()
        return {"error": "NoAnswer", "message": "the agent did not answer in time"}

    fpga_node.wire.down, fpga_node.wire.hook = False, stop_after_the_pass
    assert program(api, fpga_node, image).status_code == 503
    cloud.conductor.sweep()
    assert list(fpga_node.devices()[NAME].holds) == [Hold.FAULT]
    assert offered(fpga_node, NAME) == 0


def test_an_image_that_does_not_fit_costs_only_the_bind(api, fpga_node, fpgaconf, glance, image):
    assert program(api, fpga_node, image).json["bitstream_id"] == image
    misfit = glance.add_image(gbs(new_uuid(), interface_id=new_uuid()))
    response = api.bind_new(new_uuid(), fpga_node, NAME, loading(misfit))
    assert "it is built for interface" in message_of(response)
    assert (fpgaconf.runs, offered(fpga_node, NAME)) == (1, 1)
    assert fpga_node.devices()[NAME].bitstream_id == image

    # The first card is programmed before the second is refused, so its record is void.
    other = glance.add_image(gbs(function := new_uuid().replace("-", "")))
    requests = api.create(loading(other), loading(misfit))
    providers = [provider_of(fpga_node, name) for name in (NAME, OTHER_NAME)]
    response = api.bind(new_uuid(), fpga_node.name, dict(zip(requests, providers, strict=True)))
    assert (response.status_code, taken(fpga_node)) == (400, [])
    assert not any(row.holds for row in fpga_node.devices().values())
    assert (functions(fpga_node), fpga_node.devices()[NAME].bitstream_id) == ([function], None)


def test_a_function_is_loaded_only_if_the_card_lacks_it_or_a_guest_has_had_the_card(
    cloud, api, fpga_node, fpgaconf, glance
):
    function = new_uuid().replace("-", "")
    program(api, fpga_node, glance.add_image(gbs(function), {"accel:function_id": function}))
    for runs in (1, 2):
        instance = fpga_node.boot(NAME, **{"accel:function_id": function})
        assert (fpgaconf.runs, functions(fpga_node)) == (runs, [function])
        fpga_node.delete(instance)
        vouch(fpga_node, NAME)
        assert functions(fpga_node) == []


def test_a_card_that_is_bound_or_allocated_is_not_programmed(api, fpga_node, fpgaconf, image):
    instance = fpga_node.claim(NAME)
    assert f"while {instance} holds it" in message_of(program(api, fpga_node, image))
    api.bind_new(instance, fpga_node, NAME, PLAIN)
    fpga_node.cloud.placement.release(instance)
    assert "another instance holds it" in message_of(program(api, fpga_node, image))
    assert (fpgaconf.runs, list(fpga_node.devices()[NAME].holds)) == (0, [Hold.DIRTY])
