"""Judging and drawing the rows of an audit of tags."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices, Vector
from sparseband.learner.audits.tags import NO_TAG, Called, rarest_tags
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.tags.tag_model import TagModel
from sparseband.service.audits.judges import Judges
from sparseband.service.models.records import ModelRow, present_tags
from sparseband.service.pools.items import StoredItem
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.batch import Batch


@dataclass(frozen=True)
class TaggedRows:
    question: TagQuestion
    tags: list[str]  # the model's
    ranks: Vector  # for each, the lower the rarer
    packed: NDArray[np.uint8]  # (rows, tags / 8): those that it gives each row
    predictions: Indices  # the slot of each row's rarest
    distances: Vector
    routed: NDArray[np.bool_]

    def labels(self, places: Indices) -> list[str]:
        called = np.unpackbits(self.packed[places], axis=1)
        return [self.question.label_of(compress(self.tags, row), self.tags) for row in called]

    def shares(self) -> dict[str, tuple[float, float]]:
        """By slot, the share of the rows that get the tag, and its rank."""
        counts = (
            np.count_nonzero(self.packed[:, n // 8] & (128 >> n % 8)) for n in range(len(self.tags))
        )
        return {
            str(self.question.slots[tag]): (count / len(self.packed), rank)
            for tag, count, rank in zip(self.tags, counts, self.ranks.tolist(), strict=True)
        }


def tag_rows(
    judges: Judges,
    session: SessionRecord,
    summary: ModelRow,
    rule: Rule,
    blocks: Iterable[Sequence[StoredItem]],
) -> TaggedRows:
    """The tag that the rule is about counts as the rarest, so its rows have strata of their own."""
    question = session.require_tags()
    shares = {
        tag: share
        for tag, share in zip(present_tags(session, summary), summary.class_shares, strict=True)
        if tag
    }
    tags = [*shares]
    ranks = np.array([-1.0 if tag == rule.positive else shares[tag] for tag in tags])
    slots = np.array([question.slots[tag] for tag in tags])

    def measure(model: Model, batch: Batch) -> list[NDArray[Any]]:
        called, distances, routed = judge_tags(tags, rule, model, batch)
        rarest = rarest_tags(called, ranks)
        predictions = np.where(rarest == NO_TAG, NO_TAG, slots[rarest.clip(0)])
        return [np.packbits(called, axis=1), predictions, distances, routed]

    return TaggedRows(question, tags, ranks, *judges.measure(blocks, measure))


def called_by(
    judges: Judges, tags: Sequence[str], blocks: Iterable[Sequence[StoredItem]]
) -> Called:
    return judges.measure(blocks, partial(judge_tags, tags, Rule()))[0]


def judge_tags(
    tags: Sequence[str], rule: Rule, model: Model, batch: Batch
) -> tuple[Called, Vector, NDArray[np.bool_]]:
    """Which of these tags each row gets, its distance from a boundary, and if it is routed."""
    assert isinstance(model, TagModel)
    judged, places = model.judge_batch(batch, rule), {tag: n for n, tag in enumerate(model.tags)}
    leads = np.column_stack([judged.leads, np.full(len(batch), -np.inf)])  # for a tag that it lacks
    distances = np.abs(leads[:, places[rule.positive]]) if rule.positive else judged.scores
    routed = np.array([label is not None for label in judged.labels])
    return leads[:, [places.get(tag, -1) for tag in tags]] > 0, distances, routed
