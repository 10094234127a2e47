"""The forms that bodies may take, and the words of each refusal. msgspec's own never show."""

import json

import msgspec
import pytest

from accel_agent.api import routes
from accel_agent.api.http import bodies
from accel_agent.common.errors import Invalid

TYPES = {route.path: route.body for route in routes.GUARDED if route.method == "POST"}
TYPES |= {f"PATCH {r.path}": r.body for r in routes.GUARDED if r.method == "PATCH"}
CLEAR, DISABLE = "/accel/maintenance/clear", "/accel/maintenance/disable"
BIND, PROGRAM = "PATCH /accelerator_requests", "PATCH /deployables/{device}/program"
UUID = "0e3cbe4f-51c5-4a57-8f6c-3d5f1d2a7b90"
ATTRIBUTE = {"deployable_id": "7", "key": " k ", "value": "v"}
PROFILE = {"name": " a ", "groups": [{"resources:pgpu": 1}]}
ADD = {"op": "add", "path": "/hostname"}


def decoded(route, body):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return msgspec.to_builtins(bodies.decode(data, TYPES[route]))


@pytest.mark.parametrize(
    ("route", "body", "field", "value"),
    [
        ("/attributes", ATTRIBUTE, "key", "k"),
        ("/attributes", {"attribute": ATTRIBUTE}, "key", "k"),
        ("/device_profiles", PROFILE, "groups", [{"resources:PGPU": "1"}]),
        ("/accel/profiles", {"name": "a", "model": "t4", "count": " 2 "}, "count", 2),
        ("/accel/audit/free", {"requests": [f" {UUID.upper()} "]}, "requests", [UUID]),
        ("/accel/hosts/{host}/identify", {"same_as": None}, "same_as", None),
        (CLEAR, b"", "data_erased", False),
        (CLEAR, None, "data_erased", False),
        (CLEAR, {"data_erased": "False"}, "data_erased", False),
        (CLEAR, {"data_erased": "TRUE"}, "data_erased", True),
        (CLEAR, {"filters": {"free": "false", "host": " a"}}, "filters", {"host": "a", "free": 0}),
        (DISABLE, {"tag": " Fan "}, "tag", "fan"),
        (DISABLE, {"devices": [" a@b "], "reason": None}, "devices", ["a@b"]),
    ],
)
def test_accepted_forms(route, body, field, value):
    assert decoded(route, body)[field] == value


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("/attributes", {"key": "k", "value": "v"}, "the body lacks deployable_id"),
        ("/attributes", {"attribute": []}, "the body must be an object, not a list"),
        ("/attributes", ATTRIBUTE | {"key": None}, "key must be a string, not null"),
        ("/attributes", ATTRIBUTE | {"value": "v" * 4001}, "value has 4001 characters, and the"),
        (
            "/attributes",
            ATTRIBUTE | {"deployable_id": 1.5},
            "deployable_id must be a whole number or a string, not a decimal number",
        ),
        ("/device_profiles", 1, "the body must be an object or a list, not a whole number"),
        ("/device_profiles", [PROFILE] * 2, "the body has too many entries: the limit is 1"),
        ("/device_profiles", [{"name": "a"}], "entry 0 of the body lacks groups"),
        ("/accel/audit/free", {"requests": []}, "requests must not be empty"),
        ("/accel/audit/free", {"requests": [UUID, "x"]}, "entry 1 of requests must be a UUID"),
        ("/accel/hosts/{host}/sync", {"full": "true"}, "full must be true or false, not a string"),
        (CLEAR, {"dry_run": 1}, "dry_run must be true or false, not a whole number"),
        (CLEAR, {"dry_run": "yes"}, 'dry_run must be true or false, not "yes"'),
        (CLEAR, {"devices": ["a"] * 2001}, "devices has too many entries: the limit is 2000"),
        (CLEAR, {"filters": {"host": None}}, "host must be a string, not null"),
        (CLEAR, {"filters": {"\x1b": 1}}, r'filters has the unknown field "\u001b"; it takes host'),
        (CLEAR, {"\ud800": 1}, "the body must not hold control characters, such as U+D800"),
        (CLEAR, {"a` - at `$.b": 1}, "the body is not valid: Object contains unknown field `a`"),
        (DISABLE, {"reason": "r" * 1001}, "reason has 1001 characters, and the limit is 1000"),
        ("/accel/maintenance/enable", {"reason": "r"}, 'the body has the unknown field "reason"'),
        (BIND, {}, "the body must not be empty"),
        (BIND, {str(n): [ADD] for n in range(257)}, "the body has too many entries: the limit is"),
        (BIND, {UUID: [ADD | {"op": "\x1b"}]}, r"op must be add or remove, not '\x1b'"),
        (BIND, {UUID: [{"op": "add"}]}, "entry 0 of a value of the body lacks path"),
        (PROGRAM, [{"op": "add", "path": "/program", "value": [{}]}], "entry 0 of value lacks"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_refusals_name_the_field_and_the_cause(route, body, message):
    with pytest.raises(Invalid) as caught:
        decoded(route, body)
    assert str(caught.value).startswith(message)
