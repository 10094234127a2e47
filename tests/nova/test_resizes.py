"""The compute driver's binding, with real Nova, Keystone and our services, on a fake hypervisor."""

import pytest

from tests.nova.support import handles, on, shelve
from tests.support.constants import PGPU
from tests.support.processes import wait_until


@pytest.mark.slow
def test_a_server_is_resized_reverted_and_confirmed_with_the_stock_commands(nova, accel):
    large, small = accel.hosts

    def drivers():
        return {
            accel.call("GET", f"/accel/hosts/{h.name}")["host"]["compute_driver"]
            for h in accel.hosts
        }

    def flavor(*groups):
        specs = accel.call("GET", f"/accel/profiles/{accel.create_profile(*groups)}/flavors")
        return nova.create_flavor(extra_specs=specs["resizable"])

    def has(server, host, bound):
        assert accel.host_of(server) is host, server.get("fault")
        got = sorted(handles(host.compute.attached(server["id"])))
        assert got == [("PCI", address) for address in host.gpus]
        wait_until(lambda: len(accel.requests(server["id"])) == bound, 60, f"{bound} requests")
        wait_until(lambda: not accel.call("GET", "/accel/audit")["findings"], 60, "a clean audit")

    with nova.computes_run_by("nova_compute_with_driver.py"):
        wait_until(lambda: drivers() == {"accel.Driver"}, 90, "the drivers' calls")
        for host in accel.hosts:
            accel.sync(host)
        server = nova.boot(flavor(PGPU), **on(small))
        has(server, small, 1)
        first, resize = accel.requests(server["id"]), {"flavorRef": flavor(PGPU, PGPU)}
        has(nova.act(server["id"], "resize", resize, "admin", "VERIFY_RESIZE"), large, 3)
        has(nova.act(server["id"], "revertResize", None, "admin"), small, 1)
        assert accel.requests(server["id"]) == first
        nova.act(server["id"], "resize", resize, "admin", "VERIFY_RESIZE")
        has(nova.act(server["id"], "confirmResize", None, "admin"), large, 2)
        shelve(nova, server["id"], "admin")
        assert accel.requests(server["id"]) == []
        has(nova.act(server["id"], "unshelve", None, "admin"), large, 2)
        nova.delete(server["id"], "admin")
    # The computes are killed, so the driver cannot say that it stops. Its silence is noticed.
    wait_until(lambda: drivers() == {"Nova's own"}, 180, "the return to Nova's driver")
