"""How good each source of guesses is, and how many errors are left."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices
from sparseband.model.guesses import NO_GUESS, first_guess
from sparseband.service.cleaning.review import state_of
from sparseband.service.cleaning.sample import Sample, find_sample
from sparseband.service.cleaning.tallies import Tally
from sparseband.service.context import Context
from sparseband.service.guesses.ranking import Order, find_ranking, load_order
from sparseband.service.guesses.sources import Sources
from sparseband.service.labeling.candidates.suspects import unchecked_in
from sparseband.service.labeling.state.program_votes import (
    answers_by_program,
    check_of,
    load_checks,
)
from sparseband.service.labeling.state.votes import by_original, load_votes
from sparseband.service.pools.items import block_rows, fetch_rows
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.audits import Range
from sparseband.wire.guesses import ErrorsLeft, GuessConfusion, GuessReport, GuessSource

MOST_CONFUSIONS = 10
NEXT_CHECKS = 100


@dataclass(frozen=True)
class _Checks:
    """The entries of an order that people have labeled."""

    places: Indices
    labels: Indices
    events: Indices


def report(context: Context, session_id: str) -> GuessReport:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        pool, ranking = ready_pool(context, db, session.pool_key), find_ranking(db, session)
        shown = GuessReport(**dict(state_of(db, session, ranking)))
        if ranking is None or not ranking.sources:
            return shown
        order = load_order(context, db, session, ranking)
        checks, sample = _load_checks(db, session, order), find_sample(db, session)
        upcoming = [row.original for row in islice(unchecked_in(db, session, order), NEXT_CHECKS)]
        rows = order.rows[checks.places].tolist() + (sample.rows if sample else [])
        step = block_rows(pool)
        blocks = [fetch_rows(db, pool.key, rows[n : n + step]) for n in range(0, len(rows), step)]
        originals = {item.original for block in blocks for item in block}
        answers = answers_by_program(load_votes(db, session.key, originals))
    tallies, columns = [Tally(**tally) for tally in ranking.sources], len(session.guess_columns)
    sources = Sources(session, pool, {t.name: answers.get(t.name, {}) for t in tallies[columns:]})
    guesses = np.concatenate([np.empty((0, len(tallies)), np.intp), *map(sources.of_items, blocks)])
    checked, drawn = np.split(guesses, [len(checks.places)])
    shown.sources = [
        _source(session, tally, n < columns, checked[:, n], checks.labels, drawn[:, n], sample)
        for n, tally in enumerate(tallies)
    ]
    shown.errors = _errors(order, checks, upcoming if ranking.basis.scored else None)
    if sample:
        shown.audit_id, shown.audit_answers = sample.audit_id, len(sample.rows)
        shown.errors.measured = _measured_errors(order, checks, sample, first_guess(drawn))
    return shown


def _load_checks(db: sa.Connection, session: SessionRecord, order: Order) -> _Checks:
    groups = by_original(load_checks(db, session))
    numbers = {name: number for number, name in enumerate(session.classes)}
    found = [
        (place, numbers[str(check.label)], check.event)
        for place in np.flatnonzero(np.isin(order.originals, list(groups))).tolist()
        if (check := check_of(int(order.rows[place]), groups[int(order.originals[place])]))
    ]
    return _Checks(*np.array(found, np.intp).reshape(-1, 3).T)


def _source(
    session: SessionRecord,
    tally: Tally,
    is_column: bool,
    checked: Indices,
    labels: Indices,
    drawn: Indices,
    sample: Sample | None,
) -> GuessSource:
    rows, made = sum(tally.guesses), checked != NO_GUESS
    wrong = made & (checked != labels)
    found = Counter(zip(checked[wrong].tolist(), labels[wrong].tolist(), strict=True))
    expected = {(guess, label): count for guess, label, count in tally.confusions}
    pairs = sorted(found.keys() | expected, key=lambda p: (-max(found[p], expected.get(p, 0)), p))
    confusions = [
        GuessConfusion(
            guess=session.classes[guess],
            label=session.classes[label],
            found=found[guess, label],
            estimate=expected[guess, label] / tally.guesses[guess]
            if (guess, label) in expected
            else None,
            measured=sample
            and sample.share(sample.labels == label, drawn == guess, tally.guesses[guess]),
        )
        for guess, label in pairs[:MOST_CONFUSIONS]
    ]
    return GuessSource(
        name=tally.name,
        kind="column" if is_column else "program",
        guesses=rows,
        odd=tally.odd,
        odd_values=tally.odd_values,
        checked=int(made.sum()),
        wrong=found.total(),
        estimate=tally.right / rows if tally.right is not None and rows else None,
        measured=sample and sample.share(drawn == sample.labels, drawn != NO_GUESS, rows),
        confusions=confusions,
    )


def _errors(order: Order, checks: _Checks, upcoming: Sequence[int] | None) -> ErrorsLeft:
    """`upcoming` are the original rows of the next checks; None if no model has ranked them."""
    chances = order.chances.astype(np.float64)
    chances[checks.places] = 0
    return ErrorsLeft(
        unchecked=len(chances) - len(checks.places),
        found=int((order.guesses[checks.places] != checks.labels).sum()),
        estimate=None if upcoming is None else chances.sum(),
        measured=None,
        next_hundred=None
        if upcoming is None
        else chances[np.isin(order.originals, upcoming)].sum(),
    )


def _measured_errors(order: Order, checks: _Checks, sample: Sample, drawn: Indices) -> Range | None:
    """The errors among the rows that were unchecked when it was drawn, less those found since."""
    earlier = checks.events <= sample.last_event
    was_open = (drawn != NO_GUESS) & ~np.isin(sample.rows, order.rows[checks.places[earlier]])
    then, now = len(order.rows) - int(earlier.sum()), len(order.rows) - len(checks.places)
    if (wrong := sample.share(drawn != sample.labels, was_open, then)) is None:
        return None
    found = int((order.guesses[checks.places] != checks.labels)[~earlier].sum())
    return Range(**{end: min(max(then * part - found, 0), now) for end, part in wrong})
