"""The parts of Placement's answers that the project reads."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct


@dataclass(frozen=True)
class Stock:
    """The inventory of one resource class."""

    total: int
    reserved: int
    max_unit: int
    min_unit: int = 1
    step_size: int = 1
    allocation_ratio: float = 1.0


class ProviderBody(Struct):
    uuid: str
    name: str
    parent_provider_uuid: str | None
    generation: int


class Providers(Struct):
    resource_providers: list[ProviderBody]


class Generation(Struct):
    resource_provider_generation: int


class Inventories(Generation):
    inventories: dict[str, Stock]


class ProviderTraits(Generation):
    traits: frozenset[str]


class Traits(Struct):
    traits: frozenset[str]


class Allocation(Struct):
    resources: dict[str, int]


class Allocations(Struct):
    allocations: dict[str, Allocation]
    #: The consumer's project. Only an answer about a consumer with allocations has it.
    project_id: str | None = None


class Usages(Struct):
    usages: dict[str, int]


class Used(Struct):
    used: int
    capacity: int


class Summary(Struct):
    resources: dict[str, Used]


class Candidates(Struct):
    provider_summaries: dict[str, Summary]


class Error(Struct):
    code: str = ""
    detail: str = ""


class Errors(Struct):
    errors: Annotated[list[Error], Meta(min_length=1)]
