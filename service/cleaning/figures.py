"""How good each source of guesses is, and how many errors are left."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.model.guesses import NO_GUESS
from sparseband.service.cleaning.checkers import checker_for
from sparseband.service.cleaning.review import state_of
from sparseband.service.cleaning.sample import Sample, find_sample
from sparseband.service.cleaning.tallies import Tally
from sparseband.service.context import Context
from sparseband.service.guesses.ranking import Order, find_ranking, load_order
from sparseband.service.guesses.sources import first_guesses
from sparseband.service.labeling.candidates.suspects import unchecked_in
from sparseband.service.labeling.state.program_votes import answers_of, check_of, load_checks
from sparseband.service.labeling.state.votes import by_original, load_votes
from sparseband.service.pools.items import block_rows, fetch_rows, to_batch
from sparseband.service.pools.records import viewing
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.audits import Range
from sparseband.wire.guesses import ErrorsLeft, GuessConfusion, GuessReport, GuessSource

MOST_CONFUSIONS = 10
NEXT_CHECKS = 100

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class _Known:
    """Rows whose class is known: those that people have checked, and then an audit's draws."""

    rows: Indices
    labels: list[str]
    events: Indices  # of the checks
    sample: Sample | None

    @property
    def checked(self) -> Mask:
        return np.arange(len(self.rows)) < len(self.events)

    def measure(self, hits: Mask, among: Mask, rows: int) -> Range | None:
        """The share of hits in a group of so many rows.

        Those that were checked before the audit are counted, and it stands for the others. The
        checks since then are no random ones, so they only set hard bounds.
        """
        if self.sample is None or not rows:
            return None
        checks, draws = slice(len(self.events)), slice(len(self.events), None)
        earlier = among[checks] & (self.events <= self.sample.last_event)
        was_open = among[draws] & ~np.isin(self.rows[draws], self.rows[checks][earlier])
        others, counted = max(rows - int(earlier.sum()), 0), int((earlier & hits[checks]).sum())
        share = self.sample.share(hits[draws], was_open, others)
        if share is None and others:
            return None
        least, most = (among & hits)[checks].sum(), rows - (among & ~hits)[checks].sum()
        ends = share or Range(value=0, low=0, high=0)
        return Range(**{end: np.clip(counted + others * p, least, most) / rows for end, p in ends})


def report(context: Context, session_id: str) -> GuessReport:
    with viewing(context, session_id) as (db, session, pool):
        ranking = find_ranking(db, session)
        shown = GuessReport(**dict(state_of(db, session, ranking)))
        if ranking is None or not ranking.sources:
            return shown
        order = load_order(context, db, session, ranking)
        known = _load_known(db, session, order)
        upcoming = [row.original for row in islice(unchecked_in(db, session, order), NEXT_CHECKS)]
        rows, step = known.rows.tolist(), block_rows(pool)
        blocks = [fetch_rows(db, pool.key, rows[n : n + step]) for n in range(0, len(rows), step)]
        votes = load_votes(db, session.key, {item.original for block in blocks for item in block})
    tallies, columns = [Tally(**tally) for tally in ranking.sources], len(session.guess_columns)
    checker = checker_for(session, pool, answers_of([t.name for t in tallies[columns:]], votes))
    guesses, labels = np.empty((len(rows), len(tallies)), np.intp), np.empty(len(rows), np.intp)
    for number, block in enumerate(blocks):
        part = slice(number * step, (number + 1) * step)
        said = checker.sources.of_items(block, to_batch(pool, block))
        given = session.question.as_array(known.labels[part])
        guesses[part], labels[part] = checker.against(said, given)
    classes = session.classes if checker.has_confusions else []
    shown.sources = [
        _source(classes, tally, place < columns, guesses[:, place], labels, known)
        for place, tally in enumerate(tallies)
    ]
    ranked = upcoming if ranking.basis.scored else None
    shown.errors = _errors(order, first_guesses(guesses), labels, known, ranked)
    if known.sample:
        shown.audit_id, shown.audit_answers = known.sample.audit_id, len(known.sample.rows)
        shown.audit_rows_changed = known.sample.changed_rows
    return shown


def _load_known(db: sa.Connection, session: SessionRecord, order: Order) -> _Known:
    groups, sample = by_original(load_checks(db, session)), find_sample(db, session)
    voted = order.take(np.isin(order.originals, list(groups)))
    checks = [
        (row, check)
        for row, original in zip(voted.rows.tolist(), voted.originals.tolist(), strict=True)
        if (check := check_of(row, groups[original]))
    ]
    rows, events = np.array([(row, check.event) for row, check in checks], np.intp).reshape(-1, 2).T
    said = [str(check.label) for _, check in checks]
    if sample:
        rows, said = np.append(rows, sample.rows), said + sample.labels
    return _Known(rows, said, events, sample)


def _source(
    classes: list[str],
    tally: Tally,
    is_column: bool,
    guesses: Indices,
    labels: Indices,
    known: _Known,
) -> GuessSource:
    """Without `classes`, no confusion is named."""
    rows, made, right = sum(tally.guesses), guesses != NO_GUESS, guesses == labels
    wrong = known.checked & made & ~right
    found = Counter(zip(guesses[wrong].tolist(), labels[wrong].tolist(), strict=True))
    expected = {(guess, label): count for guess, label, count in tally.confusions}
    pairs = sorted(found.keys() | expected, key=lambda p: (-max(found[p], expected.get(p, 0)), p))
    shares = {pair: count / tally.guesses[pair[0]] for pair, count in expected.items()}
    confusions = [
        GuessConfusion(
            guess=classes[guess],
            label=classes[label],
            found=found[guess, label],
            estimate=shares.get((guess, label)),
            measured=known.measure(labels == label, guesses == guess, tally.guesses[guess]),
        )
        for guess, label in pairs[: MOST_CONFUSIONS if classes else 0]
    ]
    return GuessSource(
        name=tally.name,
        kind="column" if is_column else "program",
        guesses=rows,
        odd=tally.odd,
        odd_values=tally.odd_values,
        checked=int((known.checked & made).sum()),
        wrong=found.total(),
        estimate=tally.right / rows if tally.right is not None and rows else None,
        measured=known.measure(right, made, rows),
        confusions=confusions,
    )


def _errors(
    order: Order, guesses: Indices, labels: Indices, known: _Known, upcoming: Sequence[int] | None
) -> ErrorsLeft:
    """`upcoming` are the original rows of the next checks; None if no model has ranked them."""
    rows, made = len(order.rows), guesses != NO_GUESS
    wrong = made & (guesses != labels)
    found, share = int((wrong & known.checked).sum()), known.measure(wrong, made, rows)
    left = order.take(~np.isin(order.rows, known.rows[known.checked]))
    chances = left.chances.astype(np.float64)
    return ErrorsLeft(
        unchecked=len(chances),
        found=found,
        estimate=None if upcoming is None else chances.sum(),
        measured=share and Range(**{end: round(rows * part - found, 6) for end, part in share}),
        next_hundred=None if upcoming is None else chances[np.isin(left.originals, upcoming)].sum(),
    )
