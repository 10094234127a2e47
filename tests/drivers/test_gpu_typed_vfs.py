"""What the gpu driver says of cards with vendor-specific VFIO, and how it writes a VF's type."""

import errno
import json

import pytest

from accel_drivers import ConfigError, Sysfs, actions
from accel_drivers.actions import NotReady, Refused
from accel_drivers.drivers.gpu import host_tools, vendor_vfio
from accel_drivers.drivers.gpu.host_tools import Failed
from accel_drivers.model import Handle
from accel_drivers.pci import Function
from accel_drivers.testing import check_contract, make_scanner, scan
from tests.drivers.helpers import by_address, only, skipped
from tests.support import gpu_hosts, nvml_host
from tests.support.processes import render_config

PF = "0000:18:00.0"
VFS = [f"0000:18:00.{number}" for number in range(4, 8)]


@pytest.fixture
def host(tree, monkeypatch):
    monkeypatch.setattr(actions, "write_attribute", nvml_host.write_attribute)
    return gpu_hosts.l40s(tree)


def look(host, **options):
    return scan(host.tree, render_config({"gpu": host.config["gpu"] | options}), ["gpu"])


@pytest.mark.parametrize("name", ["L40S-24Q", "l40s_24q", "NVIDIA L40S-24Q", "NVIDIA-1150", "1150"])
def test_a_card_is_offered_as_one_with_mdevs_is(host, tree, name):
    tree.add_vgpu_parent("0000:28:00.0", "nvidia-1150", 2, name="NVIDIA L40S-24Q", ids="10de:26b9")
    found = look(host, vgpu_types=f"{PF}={name}, 10de:26b9=L40S-24Q")
    typed, mediated = found.devices
    for field in ("resource_class", "traits", "total", "keeps_data", "unusable", "companions"):
        assert getattr(typed, field) == getattr(mediated, field)
    assert typed.handles == tuple(Handle("PCI", vf, "nvidia-1150", managed=False) for vf in VFS)
    assert (typed.total, typed.driver_work, typed.handles[0].whole_card) == (2, True, False)


def test_the_contract_holds(host):
    check_contract(
        make_scanner(render_config({"gpu": host.config["gpu"]}), ["gpu"]), host.tree, rounds=5
    )


@pytest.mark.parametrize(
    ("options", "typed", "total", "said"),
    [
        ({"vgpu_capacity": " l40s-24q = 1 "}, [], 1, None),
        ({"vgpu_capacity": "L40S-24Q=4"}, [], 2, None),
        ({"nvml_timeout": 0, "vgpu_capacity": "nvidia-1150=2"}, [1150], 2, None),
        ({"nvml_timeout": 0, "vgpu_capacity": "L40S-24Q=9"}, [], 4, None),
        ({"nvml_timeout": 0, "vgpu_capacity": "L40S-48Q=1"}, [], 1, "set [gpu] vgpu_capacity"),
        ({"nvml_timeout": 0, "vgpu_capacity": "L40S-24Q=2"}, [1150] * 2, 2, "empty the card"),
        ({}, [1150] * 2, 2, None),
        ({}, [1151], 2, "no room for nvidia-1150: it holds vGPUs of nvidia-1151"),
        (
            {"vgpu_types": f"{PF}=L40S-5Q"},
            [1150],
            1,
            "one of nvidia-1149, nvidia-1150, nvidia-1151",
        ),
        ({"exclude": ",".join(VFS[1:])}, [], 1, None),
    ],
)
def test_the_count_is_nvmls_or_the_operators(host, options, typed, total, said):
    for vf, number in zip(VFS, typed, strict=False):
        nvml_host.set_type(host.tree, vf, number)
    card = only(look(host, **options))
    assert (card.total, list(card.instances)) == (total, VFS[: len(typed)])
    assert said in card.unusable if said else card.unusable is None


@pytest.mark.parametrize(
    "text", ["4", "A=0", "A=four", "A=-1", "A=1000", "A=1, a=2", "7=1 nvidia-7=2"]
)
def test_a_malformed_capacity_is_refused(text):
    with pytest.raises(ConfigError, match=r"\[gpu\] vgpu_capacity: "):
        make_scanner(f"[gpu]\nvgpu_capacity = {text}", ["gpu"])


@pytest.mark.parametrize("options", [{}, {"vgpu_types": "", "shapes": "10de:26b9=L40S-24Q"}])
def test_a_vf_that_left_the_driver_is_withheld_with_its_remedy(host, options):
    remedy = f"sriov-manage -d {PF}"
    nvml_host.unbind_vf(host.tree, host.cards[PF], VFS[0])
    found = look(host, **options)
    card = only(found)
    handles = card.shapes[-1].handles if options else card.handles
    assert ([handle.address for handle in handles], card.unusable) == (VFS[1:], None)
    assert remedy in skipped(found)[VFS[0]]
    assert remedy in card.warnings[-1]
    for vf in VFS[1:]:
        nvml_host.unbind_vf(host.tree, host.cards[PF], vf)
    assert remedy in only(look(host, **options)).withheld


