"""The state of the fleet as metrics. It comes from the database, so every conductor agrees."""

import functools
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from accel_agent.common.errors import AccelError
from accel_agent.common.metrics import Gauge
from accel_agent.conductor.telemetry import fleet_counts
from accel_agent.db import heartbeats
from accel_agent.db.database import Database
from accel_agent.db.models import Host, now
from accel_drivers.names import printable

MODELS_A_CLASS = 32
_MODEL_LENGTH = 80
_HOSTS = sa.select(Host.name, Host.last_report, Host.created_at, Host.pass_interval, Host.verdicts)
#: For each field of FleetCounts: the metric's name, its help text, and its labels after `host`.
_BY_HOST = {
    "devices": ("accel_devices", "Devices by state.", ("resource_class", "state")),
    "holds": ("accel_device_holds", "Devices withheld, by kind of hold.", ("hold",)),
    "needing_operator": (
        "accel_devices_needing_operator",
        "Devices that need a person, by the cause that `openstack accel status` gives.",
        ("hold",),
    ),
    "host_problems": (
        "accel_host_needing_operator",
        "1 for each cause for which the host itself needs a person.",
        ("cause",),
    ),
    "holders": (
        "accel_device_holder_info",
        "1 for each instance that has the card, or a part of it.",
        ("device", "pci_bus_id", "instance_uuid", "project_id", "resource_class"),
    ),
    "bound": ("accel_bound_units", "Units that are bound to instances.", ("resource_class",)),
    "narrow_links": (
        "accel_devices_with_narrow_link",
        "Devices whose PCIe link runs on fewer lanes than both of its ends allow.",
        (),
    ),
}
_BY_MODEL = {
    "total": ("accel_units", "Units in any state."),
    "used": ("accel_used_units", "Units that instances hold."),
    "free": ("accel_free_units", "Units that are neither used nor withheld."),
    "largest": ("accel_largest_free_set", "The most units that one card or group has for a guest."),
}


class _Fleet:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        #: By resource class, the models that have been used as a label. A device could report a new
        #: model name at each scan, and each label adds time series. To bound their number, the
        #: first MODELS_A_CLASS models keep their labels, and later ones count as "other".
        self._models: dict[str, set[str]] = defaultdict(set)

    def read(self, has_broker: bool) -> list[Gauge]:
        with self._lock:
            heard = self._database.transact(heartbeats.last_heard) if has_broker else now()
            counts = self._database.transact(functools.partial(fleet_counts.read, heard))
            hosts = self._database.transact(lambda session: session.execute(_HOSTS).all())
            by_host = (
                Gauge(name, help_text, ("host", *labels), getattr(counts, field))
                for field, (name, help_text, labels) in _BY_HOST.items()
            )
            by_project = Gauge(
                "accel_project_units",
                "Units that are bound to the project's instances.",
                ("project_id", "resource_class"),
                counts.by_project,
            )
            listening = Gauge(
                "accel_conductor_listening",
                "Whether any conductor reaches the broker, and takes reports and calls.",
                (),
                {(): bool(heard)},
            )
            failing = Gauge(
                "accel_instances_failing_binds",
                "Instances whose binds have failed lately, if so many that they need a person.",
                (),
                {(): counts.failing_binds},
            )
            by_model = self._by_model(counts)
            return [*_of_hosts(hosts), *by_host, *by_model, by_project, listening, failing]

    def _by_model(self, counts: fleet_counts.FleetCounts) -> list[Gauge]:
        # The commonest models get their labels first, so that every conductor picks the same models
        # when there are more than MODELS_A_CLASS.
        kinds = sorted(counts.total, key=lambda kind: (-counts.total[kind], kind))
        labels = {kind: self._labels(*kind) for kind in kinds}
        gauges = []
        for field, (name, help_text) in _BY_MODEL.items():
            values, combine = Counter[tuple[str, ...]](), max if field == "largest" else sum
            for kind in kinds:
                label = labels[kind]
                values[label] = combine([values[label], getattr(counts, field)[kind]])
            gauges.append(Gauge(name, help_text, ("resource_class", "model"), values))
        return gauges

    def _labels(self, resource_class: str, model: str) -> tuple[str, str]:
        known, model = self._models[resource_class], printable(model, _MODEL_LENGTH)
        if len(known) < MODELS_A_CLASS:
            known.add(model)
        return resource_class, model if model in known else "other"


_fleet_of = functools.lru_cache(maxsize=1)(_Fleet)


def read(database: Database, *, has_broker: bool = False) -> list[Gauge]:
    """Without a broker, as in `accel standalone`, the conductor writes no heartbeats."""
    try:
        gauges = _fleet_of(database).read(has_broker)
    except AccelError:
        gauges = []
    up = Gauge("accel_database_up", "Whether the database answered.", (), {(): bool(gauges)})
    return [*gauges, up]


def _of_hosts(hosts: Sequence[Any]) -> list[Gauge]:
    moment = now()
    return [
        Gauge(
            "accel_host_report_age_seconds",
            "Seconds since the host's last report or, with none yet, since it was first heard of.",
            ("host",),
            {(h.name,): (moment - (h.last_report or h.created_at)).total_seconds() for h in hosts},
        ),
        Gauge(
            "accel_host_interval_seconds",
            "Seconds between the host's passes, as configured.",
            ("host",),
            {(host.name,): host.pass_interval for host in hosts},
        ),
        Gauge(
            "accel_driver_failed",
            "Whether the driver could not look in the host's last scan.",
            ("host", "driver"),
            {
                (host.name, verdict["driver"]): verdict["status"] != "ok"
                for host in hosts
                for verdict in host.verdicts
            },
        ),
    ]
