"""From a file to a model, with nothing but the required dependencies.

`scripts/test-oldest` runs this on their oldest versions, so it imports no extra and no pandas.
"""

import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparseband import load_model
from tests.support.databases import one_database
from tests.support.samples import CLASSES, csv_bytes, message_oracle, messages


def sparseband(*arguments):
    return subprocess.check_output([sys.executable, "-m", "sparseband", *arguments], text=True)


def test_a_file_is_labeled_audited_exported_and_scored(client, http, upload, tmp_path):
    rows = [
        row | {"sent": f"2026-01-{1 + n % 28:02}", "size": n % 7, "via": ["app", "café"][n % 2]}
        for n, row in enumerate(messages())
    ]
    pool = upload(csv_bytes(rows).decode().encode("cp1252"))
    session = client.create_session(pool.id, CLASSES)
    session.run(message_oracle, labels=40)
    model = session.model()
    audit = session.start_audit(30)
    session.run(message_oracle, audit=True)
    assert session.audit(audit.id).estimates.accuracy.value > 0.8
    assert session.advice().reason
    assert sum(session.agreement().classes.values()) >= 40

    served = session.predict(rows, model_id=model.id, explain=True)
    file = session.save_model(tmp_path / "model", model_id=model.id)
    assert load_model(file).predict(rows).tolist() == [row.label for row in served]
    exported = pq.read_table(session.export(tmp_path / "all.parquet", model_id=model.id))
    assert exported["sparseband_prediction"].to_pylist() == [row.label for row in served]
    assert set(exported["via"].to_pylist()) == {"app", "café"}
    scored = sparseband("predict", file, tmp_path / "all.parquet")
    assert len(scored.splitlines()) == 1 + len(rows)
    for route in ("/", "/metrics", "/openapi.json"):
        assert http.get(route).status_code == 200


@one_database
@pytest.mark.parametrize(
    "settings",
    [{"strategy": "svm", "kernel": "rbf"}, {"strategy": "zhang2018", "sparsity": 5}],
    ids=lambda settings: settings["strategy"],
)
def test_the_other_strategies_fit(client, pool, settings):
    session = client.create_session(pool.id, CLASSES, budget=20, **settings)
    session.run(message_oracle)
    assert session.model().size > 0


@one_database
def test_workbooks_and_parquet_are_read(client, tmp_path):
    rows = messages(30)
    book = openpyxl.Workbook()
    for line in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(line))
    book.save(tmp_path / "rows.xlsx")
    moments = pa.array(range(10**18, 10**18 + 30 * 10**15, 10**15 + 1), pa.timestamp("ns"))
    table = pa.Table.from_pylist(rows).append_column("sent", moments)
    pq.write_table(table, tmp_path / "rows.parquet")
    assert [client.upload(path).rows for path in sorted(tmp_path.iterdir())] == [30, 30]


def test_the_commands_have_help():
    assert "--classes" in sparseband("label", "--help")
    assert "autolabel" in sparseband("--help")


@one_database
def test_many_classes_are_learned_on_a_pool_that_grows(client):
    rows = [row | {"text": f"{row['text']} kind{n % 4}"} for n, row in enumerate(messages(120))]
    pool = client.upload(rows[:80])
    session = client.create_session(pool.id, range(4))
    client.add_rows(pool.id, rows[80:])
    session.run(lambda items: [int(item.id) % 4 for item in items], labels=30)
    session.model()
    assert session.predict([{"text": "lunch kind2"}])[0].label == "2"


@one_database
def test_references_are_screened(client, tmp_path):
    rows = messages(60)
    ris = (f"TY  - JOUR\nTI  - {row['text']}\nER  - \n\n" for row in rows[:30])
    (tmp_path / "a.ris").write_text("".join(ris))
    entries = (f"@article{{k{row['id']}, title = {{{row['text']}}}}}\n" for row in rows[30:])
    (tmp_path / "b.bib").write_text("".join(entries))
    pool = client.upload([tmp_path / "a.ris", tmp_path / "b.bib"])
    session = client.create_session(pool.id, CLASSES, goal="find")
    session.run(message_oracle, labels=30)
    assert session.finding().found > 10
    assert session.export(tmp_path / "all.ris").read_text().count("TY  - ") == 60
