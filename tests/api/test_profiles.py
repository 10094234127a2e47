import json

import pytest

from accel_agent.units import profile_keys
from tests.support.api import REQUESTS, Api, user
from tests.support.cloud import new_uuid
from tests.support.processes import LOOPBACK, free_port, render_config

PROFILES = "/device_profiles"
ONE_GPU = [{"resources:PGPU": "1"}]


def test_a_profile_s_life(api_on_each_engine):
    api = api_on_each_engine
    groups = [
        {"resources:FPGA": 2, "trait:CUSTOM_A": "forbidden", "accel:bitstream_id": new_uuid()}
    ]
    given = {"name": "two_fpgas", "groups": groups, "description": "d'été; -- %s \U0001f680"}
    made = api.expect(201, "POST", PROFILES, [given])
    api.expect(201, "POST", PROFILES, [{"name": "TWO_FPGAS", "groups": ONE_GPU}])

    assert made["groups"] == [groups[0] | {"resources:FPGA": "2"}]
    assert made["description"] == given["description"]
    assert api.get(PROFILES, name="two_fpgas,absent") == {"device_profiles": [made]}
    for identifier in ("two_fpgas", made["uuid"], made["uuid"].upper()):
        assert api.get(f"{PROFILES}/{identifier}") == {"device_profile": made}

    assert "exists already" in api.expect(409, "POST", PROFILES, [given], code="accel.duplicate")
    clash = given | {"name": "other", "uuid": made["uuid"]}
    assert "has the UUID" in api.expect(409, "POST", PROFILES, [clash], code="accel.duplicate")

    api.expect(204, "DELETE", f"{PROFILES}/two_fpgas")
    assert [one["name"] for one in api.get(PROFILES)["device_profiles"]] == ["TWO_FPGAS"]


def test_deleting_several_deletes_all_or_none(api):
    _, [bound] = api.boot(api.add_node())
    idle, used = api.new_profile(), api.get(f"{REQUESTS}/{bound}")["device_profile_name"]

    message = api.expect(
        409, "DELETE", f"{PROFILES}?value={idle},{used}&force=true", code="accel.profile_in_use"
    )
    assert message == f"the device profile {used} is in use by 1 accelerator request"
    assert '"absent"' in api.expect(404, "DELETE", f"{PROFILES}?value={idle},absent")
    api.expect(400, "DELETE", f"{PROFILES}/")
    assert len(api.get(PROFILES)["device_profiles"]) == 2

    api.expect(204, "DELETE", f"{REQUESTS}/{bound}")
    api.expect(204, "DELETE", f"{PROFILES}?value={idle},{used}")
    assert api.get(PROFILES) == {"device_profiles": []}


def test_a_members_unbound_request_goes_with_its_profile(api_on_each_engine):
    api = api_on_each_engine
    name, [other] = api.new_profile(), api.new_requests()
    api.expect(201, "POST", REQUESTS, {"device_profile_name": name}, user("a"))

    assert api.expect(200, "DELETE", f"/accel/profiles/{name}") == {"name": name}
    assert [request["uuid"] for request in api.get(REQUESTS)["arqs"]] == [other]


def test_a_profile_is_kept_while_nova_cannot_say_who_is_shelved(api):
    nova = {
        "auth_type": "admin_token",
        "token": "x",
        "endpoint": f"http://{LOOPBACK}:{free_port()}",
    }
    api = Api(api.cloud, api.cloud.read_config(render_config({"nova": nova})))
    path = f"{PROFILES}/{api.new_profile()}"

    error = api.send("DELETE", path).json["error"]
    assert (error["code"], error["error_code"]) == (409, "accel.profile_shelved")
    assert "Nova cannot be reached" in error["message"]
    assert "true or false" in api.expect(400, "DELETE", f"{path}?force=please")
    api.expect(204, "DELETE", f"{path}?force=true")


