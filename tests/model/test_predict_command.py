import csv
import io
import json
import socket
import sys
from datetime import datetime

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import LocalCluster
from typer import Typer
from typer.testing import CliRunner

from sparseband.cli.predict import predict
from sparseband.errors import InputError
from sparseband.learner.tags.tagger import Tagger
from sparseband.model import partitions
from sparseband.model.tags.tag_model import TagModel
from tests.features.rows import mixed_records
from tests.model.models import make_model, many_class_model

RECORDS = [{"id": f"{row:03}", **record} for row, record in enumerate(mixed_records(60, seed=5))]


def run(*arguments):
    app = Typer()
    app.command()(predict)
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A model file, its rows as a file and its rows as a data set, in the working folder."""
    monkeypatch.chdir(tmp_path)
    model = make_model()
    model.save("model")
    pl.DataFrame(RECORDS).write_ndjson("rows.jsonl")
    pq.write_to_dataset(pa.Table.from_pylist(RECORDS), "set", partition_cols=["town"])
    (tmp_path / "set/_SUCCESS").touch()
    return model


def read_set(folder):
    return pl.read_parquet(f"{folder}/**/*.parquet").sort("id")


def test_rows_come_back_with_their_predictions(model):
    rows = list(csv.DictReader(io.StringIO(run("model", "rows.jsonl"))))
    added = "prediction", "score", "probability_garden", "probability_harbour"
    assert list(rows[0]) == [*RECORDS[0], *(f"sparseband_{name}" for name in added)]
    assert [row["id"] for row in rows] == [record["id"] for record in RECORDS]
    assert [row["sparseband_prediction"] for row in rows] == model.predict(RECORDS).tolist()
    scores = [float(row["sparseband_score"]) for row in rows]
    assert scores == model.decision_function(RECORDS).tolist()


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_scoring_an_output_again_replaces_its_predictions(model, name):
    run("model", "rows.jsonl", "--output", name, "--explain")
    assert run("model", name) == run("model", "rows.jsonl")


def test_an_explanation_adds_up_to_the_score(model):
    output = run("model", "rows.jsonl", "--explain", "--output-format", "jsonl")
    row = json.loads(output.splitlines()[0])
    parts = dict(part.rsplit(" ", 1) for part in row["sparseband_explanation"].split("; "))
    assert list(parts)[-2:] == ["everything else", "intercept"]
    assert sum(map(float, parts.values())) == pytest.approx(row["sparseband_score"], abs=0.05)


def test_columns_are_read_as_in_training_and_reading_options_apply(model, tmp_path):
    codes = [{"town": code, "price": price} for price, code in enumerate(["007", "7", "12"])]
    coded = make_model(names=["town", "price"], records=codes)
    coded.save("coded")
    (tmp_path / "codes.csv").write_text("Price;Town\n1,500;007\n2,250;7\n")
    rows = csv.DictReader(io.StringIO(run("coded", "codes.csv", "--decimal", ",")))
    expected = coded.decision_function([{"town": "007", "price": 1.5}, {"town": 7, "price": 2.25}])
    assert [float(row["sparseband_score"]) for row in rows] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rows.jsonl model", "rows.jsonl is damaged, or is not a sparseband model"),
        ("model absent.csv", "no file"),
        ("model rows.jsonl -o rows.jsonl", "would overwrite"),
        ("model rows.jsonl -o absent/out.csv", "no folder"),
        ("model rows.jsonl -o out.xlsx", "cannot be written as .xlsx"),
        ("model rows.jsonl --scheduler 127.0.0.1:1", "not a folder"),
        ("model set", "--output FOLDER"),
        ("model set -o rows.jsonl", "already exists"),
        ("model set -o set/scored", "part of the data set"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(model, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(InputError, match=message):
        run(*arguments.split())
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_data_set_keeps_its_layout_and_its_folder_names_are_cells(model, tmp_path):
    run("model", "set", "-o", "scored")
    source, target = (
        {path.relative_to(root) for path in root.rglob("*.parquet")}
        for root in (tmp_path / "set", tmp_path / "scored")
    )
    assert target == source
    assert read_set("scored").drop("^sparseband_.*$").equals(read_set("set"))
    scores = read_set("scored")["sparseband_score"].to_list()
    assert scores == model.decision_function(RECORDS).tolist()


def test_a_folder_from_spark_shows_spark_the_predictions_and_its_own_timestamps(model, tmp_path):
    key, end_of_time = b"org.apache.spark.sql.parquet.row.metadata", datetime(9999, 12, 31)
    table = pa.Table.from_pylist([record | {"until": end_of_time} for record in RECORDS])
    theirs = [{"name": name} for name in table.column_names]
    table = table.replace_schema_metadata({key: json.dumps({"type": "struct", "fields": theirs})})
    (tmp_path / "spark").mkdir()
    pq.write_table(table, "spark/0.parquet", use_deprecated_int96_timestamps=True)
    run("model", "spark", "-o", "scored")

    scored = pq.read_table("scored/0.parquet")
    listed = json.loads(pq.read_metadata("scored/0.parquet").metadata[key])["fields"]
    assert [field["name"] for field in listed] == scored.column_names
    assert {field["type"] for field in listed[len(theirs) :]} == {"string", "double"}
    assert scored["until"].type == pa.timestamp("us")  # Spark reads no nanoseconds
    assert scored["until"][0].as_py() == end_of_time


def test_spark_is_told_of_tags_as_its_own_type_of_list(model, tmp_path):
    ones, key = np.ones(1), b"org.apache.spark.sql.parquet.row.metadata"
    tagger = Tagger((model.decision,), ones, ones, ones, ones, np.zeros((0, 2, 1)))
    TagModel(model.featurizer, tagger, ["wet"], {}).save("tags")
    table = pa.Table.from_pylist(RECORDS, metadata={key: '{"type": "struct", "fields": []}'})
    (tmp_path / "spark").mkdir()
    pq.write_table(table, "spark/0.parquet")
    run("tags", "spark", "-o", "scored")

    prediction, *_ = json.loads(pq.read_metadata("scored/0.parquet").metadata[key])["fields"]
    assert prediction["type"] == {"type": "array", "elementType": "string", "containsNull": True}


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster.scheduler_address


def test_a_dask_cluster_gives_the_single_process_result(model, scheduler):
    run("model", "set", "-o", "alone", "--explain")
    run("model", "set", "-o", "together", "--explain", "--scheduler", scheduler)
    assert len(read_set("together")) == len(RECORDS)
    assert read_set("together").equals(read_set("alone"))


def test_a_cluster_scores_many_classes_under_a_rule(model, scheduler):
    (many := many_class_model()).save("many")
    run("many", "set", "-o", "scored", "--min-confidence", "0.8", "--scheduler", scheduler)
    scored, expected = read_set("scored"), many.predict(RECORDS, min_confidence=0.8)
    assert scored["sparseband_prediction"].to_list() == expected.tolist()
    probabilities = scored.select("^sparseband_probability_.*$").to_numpy()
    assert probabilities == pytest.approx(many.predict_proba(RECORDS))


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_bad_part_is_named_and_leaves_no_results(model, scheduler, tmp_path, on_cluster):
    pl.DataFrame([RECORDS[0] | {"price": "dear"}]).write_parquet("set/town=Cowes/bad.parquet")
    where = ["--scheduler", scheduler] if on_cluster else []
    with pytest.raises(InputError, match=r"bad\.parquet: Row 1, column 'price'"):
        run("model", "set", "-o", "scored", *where)
    assert not (tmp_path / "scored").exists()


def test_a_scheduler_that_does_not_answer_is_named(model, monkeypatch):
    monkeypatch.setattr(partitions, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            run("model", "set", "-o", "scored", "--scheduler", address)


def test_without_the_extra_the_message_names_it(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"sparseband\[dask\]"):
        run("model", "set", "-o", "scored", "--scheduler", "unused")
