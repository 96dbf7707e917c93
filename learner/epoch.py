"""The one way through the learner: fit the labels, then choose what to ask next."""

from dataclasses import replace

from sparseband.learner.calibration import calibrate_on_labels
from sparseband.learner.contract import Belief, Outcome, Task
from sparseband.learner.stopping import AT_CHANCE
from sparseband.learner.strategies import strategy_for

MOST_CALIBRATED = 2000  # labels, the newest


def close_epoch(task: Task) -> Outcome:
    if not task.settings.plain:
        return _fit_and_choose(task)
    from sparseband.learner.scorecard import simplify

    # The strategy learns and asks as usual, and only what is served is made plain.
    full = _fit_and_choose(replace(task, settings=task.settings.but(sparsity=None), previous=None))
    return replace(
        full,
        fit=full.fit and simplify(task, full.fit),
        band=full.band and replace(full.band, half_width=None),  # it is in the full model's units
    )


def _fit_and_choose(task: Task) -> Outcome:
    strategy = strategy_for(task.settings)
    belief = _calibrated(task, strategy.fit(task))
    warning = AT_CHANCE if belief.fit and belief.fit.at_chance else belief.warning
    return Outcome(belief.fit, strategy.choose(task, belief), belief.state, warning)


def _calibrated(task: Task, belief: Belief) -> Belief:
    if belief.fit is None or belief.fit.calibration:
        return belief
    rows, classes = task.labels.rows[-MOST_CALIBRATED:], task.labels.classes[-MOST_CALIBRATED:]
    scores = belief.fit.decision.scores(task.pool.take(rows))
    return replace(
        belief, fit=replace(belief.fit, calibration=calibrate_on_labels(scores, classes))
    )
