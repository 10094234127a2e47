"""kolla.yml, held against kolla-ansible's own inventory, variables, templates and merging.

Nothing is deployed. Every host is this machine, and every path is in a temporary directory.
"""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from oslo_config import cfg

from accel_agent.standalone.placement import SETTINGS
from tests.install.cloud import make_certificate
from tests.support.ansible import PLAYBOOKS, Ansible
from tests.support.processes import find_program
from tests.vm.debian import install_packages

GLOBALS = {
    "plain": {"kolla_internal_vip_address": "127.0.0.10"},
    "tls": {
        "kolla_internal_vip_address": "127.0.0.10",
        "kolla_internal_fqdn": "int.example.com",
        "kolla_external_vip_address": "127.0.0.11",
        "kolla_external_fqdn": "ext.example.com",
        "kolla_enable_tls_internal": "yes",
        "kolla_enable_tls_external": "yes",
        "rabbitmq_enable_tls": "yes",
        "openstack_cacert": "/etc/ssl/certs/ca-certificates.crt",
        "openstack_region_name": "Elsewhere",
    },
}
#: Each of our variables, and the same thing in kolla-ansible's.
SAME = {
    "accel_keystone_url": "keystone_internal_url ~ '/v3'",
    "accel_region": "openstack_region_name",
    "accel_api_address": "api_interface_address",
    "accel_api_url": "cyborg_internal_fqdn | kolla_url(internal_protocol, 6666)",
    "accel_api_public_url": "cyborg_external_fqdn | kolla_url(public_protocol, 6666)",
    "accel_database_host": "database_address",
    "accel_database_port | int": "database_port | int",
    "accel_database_tls": "database_enable_tls_internal | bool",
    "accel_database_admin_user": "cyborg_database_shard_root_user",
    "accel_broker_hosts": "rpc_transport_url | regex_findall('@(.*?):')",
    "accel_broker_port | int": "rabbitmq_port | int",
    "accel_broker_tls": "om_enable_rabbitmq_tls | bool",
    "accel_broker_admin_user": "om_rpc_user",
    "accel_broker_admin_password": "om_rpc_password",
    "accel_cloud": "openstack_auth_cloud",
}
OWN_OVERRIDES = "[DEFAULT]\ndebug = True\n[placement]\nmax_allocation_candidates = 5\n"


@pytest.fixture(scope="module")
def kolla(tmp_path_factory):
    """The directory of kolla-ansible's playbooks, from its wheel."""
    directory = tmp_path_factory.mktemp("kolla")
    options = ["--no-deps", "--python-version=3.12", "--only-binary=:all:", f"--dest={directory}"]
    download = [sys.executable, "-m", "pip", "download", "-q", *options, "kolla-ansible>=23,<24"]
    subprocess.run(download, check=True)
    with zipfile.ZipFile(next(directory.glob("*.whl"))) as wheel:
        wheel.extractall(directory)
    return next(directory.glob("*.data/data/share/kolla-ansible/ansible"))


@pytest.fixture(scope="module", params=GLOBALS)
def site(request, kolla, tmp_path_factory):
    directory = tmp_path_factory.mktemp("etc-kolla")
    ansible = Ansible("ansible", directory)
    ansible.variables["PYTHONPATH"] += f":{kolla.parents[4]}"
    (directory / "proxysql/users").mkdir(parents=True)
    (directory / "config").mkdir()
    (directory / "config/placement.conf").write_text(OWN_OVERRIDES)
    names = yaml.safe_load((kolla.parent / "etc_examples/kolla/passwords.yml").read_text())
    passwords = {name: f"secret-{name}" for name in [*names, "accel_database_password"]}
    settings = GLOBALS[request.param] | {
        "network_interface": "lo",
        "node_config": directory,
        "node_config_directory": directory,
        "ansible_become": False,
        "ansible_python_interpreter": ansible.bin / "python",
        "accel_nova_filters": ["ComputeFilter", "NUMATopologyFilter"],
        "accel_nova_driver": True,
    }
    inventory = shutil.copy(kolla / "inventory/all-in-one", directory)
    common = ["-i", inventory, "-i", PLAYBOOKS / "inventories/kolla.yml"]
    for name, values in (("globals.yml", settings), ("passwords.yml", passwords)):
        common += ["-e", f"@{ansible.write(name, values)}"]

    def play(*arguments):
        return ansible.run("ansible-playbook", *common, *arguments)

    assert "secret-" not in play(PLAYBOOKS / "kolla.yml", "-vvv", "--diff").output
    # Beside its playbooks, a playbook has kolla-ansible's variables and plug-ins.
    (kolla / "render.yml").write_text(json.dumps([rendering(directory)]))
    play(kolla / "render.yml")
    return SimpleNamespace(directory=directory, play=play, tls=request.param == "tls")


