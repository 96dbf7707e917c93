"""Labels from a column of the pool: those that a session starts with, and those of later rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.answers.readers import EXPORTED_LABELS, Reader, reader_of
from sparseband.service.labeling.schedules import schedule_fit, schedule_refit
from sparseband.service.labeling.state import ledger
from sparseband.service.labeling.state.ledger import ANSWERS_PER_STEP, Answer
from sparseband.service.labeling.state.votes import load_votes
from sparseband.service.pools.items import Blocks, StoredItem, fetch_batches, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.schema import versions
from sparseband.service.storage.sessions import SessionRecord, session_by_key
from sparseband.tables.batch import Batch
from sparseband.tables.names import commonest
from sparseband.wire.common import Source

_CREDITS = ("sparseband_annotator", "sparseband_source", "sparseband_purpose", "sparseband_status")


def labels_in(pool: ReadyPool, blocks: Blocks, reader: Reader) -> list[Answer]:
    groups, is_export = defaultdict(list), reader.columns == [EXPORTED_LABELS]
    unsigned = f"column {reader.columns[0]}" if len(reader.columns) == 1 else "columns of tags"
    for stored in blocks:
        cells = to_batch(pool, stored).cells
        credit = ((is_export and cells.get(name)) or [None] * len(stored) for name in _CREDITS)
        for item, label, annotator, by, purpose, status in zip(
            stored, reader.read(cells), *credit, strict=True
        ):
            if label:
                signature = str(annotator or unsigned).replace("\0", "")[:410]
                source: Source = "automated" if by == "automated" else "human"
                answer = Answer(
                    "label",
                    item.place,
                    signature,
                    source,
                    label,
                    final=status == "ruled",
                    imported=True,
                    audit=purpose == "audit",
                )
                groups[item.original if is_export else item.row].append(answer)
    # An export copies a label to all duplicates of its row, but it was given only once.
    given = (g if len({(a.label, a.annotator) for a in g}) > 1 else g[:1] for g in groups.values())
    answers = [answer for group in given for answer in group]
    labels = reader.settled([str(answer.label) for answer in answers])
    return [answer._replace(label=label) for answer, label in zip(answers, labels, strict=True)]


def import_later_labels(
    context: Context, session_key: int, pool: ReadyPool, first_row: int
) -> tuple[int, list[str]]:
    """Of the rows from `first_row` on. Returns how many there were, and any warning."""
    with context.database.read() as db:
        session = session_by_key(db, session_key)
    if (reader := reader_of(session, pool)) is None:
        return 0, []
    blocks = (
        changed
        for block in scan_items(context.database, pool, first_row)
        if (changed := _with_new_cells(context, pool, block, reader.columns))
    )
    answers = labels_in(pool, blocks, reader)
    for start in range(0, len(answers), ANSWERS_PER_STEP):
        with context.database.write_step() as db:
            before = session_by_key(db, session_key, lock=True)
            since, question = len(session.class_changes), before.question
            step = [
                answer._replace(label=question.present_label(str(answer.label), since))
                for answer in answers[start : start + ANSWERS_PER_STEP]
            ]
            _record(db, before, step)
    warning = (
        f"These values are no {session.question.noun} of {session.name!r}, so their rows are "
        f"unlabeled: {commonest(reader.odd_values)}."
    )
    return len(answers), [warning] * bool(reader.odd_values) + reader.warnings()


def _with_new_cells(
    context: Context, pool: ReadyPool, block: Sequence[StoredItem], columns: Sequence[str]
) -> list[StoredItem]:
    """A label that a new version only repeats may have been undone since, and must stay so."""

    def rows_of(batch: Batch) -> Iterable[tuple[object, ...]]:
        return zip(*(batch.cells[name] for name in columns), strict=True)

    later = sa.select(versions.c.row, versions.c.predecessor).where(
        versions.c.pool_key == pool.key,
        versions.c.row.between(block[0].row, block[-1].row),
        versions.c.change != "unrelated",
    )
    with context.database.read() as db:
        olds = dict(db.execute(later).all())
    batches = fetch_batches(context.database, pool, list(olds.values()))
    had = dict(zip(olds, (cells for batch in batches for cells in rows_of(batch)), strict=True))
    cells = rows_of(to_batch(pool, block))
    return [item for item, cell in zip(block, cells, strict=True) if cell != had.get(item.row)]


def _record(db: sa.Connection, session: SessionRecord, answers: Sequence[Answer]) -> None:
    """A file never overrules what its annotator has said here, nor a ruling that was made here."""
    votes = load_votes(db, session.key, {answer.place.original for answer in answers})
    said = {(vote.row, vote.annotator) for vote in votes if not vote.imported}
    ruled_here, ruled_in_file = (
        {vote.original for vote in votes if vote.final and vote.imported == imported}
        for imported in (False, True)
    )

    def is_final(answer: Answer) -> bool:
        """A changed cell must be able to replace the ruling that it held."""
        row = answer.place.original
        return (answer.final or row in ruled_in_file) and row not in ruled_here

    new = [a._replace(final=is_final(a)) for a in answers if (a.place.row, a.annotator) not in said]
    recorded = ledger.record(db, session, new)
    if session.id and recorded.events:
        schedule_fit(db, session, recorded.session, recorded.corrected)
        schedule_refit(db, recorded.session)
