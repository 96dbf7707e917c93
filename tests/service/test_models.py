"""Models, predictions and exports."""

import csv
import json
from collections import Counter

import numpy as np
import pytest

from sparseband import ApiError, load_model
from tests.support.databases import one_database
from tests.support.samples import CLASSES, message_oracle, messages, npy_bytes

ROWS = [{"text": row["text"]} for row in messages(40, seed=1)]


@pytest.fixture(scope="session")
def trained(client, pool):
    session = client.create_session(pool.id, CLASSES, budget=40)
    session.run(message_oracle)
    session.model()
    return session


def test_before_the_first_fit_there_are_no_weights_and_predict_is_a_conflict(session):
    assert (session.model().weights, session.model().labels_used) == ([], 0)
    with pytest.raises(ApiError, match="no model yet") as refusal:
        session.predict(ROWS)
    assert refusal.value.status == 409


def test_it_learns_the_question(trained):
    labels = [prediction.label for prediction in trained.predict(ROWS)]
    assert np.mean([a == b["label"] for a, b in zip(labels, messages(40), strict=True)]) >= 0.9
    model = trained.model()
    assert 0 < model.size == len(model.weights) <= model.labels_used == 40
    assert sum(model.scores.counts) == 300


def test_every_epoch_stays_readable_and_can_be_pinned(trained, tmp_path):
    first, *_, last = trained.models()
    assert trained.model().id == last.id
    assert trained.model(model_id=first.id).labels_used == first.labels_used < 40
    for pinned in (first.id, last.id):
        offline = load_model(trained.save_model(tmp_path / "model.sparseband", model_id=pinned))
        online = [prediction.score for prediction in trained.predict(ROWS, model_id=pinned)]
        assert offline.decision_function(ROWS).tolist() == online
    assert trained.predict(ROWS, model_id=first.id) != trained.predict(ROWS)


def test_an_explanation_adds_up_to_the_score(trained):
    [prediction] = trained.predict(ROWS[:1], explain=True)
    total = sum(part.contribution for part in prediction.explanation) + trained.model().intercept
    assert total == pytest.approx(prediction.score, abs=1e-5)


def test_weights_on_vectors_apply_to_the_raw_numbers(client, upload):
    rows = np.random.default_rng(0).normal(50, [1, 10, 100, 3], (200, 4)).astype("f4")
    session = client.create_session(upload(npy_bytes(rows), "rows.npy").id, CLASSES, budget=30)
    session.run(lambda items: [CLASSES[item.data["vector"][1] > 50] for item in items])
    model = session.model()
    by_hand = model.intercept + sum(w.value * float(rows[0, w.index]) for w in model.weights)
    assert session.predict([{"vector": rows[0].tolist()}])[0].score == pytest.approx(by_hand)
    with pytest.raises(ApiError, match=r"3.* 4") as refusal:
        session.predict([{"vector": [1, 2, 3]}])
    assert refusal.value.status == 422


