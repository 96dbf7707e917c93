"""Serving, reading and auditing a model of tags."""

import json
import sqlite3

import numpy as np
import pytest
from sklearn.metrics import f1_score, get_scorer
from sklearn.preprocessing import MultiLabelBinarizer

from sparseband import ApiError, load_model
from sparseband.model.predictions import Predictor
from sparseband.model.rows import as_batch
from tests.support.databases import one_database
from tests.support.tags import TAGS, tagged_rows, tagged_text, tagger, tags_of

NEW = [{"text": tagged_text(n)} for n in range(1000, 1060)]
TRUTH = [tags_of(n) for n in range(1000, 1060)]


def served(session, rows=NEW, **rule):
    return [prediction.tags for prediction in session.predict(rows, **rule)]


def test_the_file_gives_what_the_server_does(taught, tmp_path):
    taught.pin("newest", threshold=0.0, positive="lost")
    model = load_model(taught.save_model(tmp_path / "model"))
    assert model.predict(NEW).tolist() == served(taught)
    assert all("lost" in tags for tags in served(taught))
    assert model.thresholds == taught.model().thresholds
    chances = [[*each.probabilities.values()] for each in taught.predict(NEW)]
    assert model.predict_proba(NEW) == pytest.approx(np.array(chances))

    [explained] = model.explain(["my visa has a commission"])
    assert explained.by_tag["fee"].reasons[0].name == "commission"
    cells = Predictor(model, explain=True).cells(as_batch(NEW, model.featurizer.columns))
    assert "lost: " in cells["sparseband_reasons"][0]


def test_scikit_learn_takes_it_as_multilabel(taught, tmp_path):
    classifier = load_model(taught.save_model(tmp_path / "model")).to_sklearn()
    binarizer = MultiLabelBinarizer().fit([TAGS])
    y = binarizer.transform(TRUTH)
    assert np.array_equal(classifier.predict(NEW), binarizer.transform(served(taught)))
    assert get_scorer("f1_micro")(classifier.fit(NEW, y), NEW, y) > 0.9
    assert get_scorer("roc_auc")(classifier, NEW, y) > 0.95


def test_a_pin_keeps_a_threshold_for_each_tag_and_follows_their_changes(taught):
    pinned = taught.pin("newest", threshold=0.9, positive="card").model_id
    taught.pin(pinned, threshold=0.8, positive="fee")
    before = served(taught)
    taught.rename_tag("card", "cards")
    taught.merge_tag("refund", "lost")
    taught.remove_tag("fee")
    assert taught.live().thresholds == {"cards": 0.9}
    now = {"card": "cards", "refund": "lost", "lost": "lost"}
    assert [set(tags) for tags in served(taught)] == [
        {now[t] for t in own if t in now} for own in before
    ]
    assert taught.model().classes == ["cards", "lost"]
    with pytest.raises(ApiError, match="no tag"):
        taught.pin(pinned, threshold=0.5, positive="fee")


def test_scorecards_are_whole_words_and_run_as_sql(client, tag_pool, tmp_path):
    session = client.create_session(tag_pool.id, tags=TAGS, plain=True, sparsity=4)
    session.label({n: tags_of(n) for n in range(150)})
    points = {
        each.name for each in session.model().weights if each.label == "fee" and each.value > 0
    }
    assert points >= {"fee", "charge", "commission"}
    model = load_model(session.save_model(tmp_path / "model"))
    with sqlite3.connect(":memory:") as database:
        database.execute("CREATE TABLE messages (text)")
        database.executemany("INSERT INTO messages VALUES (:text)", NEW)
        rows = database.execute(model.to_sql("messages", "sqlite")).fetchall()
    database.close()
    assert [[t for t, has in zip(TAGS, row[1:], strict=True) if has] for row in rows] == served(
        session
    )


