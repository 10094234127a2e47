"""What the gpu driver says of pools: links, fabrics and shapes."""

import ast
import inspect
import json
import lzma
import re
import shutil
import sys
import uuid
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock
from xml.etree import ElementTree

import pynvml as real
import pytest

from accel_drivers import ConfigError, commands
from accel_drivers.drivers.gpu import nvml_script
from accel_drivers.testing import check_contract, make_scanner, scan
from tests.drivers.helpers import by_address, offered, only, warnings
from tests.support import captures, gpu_hosts, nvml, nvml_host
from tests.support.processes import render_config

CHECKOUT = captures.OWN.parents[1]
POOL = "[gpu]\npool = true"
FIRST = "0000:18:00.0"
WHOLE = "CUSTOM_GPU_WHOLE"


def look(host, **options):
    return scan(host.tree, render_config({"gpu": host.config["gpu"] | options}), ["gpu"])


def totals(device):
    return {shape.resource_class.removeprefix("CUSTOM_"): shape.total for shape in device.shapes}


def create(host, parent, kind, number=1):
    file = host.tree.path / f"sys/bus/pci/devices/{parent}/mdev_supported_types/{kind}/create"
    nvml_host.write_attribute(file, str(uuid.UUID(int=number)))


def read_capture(name):
    return ElementTree.fromstring(
        lzma.decompress(captures.third_party(f"topology/{name}.xml.xz").read_bytes())
    )


def from_hwloc(tree, name):
    """A host with the capture's GPUs and NVSwitches, and its matrix of NVLinks."""
    topology, host = read_capture(name), gpu_hosts.GpuHost(tree, pool="true")
    ends = {}
    for function in topology.iterfind(".//object[@type='PCIDev']"):
        address, (kind, ids, *_) = function.get("pci_busid"), function.get("pci_type").split()
        if function.get("subtype") == "NVSwitch":
            tree.add_pci(address, ids.strip("[]"), kind)
            ends[f"PCIDev:{function.get('gp_index')}"] = (
                nvml.NVML_NVLINK_DEVICE_TYPE_SWITCH,
                address,
            )
        elif ids.startswith("[10de"):
            host.add(address, ids.strip("[]"))
            for child in function.iterfind("object[@type='OSDev']"):
                ends[f"OSDev:{child.get('gp_index')}"] = nvml.NVML_NVLINK_DEVICE_TYPE_GPU, address
    matrix = topology.find("distances2hetero[@name='NVLinkBandwidth']")
    names, values = (
        " ".join(each.text for each in matrix.iterfind(tag)).split()
        for tag in ("indexes", "u64values")
    )
    cpu = nvml.NVML_NVLINK_DEVICE_TYPE_IBMNPU, "0004:00:00.0"
    for row, one in enumerate(names):
        if one.startswith("OSDev"):
            speeds = zip(names, values[row * len(names) :], strict=False)
            links = [ends.get(far, cpu) for far, speed in speeds if int(speed) and far != one]
            host.cards[ends[one][1]].update(links=links)
    return host.record()


def test_pooling_is_opt_in_and_links_whole_gpus_by_model(tree):
    for bus, ids in enumerate(("10de:20b0", "10de:20b0", "1002:740f"), 1):
        tree.add_gpu(f"0000:0{bus}:00.0", ids, driver="vfio-pci")
    tree.add_vgpu_parent("0000:04:00.0", ids="10de:20b0", driver=None)
    tree.add_vfs(tree.add_gpu("0000:05:00.0", "8086:56c0"), 1)
    fixed = "\nvgpu_types = 0000:04:00.0=nvidia-222"
    plain, pooled = scan(tree, "[gpu]" + fixed).devices, scan(tree, POOL + fixed).devices
    assert [replace(device, link=None) for device in pooled] == list(plain)
    assert [d.link and (d.link.group, d.link.topology, d.link.size) for d in pooled] == [
        ("gpu_group_10de_20b0", "nearby", 2),
        ("gpu_group_10de_20b0", "nearby", 2),
        ("gpu_group_1002_740f", "nearby", 1),
        None,
        None,
    ]
    assert {(d.link.index, d.link.peers) for d in pooled[:3]} == {(None, None)}


def test_the_peers_of_an_amd_gpu_are_its_hive(tree):
    addresses = [f"0000:0{bus}:00.0" for bus in range(1, 6)]
    for address, hive in zip(addresses, (7, 9, 7, 7, None), strict=True):
        files = {"xgmi_hive_info/xgmi_hive_id": hive} if hive else {}
        tree.add_gpu(address, "1002:740f", driver="amdgpu", files=files)
    a, _, c, d, _ = addresses
    peers = [device.link.peers for device in scan(tree, POOL).devices]
    assert peers == [(c, d), (), (a, d), (a, c), ()]


