"""nova_compute.py, whose fake hypervisor here binds as accel-agent-nova's compute driver does."""

import runpy
from pathlib import Path

from nova.cmd import compute  # noqa: F401  (first, as it may patch the standard library)
from nova.virt import driver, fake

from accel_agent_nova.binding import BindsAccelerators


class Hypervisor(fake.FakeDriverWithoutFakeNodes):
    """Asks for the accelerators wherever Nova's libvirt driver would write a domain."""

    def spawn(self, context, instance, *args, **kwargs):
        super().spawn(context, instance, *args, accel_info=self.accelerators(instance), **kwargs)

    def finish_migration(self, context, migration, instance, *args, **kwargs):
        Hypervisor.spawn(self, context, instance, None, [], None, {})

    def finish_revert_migration(self, context, instance, *args, **kwargs):
        Hypervisor.spawn(self, context, instance, None, [], None, {})

    def destroy(self, context, instance, *args, **kwargs):
        super().destroy(context, instance, *args, **kwargs)
        self.cleanup(context, instance, *args, **kwargs)

    def cleanup(self, *args, **kwargs):
        pass


class Driver(BindsAccelerators, Hypervisor):
    def libvirt_version(self):
        return "10.0.0"


driver.load_compute_driver = lambda virtapi, *_: Driver(virtapi)
runpy.run_path(str(Path(__file__).with_name("nova_compute.py")), run_name="__main__")
