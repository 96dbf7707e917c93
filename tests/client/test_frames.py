from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sparseband import InputError, load_model
from tests.support.samples import messages

pytestmark = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


@pytest.fixture
def frame():
    rows = messages(60)
    return pd.DataFrame(
        {
            "id": np.arange(60) * 3 + 7,
            "text": [row["text"] for row in rows],
            "size": [np.nan if n % 5 == 0 else n % 7 for n in range(60)],
            "sent": pd.to_datetime(
                [None if n % 9 == 0 else date(2026, 1, 1 + n % 9) for n in range(60)]
            ),
            "label": [int(row["label"] == "spam") for row in rows],
        }
    )


def trained(client, frame, labels, classes=(0, 1)):
    session = client.create_session(client.upload(frame).id, classes)
    session.label(labels)
    session.model()
    return session


def test_pandas_with_integer_ids_and_classes_and_gaps(client, frame, tmp_path):
    known = frame.set_index("id").label[:40]
    session = trained(client, frame, known, frame.label.sort_values().unique())
    assert session.info().classes == ["0", "1"]

    shuffled = frame.sample(frac=1, random_state=0)
    scored = shuffled.join(session.predict(shuffled, explain=True))
    assert (scored.sparseband_prediction == scored.label).mean() > 0.9
    assert scored.sparseband_explanation.iloc[0][0]["name"]
    assert scored.sparseband_reasons.iloc[0][0]["name"]
    offline = load_model(session.save_model(tmp_path / "model")).decision_function(shuffled)
    assert scored.sparseband_score.to_numpy() == pytest.approx(offline)
    as_dicts = session.predict(shuffled.to_dict("records"))
    assert [row.score for row in as_dicts] == pytest.approx(offline)

    results = shuffled.join(session.results(shuffled)).set_index("id")
    assert results.sparseband_label.dropna().to_dict() == known.to_dict()
    assert results.sparseband_score.to_numpy() == pytest.approx(offline)
    assert len(session.predict(frame[:0])) == 0

    assert session.threshold(recall=0.5, positive=0).positive == "0"
    middle = np.sort(scored.sparseband_probability_0)[39:41].mean()
    rule = {"threshold": float(middle), "positive": 0}
    for strict in (session.predict(frame, **rule), session.results(frame, **rule)):
        likely = strict.sparseband_probability_0 >= rule["threshold"]
        assert (strict.sparseband_prediction == 0).tolist() == likely.tolist()
        assert 0 < likely.sum() < 40


def test_polars_with_true_and_false(client, frame):
    table = pl.from_pandas(frame).with_columns(pl.col("label").cast(bool))
    session = trained(client, table, dict(table["id", "label"][:40].rows()), [False, True])
    backwards = table.reverse()
    scored = table.join(session.predict(backwards), on="id")
    assert (scored["sparseband_prediction"] == scored["label"]).mean() > 0.9
    results = backwards.with_columns(session.results(backwards))
    assert results["sparseband_label"].to_list() == [None] * 20 + backwards["label"][20:].to_list()


@pytest.mark.parametrize(
    "reshape",
    [
        lambda frame: frame.set_index("id"),
        lambda frame: frame.drop(columns="id").sample(frac=1, random_state=1),
        lambda frame: frame.drop(columns="id"),
    ],
    ids=["named", "shuffled", "default"],
)
def test_an_index_names_the_rows(client, frame, reshape):
    frame = reshape(frame)
    session = trained(client, frame, frame.label[:30])
    part = frame.iloc[40:10:-1]
    labels = session.results(part).sparseband_label.dropna()
    assert labels.to_dict() == frame.label.iloc[11:30].to_dict()
    moved = frame.sort_values("text")
    found = session.results(moved.reset_index(drop=True)).sparseband_label
    assert found.tolist() == session.results(moved).sparseband_label.tolist()


def test_an_index_that_repeats_gives_way_to_places(client, frame):
    frame = frame.drop(columns="id").set_axis([*range(30), *range(30)])
    session = trained(client, frame, dict(enumerate(frame.label)))
    assert session.results(frame).sparseband_label.tolist() == frame.label.tolist()


