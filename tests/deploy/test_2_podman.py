"""One machine that is a controller and a node, from nothing, under Podman."""

import shutil

import pytest

from tests.deploy.site import CARD, PATIENT
from tests.support.processes import wait_until
from tests.vm.image import run

SERVICES = ["accel-agent", "accel-api", "accel-conductor"]
IMAGE = "localhost/built:1"


def store_on_disk(buildah, image, directory):
    """A disk with a store of Podman's that has `image` as IMAGE.

    An emulated CPU takes over six minutes to unpack an archive of the image, so that is done here.
    """
    store = directory / "store"
    # With a mount program, buildah does not try overlayfs on this machine, and never runs the
    # program either. It would then write deleted files in another form, so the layers are squashed.
    options = "overlay.mount_program=/bin/false,overlay.skip_mount_home=true"
    target = f"containers-storage:[overlay@{store}+{directory}/run:{options}]{IMAGE}"
    buildah("commit", "--rm", "--squash", buildah("from", "--pull-never", image), "localhost/flat")
    buildah("push", "localhost/flat", target)
    (store / "overlay/.has-mount-program").unlink()
    run("mkfs.ext4", "-q", "-d", store, directory / "disk", "1G")
    shutil.rmtree(store)
    return directory / "disk"


@pytest.fixture(scope="module")
def image_disk(buildah, tmp_path_factory):
    return store_on_disk(buildah, "localhost/accel-agent", tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="module")
def machine(image_disk, site, guest_disk):
    [machine] = site.boot(guest_disk, "all-in-one", extra_disk=image_disk)
    machine.run("mount --mkdir /dev/vdb /var/lib/containers/storage")
    site.controllers[machine] = site.nodes[machine] = {}
    site.variables |= {
        "accel_runtime": "podman",
        "accel_image": f"containers-storage:{IMAGE}",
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
