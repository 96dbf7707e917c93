"""The service's speed and memory, each beside a peer in the same run.

uv run python -m benchmarks.service [SECTION …] [--database URL]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.importing import make_texts, usage, write_texts
from benchmarks.service.floor import Floor, floor_server
from benchmarks.service.load import CLASSES, TAGS, Rows, Workload, connect
from sparseband import Client, Session
from sparseband.local import LocalServer, local_server

Settings = dict[str, str]


def cycle(settings: Settings) -> None:
    with local_server(**settings) as server, floor_server() as floor, Client(server.url) as client:
        ours, theirs = connect(server.url), connect(floor.url)
        for rows in (50_000, 500_000):
            load = Workload(client, rows)
            session = client.create_session(load.pool_id, CLASSES, sparsity=10)
            pairs = []
            for _ in range(400):
                pairs.append([load.cycle(http, session.id, "one") for http in (ours, theirs)])
                time.sleep(0.02)
            (ms, floor_ms), p95 = 1000 * np.median(pairs, 0), 1000 * np.quantile(pairs, 0.95, 0)[0]
            print(
                f"cycle, {rows:,} rows: median {ms:.1f} ms, p95 {p95:.1f} ms; floor {floor_ms:.1f} "
                f"ms; ratio {ms / floor_ms:.2f}; {len(list(session.models()))} fits"
            )


def tags(settings: Settings) -> None:
    """A cycle with 48 tags, taking turns with one of as many classes and one of two."""
    with local_server(**settings) as server, Client(server.url) as client:
        load, http = Workload(client, 50_000), connect(server.url)
        ids = [
            client.create_session(load.pool_id, **question).id
            for question in ({"tags": TAGS}, {"classes": CLASSES + TAGS[2:]}, {"classes": CLASSES})
        ]
        times: dict[str, list[float]] = {id_: [] for id_ in ids}
        for id_ in ids * 400:
            time.sleep(0.02)  # before each, as the first request after a pause is slower
            times[id_].append(load.cycle(http, id_, "one", tagging=id_ == ids[0]))
        ours, many, two = (1000 * median(each) for each in times.values())
        print(
            f"cycle with tags: {ours:.1f} ms; {ours / many:.2f} times that with as many classes, "
            f"and {ours / two:.2f} times that with two"
        )


def predict(settings: Settings) -> None:
    """The server's CPU time for one row, beside routes that do nothing."""

    def cost(server: LocalServer | Floor, method: str, path: str, bodies: list) -> float:
        process, http = psutil.Process(server.process.pid), connect(server.url)
        before = usage(process)[0]
        for body in bodies:
            http.request(method, path, json=body).raise_for_status()
        return 1000 * (usage(process)[0] - before) / len(bodies)

    with local_server(**settings) as server, floor_server() as floor, Client(server.url) as client:
        texts, vectors = make_texts(5000), Workload(client, 5000)
        for name, pool_id, rows, positive in (
            ("text", client.upload([{"text": t} for t in texts]).id, texts, _has_cue(texts)),
            ("vector", vectors.pool_id, vectors.rows.tolist(), vectors.positive),
        ):
            session = client.create_session(pool_id, CLASSES)
            session.label({row: CLASSES[positive[row]] for row in range(300)})
            session.model()
            bodies = [{"rows": [{name: row}]} for row in rows[-1000:]]
            routes = [
                (server, "POST", f"/v1/sessions/{session.id}/predict", bodies),
                (floor, "POST", "/empty", bodies),
                (server, "GET", "/livez", [None] * len(bodies)),
            ]
            ours, empty, livez = np.median([[cost(*r) for r in routes] for _ in range(5)], axis=0)
            print(
                f"predict one {name}: {ours:.2f} ms of CPU; an empty FastAPI route {empty:.2f} ms, "
                f"ratio {ours / empty:.1f}; /livez {livez:.2f} ms, ratio {ours / livez:.1f}"
            )


def importing(settings: Settings) -> None:
    with local_server(**settings) as server, Client(server.url) as client:
        load, http = Workload(client, 50_000), connect(server.url)
        session = client.create_session(load.pool_id, CLASSES)
        calm = [load.cycle(http, session.id, "one") for _ in range(200)]
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:
            path, busy = write_texts(Path(folder, "texts.csv"), make_texts(500_000)), []
            upload = thread.submit(client.upload, path)
            while not upload.done():
                busy.append(load.cycle(http, session.id, "one"))
                time.sleep(0.1)
        ms, p95, worst = 1000 * np.quantile(busy, [0.5, 0.95, 1])
        print(
            f"cycle while {upload.result().rows:,} texts import: median {ms:.1f} ms, p95 {p95:.0f} "
            f"ms, worst {worst:.0f} ms; ratio to none importing {median(busy) / median(calm):.1f}"
        )


