"""Every problem that needs a person raises one alert, and nothing routine does."""

import json
from pathlib import Path

from accel_agent.records.problems import OF_DEVICES, Cause
from tests.monitoring.support import RULES, gauge, program
from tests.support.api import GPU, Api
from tests.support.processes import Process
from tests.support.rows import HANDLE


def test_a_card_off_the_bus_and_one_that_nothing_cleans_are_counted(cloud):
    node = Api(cloud).add_node()
    node.tree.add_fpga("0000:5e:00.0")
    node.sync()
    instance = node.boot("fpga_0000:5e:00.0")
    cloud.operations.set_device_disabled(node.devices()[GPU].uuid, "noisy")
    assert gauge(cloud, "accel_device_holds") == {(node.name, "disabled"): 1}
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
    series = {}
    for cause in (each for each in Cause if each.entry.subject != "instance"):
        labels = f'host="{cause}",{"hold" if cause in OF_DEVICES else "cause"}="{cause}"'
        series[cause] = (
            f"accel_{'devices' if cause in OF_DEVICES else 'host'}_needing_operator{{{labels}}}"
        )
    # These two have metrics of their own too, which their alerts read.
    others = (
        'accel_driver_failed{host="driver-failed"}',
        'accel_devices_with_narrow_link{host="narrow-link"}',
    )
    firing = {
        "eval_time": "11m",
        "expr": 'count by (host) (ALERTS{alertstate="firing", severity="warning"})',
        "exp_samples": [{"labels": f'{{host="{cause}"}}', "value": 1} for cause in series],
    }
    inputs = [{"series": each, "values": "1x12"} for each in (*series.values(), *others)]
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}
    causes = tmp_path / "causes.yaml"
    causes.write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))

    promtool, more = program("promtool"), Path(__file__).with_name("rules-test.yaml")
    checked = Process([promtool, "check", "rules", RULES], tmp_path / "check.log")
    assert "duplicate" not in checked.check()
    tested = Process([promtool, "test", "rules", causes, more], tmp_path / "test.log")
    assert tested.check().count("SUCCESS") == 2
