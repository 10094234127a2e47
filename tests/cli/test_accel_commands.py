"""`openstack accel`: one test for each of an operator's questions."""

import csv
import dataclasses
import logging
import re
import subprocess

import pytest

from accel_agent.api.accel import inventory, unbound_allocations
from accel_agent.db.models import DeviceRow
from tests.support import gpu_hosts
from tests.support.api import GPU, OTHER_GPU
from tests.support.constants import GROUP
from tests.support.processes import render_config
from tests.support.proxy import Answer
from tests.support.steps import settle


def test_what_is_there_and_who_holds_it(api, openstack, monkeypatch):
    monkeypatch.setattr(inventory, "PAGE_SIZE", 1)
    node = api.add_node(gpus=2)
    instance = node.claim(OTHER_GPU)

    listed = openstack.run("accel device list", cold=True).stdout
    [row] = [line for line in listed.splitlines() if instance in line]
    assert f"{OTHER_GPU}@{node.name}" in row
    assert "claimed, not bound" in row

    api.cloud.placement.release(instance)
    filters = f"--host {node.name} --driver gpu --state available"
    assert openstack.json(f"accel device list {filters} -c name -c holders -c numa_node") == [
        {"name": f"{GPU}@{node.name}", "holders": [], "numa_node": 0},
        {"name": f"{OTHER_GPU}@{node.name}", "holders": [], "numa_node": 1},
    ]


def test_what_an_instance_holds_while_placement_is_down(api, openstack):
    node = api.add_node(gpus=2)
    instance, _ = api.boot(node)
    api.cloud.proxy.hook = lambda request: Answer(503)

    done = openstack.run(f"accel device list --instance {instance} -f value -c name")

    assert done.stdout == f"{GPU}@{node.name}\n"
    assert "Claims without a binding may be missing" in done.stderr


def test_columns_sort_with_blanks_and_read_as_words_in_scripts(api, openstack):
    node = api.add_node(chips=4)
    instance, _ = api.boot(node)

    done = openstack.run("accel device list -c index --sort-column index --sort-descending")

    assert (done.stderr, re.findall(r"\d", done.stdout)) == ("", ["3", "2", "1", "0"])
    assert openstack("accel device list --driver gpu -f value -c holders") == f"{instance}\n"


def test_a_table_gives_a_long_reason_once_and_scripts_get_every_one(api, openstack):
    node, reason = api.add_node(gpus=2), "the fans of this whole rack are replaced on Monday"
    openstack(f"accel device disable --host {node.name} --reason '{reason}'")

    table = openstack("accel device list")

    assert (table.count("fans"), table.count("(as above)")) == (1, 1)
    for options in ("--sort-column name --sort-descending", "-f csv", "-f json"):
        assert openstack(f"accel device list {options}").count("fans") == 2


def test_a_device_s_text_cannot_drive_the_terminal(api, openstack):
    node = api.add_node()

    def poison(session):
        row = session.get(DeviceRow, node_device.id)
        row.describe(dataclasses.replace(row.spec, model="T4\x1b[2J", attributes={"a\x9b": "\x07"}))

    node_device = node.devices()[GPU]
    api.cloud.database.transact(poison)

    shown = openstack(f"accel device show {GPU}@{node.name}")

    assert r"T4\x1b[2J" in shown
    assert "CUSTOM_NVIDIA_1EB8" in shown
    assert all(map(str.isprintable, shown.splitlines()))
    assert api.get("/devices")["devices"][0]["model"] == r"T4\x1b[2J"


def test_is_the_agent_alive_and_why_is_a_device_not_listed(api, openstack):
    node = api.add_node(gpus=2, config="[gpu]\nexclude = 0000:af:00.0\n")

    [host] = openstack.json("accel host list")
    assert (host["name"], host["agent"], host["devices"]) == (node.name, "alive", {"available": 1})

    shown = openstack(f"accel host show {node.name}")
    assert "gpu: ok, 1 device" in shown
    [skipped] = [line for line in shown.splitlines() if "pci:0000:af:00.0" in line]
    assert "exclude" in skipped


