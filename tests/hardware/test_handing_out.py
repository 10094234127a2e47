"""The agent's work with the real conductor and Placement."""

import re

import pytest

from accel_agent.common.errors import Conflict, HardwareFailed, Unavailable
from accel_drivers.scanning import loader
from tests.hardware import acme
from tests.hardware.libvirt_stand_in import pci_hostdev
from tests.support.constants import LIBVIRT, OTHER_INSTANCE
from tests.support.processes import CHECKOUT, render_config, wait_until
from tests.support.steps import settle

GPU = "0000:3b:00.0"


@pytest.fixture
def add_node(cloud, bench):
    """`bench` shortens the pauses between retries, and waits for the last jobs."""

    def add_node(**sections):
        node = cloud.add_node(config=render_config(sections))
        node.keep_agent()
        return node

    yield add_node
    for node in cloud.nodes:
        node.agent.stop()


@pytest.fixture
def add_plug_in(add_node, monkeypatch):
    def add_plug_in(name, driver, **sections):
        load = loader.load
        monkeypatch.setattr(loader, "load", lambda n, *a: driver if n == name else load(n, *a))
        return add_node(agent={"enabled_drivers": name}, hardware={"driver_work": name}, **sections)

    return add_plug_in


@pytest.fixture
def node(add_plug_in):
    node = add_plug_in("acme", acme.AcmeDriver)
    acme.add_chip(node.tree, "a")
    node.sync()
    return node


def settled_offer(node):
    settle(node)
    return node.offered()


def restart(node):
    node.agent.stop()
    node.keep_agent()
    node.sync()


def test_a_unit_is_prepared_restored_and_released_before_the_next_use(node):
    instance = node.boot("acme_a", **{"accel:mode": "fast"})
    restart(node)
    settle(node)
    acme.script(node.tree, "a", "release", "hang")
    node.delete(instance)
    wait_until(lambda: len(acme.calls(node.tree)) == 3)
    assert node.claim("acme_a") is None
    acme.script(node.tree, "a", "release", "succeed")
    assert settled_offer(node) == {"acme_a": 1}

    assert acme.calls(node.tree) == ["prepare a0", "prepare a0", "release a0"]
    for _, [unit] in acme.log(node.tree):
        seen = unit["instance"], unit["class"], unit["properties"]
        assert seen == (instance, "CUSTOM_ACME", {"accel:mode": "fast"})


def test_a_failed_prepare_withholds_the_unit_until_a_clear_and_a_release(cloud, node):
    acme.script(node.tree, "a", "prepare", "die")
    with pytest.raises(HardwareFailed):
        node.boot("acme_a")
    assert (settled_offer(node), acme.calls(node.tree)) == ({"acme_a": 0}, ["prepare a0"])
    assert "killed by signal 9" in node.devices()["acme_a"].reasons()
    cloud.operations.clear_device(node.devices()["acme_a"].uuid)
    assert (settled_offer(node), acme.calls(node.tree)) == (
        {"acme_a": 1},
        ["prepare a0", "release a0"],
    )


def test_a_refusal_leaves_the_unit_on_offer(node):
    acme.script(node.tree, "a", "prepare", "refuse")
    with pytest.raises(Conflict, match="not today"):
        node.boot("acme_a")
    assert (settled_offer(node), acme.calls(node.tree)) == ({"acme_a": 1}, ["prepare a0"])


def test_a_failed_release_is_tried_again_after_a_clear(cloud, node):
    acme.script(node.tree, "a", "release", "exit")
    node.delete(node.boot("acme_a"))
    assert settled_offer(node) == {"acme_a": 0}
    assert "failed to release: SystemExit" in node.devices()["acme_a"].reasons()
    acme.script(node.tree, "a", "release", "succeed")
    cloud.operations.clear_device(node.devices()["acme_a"].uuid)
    assert settled_offer(node) == {"acme_a": 1}


