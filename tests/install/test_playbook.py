"""What the playbook decides for a host, and what it refuses. tests/deploy runs it on machines."""

import importlib.util
import json
import re

import pytest
import yaml

from accel_agent.config import loading
from accel_agent.standalone.placement import SETTINGS
from tests.install import guide
from tests.support.ansible import PLAYBOOKS, Ansible

DEFAULTS = yaml.safe_load((PLAYBOOKS / "roles/settings/defaults/main.yml").read_text())
EXAMPLE = PLAYBOOKS / "inventories/example.yml"
MAIN, GENERATED = "accel-agent.conf", "accel-agent.conf.d/ansible.conf"
CONTROLLER, NODE = "controller-1.example.com", "compute-1.example.com"
PASSWORDS = {"DATABASE_ADMIN_PASSWORD": "admin-1", "BROKER_ADMIN_PASSWORD": "admin-2"}


def filters(name):
    file = PLAYBOOKS / f"roles/plan/filter_plugins/{name}.py"
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location(name, file))
    module.__spec__.loader.exec_module(module)
    return module


plans, variables = filters("accel_plan"), filters("accel_variables")


def found(files=None, runtime="systemd", units=(), drop_ins=(), **more):
    """What the module accel_facts returns."""
    nothing = {"systemd": [], "podman": []}
    return {
        "hostname": "machine",
        "files": files or {},
        "applied": {},
        "units": nothing | {runtime: list(units)},
        "drop_ins": nothing | {runtime: list(drop_ins)},
        "vendors": [],
        **more,
    }


def plan(options="", host=None, runtime="systemd", more=(), generated="[DEFAULT]\nhost = node"):
    return plans.accel_plan(
        host or found(),
        generated=generated,
        options=options,
        ca="",
        runtime=runtime,
        image="image:1",
        is_node=True,
        more_drop_ins=more,
    )


def drop_ins_of(plan):
    """By name, whether the drop-in is to be installed or removed."""
    files = plan["units"]["agent"].items()
    return {path.split(".d/")[1]: bool(text) for path, text in files if ".service.d/" in path}


def written_by_hand(place):
    """The file that the guide's shell blocks write, with the example inventory's values."""
    values = {
        "KEYSTONE_URL": "https://keystone.example.com:5000/v3",
        "REGION": "RegionOne",
        "API_ADDRESS": "192.0.2.11",
        "API_PORT": "6666",
        "DATABASE": "db.example.com:3306",
        "BROKER": "rabbit.example.com:5671",
        "CA_FILE": "/etc/ssl/ca.pem",
        "NODE": NODE,
    }
    [block] = (block for block in guide.blocks() if f"{place} <<EOF" in block.text)
    text = block.text.partition("<<EOF\n")[2].partition("\nEOF")[0]
    return re.sub(r"\$(\w+)", lambda name: values.get(name[1], f"old-{name[1]}"), text)


@pytest.fixture(scope="module")
def ansible(tmp_path_factory):
    ansible = Ansible("ansible-core", tmp_path_factory.mktemp("ansible"))
    ansible.variables |= PASSWORDS
    return ansible


def play(ansible, hosts, *arguments, **options):
    """Run the role plan on the example inventory, but for the one task that reaches a host."""
    save = {"content": "{{ _accel_plan | to_json }}", "dest": "{{ inventory_hostname }}.json"}
    tasks = [
        {"import_role": {"name": "plan", "tasks_from": "variables"}},
        {"import_role": {"name": "plan", "tasks_from": "configuration"}},
        {"copy": save, "no_log": True},
    ]
    local = {"ansible_connection": "local", "ansible_python_interpreter": ansible.bin / "python"}
    book = [{"hosts": "all", "gather_facts": False, "vars": local, "tasks": tasks}]
    inventories = ["-i", EXAMPLE, "-i", ansible.write("hosts.json", hosts)]
    book = ansible.write("book.yml", book)
    return ansible.run("ansible-playbook", *inventories, book, *arguments, **options)


@pytest.fixture(scope="module")
def planned(ansible):
    """Each host's options, as its services would load them."""
    (ca := ansible.directory / "ca.pem").write_text("an authority\n")
    odd = "[DEFAULT]\ntransport_url = rabbit://u:a%2Fb%40c@x/accel\n[placement]\n"
    odd += "username = accel-odd\npassword = 'p$$w #d'"
    by_hand = {MAIN: written_by_hand('"$NODE.conf"') + "\n[gpu]\nexclude = 10de:1eb1"}
    first = {MAIN: written_by_hand("/etc/accel-agent/accel-agent.conf")}
    fpga = "[Hardware]\nprogram-fpgas = Yes # images"
    brokers = {"accel_broker_hosts": ["r1", "2001:db8::1"], "accel_broker_tls": "no"}
    controllers = {
        CONTROLLER: {"_accel_found": found(first)},
        "added": {"accel_events_to_nova": True, "accel_database_tls": True},
    }
    nodes = {
        NODE: {"_accel_found": found(by_hand, units=["accel-agent"])},
        "added": {},
        "odd": {"_accel_found": found({GENERATED: odd}), "accel_config": fpga, **brokers},
    }
    hosts = {
        "all": {"vars": {"_accel_found": found(), "accel_ca_file": ca}},
        "accel_controllers": {"hosts": controllers},
        "accel_nodes": {"hosts": nodes},
    }
    output = play(ansible, hosts, "-vvv", "--diff").output
    assert not re.search(r"old-\w*PASSWORD|admin-\d|\b[0-9a-f]{48}\b|WARNING", output)

    def load(host):
        files = json.loads((ansible.directory / f"{host}.json").read_text())["files"]
        (directory := ansible.directory / host).mkdir(exist_ok=True)
        (directory / "ansible.conf").write_text(files[f"/etc/accel-agent/{GENERATED}"])
        settings = loading.file_reader.read(directory / "ansible.conf")
        loading.read_files([str(directory / "ansible.conf")])
        return {f"{each.section}.{each.name}": each.value for each in settings}

    return load


