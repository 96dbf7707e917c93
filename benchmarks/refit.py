"""What a refit costs as classes are added: the server's CPU time, and its worker's memory.

    uv run python -m benchmarks.refit DATA [--baseline FOLDER]

DATA holds banking77.csv. Each of the pool's 50,000 texts is one of its messages followed by the
start of another, and has the class of the first, or both as tags. Fewer classes are unions of the
77. FOLDER is the `src` of another checkout, whose two-class refit is then the unit.
"""

import argparse
import csv
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from statistics import median
from unittest.mock import patch

import httpx
import numpy as np
import psutil

from sparseband.local import local_server

ROWS, BATCH = 50_000, 10
MEASURED = range(280, 330, BATCH)  # the numbers of labels at which refits are timed


def write_pool(data: Path, path: Path) -> np.ndarray:
    with (data / "banking77.csv").open(newline="", encoding="utf-8") as file:
        messages = list(csv.DictReader(file))
    classes = np.unique([message["label"] for message in messages], return_inverse=True)[1]
    pairs = np.random.default_rng(0).integers(len(messages), size=(ROWS, 2))
    with path.open("w", newline="", encoding="utf-8") as file:
        texts = (f"{messages[a]['text']} {messages[b]['text'][:40]}" for a, b in pairs)
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    return classes[pairs]


def refit_seconds(
    http: httpx.Client, server: psutil.Process, pool_id: str, truth: np.ndarray, classes: int
) -> float:
    """The median, from sending ten labels to having the model. It speaks every release's API.

    A negative number of classes stands for so many tags.
    """
    names = [f"#{number}" for number in range(abs(classes))]
    session = http.post(
        "/v1/sessions", json={"pool_id": pool_id, "tags" if classes < 0 else "classes": names}
    )
    path = f"/v1/sessions/{session.raise_for_status().json()['id']}"

    def fit(rows: range) -> float:
        before = _cpu_seconds(server)
        given = {str(row): [names[each % len(names)] for each in truth[row]] for row in rows}
        labels = [
            {"item_id": row, **({"tags": own} if classes < 0 else {"label": own[0]})}
            for row, own in given.items()
        ]
        http.post(f"{path}/labels", json={"annotator": "a", "labels": labels}).raise_for_status()
        while http.get(f"{path}/model", params={"wait": 60}).json()["labels_used"] != rows.stop:
            pass
        return _cpu_seconds(server) - before

    fit(range(MEASURED.start - BATCH))
    return median(fit(range(total - BATCH, total)) for total in MEASURED)


def measure(pool: Path, truth: np.ndarray, class_counts: list[int]) -> tuple[list[float], float]:
    """Each count's CPU seconds, and the peak gigabytes of the largest process."""
    with local_server() as local, httpx.Client(base_url=local.url, timeout=120) as http:
        with pool.open("rb") as file:
            pool_id = http.post("/v1/pools", files={"file": file}).raise_for_status().json()["id"]
        while (
            http.get(f"/v1/pools/{pool_id}", params={"wait": 60}).json()["status"] == "processing"
        ):
            pass
        server = psutil.Process(local.process.pid)
        seconds = [refit_seconds(http, server, pool_id, truth, count) for count in class_counts]
        return seconds, max(map(_peak_bytes, server.children(recursive=True))) / 1e9


def _cpu_seconds(server: psutil.Process) -> float:
    total = 0.0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # with the children that have ended
    return total


def _peak_bytes(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--classes", type=int, nargs="+", default=[2, 10, 77])
    parser.add_argument("--tags", type=int, nargs="*", default=[48])
    options = parser.parse_args()
    counts = [*options.classes, *(-count for count in options.tags)]
    with tempfile.TemporaryDirectory() as folder:
        pool = Path(folder, "texts.csv")
        truth = write_pool(options.data, pool)
        seconds, gigabytes = measure(pool, truth, counts)
        unit = seconds[0]
        if options.baseline:
            with patch.dict(os.environ, PYTHONPATH=str(options.baseline.resolve())):
                (unit,), peak = measure(pool, truth, [2])
            print(f"baseline, 2 classes: {unit:.2f} s; worker's peak {peak:.2f} GB")
    for count, cost in zip(counts, seconds, strict=True):
        kind = "tags" if count < 0 else "classes"
        print(f"{abs(count)} {kind}: {cost:.2f} s, {cost / unit:.1f} times")
    print(f"worker's peak {gigabytes:.2f} GB")


if __name__ == "__main__":
    main()
