"""Column types that behave alike on SQLite, MariaDB and PostgreSQL."""

import dataclasses
import json
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from accel_drivers.model import Device, Handle, Health, Link


class Json(sa.TypeDecorator[Any]):
    """Stored as text. Assign a new value: a change in place is not noticed."""

    impl = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value, default=_members)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else json.loads(value)


class DeviceJson(Json):
    cache_ok = True

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Device | None:
        if value is None:
            return None
        data = _known(Device, json.loads(value))
        data["health"] = Health(**_known(Health, data["health"]))
        data["link"] = data["link"] and Link(**_known(Link, data["link"]))
        data["handles"] = [Handle(**_known(Handle, handle)) for handle in data["handles"]]
        data |= {name: tuple(items) for name, items in data.items() if isinstance(items, list)}
        return Device(**data)


def _members(value: Any) -> dict[str, Any]:
    return vars(value) if dataclasses.is_dataclass(value) else dict(value)


def _known(kind: type[Any], data: dict[str, Any]) -> dict[str, Any]:
    """During an upgrade, a newer conductor may have stored fields that this one lacks."""
    return {name: value for name, value in data.items() if name in kind.__dataclass_fields__}
