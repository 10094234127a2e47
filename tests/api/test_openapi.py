import json
import re

import jsonschema

from accel_agent.api import routes
from tests.support.api import user


def test_the_description_covers_every_route(shared_api):
    description = shared_api.get("/accel/openapi.json", user("a", "reader"))

    wanted = {(route.path, route.method): route for route in routes.PUBLIC}
    wanted |= {(f"/v2{route.path}", route.method): route for route in routes.GUARDED}
    operations = {
        (path, method.upper()): operation
        for path, by_method in description["paths"].items()
        for method, operation in by_method.items()
    }
    assert operations.keys() == wanted.keys()
    for key, route in wanted.items():
        operation = operations[key]
        places = {(each["in"], each["name"]) for each in operation["parameters"] if "in" in each}
        assert {name for place, name in places if place == "query"} == set(route.query)
        assert {f"{{{name}}}" for place, name in places if place == "path"} == set(
            re.findall(r"\{\w+\}", route.path)
        )
        assert operation["summary"]
        assert operation["responses"].keys() == {str(route.status), "default"}
        assert operation["x-policy-rule"] == (route.rule and f"accel:{route.rule}")
        assert ("requestBody" in operation) == bool(route.body)
    for section, name in re.findall(r'"#/components/(\w+)/(\w+)"', json.dumps(description)):
        assert name in description["components"][section]


def test_an_error_is_as_described(shared_api):
    components = shared_api.get("/accel/openapi.json")["components"]
    schema = components["responses"]["error"]["content"]["application/json"]["schema"]
    validator = jsonschema.Draft202012Validator(schema | {"components": components})

    assert validator.is_valid(shared_api.send("GET", "/nothing").json)
    assert not validator.is_valid({"error": {}})
