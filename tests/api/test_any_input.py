"""Valid calls, damaged at random. None may be answered with a server's error."""

import copy
import json
import random
import re
from collections import Counter
from urllib.parse import quote

from accel_agent.api import routes
from accel_drivers.names import control_in
from tests.support.api import ADMIN, GPU, REQUESTS, binding
from tests.support.cloud import new_uuid

ROUNDS = 700
ODD_TEXT = [
    *("", " ", "0", "-1", "1e9", "9" * 30, "2147483648", "٣", "²", "null", ",", "a,b"),
    *("\x00", "a\x00b", "\x1b[2J", "\r\n", "\ud800", "\U0001f680", "ß", "%", "%s", "_", "\\"),
    *("'; DROP TABLE devices; --", "@", "a@b", "~", "a@~", "..", "x" * 256, "x" * 5000),
    *("resources:PGPU", "trait:", "accel:x", "rc", "/hostname", "add", "remove", "resolved"),
    *("serial:", "serial:%", "[z-a]*", "[", "9999-12-31T23:59-23:59", "1970-01-01", "2026-W01"),
]
ODD_VALUES = [None, True, 0, -1, 2**31, 2**70, 1.5, float("inf"), [], {}, [[]], [None], {"": {}}]


class Calls:
    """What valid calls would send, in a cloud with one bound GPU."""

    def __init__(self, api, rng):
        self.rng = rng
        node = api.add_node()
        instance, [bound] = api.boot(node)
        device, profile = node.devices()[GPU], api.new_profile()
        [unbound] = api.new_requests()
        self.arguments = {
            "device": device.uuid,
            "repeated": device.uuid,
            "name": f"{GPU}@{node.name}",
            "attribute": api.get("/attributes")["attributes"][0]["uuid"],
            "profile": profile,
            "request": unbound,
            "host": node.name,
            "hostname": node.name,
            "node": node.name,
            "instance": new_uuid(),
            "marker": bound,
            "limit": "1",
            "start": "2026-01-01",
            "end": "2126-01-01T00:00+02:00",
        }
        filters = {"host": "*", "model": "t4", "trait": "CUSTOM_NVIDIA_1EB8", "state": "available"}
        filters |= {"driver": "gpu", "health": "ok", "project": "project", "free": "false"}
        self.arguments = filters | {"tagged": "t"} | self.arguments
        chosen = {"devices": [device.uuid], "filters": filters, "tag": "t", "dry_run": True}
        image = [{"image_uuid": new_uuid()}]
        group = {"resources:FPGA": 1, "trait:CUSTOM_A": "required", "accel:function_id": "ab" * 16}
        wanted = {"profile": profile, "count": 2, "roots": [node.root_uuid]}
        wanted |= {"resources": {"VCPU": 1}, "forbidden_traits": ["COMPUTE_STATUS_DISABLED"]}
        self.bodies = {
            "{node}/instances": {"profile": profile, "migration": new_uuid()},
            "/compute_drivers": {"libvirt_version": "10.0.0", "stopping": False},
            "/program": [{"op": "replace", "path": "/program", "value": image}],
            "/attributes": {"attribute": {"deployable_id": device.id, "key": "k", "value": "v"}},
            "/device_profiles": [{"name": "p", "groups": [group], "description": "d"}],
            f"POST {REQUESTS}": {"device_profile_name": profile},
            f"PATCH {REQUESTS}": binding([unbound], node, device.uuid, instance),
            "PUT /accel/profiles": {"groups": [group], "description": "d"},
            "/accel/profiles": {"name": "w", "model": "t4", "count": 2, "resource_class": "PGPU"},
            "/plan": {"instances": [wanted]},
            "/maintenance": chosen,
            "/disable": {"reason": "r", "tag": "t"},
            "/enable": {"tag": "t"},
            "/sync": {"full": False},
            "/free": {"requests": [bound]},
        }

    def text(self, name, odds):
        if name in self.arguments and self.rng.random() > odds:
            return quote(self.arguments[name])
        return quote(self.rng.choice([*ODD_TEXT, new_uuid()]), errors="surrogatepass")

    def body(self, route):
        for part, body in self.bodies.items():
            if route.method in ("POST", "PATCH", "PUT") and part in f"{route.method} {route.path}":
                # Some bodies stay whole, so that a call which creates something succeeds by design.
                is_whole = self.rng.random() < 0.15
                return json.dumps(body if is_whole else self.damaged(copy.deepcopy(body)))
        return None

    def damaged(self, value):
        rng = self.rng
        if not isinstance(value, list | dict) or rng.random() < 0.1:
            return rng.choice(rng.choice([ODD_TEXT, ODD_VALUES]))
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.8:
            value[key] = self.damaged(value[key])
        elif isinstance(value, dict) and rng.random() < 0.5:
            value[rng.choice(ODD_TEXT)] = value.pop(key)
        else:
            del value[key]
        return value


def test_no_body_path_or_query_gives_a_server_error(api_on_each_engine):
    api, rng = api_on_each_engine, random.Random(5)
    calls = Calls(api, rng)
    # Valid syncs and disables run whole passes, so they are tried less often.
    slow = ("}/disable", "}/enable", "clear", "sync")
    weights = [1 if route.path.endswith(slow) else 5 for route in routes.GUARDED]
    statuses = Counter()
    for route in rng.choices(routes.GUARDED, weights, k=ROUNDS):
        odds = 1 if route.method == "DELETE" else 0.5
        path = re.sub(r"\{(\w+)\}", lambda field, odds=odds: calls.text(field[1], odds), route.path)
        names = rng.sample(list(route.query), min(len(route.query), rng.randint(1, 2)))
        query = "&".join(f"{name}={calls.text(name, odds)}" for name in names)
        version = {"OpenStack-API-Version": f"accelerator 2.{rng.randrange(4)}"}
        body = calls.body(route)

        response = api.send(
            route.method, path, None, ADMIN | version, query_string=query, body=body
        )

        statuses[response.status_code] += 1
        assert response.status_code < 500, (route.method, path, query, body, response.text)
        if response.status_code >= 400:
            message = response.json["error"]["message"]
            assert not control_in(message) and 0 < len(message) < 1000
    assert all(statuses[status] for status in (200, 201, 400, 404, 409)), statuses
