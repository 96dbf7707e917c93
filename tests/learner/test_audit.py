import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks.audit_coverage import enlarged_until_advised, fixed_size, measure, world
from sparseband.learner.audit import Stratum, chances, draw_sample, estimate, forecast


def audited(count, seed=0, **case):
    random = np.random.default_rng(seed)
    pool = world(random, **case)
    sample = draw_sample(pool.scores, count, random)
    return pool, sample, pool.truth[sample.rows].tolist()


def width(interval):
    return interval.high - interval.low


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([-2.0, -0.5, 0.0, 0.1, 3.0]), min_size=1, max_size=300))
def test_a_full_draw_is_every_row_once_in_a_stratum_of_its_predicted_class(scores):
    scores = np.array(scores)
    sample = draw_sample(scores, 1000, np.random.default_rng(0))
    assert sorted(sample.rows) == list(range(len(scores)))
    predicted = [sample.strata[index].positive for index in sample.stratum_of]
    assert predicted == (scores[sample.rows] > 0).tolist()
    np.testing.assert_array_equal(chances(sample.strata, sample.stratum_of), 1)


def test_rows_are_drawn_as_often_as_their_stated_chance_in_any_prefix():
    scores = np.linspace(-9, 1, 200)
    drawn, stated = np.zeros((2, len(scores)))
    for seed in range(1500):
        sample = draw_sample(scores, 200, np.random.default_rng(seed))
        drawn[sample.rows[:30]] += 1
        stated[sample.rows] += chances(sample.strata, sample.stratum_of[:30])[sample.stratum_of]
    assert np.all(np.abs(drawn - stated) < 4.5 * np.sqrt(stated))


def test_a_rare_predicted_class_is_covered():
    pool, sample, _ = audited(100, positive=0.005, blur=0.1)
    assert np.sum(pool.scores[sample.rows] > 0) >= 10


def test_answers_are_weighted_by_their_chance():
    strata = [Stratum(False, 900), Stratum(True, 100)]
    answers = [True] + [False] * 9 + [True] * 8 + [False] * 2
    found = estimate(strata, np.repeat([0, 1], 10), answers)
    assert found.accuracy.value == pytest.approx(1 - (90 + 20) / 1000)
    assert found.precision.value == pytest.approx(0.8)
    assert found.recall.value == pytest.approx(80 / (80 + 90))


def test_one_stratum_of_a_large_pool_gives_the_exact_binomial_interval():
    found = estimate([Stratum(True, 10**6)], np.zeros(100, int), [True] * 90 + [False] * 10)
    exact = binomtest(90, 100).proportion_ci()
    assert (found.accuracy.low, found.accuracy.high) == pytest.approx(exact, abs=0.006)


def test_a_census_is_exact():
    pool, sample, answers = audited(15, rows=15)
    found = estimate(sample.strata, sample.stratum_of, answers)
    for interval, truth in zip(
        (found.accuracy, found.precision, found.recall), pool.figures(), strict=True
    ):
        assert (interval.low, interval.value, interval.high) == pytest.approx([truth] * 3)


def test_a_sample_without_mistakes_does_not_prove_perfection():
    _, sample, answers = audited(100, blur=0)
    accuracy = estimate(sample.strata, sample.stratum_of, answers).accuracy
    assert accuracy.value == accuracy.high == 1
    assert 0.92 < accuracy.low < 0.97


def test_only_the_answered_prefix_counts():
    _, sample, answers = audited(100)
    prefix = estimate(sample.strata, sample.stratum_of[:40], answers[:40])
    answers[40] = None
    found = estimate(sample.strata, sample.stratum_of, answers)
    assert (found.answered, found.complete, prefix.complete) == (40, False, True)
    assert found.accuracy == prefix.accuracy
    answers[10] = None
    assert estimate(sample.strata, sample.stratum_of, answers) is None


def test_skips_that_hide_every_mistake_are_bounded():
    pool, sample, answers = audited(400, flips=0.1)
    called = pool.scores[sample.rows] > 0
    answers = [a if a == c else "skipped" for a, c in zip(answers, called, strict=True)]
    found = estimate(sample.strata, sample.stratum_of, answers)
    assert found.skipped == answers.count("skipped")
    assert found.accuracy.low_with_skips < pool.figures()[0] < found.accuracy.low


def test_undefined_figures_are_left_out():
    found = estimate([Stratum(False, 1000)], np.zeros(30, int), [False] * 30)
    assert (found.precision, found.recall) == (None, None)
    found = estimate([Stratum(False, 1000)], np.zeros(30, int), [True] + [False] * 29)
    assert found.precision is None
    assert found.recall.high == 0


def test_the_forecast_comes_true():
    ratios = []
    for seed in range(10):
        _, sample, answers = audited(800, seed)
        expected = forecast(sample.strata, sample.stratum_of, answers[:200], 800)
        found = estimate(sample.strata, sample.stratum_of, answers)
        ratios.append(
            [expected.accuracy / width(found.accuracy), expected.recall / width(found.recall)]
        )
    np.testing.assert_allclose(np.median(ratios, axis=0), 1, atol=0.15)


@pytest.mark.parametrize(
    "case",
    [{}, {"blur": 0, "flips": 0.01}, {"positive": 0.025, "blur": 0.1, "hidden": 0.025}],
    ids=["balanced", "near perfect", "rare and half unseen"],
)
def test_intervals_cover_the_truth(case):
    coverage, _ = measure(fixed_size(100, rows=4000, **case), runs=200, seed=0)
    assert coverage.min() >= 0.93


def test_intervals_cover_the_truth_when_the_audit_ends_on_the_advice():
    coverage, _ = measure(enlarged_until_advised(0.1, blur=0.2, rows=4000), runs=100, seed=0)
    assert coverage.min() >= 0.93
