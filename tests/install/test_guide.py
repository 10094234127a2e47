"""Follow docs/install.md, and hold the result against what it promises.

The tests share one installation, and the last ones go on with the guide's optional sections.
"""

import contextlib
import math
import re
import signal
import ssl
from types import SimpleNamespace
from uuid import uuid4

import amqp
import pytest
import requests
from keystoneauth1 import exceptions
from keystoneauth1.identity import v3
from keystoneauth1.session import Session

from accel_agent.common.errors import NotFound, Unavailable
from accel_agent.config import loading
from accel_agent.hardware.images import FUNCTION_PROPERTY, Images
from accel_agent.hardware.settings import read_settings
from accel_agent.rpc import transport
from accel_agent.standalone.placement import SETTINGS
from accel_drivers import ConfigError
from accel_drivers.testing.tree import Tree
from tests.hardware import fakes
from tests.install import cloud, guide
from tests.install.machine import Machine, link_dependencies
from tests.support.fixtures import skip_if_missing
from tests.support.glance import RealGlance
from tests.support.processes import LOOPBACK, Process, find_program, free_port, wait_until

pytestmark = pytest.mark.slow

NODE = "compute-1.install.test"
GPU = "gpu_0000:3b:00.0"
VARIABLES, *STEPS = (block for block in guide.blocks() if block.language == "sh")
FPGAS, EVENTS, SHUT_OUT = LATER = (
    "Programming FPGAs",
    "Events to Nova",
    "A compromised compute node",
)
FERNET_TOKEN = r"gAAAAA[\w-]{20}"


@pytest.fixture(scope="module")
def broker():
    with skip_if_missing(), cloud.TlsRabbitMQ() as broker:
        yield broker


@pytest.fixture(scope="module")
def site(keystone, mariadb, broker, tmp_path_factory):
    """The cloud after "Check it"."""
    directory = tmp_path_factory.mktemp("install")
    with skip_if_missing(), contextlib.ExitStack() as stack:
        enter = stack.enter_context
        enter(cloud.own_region(keystone))
        cloud.add_endpoint(keystone, "identity", keystone.url)
        placement = enter(cloud.placement_behind(keystone, directory / "placement"))
        stack.callback(mariadb.execute, "DROP DATABASE IF EXISTS accel")
        stack.callback(mariadb.execute, "DROP USER IF EXISTS accel")

        dependencies = link_dependencies(directory / "dependencies")
        client = [str(find_program("mariadb", "mariadb-client")), "--no-defaults", "--user=root"]
        commands = {
            "mariadb": [*client, f"--socket={mariadb.directory}/socket"],
            "rabbitmqctl": broker.ctl,
        }
        controller = enter(Machine(directory / "controller", dependencies, commands))
        node = enter(Machine(directory / "node", dependencies))

        port = free_port()
        values = {
            "REGION": cloud.REGION,
            "KEYSTONE_URL": keystone.url,
            "API_URL": f"http://{LOOPBACK}:{port}",
            "API_ADDRESS": LOOPBACK,
            "API_PORT": port,
            "DATABASE": f"{LOOPBACK}:{mariadb.port}",
            "BROKER": f"localhost:{broker.tls_port}",
            "CA_FILE": broker.ca_file,
            "NODE": NODE,
        }
        assert re.findall(r"^(\w+)=", VARIABLES.text, re.M) == list(values)
        controller.variables |= values | keystone.variables() | {"OS_REGION_NAME": cloud.REGION}

        root = placement.create_root(NODE)
        Tree(node.root).add_gpu("0000:3b:00.0", "10de:1eb8")
        output = install(controller, node, lambda: len(placement.tree(root)) > 1)
        yield SimpleNamespace(
            api=f"{values['API_URL']}/v2",
            broker=broker,
            controller=controller,
            keystone=keystone,
            node=node,
            output=output,
            passwords={k: v for k, v in controller.variables.items() if k.endswith("_PASSWORD")},
            placement=placement,
            root=root,
        )


