"""Every hold that needs a person raises an alert, and no routine one does."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from accel_agent.db.models import DeviceRow, Host
from accel_agent.records import attachments, holds
from accel_agent.records.holds import Hold
from tests.monitoring.support import RULES, gauge, program
from tests.support.api import GPU, Api
from tests.support.processes import Process
from tests.support.rows import FPGA, HANDLE

#: The minutes after which each hold alerts, on a card that has no tenant. None is never.
MINUTES = {
    **dict.fromkeys(("disabled", "tagged", "host-disabled", "programming", "unprobed")),
    # The host has AccelAgentSilent.
    **dict.fromkeys(("silent", "unverified")),
    **dict.fromkeys(("duplicate-host", "missing", "driver", "attachment", "fault"), 5),
    **dict.fromkeys(("changed", "recovered", "dirty", "foreign", "placement"), 5),
    **dict.fromkeys(("new", "unseen", "compute-driver", "precheck"), 5),
    **dict.fromkeys(("in-use", "allocated", "leftover", "moving"), 30),
}
BOUND = {"request_id": 1, "handle": HANDLE, "resource_class": "FPGA"}
RELEASED = {"handle": HANDLE}


def needs_operator(hold, *uses, cleaner=False, **spec):
    drivers = ["fpga"] * cleaner
    host = Host(name="a", cleaned_drivers=drivers, erased_drivers=drivers)
    row = DeviceRow(attachments=[])
    row.describe(replace(FPGA, **spec))
    for use in uses:
        attachments.add(host, row, **use)
    return holds.needs_operator(host, row, Hold(hold))


@pytest.mark.parametrize("hold", Hold)
def test_every_hold_has_been_decided(hold):
    assert hold in MINUTES, "decide whether it alerts: see records/holds.py and the rules"
    uses = [RELEASED] * (hold == Hold.DIRTY)
    assert needs_operator(hold, *uses) == bool(MINUTES[hold])


@pytest.mark.parametrize(
    ("hold", "uses", "facts", "expected"),
    [
        ("dirty", [BOUND], {}, False),
        ("dirty", [RELEASED], {"cleaner": True}, False),
        ("dirty", [RELEASED], {"driver_work": True}, False),
        ("dirty", [RELEASED, BOUND], {"cleaner": True, "total": 2}, False),
        ("dirty", [RELEASED, BOUND], {"total": 2}, True),
        ("dirty", [RELEASED], {"driver_work": True, "release_erases": False}, True),
        ("dirty", [RELEASED], {"cleaner": True, "host_use": "it is mounted"}, True),
        ("dirty", [{}], {"cleaner": True, "handles": ()}, True),
        ("moving", [BOUND], {}, False),
        ("moving", [RELEASED], {"cleaner": True}, False),
        ("placement", [BOUND], {}, True),
        ("new", [{"ordered": True}], {"cleaner": True}, False),
        ("driver", [BOUND], {}, True),
    ],
)
def test_some_holds_depend_on_the_cards_use(hold, uses, facts, expected):
    assert needs_operator(hold, *uses, **facts) == expected


def test_a_card_off_the_bus_and_one_that_nothing_cleans_are_counted(cloud):
    node = Api(cloud).add_node()
    node.tree.add_fpga("0000:5e:00.0")
    node.sync()
    instance = node.boot("fpga_0000:5e:00.0")
    cloud.operations.set_device_disabled(node.devices()[GPU].uuid, "noisy")
    assert len(gauge(cloud, "accel_device_holds")) == 2
    assert gauge(cloud, "accel_devices_needing_operator") == {}

    node.delete(instance)
    node.tree.set_responding(HANDLE.address, False)
    node.sync()
    needed = gauge(cloud, "accel_devices_needing_operator")
    assert needed == {(node.name, "dirty"): 1, (node.name, "driver"): 1}


def test_a_narrow_link_is_counted_until_it_is_mended_or_the_card_is_gone(cloud):
    node, card, port = cloud.add_node(), "0000:5e:00.0", "0000:00:01.0"
    node.tree.add_gpu(card, port=port, files={"max_link_width": 16})
    node.tree.set(port, {"max_link_width": 16})
    for lanes, expected in ((4, {(node.name,): 1}), (16, {}), (8, {(node.name,): 1})):
        node.tree.set(card, {"current_link_width": lanes})
        node.sync()
        assert gauge(cloud, "accel_devices_with_narrow_link") == expected
    assert node.offered() == {f"gpu_{card}": 1}
    node.tree.remove(card)
    node.sync()
    assert gauge(cloud, "accel_devices_with_narrow_link") == {}


def test_the_alerts_fire_when_they_should(tmp_path):
    def firing(minute):
        return {
            "eval_time": f"{minute}m",
            "expr": 'count by (hold) (ALERTS{alertstate="firing", severity="warning"})',
            "exp_samples": [
                {"labels": f'{{hold="{hold}"}}', "value": 1}
                for hold, minutes in MINUTES.items()
                if minutes and minutes <= minute
            ],
        }

    series = [
        {"series": f'accel_devices_needing_operator{{host="a",hold="{hold}"}}', "values": "1x35"}
        for hold, minutes in MINUTES.items()
        if minutes
    ]
    test = {"input_series": series, "promql_expr_test": [firing(n) for n in (4, 6, 29, 31)]}
    holds = tmp_path / "holds.yaml"
    holds.write_text(
        json.dumps({"rule_files": [str(RULES)], "tests": [{"interval": "1m", **test}]})
    )

    promtool, others = program("promtool"), Path(__file__).with_name("rules-test.yaml")
    Process([promtool, "check", "rules", RULES], tmp_path / "check.log").check()
    tested = Process([promtool, "test", "rules", holds, others], tmp_path / "test.log")
    assert tested.check().count("SUCCESS") == 2
