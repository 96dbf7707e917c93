"""Which job goes first, and that long work offers places to pause."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from openpyxl import Workbook

from sparseband.features.featurizer import fit_featurizer
from sparseband.service import jobs, pacing
from sparseband.service.cache import Cache
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.pacing import Pacer, Run
from sparseband.service.pools import storing
from sparseband.service.storage.migrating import open_database
from sparseband.service.worker.runner import Runner
from sparseband.tables.batch import Batch
from sparseband.tables.formats import lines
from sparseband.tables.formats.choosing import open_source
from sparseband.tables.packing import PackedRow
from sparseband.tables.pausing import pausing_with
from sparseband.tables.schema import Column, ReadOptions
from tests.support.samples import eventually

ROWS = 50


def run_of(seconds):
    return Run(started=time.monotonic() - seconds)


@pytest.mark.parametrize("seconds", [1.1, 3, 7])
def test_a_job_ranks_before_one_that_has_run_twice_as_long(seconds):
    def stopped_at(seconds):
        return Run(started=-seconds, waiting_since=1e-9)

    assert stopped_at(seconds).rank < stopped_at(2 * seconds).rank


def test_a_job_of_middling_length_takes_the_place_of_a_long_one(monkeypatch):
    monkeypatch.setattr(pacing, "RANK_BOUNDS", (1, 1000))
    pacer, long, middling = Pacer(1), run_of(2000), run_of(2)
    with ThreadPoolExecutor(1) as thread, pacer.running(long):
        with pacer.running(middling):
            waiting = thread.submit(pacer.give_way, long)
            pacer.give_way(middling)
            eventually(lambda: long.waiting_since)
            assert not waiting.done()
        waiting.result(timeout=60)


def test_a_job_that_fills_the_cache_needs_no_place_since_the_others_may_wait_for_it():
    pacer, cache, younger = Pacer(1), Cache(100), run_of(1000)

    def load():
        pacer.give_way(younger)
        return "loaded", 1

    with ThreadPoolExecutor(1) as thread, pacer.running(younger):
        with pacer.running(run_of(2000)):
            assert thread.submit(cache.get, "key", load).result(timeout=60) == "loaded"
            afterwards = thread.submit(pacer.give_way, younger)
            eventually(lambda: younger.waiting_since)
            assert not afterwards.done()
        afterwards.result(timeout=60)


def test_computing_the_features_of_texts_can_pause_at_each_row():
    texts = [f"row {row} of many" for row in range(ROWS)]
    batch = Batch(list(map(str, range(ROWS))), {"text": texts}, {})
    featurizer, pauses = fit_featurizer([Column(name="text", kind="text")], batch), []
    with pausing_with(lambda: pauses.append(None)):
        featurizer.transform(batch)
    assert len(pauses) >= ROWS


@pytest.mark.parametrize("flood", ["audit", "purge_pool"])
def test_a_flood_of_one_kind_of_job_keeps_no_other_waiting(tmp_path, flood):
    context = Context.create(Config(), open_database(f"sqlite:///{tmp_path}/jobs.db"))
    imported, stop = threading.Event(), threading.Event()
    with context.database.write() as db:
        for target in range(20):
            jobs.request(db, flood, target, delay=-1)
        jobs.request(db, "import", 0)
    handlers = {flood: lambda *_: stop.wait(), "import": lambda *_: imported.set()}
    with ThreadPoolExecutor(1) as thread, ExitStack() as finally_:
        finally_.callback(stop.set)
        thread.submit(Runner(context, handlers, 1).run_until, stop)
        assert imported.wait(60)


def write_sheet(path):
    book = Workbook()
    for row in range(ROWS):
        book.active.append([f"text {row}", row])
    book.save(path)


WHOLE_FILES = {
    "rows.json": lambda path: path.write_text(json.dumps([{"text": "a"}] * ROWS)),
    "texts.json": lambda path: path.write_text(json.dumps(["a"] * ROWS)),
    "wrapped.json": lambda path: path.write_text(json.dumps({"rows": [{"text": "a"}] * ROWS})),
    "cells.json": lambda path: path.write_text(json.dumps({"x": dict.fromkeys(range(ROWS), 1)})),
    "rows.svm": lambda path: path.write_text("1 0:0.5 3:1\n" * ROWS),
    "rows.xlsx": write_sheet,
}


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_a_file_that_is_read_whole_can_pause_at_each_row(tmp_path, monkeypatch, name):
    monkeypatch.setattr(lines, "_CHARACTERS_BETWEEN_PAUSES", 0)
    WHOLE_FILES[name](path := tmp_path / name)
    pauses = []
    with pausing_with(lambda: pauses.append(None)):
        open_source(path, name, ReadOptions(), lambda _: False, None)
    assert len(pauses) >= ROWS


def test_a_commit_is_bounded_in_rows_and_in_bytes(monkeypatch):
    monkeypatch.setattr(storing, "ROWS_PER_COMMIT", 3)
    monkeypatch.setattr(storing, "BYTES_PER_COMMIT", 10)
    rows = [PackedRow("", "x" * size, None, "", b"") for size in (1, 1, 1, 6, 6, 20, 1)]
    assert list(map(len, storing.in_commits(rows))) == [3, 2, 1, 1]