def throughput(settings: Settings) -> None:
    with local_server(**settings) as server, floor_server() as floor, Client(server.url) as client:
        wide, narrow = Workload(client, 200_000), Workload(client, 200_000, 10)
        cases: list[tuple[Workload, int, int, Rows]] = [
            (wide, 8, 1, "decimals"),
            (wide, 1, 100, "decimals"),
            (wide, 1, 100, "base64"),
            (wide, 1, 100, "ids"),
            (narrow, 1, 100, "decimals"),
        ]
        for load, clients, count, rows in cases:
            before = load.rate(floor.url, "floor", clients, 7, count)
            session = client.create_session(load.pool_id, CLASSES, sparsity=10)
            session.run(load.oracle, labels=20)
            ours = load.rate(server.url, session.id, clients, 15, count, rows)
            fitted, labeled = session.model(wait=0).labels_used, session.info().labeled
            catching_up = _seconds(session.model)
            # The machine's speed drifts, so the floor is taken on both sides.
            theirs = (before + load.rate(floor.url, "floor", clients, 7, count)) / 2
            print(
                f"{clients} clients, batches of {count}, rows of {load.rows.shape[1]} numbers as "
                f"{rows}: {ours:.0f} labels/s; floor {theirs:.0f}; "
                f"ratio {ours / theirs:.2f}; {len(list(session.models()))} fits, the last with "
                f"{fitted:,} of {labeled:,} labels; caught up {catching_up:.1f} s later"
            )


def sessions(settings: Settings) -> None:
    """200 sessions on 20 pools of 32 MB each, under a cache of 256 MB, and then one in use."""
    with local_server(cache_mb=256, **settings) as server, Client(server.url) as client:
        loads = [Workload(client, 20_000, 400, seed) for seed in range(20)]
        process, sizes = psutil.Process(server.process.pid), []
        for load in loads * 10:
            session = client.create_session(load.pool_id, CLASSES)
            session.run(load.oracle, labels=10)
            session.model()
            sizes.append(_megabytes(process))
        for _ in range(15):
            session.run(load.oracle, labels=5)
            time.sleep(10)
        print(
            f"{sizes[0]:.0f} MB with 1 session, {max(sizes):.0f} MB at most with 200, and "
            f"{_megabytes(process):.0f} MB once only one has been in use for 150 s"
        )


def growth(settings: Settings) -> None:
    """Adding 10 texts and waiting for the fit, 40 times."""
    for rows in (5000, 50_000):
        with local_server(**settings) as server, Client(server.url) as client:
            texts = make_texts(rows + 400)
            table, positive = [{"text": text} for text in texts], _has_cue(texts)
            pool_id, process = client.upload(table[:rows]).id, psutil.Process(server.process.pid)
            session, sizes = client.create_session(pool_id, CLASSES), []
            session.label({row: CLASSES[positive[row]] for row in range(50)})
            for start in range(rows, rows + 400, 10):
                client.add_rows(pool_id, table[start : start + 10])
                session.model()
                sizes.append(_megabytes(process))
            session.delete()
            client.delete_pool(pool_id)
            time.sleep(10)
            print(
                f"{rows:,} texts: {sizes[4]:.0f} MB after 5 additions, {sizes[-1]:.0f} MB after "
                f"40, and {_megabytes(process):.0f} MB once they are deleted"
            )


def edits(settings: Settings) -> None:
    """Changing rows in a large pool beside the same in a small one, each with a session."""
    with local_server(**settings) as server, Client(server.url) as client:
        for rows in (10_000, 1_000_000):
            table = [{"id": n, "text": text} for n, text in enumerate(make_texts(rows))]
            pool_id = client.upload(table).id
            session = client.create_session(pool_id, CLASSES)
            session.label({row: CLASSES[row % 2] for row in range(300)})
            found = []
            for count in (10, 1000):
                times = []
                for start in range(0, 3 * count, count):
                    session.model()
                    table[start : start + count] = changed = [
                        row | {"text": f"{row['text']}!"} for row in table[start : start + count]
                    ]
                    times.append(_seconds(partial(client.add_rows, pool_id, changed)))
                found.append(f"editing {count:,} takes {median(times):.2f} s")
            session.model()
            removing = _seconds(partial(client.remove_rows, pool_id, range(10)))
            print(f"{rows:,} texts: {', '.join(found)}, and removing 10 takes {removing:.2f} s")


