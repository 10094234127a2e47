"""The versions, which can be asked for without a token."""

import microversion_parse

from accel_agent.api.http.call import Call, Json
from accel_agent.api.http.errors import NotAcceptable
from accel_agent.common import inputs

SERVICE_TYPE = "accelerator"
VERSION_HEADER = "OpenStack-API-Version"
VERSIONS = ["2.0", "2.1", "2.2", "2.3"]


def minor_version(header: str | None) -> int:
    if not header:
        return 0
    wanted = header
    if len(header.split()) > 1:
        wanted = microversion_parse.get_version({VERSION_HEADER: header}, SERVICE_TYPE) or header
    if wanted.lower() == "latest":
        wanted = VERSIONS[-1]
    if wanted not in VERSIONS:
        raise NotAcceptable(
            f"{VERSION_HEADER} must be from `{SERVICE_TYPE} {VERSIONS[0]}` to "
            f"`{SERVICE_TYPE} {VERSIONS[-1]}`, not {inputs.shown(header)}"
        )
    return VERSIONS.index(wanted)


def root(call: Call) -> Json:
    only = version(call) | {"id": "v2"}
    return {
        "name": "OpenStack Accelerator API",
        "description": "Cyborg's v2 API, served by accel-agent.",
        "versions": [only],
        "default_version": only,
    }


def version(call: Call) -> Json:
    return {
        "id": "v2.0",
        "status": "CURRENT",
        "min_version": VERSIONS[0],
        "max_version": VERSIONS[-1],
        "links": [{"rel": "self", "href": f"{call.base_url}/"}],
    }
