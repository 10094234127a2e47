"""The documents that list the API's versions. They need no token."""

from accel_agent.api.http.call import Call, Json
from accel_agent.api.http.microversions import VERSIONS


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
