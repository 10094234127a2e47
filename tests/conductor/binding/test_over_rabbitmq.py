"""A slow bind between real processes: it may outlast every timeout but `bind_timeout`."""

import time
from types import SimpleNamespace

from accel_agent.db import queries
from accel_agent.placement.client import Placement
from accel_agent.records.holds import Hold
from accel_drivers.testing import Tree
from tests.hardware.fakes import gbs
from tests.support.api import Api, message_of
from tests.support.cloud import new_uuid, unique
from tests.support.constants import FPGA, NEW_FUNCTION
from tests.support.services import Services
from tests.support.standins import glance_options

#: Each side then shows that it is alive twice in this time.
SILENCE = 6


def test_a_bind_waits_for_a_living_agent_and_not_for_a_dead_one(
    placement, transport_url, glance, fpgaconf, background, tmp_path
):
    host, tree = unique(), Tree(tmp_path / "root")
    root = placement.create_root(host)
    tree.add_fpga(FPGA)
    group = {"resources:FPGA": 1, "accel:bitstream_id": glance.add_image(gbs(NEW_FUNCTION))}
    database_url = f"sqlite:///{tmp_path}/accel.db"
    with Services(tmp_path, transport_url, database_url, placement.url) as services:
        services.conductor(conductor={"agent_timeout": SILENCE})
        agent = services.agent(
            host, tree.path, hardware={"program_fpgas": True}, glance=glance_options(glance)
        )
        agent.wait_for_log("1 FPGA, 0 reserved")
        agent.wait_for_log("Serving RPC")
        operations = services.operations()
        services.conf.set_override("rpc_response_timeout", SILENCE)
        impatient = services.operations()
        parts = {"conf": services.conf, "database": services.database, "operations": impatient}
        api = Api(SimpleNamespace(**parts, placement_client=Placement(services.conf)))
        card = placement.tree(root)[f"fpga_{FPGA}@{host}"].uuid

        def start_bind(instance, run):
            assert placement.claim(instance, {card: {"FPGA": 1}})
            fpgaconf.stall()
            bind = background.submit(api.bind, instance, host, {api.create(group)[0]: card})
            fpgaconf.wait_for_run(run)
            return bind

        bind = start_bind(instance := new_uuid(), 1)
        time.sleep(SILENCE + 1)
        fpgaconf.go_on()
        assert bind.result().status_code == 202
        [request] = api.bound(instance)
        operations.unbind((request["uuid"],), True)
        placement.release(instance)
        operations.clear_devices((card,), True, True, False)  # device clear --data-erased

        bind = start_bind(new_uuid(), 2)
        agent.kill()
        response = bind.result(timeout=services.conf.bind_timeout / 2)
        assert response.status_code == 503
        assert f"the agent on {host} did not answer" in message_of(response)
        _, row = services.database.transact(lambda session: queries.lock_device(session, card))
        assert (list(row.holds), row.bindings) == ([Hold.FAULT], [])
