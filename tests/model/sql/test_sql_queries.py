"""A query must give what the model itself gives, on both databases."""

import sqlite3
from dataclasses import replace

import numpy as np
import psycopg
import pytest

from sparseband.arrays import dense
from sparseband.errors import InputError, LimitError
from sparseband.features.featurizer import fit_featurizer
from sparseband.learner.calibration import Calibration
from sparseband.learner.decision import Halfspace, Multiclass, Scorecard
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.rows import as_batch
from sparseband.model.sql import steps
from sparseband.tables.records import batch_from_records
from sparseband.tables.schema import Column
from sparseband.wire.common import NONE_OF_THESE
from tests.features.rows import mixed_records
from tests.model.models import make_model, many_class_model

TABLE = ("price", "town", "seen", "position")
ROWS = mixed_records(30, seed=3)
FAILURES = (sqlite3.OperationalError, psycopg.DataError)


def agrees(database, model, rows, types=None, table="rows", **rule):
    found = database.score(model, rows, types, table, **rule)
    judged = model.judge_batch(as_batch(rows, model.featurizer.columns), Rule(**rule))
    assert [row["sparseband_prediction"] for row in found] == judged.labels
    # Without the rounding to float32, these would differ by about 1e-7.
    assert [row["sparseband_score"] for row in found] == pytest.approx(judged.scores, 1e-10, 1e-10)
    for name, chances in judged.probabilities.items():
        if len(judged.probabilities) <= 30:
            column = [row[f"sparseband_probability_{name}"] for row in found]
            assert column == pytest.approx(chances, abs=1e-9)
    return judged.labels


def model_of(rows, kinds, classes=("no", "yes")):
    columns = [Column(name=name, kind=kind) for name, kind in kinds.items()]
    featurizer = fit_featurizer(columns, batch_from_records(rows, columns))
    random, width = np.random.default_rng(0), featurizer.dimension
    scorers = [Halfspace(np.arange(width), random.normal(size=width), 0.01) for _ in classes]
    decision = scorers[0] if len(classes) == 2 else Multiclass(tuple(scorers))
    return Model(featurizer, decision, classes, {}, Calibration(2.0))


def category_model(values):
    rows = [{"x": value, "copy": n} for n, value in enumerate(values * 3)]
    model = model_of(rows, {"x": "category", "copy": "number"})
    featurizer = model.featurizer.without({"copy"})
    width = featurizer.dimension
    decision = Halfspace(np.arange(width), np.arange(1.0, width + 1), -1.2)
    return Model(featurizer, decision, ["no", "yes"], {}, Calibration(2.0))


@pytest.mark.parametrize("kind", ["linear", "poly", "rbf"])
def test_a_model_of_a_table_gives_the_same(database, kind):
    model = make_model(kind, TABLE)
    kinds = {group.kind for group in model.featurizer.groups}
    assert kinds == {"vector", "value", "rank", "missing", "category", "landmark"}
    agrees(database, model, ROWS)
    assert len(set(agrees(database, many_class_model(kind, TABLE), ROWS))) > 1


def test_the_tables_own_columns_come_first_and_no_others(database):
    [row] = database.score(make_model(names=["price"]), ROWS[:1])
    ours = ["prediction", "score", "confidence", "probability_garden", "probability_harbour"]
    assert list(row) == ["n", "price", *(f"sparseband_{name}" for name in ours)]
    assert (
        row["sparseband_confidence"]
        == row[f"sparseband_probability_{row['sparseband_prediction']}"]
    )


@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"threshold": 0.1, "positive": "garden"},
        {"threshold": 0.95, "positive": "town"},
        {"threshold": 0.0, "positive": "moor"},
        {"threshold": 1.0, "positive": "town", "min_confidence": 0.06},
        {"min_confidence": 0.7},
    ],
)
def test_rules_hold_with_unseen_and_merged_classes(database, rule):
    model = many_class_model(names=["price", "town", "position"])
    agrees(database, model, ROWS, **rule)
    model.classes_[3] = "town"
    agrees(database, model, ROWS, **rule)


