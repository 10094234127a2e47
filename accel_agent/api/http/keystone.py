"""Projects' names, as Keystone gives them to the caller."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from accel_agent.api.http.neighbours import Absent, Neighbour
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid, NotFound, Unavailable

_ID = re.compile(r"[0-9a-f]{32}", re.IGNORECASE)


class _Project(msgspec.Struct):
    id: str
    name: str


class _OneProject(msgspec.Struct):
    project: _Project


class _Projects(msgspec.Struct):
    entries: list[_Project] = msgspec.field(name="projects")
    links: dict[str, str | None] = {}

    @property
    def marker(self) -> str | None:
        return self.entries[-1].id if self.entries and self.links.get("next") else None


class Keystone(Neighbour):
    name, service_type, patience = "Keystone", "identity", 0.5

    def add_names(self, rows: Iterable[dict[str, Any]]) -> None:
        """Give each row the `project_name` of its `project_id`, or None where that is unknown."""
        rows = list(rows)
        missing = {row["project_id"] for row in rows} - {None, *self._names}
        with self.or_warn("Some projects have no name here"):
            for project in self._candidates(missing):
                self._names[project.id] = project.name
                missing.discard(project.id)
                if not missing:
                    break
        for row in rows:
            row["project_name"] = self._names.get(row["project_id"])

    def is_own(self, given: str) -> bool:
        """Whether this is the ID or the name of the caller's project. This asks nobody."""
        own = (self._caller.project_id, self._caller.project_name)
        return given.casefold() in (each.casefold() for each in own if each)

    def project_id(self, given: str) -> str:
        """The ID of the project with this ID or name. A deleted project is known only by its ID."""
        if given in (self._caller.project_id, self._caller.project_name):
            return self._caller.project_id or given
        if _ID.fullmatch(given):
            return given.lower()
        try:
            self._names.update((each.id, each.name) for each in self.each("/projects", _Projects))
        except Absent:
            return given
        except Unavailable as error:
            problem = f"cannot look up the project {inputs.shown(given)}, so give its ID: {error}"
            raise Unavailable(problem, error.error_code) from None
        alike = {id_: name for id_, name in self._names.items() if _same(name, given)}
        exact = [id_ for id_, name in alike.items() if name == given]
        found = [given] if given in self._names else exact or list(alike)
        if not found:
            raise NotFound(f"no project has the name or ID {inputs.shown(given)}")
        if len(found) > 1:
            raise Invalid(
                f"{len(found)} projects have the name {inputs.shown(given)}, so give one of their "
                f"IDs: {', '.join(sorted(found)[:10])}"
            )
        return found[0]

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        """The names that are known so far, by ID. The caller's own project's is in its token."""
        own, name = self._caller.project_id, self._caller.project_name
        return {own: name} if own and name else {}

    def _candidates(self, ids: set[str]) -> Iterator[_Project]:
        if len(ids) == 1 and _ID.fullmatch(only := min(ids)):
            if found := self.get(f"/projects/{only}", _OneProject):
                yield found.project
        elif ids:
            yield from self.each("/projects", _Projects)

    def _base(self, url: str) -> str:
        # Catalogs have Keystone's address with the version, or without it.
        return url.rstrip("/").removesuffix("/v3") + "/v3"


def _same(name: str, given: str) -> bool:
    return name.casefold() == given.casefold()