def test_what_a_host_looks_like(api, openstack):
    node = api.add_node(gpus=2)
    chips = node.tree.add_neuron("inf2", 4, numa_node=1)
    node.sync()
    instance, _ = api.boot(node, GROUP, 2)

    table = openstack(f"accel host tree {node.name} -c name -c holders").splitlines()[3:-1]

    rows = [row.replace(f"@{node.name}", "")[2:-2].rpartition(" | ") for row in table]
    assert [(name.rstrip(), holder.strip()) for name, _, holder in rows] == [
        (node.name, ""),
        ("|- NUMA node 0", ""),
        (f"|  `- {GPU}", ""),
        ("`- NUMA node 1", ""),
        (f"   |- {OTHER_GPU}", ""),
        (f"   `- {GROUP}", ""),
        (f"      |- inferentia_{chips[0]}", instance),
        (f"      |- inferentia_{chips[1]}", instance),
        (f"      |- inferentia_{chips[2]}", ""),
        (f"      `- inferentia_{chips[3]}", ""),
    ]
    assert chips != sorted(chips)


def test_where_capacity_is_free(api, openstack, monkeypatch):
    monkeypatch.setattr(unbound_allocations, "MOST_HOSTS_ASKED", 1)
    api.add_node(gpus=2).claim(GPU)
    api.add_node(gpus=1, chips=2)

    [row] = openstack.json("accel capacity list --resource-class PGPU --sum")

    assert "T4" in row.pop("model")
    counts = {"total": 3, "used": 1, "withheld": 0, "free": 2, "largest": 1, "sets": {}}
    kind = {"resource_class": "PGPU", "product": "10de:1eb8", "vgpu_type": None}
    assert row == {**kind, "host": "all", **counts}


def test_draining_and_putting_back(api, openstack):
    node = api.add_node(gpus=2)
    name = f"{GPU}@{node.name}"

    done = openstack.run(f"accel device disable gpu_0@typo {name} --reason 'noisy fan'", status=1)
    assert done.stdout == f"{name}: disabled.\n"
    assert "no device is named gpu_0@typo" in done.stderr
    assert node.offered() == {GPU: 0, OTHER_GPU: 1}
    assert node.devices()[GPU].reasons() == "disabled: noisy fan"

    api.cloud.proxy.hook = lambda request: Answer(503)
    assert "not yet in effect; stored" in openstack(f"accel host disable {node.name}")
    api.cloud.proxy.reset()
    api.cloud.conductor.sweep()
    assert node.offered() == {GPU: 0, OTHER_GPU: 0}

    openstack(f"accel host enable {node.name}")
    assert node.offered() == {GPU: 0, OTHER_GPU: 1}
    openstack(f"accel device enable {name}")
    assert node.offered() == {GPU: 1, OTHER_GPU: 1}


def test_looking_again_now(api, openstack):
    node = api.add_node()
    node.tree.add_gpu("0000:af:00.0")

    assert openstack.json(f"accel host sync {node.name}")["devices"] == {"available": 2}
    assert node.offered() == {GPU: 1, OTHER_GPU: 1}


def test_clearing_a_fault_and_a_reinstalled_host(api, openstack):
    node = api.add_node()
    node.tree.set_machine_id("a" * 32)
    node.tree.set_aer("0000:3b:00.0", fatal=2)
    node.sync()
    assert node.offered() == {GPU: 0}

    openstack(f"accel device clear {GPU}@{node.name}")
    assert node.offered() == {GPU: 1}

    assert api.cloud.host(node.name).machine_id
    assert "next machine" in openstack(f"accel host clear {node.name}")
    assert api.cloud.host(node.name).machine_id is None