def install(controller, node, has_reported):
    """Return the output of each section."""
    output = {block.section: "" for block in STEPS}
    for block in (block for block in STEPS if block.section not in LATER):
        machine = {"controller": controller, "compute node": node}[block.place]
        if machine is node:
            file = controller.root / f"root/{NODE}.conf"
            file.write_text(f"{file.read_text()}[agent]\nroot = {node.root}\n")
            file.rename(node.root / "root/accel-agent.conf")
        output[block.section] += machine.run(block.text)
        if machine is node:
            node.services["accel-agent"].wait_for(has_reported, message="the first pass")
    return output


def follow(site, section):
    [block] = (block for block in STEPS if block.section == section)
    site.controller.run(block.text)


def log_in(site, user, password_name):
    login = site.keystone.options("accel") | {"password": site.passwords[password_name]}
    del login["auth_type"]
    session = Session(v3.Password(**login | {"username": user}), timeout=120)
    session.session.trust_env = False
    return session


def as_controller(site):
    return log_in(site, "accel-controller", "KEYSTONE_PASSWORD")


def as_node(site):
    return log_in(site, f"accel-{NODE}", "NODE_KEYSTONE_PASSWORD")


def roles(session):
    return set(session.auth.get_access(session).role_names)


@contextlib.contextmanager
def node_channel(site, vhost="accel"):
    with amqp.Connection(
        f"localhost:{site.broker.tls_port}",
        f"accel-{NODE}",
        site.passwords["NODE_BROKER_PASSWORD"],
        virtual_host=vhost,
        ssl={"ca_certs": str(site.broker.ca_file), "cert_reqs": ssl.CERT_REQUIRED},
        confirm_publish=True,
    ) as connection:
        yield connection.channel()


def secrets_in(site, text):
    named = [name for name, password in site.passwords.items() if password in text]
    return named + re.findall(FERNET_TOKEN, text)


def test_the_guide_has_the_placement_settings_that_the_other_tests_use():
    text = guide.settings_for("placement.conf").lower()
    for _, name, value in SETTINGS:
        assert f"{name} = {value}\n".lower() in text


def test_the_gpu_is_listed_and_can_be_scheduled(site):
    gpu = site.placement.tree(site.root)[f"{GPU}@{NODE}"]
    assert site.placement.candidates("resources=PGPU:1") == [{gpu.uuid: {"PGPU": 1}}]
    device_row, provider_row = (row for row in site.output["Check it"].split("\n") if GPU in row)
    assert "available" in device_row
    assert gpu.uuid in provider_row


def test_the_extras_bring_the_database_driver(site):
    assert "pymysql" in site.output["Package"].lower()
    assert "does not provide the extra" not in site.output["Package"]


def test_a_node_with_an_nvidia_card_can_ask_libvirt_and_nvml(site):
    output = site.output["Each compute node"]
    assert "libvirt-python" in output
    assert "nvidia-ml-py" in output
    assert (site.node.root / "etc/systemd/system/accel-agent.service.d/device-nodes.conf").exists()


def test_the_service_role_was_enough(site):
    assert roles(as_controller(site)) == roles(as_node(site)) == {"service"}


def test_only_the_services_can_read_their_passwords(site):
    for machine in (site.controller, site.node):
        assert machine.readers(machine.config_files[0]) == {"accel", "accel-agent"}
    held = secrets_in(site, site.node.config_files[0].read_text())
    assert sorted(held) == ["NODE_BROKER_PASSWORD", "NODE_KEYSTONE_PASSWORD"]


