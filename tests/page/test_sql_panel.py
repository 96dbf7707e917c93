import sqlite3
from contextlib import closing

from tests.support.samples import message_label, messages
from tests.support.sql import Database


def test_a_scorecard_is_downloaded_as_sql_and_a_full_text_model_is_refused(visit, new_session):
    rows = [row | {"size": len(row["text"])} for row in messages(60)]
    plain, full = new_session(rows, plain=True), new_session(rows)
    for session in (plain, full):
        session.label({row["id"]: message_label(row["id"]) for row in rows[:20]})
    served = [prediction.label for prediction in plain.model() and plain.predict(rows)]

    person = visit(plain, "model")
    person.page.get_by_label("Database").select_option("SQLite")
    person.page.get_by_label("Table or view").fill("my rows")
    file = person.download("Download SQL")
    assert file.suggested_filename == "rows.sql"
    with closing(sqlite3.connect(":memory:")) as connection:
        database = Database("sqlite", connection)
        database.fill("my rows", rows, {"text": "text", "size": "integer"})
        found = database.run(file.path().read_text("utf-8"))
    assert [row["sparseband_prediction"] for row in found] == served

    full.model()
    person = visit(full, "model")
    person.expected_failures.append("422")
    person.page.get_by_label("Table or view").fill("rows")
    person.button("Download SQL").click()
    person.sees("SQL cannot compute what this model reads in 'text'")
