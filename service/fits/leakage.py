"""Noticing that a model has learned one column that all but gives the labels away."""

from collections.abc import Sequence

import numpy as np

from sparseband.features.featurizer import Featurizer
from sparseband.learner.decision import Decision, Halfspace, scorers_of
from sparseband.learner.pool import is_straight
from sparseband.service.context import Context
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.pools.features import load_featurizer
from sparseband.service.pools.items import block_rows, fetch_rows, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.cells.tags import Tags
from sparseband.tables.columns.leakage import FEWEST_LABELS, gives_away
from sparseband.wire.sessions import Giveaway

_WHOLE_MODEL = 0.9  # of the weights' importance
_MOST_COLUMNS_EXAMINED = 10
_MOST_LABELS_EXAMINED = 500
_LONGEST_LIST = 300  # characters


def find_giveaway(
    context: Context,
    pool: ReadyPool,
    session: SessionRecord,
    decision: Decision,
    labels: Sequence[Vote],
) -> Giveaway | None:
    featurizer = load_featurizer(context, session.feature_space)
    if len(featurizer.columns) < 2 or len(labels) < FEWEST_LABELS:
        return None
    shares = _importance_shares(featurizer, decision)
    columns = sorted(featurizer.columns, key=lambda column: -shares[column.name])
    labels = labels[:: 1 + len(labels) // min(_MOST_LABELS_EXAMINED, block_rows(pool))]
    with context.database.read() as db:
        cells = to_batch(pool, fetch_rows(db, pool.key, [vote.original for vote in labels])).cells
    classes, question = [str(vote.label) for vote in labels], session.question
    for column in columns[:_MOST_COLUMNS_EXAMINED]:
        if column.name in cells and (
            _lists_tags(question, cells[column.name], classes)
            if isinstance(question, TagQuestion)
            else gives_away(column, cells[column.name], classes, len(columns))
        ):
            return _giveaway(column.name, f"The labels can all but be read off {column.name!r}.")
    # The questions gather where such a column fails, so the labels alone can understate it.
    first = columns[0]
    ignores_text = first.kind not in ("text", "vector") and any(c.kind == "text" for c in columns)
    if ignores_text and shares[first.name] >= _WHOLE_MODEL:
        return _giveaway(first.name, f"The model rests on {first.name!r}, and hardly on the text.")
    return None


def _lists_tags(question: TagQuestion, cells: Sequence[object], labels: Sequence[str]) -> bool:
    tags, given = Tags(question.meanings), map(question.names_in, labels)
    same = [
        tags.stated_in(str(cell)[:_LONGEST_LIST]).tags == frozenset(own)
        for cell, own in zip(cells, given, strict=True)
        if own
    ]
    return 2 * sum(same) > len(same)


def _importance_shares(featurizer: Featurizer, decision: Decision) -> dict[str, float]:
    """By column. A kernel machine has no weights, so its shares are all zero."""
    totals = dict.fromkeys((column.name for column in featurizer.columns), 0.0)
    straight = is_straight(featurizer.groups)  # a landmark rests on no one column
    for scorer in scorers_of(decision).values():
        if isinstance(scorer, Halfspace):
            importance = np.abs(scorer.values) * featurizer.spread[scorer.indices]
            for index, value in zip(scorer.indices.tolist(), importance.tolist(), strict=True):
                totals[featurizer.feature_columns[index]] += value * straight[index]
    whole = sum(totals.values()) or 1.0
    return {name: total / whole for name, total in totals.items()}


def _giveaway(column: str, finding: str) -> Giveaway:
    advice = "If it holds an earlier decision, or new rows will not have it, drop the column."
    return Giveaway(column=column, message=f"{finding} {advice}")
