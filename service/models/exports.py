"""Streaming a whole pool with its labels and a model's predictions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sparseband.model.predictions import PREDICTION, PROBABILITY, SCORE, Predictor, is_prediction
from sparseband.service.access.people import load_names
from sparseband.service.context import Context
from sparseband.service.labeling.review.notes import StoredNote, load_notes
from sparseband.service.labeling.state.votes import (
    Vote,
    by_original,
    for_training,
    free_seats,
    is_tie,
    label_in_force,
    load_votes,
    verdict_for,
)
from sparseband.service.models.best_labels import best_labels_of
from sparseband.service.models.live import Served
from sparseband.service.models.records import find_model, open_model, rule_of
from sparseband.service.pools.duplicates import split_originals
from sparseband.service.pools.items import Blocks, StoredItem, scan_items, to_batch
from sparseband.service.pools.records import viewing
from sparseband.service.questions.question import Question
from sparseband.service.questions.tags import TagQuestion
from sparseband.tables.batch import Batch
from sparseband.tables.references.roles import STUDY
from sparseband.tables.schema import Cell, Column, as_lists
from sparseband.tables.writing import write_table
from sparseband.wire.models import ExportRequest

_LABEL_COLUMNS = [
    Column(name="sparseband_label", kind="text"),
    Column(name="sparseband_annotator", kind="text"),
    Column(name="sparseband_source", kind="text"),
    Column(name="sparseband_purpose", kind="text"),
    Column(name="sparseband_origin", kind="text"),
    Column(name="sparseband_status", kind="text"),
]
_UNKNOWN = Column(name="sparseband_unknown", kind="text")
_STUDY = Column(name=STUDY, kind="text")
_NOTES = Column(name="sparseband_notes", kind="text")


def export(context: Context, session_id: str, request: ExportRequest) -> Iterator[bytes]:
    """The labels and the model are those of the moment of the call, however long it streams."""

    with viewing(context, session_id) as (db, session, pool):
        summary = find_model(db, session, request.model_id)
        votes = load_votes(db, session.key)
        notes = load_notes(db, session)
        people = load_names(db, session)
        split = split_originals(db, pool)
    groups = by_original(votes)
    wanted = request.label and session.question.named(request.label)
    rule = rule_of(request)
    predictor = Predictor(open_model(context, session, summary), rule) if summary else None
    predicted = predictor.columns if predictor else [PREDICTION, SCORE]
    question, label_columns = session.question, _LABEL_COLUMNS
    if isinstance(question, TagQuestion):  # an import knows its tags by their columns
        each = (Column(name=PROBABILITY + tag, kind="number") for tag in question.names)
        predicted = [*predicted, *(column for column in each if column not in predicted)]
        label_columns = [as_lists(_LABEL_COLUMNS[0]), as_lists(_UNKNOWN), *_LABEL_COLUMNS[1:]]
    # A model that an earlier release stored exports just as it did, until the next fit.
    is_new_model = predictor is not None and predictor.model.featurizer.discreet
    best = best_labels_of(context, Served(session, summary), votes, groups)
    answers = label_columns + [_NOTES] * bool(notes) + [_STUDY] * bool(split)
    answers += best.columns if best else []
    ours = {column.name for column in answers}
    theirs = [c for c in pool.columns if c.name not in ours and not is_prediction(c.name)]
    names = {column.name for column in theirs}

    def batches() -> Iterator[Batch]:
        blocks: Blocks = scan_items(context.database, pool, in_file_order=True)
        for stored in _of_class(question, wanted, blocks, groups) if wanted else blocks:
            batch = to_batch(pool, stored)
            cells = {name: cells for name, cells in batch.cells.items() if name in names}
            cells |= _labels(question, stored, groups, people)
            cells["sparseband_status"] = [
                _status(item.row, groups.get(item.original, ()), session.seats) for item in stored
            ]
            if notes:
                cells[_NOTES.name] = _notes(stored, notes, people, batch.cells.get(_NOTES.name))
            if split:
                earlier = zip(stored, batch.cells.get(STUDY) or [None] * len(batch), strict=True)
                cells[STUDY] = [
                    f"{session_id}/{item.original}" if item.original in split else kept
                    for item, kept in earlier
                ]
            cells |= {column.name: [None] * len(batch) for column in predicted}
            if predictor:
                predictions = predictor.cells(batch)
                cells |= (
                    _where_undecided(predictions, cells["sparseband_label"])
                    if session.finds and is_new_model
                    else predictions
                )
            if best:
                cells |= best.cells(stored, batch, cells)
            vectors = {name: matrix for name, matrix in batch.vectors.items() if name in names}
            yield Batch(batch.ids, cells, vectors)

    return write_table(request.format, theirs + answers + predicted, batches())


def _of_class(
    question: Question, name: str, blocks: Blocks, groups: Mapping[int, Sequence[Vote]]
) -> Iterator[list[StoredItem]]:
    """The rows with this label in force, and of duplicates only the first."""
    written = set()
    for block in blocks:
        chosen = []
        for item in block:
            group = () if item.original in written else groups.get(item.original, ())
            if (label := label_in_force(item.row, group)) and name in question.names_in(label):
                written.add(item.original)
                chosen.append(item)
        if chosen:
            yield chosen


def _status(row: int, group: Sequence[Vote], seats: int) -> str | None:
    if (verdict := verdict_for(row, group)) and not is_tie(verdict.label):
        return "ruled" if verdict.final else "pending" if free_seats(group, seats) else "voted"
    if any(vote.label is not None for vote in group):
        return "tied"
    return None if all(vote.is_abstention for vote in group) else "skipped"


def _where_undecided(
    predictions: Mapping[str, Sequence[Cell]], labels: Sequence[Cell]
) -> dict[str, Sequence[Cell]]:
    """A screener's decision is the last word on its row. The score stays, as it only ranks."""
    return {
        name: cells
        if name == SCORE.name
        else [cell if label is None else None for cell, label in zip(cells, labels, strict=True)]
        for name, cells in predictions.items()
    }


