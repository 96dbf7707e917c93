"""A server on a small disk of its own, which really fills."""

import os
import subprocess
from contextlib import contextmanager, suppress

import httpx
import numpy as np
import pytest

from sparseband import ApiError, Client, Model, SparsebandError
from sparseband.local import local_server
from tests.support.samples import CLASSES, eventually, message_oracle, messages

MEGABYTES = 48


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    try:
        options = f"size={MEGABYTES}m"
        subprocess.run(
            [*as_root, "mount", "-t", "tmpfs", "-o", options, "none", folder], check=True
        )
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("mounting a small disk takes root")
    yield folder
    subprocess.run([*as_root, "umount", "--lazy", folder], check=True)


@pytest.fixture(scope="module")
def server(disk):
    with local_server(database=f"sqlite:///{disk}/small.db") as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url, patience=0) as connection:
        yield connection


@contextmanager
def filled(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
        while file.write(bytes(4096)):
            pass
    yield
    (disk / "filler").unlink()


def health(server):
    return httpx.get(f"{server.url}/healthz", timeout=90).status_code


@pytest.mark.parametrize("adding", [False, True], ids=["import", "addition"])
def test_rows_that_do_not_fit_fail_and_give_their_room_back(server, client, disk, tmp_path, adding):
    rows = np.random.default_rng(0).standard_normal((MEGABYTES * 100, 1000)).astype("f4")
    np.save(tmp_path / "few.npy", rows[:5])
    np.save(tmp_path / "many.npy", rows)  # the file fits, but not twice
    pool = client.upload(tmp_path / "few.npy")

    store = (lambda path: client.add_rows(pool.id, path)) if adding else client.upload
    with pytest.raises(SparsebandError, match="disk is full"):
        store(tmp_path / "many.npy")

    eventually(lambda: (disk / "small.db").stat().st_size < 2**21 and health(server) == 200)
    assert client.pool(pool.id).rows == 5


def test_on_a_full_disk_it_is_unhealthy_but_downloads_and_deletes(server, client, disk, tmp_path):
    pool = client.upload(messages())
    session, other = (client.create_session(pool.id, CLASSES) for _ in range(2))
    spare = client.upload(messages(3000))
    session.run(message_oracle, labels=20)
    session.model()
    session.run(message_oracle, labels=3)  # so that a download would ask for a fit

    with filled(disk):
        assert health(server) == 503
        with pytest.raises(ApiError, match="disk is full"):
            client.upload(messages(20))
        session.save_model(tmp_path / "model")
        assert Model.from_bytes((tmp_path / "model").read_bytes()).about["labels_used"] == 20
        assert len(session.export(tmp_path / "rows.jsonl").read_text().splitlines()) == 300
        client.delete_pool(spare.id)
        other.delete()
        assert spare.id not in [each.id for each in client.pools()]

    assert health(server) == 200
    assert session.run(message_oracle, labels=7) == 7
    assert session.model().labels_used == 30
