"""Advice on when more labels are no longer worth their cost.

Movement shows whether labels still change the model, not whether it is right.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

FEWEST_LABELS = 100
LABELS_PER_CLASS = 10
SHORTEST_CALM, LONGEST_CALM = 50, 300  # in labels
CALM_SHARE = 0.25  # noisy labels teach slowly, so a long session needs a longer calm
CALM_FITS = 3
LABELS_PER_MOVE = 10  # fits that come closer than this move less, without being calmer
UNSEEN_PATIENCE = 3  # times the usual labels, after which a class may be absent from the pool
MOST_NAMED = 3
AT_CHANCE = (
    "So far the model does no better than chance on labels that it has not seen. Check that the "
    "labels follow one rule, and that the columns hold what decides them."
)

Outcome = Literal["continue", "settled", "met", "short", "exhausted"]


@dataclass(frozen=True)
class Step:
    """One published model."""

    labels_used: int
    movement: float | None  # the share of rows that it calls otherwise than the model before
    class_shares: Sequence[float]  # of the rows, by its predictions


@dataclass(frozen=True)
class Progress:
    history: Sequence[Step]  # oldest first
    unseen: Sequence[str] = ()  # the classes that no label has shown
    epochs_left: int | None = None  # of a fixed schedule
    nothing_left: str | None = None  # why there is no more to ask, if so
    rows_left: float = math.inf  # that could still be asked
    at_chance: bool = False  # the newest model is
    leeway: float = 1.0  # times the usual movement, within which it has settled


class Advice(NamedTuple):
    outcome: Outcome
    reason: str

    @property
    def stop(self) -> bool:
        return self.outcome != "continue"


def judge_learning(progress: Progress, epsilon: float) -> Advice:
    if not progress.history:
        return Advice("continue", "There is no model yet: that takes labels of two classes.")
    if progress.at_chance:
        return Advice("continue", AT_CHANCE)
    last = progress.history[-1]
    fewest = max(FEWEST_LABELS, LABELS_PER_CLASS * len(last.class_shares))
    if progress.unseen and last.labels_used < UNSEEN_PATIENCE * fewest:
        return Advice("continue", f"{_unseen(progress.unseen)} Searching may find some sooner.")
    # New classes or features make a model that cannot be compared with the one before.
    fresh = max(n for n, step in enumerate(progress.history) if not n or step.movement is None)
    history = progress.history[fresh:]
    since_first = last.labels_used - min(step.labels_used for step in history)
    # A kind of row that makes up epsilon of the pool turns up about once in 1 / epsilon labels.
    calm = max(min(max(1 / epsilon, SHORTEST_CALM), LONGEST_CALM), CALM_SHARE * since_first)
    missing = math.ceil(max(fewest - last.labels_used, calm - since_first))
    movement = _recent_movement(history, calm)
    if movement is None or missing > 0:
        return Advice("continue", _too_early(missing, progress))
    # The rarer a class, the more of it the same movement is.
    evenness = math.sqrt(max(0, 2 * (1 - sum(share**2 for share in last.class_shares))))
    if evenness == 0:
        return Advice("continue", "The model still gives every row the same class.")
    # With many classes a fit brings each of them fewer labels, and moves less without being calmer.
    dilution = math.sqrt(len(last.class_shares) / 2)
    if movement > (most := progress.leeway * epsilon * evenness / dilution):
        moving = f"Each fit still changes {movement:.2%} of the predictions."
        return Advice("continue", f"{moving} The model counts as settled at {most:.2%} or less.")
    settled = f"The model has settled: recent fits changed {movement:.2%} of its predictions each."
    if progress.unseen:
        settled += f" {_unseen(progress.unseen)} The model cannot predict what it has not seen."
    return Advice("settled", settled)


def _recent_movement(history: Sequence[Step], calm: float) -> float | None:
    """The root mean square over the last `calm` labels, in which one jump outweighs a long pause.

    A fit with new labels and the refits that follow it count as one, with their largest movement,
    so that corrections neither dilute it nor pile up.
    """
    squares, fits, largest = 0.0, 0, 0.0
    for before, step in reversed(list(pairwise(history))):
        largest = max(largest, step.movement or 0.0)
        if step.labels_used <= before.labels_used:
            continue
        squares, fits, largest = squares + largest**2, fits + 1, 0.0
        labels = history[-1].labels_used - before.labels_used
        if fits >= CALM_FITS and labels >= calm:
            return math.sqrt(squares / min(fits, labels / LABELS_PER_MOVE))
    return None


def _too_early(labels: int, progress: Progress) -> str:
    if progress.epochs_left is not None:
        wait = f"The schedule has {_count(progress.epochs_left, 'epoch')} to go."
    elif labels > progress.rows_left:
        return "The pool is too small to tell whether the model has settled, so label all of it."
    elif labels > 0:
        wait = f"That takes at least {_count(labels, 'more label')}."
    else:
        wait = "That takes a few more fits with new labels."
    return f"It is too early to tell whether the model has settled. {wait}"


def _unseen(classes: Sequence[str]) -> str:
    named = [repr(name) for name in classes[:MOST_NAMED]]
    if others := len(classes) - len(named):
        named.append(f"{others} more")
    return f"No row is labeled {' or '.join(named)} yet."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
