"""A Hardware on a made-up tree, with directives that the test writes."""

import os
import uuid

import pytest

from accel_agent.config import loading
from accel_agent.hardware import jobs
from accel_agent.hardware.libvirt import connection
from accel_agent.hardware.manager import Hardware
from accel_agent.rpc.messages import Binding, Directive
from accel_drivers import BUILT_IN, Scanner
from accel_drivers.testing import Tree
from tests.hardware import fakes
from tests.hardware.libvirt_stand_in import Libvirt
from tests.support.constants import INSTANCE, TOKEN
from tests.support.processes import job_threads, render_config, wait_until


class Tools:
    """A directory on PATH."""

    def __init__(self, directory):
        self.directory = directory
        fakes.install_vendor_tools(directory)

    def install(self, name, script):
        return fakes.install_tool(self.directory, name, script)

    @property
    def calls(self):
        file = self.directory / "calls"
        return file.read_text().splitlines() if file.exists() else []


class Bench:
    """Also stands where the conductor does: `reports` has each end of a cleaning."""

    def __init__(self, directory):
        self.directory = directory
        self.tree = Tree(directory / "root")
        self.hardware = None
        self.reports = []
        self.summaries = []
        self.wakes = 0
        #: Drivers to enable besides the built-in ones, by name.
        self.classes = {}

    def read_config(self, **sections):
        file, drivers = self.directory / "accel.conf", ",".join([*BUILT_IN, *self.classes])
        sections["agent"] = {
            "root": self.tree.path,
            "enabled_drivers": drivers,
            **sections.get("agent", {}),
        }
        file.write_text(render_config(sections))
        return loading.read_files([str(file)])

    def start(self, guests=True, **sections):
        self.stop()
        conf = self.read_config(**sections)
        self._scanner = scanner = Scanner(conf, conf.agent.enabled_drivers, classes=self.classes)
        self.hardware = Hardware(
            conf, self.tree.path, lambda: scanner, lambda *a: self.cleaned(*a), self._wake, guests
        )

    def stop(self):
        if self.hardware:
            self.hardware.close()

    def scan(self):
        return self.hardware.amend(self._scanner.scan(self.tree.path))

    def directive(self, index=0, **fields):
        device = self.scan().devices[index]
        names = ("key", "name", "driver", "resource_class", "total", "traits", "identity")
        copied = {name: getattr(device, name) for name in names}
        return Directive(uuid=str(uuid.uuid5(uuid.NAMESPACE_URL, device.key)), **copied | fields)

    def binding(self, instance=INSTANCE, unit=0, index=0, **fields):
        device = self.scan().devices[index]
        usual = {
            "instance_uuid": instance,
            "handle": device.handles[unit],
            "handle_uuid": str(uuid.UUID(int=unit + 1)),
            "uuid": f"{instance[:1]}-{index}-{unit}",
            "identity": device.identity,
            "serial": device.serial,
        }
        return Binding(**usual | fields)

    def dirty(self, token=TOKEN, **fields):
        """A directive that asks for the first device to be cleaned. `fields` are the binding's."""
        return self.directive(cleaning=token, released=(self.binding(**fields),))

    def ask(self, *directives):
        self.hardware.reconcile(self.scan(), directives)

    def reconcile(self, *directives):
        """Also waits for the work that it starts, which must therefore succeed."""
        self.ask(*directives)
        self.wait_until_idle()

    def prepare(self, *directives):
        self.ask(*directives)
        return self.hardware.prepare(TOKEN)

    def waits_for(self):
        """Why background work keeps being tried again. Empty if it has ended instead."""

        def warnings():
            return "; ".join(text for each in self.scan().verdicts for text in each.warnings)

        wait_until(lambda: "cannot " in warnings() or not job_threads())
        return warnings()

    def wait_until_idle(self):
        wait_until(lambda: not job_threads(), message="the background work to end")

    def cleaned(self, device_uuid, token, error, summary):
        self.reports.append((device_uuid, token, error))
        self.summaries.append(summary)

    def _wake(self):
        self.wakes += 1


@pytest.fixture
def tools(tmp_path, monkeypatch):
    tools = Tools(tmp_path / "tools")
    monkeypatch.setenv("PATH", f"{tools.directory}{os.pathsep}{os.defpath}")
    return tools


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "FIRST_PAUSE", 0.02)
    monkeypatch.setattr(jobs, "LONGEST_PAUSE", 0.05)
    bench = Bench(tmp_path)
    yield bench
    bench.stop()
    bench.wait_until_idle()


@pytest.fixture
def libvirt(bench, monkeypatch):
    libvirt = Libvirt()
    monkeypatch.setattr(connection, "_library", lambda: libvirt)
    yield libvirt
    libvirt.answering.set()
    # While the stand-in is still in place.
    bench.stop()
    bench.wait_until_idle()