def test_the_agent_refuses_a_broker_from_another_authority(site, tmp_path):
    other = tmp_path / "other.conf"
    authority = cloud.make_certificate(tmp_path, "other")
    other.write_text(f"[oslo_messaging_rabbit]\nssl_ca_file = {authority}\n")
    files = [f"--config-file={file}" for file in (*site.node.config_files, other)]
    with Process(["accel-agent", "--once", "--debug", *files], tmp_path / "agent.log") as agent:
        assert agent.wait() == 1
    assert "CERTIFICATE_VERIFY_FAILED" in agent.log
    assert secrets_in(site, agent.log) == []


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("rabbit://{}/", "ssl = true"),
        ("rabbit://{}/", "ssl = true\nssl_ca_file ="),
        ("rabbit://{}/?ssl=true", ""),
        ("kombu+amqps://{}/", ""),
    ],
)
def test_without_a_ca_file_the_system_s_authorities_decide(
    broker, tmp_path, monkeypatch, url, options
):
    def check(host):
        address = url.format(f"guest:guest@{host}:{broker.tls_port}")
        file = tmp_path / "agent.conf"
        file.write_text(f"[DEFAULT]\ntransport_url = {address}\n[oslo_messaging_rabbit]\n{options}")
        with contextlib.closing(transport.Broker(loading.read_files([str(file)]))) as client:
            client.check()

    with monkeypatch.context() as trusting:
        trusting.setenv("SSL_CERT_FILE", str(broker.ca_file))
        check("localhost")
        with pytest.raises(Unavailable, match=r"certificate was refused.*mismatch"):
            check(LOOPBACK)
    with pytest.raises(Unavailable, match=r"certificate was refused.*issuer.*ssl_ca_file"):
        check("localhost")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent"))
    with pytest.raises(ConfigError, match="ssl_ca_file"):
        check("localhost")


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("basic_get", [transport.REPORTS_TOPIC]),
        ("queue_declare", [f"{transport.AGENT_TOPIC}.{NODE.replace('.', '-')}"]),
        ("queue_bind", [f"{transport.AGENT_TOPIC}.{NODE}", transport.EXCHANGE, "#"]),
        ("basic_publish", [amqp.Message("{}"), transport.EXCHANGE, "accel-agent.other"]),
    ],
)
def test_the_broker_confines_a_node(site, method, arguments):
    with node_channel(site) as channel, pytest.raises(amqp.AccessRefused):
        getattr(channel, method)(*arguments)


def test_a_node_cannot_reach_the_queue_of_the_apis_calls(site):
    queues = site.broker.manage("GET", "queues?disable_stats=true")
    homes = {queue["vhost"] for queue in queues if transport.OPERATIONS_TOPIC in queue["name"]}
    assert homes == {"accel-api"}
    with pytest.raises(amqp.NotAllowed), node_channel(site, "accel-api"):
        pass


