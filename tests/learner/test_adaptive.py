"""What `adaptive` serves."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from sparseband.learner.contract import Labels, Task
from sparseband.learner.decision import classify
from sparseband.learner.epoch import close_epoch
from sparseband.learner.guides import training
from sparseband.learner.pool import ArrayPool, FeatureGroup
from sparseband.learner.settings import Settings
from sparseband.learner.sparsify import solve
from sparseband.learner.strategies.adaptive import epoch
from sparseband.learner.threshold import hard_threshold

WEIGHTS = np.array([1.0, -0.8, 0.6, -0.5])


def gaussian(rows=4000, dimension=100):
    return np.random.default_rng(3).standard_normal((rows, dimension), dtype=np.float32)


def planted(features, threshold=0.0):
    return np.where(features[:, :4] @ WEIGHTS > threshold, 1.0, -1.0)


def task_for(features, signs, count, groups=None, **settings):
    labels = Labels(np.arange(count), classify(signs[:count]))
    return Task(Settings(**settings), ArrayPool(features, groups), 0, labels, np.arange(0))


def fit(features, signs, count, groups=None, **settings):
    return close_epoch(task_for(features, signs, count, groups, **settings)).fit


def error(fitted, features, signs):
    return np.mean(np.sign(fitted.decision.scores(features)) != signs)


def overlapping_topics():
    """Forty noisy readings of each of three causes: no few of them tell the class."""
    random = np.random.default_rng(5)
    causes = random.standard_normal((3000, 3))
    features = np.repeat(causes, 40, axis=1) + 2 * random.standard_normal((3000, 120))
    return features.astype(np.float32), np.sign(causes @ [1, -1, 0.5])


def test_serves_the_thresholded_output_of_the_solver(monkeypatch):
    solves = []

    def recorded(features, signs, region, **options):
        solves.append((features, region, real_solve(features, signs, region, **options)))
        return solves[-1][-1]

    real_solve = solve.solve_hinge
    monkeypatch.setattr(solve, "solve_hinge", recorded)
    features = 5 + 3 * gaussian()
    fitted = fit(features, planted(gaussian(), 0.5), 80, sparsity=3)

    ((block, region, solution),) = solves
    thresholded = block @ np.append(hard_threshold(solution.w[:-1], 3), solution.w[-1])
    served = fitted.decision.scores(features[:80])  # the labeled rows come first in the solve
    unit = thresholded[:80].std() / served.std()
    assert unit * served == pytest.approx(thresholded[:80], abs=1e-4)
    assert unit * served != pytest.approx((block @ region.centre)[:80], abs=1e-3)
    assert fitted.certificate.objective == solution.objective


def test_auto_sparsity_finds_the_features_that_matter():
    fitted = fit(gaussian(), planted(gaussian()), 300)
    assert fitted.guide == "sparse"
    assert fitted.decision.indices.tolist() == [0, 1, 2, 3]


def test_the_dense_guide_takes_over_where_many_features_matter():
    features, signs = overlapping_topics()
    fitted = fit(features, signs, 150)
    assert fitted.guide == "dense"
    assert error(fitted, features, signs) < 0.17


@pytest.mark.parametrize("count", [2, 6, 20])
def test_auto_sparsity_never_serves_more_weights_than_labels(count):
    features, signs = overlapping_topics()
    signs[:2] = 1, -1
    assert 0 < len(fit(features, signs, count).decision.indices) <= count


def test_reports_what_a_size_limit_costs():
    features, signs = gaussian(), planted(gaussian())
    tight, enough = (fit(features, signs, 400, sparsity=size) for size in (2, 4))
    assert tight.decision.indices.tolist() == [0, 1]
    assert tight.sparsity_cost == pytest.approx(error(tight, features, signs), abs=0.02)
    assert enough.sparsity_cost < 0.01 < 0.1 < tight.sparsity_cost


def test_prefers_a_word_to_a_topic_that_says_the_same():
    random = np.random.default_rng(0)
    features = np.tile(random.standard_normal((1000, 1)), 2).astype(np.float32)
    groups = [FeatureGroup("topic", 0, 1), FeatureGroup("word", 1, 2)]
    fitted = fit(features, np.sign(features[:, 0]), 40, groups, sparsity=1)
    assert fitted.decision.indices.tolist() == [1]


def test_scale_offset_and_constant_columns_change_nothing():
    features, signs = gaussian(), planted(gaussian(), 0.7)
    random = np.random.default_rng(1)
    raw = (features + random.uniform(-50, 50, 100)) * 10 ** random.uniform(-20, 20, 100)
    raw = np.column_stack([raw, np.full(len(raw), 0.1), np.zeros(len(raw))]).astype(np.float32)
    plain, rescaled = fit(features, signs, 200), fit(raw, signs, 200)
    assert rescaled.decision.indices.tolist() == plain.decision.indices.tolist()
    assert rescaled.decision.scores(raw) == pytest.approx(plain.decision.scores(features), abs=0.02)


def test_sparse_storage_changes_nothing():
    features = np.maximum(gaussian(), 0)
    signs = planted(features, 0.2)
    held_dense, held_sparse = (fit(f, signs, 200) for f in (features, csr_array(features)))
    expected = held_dense.decision.scores(features)
    assert held_sparse.decision.scores(features) == pytest.approx(expected, abs=0.02)


def test_without_an_intercept_it_is_exactly_zero_even_off_centre():
    features = gaussian() + 1
    fitted = fit(features, planted(features), 300, intercept=False)
    assert fitted.decision.intercept == 0
    assert error(fitted, features, planted(features)) < 0.03


def test_learns_the_noise_rate_and_doubts_the_flipped_labels():
    features, truth = gaussian(), planted(gaussian())
    flipped = np.random.default_rng(2).random(len(truth)) < 0.1
    fitted = fit(features, np.where(flipped, -truth, truth), 600)
    assert fitted.noise_rate == pytest.approx(flipped[:600].mean(), abs=0.02)
    assert len(fitted.doubts) >= 40
    assert flipped[list(fitted.doubts)].mean() > 0.9
    assert error(fitted, features, truth) < 0.03


def test_the_dense_guide_doubts_plain_slips_most():
    features, signs = overlapping_topics()
    plainest = np.argsort(-np.abs(features[:150] @ np.repeat([1, -1, 0.5], 40)))[:3]
    signs[plainest] *= -1
    fitted = fit(features, signs, 150)
    assert fitted.guide == "dense"
    assert len(fitted.doubts) >= 10
    assert set(list(fitted.doubts)[:3]) == set(plainest)


def test_leans_toward_a_rare_class_that_is_hard_to_tell():
    features = gaussian(dimension=10)
    signs = np.where(features[:, 0] + 1.2 * gaussian()[:, -1] > 2.4, 1.0, -1.0)
    called = fit(features, signs, 400).decision.scores(features) > 0
    assert called.sum() > np.sum(signs > 0) / 2  # even odds would call a tenth as many
    assert 2 * np.sum(called & (signs > 0)) / (called.sum() + np.sum(signs > 0)) > 0.22


@pytest.mark.parametrize("blow_up", [np.nan, 1e12])
def test_a_diverged_guide_is_never_served(monkeypatch, blow_up):
    def diverging(real):
        def fit_guide(*arguments):
            guide = real(*arguments)
            return replace(guide, weights=guide.weights * blow_up)

        return fit_guide

    task = task_for(gaussian(), planted(gaussian()), 100)
    monkeypatch.setattr(epoch, "fit_sparse_guide", diverging(epoch.fit_sparse_guide))
    outcome = close_epoch(task)
    assert outcome.fit.guide == "dense"
    assert not any(name.startswith("sparse") for name in outcome.state)

    monkeypatch.setattr(epoch, "fit_dense_guide", diverging(epoch.fit_dense_guide))
    outcome = close_epoch(task)
    assert outcome.fit is None
    assert outcome.warning
    assert len(outcome.band.rows)


def test_labels_without_signal_still_give_a_finite_model():
    task = task_for(gaussian(), np.random.default_rng(0).choice([-1.0, 1.0], 4000), 200)
    for _ in range(4):
        outcome = close_epoch(task)
        task = replace(task, state=outcome.state)
        assert np.isfinite(outcome.fit.decision.scores(gaussian())).all()


@pytest.mark.parametrize("change", ["all corrected", "most undone", "many more", "other release"])
def test_a_stale_warm_start_is_as_good_as_none(change):
    features, signs = gaussian(), planted(gaussian())
    state = close_epoch(task_for(features, signs, 200)).state
    count = {"most undone": 50, "many more": 900}.get(change, 200)
    task = task_for(features, -signs if change == "all corrected" else signs, count)
    if change == "other release":
        state = {"version": np.array(0), "sparse.labels": np.arange(3)}
    warm, cold = close_epoch(replace(task, state=state)), close_epoch(task)
    assert warm.fit.decision.values.tolist() == cold.fit.decision.values.tolist()


def test_past_the_limit_it_fits_a_sample_with_both_classes_and_says_so(monkeypatch):
    monkeypatch.setattr(training, "MOST_LABELS", 500)
    features = gaussian(dimension=20)
    features = features[np.argsort(-planted(features, 3), kind="stable")]  # positives come first
    signs = planted(features, 3)
    fitted = fit(features, signs, 4000)
    assert fitted.labels_used == 4000
    assert "500" in fitted.notes[0]
    assert error(fitted, features, signs) < np.mean(signs > 0) / 2
