"""schemathesis sends the real API valid and invalid requests, made from its OpenAPI description.

Run it with `tox -e schemathesis`.
"""

import json

from tests.support.api import GPU
from tests.support.processes import Process

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


def test_no_generated_request_gives_a_server_error(api, tmp_path):
    node = api.add_node(gpus=2)
    node.keep_agent()
    instance, [request] = api.boot(node)
    # With random names, every path would end in a 404. The instance holds this device and uses
    # this profile, so the generated DELETEs cannot remove them or the host.
    known = {
        "device": f"{GPU}@{node.name}",
        "repeated": f"{GPU}@{node.name}",
        "host": node.name,
        "instance": instance,
        "profile": api.get(f"/accelerator_requests/{request}")["device_profile_name"],
    }
    settings = tmp_path / "schemathesis.toml"
    settings.write_text(
        "[parameters]\n" + "".join(f'"path.{k}" = {json.dumps(v)}\n' for k, v in known.items())
    )

    with api.served() as url:
        command = [
            *("schemathesis", "--config-file", settings, "run", f"{url}/v2/accel/openapi.json"),
            *("--header", "X-Auth-Token: admin", "--checks", CHECKS, "--no-color"),
            *("--phases", "examples,coverage,fuzzing", "--max-examples", 10, "--max-time", 60),
            *("--seed", 1, "--generation-database", "none"),
        ]
        with Process(command, tmp_path / "log", cwd=tmp_path) as run:
            status = run.wait(timeout=500)
            print(run.log)
    assert status == 0