def test_the_default_exchange_is_open_as_the_guide_admits(site):
    queue = "queues/accel/not-the-nodes"
    rights = dict.fromkeys(("configure", "write", "read"), ".*")
    site.broker.manage("PUT", "permissions/accel/guest", rights)
    site.broker.manage("PUT", queue, {})
    with node_channel(site) as channel:
        channel.basic_publish(amqp.Message("hello"), "", "not-the-nodes")
    fetch = {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"}
    [message] = wait_until(lambda: site.broker.manage("POST", f"{queue}/get", fetch))
    assert message["payload"] == "hello"


def test_the_api_lets_a_node_do_nothing(site):
    node = as_node(site)

    def status(method, path, **arguments):
        return node.request(site.api + path, method, raise_exc=False, **arguments).status_code

    assert status("GET", "/device_profiles") == 403
    assert status("DELETE", f"/accelerator_requests?instance={uuid4()}") == 403
    assert status("GET", "/accel/devices") == 403
    profile = [{"name": "gpu", "groups": [{"resources:PGPU": "1"}]}]
    assert status("POST", "/device_profiles", json=profile) == 403


def test_no_reply_holds_a_secret(site):
    admin = site.keystone.token()
    assert secrets_in(site, admin)
    paths = ["", "/devices", "/deployables", "/accel/devices", "/accel/hosts", "/accel/audit"]
    paths += [f"/accel/hosts/{NODE}", "/accel/capacity", "/accel/hosts/none"]
    statuses = set()
    with requests.Session() as http:
        http.trust_env = False
        for token in (admin, site.keystone.token("demo"), admin[:-8]):
            headers = {"X-Auth-Token": token, "X-Service-Token": site.keystone.token("nova")}
            for path in paths:
                reply = http.get(site.api + path, headers=headers, timeout=120)
                assert secrets_in(site, f"{reply.headers} {reply.text}") == []
                statuses.add(reply.status_code)
    assert statuses == {200, 401, 403, 404}


@pytest.fixture(scope="module")
def glance(site):
    """Real Glance, once the node has followed "Programming FPGAs"."""
    with RealGlance(site.keystone) as glance:
        cloud.add_endpoint(site.keystone, "image", glance.url)
        Tree(site.node.root).add_fpga("0000:5e:00.0")
        fakes.install_vendor_tools(site.node.root / "usr/local/bin")
        on_controller, on_node = (block.text for block in STEPS if block.section == FPGAS)
        site.controller.run(on_controller)
        (site.controller.root / f"root/{NODE}-fpga.conf").rename(site.node.root / "root/fpga.conf")
        site.node.run(on_node)
        yield glance


def images_of_node(site, directory, more_config):
    (directory / "more.conf").write_text(more_config)
    conf = loading.read_files(list(map(str, (*site.node.config_files, directory / "more.conf"))))
    return Images(conf, read_settings(conf))


def test_the_node_programs_an_fpga_from_glance(site, glance):
    function, admin = uuid4().hex, site.keystone.session()
    image = glance.add_image(fakes.gbs(function), visibility="public")

    def provider():
        return site.placement.tree(site.root).get(f"fpga_0000:5e:00.0@{NODE}")

    patch = [{"op": "replace", "path": "/program", "value": [{"image_uuid": image}]}]
    admin.patch(f"{site.api}/deployables/{wait_until(provider).uuid}/program", json=patch)
    assert f"CUSTOM_FPGA_FUNCTION_ID_INTEL_{function.upper()}" in provider().traits
    assert roles(as_node(site)) == {"service"}


def test_a_function_is_found_in_all_that_a_trusted_project_shows_the_node(site, glance, tmp_path):
    function, keystone = uuid4().hex, site.keystone
    projects = keystone.session().get(f"{keystone.url}/projects?name=accel-images").json()
    node = [project["id"] for project in projects["projects"]]
    for name, visibility, user, members in [
        ("public", "public", "admin", []),
        ("community", "community", "demo", []),
        ("shared", "shared", "demo", node),
        ("shared with no one", "shared", "demo", []),
        ("private", "private", "demo", []),
        ("a stranger's community", "community", "admin", []),
        ("a stranger's shared", "shared", "admin", node),
    ]:
        fields = {"name": name, "visibility": visibility, FUNCTION_PROPERTY: function}
        glance.add_image(name.encode(), user, members, **fields)

    def found(owners):
        images = images_of_node(site, tmp_path, f"[hardware]\nimage_owners = {owners}")
        contents = set()
        for image in images.by_function(function):
            with images.download(image, math.inf) as path:
                contents.add(path.read_text())
        return contents

    assert found("") == {"public"}
    assert found(keystone.session("demo").get_project_id()) == {"public", "community", "shared"}


@pytest.mark.parametrize("role", ["service", "reader"])
def test_a_missing_role_in_glance_is_named(site, glance, tmp_path, role):
    function, user = uuid4().hex, f"only-{role}"
    image = glance.add_image(b"bits", visibility="public", **{FUNCTION_PROPERTY: function})
    site.keystone.create_user(user, "service", [role])
    images = images_of_node(site, tmp_path, site.keystone.config_section("glance", user))
    for find in (lambda: images.by_id(image), lambda: images.by_function(function)[0]):
        with pytest.raises(NotFound, match="the role member"), images.download(find(), math.inf):
            pass


def test_the_conductor_starts_with_novas_section(site):
    before = site.controller.services["accel-conductor"]
    follow(site, EVENTS)
    assert site.controller.services["accel-conductor"] is not before
    assert "admin" in roles(as_controller(site))


def test_a_node_is_shut_out_and_no_log_holds_a_secret(site):
    follow(site, SHUT_OUT)
    with pytest.raises(amqp.AccessRefused), node_channel(site):
        pass
    with pytest.raises(exceptions.Unauthorized):
        as_node(site).get_token()

    # Credentials that were refused are the likeliest to be repeated in a log.
    agent = site.node.services["accel-agent"]
    agent.signal(signal.SIGHUP)
    agent.wait_for_log("failed, and will be tried again")
    services = site.controller.services | site.node.services
    assert sorted(services) == ["accel-agent", "accel-api", "accel-conductor"]
    for service in services.values():
        log = service.log_file.read_text()
        assert " DEBUG " in log
        assert secrets_in(site, log) == []
    assert secrets_in(site, "".join(site.output.values())) == []