@pytest.mark.parametrize("unseen", [None, 0, 1])
def test_none_of_these_keeps_the_sign_and_goes_to_a_person(database, unseen):
    model = many_class_model(names=["price", "town", "position"])
    scorers = [each for each in model.decision.scorers if each]
    model.decision = Multiclass(tuple(None if n == unseen else s for n, s in enumerate(scorers)))
    model.classes_ = np.array(["no", "yes", NONE_OF_THESE], dtype=object)
    assert NONE_OF_THESE in agrees(database, model, ROWS)
    assert NONE_OF_THESE not in agrees(database, model, ROWS, min_confidence=0.1, threshold=0.3)


def test_a_pinned_threshold_holds_unless_another_is_given(database):
    model = make_model(names=["price", "town"])
    usual = agrees(database, model, ROWS)
    model.rule = Rule(float(np.quantile(model.predict_proba(ROWS)[:, 0], 0.9)), "garden")
    assert agrees(database, model, ROWS) != usual
    agrees(database, model, ROWS, threshold=0.4)


def test_a_model_with_no_probabilities_gives_classes(database):
    model = make_model(names=["price", "town"])
    model.calibration = None
    agrees(database, model, ROWS)
    with pytest.raises(InputError, match="no probabilities"):
        model.to_sql("rows", threshold=0.5)


def test_scorecards_agree_on_cuts_ties_and_thresholds(database):
    model = make_model(names=["note", *TABLE])
    features = dense(model.featurizer.transform(as_batch(ROWS, model.featurizer.columns)))
    kinds = ("vector", "value", "missing", "category", "word")
    groups = [group for group in model.featurizer.groups if group.kind in kinds]
    random = np.random.default_rng(0)

    def card():
        indices = np.concatenate([random.integers(g.start, g.stop, 3) for g in groups])
        on_a_row = features[random.integers(len(ROWS), size=len(indices)), indices].astype(float)
        is_number = np.repeat([group.kind in kinds[:2] for group in groups], 3)
        return Scorecard(indices, on_a_row * is_number, random.integers(-1, 2, len(indices)) * 1.0)

    model.decision = card()
    assert 0 in model.decision_function(ROWS)
    agrees(database, model, ROWS)
    for threshold in np.unique(model.predict_proba(ROWS)[:, 1])[1:4].tolist():
        agrees(database, model, ROWS, threshold=threshold)
    many = Model(model.featurizer, Multiclass((card(), card(), card())), "abc", {}, Calibration(1))
    agrees(database, many, ROWS)


def test_numbers_may_be_extreme_or_text(database):
    model = make_model(names=["price"])
    extreme = [None, 0.0, -1e308, 1e308, 5e-324, float("inf"), float("nan"), 16_777_217.0]
    agrees(database, model, [{"price": each} for each in extreme])
    texts = ["", " NA ", "-inf", "#N/A", " 12.5\t", "1e2", "-.5", "+7", "123456789012345678901"]
    agrees(database, model, [{"price": each} for each in texts], {"price": "text"})
    for kind in ("integer", "numeric", "real"):
        agrees(
            database,
            model,
            [{"price": 7}, {"price": 7 if kind == "integer" else 0.1}],
            {"price": kind},
        )


MOMENTS = ["2024-02-29", "2024-03-03T23:59", "2024-07-01 00:30:15.999750", None]
ZONED = ["2024-12-31T23:30:00-08:00", "2024-06-02T01:00:00.25+05:30", "2024-05-05T05:05:05Z"]


def test_dates_keep_their_own_zone(database):
    model = make_model(names=["seen"])
    agrees(
        database, model, [{"seen": each} for each in [*MOMENTS, *ZONED, "", "n/a", "1901-01-01"]]
    )
    agrees(database, model, [{"seen": each} for each in MOMENTS], {"seen": "timestamp"})
    agrees(database, model, [{"seen": MOMENTS[0]}], {"seen": "date"})
    agrees(database, model, [{"seen": ZONED[1]}], {"seen": "timestamptz"})  # the session's zone


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("price", "1,234"),
        ("price", "45%"),
        ("seen", "03/04/2024"),
        ("seen", "2460000"),
        ("seen", "2024-02-30"),
        ("position", "[1, 2]"),
    ],
)
def test_a_cell_that_would_be_misread_stops_the_query(database, name, cell):
    with pytest.raises(FAILURES, match=f"{name}.* needs|out of range"):
        database.score(make_model(names=[name]), [{name: cell}], {name: "text"})


