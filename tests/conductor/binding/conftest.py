from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.constants import FPGA, GPU, OTHER_FPGA, OTHER_GPU, THIRD_GPU
from tests.support.processes import render_config
from tests.support.standins import glance_options
from tests.support.tools import FPGACONF, Tool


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
