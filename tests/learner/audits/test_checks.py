from functools import partial

import numpy as np
import pytest

from benchmarks.audit_coverage import measure, other_checks, two_classes
from sparseband.learner.audits.answers import count_answers
from sparseband.learner.audits.checks import check_calibration, compare
from sparseband.learner.audits.sampling import Stratum

# Each answer stands for 90 rows, and then for 10. One is wrong, and then four.
COUNTED = count_answers(
    [Stratum(0, 900), Stratum(1, 100)], np.repeat([0, 1], 10), [1] + [0] * 9 + [1] * 6 + [0] * 4
)


def test_probabilities_are_set_against_the_share_that_is_right():
    found = check_calibration(COUNTED, np.repeat([0.95, 0.6], 10))
    assert (found.claimed, found.right.value) == pytest.approx((0.915, 0.87))
    shown = [(b.lowest, b.answers, b.share, b.claimed, b.right.value) for b in found.bins]
    np.testing.assert_allclose(shown, [(0.5, 10, 0.1, 0.6, 0.6), (0.9, 10, 0.9, 0.95, 0.9)])


def test_another_model_is_measured_on_the_same_rows():
    found = compare(COUNTED, COUNTED.predictions, np.array([1] + [0] * 9 + [0] + [1] * 9))
    assert (found.mended, found.broken) == (1, 1)
    assert (found.accuracy.value, found.difference.value) == pytest.approx((0.95, 0.08))
    assert found.difference.low < 0 < found.difference.high


def test_the_intervals_of_both_checks_cover_the_truth():
    found = measure(partial(other_checks, 200, partial(two_classes, rows=3000)), runs=150, seed=0)
    assert len(found) == 2
    assert min(coverage for coverage, _ in found.values()) >= 0.92
