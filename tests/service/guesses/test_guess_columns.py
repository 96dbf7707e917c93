"""Guesses reach the model, its predictions and its file, and never a labeler unasked."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparseband import ApiError, InputError, load_model
from sparseband.cli.predict import predict
from sparseband.model.classifier import Model
from sparseband.model.partitions import score_data_set
from sparseband.model.predictions import Predictor
from sparseband.tables.schema import ReadOptions
from tests.support.databases import one_database
from tests.support.guesses import GUESSED, guessed_messages
from tests.support.samples import CLASSES, csv_bytes, message_label

UNSEEN = "words that no row has"
PROBES = [{"text": UNSEEN, "guess": guess} for guess in ("spam", " Ham", "", "unsure", ["spam"])]


def spam_chances(session, rows, **rule):
    return [each.probabilities["spam"] for each in session.predict(rows, **rule)]


def test_there_is_a_model_before_any_label_and_it_needs_no_guess(guessing):
    model, info = guessing.model(), guessing.info()
    assert (model.labels_used, info.labeled, info.guess_columns) == (0, 0, ["guess"])
    assert ([column.name for column in model.columns], model.guess_columns) == (["text"], ["guess"])
    plain = guessing.predict([{"text": "claim free cash prize"}, {"text": "see you at lunch"}])
    assert [each.label for each in plain] == ["spam", "ham"]
    spam, ham, empty, odd, listed = spam_chances(guessing, PROBES)
    assert spam == listed > empty > ham
    assert empty == odd == spam_chances(guessing, [{"text": UNSEEN}])[0]


@one_database
def test_the_file_predicts_as_the_server_does(guessing, tmp_path):
    model = load_model(guessing.save_model(tmp_path / "model"))
    served = spam_chances(guessing, PROBES)
    assert model.predict_proba(PROBES)[:, 1].tolist() == pytest.approx(served)
    assert model.predict_proba([UNSEEN])[0, 1] == pytest.approx(served[2])

    rows = [{"text": UNSEEN, "GUESS": row["guess"]} for row in PROBES[:4]]
    (tmp_path / "rows.csv").write_bytes(csv_bytes(rows))
    predict.__wrapped__(
        tmp_path / "model", tmp_path / "rows.csv", tmp_path / "out.csv", read_options=ReadOptions()
    )
    scored = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["sparseband_probability_spam"]) for row in scored] == pytest.approx(
        served[:4]
    )
    (tmp_path / "set").mkdir()
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "set/part.parquet")
    score_data_set(Predictor(model), tmp_path / "set", tmp_path / "scored")
    in_parts = pq.read_table(tmp_path / "scored")["sparseband_probability_spam"].to_pylist()
    assert in_parts == pytest.approx(served[:4])

    model.weighing.columns.numbers["eggs"] = 2
    with pytest.raises(InputError, match="model file"):
        Model.from_bytes(model.to_bytes())


@one_database
@pytest.mark.parametrize("kind", ["category", "ignored", "number", "text"])
def test_a_column_of_any_kind_will_do(client, upload, kind):
    rows = [row | {"guess": int("spam" in row["guess"].lower())} for row in guessed_messages(60)]
    pool = upload(rows, columns={"guess": kind})
    session = client.create_session(pool.id, [0, 1], guess_columns=["guess"])
    assert session.guesses().sources[0].guesses == 60
    assert list(session.next().items[0].data) == ["text"]
    one, nought = session.predict([{"text": UNSEEN, "guess": guess} for guess in (1.0, 0)])
    assert one.probabilities["1"] > nought.probabilities["1"]


@one_database
def test_what_cannot_be_guesses_is_refused(client, guessed_pool, guessing):
    usual = {"classes": CLASSES, "guess_columns": ["guess"]}
    for cause, settings in {
        "no column 'nope'": {"guess_columns": ["nope"]},
        "holds ids": {"guess_columns": ["id"]},
        "svm cannot learn from guesses": {"strategy": "svm"},
        "zhang2018 cannot": {"strategy": "zhang2018", "sparsity": 3},
        "labels or guesses": {"labels_column": "guess"},
        "nothing to learn from": {"dropped_columns": ["text"]},
        r"The commonest are 'ham' \(": {"classes": ["no", "yes"]},
    }.items():
        with pytest.raises(ApiError, match=cause):
            client.create_session(guessed_pool.id, **usual | settings)
    with pytest.raises(ApiError, match="nothing to learn from"):
        guessing.set_dropped_columns(["text"])


@one_database
def test_a_cell_keeps_its_meaning_as_classes_are_renamed_and_merged(guessing):
    first = guessing.model().id
    spam, ham = spam_chances(guessing, PROBES[:2])
    for old, new in (("ham", "other"), ("spam", "ham"), ("other", "spam")):  # they swap names
        guessing.rename_class(old, new)
    for model_id in (first, guessing.model().id):
        swapped = spam_chances(guessing, PROBES[:2], model_id=model_id)
        assert swapped == pytest.approx([1 - spam, 1 - ham], abs=0.05)

    guessing.add_class("junk")
    guessing.merge_class("ham", into="junk")
    suspects = {item.id: item for item in guessing.suspects()}
    assert (len(suspects), suspects["000"].current) == (len(GUESSED), "junk")
    by_new_name = [{"text": UNSEEN, "guess": name} for name in ("junk", "spam")]
    one, other = guessing.predict(by_new_name, model_id=first)
    assert one.probabilities == other.probabilities


@one_database
def test_guesses_order_a_search_and_never_count_as_read(client, guessed_pool, tmp_path):
    session = client.create_session(guessed_pool.id, CLASSES, goal="find", guess_columns=["guess"])
    first = [message_label(item.id) for item in session.next(10, wait=60).items]
    assert first.count("spam") >= 8
    assert (session.info().labeled, list(session.suspects())) == (0, [])
    assert session.guesses().sources[0].odd_values == {"unsure": 8}
    row = json.loads(session.export(tmp_path / "all.jsonl").read_text().splitlines()[0])
    assert "sparseband_best_label" not in row


def test_an_audit_asks_again_what_was_labeled_with_a_guess_in_view(client, upload):
    pool = upload(guessed_messages(40))
    session = client.create_session(pool.id, CLASSES, guess_columns=["guess"])
    session.label({f"{n:03}": message_label(n) for n in range(10)})
    session.show_guesses()
    session.label(dict.fromkeys((item.id for item in session.next(40).items), "ham"))
    session.model()

    audit = session.start_audit(40)
    asked = [item.id for item in session.next(40, audit=True).items]
    assert sorted(asked) == [f"{n:03}" for n in range(10, 40)]
    session.label({item: message_label(item) for item in asked})
    assert all(d.label == message_label(d.item_id) for d in session.audit_draws(audit.id))
    assert (session.audit(audit.id).status, session.info().labeled) == ("complete", 40)
