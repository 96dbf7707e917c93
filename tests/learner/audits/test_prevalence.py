from functools import partial

import numpy as np
import pytest

from benchmarks.audit_coverage import class_shares, guessed, measure
from sparseband.learner.audits.answers import count_answers
from sparseband.learner.audits.prevalence import Rows, estimate_prevalence
from sparseband.learner.audits.sampling import Stratum, chances


def of_one_stratum(answers, groups, group_rows):
    """Two classes, and a model that is sure of the first for every row."""
    counted = count_answers([Stratum(0, sum(group_rows))], np.zeros(len(answers), int), answers)
    left = np.repeat(
        range(len(group_rows)), group_rows - np.bincount(groups, None, len(group_rows))
    )
    drawn, others = (Rows(np.eye(2)[0 * each], each) for each in (np.array(groups), left))
    return estimate_prevalence(counted, drawn, others, np.array(group_rows))


def test_a_good_model_that_leans_and_is_too_sure_beats_the_guesses_alone():
    make = partial(guessed, text=1.5, lean=1, sureness=4)
    found = measure(partial(class_shares, 200, make), 100, seed=0)
    assert min(coverage for name, (coverage, _) in found.items() if name != "PPI++") >= 0.85
    assert found["pool"][1] < 0.95 * found["PPI++"][1]
    assert found["enlarged to halve"][1] == pytest.approx(found["pool"][1] / 2, rel=0.15)
    assert found["thin groups"][1] > 3 * found["pool"][1]


def test_a_misleading_model_moves_nothing_and_a_sample_of_the_pool_is_allowed_for():
    random = np.random.default_rng(0)
    pool = guessed(random, skill=-3, lean=2, skew=1.5)
    truth, found = pool.world.truth.mean(), []
    assert abs(pool.world.predictions.mean() - truth) > 0.1
    for _ in range(100):
        whole, _ = pool.prevalence(pool.world.draw(200, random), 200, random, scored=250)
        found.append(whole.shares[:3, 1])
    values, lows, highs = np.transpose(found)
    assert values.mean() == pytest.approx(truth, abs=0.015)
    assert np.mean((lows <= truth) & (truth <= highs)) >= 0.85


def test_a_class_that_was_never_seen_may_still_be_there_and_more_so_in_a_thin_group():
    whole, (large, thin, single, unseen) = of_one_stratum(
        [0] * 100, [0] * 96 + [1] * 3 + [2], [9700, 100, 100, 100]
    )
    assert whole.shares[:3, 1] == pytest.approx([0, 0, 3.84 / 103.84], abs=1e-3)  # Wilson's
    assert large.shares[2, 1] < 0.05 < 0.5 < thin.shares[2, 1] < single.shares[2, 1]
    assert np.isnan(unseen.shares[0]).all()
    assert unseen.shares[1:3, 1].tolist() == [0, 1]


def test_skipped_rows_may_all_be_of_one_class():
    whole, _ = of_one_stratum([0] * 80 + ["skipped"] * 20, [0] * 100, [10_000])
    _, _, high, _, high_with_skips = whole.shares[:, 1]
    assert high < 0.05 < 0.25 < high_with_skips < 0.35


def test_an_even_sample_gives_rows_nearly_the_same_chance():
    random = np.random.default_rng(0)
    world = guessed(random).world
    drawn = (world.draw(1000, random, even) for even in (True, False))
    even, usual = (chances(draws.strata, draws.stratum_of) for draws in drawn)
    assert even.max() / even.min() < 2 < usual.max() / usual.min()
