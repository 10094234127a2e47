"""With cleaning on, a dirty device is never bound, and Placement does not offer it."""

import pytest

from accel_agent.agent import passes
from accel_agent.records.holds import Hold
from tests.support.api import message_of
from tests.support.cloud import new_uuid
from tests.support.constants import GPU, GROUP, PGPU
from tests.support.hosts import holds_on, offered, provider_of, vouch
from tests.support.processes import wait_until
from tests.support.proxy import Answer
from tests.support.tools import Tool

NAME = f"gpu_{GPU}"


@pytest.fixture
def scrub(tmp_path):
    tool = Tool(tmp_path / "bin", "scrub")
    tool.stall()
    yield tool
    tool.go_on()


def restart(node, scrub, driver="gpu"):
    if node.agent:
        node.agent.stop()
    node.config = f"[hardware]\nclean_command = {driver}={scrub.path}\n"
    node.keep_agent()
    node.sync()


@pytest.fixture
def node(cloud, scrub):
    node = cloud.add_node()
    node.tree.add_gpu(GPU)
    restart(node, scrub)
    return node


def assert_closed(api, node):
    assert node.claim(NAME) is None
    assert "must be cleaned" in message_of(api.bind_new(new_uuid(), node, NAME, PGPU))


def assert_opens_once_cleaned(node, scrub):
    scrub.go_on()
    wait_until(lambda: not holds_on(node, NAME))
    node.sync()
    assert node.claim(NAME)


def test_a_device_is_withheld_from_its_bind_until_it_is_clean(cloud, api, node, scrub):
    instance = node.boot(NAME)
    assert (set(holds_on(node, NAME)), node.claim(NAME), scrub.runs) == ({Hold.DIRTY}, None, 0)
    assert api.addresses(instance) == [GPU]

    # It is reserved by the time that Nova gives up the allocation.
    api.delete(instance)
    assert offered(node, NAME) == 0
    cloud.placement.release(instance)
    cloud.proxy.reset()
    scrub.wait_for_run()
    node.sync()
    cloud.conductor.sweep()
    assert_closed(api, node)
    assert cloud.proxy.writes == []
    assert_opens_once_cleaned(node, scrub)
    assert scrub.runs == 1


def test_a_failed_cleaning_is_tried_again_when_an_operator_clears_it(cloud, api, node, scrub):
    scrub.break_down()
    scrub.go_on()
    node.delete(node.boot(NAME))
    wait_until(lambda: Hold.FAULT in holds_on(node, NAME))
    node.sync()
    assert "the card is on fire" in node.devices()[NAME].reasons()
    assert_closed(api, node)

    scrub.stall()
    scrub.mend()
    cloud.operations.clear_device(provider_of(node, NAME))
    scrub.wait_for_run(2)
    assert_closed(api, node)
    assert_opens_once_cleaned(node, scrub)


def test_an_agent_that_restarts_in_the_middle_waits_for_the_running_command(api, node, scrub):
    node.delete(node.boot(NAME))
    scrub.wait_for_run()
    restart(node, scrub)
    assert_closed(api, node)
    # The first agent's command still has the card, so the second waits for it.
    assert scrub.runs == 1
    assert_opens_once_cleaned(node, scrub)


def test_a_release_that_neither_the_agent_nor_placement_hears_opens_nothing(
    cloud, api, node, scrub
):
    instance = node.boot(NAME)
    node.wire.down = True
    cloud.proxy.hook = lambda request: Answer(503)
    node.delete(instance)
    assert "must be cleaned" in message_of(api.bind_new(new_uuid(), node, NAME, PGPU))

    cloud.proxy.reset()
    cloud.conductor.sweep()
    assert_closed(api, node)
    node.sync()
    assert_opens_once_cleaned(node, scrub)


def test_the_late_report_of_an_earlier_cleaning_opens_nothing(cloud, api, node, scrub):
    node.delete(node.boot(NAME))
    [earlier] = node.devices()[NAME].released
    scrub.go_on()
    wait_until(lambda: not holds_on(node, NAME))
    node.sync()

    scrub.stall()
    node.delete(node.boot(NAME))
    sender = passes.sender(node.agent._conf)
    cloud.reports.client.cleaned_by(sender, provider_of(node, NAME), earlier.uuid, None)
    node.sync()
    assert_closed(api, node)


def test_a_device_that_was_bound_before_cleaning_was_turned_on_is_cleaned(api, gpu_node, scrub):
    instance = gpu_node.boot(NAME)
    restart(gpu_node, scrub)
    gpu_node.delete(instance)
    assert_closed(api, gpu_node)
    assert_opens_once_cleaned(gpu_node, scrub)


def test_a_failed_bind_needs_no_cleaning(api, node, scrub):
    group = PGPU | {"accel:bitstream_id": new_uuid()}
    assert api.bind_new(new_uuid(), node, NAME, group).status_code == 409
    assert (set(holds_on(node, NAME)), offered(node, NAME), scrub.runs) == (set(), 1, 0)


def test_dirty_chips_are_left_out_of_their_group(api, neuron_node, scrub):
    node = neuron_node()
    restart(node, scrub, "inferentia")
    node.delete(node.boot(GROUP, 3))
    assert offered(node, GROUP) == 1
    assert api.addresses(node.boot(GROUP)) == node.chips[3:]

    scrub.go_on()
    wait_until(lambda: sum(bool(row.holds) for row in node.devices().values()) == 1)
    node.sync()
    assert api.addresses(node.boot(GROUP, 3)) == node.chips[:3]


def test_once_cleaning_is_turned_off_only_an_operator_opens_a_dirty_device(cloud, api, node):
    instance = node.boot(NAME)
    node.agent.stop()
    node.config = ""
    node.keep_agent()
    node.sync()
    node.delete(instance)
    assert_closed(api, node)

    assert "cleaning is off" in node.devices()[NAME].reasons()
    vouch(node, NAME)
    assert node.claim(NAME)
