"""Labels from a column of the pool: those that a session starts with, and those of later rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.schedules import schedule_fit, schedule_refit
from sparseband.service.labeling.state import ledger
from sparseband.service.labeling.state.ledger import ANSWERS_PER_STEP, Answer
from sparseband.service.labeling.state.votes import load_votes
from sparseband.service.pools.items import StoredItem, fetch_batches, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.schema import versions
from sparseband.service.storage.sessions import SessionRecord, session_by_key
from sparseband.tables.cells.classes import Classes
from sparseband.wire.common import Source

EXPORTED_LABELS = "sparseband_label"
_CREDITS = ("sparseband_annotator", "sparseband_source", "sparseband_purpose")


def labels_in(
    pool: ReadyPool, blocks: Iterable[Sequence[StoredItem]], column: str, classes: Classes
) -> tuple[list[Answer], Counter[str]]:
    """The answers, and the values that are no class with their numbers of rows."""
    groups, odd_values = defaultdict(list), Counter[str]()
    for stored in blocks:
        cells = to_batch(pool, stored).cells
        credits = cells if column == EXPORTED_LABELS else {}
        credit = (credits.get(name) or [None] * len(stored) for name in _CREDITS)
        for item, cell, annotator, by, purpose in zip(stored, cells[column], *credit, strict=True):
            label, odd_value = classes.stated_in(cell)
            if label:
                signature = str(annotator or f"column {column}").replace("\0", "")[:410]
                source: Source = "automated" if by == "automated" else "human"
                answer = Answer(
                    "label",
                    item.place,
                    signature,
                    source,
                    label,
                    imported=True,
                    audit=purpose == "audit",
                )
                groups[item.original if column == EXPORTED_LABELS else item.row].append(answer)
            elif odd_value:
                odd_values[odd_value] += 1
    # An export copies a label to all duplicates of its row, but it was given only once.
    given = (g if len({(a.label, a.annotator) for a in g}) > 1 else g[:1] for g in groups.values())
    return [answer for group in given for answer in group], odd_values


def import_later_labels(
    context: Context, session_key: int, pool: ReadyPool, first_row: int
) -> tuple[int, list[str]]:
    """Of the rows from `first_row` on. Returns how many there were, and any warning."""
    with context.database.read() as db:
        session = session_by_key(db, session_key)
    if not any(column.name == session.labels_column for column in pool.columns):
        return 0, []
    column = str(session.labels_column)
    former = {
        change["name"]: session.class_named(change["name"]) for change in session.class_changes
    }
    blocks = (
        changed
        for block in scan_items(context.database, pool, first_row)
        if (changed := _with_new_cells(context, pool, block, column))
    )
    answers, odd_values = labels_in(pool, blocks, column, Classes(session.classes, former))
    for start in range(0, len(answers), ANSWERS_PER_STEP):
        with context.database.write_step() as db:
            before = session_by_key(db, session_key, lock=True)
            _record(db, before, answers[start : start + ANSWERS_PER_STEP])
    values = ", ".join(f"{value!r} ({rows:,})" for value, rows in odd_values.most_common(5))
    warning = (
        f"These values are no class of {session.name!r}, so their rows are unlabeled: {values}."
    )
    return len(answers), [warning] if odd_values else []


def _with_new_cells(
    context: Context, pool: ReadyPool, block: Sequence[StoredItem], column: str
) -> list[StoredItem]:
    """A label that a new version only repeats may have been undone since, and must stay so."""
    later = sa.select(versions.c.row, versions.c.predecessor).where(
        versions.c.pool_key == pool.key,
        versions.c.row.between(block[0].row, block[-1].row),
        versions.c.change != "unrelated",
    )
    with context.database.read() as db:
        olds = dict(db.execute(later).all())
    batches = fetch_batches(context.database, pool, list(olds.values()))
    had = dict(zip(olds, (cell for batch in batches for cell in batch.cells[column]), strict=True))
    cells = to_batch(pool, block).cells[column]
    return [item for item, cell in zip(block, cells, strict=True) if cell != had.get(item.row)]


def _record(db: sa.Connection, session: SessionRecord, answers: Sequence[Answer]) -> None:
    """A file never overrules what its annotator has said here."""
    votes = load_votes(db, session.key, {answer.place.original for answer in answers})
    said = {(vote.row, vote.annotator) for vote in votes if not vote.imported}
    recorded = ledger.record(
        db, session, [a for a in answers if (a.place.row, a.annotator) not in said]
    )
    if session.id and recorded.events:
        schedule_fit(db, session, recorded.session, recorded.corrected)
        schedule_refit(db, recorded.session)
