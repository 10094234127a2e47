"""The manual's queries join our metrics with series that have dcgm-exporter's labels."""

import json
import re

from accel_agent.conductor.telemetry import gauges
from tests.monitoring.support import gauge, program
from tests.support.api import THROUGH_NOVA
from tests.support.hosts import GPU_A, GPU_B, A, B
from tests.support.processes import CHECKOUT, Process
from tests.support.steps import node_with

MANUAL = (CHECKOUT / "docs/monitoring.md").read_text()


def labels(**values):
    return "{" + ",".join(f"{name}={json.dumps(value)}" for name, value in values.items()) + "}"


def test_a_cards_load_gets_its_instances_and_their_project(api, cloud, tmp_path):
    config = f"[gpu]\nvgpu_types = {A}=nvidia-222\n"
    node = node_with(cloud, lambda tree: (tree.add_vgpu_parent(A), tree.add_gpu(B)), config)
    asked = (GPU_A, 1), (GPU_A, 2), (GPU_B, 1)
    *sharers, owner = (api.boot(node, *each, headers=THROUGH_NOVA)[0] for each in asked)
    [info] = [g for g in gauges.read(cloud.database) if g.name == "accel_device_holder_info"]
    project = cloud.attachments()[0].project_id
    assert project
    assert gauge(cloud, "accel_project_units") == {(project, "VGPU"): 3, (project, "PGPU"): 1}
    assert gauge(cloud, "accel_largest_free_set") == {
        ("VGPU", "NVIDIA T4"): 1,
        ("PGPU", "NVIDIA T4"): 0,
    }

    series = {
        info.name + labels(instance=conductor, **dict(zip(info.labels, key, strict=True))): value
        for key, value in info.values.items()
        for conductor in ("first", "second")
    }
    card = {"gpu": "0", "UUID": "GPU-1", "device": "nvidia0"}
    on_host = card | {"pci_bus_id": "00000000:3B:00.0", "Hostname": node.name}
    in_guest = card | {"pci_bus_id": "00000000:00:05.0", "Hostname": "vm", "instance_uuid": owner}
    series["DCGM_FI_DEV_GPU_UTIL" + labels(**on_host)] = 40
    series["DCGM_FI_DEV_GPU_UTIL" + labels(**in_guest)] = 90

    whole, shared = re.findall(r"```promql\n(.*?)```", MANUAL, re.S)
    ours = {"host": node.name, "project_id": project}
    expected = {
        whole: [{"labels": labels(**in_guest, **ours), "value": 90}],
        shared: [
            {"labels": labels(pci_bus_id="00000000:3B:00.0", instance_uuid=i, **ours), "value": 40}
            for i in sharers
        ],
    }
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": str(n)} for name, n in series.items()],
        "promql_expr_test": [{"expr": query, "exp_samples": to} for query, to in expected.items()],
    }
    (file := tmp_path / "dcgm.yaml").write_text(json.dumps({"tests": [test]}))
    tested = Process([program("promtool"), "test", "rules", file], tmp_path / "test.log")
    assert "SUCCESS" in tested.check()
