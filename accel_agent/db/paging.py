"""Pages of rows, in the order of their IDs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common.errors import Invalid


@dataclass(frozen=True)
class Page:
    #: None means all rows.
    limit: int | None = None
    #: The ID or UUID of the row to start after. Only an ID works after that row is deleted.
    marker: int | str | None = None


def fetch(session: Session, query: Any, table: Any, page: Page) -> tuple[Sequence[Any], int | None]:
    """One page of a SELECT from `table`, and the marker of the next if there is one."""
    after: Any = page.marker
    if isinstance(after, str):
        if not hasattr(table, "uuid"):
            raise Invalid("marker must be taken from the `next` link")
        after = sa.select(table.id).where(table.uuid == after).correlate(None).scalar_subquery()
    if after is not None:
        query = query.where(table.id > after)
    query = query.add_columns(table.id.label("marker")).order_by(table.id)
    rows = session.execute(query.limit(page.limit and page.limit + 1)).all()
    if not rows and isinstance(page.marker, str) and session.scalar(sa.select(after)) is None:
        raise Invalid(f"marker {page.marker} names nothing")
    if page.limit and len(rows) > page.limit:
        return rows[: page.limit], rows[page.limit - 1].marker
    return rows, None
