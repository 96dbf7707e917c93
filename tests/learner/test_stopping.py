import pytest

from sparseband.learner.audit import Estimates, Interval
from sparseband.learner.stopping import Step, advise


def history(*movements, start=100, stride=10, share=0.5):
    """A first model, and then one for each movement."""
    steps = enumerate([None, *movements])
    return [Step(start + stride * number, movement, share) for number, movement in steps]


def audit(low, high=1.0, *, with_skips=None, complete=True, share=0.5):
    accuracy = Interval((low + high) / 2, low, high, with_skips or low, high)
    return Estimates(500, 0, complete, share, accuracy, None, None)


MOVING, SETTLED = history(*[0.03] * 5), history(0.2, *[0.004] * 5)


@pytest.mark.parametrize(
    ("steps", "stop", "reason"),
    [
        ([], False, "to tell"),
        (history(*[0.0] * 6, start=10), False, "100 labels"),
        (history(0.0, 0.0, stride=500), False, "a few fits"),
        (MOVING, False, "3.00%"),
        (history(0.2, *[0.004] * 4), False, "still changes"),
        (SETTLED, True, "0.40%"),
        (history(0.2, 0.004, 0.004, 0.004, stride=100), True, "settled"),
        (history(*[0.004] * 5, share=0.01), False, "still changes"),
        (history(*[0.0] * 5, share=0.0), False, "same class"),
    ],
)
def test_advice_from_movement(steps, stop, reason):
    advice = advise(steps, None, 0.01)
    assert advice.stop == stop
    assert reason in advice.reason


def test_a_looser_target_stops_sooner():
    assert advise(MOVING, None, 0.05).stop


def test_refits_after_corrections_do_not_pass_for_settling():
    corrections = [Step(MOVING[-1].labels_used, 0.0, 0.5)] * 30
    assert not advise(MOVING + corrections, None, 0.01).stop


@pytest.mark.parametrize(
    ("found", "stop"),
    [
        (audit(0.992), True),
        (audit(0.98), False),
        (audit(0.992, complete=False), False),
        (audit(0.992, with_skips=0.95), False),
        (audit(0.992, share=0.002), False),
    ],
)
def test_only_an_audit_that_proves_the_target_ends_a_moving_session(found, stop):
    assert advise(MOVING, found, 0.01).stop == stop


def test_a_settled_model_is_not_called_good_without_evidence():
    assert "audit would show" in advise(SETTLED, None, 0.01).reason
    assert "larger audit" in advise(SETTLED, audit(0.95), 0.01).reason
    assert "short of the target, at 85.0%" in advise(SETTLED, audit(0.8, 0.9), 0.01).reason


def test_a_long_session_needs_a_longer_calm():
    assert not advise(history(*[0.03] * 15, *[0.004] * 5, start=400), None, 0.01).stop
    assert advise(history(*[0.03] * 5, *[0.004] * 15, start=400), None, 0.01).stop
