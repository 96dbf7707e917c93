"""Labels that a new session starts with: from a column of the pool, or from an earlier session."""

from collections import Counter
from dataclasses import dataclass, field

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.labeling.answers.imports import EXPORTED_LABELS, labels_in
from sparseband.service.labeling.review.notes import StoredNote, load_notes
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.labeling.state.votes import load_votes
from sparseband.service.pools.identity import match_rows
from sparseband.service.pools.items import scan_items
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.sessions import find_session
from sparseband.tables.cells.classes import Classes
from sparseband.tables.names import NameIndex, name_key
from sparseband.tables.schema import FEATURE_KINDS, Column
from sparseband.wire.common import NONE_OF_THESE
from sparseband.wire.sessions import NewSession, Reuse, Seeding

MOST_ODD_VALUES = 20


@dataclass
class Seeds:
    answers: list[Answer] = field(default_factory=list)
    odd_values: Counter[str] = field(default_factory=Counter)  # each with its number of rows
    column: str | None = None
    reuse: Reuse | None = None
    notes: list[StoredNote] = field(default_factory=list)

    def audited_rows(self) -> list[int]:
        """The distinct rows whose labels all come from an audit."""
        trained_on = {answer.place.original for answer in self.answers if not answer.audit}
        return sorted({answer.place.original for answer in self.answers} - trained_on)

    def report(self) -> Seeding | None:
        if not (self.answers or self.reuse):
            return None
        return Seeding(
            labeled=len({answer.place for answer in self.answers}),
            reuse=self.reuse,
            unlabeled=self.odd_values.total(),
            odd_values=dict(self.odd_values.most_common(MOST_ODD_VALUES)),
        )


def known_labels(context: Context, pool: ReadyPool, request: NewSession, takes_none: bool) -> Seeds:
    unlisted = takes_none and Classes(request.classes).named(NONE_OF_THESE) is None
    classes, seeds = Classes(request.classes + [NONE_OF_THESE] * unlisted), Seeds()
    if not request.model_fields_set & {"labels_column", "labels_session"}:
        are_guesses = NameIndex(request.guess_columns).get(EXPORTED_LABELS)
        if not are_guesses and any(column.name == EXPORTED_LABELS for column in pool.columns):
            _add_column(seeds, context, pool, EXPORTED_LABELS, classes)
        # Or the export answered another question.
        return (
            seeds
            if len(seeds.answers) > seeds.odd_values.total() or not seeds.odd_values
            else Seeds()
        )
    if request.labels_column is not None:
        _add_column(seeds, context, pool, _answer_column(pool, request.labels_column).name, classes)
    if request.labels_session is not None:
        _add_session(seeds, context, pool, request.labels_session, classes)
    if seeds.odd_values and not seeds.answers:
        values = ", ".join(f"{value!r} ({n:,})" for value, n in seeds.odd_values.most_common(5))
        raise InputError(
            f"None of the known labels is one of the classes. The commonest are {values}. "
            "Name the classes as the labels have them."
        )
    return seeds


def _answer_column(pool: ReadyPool, name: str) -> Column:
    named = [column for column in pool.columns if name_key(column.name) == name_key(name)]
    if not named:
        answers = ", ".join(repr(column.name) for column in pool.columns if column.kind == "answer")
        raise InputError(
            f"The pool has no column {name!r}. Columns of answers: {answers or 'none'}."
        )
    if named[0].kind in FEATURE_KINDS or named[0].kind == "id":
        raise InputError(
            f"The column {name!r} was imported as {named[0].kind}, so it would give the answer "
            f'away. Upload the file again with columns={{"{named[0].name}": "answer"}}.'
        )
    return named[0]


def _add_column(
    seeds: Seeds, context: Context, pool: ReadyPool, name: str, classes: Classes
) -> None:
    blocks = scan_items(context.database, pool, in_file_order=True)
    seeds.column = name
    seeds.answers, seeds.odd_values = labels_in(pool, blocks, name, classes)


def _add_session(
    seeds: Seeds, context: Context, pool: ReadyPool, session_id: str, classes: Classes
) -> None:
    with context.database.read() as db:
        earlier = find_session(db, session_id)
        its_pool = ready_pool(context, db, earlier.pool_key)
        votes = [vote for vote in load_votes(db, earlier.key) if vote.label is not None]
        notes = load_notes(db, earlier)
    rows = {vote.row for vote in votes}
    matches = match_rows(context.database, its_pool, pool, rows | notes.keys())
    matched, changed = len(rows & matches.places.keys()), len(rows & matches.changed)
    if rows and not matched:
        raise InputError(
            f"None of the {len(rows):,} rows labeled in {earlier.name!r} is in this file with the "
            "same content. If a column differs that the labels do not depend on, ignore it."
        )
    odd, held_out = set(), set()
    in_column = {answer.place for answer in seeds.answers}
    for vote in sorted(votes, key=lambda vote: vote.event):
        if (place := matches.places.get(vote.row)) is None:
            continue
        if vote.imported and place in in_column:  # the file may have been corrected since
            continue
        if label := classes.named(str(vote.label)):
            signed = (vote.annotator, vote.source, label, vote.final, vote.imported, vote.audit)
            seeds.answers.append(Answer("correction", place, *signed))
            held_out |= {place} if vote.audit else set()
        else:
            odd.add((place, str(vote.label)))
    seeds.odd_values.update(label for _, label in odd)
    seeds.notes = [
        note._replace(row=place.row, item_id=place.item_id)
        for row, place in matches.places.items()
        for note in notes.get(row, ())
    ]
    seeds.reuse = Reuse(
        session_id=earlier.id,
        matched=matched,
        changed=changed,
        not_found=len(rows) - matched - changed,
        held_out=len(held_out),
    )
