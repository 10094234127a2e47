"""When a leftover may be deleted. A leftover is a bound request that no allocation covers.

Deleting a leftover frees its unit and may erase its card, so it needs evidence that the guest is
gone. This module has the rule for each of the three occasions: an operator's `audit --free`
(`why_kept`), the instance's next bind (`superseded`), and a long absence of its libvirt domain
(`abandoned`).
"""

from collections.abc import Container, Mapping, Sequence
from datetime import timedelta

from accel_agent.db.models import Attachment, DeviceRow, now
from accel_agent.placement.allocations import compare

#: How long an instance must have had no libvirt domain to count as gone. Nova also undefines a
#: living instance's domain for a while, to hard-reboot or rebuild it.
DOMAIN_ABSENCE = timedelta(minutes=10)


def why_kept(
    row: DeviceRow, leftover: Attachment, claims: Container[str] | None, root: str | None
) -> str | None:
    """Why `audit --free` must keep the request, or None if it may delete it.

    `claims` has the providers on which the instance has allocations, or is None if it has none.
    """
    if leftover.pending:
        return "it is being bound right now, without an allocation"
    if leftover.from_allocation and not leftover.unallocated:
        return "Nova may have just moved its allocation for a resize: look again in a few minutes"
    if claims is None:
        # `failure` is set only for a running guest that lacks its device, so it too shows that the
        # domain exists.
        has_domain = leftover.instance_uuid in row.spec.users or leftover.failure
        return (
            "the instance has no allocations, but libvirt still has its domain"
            if has_domain
            else None
        )
    if leftover.provider_uuid in claims:
        return "the instance has more units bound here than allocated"
    if root is None or root in claims:
        return "the instance may still be on this host, and using the device"
    return None


def superseded(
    earlier: Sequence[tuple[str, str, bool]], new: Mapping[str, str], claims: Mapping[str, int]
) -> tuple[str, ...]:
    """The requests that an instance's new bind replaces.

    `earlier` has each request that the instance holds, its provider, and whether that is on the
    new bind's host. `new` has the provider of each new request, and `claims` the instance's units
    by provider.
    """
    # Nova always allocates before it binds. So if a new provider has no allocation, someone is
    # binding by hand, and such a bind replaces no earlier request.
    if not claims.keys() >= set(new.values()):
        return ()
    providers = {**new, **{request: provider for request, provider, _ in earlier}}
    difference = compare(
        {request: (provider, "") for request, provider in providers.items()},
        {provider: {"": claims.get(provider, 0)} for provider in providers.values()},
    )
    short = {providers[request] for request in difference.unallocated}
    # A request on another host is replaced even if it has an allocation, because an evacuated
    # instance keeps its allocation on the host that it has left.
    return tuple(request for request, provider, here in earlier if not here or provider in short)


def abandoned(row: DeviceRow, without_domain: Container[str]) -> list[Attachment]:
    """The leftovers whose instances have had no domain in any pass for DOMAIN_ABSENCE."""
    found = []
    for each in row.bindings:
        is_gone = each.unallocated and each.instance_uuid in without_domain
        each.domainless_since = (each.domainless_since or now()) if is_gone else None
        if each.domainless_since and now() - each.domainless_since >= DOMAIN_ABSENCE:
            found.append(each)
    return found