def test_nvlink_pairs_on_power8_leave_the_cpu_out(tree):
    host = from_hwloc(tree, "power8gpudistances")
    a, b, c, d = (f"000{domain}:01:00.0" for domain in "23ab")
    tree.add_pci("0004:00:00.0", "1014:04ea", "0680")
    tree.bind(d, "vfio-pci")
    peers = {at: device.link.peers for at, device in by_address(look(host.record())).items()}
    assert peers == {a: (b,), b: (a,), c: (), d: None}


@pytest.mark.parametrize("switches_on_pci", [True, False])
def test_a_dgx_2_is_not_pooled(tree, switches_on_pci):
    host = from_hwloc(tree, "nvidiaDGX2")
    for switch in (
        () if switches_on_pci else {f for c in host.cards.values() for _, f in c["links"]}
    ):
        tree.remove(switch)
    devices = look(host).devices
    assert [(d.link, d.withheld, bool(d.board)) for d in devices] == [
        (None, None, switches_on_pci)
    ] * 16


@pytest.mark.parametrize(
    ("value", "pooled"),
    [
        (" True ", [1, 1, 1]),
        ("ON", [1, 1, 1]),
        ("no", [0, 0, 0]),
        ("", [0, 0, 0]),
        ("10DE:20B0, 10de:2330", [1, 1, 0]),
        ("1002 02:00.0", [0, 1, 1]),
        ("10de@*:01:*.*", [1, 0, 0]),
    ],
)
def test_pool_takes_selectors(tree, value, pooled):
    for bus, ids in enumerate(("10de:20b0", "10de:20b0", "1002:740f"), 1):
        tree.add_gpu(f"0000:0{bus}:00.0", ids, driver="vfio-pci")
    found = scan(tree, f"[gpu]\npool = {value}", ["gpu"])
    assert ([bool(device.link) for device in found.devices], warnings(found)) == (pooled, "")


@pytest.mark.parametrize(
    ("value", "said"),
    [("ture", "true or false"), ("true, 10de", "combined"), ("B200", "write 10de:2901")],
)
def test_a_malformed_pool_is_refused(value, said):
    with pytest.raises(ConfigError, match=rf"\[gpu\] pool: .*{said}"):
        make_scanner(f"[gpu]\npool = {value}", ["gpu"])


@pytest.mark.parametrize(
    ("name", "ids", "switches", "pair"),
    [("qx-h100", "10de:2330", 4, ["97", "a8"]), ("qx-b200", "10de:2901", 0, ["cb", "cc"])],
)
def test_a_fabrics_indices_are_its_module_ids(tree, name, ids, switches, pair):
    modules = {
        gpu.get("id")[4:].lower(): int(gpu.findtext(".//module_id"))
        for gpu in read_capture(name).iterfind("gpu")
    }
    host = gpu_hosts.hgx(tree, modules, ids=ids, switches=switches)
    devices = look(host).devices
    assert {d.address: d.link.index + 1 for d in devices} == modules
    assert [d.address[5:7] for d in devices if d.link.index in (0, 2)] == pair
    assert offered(look(host)) == list(modules)
    # Neither NVML nor a link shows a fabric now.
    for address in modules:
        tree.bind(address, "vfio-pci")
    assert [d.link for d in look(host).devices] == [replace(d.link, index=None) for d in devices]


def test_a_fabric_offers_the_listed_sets_whichever_are_active(tree):
    host = gpu_hosts.hgx(tree, partitions={1: [1, 2, 3, 4, 5, 6, 7, 8], 4: [2, 1], 9: [5]})
    tree.add_gpu("0000:f0:00.0")
    *devices, beside = look(host).devices
    assert {(d.link.size, d.link.sets) for d in devices} == {(8, ((0, 1), tuple(range(8)), (4,)))}
    assert {(d.driver_work, d.release_erases, d.board) for d in devices} == {(True, False, None)}
    assert (beside.link.topology, beside.driver_work) == ("nearby", False)
    host.fabric.update(active=[4])
    assert look(host).devices == (*devices, beside)