def test_categories_are_matched_as_loosely_as_the_server_does(database):
    model = category_model(
        ["Straße", "ÉCOLE", "école", "7", "12.0", "True", "Σίσυφος", "1.5", None]
    )
    cells = ["STRASSE", "straẞe", " École\u00a0", "école", "ÉCOLE", "7.00", "12", "70", "7.", "07"]
    cells += ["TRUE", "ΣΊΣΥΦΟΣ", "1.50", "", " ", None, "other", "ecole"]
    agrees(database, model, [{"x": cell} for cell in cells])
    agrees(database, model, [{"x": True}, {"x": False}], {"x": "boolean"})
    agrees(database, model, [{"x": 1}, {"x": 0}], {"x": "integer"})
    assert len(set(model.decision_function([{"x": x} for x in (True, 1, "1.0")]))) == 1
    agrees(database, model, [{"x": 7.0}, {"x": 12.0}, {"x": 1.5}], {"x": "double precision"})


def test_names_and_values_stay_text(database, tmp_path):
    awkward = ["'); DROP TABLE rows; --", 'a"b', "back\\' OR 1", "/* %s :x ? $1", "one\r\ntwo 😀"]
    model = category_model([*awkward, "nul\0"])
    agrees(database, model, [{"x": value} for value in awkward])
    assert "\r" not in model.to_sql("rows", database.dialect)

    names = ['x"; DROP TABLE rows; --', "it", "it's\\", "place"]
    rows = [dict(zip(names, [n, n % 3, f"2024-01-{n + 1:02}", -n], strict=True)) for n in range(20)]
    kinds = dict(zip(names, ["number", "category", "date", "number"], strict=True))
    for table in ('"; SELECT 1 --', "features_1"):
        assert len(set(agrees(database, model_of(rows, kinds, awkward), rows, table=table))) > 1


def test_a_missing_column_is_an_error_and_a_schema_can_be_named(database):
    model, schema = (
        make_model(names=["price", "town"]),
        {"sqlite": "main"}.get(database.dialect, "public"),
    )
    assert database.score(model, ROWS, schema=schema)
    database.fill("rows", ROWS, {"price": "real"})
    with pytest.raises((sqlite3.OperationalError, psycopg.ProgrammingError), match="town"):
        database.run(model.to_sql("rows", database.dialect))


def test_a_thousand_classes_and_a_wide_table_meet_no_limit(database):
    kinds = {"price": "number", "town": "category"}
    agrees(database, model_of(ROWS, kinds, [f"class {n}" for n in range(1000)]), ROWS[:3])
    random = np.random.default_rng(0)
    kinds = {f"c{n}": "category" if n < 510 else "number" for n in range(700)}
    rows = [dict(zip(kinds, random.integers(3, size=700).tolist(), strict=True)) for _ in range(12)]
    agrees(database, model_of(rows, kinds), rows[:2])


def test_what_sql_cannot_express_is_refused_with_the_way_out(monkeypatch):
    model = make_model()
    with pytest.raises(InputError, match=r"in 'note'.*`plain`.*drop that column"):
        model.to_sql("rows")
    first = next(g.start for g in model.featurizer.groups if g.kind == "word")
    model.decision = replace(model.decision, indices=np.arange(first), values=np.ones(first))
    assert '"note"' not in model.to_sql("rows")
    model.rule = Rule(max_novelty=0.9)
    with pytest.raises(InputError, match="`max_novelty` at 1"):
        model.to_sql("rows")
    assert model.to_sql("rows", max_novelty=1)
    model.rule = Rule()
    with pytest.raises(InputError, match="no dialect 'oracle'"):
        model.to_sql("rows", "oracle")
    monkeypatch.setattr(steps, "MOST_CONSTANTS", 100)
    with pytest.raises(LimitError, match="lower `sparsity`"):
        model.to_sql("rows")


def test_the_query_can_be_a_view(database):
    model = make_model(names=["price", "town"])
    expected = database.score(model, ROWS, table="viewed")[7:8]
    database.connection.execute(f"CREATE VIEW scored AS {model.to_sql('viewed', database.dialect)}")
    assert database.run("SELECT * FROM scored WHERE n = 7") == expected
