"""Describe the API in OpenAPI 3.1, from the route table and the msgspec types of the bodies."""

import re
from collections import defaultdict
from collections.abc import Sequence
from http import HTTPStatus

import msgspec

from accel_agent import __version__
from accel_agent.api.http import bodies
from accel_agent.api.http.call import Json
from accel_agent.api.http.errors import ErrorAnswer
from accel_agent.api.http.microversions import SERVICE_TYPE, VERSION_HEADER, VERSIONS
from accel_agent.api.http.policy import RULE_PREFIX
from accel_agent.api.http.route import Route
from accel_agent.records.holds import Hold, State
from accel_agent.records.problems import OF_DEVICES

_TEXT = {"type": "string"}
_UUID = {"type": "string", "format": "uuid"}
_FLAG = {"type": "boolean"}
_NUMBER = {"type": "integer", "minimum": 1}
_TIME = "a date or a time, such as 2026-11-01 or 2026-11-01T08:30:00Z"
#: The schema and the meaning of each name that a path or a query has.
_PARAMETERS: dict[str, tuple[Json, str]] = {
    "arqs": (_TEXT, "Accelerator requests' UUIDs, separated by commas."),
    "attribute": (_UUID, "An attribute's UUID."),
    "bind_state": ({"enum": ["resolved"]}, "List only the requests that are bound."),
    "by": ({"enum": ["project", "instance"]}, "Whose usage a row adds up. Default: project."),
    "deployable_id": (_NUMBER, "A deployable's `device_id`."),
    "device": (_TEXT, "A device's UUID, or its name, such as gpu_0000:3b:00.0@compute-1."),
    "driver": (_TEXT, "A driver's name, such as gpu."),
    "dry_run": (_FLAG, "Give the answer, but change nothing."),
    "end": (_TEXT, f"The end of the period: {_TIME}."),
    "filters.field": ({"enum": ["name"]}, "With `filters.value`, another way to give `name`."),
    "filters.value": (_TEXT, "A deployable's name, if `filters.field` is given."),
    "force": (_FLAG, "Delete the profile even if shelved servers need it."),
    "free": (_FLAG, "Whether the device is available and no instance holds it."),
    "health": (_TEXT, "Any of ok, unknown and failed, separated by commas."),
    "hold": (_TEXT, f"Any of these, separated by commas: {', '.join(Hold)}."),
    "host": (_TEXT, "A host's name. The list of devices also takes a pattern, such as gpu-*."),
    "node": (_TEXT, "A compute node's name in Nova, which is that of its root provider."),
    "hostname": (_TEXT, "A host's name."),
    "instance": (_TEXT, "An instance's UUID. To have it explained, its name will do too."),
    "key": (_TEXT, "An attribute's key."),
    "limit": (_NUMBER, "The most entries that the answer may have."),
    "marker": (_TEXT, "The UUID of the entry to start after, or the marker of a `next` link."),
    "model": (_TEXT, "Words of a model's name, such as t4."),
    "name": (_TEXT, "A deployable's name, or device profiles' names separated by commas."),
    "named": (_TEXT, "A part of a host's name, in any letter case."),
    "names": (_FLAG, "Ask Nova for each holder's `instance_name`."),
    "needs_operator": (_FLAG, "Whether it has a problem that needs a person."),
    "problem": (_TEXT, f"Any of these, separated by commas: {', '.join(OF_DEVICES)}."),
    "profile": (_TEXT, "A device profile's name or UUID."),
    "project": (_TEXT, "A project's name or ID."),
    "quick": (_FLAG, "With more than 100 hosts, do not count claims that are not bound yet."),
    "repeated": (_TEXT, "The same as `device`."),
    "request": (_UUID, "An accelerator request's UUID."),
    "resource_class": (_TEXT, "A resource class, such as PGPU."),
    "start": (_TEXT, f"The start of the period: {_TIME}."),
    "state": (_TEXT, f"Any of these, separated by commas: {', '.join(State)}."),
    "stopped": (_FLAG, "List only the units of servers that are shut off."),
    "sum": (_FLAG, "Add up all hosts."),
    "tagged": (_TEXT, "A tag with which the device is disabled."),
    "trait": (_TEXT, "Traits that the device must all have, separated by commas."),
    "type": (_TEXT, "A device's type, such as GPU."),
    "value": (_TEXT, "Device profiles' names or UUIDs, separated by commas."),
    "vendor": (_TEXT, "A vendor's ID, such as 10de."),
}
_MICROVERSION = {
    "name": VERSION_HEADER,
    "in": "header",
    "description": f"The microversion. The default is {VERSIONS[0]}.",
    "schema": {"enum": [f"{SERVICE_TYPE} {version}" for version in (*VERSIONS, "latest")]},
}


def describe(routes: Sequence[Route], root_url: str) -> Json:
    """`root_url` is the API's address without `/v2`."""
    types = [ErrorAnswer, *(route.body for route in routes if route.body)]
    found, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(types, found, strict=True))
    paths: dict[str, Json] = defaultdict(dict)
    for route in routes:
        path = f"/v2{route.path}" if route.rule else route.path
        paths[path][route.method.lower()] = _operation(route, schemas.get(route.body))
    error = {"description": "An error. Its `error_code` never changes.", **_json(found[0])}
    return {
        "openapi": "3.1.0",
        "info": {"title": "accel-agent", "version": __version__},
        "servers": [{"url": root_url}],
        "paths": paths,
        "components": {
            "schemas": components,
            "parameters": {"microversion": _MICROVERSION},
            "responses": {"error": error},
            "securitySchemes": {
                "token": {"type": "apiKey", "in": "header", "name": "X-Auth-Token"}
            },
        },
    }


def _operation(route: Route, body: Json | None) -> Json:
    success: Json = {"description": HTTPStatus(route.status).phrase}
    if route.status in (200, 201) and route.method != "HEAD":
        success |= _json({"type": "object"})
    operation: Json = {
        "summary": route.summary,
        "parameters": [
            *(_parameter(name, "path") for name in re.findall(r"\{(\w+)\}", route.path)),
            *(_parameter(name, "query") for name in route.query),
            {"$ref": "#/components/parameters/microversion"},
        ],
        "responses": {
            str(route.status): success,
            "default": {"$ref": "#/components/responses/error"},
        },
        "security": [{"token": []}] if route.rule else [],
        "x-policy-rule": route.rule and RULE_PREFIX + route.rule,
    }
    if body:
        if wrapper := getattr(route.body, "wrapper", None):
            wrapped = {"type": "object", "properties": {wrapper: body}, "required": [wrapper]}
            body = {"anyOf": [body, wrapped | {"additionalProperties": False}]}
        operation["requestBody"] = {"required": not bodies.is_optional(route.body), **_json(body)}
    return operation


def _parameter(name: str, place: str) -> Json:
    schema, meaning = _PARAMETERS[name]
    return {
        "name": name,
        "in": place,
        "required": place == "path",
        "description": meaning,
        "schema": schema,
    }


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
