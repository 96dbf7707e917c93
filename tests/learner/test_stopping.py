import pytest

from sparseband.learner.audits.estimates import ClassEstimates, Estimates, Interval
from sparseband.learner.stopping import Progress, Step
from sparseband.learner.tags.settling import as_two_classes
from sparseband.service.audits.verdict import Audited, advise

EVEN = (0.5, 0.5)


def history(*movements, start=100, stride=10, shares=EVEN):
    """A first model, and then one for each movement."""
    steps = enumerate([None, *movements])
    return [Step(start + stride * number, movement, shares) for number, movement in steps]


def between(low, high, with_skips=None):
    return Interval((low + high) / 2, low, high, with_skips or low, high)


def audit(low, high=1.0, *, with_skips=None, complete=True, shares=EVEN, recall=None, since=()):
    classes = [ClassEstimates(share, 100, None, recall) for share in shares]
    found = Estimates(500, 0, complete, between(low, high, with_skips), classes, [])
    return Audited(found, [Step(0, movement, shares) for movement in since])


def advice(steps, audited=None, epsilon=0.01, **progress):
    return advise(Progress(steps, **progress), audited, epsilon)


MOVING, SETTLED = history(*[0.03] * 10), history(0.2, *[0.004] * 10)


@pytest.mark.parametrize(
    ("steps", "outcome", "reason"),
    [
        ([], "continue", "no model yet"),
        (history(*[0.0] * 6, start=10), "continue", "40 more labels"),
        (history(start=1000), "continue", "100 more labels"),
        (history(0.0, 0.0, stride=500), "continue", "a few more fits"),
        (SETTLED + history(0.0, start=200), "continue", "90 more labels"),
        (MOVING, "continue", "3.00% of the predictions. The model counts as settled at 1.00% or"),
        (history(0.2, *[0.004] * 9), "continue", "still changes"),
        (SETTLED, "settled", "0.40%"),
        (history(*[0.004] * 5, start=1000, stride=20), "settled", "0.40%"),
        (history(0.2, 0.004, 0.004, 0.004, stride=100), "settled", "settled"),
        (history(*[0.004] * 10, shares=(0.99, 0.01)), "continue", "still changes"),
        (history(*[0.0] * 10, shares=(1, 0, 0)), "continue", "same class"),
        (history(*[0.0] * 10, shares=[1 / 77] * 77), "continue", "570 more labels"),
        (history(*[0.008] * 10, shares=[0.25] * 4), "settled", "0.80%"),
        (history(*[0.008] * 10, shares=[0.1] * 10), "continue", "0.80%"),
    ],
)
def test_advice_from_movement(steps, outcome, reason):
    assert advice(steps).outcome == outcome
    assert reason in advice(steps).reason


@pytest.mark.parametrize(("movement", "outcome"), [(0.03, "settled"), (0.05, "continue")])
def test_tags_may_move_more_and_are_told_how_much_they_do(movement, outcome):
    steps = history(*[movement] * 10, shares=(0.1, 0.2, 0.05))
    told = advise(as_two_classes(Progress(steps)), None, 0.01)
    assert told.outcome == outcome
    assert f"{movement:.2%}" in told.reason


def test_a_looser_target_stops_sooner():
    assert advice(history(*[0.03] * 5), epsilon=0.05).stop


def test_a_short_pause_is_not_settling():
    assert not advice(history(0.3, 0.1, 0.1, 0.05, *[0.0] * 7, start=10)).stop


def test_one_jump_outweighs_a_pause():
    assert not advice(history(*[0.0] * 9, 0.05)).stop


def test_many_small_fits_do_not_pass_for_settling():
    assert not advice(history(*[0.008] * 100, stride=1)).stop


def test_a_long_session_needs_a_longer_calm():
    assert not advice(history(*[0.03] * 50, *[0.004] * 10)).stop
    assert advice(history(*[0.03] * 40, *[0.004] * 20)).stop


@pytest.mark.parametrize(("steps", "stop"), [(MOVING, False), (SETTLED, True)])
def test_small_refits_after_corrections_change_nothing(steps, stop):
    assert advice(steps + [Step(steps[-1].labels_used, 0.005, EVEN)] * 60).stop == stop


def test_a_fixed_schedule_is_told_in_epochs():
    assert "4 epochs to go" in advice(history(0.1, stride=69), epochs_left=4).reason


def test_an_unseen_class_delays_the_stop_and_is_named():
    early = advice(SETTLED, audit(0.995), unseen=["returns"])
    late = advice(history(*[0.0] * 25), unseen=list("abcde"))
    assert (early.outcome, late.outcome) == ("continue", "settled")
    assert "'returns'" in early.reason
    assert "'a' or 'b' or 'c' or 2 more" in late.reason


@pytest.mark.parametrize(
    ("audited", "outcome"),
    [
        (audit(0.992), "met"),
        (audit(0.98), "continue"),
        (audit(0.992, complete=False), "continue"),
        (audit(0.992, with_skips=0.95), "continue"),
        (audit(0.992, shares=(0.998, 0.002)), "continue"),
        (audit(0.992, since=[0.001]), "met"),
        (audit(0.992, since=[0.001] * 3), "continue"),
        (audit(0.992, since=[None]), "continue"),
        (audit(0.992, shares=[0.01] * 100), "met"),
        (audit(0.992, shares=(0.5, 0.5, 0)), "continue"),
        (audit(0.992, shares=[0.01] * 100, recall=between(0, 0.6)), "continue"),
    ],
)
def test_only_an_audit_that_proves_the_target_ends_a_moving_session(audited, outcome):
    assert advice(MOVING, audited).outcome == outcome


@pytest.mark.parametrize(
    ("audited", "outcome", "reason"),
    [
        (None, "settled", "Only an audit"),
        (audit(0.95), "settled", "larger audit"),
        (audit(0.95, complete=False), "settled", "Finishing the audit"),
        (audit(0.992, shares=(0.998, 0.002)), "settled", "rare class"),
        (audit(0.8, 0.9), "short", "at 85.0%"),
        (audit(0.8, 0.9, complete=False), "short", "at 85.0%"),
        (audit(0.8, 0.9, since=[0.01]), "short", "At most 1.0%"),
        (audit(0.8, 0.9, since=[0.1, 0.04]), "settled", "earlier model"),
    ],
)
def test_a_settled_model_is_called_good_or_poor_only_on_evidence(audited, outcome, reason):
    found = advice(SETTLED, audited)
    assert found.outcome == outcome
    assert reason in found.reason
    assert "99.0% accuracy" in found.reason


def test_running_out_of_rows_does_not_hide_a_poor_audit():
    assert advice(MOVING, nothing_left="All done.").outcome == "exhausted"
    assert advice(MOVING, audit(0.5, 0.6), nothing_left="All done.").outcome == "short"


def test_it_asks_for_no_more_labels_than_the_pool_has_rows():
    early = history(0.0, start=10)
    assert "90 more labels" in advice(early, rows_left=90).reason
    assert "label all of it" in advice(early, rows_left=89).reason
