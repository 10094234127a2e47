"""Untidy databases, repeated and interrupted imports, and bad input."""

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Unavailable
from accel_agent.cyborg.database import hosts, source
from accel_drivers import ConfigError
from tests.cyborg.legacy import dump, run_import
from tests.support.api import GPU, OTHER_GPU, REQUESTS, new_api
from tests.support.cloud import new_uuid, unique
from tests.support.processes import free_port

AT, OTHER = "0000:3b:00.0", "0000:af:00.0"
ONE_GPU = {"resources:PGPU": "1"}


def node_with_gpu(api, **options):
    node = api.cloud.add_node(**options)
    node.tree.add_gpu(AT)
    return node


def test_a_dry_run_says_the_same_and_stores_nothing(legacy, placement, tmp_path, database_url):
    with new_api(placement, tmp_path, database_url) as api:
        node = node_with_gpu(api)
        instance = legacy.boot(legacy.add_card(node, AT))
        legacy.add_card(node, AT, provider=False)
        legacy.add_request(legacy.add_profile(ONE_GPU))
        before = dump(api.cloud.database.engine), node.providers()

        status, output = legacy.import_into(api.cloud, "--dry-run")

        assert (dump(api.cloud.database.engine), node.providers()) == before
        assert "Would import 2 profiles, 1 device, 2 requests." in output
        assert legacy.import_into(api.cloud) == (status, output.replace("Would import", "Imported"))
        assert len(api.get(REQUESTS, instance=instance)["arqs"]) == 1


def test_an_interrupted_import_leaves_whole_hosts_and_carries_on(api, legacy, monkeypatch):
    nodes = [node_with_gpu(api, name=unique(prefix)) for prefix in "ab"]
    instances = [legacy.boot(legacy.add_card(node, AT)) for node in nodes]
    store = hosts.store

    def fail_on_the_second(session, root, *more):
        store(session, root, *more)
        if root.name == nodes[1].name:
            raise Unavailable("the database went away")

    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="Run the import again"):
        patch.setattr(hosts, "store", fail_on_the_second)
        legacy.import_into(api.cloud)
    assert [request.attachment.instance_uuid for request in api.cloud.requests()] == instances[:1]
    assert api.cloud.host(nodes[1].name) is None

    status, output = legacy.import_into(api.cloud)
    assert status == 0
    assert f"[1/2] {nodes[0].name}: nothing new\n[2/2] {nodes[1].name}: 1 device, 1 req" in output
    assert [request.attachment.instance_uuid for request in api.cloud.requests()] == instances


def test_nothing_that_was_deleted_here_comes_back(api, legacy):
    node = node_with_gpu(api)
    legacy.add_attribute(legacy.add_card(node, AT), "trait7", "CUSTOM_GOLD")
    request = legacy.add_request(legacy.add_profile(ONE_GPU, name="old"))
    legacy.import_into(api.cloud)
    api.expect(204, "DELETE", f"{REQUESTS}/{request}")
    api.expect(204, "DELETE", "/device_profiles/old")
    api.cloud.operations.delete_host(node.name)
    before = dump(api.cloud.database.engine)

    assert legacy.import_into(api.cloud)[0] == 0
    assert dump(api.cloud.database.engine) == before


def test_duplicate_rows_become_one_device_with_all_that_they_had(api, legacy):
    node = node_with_gpu(api)
    legacy.add_card(node, AT, provider=False, status="maintaining")
    card = legacy.add_card(node, AT)
    instance = legacy.boot(card)

    status, output = legacy.import_into(api.cloud)
    assert status == 1
    assert f"{node.name}_{AT} is a duplicate row for {GPU}" in output
    node.sync()

    assert node.providers()[GPU].uuid == card.provider
    assert node.devices()[GPU].state == "disabled"
    [arq] = api.get(REQUESTS, instance=instance)["arqs"]
    assert arq["attach_handle_uuid"] == card.handles[0][1]


def test_of_two_providers_for_one_card_the_allocated_one_is_adopted(api, legacy, placement):
    node = node_with_gpu(api)
    idle = legacy.add_card(node, AT)
    held = legacy.add_card(node, AT, prefix=f"{node.name}.example.org")
    instance = legacy.boot(held)

    status, output = legacy.import_into(api.cloud)
    assert status == 1
    assert f"openstack resource provider delete {idle.provider}" in output
    node.sync()
    assert node.providers()[GPU].uuid == held.provider
    node.delete(instance)
    assert node.offered()[GPU] == 0

    placement.delete(f"/resource_providers/{idle.provider}")
    node.sync()
    assert node.offered() == {GPU: 1}


