"""Optional Prometheus metrics. Without a port, prometheus-client is not even imported."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from accel_agent.common import errors
from accel_drivers import ConfigError

#: Makes a context manager that records how long its block takes.
Timer = Callable[[], contextlib.AbstractContextManager[object]]

#: The name and the help of each timer.
BINDS = "accel_bind_seconds", "How long this conductor's binds take."
PASSES = "accel_pass_seconds", "How long the agent's passes take."

_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 240)
#: The `result` label for each HTTP status. Error messages as labels would make endless series.
_RESULTS = {400: "refused", 404: "refused", 409: "refused", 503: "unavailable"}


@dataclass(frozen=True)
class Gauge:
    name: str
    help: str
    labels: tuple[str, ...]
    #: The gauge's value for each combination of its labels' values.
    values: Mapping[tuple[str, ...], float]


class Exporter:
    def __init__(self, host: str, port: int | None) -> None:
        self._registry = None
        if port is None:
            return
        try:
            import prometheus_client
        except ImportError:
            raise ConfigError(
                "[metrics] sets a port, which needs the extra `metrics` of accel-agent"
            ) from None
        self._registry = prometheus_client.CollectorRegistry()
        prometheus_client.ProcessCollector(registry=self._registry)
        try:
            prometheus_client.start_http_server(port, host, self._registry)
        except OSError as error:
            raise ConfigError(
                f"[metrics] cannot listen on {host} port {port}: {error.strerror}"
            ) from None

    def timer(self, name: str, help_text: str) -> Timer:
        if self._registry is None:
            return contextlib.nullcontext
        from prometheus_client import Histogram

        histogram = Histogram(
            name, help_text, ["result"], buckets=_BUCKETS, registry=self._registry
        )
        # Create every series at 0. Prometheus's increase() would miss the first failure in a series
        # that first appears with the value 1.
        for result in {"ok", "error", *_RESULTS.values()}:
            histogram.labels(result)

        @contextlib.contextmanager
        def timed() -> Iterator[None]:
            started, result = time.monotonic(), "error"
            try:
                yield
                result = "ok"
            except errors.MustWait:
                result = "deferred"
                raise
            except errors.AccelError as error:
                if not isinstance(error, errors.HardwareFailed):
                    result = _RESULTS.get(error.status, result)
                raise
            finally:
                # A pass that was told to wait has neither succeeded nor failed.
                if result != "deferred":
                    histogram.labels(result).observe(time.monotonic() - started)

        return timed

    def collect(self, read: Callable[[], Iterable[Gauge]]) -> None:
        """`read` is called at each scrape."""
        if self._registry is not None:
            self._registry.register(_Gauges(read))


class _Gauges:
    def __init__(self, read: Callable[[], Iterable[Gauge]]) -> None:
        self._read = read

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import GaugeMetricFamily

        for gauge in self._read():
            family = GaugeMetricFamily(gauge.name, gauge.help, labels=gauge.labels)
            for labels, value in gauge.values.items():
                family.add_metric(labels, value)
            yield family
