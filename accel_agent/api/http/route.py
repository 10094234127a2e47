"""One entry of the route table, which is in `api/routes.py`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

#: The paths that need no token, without a slash at the end.
PUBLIC_PATHS = frozenset({"", "/v2", "/healthcheck"})


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    #: Is given the Call, each field of the path by name, and `body` if the route takes one.
    handler: Callable[..., dict[str, Any] | None]
    #: The policy rule that the caller must pass. None if the route needs no token.
    rule: str | None
    #: One line for the OpenAPI description.
    summary: str
    #: The status of a successful answer.
    status: int = 200
    #: The names of the query parameters. Any other is refused.
    query: Collection[str] = ()
    #: The msgspec type of the request's body. None if the body is not read.
    body: Any = None
    #: Whether the field that ends the path may have slashes, as a server's name may.
    slashes: bool = False

    @property
    def template(self) -> str:
        """The path as falcon's router takes it."""
        return self.path.removesuffix("}") + ":path}" if self.slashes else self.path
