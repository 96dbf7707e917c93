"""Annotators who never pause, and the pools that they work on."""

import tempfile
import time
import uuid
from base64 import b64decode
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from typing import Literal

import httpx
import numpy as np

from sparseband import Client
from sparseband.planted import plant
from sparseband.wire.labeling import LeasedItem
from sparseband.wire.vectors import PACKED_VECTORS

CLASSES = ["no", "yes"]
TAGS = [f"#{number}" for number in range(48)]
Rows = Literal["decimals", "base64", "ids"]  # how an offer is asked to send its rows


class Workload:
    """A planted pool on a server, with one label in ten flipped."""

    def __init__(self, client: Client, rows: int, dimension: int = 100, seed: int = 0) -> None:
        planted = plant(rows, dimension, held_out=0, seed=seed)
        flipped = np.random.default_rng(seed).random(rows) < 0.1
        self.rows = planted.pool
        self.positive = (planted.is_positive(planted.pool) ^ flipped).tolist()
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "pool.npy"), planted.pool)
            self.pool_id = client.upload(path).id

    def oracle(self, items: Sequence[LeasedItem]) -> list[str]:
        return [CLASSES[self.positive[int(item.id)]] for item in items]

    def answer(self, row: int, tagging: bool) -> dict[str, str | list[str]]:
        if tagging:  # a tag for each large coordinate
            return {"tags": list(compress(TAGS, self.rows[row] > 1.7 * self.rows[row].std()))}
        return {"label": CLASSES[self.positive[row]]}

    def cycle(
        self,
        http: httpx.Client,
        session_id: str,
        annotator: str,
        count: int = 1,
        rows: Rows = "decimals",
        tagging: bool = False,
    ) -> float:
        """Ask, answer, and return the seconds that it took. Any error ends the benchmark."""
        path, started = f"/v1/sessions/{session_id}", time.perf_counter()
        ask = {"annotator": annotator, "count": count} | ({"data": False} if rows == "ids" else {})
        prefer = {"Prefer": PACKED_VECTORS} if rows == "base64" else None
        offer = http.post(f"{path}/next", json=ask, headers=prefer)
        items = offer.raise_for_status().json()["items"]
        assert len(items) == count
        if rows == "base64":  # a program would have to decode them, so that counts
            packed = b"".join(b64decode(item["data"]["vector"]["float32"]) for item in items)
            assert np.frombuffer(packed, "<f4").size == count * self.rows.shape[1]
        ids = [item["id"] for item in items]
        labels = [{"item_id": i, **self.answer(int(i), tagging)} for i in ids]
        body, key = {"annotator": annotator, "labels": labels}, uuid.uuid4().hex
        http.post(f"{path}/labels", json=body, headers={"Idempotency-Key": key}).raise_for_status()
        return time.perf_counter() - started

    def rate(
        self,
        url: str,
        session_id: str,
        clients: int,
        seconds: float,
        count: int,
        rows: Rows = "decimals",
    ) -> float:
        """Labels a second from several annotators at once."""

        def work(number: int) -> int:
            cycles = 0
            while time.perf_counter() < started + seconds:
                self.cycle(connections[number], session_id, f"annotator {number}", count, rows)
                cycles += 1
            return cycles

        connections = [connect(url) for _ in range(clients)]
        started = time.perf_counter()
        with ThreadPoolExecutor(clients) as threads:
            return count * sum(threads.map(work, range(clients))) / (time.perf_counter() - started)


def connect(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, timeout=120, trust_env=False)
