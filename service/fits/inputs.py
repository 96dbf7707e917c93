"""What a fit reads from the database."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from sparseband.learner.pool import WINDOW_ROWS
from sparseband.learner.refits import queue_size
from sparseband.service.fits.audited import Sample, load_samples
from sparseband.service.guesses.columns import takes_guesses
from sparseband.service.guesses.sources import ProgramAnswers
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.labeling.state.program_votes import answers_by_program, is_guess
from sparseband.service.labeling.state.votes import Vote, load_votes, verdicts
from sparseband.service.models.records import NEWEST, ModelRow, find_model
from sparseband.service.storage.sessions import SessionRecord, load_learner_state, session_by_key

ENOUGH_SEEN = 1000
FEWEST_TAG_CHECKS = 20


@dataclass(frozen=True)
class FitInputs:
    session: SessionRecord
    labels: list[Vote]
    programs: ProgramAnswers  # those that are weighed as guesses
    audited: Sequence[Sample]
    program_labels: Sequence[Vote] = ()  # their labels in force, which are not among `labels`
    classes_met: Sequence[str] = ()  # among all those labels
    excluded: Sequence[int] = ()
    unguessed: Collection[int] = ()  # rows whose guesses are not to be learned
    quota_labels: list[Vote] | None = None
    state: bytes | None = None
    last_model: ModelRow | None = None

    @property
    def queue_size(self) -> int:
        learned = self.last_model.labels_used if self.last_model else 0
        backlog = len(self.labels) + len(self.program_labels) - learned
        return queue_size(backlog, self.session.abstained)


def read_inputs(db: sa.Connection, session_key: int) -> FitInputs:
    session = session_by_key(db, session_key)
    votes = load_votes(db, session.key)
    in_force = verdicts(vote for vote in votes if not vote.audit)
    programs = programs_to_weigh(session, in_force, votes)
    labels = [vote for vote in in_force if not (programs and is_guess(vote))]
    touched = {vote.original for vote in votes if not vote.is_abstention}
    touched |= held_among(db, session)
    question, given = session.question, {str(vote.label) for vote in in_force}
    return FitInputs(
        session=session,
        labels=labels,
        classes_met=sorted({n for label in given for n in question.names_in(label)}),
        excluded=sorted(touched - {vote.original for vote in labels}),
        quota_labels=schedule_of(db, session).quota_labels(),
        audited=load_samples(db, session, in_force),
        state=load_learner_state(db, session),
        last_model=find_model(db, session, NEWEST),
        programs=programs,
        program_labels=[vote for vote in in_force if is_guess(vote)] if programs else (),
    )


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