def test_passwords_that_were_made_by_hand_are_kept_and_reach_a_new_controller(planned):
    for controller in map(planned, (CONTROLLER, "added")):
        assert controller["placement.password"] == "old-KEYSTONE_PASSWORD"
        assert ":old-BROKER_PASSWORD@" in controller["api.transport_url"]
        assert ":old-DATABASE_PASSWORD@" in controller["database.connection"]
    assert planned(NODE)["placement.password"] == "old-NODE_KEYSTONE_PASSWORD"
    assert planned("added")["database.connection"].endswith("/accel?ssl_ca=/etc/accel-agent/ca.pem")
    assert planned("added")["nova.auth_section"] == "placement"


def test_a_new_node_gets_passwords_of_its_own_and_no_others(planned):
    node = planned("compute-2.example.com")
    assert node["placement.username"] == "accel-compute-2.example.com"
    assert len(set(re.findall(r"\b[0-9a-f]{48}\b", str(node)))) == 2
    assert not re.search(r"old-|database|api\.|glance", str(node))


def test_any_password_and_several_brokers_survive_being_written_again(planned):
    node = planned("odd")
    login = "accel-odd:a%2Fb%40c"
    url = f"rabbit://{login}@r1:5672,{login}@[2001:db8::1]:5672/accel"
    assert node["DEFAULT.transport_url"] == url
    assert node["placement.password"] == node["glance.password"] == "p$$w #d"
    assert node["glance.project_name"] == "accel-images"


def test_a_run_stops_at_a_misspelt_or_missing_variable(ansible):
    hosts = {"all": {"vars": {"accel_runtme": "podman", "accel_api_url": None}}}
    run = play(ansible, hosts, check=False)
    assert run.status
    assert "accel_runtme is not a variable of this playbook. Is it accel_runtime?" in run.output
    assert "accel_api_url is not set" in run.output
    assert "passwords" not in run.output


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"acel_runtime": "podman"}, "Is it accel_runtime?"),
        ({"Accel_Config": ""}, "Is it accel_config?"),
        ({"accel_zzz": 1}, "accel_zzz is not a variable"),
        ({"accel_runtime": "docker"}, "must be systemd or podman"),
        ({"accel_runtime": "podman", "accel_image": ""}, "accel_image is not set"),
        (
            {"accel_runtime": "podman", "accel_image": "image:1", "accel_libvirt_group": "Yes"},
            "accel_libvirt_group works only",
        ),
        ({"accel_broker_admin_password": ""}, "accel_broker_admin_password is not set"),
        ({"accel_broker_hosts": "rabbit"}, "must be a list"),
        ({"accel_config": {"gpu": {}}}, "must be text"),
        ({"accel_broker_tls": "ture"}, "must be true or false"),
        ({"accel_api_port": "http"}, "must be a number"),
        ({"accel_api_url": "accel.example.com"}, "must begin with https://"),
    ],
)
def test_a_wrong_variable_is_named(given, problem):
    values = {name: value for name, value in given.items() if name in DEFAULTS}
    [sentence] = variables.accel_variable_problems(DEFAULTS, values, [*given, "_accel_runtime"])
    assert problem in sentence


@pytest.mark.parametrize(
    ("options", "drop_ins"),
    [
        ("[gpu]\npool = true", ""),
        ("[hardware]\nmanage_mdevs = false\n# driver_work = nvme", ""),
        ("[hardware]\nreset_drivers = gpu", "hardware"),
        ("[hardware]\ndriver_work = gpu", "hardware"),
        ("[HARDWARE]\r\nDriver-Work = gpu, NVMe  # drives\r\n", "hardware nvme"),
        ("[gpu]\nshapes = 10de:26b9=L40S-12Q\n[hardware]\ndriver_work = gpu", "hardware sriov"),
        ("[hardware]\nclean_command = 10de:2684=builtin:cuda-overwrite 1500", "cuda hardware"),
    ],
)
def test_drop_ins_follow_from_the_options_wherever_they_are_set(options, drop_ins):
    wanted = {f"{name}.conf": True for name in drop_ins.split()}
    assert drop_ins_of(plan(options)) == drop_ins_of(plan(host=found({MAIN: options}))) == wanted


