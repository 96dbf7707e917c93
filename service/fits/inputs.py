"""What a fit reads from the database, and the same in the learner's terms."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import sqlalchemy as sa

from sparseband.learner.contract import Labels, Task
from sparseband.learner.refits import queue_size
from sparseband.model.storage import arrays_from_bytes
from sparseband.service.context import Context
from sparseband.service.fits.descriptions import describe_classes
from sparseband.service.fits.guesses import programs_to_weigh
from sparseband.service.fits.shortlists import load_shortlist
from sparseband.service.guesses.sources import PoolGuesses, ProgramAnswers, Sources
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.labeling.state.program_votes import is_guess
from sparseband.service.labeling.state.votes import Vote, load_votes, verdicts
from sparseband.service.models.records import (
    NEWEST,
    ModelRow,
    feature_space_of,
    find_model,
    load_decision,
    present_classes,
)
from sparseband.service.pools.features import StoredPool
from sparseband.service.storage.schema import learner_states
from sparseband.service.storage.sessions import (
    SessionRecord,
    learner_settings,
    session_by_key,
)


@dataclass(frozen=True)
class FitInputs:
    session: SessionRecord
    labels: list[Vote]
    classes_met: list[str]  # among those labels
    excluded: list[int]
    quota_labels: list[Vote] | None
    state: bytes | None
    last_model: ModelRow | None
    programs: ProgramAnswers = field(default_factory=dict)  # those that are weighed as guesses
    program_labels: Sequence[Vote] = ()  # their labels in force, which are not among `labels`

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
    state = sa.select(learner_states.c.content).where(learner_states.c.session_key == session.key)
    question, given = session.question, {str(vote.label) for vote in in_force}
    return FitInputs(
        session=session,
        labels=labels,
        classes_met=sorted({n for label in given for n in question.names_in(label)}),
        excluded=sorted(touched - {vote.original for vote in labels}),
        quota_labels=schedule_of(session).quota_labels(db, session),
        state=db.scalar(state),
        last_model=find_model(db, session, NEWEST),
        programs=programs,
        program_labels=[vote for vote in in_force if is_guess(vote)] if programs else (),
    )


def build_task(context: Context, inputs: FitInputs, pool: StoredPool) -> Task:
    session, last = inputs.session, inputs.last_model
    numbers = {name: number for number, name in enumerate(session.classes)}

    def as_labels(votes: list[Vote]) -> Labels:
        classes = np.array([numbers[str(vote.label)] for vote in votes], np.intp)
        return Labels(pool.numbers_of([vote.original for vote in votes]), classes)

    # What was learned under other numbers for the classes or features is no place to start from.
    continues = last is not None and (
        (present_classes(session, last), feature_space_of(session, last))
        == (session.classes, session.feature_space)
        and (last.guess_columns, last.programs) == (session.guess_columns, [*inputs.programs])
    )
    sources = Sources(session, pool.ready, inputs.programs)
    return Task(
        settings=learner_settings(session.settings),
        pool=pool,
        epoch=session.epoch,
        labels=as_labels(inputs.labels),
        excluded=pool.numbers_of(inputs.excluded),
        previous=load_decision(context, session, last.id) if last and continues else None,
        state=arrays_from_bytes(inputs.state) if inputs.state and (continues or not last) else {},
        drawn=None if inputs.quota_labels is None else as_labels(inputs.quota_labels),
        queue_size=inputs.queue_size,
        classes=len(session.classes),
        descriptions=describe_classes(context, session),
        shortlist=load_shortlist(context, session, pool),
        guesses=PoolGuesses(context, pool.ready, sources) if sources.names else None,
    )
