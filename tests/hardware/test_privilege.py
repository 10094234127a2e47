"""The settings, the checks of the privileged functions, and the helper's start.

Nothing here reaches this machine's devices. tests/vm has the helper at work on a real kernel's.
"""

import os
import sys
from pathlib import Path
from uuid import uuid4

import msgspec
import pytest
from oslo_privsep import capabilities

from accel_agent.common.errors import Conflict, Invalid, NotFound
from accel_agent.hardware.manager import Hardware
from accel_agent.hardware.privileged import operations
from accel_agent.hardware.privileged.clean_order import Clean
from accel_agent.hardware.privileged.operations import CallHook, CreateMdev, Precheck, RemoveMdev
from accel_agent.hardware.privileged.orders import LocalWriter, Order
from accel_agent.hardware.privileged.program_order import Program
from accel_agent.hardware.settings import read_settings
from accel_agent.rpc.messages import Binding
from accel_drivers import ConfigError, Handle
from accel_drivers.testing import FUNCTION_ID, INTERFACE_ID, make_scanner, scan
from tests.hardware import acme
from tests.hardware.fakes import gbs
from tests.support.processes import CHECKOUT, Process

VGPU, FPGA, DISK = "0000:3b:00.0", "0000:5e:00.0", "0000:af:00.0"
UUID = "0f0f0f0f-0000-4000-8000-000000000000"
EVERYTHING = {
    "hardware": {
        "manage_mdevs": True,
        "program_fpgas": True,
        "reset_drivers": "gpu",
        "driver_work": "gpu",
    },
    "glance": {"auth_type": "none"},
}
START = """
import sys
from accel_agent.config import loading
from accel_agent.hardware import manager as work
from accel_agent.hardware.privileged import launcher as helper
conf = loading.parse(loading.new_conf(), sys.argv[1:])
"""


@pytest.fixture
def writer_for(bench, tools):
    """Checks afterwards that nothing was written or run."""
    bench.tree.add_vgpu_parent(VGPU, files={"reset": b""})
    bench.tree.add_fpga(FPGA, files={"reset": b""})
    bench.tree.add_pci(DISK, "144d:a808", "010802", files={"reset": b""})
    scanner = make_scanner(f"[gpu]\nvgpu_types = {VGPU}=nvidia-222")

    def writer_for(sections):
        return LocalWriter(
            read_settings(bench.read_config(**sections)), bench.tree.path, lambda: scanner
        )

    yield writer_for
    files = [*bench.tree.path.rglob("reset"), *bench.tree.path.rglob("create")]
    assert [file.read_bytes() for file in files] == [b""] * 4
    assert tools.calls == []


def run_python(bench, code, **sections):
    bench.read_config(**sections)
    option = f"--config-file={bench.directory}/accel.conf"
    command = [sys.executable, "-c", START + code, option]
    return Process(command, bench.directory / "python.log").check().strip()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"reset_drivers": "gpus"}, "'gpus', which is not among"),
        ({"driver_work": "nvm"}, "'nvm', which is not among"),
        ({"clean_command": "/bin/true"}, "is not `devices=command`"),
        ({"clean_command": "gpu=scrub 'all"}, "No closing quotation"),
        ({"clean_command": "gpu=a\nclean_command = GPU = b"}, "twice for 'gpu'"),
        ({"manage_mdevs": "perhaps"}, "manage_mdevs"),
        ({"program_fpgas": True}, r"\[glance\]"),
        ({"libvirt_uri": "test:///default"}, r"accel-agent\[libvirt\]"),
    ],
)
def test_bad_settings_stop_the_start(bench, monkeypatch, options, reason):
    monkeypatch.setitem(sys.modules, "libvirt", None)
    with pytest.raises(ConfigError, match=reason):
        bench.start(hardware=options)


@pytest.mark.parametrize(
    "order",
    [
        CreateMdev("gpu", f"pci:{VGPU}", VGPU, "nvidia-222", UUID),
        RemoveMdev("gpu", f"pci:{VGPU}", UUID),
        Program("fpga", f"pci:{FPGA}", "/image", None, 9),
        CallHook("gpu", "prepare", {f"pci:{VGPU}": []}, 9),
        CallHook("gpu", "release", {f"pci:{VGPU}": []}, 9),
        Precheck("gpu", [f"pci:{VGPU}"]),
    ],
)
def test_each_function_is_off_by_default(writer_for, order):
    with pytest.raises(Conflict, match="this work is off"):
        writer_for({}).carry_out(order)


