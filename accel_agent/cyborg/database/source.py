"""Cyborg's database, read once and without writing, as plain data."""

import json
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from accel_agent.common.errors import Unavailable
from accel_drivers import ConfigError
from accel_drivers.model import Handle
from accel_drivers.names import printable

Row = Mapping[Any, Any]

_TABLES = (
    "devices",
    "controlpath_ids",
    "deployables",
    "attributes",
    "attach_handles",
    "device_profiles",
    "extended_accelerator_requests",
)
_ADDRESS = re.compile(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")


@dataclass(frozen=True, kw_only=True)
class Deployable:
    """A row of Cyborg's `deployables`, which is one provider, with the columns of its device."""

    name: str
    provider_uuid: str
    #: The name of the compute node's provider.
    hostname: str
    kind: str
    vendor_id: str
    product_id: str
    model: str
    #: The PCI address that Cyborg recorded for the device. For a VF, that is its PF's address.
    address: str | None
    total: int
    disabled: bool
    device_state: str | None
    attributes: tuple[tuple[str, str], ...]
    #: The attach handles, by UUID. For a vGPU, that is also the UUID of its mdev.
    handles: Mapping[str, Handle]


@dataclass(frozen=True, kw_only=True)
class CyborgProfile:
    uuid: str
    name: str
    description: str | None
    groups: object
    created_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class CyborgRequest:
    uuid: str
    state: str
    project_id: str | None
    profile: CyborgProfile | None
    group_index: int
    instance_uuid: str | None
    hostname: str | None
    provider_uuid: str | None
    handle_uuid: str | None
    created_at: datetime | None
    updated_at: datetime | None


@dataclass(frozen=True)
class Records:
    """All that the import needs from Cyborg. Each list is in the order of Cyborg's row IDs."""

    deployables: Sequence[Deployable]
    profiles: Sequence[CyborgProfile]
    requests: Sequence[CyborgRequest]


def read(url: str) -> Records:
    tables = _fetch(url)
    profiles = {row["id"]: _profile(row) for row in tables["device_profiles"]}
    handles = {row["id"]: row["uuid"] for row in tables["attach_handles"]}
    requests = [
        CyborgRequest(
            uuid=row["uuid"].lower(),
            state=row["state"],
            project_id=row["project_id"],
            profile=profiles.get(row["device_profile_id"]),
            group_index=row["device_profile_group_id"],
            instance_uuid=row["instance_uuid"] and row["instance_uuid"].lower(),
            hostname=row["hostname"],
            provider_uuid=row["device_rp_uuid"],
            handle_uuid=handles.get(row["attach_handle_id"]),
            created_at=row["created_at"],
            updated_at=row["updated_at"],
        )
        for row in tables["extended_accelerator_requests"]
    ]
    return Records(list(_deployables(tables)), list(profiles.values()), requests)


def _fetch(url: str) -> dict[str, Sequence[Row]]:
    engine = _create_engine(url)
    try:
        with engine.connect() as connection:
            if engine.dialect.name != "sqlite":
                connection.exec_driver_sql(
                    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
                )
            present = sa.inspect(connection).get_table_names()
            if absent := [name for name in _TABLES if name not in present]:
                raise ConfigError(f"that database is not Cyborg's: it has no table {absent[0]}")
            return {name: connection.execute(_all_of(name)).mappings().all() for name in _TABLES}
    except sa.exc.DBAPIError as error:
        cause = printable(str(error.orig).strip().partition("\n")[0], 200)
        raise Unavailable(f"Cyborg's database cannot be read: {cause}") from None
    except TypeError:
        raise ConfigError("Cyborg's database URL has an option that its driver lacks") from None
    finally:
        engine.dispose()


def _all_of(table: str) -> sa.TextualSelect:
    """Select with `*`, since older Cyborg releases lack the columns `status` and `device_state`."""
    query = sa.text(f"SELECT * FROM {table} ORDER BY id")
    return query.columns(created_at=sa.DateTime, updated_at=sa.DateTime)


def _create_engine(text: str) -> sa.Engine:
    try:
        url = sa.make_url(text)
        if url.get_backend_name() == "sqlite":
            # Open the file read-only, or SQLite would create it if it is missing.
            file = Path(url.database or "").absolute().as_uri()
            url = url.set(database=file, query={"mode": "ro", "uri": "true"})
        else:
            # Some installers add `plugin` to the URL, for statistics. Drop it, as oslo.db does.
            query = {name: value for name, value in url.query.items() if name != "plugin"}
            url = url.set(query={"connect_timeout": "10", **query})
        if url.drivername == "mysql":
            url = url.set(drivername="mysql+pymysql")
        return sa.create_engine(url)
    except ImportError as error:
        raise ConfigError(f"reading Cyborg's database needs the module {error.name}") from None
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigError(
            "Cyborg's database is not given as a URL such as "
            "mysql+pymysql://user:password@host/cyborg"
        ) from None


def _deployables(tables: Mapping[str, Sequence[Row]]) -> Iterator[Deployable]:
    devices = {row["id"]: row for row in tables["devices"]}
    addresses = {row["device_id"]: _address(row["cpid_info"]) for row in tables["controlpath_ids"]}
    attributes = defaultdict(list)
    for row in tables["attributes"]:
        attributes[row["deployable_id"]].append((row["key"], row["value"]))
    handles: dict[int, dict[str, Handle]] = defaultdict(dict)
    for row in tables["attach_handles"]:
        if address := _address(row["attach_info"]):
            info = _object(row["attach_info"])
            mdev_type, network = _name(info.get("asked_type")), _name(info.get("physical_network"))
            handle = Handle(row["attach_type"], address, mdev_type, network)
            handles[row["deployable_id"]][row["uuid"]] = handle

    for row in tables["deployables"]:
        device = devices[row["device_id"]]
        yield Deployable(
            name=row["name"],
            # If Cyborg's report was interrupted, the column is empty although the provider may
            # exist. Derive the UUID as Cyborg does.
            provider_uuid=row["rp_uuid"] or str(uuid.uuid3(uuid.NAMESPACE_DNS, row["name"])),
            hostname=device["hostname"],
            kind=device["type"],
            vendor_id=_pci_id(device["vendor"]),
            product_id=_pci_id(_object(device["std_board_info"]).get("product_id")),
            model=device["model"],
            address=addresses.get(device["id"]),
            total=row["num_accelerators"],
            disabled=device.get("status") == "maintaining",
            device_state=device.get("device_state"),
            attributes=tuple(attributes[row["id"]]),
            handles=handles[row["id"]],
        )


def _profile(row: Row) -> CyborgProfile:
    return CyborgProfile(
        uuid=row["uuid"].lower(),
        name=row["name"],
        description=row.get("description"),
        groups=_object(row["profile_json"]).get("groups"),
        created_at=row["created_at"],
    )


def _object(text: str | None) -> dict[str, Any]:
    try:
        value = json.loads(text or "")
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _name(value: object) -> str | None:
    return printable(value, 255) if value and isinstance(value, str) else None


def _address(text: str) -> str | None:
    parts = map(_object(text).get, ("domain", "bus", "device", "function"))
    address = "{}:{}:{}.{}".format(*parts).lower()
    return address if _ADDRESS.fullmatch(address) else None


def _pci_id(value: object) -> str:
    digits = str(value).lower().removeprefix("0x")
    return digits if re.fullmatch(r"[0-9a-f]{4}", digits) else ""
