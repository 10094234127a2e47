"""Which cleaner a device gets, and the shipped cleaners. CUDA is tests/support/libcuda.c."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from accel_drivers import Board, ConfigError
from accel_drivers.actions import Refused
from accel_drivers.drivers.gpu import GpuDriver, cuda
from accel_drivers.probes import Probe, Question
from accel_drivers.testing import FUNCTION_ID
from tests.hardware.fakes import gbs, xclbin
from tests.support.api import Api
from tests.support.fixtures import skip_if_missing
from tests.support.hosts import clean, holds
from tests.support.processes import CHECKOUT, find_program
from tests.support.steps import grants, node_with, settle

GPU, T4, FPGA = "0000:3b:00.0", "0000:5e:00.0", "0000:af:00.0"
RTX_4090, H100 = "10de:2684", "10de:2330"
CUDA = "gpu:10de=builtin:cuda-overwrite"
BLANK = "b" * 32
SECRET = 0x53


@pytest.fixture
def fleet(bench):
    bench.tree.add_gpu(GPU, RTX_4090, files={"reset": b""})
    bench.tree.add_gpu(T4, files={"reset": b""})
    bench.tree.add_fpga(FPGA)
    bench.tree.add_usb("2-1", "1a6e:089a")


def in_order(bench):
    """The 4090, the T4, the FPGA and the Edge TPU."""
    return sorted(bench.scan().devices, key=lambda device: device.key)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("gpu=a", "aa--"),
        ("10de:2684=a", "a---"),
        ("10de:2684=a\n  4090:*=b\n  fpga:1e81=c\n  144d=c", "a---"),
        ("GPU : 0x10DE:0x2684 = a", "a---"),
        ("10de:2684=a\n  gpu=b\n  8086=c", "abc-"),
        ("gpu = b\n  10de:2684 = a\n  fpga=c", "abc-"),
        ("gpu=b,\n  10de:2b85, 10de:2684=a", "ab--"),
        ('gpu=b\n  "[10de:2684] fpga=a #1"', "aba-"),
        ("10de@*:3b:*.*=a\n  fpga=c", "a-c-"),
        ("gpu:10de=b\nclean_command = pci:0000:3B:00.0=a\nclean_command = 10de=c", "ab--"),
        (f"gpu_{T4}=a\n  gpu_{FPGA}=b\n  fpga:10de=c", "-a--"),
        ("usb:0000:00:14.0-1=a\n  1002=b", "---a"),
        # The Edge TPU has these IDs only once its firmware is loaded.
        ("18d1:9302=a", "---a"),
    ],
)
def test_the_closest_entry_gives_a_device_its_command(bench, fleet, written, expected):
    bench.start(hardware={"clean_command": written})
    commands = map(bench.hardware._settings.command_for, devices := in_order(bench))
    assert "".join((*command, "-")[0] for command in commands) == expected
    assert [device.cleaning for device in devices] == [
        None if c == "-" else "erase" for c in expected
    ]
    assert [verdict.warnings for verdict in bench.scan().verdicts if verdict.warnings] == []


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        *(
            (f"{name}=a", f"names '{name}', which is not among .* and is not a selector")
            for name in ("gpus", "10de:268", "10de-2684", "gpu:rtx4090", "gpu:", "gpuu:10de")
        ),
        ("gpu=a\n  10de:268=b", "names '10de:268'"),
        ("gpu:4090=a", "'4090' would be read as a vendor's ID; .* write 10de:2684 or"),
        ("A100=a", "write 10de:20b0 or 10de:20b1"),
        ("gpu:2330=a", "write 10de:2330,"),
        ("10de:2684=a\n  0x10DE:2684=b", "given twice"),
        ("gpu=builtin:cuda", "no cleaner 'builtin:cuda' for gpu; .* are: builtin:cuda-overwrite$"),
        ("fpga=builtin:cuda-overwrite", "for fpga; .* are: builtin:load-image$"),
        ("gpu=builtin:cuda-overwrite 1GB", "takes no argument, or the most MiB"),
        ("fpga=builtin:load-image blank.gbs", "takes the absolute path"),
    ],
)
def test_a_misspelt_entry_stops_the_start(bench, written, reason):
    with pytest.raises(ConfigError, match=reason):
        bench.start(hardware={"clean_command": written})


def test_only_what_is_selected_is_run_on_and_reset(bench, fleet, tools):
    command = f"{RTX_4090}={tools.install('scrub', 'echo begun; echo did it; echo; echo x >&2')}"
    bench.start(hardware={"clean_command": command, "reset_drivers": " USB, gpu:10de:1eb8,"})
    assert [device.cleaning for device in in_order(bench)] == ["erase", "reset", None, "reset"]
    for index in range(3):
        released = (bench.binding(index=index),)
        bench.reconcile(bench.directive(index, cleaning="token", released=released))
    assert (tools.calls, bench.summaries) == ([f"scrub {GPU}"], ["did it", "", ""])
    resets = [(bench.tree.path / bench.tree.directory(a) / "reset").read_text() for a in (GPU, T4)]
    assert resets == ["", "1"]
    assert [error and "work is off" in error for *_, error in bench.reports] == [None, None, True]


def test_a_card_that_no_cleaner_selects_is_not_taken_for_erased(cloud, eraser):
    def add(tree):
        tree.add_gpu(GPU, RTX_4090)
        tree.add_gpu(T4, "10de:2204")

    node = node_with(cloud, add, f"[hardware]\nclean_command = {RTX_4090}={eraser.path}\n")
    for name in (f"gpu_{GPU}", f"gpu_{T4}"):
        node.delete(node.boot(name))
        settle(node)
    assert (eraser.runs, grants(node, f"gpu_{GPU}"), grants(node, f"gpu_{T4}")) == (1, True, False)
    assert clean(node, f"gpu_{T4}").refusal == "no_cleaner"


def test_a_command_that_is_not_installed_is_known_and_waited_for(bench, tools):
    bench.tree.add_gpu(GPU)
    bench.start(hardware={"clean_command": "gpu=scrub"})
    assert "install scrub on the agent's PATH" in bench.scan().devices[0].cleaning_obstacle
    (tools.directory / "scrub").touch()
    assert "make scrub executable" in bench.scan().devices[0].cleaning_obstacle
    bench.ask(bench.dirty())
    assert ("its cleaner scrub cannot run" in bench.waits_for(), bench.reports) == (True, [])
    tools.install("scrub", "")
    bench.wait_until_idle()
    assert [error for *_, error in bench.reports] == [None]


def test_the_lock_outlasts_a_program_that_closes_descriptors_as_sudo_does(bench, tools):
    bench.tree.add_gpu(GPU)
    done = tools.directory / "done"
    child = tools.install("child", f"cat || exit; until [ -e {done} ]; do sleep 0.02; done")
    starter = tools.directory / "starter.py"
    starter.write_text(f"import subprocess; subprocess.Popen(['{child}'], close_fds=True)")
    bench.start(hardware={"clean_command": f"gpu={sys.executable} {starter}"})
    try:
        bench.ask(bench.dirty())
        assert ("still runs" in bench.waits_for(), bench.reports) == (True, [])
    finally:
        done.touch()
    bench.wait_until_idle()
    assert [error for *_, error in bench.reports] == [None]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cuda")
    with skip_if_missing():
        command = [find_program("gcc", "gcc"), "-shared", "-fPIC", "-Wall", "-Werror", "-o"]
    library = directory / "libcuda.so.580.178.04"
    subprocess.run([*command, library, CHECKOUT / "tests/support/libcuda.c"], check=True)
    (directory / "libcuda.so.1").symlink_to(library)
    return directory


@pytest.fixture
def libcuda(compiled, tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(compiled))
    monkeypatch.setattr(cuda, "_LOADER_CACHE", tmp_path / "ld.so.cache")


def add_used_gpu(tree, ids=H100, total=81079, context=528, other=0, refused=0, stuck=0, fail="- 0"):
    """By default, the card has the sizes of a real H100."""
    tree.add_gpu(GPU, ids, driver="nvidia")
    tree.record_answer("nvml", json.dumps({GPU: {"memory": (total + 480) << 20}}))
    tree.write("cuda", f"{total} {context} {other} {refused} {stuck} {fail}")
    (tree.path / "vram").write_bytes(bytes([SECRET]) * (total // 2))


def test_cuda_overwrites_all_that_it_can_allocate(bench, libcuda):
    add_used_gpu(bench.tree)
    bench.start(hardware={"clean_command": CUDA})
    bench.reconcile(bench.dirty())
    assert bench.summaries == ["overwrote 80,550 of 81,559 MiB through CUDA"]
    assert (bench.tree.path / "vram").read_bytes() == bytes([SECRET]) * 264 + bytes(80550 // 2)


def test_cuda_opens_only_the_card_whose_uuid_a_probe_gave(bench, libcuda):
    class Probing(GpuDriver):
        def discover(self, machine):
            answer = machine.probe(Question(Probe(name="x", cards={GPU: ""}), lambda: {GPU: "U"}))
            for device in super().discover(machine):
                uuid = answer.texts.get(GPU, "")
                yield replace(device, attributes={**device.attributes, "uuid": uuid})

    add_used_gpu(bench.tree)
    bench.classes = {"gpu": Probing}
    bench.start(hardware={"clean_command": CUDA})
    bench.reconcile(bench.dirty())
    assert (bench.tree.path / "opened").read_text() == "U"


@pytest.mark.parametrize(
    ("card", "argument", "error"),
    [
        ({"other": 528}, "", "another process seems to have the card: 1,056 MiB are in use"),
        ({"total": 2000, "context": 60, "other": 200}, "", "at most 200 MiB may be left"),
        ({"refused": 4000}, "", "only 76,550 of 81,079 MiB were reached"),
        ({"fail": "cuMemAlloc_v2 2"}, "99999", "only 0 of 81,079 MiB were reached"),
        ({"stuck": 4}, "", "does not read back"),
        ({"total": 1000, "context": 60}, "", "CUDA sees only 1,000 of 1,480 MiB"),
        ({"fail": "cuInit 802"}, "", "cuInit gave CUDA error 802: Fabric Manager"),
        ({"fail": "cuDevicePrimaryCtxRetain 46"}, "", "another process has the card"),
        ({"fail": "cuMemAlloc_v2 999"}, "", "cuMemAlloc_v2 gave CUDA error 999"),
        ({"fail": "cuCtxSynchronize 214"}, "", "cuCtxSynchronize gave CUDA error 214"),
        ({"context": 1400}, "1500", None),
    ],
)
def test_cuda_fails_unless_it_has_reached_enough(bench, libcuda, card, argument, error):
    add_used_gpu(bench.tree, **card)
    bench.start(hardware={"clean_command": f"{CUDA} {argument}"})
    bench.reconcile(bench.dirty())
    [(*_, reported)] = bench.reports
    if error:
        assert reported.startswith("builtin:cuda-overwrite exited with 1: ")
        assert error in reported
    assert (reported is None, bool(bench.summaries[0])) == (not error, not error)


@pytest.mark.parametrize(
    ("card", "files", "reason"),
    [
        ({}, {"sys/module/nvidia/version": "580.178.04"}, None),
        ({}, {"sys/module/nvidia/version": "570.1"}, "not of the loaded driver's version 570.1"),
        ({}, {"dev/null": "", "dev/nvidiactl": ""}, "/dev/nvidia-uvm is absent .* cuda.conf"),
        ({"driver": "vfio-pci"}, {}, "the card is on vfio-pci"),
        ({"driver": "vfio-pci"}, {"dev/null": ""}, "vfio-pci .* /dev/nvidiactl is absent"),
        ({"ids": "1002:740f"}, {}, "not an NVIDIA GPU"),
    ],
)
def test_what_would_stop_cuda_is_known_beforehand(bench, libcuda, card, files, reason):
    bench.tree.add_gpu(GPU, **{"driver": "nvidia", **card})
    bench.tree.record_answer("nvml", "{}")
    for path, text in files.items():
        bench.tree.write(path, text)
    bench.start(hardware={"clean_command": "gpu = Builtin: CUDA_overwrite"})
    assert re.search(reason or "^None$", str(bench.scan().devices[0].cleaning_obstacle))


def test_cuda_refuses_mig_boards_vgpus_and_other_drivers_devices(bench, libcuda):
    add_used_gpu(bench.tree)
    bench.tree.add_vgpu_parent(T4)
    bench.tree.add_fpga(FPGA)
    bench.tree.record_answer("nvml", json.dumps({GPU: {"mig": 1}}))
    everything = {"clean_command": "gpu, 8086=builtin:cuda-overwrite"}
    bench.start(hardware=everything, gpu={"vgpu_types": f"{T4}=nvidia-222"})
    mig, vgpus, fpga = in_order(bench)
    assert "MIG is on" in mig.cleaning_obstacle
    assert "cannot reach a vGPU's memory" in vgpus.cleaning_obstacle
    assert "not for devices of the fpga driver" in fpga.cleaning_obstacle
    on_board = replace(mig, board=Board((GPU,), ("0000:c0:00.0",)))
    with pytest.raises(Refused, match="NVSwitches are left to guests"):
        cuda.CLEANERS["cuda-overwrite"].plan(bench.tree.path, on_board, "")


def test_libcuda_is_looked_for_in_the_loaders_cache(bench, libcuda, compiled, monkeypatch):
    add_used_gpu(bench.tree)
    bench.start(hardware={"clean_command": CUDA})
    monkeypatch.delenv("LD_LIBRARY_PATH")
    assert "the host has no libcuda.so.1" in bench.scan().devices[0].cleaning_obstacle
    cuda._LOADER_CACHE.write_bytes(f"glibc-ld.so.cache1.1\0{compiled}/libcuda.so.1\0".encode())
    assert bench.scan().devices[0].cleaning_obstacle is None


def test_a_gpu_is_offered_only_while_cuda_could_clean_it_and_history_has_the_amount(cloud, libcuda):
    def put_on(driver):
        node.tree.remove(GPU)
        node.tree.add_gpu(GPU, RTX_4090, driver=driver)
        settle(node)

    name, config = f"gpu_{GPU}", f"[hardware]\nclean_command = {CUDA}\n"
    node = node_with(cloud, lambda tree: add_used_gpu(tree, RTX_4090, 24084, 400), config)
    put_on("vfio-pci")
    assert (holds(node), grants(node, name)) == ({name: {"driver"}}, False)
    assert "the card is on vfio-pci" in clean(node, name).effect.note

    put_on("nvidia")
    instance = node.boot(name)
    put_on("vfio-pci")
    assert holds(node) == {name: {"dirty"}}
    put_on("nvidia")
    node.delete(instance)
    settle(node)
    assert grants(node, name)
    history = Api(cloud).get(f"/accel/devices/{name}@{node.name}/history")["history"]
    details = [entry["detail"] for entry in history if entry["event"] == "cleaned"]
    assert details == ["overwrote 23,684 of 24,564 MiB through CUDA"]


@pytest.mark.parametrize(("add", "image"), [("add_fpga", gbs), ("add_alveo", xclbin)])
def test_an_fpga_is_cleaned_with_the_operators_image(bench, tools, tmp_path, add, image):
    getattr(bench.tree, add)(FPGA)
    (file := tmp_path / "a blank").write_bytes(image(BLANK))
    bench.start(hardware={"clean_command": f"fpga=builtin:load-image '{file}'"})
    for token in ("first", "although the card shows the image's function"):
        bench.reconcile(bench.dirty(token))
    assert (bench.scan().devices[0].attributes["function_id"], len(tools.calls)) == (BLANK, 2)
    assert bench.summaries == [f"loaded {file}, with the function {BLANK}"] * 2


def test_an_fpga_that_does_not_take_the_image_is_not_clean(bench, tools, tmp_path):
    bench.tree.add_fpga(FPGA)
    (file := tmp_path / "blank").write_bytes(gbs(BLANK))
    tools.install("fpgaconf", "")
    bench.start(hardware={"clean_command": f"fpga=builtin:load-image {file}"})
    bench.reconcile(bench.dirty())
    assert f"the card holds the function {FUNCTION_ID}" in bench.reports[0][2]


def test_an_image_that_could_not_be_loaded_is_known_beforehand(bench, tools, tmp_path):
    def obstacle():
        return bench.scan().devices[0].cleaning_obstacle

    bench.tree.add_fpga(FPGA)
    bench.start(hardware={"clean_command": f"fpga=builtin:load-image {tmp_path}/blank"})
    assert "there is no such file" in obstacle()
    (tmp_path / "blank").write_bytes(gbs(BLANK, "1" * 32))
    assert "it is built for interface 1111" in obstacle()
    (tmp_path / "blank").write_bytes(gbs(BLANK))
    assert obstacle() is None
    (tools.directory / "fpgaconf").unlink()
    assert "install fpgaconf" in obstacle()