def test_mixed_sizes_and_a_shared_iommu_group_withhold_the_card(host, tree):
    host.cards[PF].update(mixed=True)
    group = (tree.path / tree.directory(VFS[2]) / "iommu_group").resolve()
    tree.link(group / "devices" / VFS[3], tree.directory(VFS[3]))
    reasons = only(look(host.record())).withheld
    assert "mixed-size mode" in reasons
    assert f"with {VFS[3]}; a group goes to one guest" in reasons


def test_a_card_whose_vgpu_manager_is_not_running_is_withheld(host, tree):
    for vf in VFS:
        (tree.path / tree.directory(vf) / "nvidia/creatable_vgpu_types").unlink()
    assert "start nvidia-vgpu-mgr" in only(look(host)).withheld


def test_a_fixed_mig_backed_type_has_a_unit_for_each_gpu_instance(tree):
    host = gpu_hosts.a100s(tree, vfs=4, vendor_vfio=True)
    host.config["gpu"] = {"vgpu_types": f"{PF}=A100-1-5C"}
    assert "nvidia-smi mig -cgi" in only(look(host)).withheld
    host.cards[PF].update(instances=[{"id": n, "profile": 19, "mdev": None} for n in (1, 2, 3)])
    tree.record_answer("nvml", json.dumps({PF: {"mig": 1, "instances for nvidia-474": 3}}))
    nvml_host.set_type(tree, VFS[0], 474)
    card = only(look(host))
    assert (card.total, card.unusable) == (3, None)


def test_no_type_is_written_during_a_scan(host, tree, monkeypatch):
    def creatable_types(vfs, read=vendor_vfio.creatable_types):
        with pytest.raises(NotReady), host_tools.sole_lock(tree.path):
            nvml_host.set_type(tree, VFS[0], 1151)
        return read(vfs)

    monkeypatch.setattr(host_tools, "_TOOL_SECONDS", 0)
    monkeypatch.setattr(vendor_vfio, "creatable_types", creatable_types)
    assert only(look(host)).unusable is None


def test_a_vf_with_an_alias_stays_the_operators_beside_a_fixed_type(host, tree):
    nvml_host.set_type(tree, VFS[0], 1150)
    tree.set(VFS[0], {"modalias": "pci:v000010DEd000026B9sv000010DEsd00001890bc03sc02i00"})
    alias = "alias vfio_pci:v000010DEd000026B9sv*sd00001890bc*sc*i* nvidia"
    tree.write("lib/modules/6.8.0/modules.alias", alias)
    found = by_address(look(host, include=f"10de, {VFS[0]}, {VFS[1]}"))
    own, card = found[VFS[0]], found[PF]
    assert (own.handles, own.unusable, own.driver_work) == ((Handle("PCI", VFS[0]),), None, False)
    assert "CUSTOM_NVIDIA_26B9_TYPE_1150" in own.traits
    assert ([h.address for h in card.handles], list(card.instances)) == (VFS[2:], VFS[:1])


@pytest.mark.parametrize(
    ("before", "kind", "said"),
    [
        ({VFS[1]: 1151}, "nvidia-1150", "does not fit"),
        ({}, "nvidia-7", "no such type"),
        ({VFS[0]: 1150}, "nvidia-1150", "another tool"),
    ],
    ids=["EIO", "EINVAL", "EPERM"],
)
def test_a_refused_type_changes_nothing(host, tree, before, kind, said):
    for vf, number in before.items():
        nvml_host.set_type(tree, vf, number)
    with pytest.raises(Refused, match=said):
        vendor_vfio.create(Function(Sysfs(tree.path), VFS[0]), kind)
    assert host.typed_vfs == before


def test_each_write_is_read_back(host, tree, monkeypatch):
    vf = Function(Sysfs(tree.path), VFS[0])
    vendor_vfio.create(vf, "nvidia-1150")
    host.cards[PF].update(running=[vf.address])
    with pytest.raises(NotReady):
        vendor_vfio.remove(vf, "nvidia-1150")
    host.cards[PF].update(running=[], write_error=errno.EIO)
    with pytest.raises(Failed, match="Input/output"):
        vendor_vfio.remove(vf, "nvidia-1150")

    monkeypatch.setattr(actions, "write_attribute", lambda *_: None)
    with pytest.raises(Failed, match="the driver kept it"):
        vendor_vfio.remove(vf, "nvidia-1150")
    with pytest.raises(Refused, match="did not keep it"):
        vendor_vfio.create(Function(vf.sysfs, VFS[1]), "nvidia-1150")
