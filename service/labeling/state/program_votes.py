"""Programs' answers as guesses, and the labels that check guesses."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from sparseband.service.guesses.sources import ProgramAnswers
from sparseband.service.labeling.state.provenance import given_by
from sparseband.service.labeling.state.votes import VOTES, Vote, verdict_for
from sparseband.service.storage.schema import events, votes
from sparseband.service.storage.sessions import SessionRecord

MOST_PROGRAMS = 20  # the busiest are a source each, and the others share one
OTHER_PROGRAMS = "other programs"


def is_guess(vote: Vote) -> bool:
    """A program's label, unless it is a ruling or was given for an audit."""
    return vote.giver == "program" and vote.label is not None and not (vote.final or vote.audit)


def answers_by_program(cast: Iterable[Vote]) -> dict[str, dict[int, str]]:
    """Each program's labels by original row."""
    given: dict[str, dict[int, str]] = defaultdict(dict)
    for vote in filter(is_guess, cast):
        given[vote.annotator][vote.original] = str(vote.label)
    names = sorted(given, key=lambda name: (-len(given[name]), name))
    answers = {name: given[name] for name in sorted(names[:MOST_PROGRAMS])}
    for name in names[MOST_PROGRAMS:]:
        answers[OTHER_PROGRAMS] = given[name] | answers.get(OTHER_PROGRAMS, {})
    return answers


def answers_of(programs: Sequence[str], cast: Iterable[Vote]) -> ProgramAnswers:
    """Of just these, in this order."""
    answers = answers_by_program(cast) if programs else {}
    return {name: answers.get(name, {}) for name in programs}


def check_of(row: int, group: Sequence[Vote]) -> Vote | None:
    """The label in force, if it is a person's, an import's or a ruling."""
    verdict = verdict_for(row, group)
    return verdict if verdict and (verdict.giver != "program" or verdict.final) else None


def load_checks(db: sa.Connection, session: SessionRecord) -> list[Vote]:
    """The votes that `check_of` looks at, without a program's million."""
    weighty = VOTES.where(votes.c.label.is_not(None), ~given_by(votes, "program") | votes.c.final)
    return list(map(Vote._make, db.execute(weighty, {"session": session.key})))


def program_answered(db: sa.Connection, session: SessionRecord, after_event: int = 0) -> bool:
    """Whether a program's label has been given or taken back since."""
    later = sa.exists().where(
        events.c.session_key == session.key,
        events.c.number > after_event,
        events.c.kind != "skip",
        given_by(events, "program"),
    )
    return bool(db.scalar(sa.select(later)))
