"""The microversions of Cyborg's API, and the header with which a caller chooses one."""

import microversion_parse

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
