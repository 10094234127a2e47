"""One lab for all tests. Each test leaves every device on offer."""

import pytest

from tests.guests import node_image
from tests.guests.lab import Lab
from tests.support.fixtures import skip_if_missing
from tests.vm.debian import install_packages


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    with Lab() as lab:
        with skip_if_missing():
            install_packages(["mariadb-server"])
            image = node_image.build()
            lab.start_control_plane(tmp_path_factory.mktemp("guests"))
        lab.start_nodes(image)
        lab.enrol_nodes()
        yield lab


@pytest.fixture(autouse=True)
def _journals(lab):
    """pytest shows them if the test fails."""
    yield
    for node in lab.nodes:
        print(node.journal())