@pytest.mark.parametrize(
    ("order", "error"),
    [
        (CreateMdev("gpu", f"pci:{VGPU}", VGPU, "nvidia-222", f"{UUID}\n"), Invalid),
        (CreateMdev("gpu", f"pci:{VGPU}", VGPU, "nvidia-999", UUID), Invalid),
        (CreateMdev("gpu", f"pci:{VGPU}", f"../devices/{VGPU}", "nvidia-222", UUID), Invalid),
        (RemoveMdev("gpu", f"pci:{VGPU}", f"../{DISK}"), Invalid),
        (Clean("gpu", {f"pci:{DISK}": []}), NotFound),
        (Clean("gpu", {f"pci:{FPGA}": []}), NotFound),
        (CallHook("gpu", "prepare", {f"pci:{VGPU}": []}, 9), Invalid),
        (Program("gpu", f"pci:{VGPU}", "/image", None, 9), Invalid),
        (Program("fpga", f"pci:{FPGA}", "--force", None, 9), Invalid),
    ],
)
def test_arguments_are_checked_against_the_writers_own_scan(writer_for, order, error):
    with pytest.raises(error):
        writer_for(EVERYTHING).carry_out(order)


UNIT = Binding(instance_uuid="i", handle=Handle("MDEV", VGPU, "t"), handle_uuid=UUID, start=2)
ORDERS = [
    CreateMdev("gpu", "key", VGPU, "t", UUID),
    RemoveMdev("gpu", "key", UUID),
    Program("fpga", "key", "/image", None, 9),
    CallHook("gpu", "release", {"key": [UNIT]}, 9),
    Clean("gpu", {"key": [UNIT]}),
    Precheck("nvme", ["key"]),
]


def test_every_order_reaches_the_helper_as_it_was_given():
    assert {type(order) for order in ORDERS} == set(Order.__subclasses__())
    assert [operations.decode(msgspec.json.encode(order)) for order in ORDERS] == ORDERS


@pytest.mark.parametrize(
    "change",
    [{"type": "Order"}, {"method": "discover"}, {"tool_privilege": "all"}, {"uses": ["key"]}],
)
def test_the_helper_takes_nothing_but_an_order(change):
    fields = msgspec.to_builtins(CallHook("gpu", "release", {"key": [UNIT]}, 9))
    with pytest.raises(Invalid, match="malformed order"):
        operations.decode(msgspec.json.encode(fields | change))


def test_an_image_must_be_a_plain_file_of_the_agents(writer_for, tmp_path, monkeypatch):
    writer, image = writer_for(EVERYTHING), tmp_path / "image"
    image.write_bytes(gbs(FUNCTION_ID))
    (tmp_path / "link").symlink_to(image)
    os.mkfifo(tmp_path / "pipe")
    for name in ("link", "pipe"):
        with pytest.raises(Invalid, match=name):
            writer.carry_out(Program("fpga", f"pci:{FPGA}", str(tmp_path / name), None, 9))
    monkeypatch.setattr(os, "geteuid", lambda: image.stat().st_uid + 1)
    with pytest.raises(Invalid, match="not a file of the agent's own"):
        writer.carry_out(Program("fpga", f"pci:{FPGA}", str(image), None, 9))


def test_this_machine_is_written_only_through_the_helper(bench):
    conf = bench.read_config(hardware={"manage_mdevs": True})
    with pytest.raises(ConfigError, match="only the service accel-agent"):
        Hardware(conf, Path("/"), dict, bench, print)


def test_by_default_neither_privsep_nor_libvirt_is_loaded(bench):
    code = """
helper.start(conf)
work.Hardware(conf, conf.agent.root, None, None, print)
print({"oslo_privsep", "libvirt"} & sys.modules.keys())
"""
    assert run_python(bench, code, agent={"root": "/"}) == "set()"


def test_missing_privilege_names_the_drop_in(bench):
    code = """
from accel_agent.hardware.privileged import helper_process as privileged
privileged.drop_capabilities()
try:
    helper.start(conf)
except helper.ConfigError as error:
    print(error)
"""
    output = run_python(bench, code, agent={"root": "/"}, hardware={"manage_mdevs": True})
    assert "etc/systemd/hardware.conf" in output


