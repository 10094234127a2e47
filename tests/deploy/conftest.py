"""Each module has a site of its own, and its tests go on from where the one before left it."""

import os

import pytest

from tests.deploy import disk
from tests.deploy.site import ADMIN_PASSWORD, Site
from tests.install.cloud import TlsRabbitMQ
from tests.tiers.test_container import build_image
from tests.vm.debian import install_packages


@pytest.fixture(scope="session")
def guest_disk():
    if os.geteuid():
        pytest.skip("needs root")
    install_packages(["mariadb-server", "openssh-client"])
    return disk.build()


@pytest.fixture(scope="session")
def buildah(guest_disk, tmp_path_factory):
    with build_image(tmp_path_factory.mktemp("buildah")) as buildah:
        yield buildah


@pytest.fixture(scope="session")
def neighbours(guest_disk, keystone, mariadb):
    """Keystone with no accelerator service, and MariaDB and RabbitMQ with an admin each."""
    admin = keystone.session()
    [service] = admin.get(f"{keystone.url}/services?type=accelerator").json()["services"]
    admin.delete(f"{keystone.url}/services/{service['id']}")
    password = ADMIN_PASSWORD.replace("'", "''")
    mariadb.execute(f"GRANT ALL ON *.* TO admin IDENTIFIED BY '{password}' WITH GRANT OPTION")
    with TlsRabbitMQ() as broker:
        broker.manage("PUT", "users/admin", {"password": ADMIN_PASSWORD, "tags": "administrator"})
        yield keystone, mariadb, broker


@pytest.fixture(scope="module")
def site(neighbours, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), *neighbours) as site:
        yield site
