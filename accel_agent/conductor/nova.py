"""Tell Nova that requests are bound."""

import threading
from collections.abc import Sequence

import msgspec
from oslo_config import cfg
from oslo_context import context
from oslo_log import log

from accel_agent.common import clients, responses
from accel_agent.common.errors import Unavailable
from accel_agent.rpc.messages import Target

LOG = log.getLogger(__name__)

_MICROVERSION = "2.82"
#: Nova answers 422 while the instance has no host, which is usual for a bind early in a build.
_ACCEPTED = (200, 422)


class _Event(msgspec.Struct):
    code: int


class _Events(msgspec.Struct):
    events: list[_Event]


class Nova:
    """Sends Nova the event `accelerator-request-bound`, in the background.

    A lost event fails no boot, because Nova reads the requests' state before it waits for events.
    """

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        configured = clients.is_configured(conf, "nova")
        self._service = clients.ServiceClient(conf, "nova", _MICROVERSION) if configured else None

    def announce_bound(self, targets: Sequence[Target]) -> None:
        if self._service:
            arguments = (self._service, targets, context.get_current())
            threading.Thread(target=_send, args=arguments, daemon=True, name="nova").start()


def _send(
    nova: clients.ServiceClient, targets: Sequence[Target], request: context.RequestContext | None
) -> None:
    if request:
        request.update_store()
    events = [
        {
            "name": "accelerator-request-bound",
            "server_uuid": target.instance_uuid,
            "tag": target.request_uuid,
            "status": "completed",
        }
        for target in targets
    ]
    try:
        response = nova.request("POST", "/os-server-external-events", json={"events": events})
        codes = {response.status_code}
        if response.status_code == 207:
            codes = {event.code for event in responses.read("Nova", response, _Events).events}
    except Unavailable as error:
        LOG.warning("Nova was not told of a bind: %s", error)
        return
    if refused := codes.difference(_ACCEPTED):
        LOG.warning(
            "Nova answered %s to a bind event: either it has no instance %s, or the user in "
            "[nova] lacks the admin role",
            min(refused),
            targets[0].instance_uuid,
        )