@pytest.mark.parametrize(
    ("state", "said"),
    [
        ({"mode": None}, "FABRIC_MODE=1, and fmpm exited with 247"),
        ({"mode": 0}, "FABRIC_MODE=1, and fmpm exited with 253"),
        ({"partitions": {}}, "lists no partitions"),
        ({"partitions": {0: [1, 2], 1: [2, 3]}}, "[1, 2] and [2, 3] overlap, and do not nest"),
        ({"partitions": {0: [0, 1]}}, "module IDs outside 1 to 64"),
        ({"partitions": {"0": "x"}}, "malformed"),
    ],
)
def test_a_fabric_without_usable_partitions_stays_a_pool_and_is_withheld(tree, state, said):
    host = gpu_hosts.hgx(tree)
    host.fabric.update(**state)
    devices = look(host).devices
    assert [(d.link.topology, d.link.sets) for d in devices] == [("listed", ())] * 8
    assert all(said in device.withheld for device in devices)


def test_a_card_with_a_doubtful_place_costs_only_itself(tree):
    host = gpu_hosts.hgx(tree, modules=(1, 1, 9, 4, 5, 6, 7, 8))
    reasons = [device.withheld for device in look(host).devices]
    assert all("also has the module ID 1" in reason for reason in reasons[:2])
    assert "no partition of Fabric Manager has its module ID, 9" in reasons[2]
    assert reasons[3:] == [None] * 5


def test_shapes_do_not_change_as_mdevs_come_and_go(tree):
    host = gpu_hosts.t4s(tree, 1)
    empty = only(look(host))
    assert totals(empty) == {"GPU_WHOLE": 1, "VGPU_T4_4Q": 4, "VGPU_T4_8Q": 2}
    assert len({shape.family for shape in empty.shapes}) == 3
    assert (empty.resource_class, empty.total, empty.link.group) == (
        WHOLE,
        1,
        "gpu_group_10de_1eb8",
    )
    assert (empty.driver_work, empty.release_erases, empty.unusable) == (True, False, None)
    assert empty.shapes[0].handles == empty.handles
    create(host, FIRST, "nvidia-233")
    assert only(look(host)) == replace(empty, instances={str(uuid.UUID(int=1)): FIRST})


def test_without_a_limit_a_type_is_sized_while_no_other_hides_it(tree):
    host = gpu_hosts.t4s(tree, 1)
    for description in tree.path.glob("sys/devices/*/*/mdev_supported_types/*/description"):
        description.unlink()
    create(host, FIRST, "nvidia-232")
    assert list(totals(only(look(host))).values()) == [1, 4, 2]
    assert list(totals(only(look(host, nvml_timeout=0))).values()) == [1, 4, 0]


def test_only_the_types_that_suit_the_mig_mode_are_listed(tree):
    host = gpu_hosts.a100s(tree, shapes="A100-10C+A100-1-5C+A100-1-5CME+nvidia-476")
    device = only(look(host))
    assert [(s.resource_class, s.total, s.family, s.size, s.starts) for s in device.shapes] == [
        ("CUSTOM_VGPU_A100_1_5C", 7, "mig", 1, tuple(range(7))),
        ("CUSTOM_VGPU_A100_1_5CME", 1, "mig", 1, tuple(range(7))),
        ("CUSTOM_VGPU_NVIDIA_476", 2, "mig", 4, (0, 4)),
    ]
    assert (device.unusable, len(device.shapes[0].handles)) == (None, 8)
    host.cards[FIRST].update(mig=[0, 0])
    device = only(look(host.record()))
    assert (totals(device), device.unusable) == ({"GPU_WHOLE": 1, "VGPU_A100_10C": 4}, None)


def test_a_card_that_cannot_be_sized_now_lists_its_shapes_with_no_total(tree):
    host = gpu_hosts.a100s(tree, mig=False, shapes="A100-10C")
    card = host.cards[FIRST]
    nvml_host.set_vfs(tree, card, False)
    device = only(look(host))
    assert (totals(device), device.unusable) == ({"GPU_WHOLE": 1, "VGPU_A100_10C": 0}, None)
    assert "sriov-manage -e" in device.warnings[-1]
    tree.bind(FIRST, "vfio-pci")
    device = only(look(host))
    assert (totals(device), device.defect) == ({"GPU_WHOLE": 0, "VGPU_A100_10C": 0}, None)
    assert "on vfio-pci" in device.in_use


def test_a_broken_nvml_leaves_the_whole_card_as_it_was_last_seen(tree):
    host = gpu_hosts.t4s(tree, 1)
    tree.record_answer("nvml-survey", '{"error": "Timeout"}')
    device = only(look(host))
    assert (list(totals(device).values()), device.unusable) == ([0, 4, 2], None)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda host: host.cards[FIRST].update(persistent=1), "persistence mode"),
        (lambda host: host.tree.set(FIRST, {"boot_vga": 1}), "boot display"),
    ],
)
def test_a_card_that_cannot_be_passed_through_still_serves_vgpus(tree, change, said):
    host = gpu_hosts.t4s(tree, 1)
    change(host)
    device = only(look(host.record()))
    assert (list(totals(device)), device.unusable) == (["VGPU_T4_4Q", "VGPU_T4_8Q"], None)
    assert said in device.warnings[-1]


