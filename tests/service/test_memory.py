"""Requests and jobs that once took gigabytes, on a server whose processes have a small cap."""

import tempfile
from pathlib import Path

import httpx
import numpy as np
import pytest

from sparseband import Client, SparsebandError
from sparseband.local import local_server
from tests.support.samples import CLASSES, eventually, npy_bytes

CAP_MB = 400


@pytest.fixture(scope="module")
def server():
    with local_server(process_mb=CAP_MB, stall_seconds=1) as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url, patience=0) as connection:
        yield connection


@pytest.fixture(scope="module")
def http(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as connection:
        yield connection


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def test_a_pool_that_keeps_growing_is_fitted_under_the_cap(client, tmp_path):
    def vectors(rows, seed):
        np.save(tmp_path / "rows.npy", np.random.default_rng(seed).random((rows, 500), "f4"))
        return tmp_path / "rows.npy"

    pool = client.upload(vectors(16_000, 0))  # whose features take 32 MB
    session = client.create_session(pool.id, CLASSES, strategy="svm")
    session.label({row: CLASSES[row % 2] for row in range(10)})
    for seed in range(1, 9):
        client.add_rows(pool.id, vectors(2, seed))
        session.model()
        assert session.info().fit_error is None
    assert len(list(session.models())) >= 8


def test_an_import_that_needs_too_much_fails_and_names_the_setting(client, tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"x": [' + "[]," * 5_000_000 + "[]]}\n")
    with pytest.raises(SparsebandError, match="SPARSEBAND_PROCESS_MB"):
        client.upload(tmp_path / "rows.jsonl")


def test_deleting_a_pool_ends_its_import_and_leaves_no_file(client, http):
    file = {"file": ("rows.npy", npy_bytes(np.arange(3_000_000, dtype="f4").reshape(-1, 1)))}
    pool_id = http.post("/v1/pools?wait=0", files=file).json()["id"]

    def temporary_files():
        return list(Path(tempfile.gettempdir()).glob(f"sparseband-import-{pool_id}*"))

    eventually(temporary_files)
    client.delete_pool(pool_id)
    eventually(lambda: not temporary_files())


@pytest.fixture(scope="module")
def predictions(client):
    """The address of a model whose predictions take 60 kB each."""
    names = [f"{number:03} {'x' * 190}" for number in range(300)]
    session = client.create_session(client.upload([{"x": n / 7} for n in range(50)]).id, names)
    session.label({row: names[row // 10] for row in range(20)})
    session.model()
    return f"/v1/sessions/{session.id}/predict"


def test_a_reply_larger_than_the_cap_comes_whole(server, http, predictions):
    before, ends = peak_megabytes(server), 0
    with http.stream("POST", predictions, json={"rows": [{"x": 1}] * 4000}) as reply:
        for chunk in reply.iter_bytes():
            ends += chunk.count(b"}")
    assert ends == 2 * 4000 + 1  # of each prediction, its probabilities, and the whole
    assert reply.num_bytes_downloaded > CAP_MB / 2 * 2**20
    assert peak_megabytes(server) < before + 100


def test_a_reader_that_stalls_loses_its_process(server, http, predictions):
    with http.stream("POST", predictions, json={"rows": [{"x": 1}] * 4000}) as reply:
        request_id = reply.headers["x-request-id"]
        eventually(lambda: request_id in server.log.read_text())
        with pytest.raises(httpx.TransportError):
            reply.read()


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("labels", b"{%b}" % b",".join(b'"%d":0' % n for n in range(1_200_000))),
        ("labels", b'{"labels":[{%b}]}' % b",".join(b'"%d":0' % n for n in range(40_000))),
        ("labels", b'{"labels":[NaN,"\\ud800",%b[]]}' % (b"[]," * 5_000_000)),
        ("predict", b'{"rows":[%b{}]}' % (b"{}," * 5_000_000)),
    ],
    ids=["unknown keys", "unknown keys inside", "countless lists", "countless rows"],
)
def test_a_body_of_countless_values_is_refused_in_little_memory(server, http, route, body):
    before, as_json = peak_megabytes(server), {"content-type": "application/json"}
    reply = http.post(f"/v1/sessions/any/{route}", content=body, headers=as_json)
    assert reply.status_code in (413, 422)
    assert "SPARSEBAND_PROCESS_MB" not in reply.text
    assert len(reply.text) < 500
    assert peak_megabytes(server) < before + 100
