"""The bounds on what remains: from the curve, from a random check, and from both."""

from math import comb

import numpy as np
import pytest

from sparseband.learner.finding.check import RandomCheck, risk_of, size_to_confirm
from sparseband.learner.finding.curve import Curve
from sparseband.learner.finding.stopping import Standing, assess
from sparseband.learner.finding.urn import RISK, most_missed


def curve(*runs):
    """From the lengths of alternate runs of positives and negatives."""
    positive = np.repeat(np.arange(len(runs)) % 2 == 0, runs)
    return Curve(positive)


def at_most(hits, drawn, rows, positives):
    ways = sum(comb(positives, k) * comb(rows - positives, drawn - k) for k in range(hits + 1))
    return ways / comb(rows, drawn)


@pytest.mark.parametrize(
    ("found", "recall", "allowed"),
    [(0, 0.95, 0), (18, 0.95, 0), (19, 0.95, 1), (57, 0.95, 3), (7, 0.7, 3), (500, 1, 0)],
)
def test_how_many_may_be_missed(found, recall, allowed):
    assert most_missed(found, recall) == allowed


@pytest.mark.parametrize("seed", range(5))
def test_the_p_value_is_the_least_over_every_latest_stretch(seed):
    order = np.random.default_rng(seed).random(150) < np.linspace(0.8, 0, 150) ** 3
    found, unread = int(order.sum()) + 4, 60  # four were imported
    missed = most_missed(found, 0.9) + 1
    chances = [
        at_most(hits, drawn, unread + drawn, hits + missed)
        for drawn, hits in enumerate(order[::-1].cumsum().tolist(), 1)
    ]
    assert assess(Standing(found, 0, unread, Curve(order)), 0.9).p_value == pytest.approx(
        min(chances)
    )


def test_with_no_draws_anything_may_remain():
    nothing = Curve(np.zeros(0, bool))
    result = assess(Standing(found=500, undecided=0, unread=900, curve=nothing), 0.95)
    assert (result.remaining, result.met, result.p_value) == ((0, 900), False, 1)


def test_nothing_remains_once_all_is_read():
    result = assess(Standing(found=3, undecided=0, unread=0, curve=curve(0, 5, 3)), 0.95)
    assert (result.remaining, result.met, result.p_value) == ((0, 0), True, 0)


@pytest.mark.parametrize(("undecided", "removed"), [(0, 0), (1, 0), (2, 40), (0, 300)])
def test_the_advice_the_range_and_the_published_test_agree(undecided, removed):
    stops = []
    for drought in range(0, 901, 30):
        standing = Standing(40, undecided, 900 - drought, curve(40, drought), removed=removed)
        result = assess(standing, 0.95)
        assert result.met == (result.p_value < 0.05) == (40 / (40 + result.remaining.high) >= 0.95)
        stops.append(result.met)
    assert set(stops) == {False, True}


@pytest.mark.parametrize("seed", range(5))
def test_the_range_ends_where_the_test_rejects_however_many_were_found(seed):
    drawn = Curve(np.random.default_rng(seed).random(900) < 0.4)
    most = drawn.most_left(500)
    assert drawn.p_value(most, 500) >= 0.05 > drawn.p_value(most + 1, 500)


def test_the_target_is_kept_under_a_useless_ranking():
    random, kept = np.random.default_rng(0), []
    for _ in range(60):
        order = random.permutation(400) < 40
        for read in range(200, 401, 10):
            found, drawn = int(order[:read].sum()), Curve(order[:read])
            if drawn.most_left(400 - read) <= most_missed(found, 0.95):
                break
        kept.append(found >= 38)
    assert np.mean(kept) > 0.8


def test_undecided_rows_may_all_be_positive():
    clean = assess(Standing(40, 0, 100, curve(40, 800)), 0.95)
    skipped = assess(Standing(40, 5, 100, curve(40, 800)), 0.95)
    assert clean.met
    assert (skipped.met, skipped.met_but_for_undecided) == (False, True)
    assert skipped.p_value == 1
    assert skipped.remaining.high == clean.remaining.high + 5


@pytest.mark.parametrize("positives", [0, 1, 4, 15, 60])
def test_each_end_of_a_check_s_range_holds_with_its_stated_chance(positives):
    too_low = too_high = 0
    for hits in range(min(positives, 30) + 1):
        chance = comb(positives, hits) * comb(100 - positives, 30 - hits) / comb(100, 30)
        low, high = RandomCheck(100, 30, hits, 30 - hits).missed
        too_low += chance * (high < positives - hits)
        too_high += chance * (low > positives - hits)
    assert max(too_low, too_high) <= 0.05


def test_a_check_s_range_follows_what_is_found_or_left_unanswered():
    assert RandomCheck(10_000, 300, 0, 300).missed == (0, 103)  # about 9,700 · ln(1 / risk) / 300
    assert RandomCheck(10_000, 300, 0, 300, found_outside=7).missed == (0, 96)
    assert RandomCheck(10_000, 300, 0, 299).missed.high > 150
    assert RandomCheck(50, 50, 4, 46).missed == (0, 0)


@pytest.mark.parametrize(("unread", "allowed"), [(1000, 0), (1000, 5), (30, 2), (2, 0)])
def test_the_default_check_is_the_smallest_that_can_confirm(unread, allowed):
    size = size_to_confirm(unread, allowed)
    assert RandomCheck(unread, size, 0, size).missed.high <= allowed
    assert RandomCheck(unread, size - 1, 0, size - 1).missed.high > allowed


def test_a_check_confirms_what_the_curve_cannot():
    check = RandomCheck(1000, 700, 0, 700)
    result = assess(Standing(40, 0, 300, curve(40, 10), check), 0.95)
    assert (result.met, result.evidence) == (True, "check")
    assert not assess(Standing(40, 0, 350, curve(40, 10), check, unchecked=50), 0.95).met


def test_a_check_overrules_a_curve_that_it_refutes():
    drought = curve(200, 3000)
    assert assess(Standing(200, 0, 2000, drought), 0.95).met
    result = assess(Standing(205, 0, 1900, drought, RandomCheck(2000, 100, 5, 95)), 0.95)
    assert (result.met, result.evidence) == (False, "check")
    assert result.remaining.low > 10


def test_any_number_of_checks_together_have_the_risk_of_one():
    assert sum(map(risk_of, range(1, 10_000))) <= RISK
    first, second = (RandomCheck(2000, 300, 0, 300, number=number) for number in (1, 2))
    assert first.missed.high < second.missed.high
    assert size_to_confirm(2000, 5, 1) < size_to_confirm(2000, 5, 2)
