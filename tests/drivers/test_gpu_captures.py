"""A real H100 and a real H200, against what nvidia-smi said of them."""

import json
import re

import pynvml
import pytest

from accel_drivers.drivers.gpu import nvml_script
from accel_drivers.model import each_reason
from accel_drivers.testing import scan
from tests.drivers.helpers import only
from tests.support import captures, gpu_hosts, libnvml, nvml

ADDRESS = "0000:00:06.0"
H200 = json.loads((captures.OWN / "gpu/h200-nvml.json").read_text())


@pytest.mark.parametrize(
    ("name", "product", "mib"),
    [("h100", "2330", "81559"), ("h100-pool", "2330", "81559"), ("h200", "2335", "143771")],
)
def test_a_real_gpu(tmp_path, name, product, mib):
    gpu = only(scan(captures.unpack(f"gpu/{name}", tmp_path)))
    assert (gpu.address, gpu.identity) == (ADDRESS, f"10de:{product}")
    assert (gpu.attributes["memory_mib"], gpu.keeps_data, gpu.health.state) == (mib, False, "ok")
    assert gpu.error_counts == {"uncorrected ECC error": 0, "uncorrectable row remapping": 0}
    iommu, persistence = each_reason(gpu.unusable)
    assert ("IOMMU" in iommu, "persistence" in persistence) == (True, True)
    assert "IOMMU" not in " ".join(gpu.warnings)


def test_a_real_h100_in_a_pool(tmp_path):
    root = captures.unpack("gpu/h100-pool", tmp_path)
    link = only(scan(root, "[gpu]\npool = true")).link
    assert (link.group, link.topology, link.peers) == ("gpu_group_10de_2330", "nearby", ())
    sized = only(scan(root, "[gpu]\nshapes = 10de:2330=H100-20C"))
    said = " ".join((sized.unusable, *sized.warnings))
    assert sized.resource_class == "CUSTOM_GPU_WHOLE"
    assert [said.count(words) for words in ("no IOMMU", "persistence", "vGPU host")] == [1, 1, 1]


@pytest.fixture
def h200(tree, monkeypatch):
    """The stand-in, set up as the captured card was."""
    memory = H200["nvmlDeviceGetMemoryInfo"]["total"]
    facts = {"hopper": True, "mig": [0, 0], "module": 8, "persistent": 1, "memory": memory}
    gpu_hosts.GpuHost(tree).add(ADDRESS, "10de:2335", **facts)
    monkeypatch.setenv("ACCEL_ROOT", str(tree.path))
    yield
    nvml.nvmlShutdown()


def stand_ins_answer(name, argument):
    card = nvml.nvmlDeviceGetHandleByPciBusId(f"0000{ADDRESS}")
    function = getattr(nvml, name)
    if argument == "absent":
        return function("00000000:FF:00.0")
    if argument == "each profile":
        return nvml_script._instances(nvml, card)
    numbers = json.loads(f"[{argument}]")
    if name.endswith("Placements"):
        places = nvml_script._places(nvml, card, *numbers)
        return [{"start": each.start, "size": each.size} for each in places]
    return function(card, *numbers)


@pytest.mark.usefixtures("h200")
def test_the_stand_in_answers_as_the_h200_did():
    nvml.nvmlInit()
    calls = {key: re.fullmatch(r"(\w+)\(?(.*?)\)?", key).groups() for key in H200}
    calls = {key: call for key, call in calls.items() if hasattr(nvml, call[0])}
    assert len(calls) > 55
    for key, call in calls.items():
        expected = H200[key]
        try:
            answer = stand_ins_answer(*call)
        except nvml.NVMLError as error:
            answer = {"error": error.value, "text": str(error)}
        if hasattr(answer, "__dict__"):
            answer, expected = vars(answer), {name: expected.get(name) for name in vars(answer)}
        assert json.loads(json.dumps(answer)) == expected, key


@pytest.mark.usefixtures("h200")
def test_the_script_reads_the_stand_in_below_nvidia_ml_py_as_it_read_the_real_card(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(pynvml, "nvmlLib", None)
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
    libnvml.install(pynvml)
    answer = nvml_script.read(ADDRESS, "--survey", ADDRESS)

    def recorded(capture, name):
        root = captures.unpack(f"gpu/{capture}", tmp_path / capture)
        return json.loads((root / "accel-answers" / name).read_text())

    masked = {"uuid": None, "serial": None}
    assert answer["facts"][ADDRESS] | masked == recorded("h200", "nvml")[ADDRESS] | masked
    assert answer["survey"] == recorded("h100-pool", "nvml-survey")
