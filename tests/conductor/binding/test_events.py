"""Answers to the bind event that real Nova gives only when something is wrong."""

import threading

import pytest

from tests.support.cloud import new_uuid
from tests.support.constants import GPU, PGPU
from tests.support.processes import render_config, wait_until
from tests.support.proxy import Answer, Drop, HttpProxy


@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        (Answer(207, {"events": [{"code": 422}]}), None),
        (Answer(207, {"events": [{"code": 404}]}), "lacks the admin role"),
        (Answer(207, ["not", "Nova"]), "Nova was not told"),
        (Answer(207, {"events": [{"code": None}, {"code": 404}]}), "Nova was not told"),
        (Drop(), "Nova was not told"),
    ],
)
def test_the_event_follows_the_commit_and_cannot_fail_the_bind(
    cloud, api, gpu_node, caplog, fault, warning
):
    instance, seen = new_uuid(), []

    def nova(request):
        seen.append((request.json(), cloud.requests(state="Bound")))
        return fault

    # Every request is answered by the hook, so none reaches what is behind the proxy.
    with HttpProxy(cloud.placement.url) as proxy:
        proxy.hook = nova
        options = {"auth_type": "admin_token", "token": "admin", "endpoint": proxy.url}
        cloud.conf = cloud.read_config(render_config({"nova": options}))
        cloud.conductor = cloud.new_conductor()
        assert api.bind_new(instance, gpu_node, f"gpu_{GPU}", PGPU).status_code == 202
        wait_until(lambda: all(thread.name != "nova" for thread in threading.enumerate()))

    [(body, [bound])] = seen
    event = {"name": "accelerator-request-bound", "status": "completed"}
    assert body == {"events": [event | {"server_uuid": instance, "tag": bound.uuid}]}
    warnings = [r.getMessage() for r in caplog.records if r.name.endswith("conductor.nova")]
    assert [warning in text for text in warnings] == ([True] if warning else [])