def test_a_profile_as_people_type_it_is_stored_as_nova_needs_it(shared_api):
    group = {" Resources: pgpu ": " 2 ", "TRAIT:custom_t4": "Required "}
    text = json.dumps([{"name": " typed ", "groups": [group], "description": "a\r\nb"}], indent=1)
    body = text.replace("\n", "\r\n").encode("utf-8-sig")

    made = shared_api.expect(201, "POST", PROFILES, body=body)

    assert (made["name"], made["description"]) == ("typed", "a\nb")
    assert made["groups"] == [{"resources:PGPU": "2", "trait:CUSTOM_T4": "required"}]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": ""}, "name must not be empty"),
        ({"name": "a" * 256}, "the limit is 255"),
        ({"name": "a b"}, "only letters"),
        ({"name": 7}, "name must be a string"),
        ({"uuid": "7"}, "uuid must be a UUID"),
        ({"description": "\x1b[2J"}, "control characters"),
        ({"description": "\ud800"}, "control characters"),
        ({"colour": "red"}, 'unknown field "colour"'),
        ({"groups": []}, "groups must not be empty"),
        ({"groups": ONE_GPU[0]}, "groups must be a list"),
        ({"groups": ONE_GPU * 65}, "the limit is 64"),
        ({"groups": [{"resources:VGPU": 200}] * 2}, "400 units, and the limit is 256"),
        ({"groups": [{"resources:CUSTOM_TRAINIUM": 2}]}, "sizes: 1, 4, 8, 16"),
        ({"groups": [{"resources:CUSTOM_INFERENTIA": 9}] * 2}, "18 of CUSTOM_INFERENTIA"),
    ],
)
def test_bad_profiles(shared_api, change, words):
    body = json.dumps([{"name": "bad", "groups": ONE_GPU} | change])
    assert words in shared_api.expect(400, "POST", PROFILES, body=body)


@pytest.mark.parametrize(
    ("group", "words"),
    [
        ("resources:PGPU=1", "must be an object"),
        ({}, "asks for no resources"),
        ({"trait:CUSTOM_A": "required"}, "asks for no resources"),
        *(({"resources:PGPU": n}, "from 1 to 256") for n in (-1, 0, "1.5", 1.5, True, None, 257)),
        ({"resources:GPU": 1}, "PGPU"),
        ({"resources:VCPU": 1}, "not a device's resource class"),
        ({"resources1:PGPU": 1}, "is not resources:CLASS"),
        ({"resources:PGPU": 1, "resources:FPGA": 1}, "a group of its own"),
        ({"resources:PGPU": 1, "resources:pgpu": 1}, "twice"),
        ({"resources:PGPU": 1, "trait:FAST": "required"}, "not a trait"),
        ({"resources:PGPU": 1, "trait:CUSTOM_A": "preferred"}, "required or forbidden"),
        ({"resources:FPGA": 1, "accel:bitstream_id": "latest"}, "must be a UUID"),
        (
            {"resources:FPGA": 1, "accel:bitstream_id": new_uuid(), "accel:function_id": "ab" * 16},
            "not both",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "group",
)
def test_bad_groups_are_named(shared_api, group, words):
    message = shared_api.expect(400, "POST", PROFILES, [{"name": "a", "groups": [*ONE_GPU, group]}])
    assert message.startswith("group 1: ")
    assert words in message


@pytest.mark.parametrize(
    ("meant", "names"),
    [
        ("bitstream_id", "bitstream bitstream_name bitstream-id bitstream.id bitstreamid"),
        ("bitstream_id", "bitstream_uuid bit_stream_id bitsteam_id bistream fpga_bitstream"),
        ("function_id", "function function_name function-id functionid function_uuid func_id"),
        ("function_id", "fucntion_id funtion_id function_ids function__id fpga_function_id"),
    ],
)
def test_a_near_miss_of_an_image_key_is_refused(shared_api, meant, names):
    for name in names.split():
        body = [{"name": "a", "groups": [{"resources:FPGA": 1, f"accel:{name}": new_uuid()}]}]
        message = shared_api.expect(400, "POST", PROFILES, body)
        assert f"accel:{name} " in message
        assert f"accel:{meant}" in message


def test_a_stored_key_in_another_case_is_a_near_miss():
    assert "accel:function_id" in profile_keys.problem({"Accel:Function_ID": "ab" * 16})


def test_drivers_own_keys_are_kept(shared_api):
    names = ["attach_target", "video_ram", "virtual_functions", "function_count", "id", "streams"]
    group = {"resources:FPGA": "1"} | {f"accel:{name}": "1" for name in names}
    name = shared_api.new_profile(group)
    assert shared_api.get(f"{PROFILES}/{name}")["device_profile"]["groups"] == [group]


def test_linked_amounts_count_summed_over_groups(shared_api):
    name = shared_api.new_profile(*[{"resources:CUSTOM_TRAINIUM": 2}] * 2)
    assert len(shared_api.get(f"{PROFILES}/{name}")["device_profile"]["groups"]) == 2