def test_an_audit_of_every_row_gives_the_exact_figures(client, upload, tmp_path):
    pool = upload(tagged_rows(90, region=lambda n: "north" if n % 2 else "south"))
    session = client.create_session(pool.id, tags=TAGS)
    session.label({n: tags_of(n) for n in range(12)})
    session.model()
    audit = session.start_audit(90)
    assert session.run(tagger, audit=True, batch=50) == 78
    found, draws = session.audit(audit.id).estimates, list(session.audit_draws(audit.id))

    binarizer = MultiLabelBinarizer(classes=TAGS).fit([])
    truth = binarizer.transform(tags_of(draw.item_id) for draw in draws)
    called = binarizer.transform(draw.predicted_tags for draw in draws)
    assert found.micro_f1.value == pytest.approx(f1_score(truth, called, average="micro"))
    assert found.macro_f1.value == pytest.approx(f1_score(truth, called, average="macro"))
    assert found.accuracy.value == pytest.approx((truth == called).all(axis=1).mean())
    assert found.accuracy.value < 1
    recalls = [each.recall.value for each in found.classes]
    assert recalls == pytest.approx((truth * called).sum(axis=0) / truth.sum(axis=0))
    assert len(list(session.audit_mistakes(audit.id))) == (truth != called).any(axis=1).sum()

    shares = session.shares(audit.id, by="region")
    assert [each.value for each in shares.shares.values()] == pytest.approx(truth.mean(axis=0))
    assert [group.rows for group in shares.groups] == [45, 45]
    assert session.compare(audit.id).difference.value == 0
    assert session.model().labels_used == 12

    session.add_tag("urgent")
    session.merge_tag("refund", "fee")
    assert session.audit(audit.id).estimates == found
    assert list(session.shares(audit.id).shares) == TAGS


def test_a_threshold_keeps_one_tags_precision(taught):
    found = taught.threshold(precision=0.8, positive="card")
    called = served(taught, threshold=found.threshold, positive="card")
    assert (
        np.mean(["card" in own for own, c in zip(TRUTH, called, strict=True) if "card" in c]) >= 0.8
    )
    with pytest.raises(ApiError, match="Name a tag"):
        taught.threshold(precision=0.8)


def test_guesses_give_a_model_and_are_checked_likeliest_wrong_first(client, upload, tmp_path):
    def guess(n):
        return json.dumps(sorted(set(tags_of(n)) ^ ({"lost"} if n % 10 == 0 else set())))

    pool = upload(tagged_rows(200, llm=guess))
    session = client.create_session(pool.id, tags=TAGS, guess_columns=["llm"], show_guesses=True)
    assert session.model().labels_used == 0
    assert sum(a == b for a, b in zip(served(session), TRUTH, strict=True)) >= 45
    told, untold = session.predict([{"text": "hello", "llm": "refund; card"}, {"text": "hello"}])
    assert told.probabilities["card"] > untold.probabilities["card"] + 0.1
    assert list(session.next().items[0].guesses) == ["llm"]
    session.show_guesses(False)

    session.label({n: tags_of(n) for n in range(60)})
    session.model()
    suspects = [each for each in session.suspects() if each.kind == "guess"][:10]
    assert sum(int(each.id) % 10 == 0 for each in suspects) >= 6
    assert suspects[0].suggested_tags == tags_of(suspects[0].id)
    [source] = session.guesses().sources
    assert (source.guesses, source.checked, source.wrong) == (200, 60, 6)

    audit = session.start_audit(30)
    session.label({draw.item_id: tags_of(draw.item_id) for draw in session.audit_draws(audit.id)})
    measured = session.guesses().sources[0].measured
    assert measured.low <= 0.9 <= measured.high
    assert session.measure_without_guesses().accuracy.value > 0.6
    rows = map(json.loads, session.export(tmp_path / "all.jsonl").read_text().splitlines())
    assert sum(row["sparseband_best_label"] == tags_of(row["id"]) for row in rows) > 186


def test_a_program_is_weighed_only_once_it_has_said_much_and_been_checked(session, tmp_path):
    def unsure():
        chances = [p.probabilities for p in session.predict(NEW)]
        return np.mean(
            [1 - row[tag] for row, own in zip(chances, TRUTH, strict=True) for tag in own]
        )

    def sources():
        return len(load_model(session.save_model(tmp_path / "model")).decision.points)

    session.run(tagger, labels=80)
    alone = unsure()
    session.label({item.id: tags_of(item.id) for item in session.next(1).items})
    assert unsure() == pytest.approx(alone, abs=0.05)

    session.run(tagger, labels=len(tagged_rows()) // 2)
    assert sources() == 0
    session.label({item.id: tags_of(item.id) for item in session.next(20).items})
    assert sources() == 1
    assert np.mean([a == b for a, b in zip(served(session), TRUTH, strict=True)]) > 0.8


@one_database
def test_a_model_that_is_pinned_with_a_cut_off_can_be_compared(taught):
    audit = taught.start_audit(30)
    taught.label({draw.item_id: tags_of(draw.item_id) for draw in taught.audit_draws(audit.id)})
    taught.pin(audit.model_id, max_novelty=0.9)
    itself = taught.compare(audit.id, audit.model_id)
    assert (itself.answered, itself.mended, itself.broken) == (30, 0, 0)