def rendering(directory):
    """A play that makes the services' files from the sources that kolla-ansible's roles name."""

    def merge(role, template, service, *overrides):
        sources = [f"{{{{ playbook_dir }}}}/roles/{role}/templates/{template}.j2"]
        sources += [f"{directory}/config/{name}" for name in (template, *overrides)]
        task = {"merge_configs": {"sources": sources, "dest": f"{directory}/{service}.conf"}}
        return task | {"vars": {"service_name": service}}

    def template(source, name, **variables):
        return {"template": {"src": source, "dest": f"{directory}/{name}"}, "vars": variables}

    pairs = ", ".join(f"'{ours}': [{ours}, {theirs}]" for ours, theirs in SAME.items())
    user = {"user": "accel", "password": "secret-accel_database_password", "shard_id": 0}
    roles = ["cyborg", "loadbalancer", "placement", "nova", "nova-cell"]
    tasks = [
        {"copy": {"content": f"{{{{ {{{pairs}}} | to_json }}}}", "dest": f"{directory}/same"}},
        merge("placement", "placement.conf", "placement-api"),
        merge("nova", "nova.conf", "nova-scheduler", "nova/nova-scheduler.conf"),
        merge("nova-cell", "nova.conf", "nova-compute", "nova/localhost/nova-compute.conf"),
        template(f"{directory}/config/haproxy/services.d/accel-api.cfg", "accel-api.cfg"),
        template(
            "roles/proxysql-config/templates/users.yaml.j2",
            "users.yaml",
            proxysql_project_database_shard={"users": [user]},
        ),
    ]
    return {
        "hosts": "control",
        "gather_subset": ["!all", "network", "hardware"],
        "vars": {"accel_api_port": 6666},
        "vars_files": [f"roles/{role}/defaults/main.yml" for role in roles],
        "tasks": tasks,
    }


def options(site, service):
    sections = {}
    cfg.ConfigParser(site.directory / f"{service}.conf", sections).parse()
    return sections


def test_our_variables_have_kolla_s_values(site):
    pairs = json.loads((site.directory / "same").read_text())
    assert {name: pair for name, pair in pairs.items() if pair[0] != pair[1]} == {}


def test_placement_gets_its_settings_and_keeps_the_operator_s(site):
    placement = options(site, "placement-api")
    for group, name, value in SETTINGS:
        assert placement[group][name][-1] == str(value).lower()
    assert placement["DEFAULT"]["debug"] == ["True"]


def test_nova_sends_its_token_finds_the_api_and_has_both_plug_ins(site):
    scheduler, compute = options(site, "nova-scheduler"), options(site, "nova-compute")
    for nova in (scheduler, compute):
        assert nova["service_user"]["send_service_user_token"] == ["true"]
        assert nova["service_user"]["username"] == ["nova"]
        for name in ("cafile", "region_name", "valid_interfaces"):
            assert nova["cyborg"][name] == nova["placement"][name]
    filters = scheduler["filter_scheduler"]
    assert filters["enabled_filters"] == ["ComputeFilter,NUMATopologyFilter,AcceleratorFilter"]
    assert len(filters["available_filters"]) == 2
    assert compute["DEFAULT"]["compute_driver"] == ["accel.Driver"]


def test_proxysql_s_user_is_as_kolla_writes_one(site):
    files = (site.directory / name for name in ("proxysql/users/accel.yaml", "users.yaml"))
    ours, theirs = (yaml.safe_load(file.read_text()) for file in files)
    assert ours == theirs


def test_haproxy_accepts_the_api_s_section(site):
    install_packages(["haproxy"])
    text = (site.directory / "accel-api.cfg").read_text()
    assert text.count("    bind ") == text.count(".pem\n") + (not site.tls) == 1 + site.tls
    assert "server localhost 127.0.0.1:6666" in text
    for name in ("haproxy", "haproxy-internal"):
        pem = make_certificate(site.directory, name)
        pem.write_text(pem.read_text() + Path(pem).with_suffix(".key").read_text())
    file = site.directory / "haproxy.cfg"
    file.write_text(text.replace("/etc/haproxy/certificates", str(site.directory)))
    subprocess.run([find_program("haproxy", "haproxy", "/usr/sbin"), "-c", "-f", file], check=True)


def test_a_second_run_changes_nothing(site):
    assert site.play(PLAYBOOKS / "kolla.yml").changed == {"localhost": 0}
