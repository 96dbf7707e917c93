"""Labels that a new session starts with: from a column of the pool, or from an earlier session."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.labeling.review.notes import StoredNote, load_notes
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.labeling.state.votes import load_votes
from sparseband.service.pools.items import Place, scan_items, to_batch
from sparseband.service.pools.matching import match_rows
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.sessions import find_session
from sparseband.tables.cells.answers import stated_labels
from sparseband.tables.schema import FEATURE_KINDS, Column
from sparseband.wire.common import Source, composed
from sparseband.wire.sessions import NewSession, Reuse, Seeding

EXPORTED_LABELS = "sparseband_label"
MOST_ODD_VALUES = 20


@dataclass
class Seeds:
    answers: list[Answer] = field(default_factory=list)
    odd_values: Counter[str] = field(default_factory=Counter)  # each with its number of rows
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


class _Classes:
    """Knows a class however a file spells it."""

    def __init__(self, classes: Sequence[str]) -> None:
        spellings = Counter(map(_plain, classes))
        self._exact = {composed(name): name for name in classes}
        self._loose = {_plain(name): name for name in classes if spellings[_plain(name)] == 1}

    def named(self, text: str) -> str | None:
        return self._exact.get(composed(text)) or self._loose.get(_plain(text))

    def stated_in(self, cell: object) -> tuple[str | None, str | None]:
        """The cell's class, or else its odd value; neither if it is empty."""
        if cell is not None and (label := self.named(str(cell))):
            return label, None
        stated = stated_labels(cell)
        if len(stated) == 1 and (label := self.named(stated[0])):
            return label, None
        return None, (", ".join(stated) or str(cell or "").strip())[:200].replace("\0", "") or None


def known_labels(context: Context, pool: ReadyPool, request: NewSession) -> Seeds:
    classes, seeds = _Classes(request.classes), Seeds()
    if not request.model_fields_set & {"labels_column", "labels_session"}:
        if any(column.name == EXPORTED_LABELS for column in pool.columns):
            _add_column(seeds, context, pool, EXPORTED_LABELS, classes)
        # Or the export answered another question.
        return seeds if len(seeds.answers) > seeds.odd_values.total() else Seeds()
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
    named = [column for column in pool.columns if _plain(column.name) == _plain(name)]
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
    seeds: Seeds, context: Context, pool: ReadyPool, name: str, classes: _Classes
) -> None:
    groups = defaultdict(list)
    for place, cell, annotator, source in _cells(context, pool, name):
        label, odd_value = classes.stated_in(cell)
        if label:
            answer = Answer("label", place, annotator, source, label, imported=True)
            groups[place.original if name == EXPORTED_LABELS else place.row].append(answer)
        elif odd_value:
            seeds.odd_values[odd_value] += 1
    # An export copies a label to all duplicates of its row, but it was given only once.
    for group in groups.values():
        seeds.answers += group if len({(a.label, a.annotator) for a in group}) > 1 else group[:1]


def _cells(
    context: Context, pool: ReadyPool, name: str
) -> Iterator[tuple[Place, object, str, Source]]:
    """Each row's cell of the column, and who is to be credited with it."""
    for stored in scan_items(context.database, pool):
        cells = to_batch(pool, stored).cells
        credits = cells if name == EXPORTED_LABELS else {}
        annotators = credits.get("sparseband_annotator") or [None] * len(stored)
        sources = credits.get("sparseband_source") or [None] * len(stored)
        for item, cell, annotator, by in zip(stored, cells[name], annotators, sources, strict=True):
            signature = str(annotator or f"column {name}").replace("\0", "")[:200]
            place = Place(item.item_id, item.row, item.original)
            yield place, cell, signature, "automated" if by == "automated" else "human"


def _add_session(
    seeds: Seeds, context: Context, pool: ReadyPool, session_id: str, classes: _Classes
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


def _plain(name: str) -> str | float:
    """Equal for `Spam ` and `spam`, and for `1.0` and `1`, which spreadsheets mix freely."""
    text = composed(name.strip().casefold())
    try:
        return text if text.isalpha() else float(text)
    except ValueError:
        return text
