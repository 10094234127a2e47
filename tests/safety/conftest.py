import pytest

from tests.api.client import Api
from tests.binding.support import Tool
from tests.safety.support import NVME_CONFIG, insert_drive
from tests.support import nvme_cli


@pytest.fixture
def api(cloud):
    return Api(cloud)


@pytest.fixture
def eraser(tmp_path):
    return Tool(tmp_path / "bin", "erase")


@pytest.fixture
def drive_host(cloud, tmp_path, monkeypatch):
    """Makes a host that erases drives. With a serial, it has that `drive`, which is `new`."""
    nvme_cli.install(tmp_path / "bin", monkeypatch)

    def make(serial=None):
        node = cloud.add_node(config=NVME_CONFIG)
        if serial:
            insert_drive(node, serial)
        node.keep_agent()
        node.sync()
        return node

    return make
