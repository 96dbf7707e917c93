"""The query as a server and the command give it."""

import pytest
from typer.testing import CliRunner

from sparseband import ApiError
from sparseband.cli import app
from tests.features.rows import mixed_records
from tests.model.models import make_model
from tests.support.databases import one_database
from tests.support.samples import CLASSES, message_label, messages

ROWS = [{"price": row["price"], "town": row["town"]} for row in mixed_records(150)]


def predicted(database, session, rows, types, path, **options):
    database.fill("new rows", rows, types)
    query = session.save_sql(path / "model.sql", "new rows", database.dialect, **options)
    return [row["sparseband_prediction"] for row in database.run(query.read_text("utf-8"))]


def served(session, rows, **rule):
    labels = [prediction.label for prediction in session.predict(rows, **rule)]
    assert len(set(labels)) > 1
    return labels


@one_database
def test_the_query_follows_merges_pins_and_rules(client, http, upload, database, tmp_path):
    def label(row):
        return "far" if row["town"] == "Cowes" else "dear" if (row["price"] or 0) > 30 else "cheap"

    pool = upload([{"id": n, **row} for n, row in enumerate(ROWS)])
    session = client.create_session(pool.id, ["cheap", "dear", "far", "unseen"])
    session.label({str(n): label(row) for n, row in enumerate(ROWS[:50])})
    session.pin(session.model().id, threshold=0.2, positive="dear")
    merge = {"name": "far", "into": "dear"}
    http.post(f"/v1/sessions/{session.id}/classes/merge", json=merge).raise_for_status()
    types = {"price": "numeric", "town": "text"}
    for rule in ({}, {"threshold": 0.9, "positive": "dear", "min_confidence": 0.3}):
        found = predicted(database, session, ROWS, types, tmp_path, **rule)
        assert found == served(session, ROWS, **rule)


@one_database
def test_a_scorecard_of_texts_with_guesses_is_given_once_they_are_waived(
    client, upload, database, tmp_path
):
    pool = upload([row | {"guess": row["label"]} for row in messages(90)])
    session = client.create_session(pool.id, CLASSES, plain=True, guess_columns=["guess"])
    session.label({f"{n:03}": message_label(n) for n in range(20)})
    with pytest.raises(ApiError, match="ignore_guesses"):
        session.save_sql(tmp_path / "model.sql", "rows")
    rows = [{"text": row["text"].title()} for row in messages(30, seed=1)]
    found = predicted(database, session, rows, {"text": "text"}, tmp_path, ignore_guesses=True)
    assert found == served(session, rows)


def test_the_command_prints_the_query(tmp_path):
    model = make_model(names=["price", "town"])
    model.save(tmp_path / "model")
    options = "--table été --schema shop --dialect sqlite --threshold 0.3 --positive garden"
    said = CliRunner().invoke(app, ["sql", str(tmp_path / "model"), *options.split()]).stdout
    assert said == model.to_sql("été", "sqlite", schema="shop", threshold=0.3, positive="garden")