def test_columns_of_every_type_go_up(client):
    n = np.arange(30)
    frame = pd.DataFrame(
        {
            0: n * 0.5,
            "mixed": [1, "two", None] * 10,
            "bins": pd.cut(n, 3),
            "month": pd.period_range("2026-01", periods=3, freq="M").repeat(10),
            "count": pd.array([1, None, 3] * 10, "Int64"),
            "price": [Decimal("1.50"), Decimal("2.25")] * 15,
            "vector": list(np.arange(60.0).reshape(30, 2)),
        }
    )
    session = trained(client, frame, dict(enumerate(n // 15)))
    first, _, third, *_ = client.items(session.info().pool_id)
    assert (first.data["0"], first.data["mixed"], third.data["mixed"]) == (0, "1", None)
    assert (first.data["bins"], first.data["price"]) == (str(frame.bins[0]), 1.5)
    scores = session.results(frame).sparseband_score.to_numpy()
    assert session.predict(frame).sparseband_score.to_numpy() == pytest.approx(scores)


def test_a_series_is_a_frame_of_one_column(client, frame):
    session = trained(client, frame.text, frame.label)
    assert session.predict(pd.Series(["free cash prize"])).sparseband_prediction.tolist() == [1]


def test_frames_without_ids_are_added_whatever_their_index(client, frame):
    frame = frame.drop(columns="id")
    pool = client.upload(frame[:30])
    assert client.add_rows(pool.id, frame[30:].set_axis(range(1, 31))).added == 30


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_categoricals_are_categories_and_durations_are_seconds(client, library, tmp_path):
    frame = pd.DataFrame(
        {
            "floor": pd.Categorical(["4", "8", "15"] * 10),
            "wait": pd.to_timedelta([None, *range(1, 30)], unit="h"),
            "label": pd.Categorical(["0"] * 15 + ["1"] * 15),
        }
    )
    frame = frame if library is pd else pl.from_pandas(frame)
    session = trained(client, frame, frame)
    pool = client.pool(session.info().pool_id)
    assert [column.kind for column in pool.columns] == ["category", "number", "answer"]
    assert [item.data["wait"] for item in client.items(pool.id)][:2] == [None, 3600]
    scores = session.results(frame)["sparseband_score"].to_numpy()
    assert session.predict(frame)["sparseband_score"].to_numpy() == pytest.approx(scores)
    model = load_model(session.save_model(tmp_path / "model"))
    assert model.decision_function(frame) == pytest.approx(scores)


def test_truths_come_back_as_booleans_however_the_classes_are_spelled(client, frame):
    frame["label"] = frame.label.astype(bool)
    session = trained(client, frame, frame, ["False", "True"])
    assert session.results(frame).sparseband_label.tolist() == frame.label.tolist()


def test_a_session_is_named_for_its_frame(client, frame):
    session = client.create_session(client.upload(frame).id, [0, 1])
    assert session.info().name == "id, text, size and 2 more (60 rows)"
    frame.attrs["name"] = "March"
    assert [client.upload(frame, name=name).name for name in (None, "May")] == ["March", "May"]


def test_what_is_no_frame_is_refused_by_name(client, session):
    with pytest.raises(InputError, match=r"ndarray.*\.npy"):
        client.upload(np.eye(3))
    with pytest.raises(InputError, match="not list"):
        session.results([{"text": "hello"}])


def test_a_decimal_is_a_number_whatever_mark_the_pools_file_had(client, tmp_path):
    (path := tmp_path / "prices.csv").write_text("id;price\n1;0,5\n2;1,5\n3;2,5\n")
    pool = client.upload(path)
    client.add_rows(pool.id, [{"id": 4, "price": Decimal("1.250")}])
    assert [item.data["price"] for item in client.items(pool.id)] == [0.5, 1.5, 2.5, 1.25]


@pytest.mark.parametrize("dtype", ["float32", "category"])
def test_single_precision_is_one_category_at_import_and_prediction(client, tmp_path, dtype):
    doses = np.tile(np.float32([0.1, 0.7, np.nan]), 20)
    frame = pd.DataFrame({"dose": pd.Series(doses).astype(dtype), "age": np.arange(60.0)})
    pool = client.upload(frame, columns={"dose": "category"})
    session = client.create_session(pool.id, ["no", "yes"])
    session.label({row: "no" if row % 3 else "yes" for row in range(60)})
    session.model()
    model = load_model(session.save_model(tmp_path / "model"))
    written = [{"dose": [0.1, 0.7, None][row % 3], "age": row} for row in range(60)]
    assert list(model.predict(written)) == ["yes", "no", "no"] * 20
    scores = model.decision_function(written).tolist()

    cells = {"dose": doses, "age": np.arange(60, dtype="f4")}
    frames = [frame, pl.DataFrame(cells)]
    frames += [pd.DataFrame(cells).astype(kind) for kind in ("Float32", "float32[pyarrow]")]
    records = [{"dose": dose, "age": row} for row, dose in enumerate(doses)]
    for rows in (*frames, records, np.column_stack([*cells.values()])):
        assert model.decision_function(rows).tolist() == scores
    for rows in frames:
        assert list(session.predict(rows)["sparseband_score"]) == scores
    assert [prediction.score for prediction in session.predict(records)] == scores


def test_single_precision_ids_find_their_results(client):
    doses = np.tile(np.float32([0.1, 0.7]), 3)
    frame = pd.DataFrame({"id": np.arange(6, dtype="f4") / 10, "dose": doses})
    session = trained(client, frame, {"0.1": 1, "0.2": 0})
    assert list(session.results(frame).sparseband_label[1:3]) == [1, 0]
