"""What is free on a provider, and which units a bind takes. Nothing in this package does I/O.

The agent's plan, the binder and the capacity reports all ask here, so their answers agree.
"""

from accel_agent.units.availability import (
    Availability,
    available,
    count_bound,
    reserved,
    sets_that_fit,
)
from accel_agent.units.choice import after_bind, choose, choose_handle, free_units
from accel_agent.units.handle_types import HANDLE_TYPES, handle_type
from accel_agent.units.member import Member, Use, present, shared_traits

__all__ = [
    "HANDLE_TYPES",
    "Availability",
    "Member",
    "Use",
    "after_bind",
    "available",
    "choose",
    "choose_handle",
    "count_bound",
    "free_units",
    "handle_type",
    "present",
    "reserved",
    "sets_that_fit",
    "shared_traits",
]