def test_a_handle_that_two_instances_have_is_listed_and_neither_loses_it(api, legacy):
    card = legacy.add_card(node_with_gpu(api), AT)
    instances = [legacy.boot(card, claim=False), legacy.boot(card)]

    status, output = legacy.import_into(api.cloud)
    assert status == 1
    assert "is bound to both {} and {}".format(*instances) in output
    assert [attachment.instance_uuid for attachment in api.cloud.attachments()] == instances


def test_a_provider_is_adopted_by_its_recorded_uuid_and_never_by_its_name(api, legacy, placement):
    node = node_with_gpu(api)
    card = legacy.add_card(node, AT, provider=False)
    novas = {"name": f"{node.name}_{AT}", "uuid": new_uuid()}
    placement.post("/resource_providers", novas | {"parent_provider_uuid": node.root_uuid})

    assert legacy.import_into(api.cloud)[0] == 0
    node.sync()

    uuids = {name: provider.uuid for name, provider in node.providers().items()}
    assert uuids == {novas["name"]: novas["uuid"], GPU: card.provider}
    assert node.offered() == {GPU: 0}


def test_the_agent_may_have_another_name_than_its_root(api, legacy):
    root = unique("compute") + ".example.org"
    node = node_with_gpu(api, root_name=root, config=f"[agent]\nroot_provider = {root}\n")
    card = legacy.add_card(node, AT, hostname="a-former-name")

    assert legacy.import_into(api.cloud)[0] == 0
    node.sync()

    assert node.providers()[GPU].uuid == card.provider
    assert api.cloud.host(root) is None


def test_an_agent_that_reported_first_adopts_too_and_keeps_what_it_was_told(api, legacy):
    node = node_with_gpu(api)
    node.tree.add_gpu(OTHER)
    cards = {GPU: legacy.add_card(node, AT), OTHER_GPU: legacy.add_card(node, OTHER)}
    instance = legacy.boot(cards[GPU])
    node.sync()
    assert (node.offered()[GPU], node.offered()[OTHER_GPU]) == (0, 0)
    earlier = node.devices()
    api.cloud.operations.set_device_disabled(earlier[OTHER_GPU].uuid, "a bad fan")
    api.cloud.operations.set_devices_disabled((earlier[OTHER_GPU].uuid,), "old", "firmware")
    gold = {"deployable_id": earlier[GPU].id, "key": "trait", "value": "CUSTOM_GOLD"}
    api.expect(201, "POST", "/attributes", gold)

    status, output = legacy.import_into(api.cloud)
    assert status == 0
    assert not node.sync().failures
    assert {name for name, units in node.offered().items() if units} == {GPU}
    for row in earlier.values():
        assert f"openstack accel device purge {row.uuid}" in output
        api.cloud.operations.purge_device(row.uuid)
    node.sync()

    providers = node.providers()
    assert {n: p.uuid for n, p in providers.items()} == {n: c.provider for n, c in cards.items()}
    assert "CUSTOM_GOLD" in providers[GPU].traits
    assert "disabled: a bad fan" in node.devices()[OTHER_GPU].reasons()
    assert node.devices()[OTHER_GPU].tags == {"firmware": "old"}
    assert api.get(REQUESTS, instance=instance)["arqs"][0]["device_rp_uuid"] == providers[GPU].uuid


def test_a_host_that_placement_lacks_is_listed_and_the_rest_is_done(api, legacy):
    node = node_with_gpu(api)
    legacy.add_card(node, AT)
    gone = legacy.add_card(node, AT, provider=False, prefix="gone", hostname="gone")
    instance = legacy.boot(gone, claim=False)

    status, output = legacy.import_into(api.cloud)

    assert status == 1
    assert f"gone_{AT} was left out: Placement has neither" in output
    assert f"of the instance {instance} was left out" in output
    assert list(node.devices()) == [GPU]


def test_requests_that_are_not_bound_come_over_unbound(api, legacy):
    profile = legacy.add_profile(ONE_GPU)
    states = ("Initial", "Unbound", "BindFailed", "Deleting", "BindStarted")
    uuids = [legacy.add_request(profile, state, instance_uuid=new_uuid()) for state in states]

    status, output = legacy.import_into(api.cloud)

    assert status == 1
    assert f"Could not map 1:\n  the request {uuids[-1]} was still being bound" in output
    arqs = api.get(REQUESTS)["arqs"]
    assert [arq["uuid"] for arq in arqs] == uuids
    assert [arq["state"] for arq in arqs] == ["Initial", *["Unbound"] * 4]
    assert {(arq["project_id"], arq["instance_uuid"]) for arq in arqs} == {("project", None)}


