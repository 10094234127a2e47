"""The scheduler filter's calls to Placement, made with the client that Nova already has."""

from __future__ import annotations

from collections.abc import Set
from typing import Any

from keystoneauth1.exceptions import ClientException
from nova.scheduler.client import report
from oslo_log import log

from accel_agent_nova import tree

LOG = log.getLogger(__name__)

_MICROVERSION = "1.36"


def read_tree(root: str) -> dict[str, tree.Provider]:
    """A host's providers. Empty if the host has no memory left, or Placement does not answer.

    Placement has no call for this, but a candidate comes with a summary of its whole tree.
    """
    found = _call("get", f"/allocation_candidates?in_tree={root}&resources=MEMORY_MB:1&limit=1")
    return tree.parse(found["provider_summaries"]) if found else {}


def change_traits(uuid: str, add: Set[str], remove: Set[str]) -> None:
    """Make one attempt. If another writer comes first, the next request tries again."""
    for trait in add:
        _call("put", f"/traits/{trait}", None)
    path = f"/resource_providers/{uuid}/traits"
    if body := _call("get", path):
        _call("put", path, {**body, "traits": sorted({*body["traits"], *add} - remove)})


def _call(method: str, path: str, *body: object) -> Any:
    """The answer's body, or None after a failure.

    An exception would make Nova skip its own cleanup, and leak the request's earlier claims.
    """
    try:
        client = report.report_client_singleton()
        response = getattr(client, method)(path, *body, version=_MICROVERSION)
    except ClientException as error:
        LOG.warning("Placement did not answer %s: %s", path, error)
        return None
    if response.status_code >= 300:
        LOG.warning("Placement answered %d to %s", response.status_code, path)
    return response.json() if response.status_code == 200 else None
