"""From a running Cyborg 17 to these services, and back."""

import pytest
import sqlalchemy as sa

from tests.cyborg.legacy import add_trait, dump, run_import
from tests.support.api import REQUESTS, binding, new_api, user
from tests.support.cloud import new_uuid
from tests.support.cyborg import PROJECT, Cyborg
from tests.support.processes import Process

pytestmark = pytest.mark.slow

HELD, DISABLED, FREE = ADDRESSES = ["0000:3b:00.0", "0000:5e:00.0", "0000:af:00.0"]
NOVA = user(PROJECT, through_nova=True)
PROFILE = {
    "name": "t4",
    "description": "One T4",
    "groups": [{"resources:PGPU": "1", "trait:CUSTOM_NVIDIA_1EB8": "required"}],
}


@pytest.fixture
def api(environment, request, placement, tmp_path):
    environment("cyborg")
    with new_api(placement, tmp_path, request.getfixturevalue("mariadb").new_database()) as api:
        yield api


def as_nova_reads(arqs):
    return [{key: value for key, value in arq.items() if key != "links"} for arq in arqs]


def everything_in(url):
    engine, metadata = sa.create_engine(url, poolclass=sa.NullPool), sa.MetaData()
    metadata.reflect(engine)
    return dump(engine, metadata)


def test_a_running_cloud_switches_over_and_back(api, mariadb, transport_url, placement, tmp_path):
    cloud, node, instance = api.cloud, api.cloud.add_node(), new_uuid()
    for address in ADDRESSES:
        node.tree.add_gpu(address)

    url = mariadb.new_database()
    with Cyborg(url, transport_url, placement.url, node.name, ADDRESSES) as cyborg:
        cyborg.report()
        uuids = {at: node.providers()[f"{node.name}_{at}"].uuid for at in ADDRESSES}
        profile = cyborg.call("POST", "/device_profiles", [PROFILE])
        assert placement.claim(instance, {uuids[HELD]: {"PGPU": 1}})
        arqs = cyborg.bind("t4", uuids[HELD], instance)
        deployables = cyborg.call("GET", "/deployables")["deployables"]
        [device_id] = [d["device_id"] for d in deployables if d["rp_uuid"] == uuids[DISABLED]]
        device = next(row for row in everything_in(url)["devices"] if row.id == device_id)
        cyborg.call("POST", f"/devices/{device.uuid}/disable")
        add_trait(placement, uuids[FREE], "CUSTOM_GOLD")
        cyborg.stop()
        cyborgs_rows, tree = everything_in(url), node.providers()

        (ours := tmp_path / "accel-agent.conf").write_text(cloud.config)
        command = ["accel-manage", "cyborg", "import", "--config-file", ours]
        output = Process(
            [*command, "--cyborg-config", cyborg.config_file], tmp_path / "log"
        ).check()
        assert "Imported 1 profile, 3 devices, 1 request." in output
        assert node.providers() == tree
        assert as_nova_reads(api.get(REQUESTS, NOVA, instance=instance)["arqs"]) == as_nova_reads(
            arqs
        )

        assert not node.sync().failures
        providers = node.providers()
        assert {name: p.uuid for name, p in providers.items()} == {
            f"gpu_{at}": uuid for at, uuid in uuids.items()
        }
        assert node.offered() == {f"gpu_{HELD}": 1, f"gpu_{DISABLED}": 0, f"gpu_{FREE}": 1}
        for at in ADDRESSES:
            assert providers[f"gpu_{at}"].traits > tree[f"{node.name}_{at}"].traits
        assert placement.allocations(instance) == {uuids[HELD]: {"PGPU": 1}}
        read = api.get(REQUESTS, NOVA, instance=instance, bind_state="resolved")["arqs"]
        assert as_nova_reads(read) == as_nova_reads(arqs)
        [found] = api.get("/device_profiles", NOVA, name="t4")["device_profiles"]
        assert {key: found[key] for key in (*PROFILE, "uuid")} == PROFILE | {
            "uuid": profile["uuid"]
        }
        assert node.devices()[f"gpu_{DISABLED}"].state == "disabled"

        def import_changes_nothing():
            before = dump(cloud.database.engine), node.providers()
            status, output = run_import(cloud.conf, "--cyborg-config", cyborg.config_file)
            assert (status, output.splitlines()[-1]) == (0, "Imported nothing new.")
            assert (dump(cloud.database.engine), node.providers()) == before

        import_changes_nothing()
        assert everything_in(url) == cyborgs_rows

        # The way back: Cyborg knows its providers by UUID, so their new names do not matter.
        cyborg.start()
        cyborg.report()
        assert node.providers() == providers
        assert cyborg.call("GET", REQUESTS, instance=instance)["arqs"] == arqs
        [trial] = cyborg.bind("t4", uuids[FREE], new_uuid())
        assert trial["attach_handle_info"]["bus"] == "af"
        cyborg.call("DELETE", REQUESTS, arqs=trial["uuid"])
        cyborg.stop()

        api.expect(204, "DELETE", f"{REQUESTS}?instance={instance}", headers=NOVA)
        placement.release(instance)
        api.expect(204, "POST", f"/devices/{uuids[DISABLED]}/enable")
        import_changes_nothing()
        assert api.get(REQUESTS)["arqs"] == []
        assert set(node.offered().values()) == {1}

    successor = node.claim(f"gpu_{HELD}")
    [made] = api.expect(201, "POST", REQUESTS, {"device_profile_name": "t4"}, NOVA)["arqs"]
    api.expect(202, "PATCH", REQUESTS, binding([made["uuid"]], node, uuids[HELD], successor), NOVA)
    [reused] = api.get(REQUESTS, NOVA, instance=successor)["arqs"]
    assert (reused["state"], reused["attach_handle_info"]) == (
        "Bound",
        arqs[0]["attach_handle_info"],
    )
