"""A neighbour that answers, but not as it should, is an outage and no crash."""

import pytest

from accel_agent.common.errors import Unavailable
from accel_agent.hardware.images import Images
from accel_agent.hardware.settings import read_settings
from accel_agent.placement.client import Placement, Stock
from tests.support.api import GPU, OTHER_GPU, REQUESTS, Api, new_api
from tests.support.cloud import new_uuid, placement_section
from tests.support.hosts import SERVER_ERROR
from tests.support.processes import render_config
from tests.support.proxy import Answer

UUID = new_uuid()
_KEYS = ("resource_providers", "inventories", "allocations", "usages", "provider_summaries")
_KEYS += ("images", "token", "version")
ODD = {
    "empty": Answer(200),
    "null": Answer(200, b"null"),
    "list": Answer(200, []),
    "other": Answer(200, {"status": "ok"}),
    "wrong types": Answer(200, {key: {"a": [None]} for key in _KEYS}),
    "deep": Answer(200, b'{"a":' + b"[" * 100_000),
    "binary": Answer(200, b'{"\xff": "\xff", "uuid": "\xff"}'),
    "not modified": Answer(304),
    "errors as strings": Answer(429, {"errors": ["slow down"]}),
    "no errors": Answer(409, {"errors": []}),
    "detail as a number": Answer(400, {"errors": [{"detail": 1, "code": None}]}),
    **{str(status): Answer(status, SERVER_ERROR.body) for status in (429, 500, 502, 503)},
}
CALLS = {
    "find": (),
    "create": (UUID, "name", None),
    "move": (UUID, "name", UUID),
    "delete": (UUID,),
    "inventory": (UUID,),
    "set_inventory": (UUID, 0, {"PGPU": Stock(1, 0, 1)}),
    "traits": (UUID,),
    "set_traits": (UUID, 0, []),
    "missing_traits": (["CUSTOM_A"],),
    "create_trait": ("CUSTOM_A",),
    "create_class": ("CUSTOM_A",),
    "allocations": (UUID,),
    "usage_by_class": (UUID,),
    "claims": (UUID,),
    "owner": (UUID,),
    "usage": (UUID,),
}


@pytest.fixture(scope="module")
def shared(placement, tmp_path_factory):
    with new_api(placement, tmp_path_factory.mktemp("odd")) as api:
        yield api


@pytest.fixture
def api(shared):
    yield shared
    shared.cloud.proxy.reset()


@pytest.mark.parametrize("name", ODD)
def test_every_call_to_placement_raises_unavailable(api, name):
    api.cloud.proxy.hook = lambda request: ODD[name]
    for method, arguments in CALLS.items():
        with pytest.raises(Unavailable, match="Placement"):
            getattr(api.cloud.placement_client, method)(*arguments)


@pytest.mark.parametrize("name", ["empty", "errors as strings", "429", "500", "503"])
def test_lists_and_novas_delete_work_and_the_rest_is_a_503(api, name):
    node = api.add_node()
    instance, _ = api.boot(node)
    api.cloud.proxy.hook = lambda request: ODD[name]

    api.get("/devices")
    api.get("/accel/devices")
    api.expect(503, "POST", f"/accel/hosts/{node.name}/sync")
    api.expect(204, "DELETE", f"{REQUESTS}?instance={instance}")


def test_a_500_for_one_provider_stops_no_other(api):
    node = api.add_node(gpus=2)
    broken = node.devices()[GPU].uuid
    api.cloud.proxy.hook = lambda request: SERVER_ERROR if f"/{broken}/" in request.path else None

    api.expect(200, "POST", f"/accel/hosts/{node.name}/disable", {"reason": "repair"})

    assert node.providers()[OTHER_GPU].inventories["PGPU"]["reserved"] == 1
    with pytest.raises(Unavailable, match="answered 500"):
        api.cloud.placement_client.inventory(broken)


@pytest.mark.parametrize("name", ODD)
def test_glance(api, name):
    conf = api.cloud.read_config(render_config({"glance": placement_section(api.cloud.proxy.url)}))
    images = Images(conf, read_settings(conf))
    api.cloud.proxy.hook = lambda request: ODD[name]
    for find in (images.by_id, images.by_function):
        with pytest.raises(Unavailable, match="Glance"):
            find(UUID)


@pytest.mark.parametrize("name", ODD)
def test_keystone(api, name):
    cloud = api.cloud
    login = {
        "auth_type": "v3password",
        "auth_url": cloud.proxy.url,
        "user_id": "a",
        "password": "b",
    }
    sections = {
        "api": {"auth_strategy": "keystone"},
        "keystone_authtoken": login | {"http_request_max_retries": 0},
        "placement": {"auth_section": "keystone_authtoken"},
    }
    conf = cloud.read_config(render_config(sections))
    cloud.proxy.hook = lambda request: ODD[name]
    with pytest.raises(Unavailable, match="Placement cannot be used"):
        Placement(conf).find()
    assert "Keystone" in Api(cloud, conf).expect(503, "GET", "/devices")