@pytest.mark.parametrize("command", ["clean --yes", "clear --data-erased"])
def test_enrolling_a_hosts_drives(api, openstack, command):
    config = "[pci]\ninclude = 144d\n[hardware]\nclean_command = pci=true\n"
    node, drive = api.add_node(config=config), "pci_0000:18:00.0"
    node.tree.add_pci("0000:18:00.0", "144d:a80a", "010802", driver="vfio-pci")
    node.keep_agent()
    node.sync()
    enrol = f"accel device {command} --host {node.name}"
    assert openstack("accel device list --hold new -f value -c name") == f"{drive}@{node.name}\n"

    assert f"{drive}@{node.name}: would be " in openstack(f"{enrol} --dry-run")
    asked = openstack.run(f"accel device clean --host {node.name}", status=1).stderr
    assert f"This destroys all data on:\n  {drive}@{node.name}" in asked
    assert "nothing was changed" in asked
    settle(node)
    assert node.offered() == {GPU: 1, drive: 0}

    assert GPU not in openstack(enrol)
    settle(node)
    assert node.offered() == {GPU: 1, drive: 1}
    assert "No device has anything" in openstack.run(enrol).stderr


def test_many_leftovers_are_freed_only_after_a_question(api, openstack):
    node = api.add_node(gpus=0, chips=16)
    instance, _ = api.boot(node, GROUP, 6)
    api.cloud.placement.release(instance)
    assert "6 bound requests have no" in openstack.run("accel audit --free", status=1).stderr
    assert len(api.cloud.requests()) == 6
    openstack("accel audit --free --yes")
    assert api.cloud.requests() == []


def test_what_is_gone_for_good(api, openstack):
    node = api.add_node(gpus=2)
    instance, _ = api.boot(node, OTHER_GPU)
    node.tree.remove("0000:3b:00.0")
    node.sync()

    assert "nova-compute" in openstack(f"accel device purge {GPU}@{node.name}")
    assert list(node.providers()) == [OTHER_GPU]
    assert instance in api.expect(409, "DELETE", f"/accel/devices/{OTHER_GPU}@{node.name}")
    assert instance in api.expect(409, "DELETE", f"/accel/hosts/{node.name}")

    node.delete(instance)
    assert "nova-compute" in openstack(f"accel host delete {node.name}")
    assert (node.providers(), api.get("/accel/hosts")) == ({}, {"hosts": []})


def test_finding_and_freeing_leftovers(api, openstack):
    node = api.add_node()
    instance, [uuid] = api.boot(node)
    api.cloud.placement.release(instance)

    [request] = openstack.json(f"accel request list --host {node.name}")
    assert (request["uuid"], request["device"]) == (uuid, f"{GPU}@{node.name}")

    [finding] = openstack.json("accel audit")
    assert (finding["problem"], finding["request_uuid"]) == ("leftover", uuid)
    assert api.cloud.requests()

    assert openstack.json("accel audit --free") == [finding | {"action": "freed"}]
    assert api.cloud.requests() == []


def test_ordinary_text_is_shown_as_it_is(api, openstack):
    node = api.add_node()
    reason = "風扇\u3000故障, می\u200cشود, \U0001f469\u200d\U0001f527 \u26a0\ufe0f"
    openstack(f"accel device disable {GPU}@{node.name} --reason '{reason}'")

    assert reason in openstack("accel device list --long")
    assert reason in openstack.json(f"accel device show {GPU}@{node.name}")["reason"]

    done = openstack.run(f"accel host disable {node.name} --reason 'a\u202eb'", status=1)
    assert "U+202E" in done.stderr


@pytest.mark.parametrize("text", ["=1+2", "+1+2", "-1+2", "@SUM(A1)", " \u3000=1+2", "\uff1d1+2"])
def test_no_cell_of_a_csv_is_a_formula(api, openstack, text):
    node = api.add_node()
    node_device = node.devices()[GPU]

    def rename(session):
        row = session.get(DeviceRow, node_device.id)
        row.describe(dataclasses.replace(row.spec, model=text))

    api.cloud.database.transact(rename)

    for command in ("device list", "capacity list"):
        shown = openstack(f"accel {command} -c model -c total -f csv").splitlines()
        [row] = csv.DictReader(shown, quoting=csv.QUOTE_NONNUMERIC)
        assert row == {"model": f"'{text}", "total": 1}
    assert openstack("accel device list -c model -f value") == f"{text}\n"
    assert openstack.json("accel device list -c model") == [{"model": text}]


