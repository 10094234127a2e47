"""The flavors that give accelerators, and whether a server of each could boot now."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from accel_agent.api.accel import conductor_status, profile_writer, unbound_allocations
from accel_agent.api.accel.profile_check import STEPS_A_PAGE, Checker
from accel_agent.api.http.call import Call, Json
from accel_agent.api.http.nova import Flavor
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid
from accel_agent.db.models import Host, Profile
from accel_agent.records.holds import DISABLING, Hold
from accel_agent.units import matching, profile_keys
from accel_agent.units.matching import Features

_MODELS_NAMED = 3
#: What a tenant is told of a withheld device. With any other hold it is out of order.
_HOLDS_IN_WORDS: dict[str, str] = {
    **dict.fromkeys(DISABLING, "out of service for maintenance"),
    **dict.fromkeys((Hold.DIRTY, Hold.NEW), "waiting to be cleaned"),
    **dict.fromkeys((Hold.UNPROBED, Hold.PROGRAMMING, Hold.MOVING), "being prepared"),
}


def index(call: Call) -> Json:
    page, found = call.page(), list[Flavor]()
    if isinstance(page.marker, str):
        raise Invalid("marker must be taken from the `next` link")
    with call.nova.or_warn("No flavor can be listed", if_absent=True):
        found = call.nova.flavors()
    skipped = page.marker or 0
    wanted = found[skipped:][: page.limit]
    supply, views = Supply(call, wanted), []
    for flavor in wanted:
        reasons = ["the flavor is disabled"] if flavor.disabled else supply.obstacles(flavor)
        views.append(
            {name: getattr(flavor, name) for name in ("id", "name", "vcpus", "ram", "disk")}
            | {"profile": flavor.profile, "resizable": flavor.resizable}
            | {"accelerators": supply.describe(flavor), "can_boot": not reasons}
            | {"reason": "; ".join(reasons) or None}
        )
        if supply.checker.steps >= STEPS_A_PAGE:
            break
    done = skipped + len(views)
    return call.paged("flavors", views, done if done < len(found) else None, warnings=call.warnings)


class Supply:
    """What the cloud can give to some flavors, from one reading of it."""

    def __init__(self, call: Call, flavors: Sequence[Flavor]) -> None:
        query = sa.select(Profile).where(Profile.name.in_({each.profile for each in flavors}))
        self._stored = call.transact(lambda s: {each.name: each for each in s.scalars(query)})
        #: One object for each version of a profile that some flavor asks for.
        self._versions: dict[tuple[str, int], Profile] = {}
        profiles = list(dict.fromkeys(filter(None, map(self._profile_of, flavors))))
        # No service is asked in a cached_property. Python 3.11 has one lock for it in all objects,
        # so one call that waits for Placement would hold up the others.
        self.checker = Checker(call, profiles, unbound_allocations.scarce_claims)
        call.warnings.extend(self.checker.warnings)
        self._down = [] if conductor_status.last_heard(call) else [conductor_status.NONE_ANSWERS]
        hosts = sa.select(Host.name).where(Host.has_our_driver)
        self._with_driver = call.transact(lambda session: set(session.scalars(hosts)))
        self._obstacles: dict[tuple[Profile, bool], list[str]] = {}
        self._describe = functools.cache(self._in_words)

    def obstacles(self, flavor: Flavor) -> list[str]:
        """Why a new server of the flavor would get no accelerators now. Empty if it would."""
        if not (profile := self._profile_of(flavor)):
            return [f"its device profile {inputs.shown(flavor.profile)} does not exist"]
        if (key := (profile, flavor.resizable)) not in self._obstacles:
            fit = self.checker.check(profile, self._with_driver if flavor.resizable else None)
            self._obstacles[key] = self._down + fit["problems"] + _holds_for_tenants(fit)
        return self._obstacles[key]

    def describe(self, flavor: Flavor) -> str:
        """What a server of this flavor gets, in words."""
        return self._describe(self._profile_of(flavor))

    def _profile_of(self, flavor: Flavor) -> Profile | None:
        """The flavor's profile. For a resizable flavor, it has the groups as they were copied."""
        stored = self._stored.get(flavor.profile or "")
        if not (stored and flavor.resizable):
            return stored
        groups = profile_writer.copied_groups(stored, flavor.extra_specs or {})
        key = stored.name, stored.versions.index(groups)
        return self._versions.setdefault(key, Profile(name=stored.name, groups=groups))

    def _in_words(self, profile: Profile | None) -> str:
        amounts = Counter[str]()
        for group in profile.groups if profile else ():
            name = profile_keys.resource_class(group)
            models = sorted(
                {
                    model
                    for features, by_class in self._models.items()
                    if not matching.refusal(group, features)
                    for model in by_class[name]
                }
            )
            if len(models) > _MODELS_NAMED:
                models[_MODELS_NAMED:] = ["another model"]
            amounts[" or ".join(models) or name] += profile_keys.amounts(group).total()
        return listed(amounts) or "unknown"

    @functools.cached_property
    def _models(self) -> dict[Features, dict[str, set[str]]]:
        """The models, each with its vGPU type, by their providers' features and resource class."""
        found: dict[Features, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for features, kind, _ in self.checker.supplies:
            for name, vgpu in kind.vgpus.items():
                found[features][name].add(model_and_type(kind.model, vgpu.vgpu_type))
        return found


def _holds_for_tenants(fit: Json) -> list[str]:
    """Why devices are withheld. An operator has their own reasons in the problems already."""
    holds = (each["hold"] for each in fit.get("withheld", ()) if "reason" not in each)
    words = dict.fromkeys(_HOLDS_IN_WORDS.get(hold, "out of order") for hold in holds)
    return [f"the withheld devices are {', or '.join(words)}"] if words else []


def listed(amounts: Counter[str]) -> str:
    return " + ".join(f"{n} \N{MULTIPLICATION SIGN} {what}" for what, n in amounts.items())


def model_and_type(model: str | None, vgpu_type: str | None) -> str:
    return f"{model or 'an accelerator'}{f' ({vgpu_type})' if vgpu_type else ''}"
