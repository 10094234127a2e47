"""A controller and then a node, from nothing, as systemd units."""

import pytest

from tests.deploy.site import PATIENT
from tests.vm.names import DROP_INS

RESETS = f"{PATIENT}[hardware]\nreset_drivers = gpu\n"


@pytest.fixture(scope="module")
def machines(site, guest_disk):
    controller, node = site.boot(guest_disk, "control", "node-1.test")
    site.controllers[controller], site.nodes[node] = {}, {"accel_config": RESETS}
    return controller, node


def test_check_mode_works_on_bare_machines_and_changes_nothing(site, machines):
    assert all(site.play("--check").changed.values())
    for machine in machines:
        assert machine.run("find /etc /opt /usr/local/bin -name '*accel*' -type f") == ""
    assert site.mariadb.execute("SHOW DATABASES LIKE 'accel'") == []
    assert [each["name"] for each in site.broker.manage("GET", "vhosts")] == ["/"]


def test_a_controller_is_installed(site, machines):
    controller, _ = machines
    site.play("--limit", controller.name)
    assert sorted(controller.started()) == ["accel-api", "accel-conductor"]
    assert controller.run("systemctl is-enabled accel-api accel-conductor") == "enabled\nenabled"


def test_adding_a_node_changes_no_other_host_and_its_card_binds(site, machines):
    controller, node = machines
    before = controller.started()
    assert site.play().changed[controller.name] == 0
    assert controller.started() == before
    assert node.run(f"ls {DROP_INS}").split() == ["device-nodes.conf", "hardware.conf"]
    files = "/etc/accel-agent/accel-agent.conf.d/ansible.conf"
    assert node.run(f"stat -c '%U:%G %a' {files}") == "root:accel 640"
    assert "accel-controller" not in node.run(f"cat {files}")
    site.bind()


def test_a_second_run_changes_nothing(site, machines):
    before = [machine.started() for machine in machines]
    assert set(site.play().changed.values()) == {0}
    assert [machine.started() for machine in machines] == before


def test_a_change_of_options_restarts_the_agent_without_its_privileges(site, machines):
    _, node = machines
    before = node.started()
    site.nodes[node] = {}
    site.play("--limit", node.name, "--tags", "nodes")
    assert node.run(f"ls {DROP_INS}") == "device-nodes.conf"
    assert node.started()["accel-agent"] != before["accel-agent"]
