"""Fill a database that has Cyborg's own schema, and Placement, as Cyborg's drivers would."""

import argparse
import contextlib
import io
import json
import re
import uuid
from dataclasses import dataclass

import sqlalchemy as sa

from accel_agent.cli import manage
from accel_agent.cyborg.database import command
from accel_agent.db.models import Base, now
from tests.support.cloud import new_uuid, unique

T4_TRAITS = ("OWNER_CYBORG", "CUSTOM_NVIDIA_1EB8")


def run_import(conf, *arguments):
    """Returns the exit status and the output."""
    parser = argparse.ArgumentParser()
    manage.add_import_arguments(parser)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = command.run(conf, parser.parse_args(list(map(str, arguments))))
    return status, output.getvalue()


def dump(engine, metadata=Base.metadata):
    with engine.connect() as connection:
        return {name: connection.execute(t.select()).all() for name, t in metadata.tables.items()}


def add_trait(placement, provider, *traits):
    path = f"/resource_providers/{provider}/traits"
    for trait in traits:
        if trait.startswith("CUSTOM_"):
            placement.put(f"/traits/{trait}")
    body = placement.get(path)
    placement.put(path, body | {"traits": [*body["traits"], *traits]})


def set_stock(placement, provider, resource_class, total=1, reserved=0):
    if resource_class.startswith("CUSTOM_"):
        placement.put(f"/resource_classes/{resource_class}")
    path = f"/resource_providers/{provider}/inventories"
    stock = {"total": total, "max_unit": total, "reserved": reserved}
    placement.put(path, placement.get(path) | {"inventories": {resource_class: stock}})


@dataclass
class Card:
    host: str
    provider: str
    resource_class: str
    deployable_id: int
    #: (ID, UUID) of each attach handle.
    handles: list


class Legacy:
    def __init__(self, url, placement):
        self.url = url
        self.placement = placement
        self.engine = sa.create_engine(url)
        self.metadata = sa.MetaData()
        self.metadata.reflect(self.engine)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.engine.begin() as connection:
            for table in reversed(self.metadata.sorted_tables):
                connection.execute(table.delete())
        self.engine.dispose()

    def import_into(self, cloud, *arguments):
        return run_import(cloud.conf, "--cyborg-database", self.url, *arguments)

    def insert(self, table, **values):
        values = {"uuid": new_uuid(), "created_at": now(), **values}
        with self.engine.begin() as connection:
            statement = self.metadata.tables[table].insert().values(values)
            return connection.execute(statement).inserted_primary_key[0]

    def add_card(
        self,
        node,
        address,
        ids="10de:1eb8",
        resource_class="PGPU",
        traits=T4_TRAITS,
        *,
        kind="GPU",
        functions=None,
        handle_type="PCI",
        mdev_type=None,
        network=None,
        total=1,
        prefix=None,
        provider=True,
        **columns,
    ):
        """`functions` are its handles' addresses. `prefix` is Cyborg's `host`."""
        functions = functions or [address] * total
        name = f"{prefix or node.name}_{functions[0]}"
        provider_uuid = str(uuid.uuid3(uuid.NAMESPACE_DNS, name))
        vendor, product = ids.split(":")
        usual = {"type": kind, "vendor": vendor, "model": "a card", "hostname": node.name}
        usual |= {"std_board_info": json.dumps({"product_id": product}), "status": "enabled"}
        device = self.insert("devices", **usual | columns)
        path = self.insert(
            "controlpath_ids", device_id=device, cpid_type="PCI", cpid_info=_info(address)
        )
        deployable = self.insert(
            "deployables",
            name=name,
            num_accelerators=total,
            device_id=device,
            rp_uuid=provider_uuid if provider else None,
        )
        card = Card(node.name, provider_uuid, resource_class, deployable, [])
        self.add_attribute(card, "rc", resource_class)
        for number, trait in enumerate(traits):
            self.add_attribute(card, f"trait{number}", trait)
        for function in functions:
            handle = {"uuid": new_uuid(), "deployable_id": deployable, "cpid_id": path}
            handle["attach_type"] = "MDEV" if mdev_type else handle_type
            handle["attach_info"] = _info(function, asked_type=mdev_type, physical_network=network)
            card.handles.append(
                (self.insert("attach_handles", in_use=False, **handle), handle["uuid"])
            )
        if provider:
            body = {"name": name, "uuid": provider_uuid, "parent_provider_uuid": node.root_uuid}
            self.placement.post("/resource_providers", body)
            set_stock(self.placement, provider_uuid, resource_class, total)
            add_trait(self.placement, provider_uuid, *traits)
        return card

    def add_attribute(self, card, key, value):
        self.insert("attributes", deployable_id=card.deployable_id, key=key, value=value)

    def add_profile(self, *groups, name=None):
        text = json.dumps({"groups": groups})
        return self.insert("device_profiles", name=name or unique("profile"), profile_json=text)

    def add_request(self, profile, state="Initial", **columns):
        """Returns its UUID."""
        columns |= {"uuid": new_uuid(), "device_profile_id": profile, "device_profile_group_id": 0}
        columns |= {"state": state, "substate": "Initial", "project_id": "project"}
        self.insert("extended_accelerator_requests", **columns)
        return columns["uuid"]

    def boot(self, card, unit=0, *more_units, claim=True):
        """Claim it once, and bind these of its handles. Returns the instance."""
        instance = new_uuid()
        if claim:
            assert self.placement.claim(instance, {card.provider: {card.resource_class: 1}})
        profile = self.add_profile({f"resources:{card.resource_class}": "1"})
        for each in (unit, *more_units):
            self.add_request(
                profile,
                "Bound",
                instance_uuid=instance,
                hostname=card.host,
                device_rp_uuid=card.provider,
                deployable_id=card.deployable_id,
                attach_handle_id=card.handles[each][0],
            )
        return instance


def _info(address, **more):
    info = dict(
        zip(("domain", "bus", "device", "function"), re.split("[:.]", address), strict=True)
    )
    return json.dumps(info | {name: value for name, value in more.items() if value})
