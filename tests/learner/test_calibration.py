import numpy as np
import pytest

from sparseband.learner.calibration import Calibration, calibrate, calibrate_on_labels

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_recovers_the_slope_and_offset_in_any_units(scale):
    scores = scale * RANDOM.normal(size=500)
    found = calibrate(scores, Calibration(3 / scale, -1).probabilities(scores))
    assert (found.slope * scale, found.offset) == pytest.approx((3, -1), abs=1e-2)


def test_recovers_the_temperature_and_the_share_of_unseen_classes():
    scores = RANDOM.normal(size=(500, 5))
    scores[:, [0, 3]] = -np.inf
    found = calibrate(scores, Calibration(2, unseen=0.1).probabilities(scores))
    assert (found.slope, found.offset, found.unseen) == pytest.approx((2, 0, 0.1), abs=1e-2)


def test_labels_near_the_boundary_give_the_probabilities_of_the_pool():
    scores = RANDOM.uniform(-0.7, 0.7, 20_000)
    classes = RANDOM.random(len(scores)) < Calibration(4, 0.5).probabilities(scores)[:, 1]
    found = calibrate_on_labels(scores, classes.astype(np.intp))
    assert (found.slope, found.offset) == pytest.approx((4, 0.5), abs=0.3)


def test_two_labels_make_nothing_certain():
    scores = np.array([-1.0, 1.0])
    found = calibrate_on_labels(scores, np.array([0, 1])).probabilities(scores)
    assert found[:, 1] == pytest.approx([1 / 3, 2 / 3], abs=1e-3)