def test_profiles_that_clash_or_are_broken(api, legacy):
    for name in ("same", "other"):
        api.expect(201, "POST", "/device_profiles", [{"name": name, "groups": [ONE_GPU]}])
    legacy.add_request(legacy.add_profile({"resources:PGPU": 1}, name="same"))
    legacy.add_request(legacy.add_profile({"resources:FPGA": "1"}, name="other"))
    legacy.add_request(legacy.add_profile(ONE_GPU | {"resources:FPGA": "1"}, name="mixed"))
    lost = legacy.add_request(legacy.insert("device_profiles", name="broken", profile_json="{"))

    status, output = legacy.import_into(api.cloud)

    assert status == 1
    names = [arq["device_profile_name"] for arq in api.get(REQUESTS)["arqs"]]
    assert (names[0], names[1][:6], names[2:]) == ("same", "other-", ["mixed"])
    assert f"Cyborg's is {names[1]}" in output
    assert "mixed was imported, but cannot be met" in output
    assert "the profile broken was left out" in output
    assert f"the request {lost} was left out" in output


def test_cyborgs_database_refuses_a_write_on_the_imports_connection(legacy, monkeypatch):
    monkeypatch.setattr(source, "_all_of", lambda table: sa.text(f"DELETE FROM {table}"))
    with pytest.raises(Unavailable, match="READ ONLY transaction"):
        source.read(legacy.url)


def test_an_older_schema_on_sqlite_is_read_from_a_file_saved_on_windows(api, legacy, tmp_path):
    node = node_with_gpu(api)
    instance = legacy.boot(legacy.add_card(node, AT))
    older, engine = sa.MetaData(), sa.create_engine(f"sqlite:///{tmp_path}/cy borg$.db")
    with engine.begin() as connection:
        for name, rows in dump(legacy.engine, legacy.metadata).items():
            kept = [
                c
                for c in legacy.metadata.tables[name].c
                if c.name not in {"status", "device_state"}
            ]
            table = sa.Table(name, older, *(sa.Column(c.name, c.type.as_generic()) for c in kept))
            table.create(connection)
            for row in rows:
                connection.execute(table.insert(), {c.name: row._mapping[c.name] for c in kept})
    engine.dispose()
    text = f'\ufeff[Database]\r\nconnection = "sqlite:///{tmp_path}/cy borg$$.db"  # old\r\n'
    (file := tmp_path / "cyborg.conf").write_bytes(text.encode())

    assert run_import(api.cloud.conf, "--cyborg-config", file)[0] == 0
    assert api.get(REQUESTS, instance=instance)["arqs"][0]["state"] == "Bound"


@pytest.mark.parametrize(
    ("url", "error", "words"),
    [
        ("hunter2", ConfigError, "not given as a URL"),
        ("", ConfigError, "not given as a URL"),
        ("nosuch://cyborg:hunter2@127.0.0.1/cyborg", ConfigError, "not given as a URL"),
        ("mysql://cyborg:hunter2@127.0.0.1:{port}/cyborg", Unavailable, "cannot be read"),
        ("mysql://cyborg:hunter2@127.0.0.1:{port}/cyborg?x=1", ConfigError, "has an option"),
        ("sqlite:///{directory}/absent.db", Unavailable, "cannot be read"),
        ("sqlite:///{directory}/accel.db", ConfigError, "not Cyborg's"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(cloud, tmp_path, url, error, words):
    url = url.format(port=free_port(), directory=tmp_path)
    with pytest.raises(error, match=words) as raised:
        run_import(cloud.conf, "--cyborg-database", url)
    assert "hunter2" not in str(raised.value)
    assert not (tmp_path / "absent.db").exists()


def test_a_file_without_the_url_is_named(cloud, tmp_path):
    file = tmp_path / "cyborg.conf"
    with pytest.raises(ConfigError, match=f"cannot read {file}"):
        run_import(cloud.conf, "--cyborg-config", file)
    file.write_text("[DEFAULT]\nhost = compute-1\n")
    with pytest.raises(ConfigError, match=rf"{file} has no \[database\] connection"):
        run_import(cloud.conf, "--cyborg-config", file)
