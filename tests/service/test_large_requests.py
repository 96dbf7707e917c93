"""Large requests, which come in many steps or parts."""

import json

import numpy as np
import pytest

from sparseband import ApiError
from sparseband.service import bodies
from tests.support.samples import CLASSES, message_oracle, messages

ROWS = 1000  # several steps of a long write


def test_many_rows_get_the_answers_and_refusals_that_few_do(http, session):
    rows = [{"text": row["text"]} for row in messages(600)]
    with pytest.raises(ApiError, match="no model yet"):
        session.predict(rows)
    session.run(message_oracle, labels=20)
    session.model()
    assert session.predict(rows)[:3] == session.predict(rows[:3])
    path, headers = f"/v1/sessions/{session.id}/predict", {"content-type": "application/json"}
    refusals = [http.post(path, json={"rows": part, "explian": True}) for part in (rows, rows[:1])]
    assert refusals[0].json() == refusals[1].json()
    assert http.post(path, content=json.dumps(rows)[:-9], headers=headers).status_code == 422


@pytest.mark.parametrize("piece_bytes", [7, 4099])
def test_values_are_counted_whatever_their_strings_hold(monkeypatch, piece_bytes):
    monkeypatch.setattr(bodies, "_PIECE_BYTES", piece_bytes)
    body = json.dumps([{'a"': '\\"},{', "b": [1, {"c": "],\\"}]}] * 50).encode()
    assert bodies.excess_of(body, 150, 151) is None
    assert bodies.excess_of(body, 149, 151) == "more than 149 values"
    assert bodies.excess_of(body, 150, 150) == "more than 150 objects and lists"


def test_a_large_pool_is_seeded_and_exported_whole(client, upload, tmp_path):
    values = np.random.default_rng(0).normal(size=ROWS + 1).tolist()
    rows = [{"x": x, "label": CLASSES[x > 0] if n < 300 else ""} for n, x in enumerate(values)]
    session = client.create_session(upload(rows).id, CLASSES, labels_column="label")
    lines = session.export(tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["sparseband_label"] or "" for line in lines] == [
        r["label"] for r in rows
    ]
    with pytest.raises(ApiError, match="title"):
        session.export(tmp_path / "out.ris")


@pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
def test_many_answers_are_withdrawn_and_restored_whole(client, upload, http):
    session = client.create_session(upload([{"x": n / 7} for n in range(ROWS + 9)]).id, CLASSES)
    session.skip(range(ROWS), annotator="rules", source="automated")
    session.label({ROWS: "ham"}, annotator="rules", source="automated")
    path, whose = f"/v1/sessions/{session.id}/withdrawals", {"annotator": "rules"}
    assert http.post(path, json=whose).json()["recorded"] == ROWS + 1
    restored = http.delete(path, params=whose).json()
    assert (restored["recorded"], restored["labeled"]) == (ROWS + 1, 1)
    session.delete()
