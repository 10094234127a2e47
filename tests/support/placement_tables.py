"""What Placement holds, for tests that look very often."""

import contextlib
import sqlite3
from dataclasses import dataclass


@dataclass
class Stored:
    uuid: str
    name: str
    parent: str | None
    root: str
    traits: set
    #: (class, total, reserved)
    stocks: list

    @property
    def offered(self):
        return sum(total - reserved for _, total, reserved in self.stocks)


class PlacementTables:
    """Reads Placement's own SQLite file, which is far quicker than asking it."""

    def __init__(self, placement):
        self._db = sqlite3.connect(
            placement.database_url.removeprefix("sqlite:///"), 60, check_same_thread=False
        )

    def close(self):
        self._db.close()

    def providers(self, *roots):
        """By UUID, all that are below these roots."""
        query = f"""
            SELECT p.id, p.uuid, p.name, parent.uuid, root.uuid FROM resource_providers p
            JOIN resource_providers root ON root.id = p.root_provider_id
            JOIN resource_providers parent ON parent.id = p.parent_provider_id
            WHERE root.uuid IN ({",".join("?" * len(roots))})"""
        return {
            uuid: Stored(uuid, name, parent, root, self._traits(number), self._stocks(number))
            for number, uuid, name, parent, root in self._db.execute(query, roots).fetchall()
        }

    def used(self, uuid):
        query = """SELECT coalesce(sum(used), 0) FROM allocations
                   JOIN resource_providers p ON p.id = resource_provider_id WHERE p.uuid = ?"""
        return self._db.execute(query, [uuid]).fetchone()[0]

    def _traits(self, number):
        query = """SELECT name FROM traits JOIN resource_provider_traits ON trait_id = traits.id
                   WHERE resource_provider_id = ?"""
        return {name for (name,) in self._db.execute(query, [number])}

    def _stocks(self, number):
        query = """SELECT name, total, reserved FROM inventories
                   JOIN resource_classes c ON c.id = resource_class_id
                   WHERE resource_provider_id = ?"""
        return self._db.execute(query, [number]).fetchall()


def stored(node):
    """A host's providers, by device or group name."""
    with contextlib.closing(PlacementTables(node.cloud.placement)) as tables:
        found = tables.providers(node.root_uuid).values()
    return {provider.name.removesuffix(f"@{node.name}"): provider for provider in found}