def _labels(
    question: Question,
    stored: Sequence[StoredItem],
    groups: Mapping[int, Sequence[Vote]],
    people: Mapping[str, str],
) -> dict[str, list[Any]]:
    decided = [verdict_for(item.row, groups.get(item.original, ())) for item in stored]

    def purpose(item: StoredItem, verdict: Vote) -> str:
        """A row that an audit asked again is still training's, with the better label."""
        is_held = verdict.audit and not verdict_for(item.row, for_training(groups[item.original]))
        return "audit" if is_held else "training"

    cells: dict[str, list[Any]] = {
        "sparseband_label": [v.label if v else None for v in decided],
        "sparseband_annotator": [
            people.get(v.annotator, v.annotator) if v else None for v in decided
        ],
        "sparseband_source": [v.source if v else None for v in decided],
        "sparseband_purpose": [v and purpose(at, v) for at, v in zip(stored, decided, strict=True)],
        "sparseband_origin": [v and ("imported" if v.imported else "answered") for v in decided],
    }
    if isinstance(question, TagQuestion):
        labels = cells["sparseband_label"]
        cells["sparseband_label"] = [label and question.names_in(label) for label in labels]
        cells[_UNKNOWN.name] = [(label and question.unknown_in(label)) or None for label in labels]
    return cells


def _notes(
    stored: Sequence[StoredItem],
    notes: Mapping[int, Sequence[StoredNote]],
    people: Mapping[str, str],
    earlier: Sequence[Cell] | None,
) -> list[Cell]:
    """A line for each note, after those that an earlier export had put in the file."""
    cells: list[Cell] = []
    for item, kept in zip(stored, earlier or [None] * len(stored), strict=True):
        lines = [
            f"{people.get(note.annotator, note.annotator)}: {note.text}"
            for note in notes.get(item.row, ())
        ]
        cells.append("\n".join([str(kept), *lines] if kept else lines) or None)
    return cells
