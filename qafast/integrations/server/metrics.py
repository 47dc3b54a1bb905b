"""One app's Prometheus metrics, in their own registry, so that a process may hold several."""

import prometheus_client as prometheus

_SECONDS = 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.requests = prometheus.Counter(
            "qafast_requests", "Questions asked, by HTTP status.", ["status"], registry=registry
        )
        self.seconds = prometheus.Histogram(
            "qafast_request_seconds", "To answer a question.", buckets=_SECONDS, registry=registry
        )
        self.batch = prometheus.Histogram(
            "qafast_batch_size",
            "Questions in a batch.",
            buckets=(1, 2, 4, 8, 16, 32),
            registry=registry,
        )
        self.queue = prometheus.Gauge("qafast_queue_size", "Questions waiting.", registry=registry)

    def text(self) -> bytes:
        return prometheus.generate_latest(self._registry)
