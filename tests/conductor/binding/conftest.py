from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conductor.binding.support import (
    FPGA,
    FPGACONF,
    GPU,
    OTHER_FPGA,
    OTHER_GPU,
    THIRD_GPU,
    Api,
    Tool,
    glance_options,
)
from tests.support.processes import render_config


@pytest.fixture
def api(cloud):
    return Api(cloud.conf, cloud.database, cloud.operations, cloud.placement_client)


@pytest.fixture
def gpu_node(cloud):
    node = cloud.add_node()
    for address in (GPU, OTHER_GPU, THIRD_GPU):
        node.tree.add_gpu(address)
    node.sync()
    return node


@pytest.fixture
def neuron_node(cloud):
    """Makes a host with one group. Its `chips` are their addresses, in index order."""

    def make(family="inf1", count=4, **options):
        node = cloud.add_node()
        node.chips = node.tree.add_neuron(family, count, **options)
        node.keep_agent()
        node.sync()
        return node

    return make


@pytest.fixture
def background():
    with ThreadPoolExecutor(20) as pool:
        yield pool


@pytest.fixture
def fpgaconf(tmp_path, monkeypatch, background):
    tool = Tool(tmp_path / "bin", "fpgaconf", FPGACONF)
    monkeypatch.setenv("PATH", tool.search_path)
    yield tool
    tool.go_on()


@pytest.fixture
def fpga_node(cloud, glance, fpgaconf):
    sections = {"hardware": {"program_fpgas": True}, "glance": glance_options(glance)}
    node = cloud.add_node(config=render_config(sections))
    node.tree.add_fpga(FPGA)
    node.tree.add_fpga(OTHER_FPGA)
    node.keep_agent()
    node.sync()
    return node
