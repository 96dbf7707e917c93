"""Guesses on their way into a fit, and what is kept of how the fit weighed them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sparseband.learner.contract import Fit, Task
from sparseband.learner.pool import WINDOW_ROWS
from sparseband.model.guesses import Weighing
from sparseband.service.guesses.columns import columns_of, takes_guesses
from sparseband.service.guesses.sources import ProgramAnswers
from sparseband.service.labeling.state.program_votes import answers_by_program, is_guess
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.pools.features import StoredPool
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.models import Doubt

ENOUGH_SEEN = 1000
FEWEST_TAG_CHECKS = 20
MOST_EXAMINED = 2000  # of programs' answers, the newest. Review ranks them all


def programs_to_weigh(
    session: SessionRecord, labels: Sequence[Vote], cast: Sequence[Vote]
) -> ProgramAnswers:
    """None until people label too: only their labels can tell how far to trust a program.

    Labels from before it began, such as a few seeds, are no check on it. Where a session finds, a
    program is a screener, whose decisions count as read.
    """
    began = min((vote.event for vote in cast if is_guess(vote)), default=math.inf)
    checks = sum(vote.event > began and not is_guess(vote) for vote in labels)
    if session.finds or not takes_guesses(session.settings) or not checks:
        return {}
    # Every label is learned, but only the guesses in a window. Most of a large pool's are not.
    answers, seen = sum(map(is_guess, labels)), WINDOW_ROWS / max(session.distinct_rows, 1)
    is_enough = seen >= 0.5 or answers * seen >= ENOUGH_SEEN
    if session.tags:  # a few hundred answers teach far more as labels than as guesses
        many = min(ENOUGH_SEEN, session.distinct_rows / 2)
        is_enough = answers * min(seen, 1) >= many and checks >= FEWEST_TAG_CHECKS
    return answers_by_program(cast) if is_enough else {}


def weighing_record(
    session: SessionRecord, programs: ProgramAnswers, fit: Fit
) -> dict[str, Any] | None:
    """For `models.guesses`. The programs' names stay out of the model's file."""
    if not (session.guess_columns or programs):
        return None
    weighing = fit.trust and Weighing(columns_of(session), len(programs), fit.trust).to_document()
    return {"columns": session.guess_columns, "programs": list(programs), "weighing": weighing}


def doubted_answers(
    task: Task, fit: Fit, pool: StoredPool, answers: Sequence[Vote], classes: list[str]
) -> list[Doubt]:
    """Of the programs' labels that are in force, those that are likelier wrong than right."""
    if not (answers and task.guesses and fit.calibration):
        return []
    answers = answers[-MOST_EXAMINED:]
    rows = pool.numbers_of([vote.original for vote in answers])
    own = fit.calibration.probabilities(fit.decision.scores(pool.take(rows)))
    given = [classes.index(str(vote.label)) for vote in answers]
    weighed = fit.trust.probabilities(own, task.guesses.of(rows)) if fit.trust else own
    wrong = 1 - weighed[np.arange(len(rows)), given]
    return [
        Doubt(item_id=vote.item_id, label=str(vote.label), chance_wrong=chance)
        for vote, chance in zip(answers, wrong.tolist(), strict=True)
        if chance > 0.5
    ]
