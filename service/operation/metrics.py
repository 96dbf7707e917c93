"""Prometheus metrics. Workers have no port, so theirs are read from the database."""

import time
from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from sparseband.service.context import Context
from sparseband.service.storage.counters import FIT_BUCKETS, totals
from sparseband.service.storage.schema import comparisons, jobs, sessions


class Metrics(Collector):
    def __init__(self, context: Context) -> None:
        self._context = context
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self.latency = Histogram(
            "sparseband_request_seconds",
            "Time to answer a request.",
            ["method", "route", "status"],
            registry=self.registry,
        )

    def collect(self) -> Iterator[Metric]:
        now = time.time()
        in_sessions = sa.select(sa.func.sum(sessions.c.labeled)).where(sessions.c.id.is_not(None))
        backlog = sa.select(
            sa.func.count(), sa.func.count(jobs.c.error), sa.func.min(jobs.c.waiting_since)
        ).where(jobs.c.kind == "fit")
        last_alarmed = (
            sa.select(comparisons.c.alarm)
            .where(comparisons.c.session_key == sessions.c.key)
            .order_by(comparisons.c.first_row.desc())
            .limit(1)
            .scalar_subquery()
        )
        adrift = sa.select(sa.func.count(sessions.c.id)).where(last_alarmed)
        with self._context.database.snapshot() as db:
            drifting = db.scalar(adrift)
            labeled, counts = db.scalar(in_sessions), totals(db)
            due, failing, oldest = db.execute(backlog).one()
        yield CounterMetricFamily(
            "sparseband_answers", "Labels, corrections, undos and skips stored.", counts["answers"]
        )
        yield CounterMetricFamily(
            "sparseband_drift_alarms", "Additions unlike what a model knew.", counts["alarms"]
        )
        buckets = [(bound, counts[bound]) for bound in (*map(str, FIT_BUCKETS), "+Inf")]
        yield HistogramMetricFamily(
            "sparseband_fit_seconds", "Time a fit took.", buckets, counts["seconds"]
        )
        for name, meaning, value in (
            ("labels", "Labeled items in all sessions.", labeled or 0),
            ("fit_backlog", "Sessions with a fit due or running.", due),
            (
                "fit_backlog_seconds",
                "How long the oldest of them has waited.",
                now - (oldest or now),
            ),
            ("fits_failing", "Sessions whose due fit has failed.", failing),
            ("sessions_drifting", "Sessions whose last addition raised an alarm.", drifting),
            ("cache_bytes", "What this process has cached.", self._context.cache.bytes),
        ):
            yield GaugeMetricFamily(f"sparseband_{name}", meaning, value)
