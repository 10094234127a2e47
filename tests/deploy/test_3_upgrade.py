"""Release 2.0, installed by the shell blocks of its own guide, is upgraded under an instance."""

import re

import pytest

from accel_agent.db import schema
from accel_agent.rpc.messages import PROTOCOL
from tests.deploy import disk
from tests.deploy.machine import ADDRESS
from tests.deploy.site import CARD, PATIENT
from tests.install import cloud, guide
from tests.support.processes import LOOPBACK, Process, wait_until
from tests.vm.names import DROP_INS

NODE = "node-2.test"
MAIN = "/etc/accel-agent/accel-agent.conf"
OWN_OPTIONS = f"{PATIENT}traits = 10de=CUSTOM_BY_HAND\n[hardware]\nmanage_mdevs = true"
UNIT_FILES = """
    accel-agent.service accel-api.service accel-conductor.service
    device-nodes.conf hardware.conf sysusers.conf
"""
# The disk has the virtual environment that these two commands of the guide would make.
_INSTALL = re.compile(r"python3 -m venv .*\n.*pip install .*")


def blocks_of_2(*sections):
    blocks = guide.blocks(disk.release_2("docs/install.md"))
    return [each.text for each in blocks if each.language == "sh" and each.section in sections]


@pytest.fixture(scope="module")
def machines(site, guest_disk):
    controller, node = site.boot(guest_disk, "control", NODE)
    site.controllers[controller], site.nodes[node] = {}, {}
    # The other tests install packages, which is slow on an emulated CPU.
    site.variables["accel_packages"] = []
    values = {
        "REGION": cloud.REGION,
        "KEYSTONE_URL": site.keystone.url,
        "API_URL": site.api_url,
        "API_ADDRESS": ADDRESS,
        "API_PORT": 6666,
        "DATABASE": f"{LOOPBACK}:{site.mariadb.port}",
        "BROKER": f"localhost:{site.broker.tls_port}",
        "CA_FILE": "/etc/ssl/cloud-ca.pem",
        "NODE": NODE,
    }
    for_node, on_node = blocks_of_2("Each compute node")
    accounts = [*blocks_of_2("Database", "Keystone user and catalog", "Broker"), for_node]
    values |= make_accounts(site, values, "".join(accounts))
    variables = "".join(f"{name}={value}\n" for name, value in values.items())
    for machine in (controller, node):
        machine.write(values["CA_FILE"], site.broker.ca_file.read_text())
        for path in (f"etc/systemd/{name}" for name in UNIT_FILES.split()):
            # Writing adds a line's end, and the playbook would take that for an operator's edit.
            machine.write(f"/root/{path}", disk.release_2(path).removesuffix("\n"))
    controller.write(f"{MAIN}.d/patient.conf", PATIENT)
    node.write(
        "/root/accel-agent.conf", (site.directory / f"{NODE}.conf").read_text() + OWN_OPTIONS
    )
    node.run(f"install -D -t {DROP_INS} /root/etc/systemd/hardware.conf")
    on_controller = "".join(blocks_of_2("Package", "Configuration and units"))
    for machine, script in ((controller, on_controller), (node, on_node)):
        script = _INSTALL.sub(f"mv {disk.RELEASE_2_VENV} /opt/accel-agent", script)
        machine.run(f"export HOME=/root; cd\n{variables}{script}")
    wait_until(lambda: site.nova.offered(CARD), 600, "release 2.0's first pass")
    return controller, node


def make_accounts(site, values, script):
    """Run the blocks that only call the cloud on this machine. Return the passwords they make."""
    socket = f"{site.mariadb.directory}/socket"
    commands = f"""
        mariadb() {{ command mariadb --no-defaults --user=root --socket={socket}; }}
        rabbitmqctl() {{ {" ".join(f"'{word}'" for word in site.broker.ctl)} "$@"; }}
    """
    env = {**site.keystone.variables(), **values, "HOME": site.directory, "no_proxy": LOOPBACK}
    shell = ["bash", "-aec", f"{commands}{script}\nenv"]
    output = Process(shell, site.directory / "accounts", env=env, cwd=site.directory).check(1200)
    # `env` also prints the script, whose lines assign `$(openssl rand ...)` to the same names.
    made = r"^((?:DATABASE|KEYSTONE|BROKER)_PASSWORD)=([0-9a-f]{48})$"
    return dict(re.findall(made, output, re.MULTILINE))


def test_the_upgrade_keeps_the_binding_the_passwords_and_the_options(site, machines):
    controller, node = machines
    request = site.bind()
    files = [machine.run(f"cat {MAIN}") for machine in machines]
    assert site.mariadb.execute("SELECT protocol FROM accel.hosts") == [("1.1",)]
    site.broker.manage("PUT", "vhosts/accel-notifications")
    granted = "permissions/accel-notifications/accel-controller"
    site.broker.manage("PUT", granted, {"configure": ".*", "write": ".*", "read": "^$"})

    output = site.play().output

    steps = ["Dump the database", "Stop the API", "db sync", "upgrade check"]
    steps += ["item=accel-conductor", "item=accel-api", "upgrade the agents", "accel status"]
    assert re.search(".*?".join(steps), output, re.DOTALL)
    [backup] = site.directory.glob("accel-agent-backups/*.sql")
    assert request["uuid"] in backup.read_text()
    revision = site.mariadb.execute("SELECT version_num FROM accel.alembic_version")
    assert revision == [(schema.latest_revision(),)]
    assert site.mariadb.execute("SELECT protocol FROM accel.hosts") == [(PROTOCOL,)]
    assert site.nova.call("GET", f"/accelerator_requests/{request['uuid']}") == request

    for machine, before in zip(machines, files, strict=True):
        assert machine.run(f"cat {MAIN}") == before
        written = machine.run(f"cat {MAIN}.d/ansible.conf")
        assert set(re.findall(r"[0-9a-f]{48}", written)) == set(re.findall(r"[0-9a-f]{48}", before))
    assert site.broker.manage("GET", granted)["write"] == ".*"
    assert "CUSTOM_BY_HAND" in site.nova.provider(CARD).traits
    assert node.run(f"ls {DROP_INS}").split() == ["device-nodes.conf", "hardware.conf"]
    assert sorted(controller.started()) == ["accel-api", "accel-conductor"]
    site.nova.delete(request)
    wait_until(lambda: site.nova.offered(CARD), 300, "the card's return")
    site.bind()
