"""What heavy work costs the others, each beside its own idle figure.

uv run python -m benchmarks.service.isolation [--rows 500000] [--database URL]
"""

import argparse
import itertools
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import orjson

from benchmarks.importing import make_texts
from benchmarks.service.load import CLASSES, Workload, connect
from sparseband import Client, Session
from sparseband.local import local_server

Table = list[dict[str, str]]


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def beside(
    load: Callable[[], object], measure: Callable[[], float], callers: int = 1
) -> list[float]:
    """Measurements for as long as the load lasts."""
    with ThreadPoolExecutor(callers) as threads:
        running, found = [threads.submit(load) for _ in range(callers)], [measure()]
        while not all(each.done() for each in running):
            found.append(measure())
        for each in running:
            each.result()
    return found


def main(rows: int, settings: dict[str, str]) -> None:
    with local_server(**settings) as server, Client(server.url) as client:
        small, http = Workload(client, 20_000), connect(server.url)
        session = client.create_session(small.pool_id, CLASSES)
        texts = make_texts(rows + 1000)
        table = [{"text": text, "label": CLASSES[len(text) % 2]} for text in texts]
        pool = client.upload(table[:rows])
        large = []

        def cycle() -> float:
            time.sleep(0.1)
            return small.cycle(http, session.id, "one")

        def predict(count: int) -> None:
            body = orjson.dumps({"rows": [{"vector": row} for row in small.rows[:count].tolist()]})
            link, until = connect(server.url), time.monotonic() + 10
            while time.monotonic() < until:
                link.post(
                    f"/v1/sessions/{session.id}/predict",
                    content=body,
                    headers={"content-type": "application/json"},
                ).raise_for_status()

        def seed() -> None:
            large.append(client.create_session(pool.id, CLASSES, labels_column="label"))

        def export() -> None:
            with tempfile.TemporaryDirectory() as folder:
                large[0].export(Path(folder, "labeled.csv"))

        def withdraw() -> None:
            path, body = f"/v1/sessions/{large[0].id}/withdrawals", {"annotator": "column label"}
            connect(server.url).post(path, json=body, timeout=None).raise_for_status()

        def delete() -> None:
            large[0].delete()
            time.sleep(20)  # while a job clears its rows away

        session.run(small.oracle, labels=50)
        session.model()  # the first fits, on a cold cache, would inflate the idle figure
        idle = np.quantile([cycle() for _ in range(100)], 0.95)
        print(f"a labeler's 95th percentile, idle: {1000 * idle:.0f} ms")
        for name, load, callers in (
            ("eight callers predicting 1 row", lambda: predict(1), 8),
            ("eight callers predicting 1,000 rows", lambda: predict(1000), 8),
            (f"seeding {rows:,} labels", seed, 1),
            ("exporting them", export, 1),
            ("their agreement", lambda: large[0].agreement(), 1),
            ("withdrawing them", withdraw, 1),
            ("deleting their session", delete, 1),
        ):
            started = time.perf_counter()
            busy = np.quantile(beside(load, cycle, callers), 0.95)
            print(
                f"  beside {name} ({time.perf_counter() - started:.0f} s): {1000 * busy:.0f} ms; "
                f"ratio {busy / idle:.1f}"
            )
        fitted = _jobs(client, small, pool.id, table)
        _middling_import(client, http, fitted, table)
        _additions(client, pool.id, table)


def _jobs(client: Client, small: Workload, large_pool_id: str, table: Table) -> list[Session]:
    """Returns two sessions on the large pool that have a model."""
    session = client.create_session(small.pool_id, CLASSES)
    session.run(small.oracle, labels=100)
    session.model()
    in_turn = itertools.cycle(CLASSES)

    def refit() -> float:
        """A correction calls for a fit, and unlike further labels leaves it as small as it was."""
        session.correct("0", next(in_turn))
        return seconds(session.model)

    def upload() -> float:
        return seconds(lambda: client.upload(table[:100]))

    both_ready = threading.Barrier(2)

    def long_jobs() -> None:
        heavy = client.create_session(
            large_pool_id, CLASSES, strategy="zhang2018", sparsity=2, c1=0.0001
        )
        quota = heavy.info().plan.quotas[0]
        both_ready.wait()
        heavy.run(lambda items: [table[int(item.id)]["label"] for item in items], labels=quota)
        while heavy.info().fit_due:
            heavy.model()
        heavy.start_audit(20)

    fitted: list[Session] = []

    def many_classes() -> None:
        names = [f"class {number}" for number in range(50)]
        heavy = client.create_session(large_pool_id, names)
        fitted.append(heavy)
        heavy.label({row: names[len(table[row]["text"]) % 50] for row in range(2000)})
        while heavy.info().fit_due:
            heavy.model()

    refit()  # the first is a new label, and no correction
    alone = np.median([(refit(), upload()) for _ in range(15)], axis=0)
    for what, load in (
        ("two zhang2018 fits and two audits", long_jobs),
        ("two first fits of 50 classes", many_classes),
    ):
        busy = np.array(beside(load, lambda: (refit(), upload()), callers=2))
        for name, calm, found in zip(("fit", "import"), alone, busy.T, strict=True):
            print(
                f"a small {name} ({calm:.2f} s alone) beside {what}: ratio "
                f"{median(found) / calm:.1f} at the median of {len(found)}, and "
                f"{max(found) / calm:.1f} at worst"
            )
    return fitted


def _middling_import(
    client: Client, http: httpx.Client, fitted: list[Session], table: Table
) -> None:
    """It is too long to pass as a short job, and the others too young to count as long ones."""

    def upload() -> float:
        return seconds(lambda: client.upload(table[:10_000]))

    for heavy in fitted:
        http.post(f"/v1/sessions/{heavy.id}/audits", json={"size": 20}).raise_for_status()
    busy_seconds = upload()
    for heavy in fitted:
        heavy.delete()
    time.sleep(10)
    calm = upload()
    print(
        f"importing 10,000 rows ({calm:.1f} s alone) just after two scans and two audits began: "
        f"ratio {busy_seconds / calm:.1f}"
    )


def _additions(client: Client, large_pool_id: str, table: Table) -> None:
    few = client.upload(table[:5000]).id
    times = [seconds(lambda p=p: client.add_rows(p, table[-1000:])) for p in (few, large_pool_id)]
    print(
        f"adding 1,000 rows: {times[1]:.1f} s to the large pool, {times[0]:.1f} s to one of 5,000"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--database", help="a scratch database; by default, a new SQLite file")
    options = parser.parse_args()
    main(options.rows, {"database": options.database} if options.database else {})
