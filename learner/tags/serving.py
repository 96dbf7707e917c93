"""The served scorers and their probabilities, which imitate the guide, and the worth of guesses."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit, logit

from sparseband.arrays import Block, Indices, Scores, Vector
from sparseband.learner.contract import TagTask
from sparseband.learner.decision import Multiclass, Scorer
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.pool import Window
from sparseband.learner.scorecard import tag_scorecards
from sparseband.learner.sparsify.examples import Aim, Target
from sparseband.learner.sparsify.solve import GUESSES_WORTH, Solved, automatic_size, sparsify
from sparseband.learner.tags import UNKNOWN
from sparseband.learner.tags.guide import TagGuide
from sparseband.learner.tags.tagger import Tagger

AIM = Aim(deviation=3.0, negligible=0.003, near=0.15)  # in logits
MOST_ROWS = 2000
NEWTON_STEPS, LEAST_SLOPE = 16, 1e-3


@dataclass(frozen=True, eq=False)
class Part:
    """The tagger of one group of tags."""

    tags: Indices
    tagger: Tagger
    changed: float  # the guide's verdicts that it calls otherwise, for a row


def make_sparse(
    task: TagTask, window: Window, standardiser: Standardiser, guide: TagGuide
) -> dict[int, Solved]:
    """By its place, for each tag whose rows anything tells apart. Scores are in logits."""

    def target(tag: int) -> Target:
        marks, cut = guide.marks[:, tag], guide.cuts[tag]
        on_window, on_answers = (
            (each[:, tag] - cut, np.zeros(len(each))) for each in (guide.on_window, guide.fitted)
        )
        signs = np.where(marks == UNKNOWN, 0, 2.0 * marks - 1)
        return Target(guide.weights[:, tag], on_window, on_answers, signs, np.ones(len(signs)))

    informed = np.flatnonzero(guide.is_informed).tolist()
    # A plain model's sparsity is that of its scorecards.
    sparsity = None if task.settings.plain else task.settings.sparsity
    solved = sparsify(
        map(target, informed),
        AIM,
        task.settings.but(sparsity=sparsity, intercept=True),
        standardiser,
        window,
        guide.answered,
        classes=task.tags,
        automatic=automatic_size(len(task.labels) + bool(task.guesses) * GUESSES_WORTH, task.tags),
    )
    return dict(zip(informed, solved, strict=True))


def serve(task: TagTask, window: Window, guide: TagGuide, solved: dict[int, Solved]) -> Part:
    scorers: tuple[Scorer | None, ...] = tuple(
        solved[tag].halfspace if tag in solved else None for tag in range(len(guide.tags))
    )
    if task.settings.plain and any(scorers):
        scorers = tag_scorecards(task, window, Multiclass(scorers))
    some = slice(None, None, 1 + len(window.rows) // MOST_ROWS)
    guided, guesses = guide.on_window[some].astype(np.float64), guide.guesses[some]
    scores = Multiclass(scorers).scores(window.features[some]) if any(scorers) else 0 * guided
    changed = float(np.mean((scores > 0) != (guided > guide.cuts), axis=0).sum())
    scores = np.where(np.isfinite(scores), scores, 0)
    slopes, offsets = _platt(scores, expit(guided))

    # The scorers stand in for all of the guide's log odds that the guesses do not explain.
    points = np.where(guesses, guide.points[:, 1], guide.points[:, 0]) * (guesses != UNKNOWN)
    rest, own = guided - points.sum(axis=1), scores * slopes + offsets
    shares = (guesses != UNKNOWN).any(axis=1) + 1e-9  # only rows with a guess are scored so
    varying = own - np.average(own, 0, shares)
    spread = np.average(varying**2, 0, shares) + 1e-9
    reliance = (np.average(varying * rest, 0, shares) / spread).clip(0)
    bias = np.average(rest - reliance * own, 0, shares)
    return Part(guide.tags, Tagger(scorers, slopes, offsets, reliance, bias, guide.points), changed)


def join(parts: Sequence[Part]) -> Tagger:
    order = np.argsort(np.concatenate([part.tags for part in parts]), kind="stable")
    scorers = [scorer for part in parts for scorer in part.tagger.scorers]
    arrays = (
        np.concatenate([getattr(part.tagger, field.name) for part in parts], axis=-1)[..., order]
        for field in fields(Tagger)[1:]
    )
    return Tagger(tuple(scorers[place] for place in order), *arrays)


def _platt(scores: Scores, chances: Block) -> tuple[Vector, Vector]:
    """For each column, the slope and offset with the least cross-entropy, by Newton's method."""
    centre, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    x, slopes = (scores - centre) / spread, np.zeros(scores.shape[1])
    offsets = logit(chances.mean(axis=0).clip(1e-6, 1 - 1e-6))
    for _ in range(NEWTON_STEPS):
        fitted = expit(x * slopes + offsets)
        misses, curvatures = chances - fitted, fitted * (1 - fitted) + 1e-9
        total = curvatures.sum(axis=0)
        middle = np.sum(curvatures * x, axis=0) / total
        step = np.sum(misses * (x - middle), axis=0) / (
            np.sum(curvatures * (x - middle) ** 2, axis=0) + 1e-6
        )
        shift = misses.sum(axis=0) / total - step * middle
        damping = np.maximum(1, np.maximum(np.abs(step), np.abs(shift) / 2))
        slopes, offsets = slopes + step / damping, offsets + shift / damping
    slopes = np.maximum(slopes, LEAST_SLOPE) / np.where(spread > 1e-8, spread, 1)
    return slopes, offsets - slopes * centre
