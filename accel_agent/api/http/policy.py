"""Who may do what. A call that no rule allows is denied."""

import threading
from collections.abc import Iterable
from pathlib import Path

from oslo_config import cfg
from oslo_context.context import RequestContext
from oslo_log import log
from oslo_policy import policy

from accel_agent.api.http import policy_files
from accel_agent.api.http.errors import Forbidden
from accel_drivers import ConfigError

LOG = log.getLogger(__name__)

_SERVICE = "the service role of a user in [api] service_users"
#: Each persona's oslo.policy check, and how a refusal describes the callers who pass that check.
_PERSONAS = {
    "admin": ("role:admin", "the admin role"),
    "manager": ("role:manager or rule:admin", "the manager or admin role"),
    "member": ("role:member or role:service or rule:manager", f"the member role, or {_SERVICE}"),
    "reader": ("role:reader or rule:member", f"the reader role, or {_SERVICE}"),
    "service": (
        "service_roles:service or role:service or rule:admin",
        f"the admin role, or {_SERVICE} in either token",
    ),
    "service_itself": (
        "role:service or rule:admin",
        f"the admin role, or {_SERVICE} in the caller's own token",
    ),
    "member_through_service": (
        "rule:member and rule:service",
        "the member role together with a service token, which Nova sends with "
        "[service_user] send_service_user_token, or the admin role",
    ),
}

#: For each rule, the persona that passes it by default, and what the rule allows.
_RULES = {
    "device:read": ("admin", "List and show devices."),
    "device:disable": ("admin", "Disable and enable a device."),
    "device:clear": (
        "admin",
        "End a device's fault, accept a change of card, or vouch for its data.",
    ),
    "device:clean": ("admin", "Erase a device with its host's cleaner."),
    "device:purge": ("admin", "Delete a device and its resource provider."),
    "deployable:read": ("admin", "List and show deployables."),
    "deployable:program": ("admin", "Load an image into an FPGA."),
    "attribute:read": ("admin", "List and show attributes."),
    "attribute:write": ("admin", "Create and delete attributes."),
    "profile:read": ("reader", "List and show device profiles."),
    "profile:check": ("reader", "See how many instances of a device profile could boot now."),
    "profile:write": ("admin", "Create, change and delete device profiles."),
    "request:read": ("reader", "List and show the accelerator requests of one's project."),
    "request:read_host": ("service", "See the host and the provider of an accelerator request."),
    "request:write": ("member", "Create accelerator requests, and delete unbound ones."),
    "request:bind": (
        "member_through_service",
        "Bind and unbind accelerator requests, and delete bound ones.",
    ),
    "request:any_project": (
        "admin",
        "Reach the accelerator requests of all projects, and see their instances as holders. "
        "Without it, another project's request is a 404, and its holder shows as `hidden`.",
    ),
    "request:any_instance": (
        "service",
        "Reach an instance's accelerator requests, by the instance, whichever project made them. "
        "So the owner can still reboot and delete it after an admin evacuates or unshelves it.",
    ),
    "compute_driver:call": (
        "service_itself",
        "Act as accel-agent-nova's compute driver: say that a node runs it, bind an instance's "
        "allocation, and get the addresses that only this driver can use safely.",
    ),
    "inventory:read": (
        "admin",
        "See hosts, capacity, the audit, and devices with their holders, across projects.",
    ),
    "history:read": (
        "admin",
        "See what happened to a device, and have any project's server explained with its devices.",
    ),
    "instance:explain": ("reader", "Have the project's servers explained, without their devices."),
    "usage:read": ("reader", "See the usage and the health of the project's accelerators."),
    "usage:any_project": ("admin", "See the usage and the health of all projects' accelerators."),
    "host:disable": ("admin", "Disable and enable all devices of a host."),
    "host:sync": ("admin", "Make a host's agent scan its devices again."),
    "host:clear": ("admin", "Vouch for a silent host's cards, or accept a reinstalled host."),
    "host:delete": ("admin", "Delete a host, its devices and their resource providers."),
    "audit:free": ("admin", "Delete leftover accelerator requests."),
    "openapi:read": ("reader", "Read the API's OpenAPI description."),
}
RULE_PREFIX = "accel:"


def list_rules() -> Iterable[policy.RuleDefault]:
    personas = [
        policy.RuleDefault(name, check, f"Callers with {words}.")
        for name, (check, words) in _PERSONAS.items()
    ]
    return personas + [
        policy.RuleDefault(RULE_PREFIX + name, f"rule:{persona}", allows, scope_types=["project"])
        for name, (persona, allows) in _RULES.items()
    ]


def validate(conf: cfg.ConfigOpts) -> None:
    """Raise the ConfigError with which the policy files would stop the API from starting."""
    Policy(conf)


class Policy:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._conf = conf
        self._enforcer = policy.Enforcer(conf, use_conf=False)
        self._enforcer.register_defaults(list(list_rules()))
        self._lock = threading.Lock()
        self._overrides: dict[str, policy_files.Rule] = {}
        self._texts = policy_files.read(conf)
        self._problem: str | None = None
        self._apply(self._texts)

    def allows(self, context: RequestContext, rule: str) -> bool:
        target = {"project_id": context.project_id, "user_id": context.user_id}
        return bool(self._enforcer.authorize(RULE_PREFIX + rule, target, context))

    def require(self, context: RequestContext, rule: str) -> None:
        if not context.project_id:
            raise Forbidden("this needs a token that is scoped to a project")
        self._follow_edits()
        if not self.allows(context, rule):
            _, words = _PERSONAS[_RULES[rule][0]]
            raise Forbidden(
                f"the policy rule {RULE_PREFIX}{rule} denies this; by default it needs {words}"
            )

    def _follow_edits(self) -> None:
        with self._lock:
            try:
                texts = policy_files.read(self._conf)
                if texts != self._texts:
                    # Stored first, so that a bad edit is not checked again at every call.
                    self._texts = texts
                    self._apply(texts)
                    LOG.info("The policy files have changed, and their rules now apply")
                self._problem = None
            except ConfigError as error:
                if str(error) != self._problem:
                    LOG.error("Keeping the last good rules, because %s", error)
                self._problem = str(error)

    def _apply(self, texts: dict[Path, str]) -> None:
        defaults = {name: rule.check_str for name, rule in self._enforcer.registered_rules.items()}
        overrides = policy_files.parse(texts, defaults)
        checks = defaults | {name: rule.check for name, rule in overrides.items()}
        for name, old in self._overrides.items():
            # An editor empties or removes a file for a moment to save it, and a full disk leaves
            # it empty. That must not bring back the defaults, which could allow more.
            if not texts.get(old.file, "").strip() and checks.get(name) != old.check:
                raise ConfigError(
                    f"the policy file {old.file} is empty or gone; to drop it, restart the API"
                )
        self._enforcer.set_rules(policy.Rules.from_dict(checks))
        self._overrides = overrides
