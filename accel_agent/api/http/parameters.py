"""Check flags, tags and times. Each function returns the tidied value, or raises Invalid."""

import re
from datetime import UTC, datetime

from accel_agent.common import inputs
from accel_agent.common.errors import Invalid

TAG = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")
#: Stricter than `fromisoformat`, which takes any character between a date and a time, and so
#: reads 2026-11-01+02:00 as two o'clock. In a URL that + arrives as a space. So a space is accepted
#: only before a time with seconds, such as 02:00:00, which cannot be a time zone.
_TIME = re.compile(
    r"""\d{4}-?\d\d-?\d\d
    ( (T | [ ](?=\d\d:\d\d:\d\d))
      \d\d (:?\d\d (:?\d\d ([.,]\d+)? )? )?
      (Z | [+-]\d\d (:?\d\d)? )?
    )?""",
    re.VERBOSE | re.IGNORECASE,
)
_DATE_AND_ZONE = re.compile(r"(\d{4}-\d\d-\d\d)([-+ ]\d\d(:?\d\d)?|Z)", re.IGNORECASE)


def flag(value: object, what: str) -> bool:
    if str(value).strip().lower() not in ("true", "false"):
        raise Invalid(f"{what} must be true or false, not {inputs.shown(value)}")
    return str(value).strip().lower() == "true"


def tag(value: object) -> str:
    if not TAG.fullmatch(name := inputs.line(value, "the tag").lower()):
        raise Invalid(
            f"a tag has up to 64 letters, digits, - _ and ., unlike {inputs.shown(value)}"
        )
    return name


def time(text: str, what: str) -> datetime:
    """The time in UTC and whole seconds, as the database stores it. The default zone is UTC."""
    if found := _DATE_AND_ZONE.fullmatch(text):
        raise Invalid(
            f"{what} needs a T and a time of day before any zone, as in {found[1]}T00:00+02:00, "
            f"unlike {inputs.shown(text)}. In a URL, write + as %2B"
        )
    try:
        moment = datetime.fromisoformat(text.upper())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
        if _TIME.fullmatch(text) and 1970 <= moment.year < 9999:
            return moment.replace(tzinfo=None, microsecond=0)
    except (ValueError, OverflowError):
        pass
    raise Invalid(
        f"{what} must be a date or a time, such as 2026-11-01 or 2026-11-01T08:30:00Z, not "
        f"{inputs.shown(text)}"
    )