@pytest.mark.parametrize(
    ("facts", "options", "said"),
    [
        ({}, {"shapes": "10de:20f1=A100-9C"}, "no vGPU type A100-9C; in [gpu] shapes, choose from"),
        ({}, {"vgpu_types": f"{FIRST}=A100-10C"}, "both [gpu] vgpu_types and [gpu] shapes"),
        ({}, {"nvml_timeout": 0}, "nvml_timeout is 0"),
        ({"mixed": True}, {}, "mixed-size mode"),
        ({"mig": [0, 1]}, {}, "MIG mode changes at its next reset"),
        ({"mig": [1, 1]}, {"shapes": "10de:20f1=A100-10C"}, "names no MIG-backed type"),
        ({"mig": [1, 1], "privileged": False}, {}, "Insufficient Permissions"),
        ({"types": [(471, "GRID A100-10C", 0, None)]}, {"shapes": "10de:20f1=A100-10C"}, "fits"),
    ],
)
def test_a_card_that_cannot_have_its_shapes_is_withheld_in_its_pool(tree, facts, options, said):
    host = gpu_hosts.a100s(tree, mig=False, vfs=2)
    host.cards[FIRST].update(**facts)
    device = only(look(host.record(), **options))
    assert said in device.withheld
    assert (device.link.group, device.resource_class) == ("gpu_group_10de_20f1", WHOLE)


def test_a_fabric_takes_no_shapes(tree):
    found = look(gpu_hosts.hgx(tree), shapes="10de:2330=H100-20C, 10de:1eb8=T4-4Q")
    assert ["behind NVSwitches" in d.withheld for d in found.devices if d.link.sets] == [True] * 8
    assert "10de:1eb8" not in warnings(found), "one file must serve hosts with other models too"


@pytest.mark.parametrize("text", ["T4-4Q", "10de=T4-4Q", "1002:740f=A", "10de:1eb8=T4-4Q+"])
def test_a_malformed_option_is_refused(text):
    with pytest.raises(ConfigError, match=r"\[gpu\] shapes: .* write it like 10de:1eb8=T4-4Q"):
        make_scanner(f"[gpu]\nshapes = {text}", ["gpu"])


def test_pools_keep_the_driver_contract(tree):
    host = gpu_hosts.hgx(tree, modules=(1, 2), switches=1)
    host.add("0000:f0:00.0", "10de:20f1", vfs=2, types=gpu_hosts.A100_TYPES[2:4], mig=[1, 1])
    host.record()
    scanner = make_scanner(f"{POOL}\nshapes = 10de:20f1=A100-1-5C+A100-2-10C", ["gpu"])
    assert len(offered(check_contract(scanner, tree, rounds=25))) == 3


def test_one_nvml_process_gives_a_scan_both_the_users_and_the_sizes(tree, monkeypatch):
    host = gpu_hosts.t4s(tree, 1)
    other = "0000:f0:00.0"
    host.add(other, "10de:2330", persistent=1)
    host.cards[FIRST].update(mixed=True)
    shutil.rmtree(tree.path / "accel-answers")
    monkeypatch.setenv("ACCEL_ROOT", str(tree.path))
    with gpu_hosts.stand_ins(), mock.patch.object(commands, "run", wraps=commands.run) as run:
        found = by_address(look(host))
    assert "mixed-size mode" in found[FIRST].withheld
    assert "persistence mode" in found[other].in_use
    assert run.call_count == 1


def test_a_survey_that_fails_leaves_the_health_facts(monkeypatch):
    # An nvidia-ml-py that is too old for the survey.
    old = SimpleNamespace(
        nvmlInit=lambda: None,
        nvmlDeviceGetHandleByPciBusId=lambda _: None,
        nvmlDeviceGetTotalEccErrors=lambda *_: 2,
        NVMLError=nvml.NVMLError,
    )
    monkeypatch.setitem(sys.modules, "pynvml", old)
    answer = nvml_script.read(FIRST, "--survey", FIRST)
    assert answer["facts"][FIRST]["ecc"] == 2
    assert "NVML_NVLINK_MAX_LINKS" in answer["survey"]["error"]