def test_a_prepared_bind_outlives_a_failure_of_the_pass_after_it(cloud, node):
    def lose_reports_once_prepared(method, deliver):
        if acme.calls(node.tree):
            raise Unavailable("the broker is down")
        return deliver()

    cloud.reports.hook = lose_reports_once_prepared
    instance = node.boot("acme_a")
    assert [each.instance_uuid for each in node.devices()["acme_a"].bindings] == [instance]


def test_the_example_driver_binds_and_works_at_attach_and_detach(add_plug_in, monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "examples/driver")
    from accel_driver_example import DEVICES, ExampleDriver

    node, name = add_plug_in("example", ExampleDriver, example={"shares": 2}), "example_fd.npu"
    owners = [node.tree.path / f"{DEVICES}/fd.npu/queue{n}/owner" for n in (0, 1)]
    for file in (*owners, *(owner.with_name("wipe") for owner in owners)):
        node.tree.write(file.relative_to(node.tree.path), b"")
    node.sync()
    first, second = node.boot(name), node.boot(name)
    assert [owner.read_text() for owner in owners] == [first, second]
    node.delete(first)
    settle(node)
    assert [owner.with_name("wipe").read_text() for owner in owners] == ["1", ""]
    assert node.claim(name)
    assert node.claim(name) is None


def test_the_guides_drivers_bind(add_plug_in, tmp_path, monkeypatch):
    guide = (CHECKOUT / "docs/writing-drivers.md").read_text()
    _, plain, working, test = re.findall(r"```python\n(.*?)```", guide, re.S)
    (tmp_path / "my_driver.py").write_text(plain + working)
    (tmp_path / "my_test.py").write_text(test)
    monkeypatch.syspath_prepend(tmp_path)
    import my_driver
    import my_test

    my_test.test_my_driver(tmp_path / "tree")
    for driver, written in (
        (my_driver.MyDriver, ["", ""]),
        (my_driver.MyWorkingDriver, ["fast", "1"]),
    ):
        node, name = add_plug_in("acme", driver), f"acme_{GPU}"
        node.tree.add_pci(GPU, "acce:0001", "120000", files={"acme/mode": b"", "acme/wipe": b""})
        node.sync()
        node.delete(node.boot(name, **{"accel:mode": "fast"}))
        assert settled_offer(node) == {name: 1}
        files = node.tree.path / node.tree.directory(GPU) / "acme"
        assert [(files / each).read_text() for each in ("mode", "wipe")] == written


def test_a_card_returns_with_the_unbind_and_not_while_a_domain_names_it(libvirt, add_node):
    node, name = add_node(hardware=LIBVIRT), f"gpu_{GPU}"
    node.tree.add_gpu(GPU)
    node.sync()
    instance = node.boot(name)
    libvirt.define(instance, pci_hostdev(GPU), running=True)
    node.sync()
    assert not node.devices()[name].reasons()
    del libvirt.domains[instance]
    node.delete(instance)
    assert node.offered() == {name: 1}

    libvirt.define(OTHER_INSTANCE, pci_hostdev(GPU))
    assert settled_offer(node) == {name: 0}
    assert "instance-b names it" in node.devices()[name].reasons()


def test_a_guest_without_xhci_shows_on_its_usb_device(libvirt, add_node):
    node = add_node(hardware=LIBVIRT)
    node.tree.add_edge_tpu()
    node.sync()
    [name] = node.devices()
    instance = node.boot(name)
    libvirt.start(instance, controller="<controller type='usb' model='none'/>")
    settle(node)
    assert "no USB 3 (xHCI) controller" in node.devices()[name].reasons()
    libvirt.start(instance)
    settle(node)
    assert (list(libvirt.usb()), bool(node.devices()[name].reasons())) == ([instance], False)
    node.delete(instance)
    assert (settled_offer(node), libvirt.usb()) == ({name: 1}, {})
