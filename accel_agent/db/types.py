"""Column types that behave alike on SQLite, MariaDB and PostgreSQL."""

import dataclasses
import json
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from accel_drivers.model import Device

T = TypeVar("T")


class Json(sa.TypeDecorator[Any]):
    """JSON that is stored as text. Assign a new value, since a change in place is not noticed."""

    impl = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value, default=_members)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else json.loads(value)


class DeviceJson(Json):
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        text = super().process_bind_param(value, dialect)
        # Parse the text back, to refuse a spec that could not be read again. RPC accepts any word
        # as a health state, for example, and one unreadable row would break every list of devices.
        self.process_result_value(text, dialect)
        return text

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Device | None:
        return None if value is None else parse(value, Device)


def parse(text: str, kind: type[T]) -> T:
    """Parse JSON into the type `kind`, ignoring any fields that the type lacks."""
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:
        # msgspec's parser refuses a lone Unicode surrogate, which `json` has stored without
        # complaint.
        return msgspec.convert(json.loads(text), kind)


def _members(value: Any) -> dict[str, Any]:
    return vars(value) if dataclasses.is_dataclass(value) else dict(value)