def test_the_tree_shows_how_a_pools_cards_are_tied(api, openstack):
    node = api.cloud.add_node()
    with gpu_hosts.stand_ins():
        node.config = render_config(gpu_hosts.hgx(node.tree).config)
        node.sync()
    rows = openstack.json(f"accel host tree {node.name}")
    [ties] = [row["linked_to"] for row in rows if row["index"] == 0]
    assert ties[0] == "partition of 2: 0000:68:00.0"
    assert [tie.partition(":")[0] for tie in ties] == [f"partition of {n}" for n in (2, 4, 8)]


def test_several_devices_take_one_request_and_answer_in_json(api, openstack, caplog):
    caplog.set_level(logging.INFO)
    names = sorted(f"{gpu}@{api.add_node(gpus=2).name}" for gpu in (GPU, OTHER_GPU))
    done = openstack.json(f"accel device disable {' '.join(names)} --tag fan")
    assert sorted(each["name"] for each in done if each["applied"]) == names
    assert caplog.text.count("POST /v2/accel/") == 1
    both = openstack.json("accel device list --state disabled --state available")
    assert (len(both), len(openstack.json("accel device list --tagged fan"))) == (4, 2)


def test_mistakes_on_the_command_line_are_named(api, openstack):
    node = api.add_node()
    for line, words in [
        ("device list -c name -c seriall", "there is no column 'seriall'"),
        (f"device show {GPU}@{node.name} -c name -c colour", "there is no column 'colour'"),
        ("device disable", "name a device or give a filter"),
        ("usage list --month november", "--month must be like 2026-11"),
        (f"host sync nowhere {node.name}", "nowhere: no host is named"),
    ]:
        assert words in openstack.run(f"accel {line}", status=1).stderr
    assert "only once" in openstack.run("accel device list --host a --host b", status=2).stderr
    assert openstack("accel device list -f value -c state -c reason") == "available \n"


def test_maintenance_says_what_it_replaces_and_what_it_leaves_undone(api, openstack):
    name = f"{GPU}@{api.add_node().name}"
    openstack(f"accel device disable {name} --reason 'bad HBM'")

    [rehearsal] = openstack.json(f"accel device disable {name} --reason firmware --dry-run")
    assert (rehearsal["applied"], rehearsal["note"]) == (False, 'in place of "disabled: bad HBM"')
    shown = openstack(f"accel device enable {name} --tag typo --dry-run")
    assert shown == f"{name}: has no hold with the tag typo.\n"


def test_text_stays_text_in_a_shell(api, openstack):
    name, reason = f"{GPU}@{api.add_node().name}", '$(echo a) `echo b` $HOME \\" c\\'
    api.expect(200, "POST", f"/accel/devices/{name}/disable", {"reason": reason})
    script = openstack(f"accel device show {name} -f shell -c reason") + 'printf %s "$reason"'
    shell = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=False)
    assert shell.stdout == f"disabled: {reason}"


def test_answers_are_easy_to_read(api, openstack):
    node = api.add_node()
    node.tree.add_alveo("0000:5e:00.0")
    node.sync()
    name, reason = f"{GPU}@{node.name}", "the fan rattles and " * 12 + "stops"
    assert openstack("accel audit").startswith("All is well")
    assert openstack("accel audit -f value") == ""
    [appeared] = openstack.json(f"accel device history 5e:00.0@{node.name}")
    assert appeared["detail"].startswith("Xilinx U250 10ee:500")

    openstack(f"accel device disable {name} --tag fan --reason '{reason}'")
    for command in ("list --driver gpu", f"show {name}", f"history {name}"):
        assert max(map(len, openstack(f"accel device {command}").splitlines())) < 170
    assert reason in openstack("accel device list -f value -c reason")
    enabled = openstack("accel device enable --tagged fan")
    assert enabled == f"{name}: no longer disabled with the tag fan.\n"
