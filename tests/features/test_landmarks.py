"""Curved boundaries: landmarks, and what the learner and a model's readers make of them."""

import re

import numpy as np
import pytest

from benchmarks.simulation import Simulation
from sparseband.features.featurizer import Featurizer, fit_featurizer
from sparseband.learner.decision import classify, kernel_of
from sparseband.learner.pool import ArrayPool, is_straight
from sparseband.learner.settings import Settings
from sparseband.model.effects.sample import PoolSample
from sparseband.model.effects.summary import measure_effects
from sparseband.model.explanation import explain_rows
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column

POINTS = np.random.default_rng(0).standard_normal((3000, 3))
IN_DISC = (np.sum(POINTS[:, :2] ** 2, axis=1) < 1.3).astype(int)


def table(**columns):
    batch = Batch(list(map(str, range(3000))), {n: c.tolist() for n, c in columns.items()}, {})
    return batch, fit_featurizer([Column(name=name, kind="number") for name in columns], batch)


@pytest.fixture(scope="module")
def plain():
    return table(x=POINTS[:, 0], y=100 + 10 * POINTS[:, 1], z=POINTS[:, 2])


def learned(batch, featurizer, truth, labels=200, **settings):
    pool = ArrayPool(featurizer.transform(batch), featurizer.groups)
    session = Simulation(Settings(**settings), pool, truth.take)
    session.label_until(labels)
    return session.fits[-1].decision


@pytest.fixture(scope="module")
def disc(plain):
    return learned(*plain, IN_DISC)


def test_a_disc_is_learned_with_default_settings(plain, disc):
    batch, featurizer = plain
    assert np.mean(classify(disc.scores(featurizer.transform(batch))) == IN_DISC) > 0.93


def test_a_straight_boundary_gets_no_landmarks(plain):
    decision = learned(*plain, (POINTS[:, 0] > 0.5 * POINTS[:, 1]).astype(int), labels=100)
    assert [plain[1].name(index) for index in decision.indices] == ["x", "y"]


def test_the_other_strategies_leave_them_alone(plain):
    straight = is_straight(plain[1].groups)
    assert (
        not kernel_of(learned(*plain, IN_DISC, 30, strategy="svm", kernel="rbf"))
        .scale[~straight]
        .any()
    )
    assert straight[learned(*plain, IN_DISC, 1, strategy="zhang2018", sparsity=3).indices].all()


def test_a_landmark_is_highest_at_the_cells_that_name_it():
    batch, featurizer = table(x=np.exp(POINTS[:, 0]), y=100 + 10 * POINTS[:, 1])
    landmarks = np.flatnonzero(~is_straight(featurizer.groups))
    named = [re.fullmatch(r"near x = (\S+), y = (\S+)", featurizer.name(i)) for i in landmarks]
    cells = {name: [float(found[at]) for found in named] for at, name in ((1, "x"), (2, "y"))}
    nearness = featurizer.transform(Batch(batch.ids[: len(named)], cells, {}))[:, landmarks]
    assert nearness.argmax(axis=1).tolist() == list(range(len(named)))


def test_effects_show_the_curve_in_each_column(plain, disc):
    batch, featurizer = plain
    effects = measure_effects(disc, ["out", "in"], PoolSample(featurizer, batch))
    assert {effect.column for effect in effects[:2]} == {"x", "y"}
    assert effects[2].strength < effects[1].strength / 3
    for effect in effects[:2]:
        first, *_, last = heights = [level.effect for level in effect.levels]
        assert max(first, last) < 0 < heights[len(heights) // 2]
        assert effect.per_unit is None


def test_reasons_name_the_cells_together_and_add_up(plain, disc):
    batch, featurizer = plain
    (found,) = explain_rows(featurizer, disc, ["out", "in"], [], batch.take([0]), top=10)
    assert re.fullmatch(r"x = \S+, y = \S+, z = \S+", found.reasons[0].name)
    total = found.intercept + sum(reason.contribution for reason in found.reasons)
    assert total == pytest.approx(found.score, abs=1e-4)


def test_dropping_a_column_keeps_the_curves_of_the_others(plain):
    batch, featurizer = plain
    narrow = Featurizer.from_bytes(featurizer.without({"z"}).to_bytes())
    batch = Batch(batch.ids, {name: batch.cells[name] for name in "xy"}, {})
    assert not any("z" in narrow.name(index) for index in range(narrow.dimension))
    scores = learned(batch, narrow, IN_DISC).scores(narrow.transform(batch))
    assert np.mean(classify(scores) == IN_DISC) > 0.93


def test_no_landmark_is_a_lone_row():
    far = POINTS[:, :2].copy()
    far[7] = 4321, 4321
    _, featurizer = table(x=far[:, 0], y=far[:, 1])
    assert not any("4321" in featurizer.name(index) for index in range(featurizer.dimension))
