"""One machine that is a controller and a node, from nothing, under Podman."""

import shutil

import pytest

from tests.deploy.site import CARD, PATIENT
from tests.support.processes import wait_until
from tests.vm.image import run

SERVICES = ["accel-agent", "accel-api", "accel-conductor"]


@pytest.fixture(scope="module")
def image_disk(buildah, tmp_path_factory):
    """A disk with the archive of the Containerfile's image."""
    directory = tmp_path_factory.mktemp("image")
    (files := directory / "files").mkdir()
    buildah("push", "localhost/accel-agent", f"docker-archive:{files}/accel-agent.tar")
    run("mkfs.ext4", "-q", "-d", files, directory / "disk", "1G")
    shutil.rmtree(files)
    return directory / "disk"


@pytest.fixture(scope="module")
def machine(image_disk, site, guest_disk):
    [machine] = site.boot(guest_disk, "all-in-one", extra_disk=image_disk)
    machine.run("mount /dev/vdb /mnt")
    site.controllers[machine] = site.nodes[machine] = {}
    site.variables |= {
        "accel_runtime": "podman",
        "accel_image": "docker-archive:/mnt/accel-agent.tar",
        "accel_broker_quorum_queues": True,
        "accel_config": f"{PATIENT}reuse_uncleaned = 10de\n[hardware]\nreset_drivers = gpu\n",
    }
    return machine


def test_the_services_run_in_containers_and_are_healthy(site, machine):
    site.play()
    assert sorted(machine.run("podman ps --format '{{.Names}}'").split()) == SERVICES
    for name in SERVICES:
        machine.run(f"podman healthcheck run {name}")


def test_the_card_binds_and_is_reset_from_the_container(site, machine):
    request = site.bind()
    resets = site.gpu.resets
    site.nova.delete(request)
    wait_until(lambda: site.gpu.resets > resets, 300, "the card's reset")
    wait_until(lambda: site.nova.offered(CARD), 300, "the card's return")


def test_a_second_run_changes_nothing(site, machine):
    before = machine.started()
    assert site.play().changed == {machine.name: 0}
    assert machine.started() == before
