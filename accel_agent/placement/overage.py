"""Detect and explain an overage: Placement has granted more units than a provider offers.

That can happen when several claims arrive together. REMEDY names the setting that prevents it.
"""

import contextlib

from accel_agent.common.errors import AccelError
from accel_agent.placement.client import Placement

REMEDY = (
    "Placement can do that to claims that arrive together, unless placement.conf has "
    "`[placement] allocation_conflict_retry_count = 1`"
)


def worded(granted: int, offered: int, what: str) -> str:
    return f"Placement has granted {granted} {what}, although it offers only {offered}. {REMEDY}"


def find(placement: Placement, provider: str) -> str | None:
    """The provider's overage in words. None if it has none, or Placement does not answer."""
    with contextlib.suppress(AccelError):
        used = placement.usage_by_class(provider)
        for name, stock in sorted(placement.inventory(provider)[1].items()):
            if used.get(name, 0) > (offered := stock.total - stock.reserved):
                return worded(used[name], offered, f"of {name} there")
    return None