def test_a_release_of_nvidia_ml_py_that_breaks_pools_is_not_allowed_and_is_named(tree, monkeypatch):
    gpu_hosts.t4s(tree, 1)
    monkeypatch.setenv("ACCEL_ROOT", str(tree.path))
    monkeypatch.setitem(sys.modules, "pynvml", nvml)
    # The signature from 12.535.77 to 12.560.30.
    monkeypatch.setattr(nvml, "nvmlDeviceGetModuleId", lambda device, module: 0)
    error = nvml_script.read(FIRST, "--survey", FIRST)["survey"]["error"]
    nvml.nvmlShutdown()
    assert "install 12.570.86 or newer" in error
    assert "nvidia-ml-py>=12.570.86" in (CHECKOUT / "setup.cfg").read_text()


def test_nvidia_modprobe_is_told_to_leave_the_node_alone_before_it_gets_its_acl():
    lines = (CHECKOUT / "etc/systemd/sriov.conf").read_text().splitlines()
    create, keep, grant = [line for line in lines if line.startswith("ExecStartPre")][-3:]
    assert ("nvidia-modprobe" in create, "setfacl" in grant) == (True, True)
    assert f'"DeviceFileModify: 0" > {create.split()[-1]}' in keep


def test_a_card_whose_sizes_all_need_mig_says_that_it_is_off(tree):
    device = only(look(gpu_hosts.a100s(tree, mig=False, shapes="A100-1-5C")))
    assert (list(totals(device)), "at each boot" in device.warnings[-1]) == (["GPU_WHOLE"], True)


@pytest.mark.parametrize(
    ("profiles", "privileged", "units"),
    [((9, 14, 19, 20), True, 1), ((19, 19, 19, 9), True, 3), ((19, 19, 19, 9), False, 1)],
)
def test_a_fixed_mig_backed_type_has_a_unit_for_each_gpu_instance(
    tree, monkeypatch, profiles, privileged, units
):
    host = gpu_hosts.a100s(tree)
    card, place = host.cards[FIRST], {"start": 0, "size": 1, "mdev": None}
    instances = [{"id": n, "profile": each, **place} for n, each in enumerate(profiles, 1)]
    card.update(instances=instances, privileged=privileged)
    monkeypatch.setenv("ACCEL_ROOT", str(tree.path))
    nvml.nvmlInit()
    tree.record_answer("nvml", json.dumps({FIRST: nvml_script.probe(nvml, FIRST)}))
    nvml.nvmlShutdown()

    def device(driver="gpu", option="vgpu_types"):
        return only(scan(tree, f"[{driver}]\n{option} = {FIRST}=A100-1-5C", [driver]))

    assert (device().total, device().unusable, device("mdev", "types").total) == (units, None, 1)
    create(host, card.vfs[0].name, "nvidia-474")
    assert device().total == (units if privileged else 2)
    nvml_host.set_vfs(tree, card, True)
    assert "no free GPU instance" in device().withheld


def test_our_calls_and_the_stand_in_match_nvidia_ml_py():
    source = inspect.getsource(nvml_script)
    used = set(re.findall(r'(?:\bnvml\.|")((?:c_nvml|nvml[A-Z]|NVML[_E])\w+)', source))
    ours = {name for name in vars(nvml) if name.lower().startswith(("nvml", "c_nvml"))}
    assert all(hasattr(real, name) for name in used)
    assert used <= ours
    assert len(used) > 30
    for name in ours:
        mine, theirs = getattr(nvml, name), getattr(real, name)
        if inspect.isfunction(mine):
            required = inspect.signature(theirs).parameters.values()
            names = [each.name for each in required if each.default is each.empty]
            assert list(inspect.signature(mine).parameters) == names, name
        elif isinstance(mine, int) and not name.endswith(("_COUNT", "_MAX_LINKS")):
            assert mine == theirs, name

    # The stand-in's results have only fields that the real structures have.
    structures = (
        *(real.nvmlPciInfo_t, real.c_nvmlGpuInstanceInfo_t, real.c_nvmlMemory_t),
        *(real.c_nvmlGpuInstanceProfileInfo_v2_t, real.c_nvmlComputeInstanceProfileInfo_v2_t),
    )
    fields = [{name for name, _ in structure._fields_} for structure in structures]
    returns = (
        n.value for n in ast.walk(ast.parse(inspect.getsource(nvml))) if type(n) is ast.Return
    )
    results = [{k.arg for k in r.keywords} for r in returns if getattr(r, "keywords", None)]
    assert len(results) == len(fields)
    assert all(any(result <= each for each in fields) for result in results)
    assert nvml.c_nvmlGpuInstancePlacement_t._fields_ == (
        *real.c_nvmlGpuInstancePlacement_t._fields_,
    )