def fairness(settings: Settings) -> None:
    with local_server(**settings) as server, Client(server.url) as client:
        small, large = Workload(client, 5000), Workload(client, 60_000, 1000)
        session, heavy = (client.create_session(x.pool_id, CLASSES) for x in (small, large))

        def refit() -> float:
            session.run(small.oracle, labels=10)
            return _seconds(session.model)

        alone = median(refit() for _ in range(15))
        for start in range(0, 50_000, 10_000):
            heavy.label({str(r): CLASSES[large.positive[r]] for r in range(start, start + 10_000)})
        started, beside = time.perf_counter(), [refit()]
        while heavy.info().fit_due and len(beside) < 30:
            beside.append(refit())
        heavy.model(wait=60)
        print(
            f"a small session's wait for a fit: {alone:.2f} s alone, {median(beside):.2f} s (at "
            f"most {max(beside):.2f} s) beside {time.perf_counter() - started:.0f} s of large fits"
        )


def refit(settings: Settings) -> None:
    """From the 300th label's answer to the next band, beside one round of margin sampling."""
    with local_server(**settings) as server, Client(server.url) as client:
        texts = make_texts(50_000)
        positive = _has_cue(texts)
        with tempfile.TemporaryDirectory() as folder:
            pool_id = client.upload(write_texts(Path(folder, "texts.csv"), texts)).id
        vectors = Workload(client, 1_000_000, 384)
        for name, session, features, signs in (
            ("50,000 texts", pool_id, TfidfVectorizer().fit_transform(texts), positive),
            ("1,000,000 vectors", vectors.pool_id, vectors.rows, vectors.positive),
        ):
            _time_refits(name, client.create_session(session, CLASSES), features, signs)


def _time_refits(name: str, session: Session, features: np.ndarray, positive: list[bool]) -> None:
    waits = []
    for _ in range(32):
        session.run(lambda items: [CLASSES[positive[int(i.id)]] for i in items], labels=10)
        waits.append(_seconds(lambda: session.next(annotator="oracle", wait=60)))
    rows = [int(label.item_id) for label in session.labels()][:300]

    def margin_sampling() -> None:
        model = LogisticRegression().fit(features[rows], [positive[row] for row in rows])
        np.argsort(np.abs(model.decision_function(features)))

    ours, theirs = median(waits[-5:]), median(_seconds(margin_sampling) for _ in range(5))
    print(
        f"refit at 300 labels, {name}: {ours:.2f} s (at most {max(waits[-5:]):.2f} s; the first, "
        f"with a cold cache, {waits[0]:.1f} s); peer {theirs:.2f} s; ratio {ours / theirs:.1f}"
    )


def start(settings: Settings) -> None:
    def run(*arguments: str) -> float:
        command = [sys.executable, *arguments]
        return median(_seconds(lambda: subprocess.check_output(command)) for _ in range(9))

    def until_ready(server: Callable) -> float:
        started = time.perf_counter()
        with server():
            return time.perf_counter() - started

    ours, theirs = run("-m", "sparseband", "--help"), run("-m", "typer", "--help")
    print(f"--help: {ours:.2f} s; Typer's own {theirs:.2f} s; ratio {ours / theirs:.1f}")
    ours = median(until_ready(lambda: local_server(**settings)) for _ in range(5))
    theirs = median(until_ready(floor_server) for _ in range(5))
    print(f"server ready: {ours:.2f} s; floor {theirs:.2f} s; ratio {ours / theirs:.1f}")


def _megabytes(server: psutil.Process) -> float:
    """A page that several of its processes share counts once."""
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def _has_cue(texts: list[str]) -> list[bool]:
    cues = {word for word, _ in Counter(" ".join(texts).split()).most_common(120)[100:]}
    return [not cues.isdisjoint(text.split()) for text in texts]


def _seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


if __name__ == "__main__":
    sections = {
        f.__name__: f
        for f in (
            cycle,
            tags,
            predict,
            importing,
            throughput,
            sessions,
            growth,
            edits,
            fairness,
            refit,
            start,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}; by default, all")
    parser.add_argument("--database", help="a scratch database; by default, a new SQLite file")
    options = parser.parse_args()
    for section in options.sections or sections:
        sections[section]({"database": options.database} if options.database else {})
