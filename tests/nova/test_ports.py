"""Ports that have a device profile, on unmodified Nova and Neutron."""

import pytest

from tests.nova.deployment import PHYSICAL_NETWORK
from tests.nova.support import allocated, boot
from tests.support.api import address_of
from tests.support.constants import PGPU
from tests.support.processes import wait_until

pytestmark = pytest.mark.slow

NIC_ON_NETWORK = {"resources:CUSTOM_NIC": 1, "trait:CUSTOM_PHYSNET1": "required"}


@pytest.fixture(scope="module")
def neutron(nova):
    with nova.real_neutron(PHYSICAL_NETWORK) as neutron:
        yield neutron


@pytest.fixture
def port(neutron, accel):
    fields = {
        "network_id": neutron.create_network(),
        "binding:vnic_type": "accelerator-direct",
        "device_profile": accel.create_profile(NIC_ON_NETWORK),
    }
    return neutron.create("port", fields, "demo")["id"]


@pytest.mark.parametrize("deleter", ["admin", "demo"])
def test_a_port_is_bound_to_a_vf_until_its_server_is_deleted(nova, neutron, accel, port, deleter):
    server = nova.boot(nova.create_flavor(), networks=[{"port": port}])

    assert server["status"] == "ACTIVE", server.get("fault")
    host, [request] = accel.host_of(server), accel.requests(server["id"])
    vf = address_of(request)
    assert vf in host.vfs
    assert allocated(nova, server["id"], host) == {f"nic_{vf}": {"CUSTOM_NIC": 1}}
    bound = neutron.call("GET", f"/ports/{port}")["port"]
    assert (bound["binding:host_id"], bound["binding:vif_type"]) == (host.compute.host, "hw_veb")
    assert bound["binding:profile"] == {
        "pci_slot": vf,
        "physical_network": PHYSICAL_NETWORK,
        "arq_uuid": request["uuid"],
    }

    nova.delete(server["id"], deleter)
    assert neutron.call("GET", f"/ports/{port}")["port"]["binding:profile"] == {}
    if deleter == "demo":
        # Nova reads the port as the tenant, from whom Neutron hides the request's UUID.
        wait_until(lambda: host.stock(f"nic_{vf}")["reserved"], 120, "the conductor's sweep")
        assert list(accel.holds(host, f"nic_{vf}")) == ["leftover"]
        # An agent that had libvirt would see that the domain is gone, and save this step.
        accel.call("POST", "/accel/audit/free", {"requests": [request["uuid"]]})
    assert accel.requests() == []
    assert host.provider(f"nic_{vf}") in host.candidates("CUSTOM_NIC")


def test_a_server_is_refused_a_profile_of_its_flavor_beside_one_of_its_port(nova, accel, port):
    """A hard reboot would hand the port's VF over as a device, and as the interface too."""
    server = boot(nova, accel, PGPU, networks=[{"port": port}])

    assert (server["status"], accel.requests()) == ("ERROR", [])
    assert "both a flavor's" in str(accel.call("GET", f"/accel/instances/{server['id']}"))
    nova.delete(server["id"])