def test_an_export_has_every_row_with_its_label_and_prediction(trained, tmp_path):
    with trained.export(tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [{name: row[name] for name in ("id", "text", "label")} for row in rows] == messages()
    labeled = [row for row in rows if row["sparseband_label"]]
    assert {(r["sparseband_annotator"], r["sparseband_source"]) for r in labeled} == {
        ("oracle", "automated")
    }
    assert [row["sparseband_label"] for row in labeled] == [row["label"] for row in labeled]
    assert len(labeled) == 40
    online = trained.predict([{"text": row["text"]} for row in rows])
    assert [float(row["sparseband_score"]) for row in rows] == [p.score for p in online]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_an_imported_export_carries_on_with_the_same_labels(client, trained, tmp_path, suffix):
    pool = client.upload(trained.export(tmp_path / f"out.{suffix}"))
    again = client.create_session(pool.id, CLASSES)
    imported = [label.model_copy(update={"imported": True}) for label in trained.labels()]
    assert list(again.labels()) == imported
    assert list(again.next().items[0].data) == ["text"]
    assert client.create_session(pool.id, ["calm", "urgent"]).info().labeled == 0
    assert client.create_session(pool.id, CLASSES, labels_column=None).info().labeled == 0


def test_duplicates_are_exported_with_their_original_s_label(client, upload, tmp_path):
    rows = messages(12)
    session = client.create_session(upload([*rows, rows[0] | {"id": "copy"}]).id, CLASSES)
    session.label({"000": "spam"})
    with session.export(tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        labeled = [row["id"] for row in csv.DictReader(file) if row["sparseband_label"] == "spam"]
    assert labeled == ["000", "copy"]


def test_a_download_is_named_after_its_session_whatever_that_holds(client, http, pool):
    session = client.create_session(pool.id, CLASSES, name='Größe"; x=1.csv')
    header = http.get(f"/v1/sessions/{session.id}/export").headers["content-disposition"]
    assert header == "attachment; filename*=UTF-8''Gr%C3%B6%C3%9Fe%22%3B%20x%3D1-labeled.csv"


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_session_from_an_export_does_not_train_on_the_audit_s_labels(
    client, upload, suffix, tmp_path
):
    session = client.create_session(upload(messages()).id, CLASSES)
    session.run(message_oracle, labels=20)
    session.model()
    session.start_audit(30)
    session.run(message_oracle, audit=True)
    rows = [
        json.loads(line) for line in session.export(tmp_path / "a.jsonl").read_text().splitlines()
    ]
    purposes = Counter(row["sparseband_purpose"] for row in rows)
    assert (purposes["training"], purposes["audit"] > 10) == (20, True)

    again = client.create_session(
        client.upload(session.export(tmp_path / f"b.{suffix}")).id, CLASSES
    )
    assert again.model().labels_used == 20
    later = [
        json.loads(line) for line in again.export(tmp_path / "c.jsonl").read_text().splitlines()
    ]
    assert Counter(row["sparseband_purpose"] for row in later) == purposes
    assert {row["sparseband_origin"] for row in rows} == {"answered", None}
    assert {row["sparseband_origin"] for row in later} == {"imported", None}


@one_database
def test_rows_that_an_audit_asked_again_are_exported_for_training(client, upload, tmp_path):
    rows = messages(60)
    session = client.create_session(upload(rows).id, CLASSES)
    session.label({row["id"]: row["label"] for row in rows[:30]}, source="automated")
    session.model()
    session.start_audit(60)
    asked = session.next(60, audit=True, annotator="ada").items
    session.label({item.id: rows[int(item.id)]["label"] for item in asked}, annotator="ada")

    again = client.create_session(client.upload(session.export(tmp_path / "a.csv")).id, CLASSES)
    trained_on = {label.item_id for label in again.labels() if not label.audit}
    assert (len(asked), trained_on) == (60, {row["id"] for row in rows[:30]})


@one_database
def test_a_ruling_is_still_one_after_an_export(client, upload, tmp_path):
    session = client.create_session(upload(messages(30)).id, CLASSES, votes=2)
    session.label({"000": "ham", "001": "ham"}, annotator="ada")
    session.correct("000", "spam", annotator="judge", final=True)
    pool = client.upload(session.export(tmp_path / "a.csv"))
    again = client.create_session(pool.id, CLASSES, votes=2)

    def in_force():
        return {each.item_id: (each.label, each.final) for each in again.labels()}

    again.label({"000": "ham"}, annotator="bob")
    assert in_force() == {"000": ("spam", True), "001": ("ham", False)}
    client.add_rows(pool.id, [messages(1)[0] | {"sparseband_label": "ham"}])
    assert in_force()["000"] == ("ham", True)
    again.correct("000", "spam", annotator="judge")
    assert in_force()["000"] == ("spam", True)
