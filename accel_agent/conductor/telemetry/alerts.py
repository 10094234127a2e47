"""Which holds are routine, and which wait for a person. The alerts go by this."""

import sqlalchemy as sa

from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.records import attachments
from accel_agent.records.holds import Hold, State, state_of

#: Programming ends by itself, and a silent host has one alert for all of its devices.
_QUIET = frozenset({Hold.PROGRAMMING, Hold.SILENT, Hold.UNVERIFIED})
#: These are routine or not, by how the card is used.
BY_USE = frozenset({Hold.DIRTY, Hold.NEW, Hold.MOVING})
#: The devices on which one of those may need a person. A card is dirty from its bind on.
IN_DOUBT = sa.or_(
    DeviceRow.id.in_(
        sa.select(Attachment.device_id).where(
            Attachment.device_id > 0, Attachment.request_id.is_(None)
        )
    ),
    *(
        sa.type_coerce(DeviceRow.holds, sa.Text).contains(f'"{hold}":')
        for hold in (Hold.NEW, Hold.MOVING)
    ),
)


def always_needs_operator(hold: str) -> bool:
    """True for a hold that it does not know, such as a newer conductor's."""
    return hold not in _QUIET | BY_USE and state_of({hold: ""}) != State.DISABLED


def needs_operator(host: Host, row: DeviceRow, hold: str) -> bool:
    match hold:
        case Hold.DIRTY:
            return not all(attachments.is_cleanable(host, row, each) for each in row.released)
        case Hold.MOVING:
            # It waits for its tenant, however long that takes.
            return not row.attachments
        case Hold.NEW:
            return not any(each.ordered for each in row.attachments)
    return always_needs_operator(hold)
