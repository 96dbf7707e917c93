"""How far annotators agree: people among themselves, and each annotator with the people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.answers.withdrawals import count_withdrawn
from sparseband.service.labeling.state.votes import Vote, by_item, count_ties, decide, verdicts
from sparseband.service.questions.marks import UNSAID, differ, unpack
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.schema import events, votes
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.common import Source
from sparseband.wire.labeling import Agreement, AnnotatorTally

BREAK_SECONDS = 600
Opinions = Counter[tuple[str, ...]]  # the items on which people said just these things


@dataclass
class _Tally:
    labels: int = 0
    skips: int = 0
    rulings: int = 0
    compared: int = 0
    matched: int = 0
    by_a_person: bool = False


def measure_agreement(context: Context, session_id: str) -> Agreement:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        patterns = _vote_patterns(db, session)
        times = _answer_times(db, session)
        withdrawn = count_withdrawn(db, session)
    in_force: Counter[str] = Counter()
    opinions: Opinions = Counter()
    tallies: defaultdict[tuple[str, Source], _Tally] = defaultdict(_Tally)
    ties, question = 0, session.question
    for group, rows in patterns:
        for verdict in verdicts(group):
            in_force.update(dict.fromkeys(question.names_in(str(verdict.label)), rows))
        ties += rows * count_ties(group)
        for cast in by_item(group).values():
            # A ruling is given with the other votes in view, so it is no independent opinion.
            people = [v for v in cast if v.by_a_person and v.label is not None and not v.final]
            opinions[tuple(sorted(str(vote.label) for vote in people))] += rows
            _add_item(tallies, cast, people, rows)
    by_tag = _by_tag(question, opinions) if isinstance(question, TagQuestion) else {}
    return Agreement(
        classes={name: in_force[name] for name in session.classes},
        ties=ties,
        alpha=_alpha(by_tag.values() or [opinions]),
        tag_alphas={name: _alpha([own]) for name, own in by_tag.items()},
        annotators=[_show(*who, tallies[who], times[who[0]]) for who in sorted(tallies)],
        withdrawn=withdrawn,
    )


def _vote_patterns(db: sa.Connection, session: SessionRecord) -> list[tuple[list[Vote], int]]:
    """Each way in which rows were voted on, with their number. A million rows have few ways."""
    v = votes.c
    order_of_rulings = sa.case((v.final, v.event), else_=0)
    alike = (
        v.row - v.original,
        v.annotator,
        v.label,
        v.source,
        v.final,
        v.imported,
        order_of_rulings,
    )
    query = sa.select(v.original, *alike).where(v.session_key == session.key).order_by(v.original)
    found = db.execute(query.execution_options(yield_per=10_000))
    counts = Counter(
        tuple(vote[1:] for vote in group) for _, group in groupby(found, itemgetter(0))
    )

    def as_vote(alike: tuple[Any, ...]) -> Vote:
        row, name, label, source, final, imported, event = alike
        return Vote(0, row, name, "", label, source, final, False, event, imported)

    return [([*map(as_vote, pattern)], rows) for pattern, rows in counts.items()]


def _answer_times(db: sa.Connection, session: SessionRecord) -> defaultdict[str, list[float]]:
    """When each annotator answered, the oldest first. A batch counts once."""
    answers = sa.select(events.c.annotator, events.c.at).where(
        events.c.session_key == session.key,
        events.c.kind.in_(["label", "correction", "skip"]),
        ~events.c.imported,
        events.c.restored_by.is_(None),
    )
    times = defaultdict(list)
    for annotator, at in db.execute(answers.distinct().order_by(events.c.at)):
        times[annotator].append(at)
    return times


def _add_item(
    tallies: defaultdict[tuple[str, Source], _Tally],
    cast: Sequence[Vote],
    people: Sequence[Vote],
    rows: int,
) -> None:
    for vote in cast:
        tally = tallies[vote.annotator, vote.source]
        tally.by_a_person |= vote.by_a_person
        if vote.final:
            tally.rulings += rows
        elif vote.label is None:
            tally.skips += rows
        else:
            tally.labels += rows
            if theirs := decide([other for other in people if other.annotator != vote.annotator]):
                tally.compared += rows
                tally.matched += rows * (not differ([str(theirs.label), vote.label]))


def _show(name: str, source: Source, tally: _Tally, times: Sequence[float]) -> AnnotatorTally:
    gaps = np.diff(times)
    gaps = gaps[gaps < BREAK_SECONDS]
    return AnnotatorTally(
        annotator=name,
        source=source,
        **vars(tally),
        agreement=tally.matched / tally.compared if tally.compared else None,
        seconds_per_answer=float(np.median(gaps)) if len(gaps) and tally.by_a_person else None,
        last_answer_at=times[-1] if times else None,
    )


def _by_tag(question: TagQuestion, opinions: Opinions) -> dict[str, Opinions]:
    by_tag = {name: Opinions() for name in question.slots}
    for labels, items in opinions.items():
        answers = [unpack(label, question.width) for label in labels]
        for name, slot in question.slots.items() if len(labels) > 1 else ():
            by_tag[name][tuple(said[slot] for said in answers if said[slot] != UNSAID)] += items
    return by_tag


def _alpha(matters: Iterable[Opinions]) -> float | None:
    """Krippendorff's alpha for nominal data: one less the disagreement seen over that expected.

    Each tag is a matter of its own. It is undefined until items with several votes differ.
    """
    observed = expected = 0.0
    for opinions in matters:
        of_class: Counter[str] = Counter()
        for labels, items in opinions.items():
            if len(labels) > 1:
                counts = Counter(labels)
                of_class.update({name: items * count for name, count in counts.items()})
                observed += items * _disagreement(counts)
        expected += _disagreement(of_class)
    return 1 - observed / expected if expected else None


def _disagreement(counts: Counter[str]) -> float:
    """The ordered pairs of unequal labels, over the partners that each label has."""
    total = counts.total()
    return (total**2 - sum(count**2 for count in counts.values())) / (total - 1)
