"""What a model is said to look for, and the reasons given for one row."""

from dataclasses import replace

import numpy as np
import pytest

from sparseband.features.featurizer import fit_featurizer
from sparseband.learner.decision import Halfspace, Scorecard
from sparseband.model.classifier import Model
from sparseband.model.effects.sample import PoolSample
from sparseband.model.effects.summary import measure_effects, typical_rows
from sparseband.model.pruning import prune
from sparseband.model.rows import as_batch
from sparseband.tables.schema import Column
from tests.features.rows import GARDEN, HARBOUR, fit, mixed_records, names, notes, thrice
from tests.model.models import make_model, many_class_model

RECORDS = mixed_records(200, seed=5)
YEARS = {"School": 10, "Bachelors": 14, "Masters": 16}
RANDOM = np.random.default_rng(0)
PEOPLE = [
    {"degree": str(degree), "years": YEARS[degree], "age": int(RANDOM.integers(20, 70))}
    for degree in RANDOM.choice(list(YEARS), 600)
]


def measured(model, rows):
    sample = PoolSample(model.featurizer, as_batch(rows, model.featurizer.columns))
    model.effects = measure_effects(model.decision, model.classes_.tolist(), sample)
    return model


def weighing(featurizer, weights):
    indices = np.array([names(featurizer).index(name) for name in weights])
    decision = Halfspace(indices, np.array(list(weights.values()), float))
    return Model(featurizer, decision, ["no", "yes"], {})


@pytest.fixture(scope="module")
def income():
    kinds = {"degree": "category", "years": "number", "age": "number"}
    columns = [Column(name=name, kind=kind) for name, kind in kinds.items()]
    featurizer = fit_featurizer(columns, as_batch(PEOPLE, columns))
    return measured(weighing(featurizer, {"degree = Masters": -0.3, "years": 4, "age": 1}), PEOPLE)


def test_a_weight_that_another_column_offsets_does_not_turn_the_sign(income):
    degree = next(effect for effect in income.effects if effect.column == "degree")
    assert degree.includes == ("years",)
    assert [level.name for level in degree.levels] == ["Masters", "Bachelors", "School"]
    rows = [{"degree": name, "years": YEARS[name], "age": 40} for name in ("Masters", "School")]
    masters, school = income.decision_function(rows)
    assert degree.levels[0].effect - degree.levels[2].effect == pytest.approx(masters - school)
    (reason, *_) = income.explain(rows[:1])[0].reasons
    assert set(reason.name.split(", ")) == {"degree = Masters", "years = 16"}


def test_a_number_has_ranges_and_a_slope_in_its_own_units(income):
    age = next(effect for effect in income.effects if effect.column == "age")
    (rise,) = np.diff(income.decision_function([PEOPLE[0] | {"age": years} for years in (30, 31)]))
    assert (age.includes, age.per_unit) == ((), pytest.approx(rise, rel=1e-3))
    assert (age.levels[0].low, age.levels[-1].high) == (20, 69)
    assert sum(level.share for level in age.levels) == pytest.approx(1)


def test_a_model_of_one_topic_is_told_in_words():
    texts = notes(400)
    featurizer = fit("text", texts)
    topic = Halfspace(np.array([featurizer.groups[-1].start]), np.array([1.0]))
    model = measured(Model(featurizer, topic, ["a", "b"], {}), texts)
    levels = model.effects[0].levels
    sides = [{level.name for level in levels if side * level.effect > 0} for side in (1, -1)]
    assert any(side >= set(GARDEN[:5]) and side.isdisjoint(HARBOUR) for side in sides)
    assert levels[0].effect == pytest.approx(model.decision_function([levels[0].name])[0])
    reasons = model.explain(["Rose, hedge!"])[0].reasons
    assert {reason.name for reason in reasons} == {"rose", "hedge"}


def test_fragments_count_for_the_word_that_holds_them():
    model = weighing(fit("text", thrice("free 0800123", "lunch at noon", "call me")), {"“###…”": 1})
    (explained,) = model.explain(["call 5551234"])
    assert [(r.name, r.contribution) for r in explained.reasons] == [
        ("5551234", pytest.approx(explained.score))
    ]


@pytest.mark.parametrize("make", [make_model, many_class_model])
@pytest.mark.parametrize("kind", ["linear", "poly", "rbf"])
def test_reasons_add_up_and_effects_survive_the_file(make, kind):
    model = measured(make(kind, ["note", "price", "town", "seen", "position"]), RECORDS)
    assert {effect.kind for effect in model.effects} >= {"words", "number"}
    assert Model.from_bytes(model.to_bytes()).effects == model.effects
    for explained in model.explain(RECORDS[:20], top=4):
        total = explained.intercept + sum(reason.contribution for reason in explained.reasons)
        assert total == pytest.approx(explained.score, rel=1e-4, abs=1e-4)


def test_a_kernels_constant_part_is_not_among_everything_else():
    (explained,) = make_model("rbf", ["price", "position"]).explain(RECORDS[:1])
    assert [part.name for part in explained.contributions if not part.column] == ["baseline"]


def test_typical_rows_are_of_their_class():
    model = many_class_model()
    sample = PoolSample(model.featurizer, as_batch(RECORDS, model.featurizer.columns))
    typical = typical_rows(model.decision, model.classes_.tolist(), sample)
    called = dict(zip(sample.batch.ids, model.predict(RECORDS), strict=True))
    assert {name: {called[item] for item in items} for name, items in typical.items()} == {
        name: {name} for name in ("town", "garden", "harbour")
    }


def test_a_scorecard_names_its_tests_in_the_columns_units_and_needs_only_its_words():
    model = make_model()
    wanted = [names(model.featurizer).index(name) for name in ("rose", "price", "seen")]
    model.decision = Scorecard(
        np.array(wanted), np.array([0, 0.1, -0.1]), np.array([4.0, 2, 1]), -3
    )
    word, price, seen = (weight.name.split(" ", 2) for weight in model.weights)
    assert (word, price[:2], seen[:2]) == (["rose"], ["price", ">"], ["seen", "before"])
    by_hand = [
        -3
        + 4 * ("rose" in (row["note"] or "").lower().split())
        + 2 * (row["price"] is not None and row["price"] > float(price[2]))
        + (row["seen"] is not None and row["seen"] < seen[2])
        for row in RECORDS
    ]
    assert model.decision_function(RECORDS).tolist() == by_hand

    weights = [replace(weight, index=0) for weight in model.weights]
    model.featurizer, model.decision = prune(model.featurizer, model.decision)
    loaded = Model.from_bytes(model.to_bytes())
    assert loaded.decision_function(RECORDS).tolist() == by_hand
    assert [replace(weight, index=0) for weight in loaded.weights] == weights
    widths = {group.kind: group.stop - group.start for group in loaded.featurizer.groups}
    assert (widths["word"], "characters" in widths, "topic" in widths) == (1, False, False)