@pytest.mark.skipif(
    capabilities.CAP_DAC_OVERRIDE not in capabilities.get_caps()[1],
    reason="the helper needs CAP_DAC_OVERRIDE",
)
def test_a_card_is_programmed_through_the_real_helper(bench, tools, glance):
    bench.tree.add_fpga(FPGA)
    function = uuid4().hex
    good, broken = (glance.add_image(gbs(each)) for each in (function, "b" * 32))
    misfit = glance.add_image(gbs(function, "1" * 32))
    loader = (tools.directory / "fpgaconf").rename(tools.directory / "load")
    tools.install(
        "fpgaconf",
        f"""grep -E "^(Cap|NoNewPrivs)" /proc/self/status > {tools.directory}/status
        grep -q bbbbbbbb "$9" && echo it caught fire && exit 5
        exec {loader} "$@"
        """,
    )
    code = f"""
import subprocess, time
from oslo_privsep import capabilities
from accel_agent.hardware import fpga
from accel_agent.hardware.privileged import helper_process as privileged
settings = work.read_settings(conf)
privileged.start(conf, settings)
print("left with", capabilities.get_caps())
print(*subprocess.check_output(["grep", "CapPrm", "/proc/self/status"], text=True).split())
[device] = work.Scanner(conf, ["fpga"]).scan(conf.agent.root).devices
for image in {[misfit, broken, good]}:
    wanted = fpga.Programming(token="", bitstream_id=image)
    try:
        fpga.program(work.Images(conf, settings), privileged, device, wanted, time.monotonic() + 99)
    except Exception as error:
        print(type(error).__name__, error)
"""
    glance_options = {"auth_type": "admin_token", "token": "admin", "endpoint": glance.url}
    output = run_python(bench, code, hardware={"program_fpgas": True}, glance=glance_options)

    assert output.splitlines() == [
        "left with ([], [], [])",
        "CapPrm: 0000000000000000",
        f"Invalid the image {misfit} cannot be loaded into fpga_{FPGA}: it is built for "
        f"interface {'1' * 32}, and the card has {INTERFACE_ID}",
        f"HardwareFailed programming fpga_{FPGA} failed: fpgaconf exited with 5: it caught fire",
    ]
    assert scan(bench.tree).devices[0].attributes["function_id"] == function
    # Unless it is prevented, a program that root runs gets all of root's capabilities.
    status = dict(map(str.split, (tools.directory / "status").read_text().splitlines()))
    if capabilities.CAP_SETPCAP not in capabilities.get_caps()[1]:
        del status["CapBnd:"]
    assert status.pop("NoNewPrivs:") == "1"
    assert {int(mask, 16) for mask in status.values()} == {1 << capabilities.CAP_DAC_OVERRIDE}


@pytest.mark.skipif(
    not {capabilities.CAP_DAC_OVERRIDE, capabilities.CAP_SYS_ADMIN}
    <= {*capabilities.get_caps()[1]},
    reason="needs CAP_DAC_OVERRIDE and CAP_SYS_ADMIN",
)
@pytest.mark.parametrize(
    ("granted", "options", "kept"),
    [
        ([1, 21], {"driver_work": "acme"}, [1, 21]),
        ([1], {"driver_work": "acme"}, [1]),
        ([1, 21], {}, [1]),
    ],
)
def test_hooks_get_sys_admin_only_if_it_is_granted_and_wanted(bench, tools, granted, options, kept):
    """1 is CAP_DAC_OVERRIDE, and 21 CAP_SYS_ADMIN."""
    bench.classes = {"acme": acme.AcmeDriver}
    bench.tree.add_gpu(VGPU)
    acme.add_chip(bench.tree, "a")
    scrub = tools.install("scrub", f"grep CapAmb /proc/self/status > {tools.directory}/ambient")
    acme.script(bench.tree, "a", "release", f"run {scrub}")
    code = f"""
from oslo_privsep import capabilities
from accel_agent.hardware.privileged import helper_process as privileged
sys.path.append("{CHECKOUT}")
from tests.hardware.acme import AcmeDriver
capabilities.drop_all_caps_except({granted}, {granted}, [])
scanner = work.Scanner(conf, ["gpu", "acme"], classes=dict(acme=AcmeDriver))
privileged._scanner = lambda conf: scanner
privileged.start(conf, work.read_settings(conf))
gpu, chip = scanner.scan(conf.agent.root).devices
device = chip if conf.hardware.driver_work else gpu
from accel_agent.rpc.messages import Binding
from accel_agent.hardware.privileged.clean_order import Clean
unit = Binding(instance_uuid="i", handle=device.handles[0], handle_uuid="h")
print(privileged.carry_out(Clean(device.driver, {{device.key: [unit]}}))[0])
"""
    assert run_python(bench, code, hardware={"clean_command": f"gpu={scrub}", **options}) == "{}"
    ambient = (tools.directory / "ambient").read_text().split()[1]
    assert int(ambient, 16) == sum(1 << capability for capability in kept)
