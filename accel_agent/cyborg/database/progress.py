"""The record of what earlier imports have stored, and the counts and messages of this import."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db.models import Imported


class RecordKind(StrEnum):
    """The kinds of record that are imported. The database stores these values.

    A device is identified by its provider's UUID.
    """

    PROFILE = "profile"
    DEVICE = "device"
    REQUEST = "request"


@dataclass
class Tally:
    """What one transaction of the import stored, and what it has to tell the operator."""

    counts: Counter[RecordKind] = field(default_factory=Counter)
    #: What could not be mapped.
    problems: list[str] = field(default_factory=list)
    #: What the operator has yet to do.
    advice: list[str] = field(default_factory=list)

    def record(self, session: Session, kind: RecordKind, uuid: str) -> None:
        session.add(Imported(kind=kind, uuid=uuid))
        self.counts[kind] += 1


def read(session: Session) -> dict[RecordKind, set[str]]:
    imported: dict[RecordKind, set[str]] = {kind: set() for kind in RecordKind}
    for kind, uuid in session.execute(sa.select(Imported.kind, Imported.uuid)):
        imported[RecordKind(kind)].add(uuid)
    return imported
