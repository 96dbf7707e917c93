"""Record a small database of the current schema, and what the API shows of it.

Run it once for each release that changes the schema: python -m tests.service.released.record
"""

import gzip
import json
import tempfile
from pathlib import Path

import httpx
import numpy as np

from sparseband import Client
from sparseband.local import local_server
from sparseband.service.access.tokens import create_token
from sparseband.service.storage.backends import connect
from sparseband.service.storage.backup import back_up
from sparseband.service.storage.migrations import revision_of
from tests.support.contents import read_everything
from tests.support.samples import CLASSES, csv_bytes, message_oracle, messages, npy_bytes


def populate(url, folder):
    client = Client(url)
    rows = [
        row | {"words": int(row["id"]) % 7, "channel": "ab"[int(row["id"]) % 2]}
        for row in messages(90)
    ]
    (folder / "rows.csv").write_bytes(csv_bytes([*rows, rows[0] | {"id": "900"}]))
    (folder / "rows.npy").write_bytes(npy_bytes(np.random.default_rng(0).normal(size=(150, 4))))
    table, vectors = client.upload(folder / "rows.csv"), client.upload(folder / "rows.npy")
    for pool, settings in [
        (vectors, {"strategy": "zhang2018", "sparsity": 2, "c1": 0.005}),
        (vectors, {"strategy": "svm", "kernel": "rbf"}),
        (vectors, {}),
        (table, {}),
    ]:
        session = client.create_session(pool.id, CLASSES, **settings)
        session.run(message_oracle, labels=20)
        session.model()
    first, second, *_ = (label.item_id for label in session.labels())
    session.correct(first, "spam", annotator="ada", final=True)
    session.undo(second)
    session.skip([session.next(annotator="ada").items[0].id], annotator="ada")
    session.model()
    httpx.post(f"{url}/v1/sessions/{session.id}/audits", json={"size": 20}).raise_for_status()
    session.run(message_oracle, audit=True)
    session.set_note(first, "A prize is promised", annotator="ada")
    session.add_class("phishing")
    session.rename_class("phishing", "scam")
    client.add_rows(table.id, [rows[1] | {"id": f"80{n}", "text": f"crypto {n}"} for n in range(5)])
    session.model()
    client.create_session(table.id, CLASSES, goal="find").run(message_oracle, labels=20)
    for info in client.sessions():
        client.session(info.id).model()


def main():
    with local_server() as server, tempfile.TemporaryDirectory() as scratch:
        url, backup = server.settings["database"], Path(scratch, "backup.db")
        populate(server.url, Path(scratch))
        token = create_token(connect(url), "ada", "reader")
        recorded = {"token": token, "contents": read_everything(server.url)}
        back_up(url, backup)
        with connect(url).read() as db:
            stem = Path(__file__).with_name(revision_of(db))
        stem.with_suffix(".db.gz").write_bytes(gzip.compress(backup.read_bytes()))
        stem.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(recorded).encode()))


if __name__ == "__main__":
    main()