def test_only_the_playbook_s_own_drop_ins_are_removed():
    present = ["hardware.conf", "mine.conf", "sriov.conf"]
    host = found(drop_ins=present, applied={"drop-ins": ["hardware.conf"]}, vendors=["10de"])
    planned = plan(host=host)
    wanted = {"device-nodes.conf": True, "hardware.conf": False, "sriov.conf": True}
    assert drop_ins_of(planned) == wanted
    assert '["device-nodes.conf"]' in planned["units"]["agent"].values()


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"options": "[gpu]\nexlude = 10de"}, r"^accel_config, line 2: .*exlude"),
        ({"options": "[gpu]\ninclude = nvidia!"}, "nvidia!"),
        ({"options": "[hardware]\ndriver_work = nvm"}, "driver_work names 'nvm'"),
        ({"host": found({MAIN: "nonsense"})}, r"^/etc/accel-agent/accel-agent.conf, line 1"),
        ({"host": found({MAIN: "[DEFAULT]\nhost = other"})}, r"by hand: \[DEFAULT\] host"),
        ({"host": found(units=["accel-agent"])}, r"by hand: \[DEFAULT\] host"),
        ({"host": found(runtime="podman", units=["accel-api"])}, "installed for podman"),
        ({"options": "[hardware]\ndriver_work = nvme", "runtime": "podman"}, "need nvme.conf"),
        ({"more": ["sriov"]}, "accel_drop_ins has sriov,"),
    ],
)
def test_a_configuration_that_would_not_work_is_refused(arguments, problem):
    assert re.search(problem, plan(**arguments)["problems"])


def test_a_service_is_restarted_only_for_a_change():
    before = plan("[gpu]\npool = true")
    files = {path.split("/", 3)[3]: text for path, text in before["files"].items()}
    installed = found(files, units=["accel-agent"])
    assert plan("[gpu]\npool = true", installed)["fingerprints"] == before["fingerprints"]
    assert plan("", installed)["fingerprints"]["agent"] != before["fingerprints"]["agent"]
    more = plan("[gpu]\npool = true", installed, more=["sriov.conf"])["fingerprints"]
    assert [more[part] == before["fingerprints"][part] for part in more] == [True, False]


def test_a_node_never_inherits_the_password_of_another_user():
    host = found({MAIN: written_by_hand("/etc/accel-agent/accel-agent.conf")})
    assert not plans.accel_secrets([found(), host], "accel-controller")["are_new"]
    assert "old-" not in str(plans.accel_secrets([host], "accel-machine"))


def test_kolla_s_placement_gets_the_settings_that_the_other_tests_use():
    text = (PLAYBOOKS / "roles/kolla/files/placement.conf").read_text()
    assert text == guide.settings_for("placement.conf")
    assert all(f"{name} = {value}\n".lower() in text for _, name, value in SETTINGS)


def test_a_controller_that_fails_while_it_is_planned_stops_the_run(ansible):
    hosts = {
        "all": {"vars": {"_accel_found": found()}},
        "accel_controllers": {"hosts": {"second": {"accel_ca_file": "absent.pem"}}},
    }
    run = play(ansible, hosts, "--limit", "accel_controllers", check=False)
    assert "These controllers failed, or --limit leaves them out: second" in run.output
    assert run.changed == {CONTROLLER: 0, "second": 0}


def test_a_node_cannot_take_the_name_of_one_that_the_limit_leaves_out(ansible):
    nodes = {"new": {"_accel_found": found(), "accel_host": NODE}, "other": {"accel_host": "x"}}
    run = play(ansible, {"accel_nodes": {"hosts": nodes}}, "--limit", "new", check=False)
    assert f"The user accel-{NODE} would belong to two hosts" in run.output


def test_no_agent_is_upgraded_once_a_controller_has_become_unreachable(ansible):
    """The plays are those of site.yml. Their roles are stand-ins, and ssh reaches nothing."""
    (ssh := ansible.directory / "ssh").write_text("#!/bin/sh\nexit 255\n")
    ssh.chmod(0o755)
    faults = {
        "plan": {"fail": {}, "when": f"inventory_hostname == '{NODE}'"},
        "controller": {"raw": "true", "when": "inventory_hostname == 'lost'"},
    }
    for role in ("plan", "accounts", "controller", "agent", "status"):
        (ansible.directory / f"site/roles/{role}/tasks").mkdir(parents=True)
        tasks = [{"debug": {"msg": f"began {role}"}}, faults.get(role, {"meta": "noop"})]
        ansible.write(f"site/roles/{role}/tasks/main.yml", tasks)
    book = ansible.write("site/site.yml", yaml.safe_load((PLAYBOOKS / "site.yml").read_text()))
    lost = {"accel_controllers": {"hosts": {"lost": {"ansible_ssh_executable": ssh}}}}
    inventories = ["-i", EXAMPLE, "-i", ansible.write("hosts.json", lost)]

    run = ansible.run("ansible-playbook", *inventories, book, check=False)

    assert run.status
    assert "[lost]: UNREACHABLE" in run.output
    assert set(re.findall(r"began (\w+)", run.output)) == {"plan", "accounts", "controller"}
