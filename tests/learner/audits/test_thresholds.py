import numpy as np
import pytest
from scipy.special import expit

from sparseband.learner.audits.evidence import at_same_rank, effective, recalibrate
from sparseband.learner.audits.sampling import chances, draw_rows
from sparseband.learner.audits.thresholds import HIGH, LOW, VALUE, trade_off
from sparseband.learner.calibration import Calibration

SCORES = np.random.default_rng(0).normal(-0.5, 1, 2000)
CLAIMED, TRUE = expit(10 * SCORES), expit(3 * SCORES - 0.5)  # the model is far too sure


def weigh(rows, rates, seed):
    members = 1.0 * (np.random.default_rng(seed).random(len(rows)) < rates[rows])
    return trade_off(CLAIMED, CLAIMED[rows], members, np.ones(len(rows)))


@pytest.mark.parametrize("measure", ["precision", "recall"])
def test_nine_promises_of_ten_are_kept_from_the_hardest_rows(measure):
    hardest, kept = np.argsort(abs(SCORES))[:600:3], []
    for seed in range(30):
        found = weigh(hardest, TRUE, seed)
        if (place := found.choose(measure, 0.8)) is not None:
            called = found.threshold[place] <= CLAIMED
            assert called.mean() == found.share[place]
            kept.append(TRUE @ called / (called if measure == "precision" else TRUE).sum() >= 0.8)
    assert len(kept) >= 20
    assert np.mean(kept) >= 0.9


def test_many_answers_show_that_the_surest_rows_are_no_better():
    found = weigh(np.arange(2000), TRUE.clip(max=0.75), seed=1)
    assert found.choose("precision", 0.9) is None
    assert found.choose("precision", 0.6) is not None


def test_scores_that_say_nothing_promise_nothing():
    found = weigh(np.arange(300), np.full(2000, 0.3), seed=1)
    assert (found.choose("precision", 0.7), found.choose("recall", 0.95)) == (None, None)
    assert found.choose("precision", 1, HIGH) is None


def test_a_target_that_is_met_with_room_to_spare_is_not_used_up():
    pool = np.r_[np.linspace(0.001, 0.01, 500), np.linspace(0.99, 0.999, 500)]
    found = trade_off(pool, pool[::25], 1.0 * (pool[::25] > 0.5), np.ones(40))
    for measure in ("precision", "recall"):
        assert found.threshold[found.choose(measure, 0.7)] == pytest.approx(0.5)


def test_probabilities_of_nought_and_one_have_ranges():
    pool = np.repeat([0.0, 1.0], 50)
    found = trade_off(pool, pool, pool, np.ones(100))
    assert found.threshold.tolist() == [0.5, 0]
    assert 0.8 < found.precision[LOW, 0] < found.precision[VALUE, 0] <= 1


def test_a_focus_gets_most_draws_and_the_weights_allow_for_it():
    called = 1 * (SCORES > 0.7)
    draws = draw_rows(called, abs(SCORES - 0.7), 200, np.random.default_rng(0), focus={1})
    weights = 1 / chances(draws.strata, draws.stratum_of)[draws.stratum_of]
    assert called[draws.rows].mean() == pytest.approx(0.8, abs=0.03)
    assert weights @ called[draws.rows] == pytest.approx(called.sum())
    assert effective(weights).sum() < 100 < 180 < effective(weights, SCORES[draws.rows]).sum()


def test_a_stand_in_counts_by_its_order_alone():
    assert at_same_rank(TRUE[:50], TRUE, CLAIMED).tolist() == CLAIMED[:50].tolist()


def answers(calibration, scores, seed):
    edges = calibration.probabilities(scores).cumsum(axis=1)
    return (np.random.default_rng(seed).random((len(scores), 1)) > edges).sum(axis=1)


@pytest.mark.parametrize("scores", [SCORES[:100], SCORES[:300].reshape(100, 3)])
def test_an_audit_leaves_right_probabilities_alone_and_mends_wrong_ones(scores):
    right, wrong = Calibration(2.0), Calibration(8.0)
    audits = [(scores, answers(right, scores, seed), np.ones(100)) for seed in range(20)]
    assert sum(recalibrate(right, *audit) == right for audit in audits) >= 17
    assert np.median([recalibrate(wrong, *audit).slope for audit in audits]) < 2.7
