"""The paper's step for each tag: a sparse halfspace that imitates the guide near its threshold."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from sparseband.arrays import Block, Matrix, stack
from sparseband.learner.contract import TagTask
from sparseband.learner.decision import Halfspace
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.hinge import HingeSolution
from sparseband.learner.pool import Window
from sparseband.learner.strategies.adaptive.centre import Aim, Imitation
from sparseband.learner.strategies.adaptive.solve import MOST_WEIGHTS, solve_halfspace
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.learner.tags.guide import TagGuide

# What `auto` may spend: on all tags together, and on each.
WEIGHTS_PER_ANSWER, FEWEST_IN_ALL, FEWEST_WEIGHTS = 3, 1000, 64
GUESSES_WORTH = 300  # answers
EXAMPLES, MOST_EXAMPLES, EXAMPLES_PER_WEIGHT = 20_000, 3000, 6
DEVIATION = 3.0  # logits: the error in a score that bears on its tag
NEGLIGIBLE = 0.003  # the squared error that a smaller model may add unnoticed
NEAR = 0.15  # of the rows, that count about in full
LEAST_MEMBER_SHARE = 0.02  # of the loss, for the tag's own answers


def make_sparse(
    task: TagTask, window: Window, standardiser: Standardiser, guide: TagGuide
) -> Iterator[tuple[Halfspace, HingeSolution] | None]:
    """For each of the guide's tags, unless nothing tells its rows apart. Scores are in logits."""
    sparsity = None if task.settings.plain else task.settings.sparsity  # or it is the scorecards'
    answers = len(task.labels) + bool(task.guesses) * GUESSES_WORTH
    automatic = max(FEWEST_WEIGHTS, max(FEWEST_IN_ALL, WEIGHTS_PER_ANSWER * answers) // task.tags)
    most = min(sparsity or automatic, MOST_WEIGHTS, len(standardiser.columns))
    count = max(min(EXAMPLES // task.tags, MOST_EXAMPLES), EXAMPLES_PER_WEIGHT * most)
    lots = task.settings.stream("imitate").random(len(window.rows), np.float32)
    places, is_inside = window.locate(guide.answered.rows)
    lots[places[is_inside]] = 1
    standard = standardiser.standardise(guide.answered.features)
    squares = cast(Matrix, standard * standard)
    for tag in range(len(guide.tags)):
        if not guide.is_informed[tag]:
            yield None
            continue
        examples = _imitation(window, guide, tag, lots, count)
        aim = Aim(guide.weights[:, tag], most, bool(sparsity), DEVIATION, NEGLIGIBLE, True)
        yield solve_halfspace(examples, aim, standardiser, squares)


def _imitation(window: Window, guide: TagGuide, tag: int, lots: Block, count: int) -> Imitation:
    """The answers, and rows drawn from the band around the threshold and from all above it."""
    leads = guide.on_window[:, tag] - guide.cuts[tag]
    sizes = np.abs(leads[:: 1 + len(leads) // (10 * count)])
    width = float(np.quantile(sizes, NEAR) + 1e-3 * sizes.mean() + 1e-12)
    matter = 1 / (1 + (leads.clip(None, 0) / width) ** 2)
    chances = np.minimum(matter * (count / matter.sum()), 1)
    places = np.flatnonzero(lots < chances)
    shares = matter[places] / chances[places]

    marks, foreseen = guide.marks[:, tag], guide.left_out[:, tag] - guide.cuts[tag]
    known, signs = np.flatnonzero(marks != UNKNOWN), np.where(marks == PRESENT, 1.0, -1.0)
    order = np.argsort(-(signs + np.tanh(foreseen))[known], kind="stable")
    labels = np.sort(known[order[: count // 2]])
    aims = (guide.fitted[:, tag] - guide.cuts[tag])[labels]
    is_member = signs[labels] > 0
    member_share = max(LEAST_MEMBER_SHARE * shares.sum() / max(is_member.sum(), 1), 1)
    own = np.where(is_member, member_share, 1 / (1 + (foreseen[labels].clip(None, 0) / width) ** 2))
    shares = np.append(own, shares)
    aims = np.append(aims, leads[places])
    return Imitation(
        labels,
        stack(guide.answered.features[labels], window.features[places]),
        aims,
        np.zeros(len(aims)),
        signs=np.append(signs[labels], np.where(leads[places] > 0, 1.0, -1.0)),
        shares=shares / shares.sum(),
        confidence=np.append(np.ones(len(labels)), np.tanh(np.abs(leads[places]))).clip(1e-6),
    )
