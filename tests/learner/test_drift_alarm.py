import numpy as np
import pytest

from sparseband.learner.novelty.alarm import NOVEL, Count, alarming


def first_alarm(counts, held_out):
    for turn, count in enumerate(counts):
        if alarming(count, held_out, counts[:turn][::-1], turn + 1):
            return turn
    return None


@pytest.mark.parametrize(("held_out", "rows"), [(40, 2000), (100, 150), (1000, 10)])
def test_a_long_run_of_ordinary_additions_seldom_has_any_alarm(held_out, rows):
    """All share one reference, whose own luck sets how many rows look novel."""
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        rate = 1 - np.sort(random.random(held_out))[int(NOVEL * (held_out + 1))]
        counts = [Count(rows, novel) for novel in random.binomial(rows, rate, 60).tolist()]
        alarms += first_alarm(counts, held_out) is not None
    assert alarms <= 10


def test_drift_is_still_seen_after_a_thousand_additions():
    assert alarming(Count(600, 110), 800, [], turn=1000) == Count(600, 110)


def test_a_sure_but_slight_excess_is_no_alarm():
    assert alarming(Count(2000, 140), 100_000, [], turn=1, by_terms=0) is None


def test_a_word_that_stands_out_settles_a_count_that_chance_could_give():
    assert alarming(Count(600, 55), 700, [], turn=100) is None
    assert alarming(Count(600, 55), 700, [], turn=100, by_terms=1e-7)


def test_rows_that_come_one_at_a_time_add_up():
    assert 10 < first_alarm([Count(1, n % 3 == 0) for n in range(200)], 800) < 100
