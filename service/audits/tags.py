"""An audit where a row may have several tags. Its tags go by their slots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices, Marks, Vector
from sparseband.learner.audits.answers import SKIPPED, Counted, count_answers
from sparseband.learner.audits.estimates import Forecast
from sparseband.learner.audits.prevalence import Prevalence, Rows, estimate_prevalence
from sparseband.learner.audits.tags import (
    NO_TAG,
    Called,
    TagEstimates,
    estimate_tags,
    forecast_tags,
    is_right,
    rarest_tags,
)
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.tags.tag_model import TagModel
from sparseband.service.audits.classes import AuditAnswers, JudgedRows
from sparseband.service.audits.judges import Judges
from sparseband.service.audits.records import AuditRecord
from sparseband.service.models.records import present_names
from sparseband.service.pools.items import Blocks
from sparseband.service.questions import marks
from sparseband.service.questions.question import Question
from sparseband.tables.batch import Batch
from sparseband.wire.labeling import NO_TAGS, in_words

WRONG = -3  # an answer that is no stratum's prediction


@dataclass(frozen=True)
class TagAnswers(AuditAnswers):
    """A reply is a label. `class_names` has a blank for each tag that is gone."""

    noun, stratified_by = "tag", "rarest predicted tag"

    @staticmethod
    def judge_pool(judges: Judges, audit: AuditRecord, rule: Rule, blocks: Blocks) -> JudgedRows:
        """A row's prediction is its rarest tag. The one that the rule is about counts as that."""
        question, model = judges.session.require_tags(), judges.summary
        shares = zip(present_names(judges.session, model), model.class_shares, strict=True)
        ranks = {tag: -1.0 if tag == rule.positive else share for tag, share in shares if tag}
        tags, slots = [*ranks], np.array([question.slots[tag] for tag in ranks])

        def measure(model: Model, batch: Batch) -> list[NDArray[Any]]:
            called, distances, routed = _judge_tags(tags, rule, model, batch)
            rarest = rarest_tags(called, np.array([*ranks.values()]))
            predictions = np.where(rarest == NO_TAG, NO_TAG, slots[rarest.clip(0)])
            return [predictions, distances, routed, np.packbits(called, axis=1)]

        def noted(place: int) -> tuple[None, str]:
            return None, question.label_of(compress(tags, np.unpackbits(packed[place])), tags)

        predictions, distances, routed, packed = judges.measure(blocks, measure)
        focus = audit.focus(question.width) | (
            {NO_TAG} if audit.recall or audit.accuracy else set()
        )
        tag_shares = {
            str(slot): (float(np.mean(packed[:, n // 8] & (128 >> n % 8) > 0)), rank)
            for n, (slot, rank) in enumerate(zip(slots, ranks.values(), strict=True))
        }
        return JudgedRows(predictions, distances, routed, focus, noted, tag_shares)

    def predictions(self, judges: Judges, blocks: Blocks) -> Indices:
        assert self.counted
        called = judges.measure(blocks, partial(_judge_tags, self.estimated_names, Rule()))[0]
        return np.where(is_right(self.marks[: len(called)], called), self.counted.labels, WRONG - 1)

    def prevalence(
        self, drawn: Rows, others: Rows, group_rows: Indices
    ) -> tuple[Prevalence, list[Prevalence]]:
        """Each tag is a matter of two classes."""
        assert self.counted
        found = []
        for slot, own in zip(self.slots, self.marks[: len(self.counted.labels)].T, strict=True):
            labels = np.where(own == UNKNOWN, SKIPPED, own).astype(np.intp)
            sides = (Rows(np.abs([1, 0] - p[:, [slot]]), groups) for p, groups in (drawn, others))
            whole, parts = estimate_prevalence(
                replace(self.counted, labels=labels), next(sides), next(sides), group_rows
            )
            found.append([whole, *parts])
        whole, *parts = (
            Prevalence(
                each[0].rows,
                max(own.answered for own in each),
                np.column_stack([own.shares[:, 1] for own in each]),
            )
            for each in zip(*found, strict=True)
        )
        return whole, parts

    def label_at(self, position: int, question: Question) -> str:
        return question.present_label(self.replies[position].answer, 0)

    @property
    def has_two_classes(self) -> bool:
        return False

    @cached_property
    def slots(self) -> list[int]:
        """Of the tags that the audited model had."""
        audited = self.audit.tag_shares or {}
        return [slot for slot, name in enumerate(self.class_names) if name and str(slot) in audited]

    @property
    def estimated_names(self) -> list[str]:
        return [self.class_names[slot] for slot in self.slots]

    @property
    def classes(self) -> int:
        return len(self.class_names)

    @cached_property
    def marks(self) -> Marks:
        said = [reply.answer if marks.is_marks(reply.answer) else None for reply in self.replies]
        return marks.as_array(said, self.slots)

    @cached_property
    def called(self) -> Called:
        return np.equal(marks.as_array([draw.tags for draw in self.draws], self.slots), PRESENT)

    @cached_property
    def counted(self) -> Counted | None:
        """An answer is its stratum's prediction if all its tags are right, as with classes."""
        strata, is_said = self.audit.strata, (self.marks != UNKNOWN).any(axis=1)
        answers: list[Any] = [
            reply.answer
            and ("skipped" if not said else strata[draw.stratum].prediction if right else WRONG)
            for draw, reply, said, right in zip(
                self.draws, self.replies, is_said, is_right(self.marks, self.called), strict=True
            )
        ]
        return count_answers(strata, self.stratum_of, answers)

    @cached_property
    def estimates(self) -> TagEstimates | None:
        if not (counted := self.counted):
            return None
        stored, first = self.audit.tag_shares or {}, slice(len(counted.labels))
        shares, ranks = np.array([stored[str(slot)] for slot in self.slots]).T
        strata = [stored.get(str(each.prediction), (0, np.inf))[1] for each in counted.strata]
        reaches = np.array(strata) <= ranks[:, None]
        return estimate_tags(counted, self.marks[first], self.called[first], shares, reaches)

    def forecast(self, stratum_of: Indices) -> Forecast:
        assert self.counted
        assert self.estimates
        return forecast_tags(self.counted, self.estimates, len(stratum_of))

    def name_of(self, prediction: int) -> str:
        """A stratum's rows have that tag, and none rarer."""
        return NO_TAGS if prediction == NO_TAG else self.class_names[prediction]

    def shown(self, position: int) -> dict[str, Any]:
        names, own = self.estimated_names, self.marks[position]
        tags = list(compress(names, own == PRESENT)) if (own != UNKNOWN).any() else None
        predicted = list(compress(names, self.called[position]))
        return {
            "prediction": in_words(predicted),
            "predicted_tags": predicted,
            "label": None if tags is None else in_words(tags),
            "tags": tags,
        }

    def is_mistake(self, position: int) -> bool:
        return not is_right(self.marks[[position]], self.called[[position]])[0]


def _judge_tags(
    tags: Sequence[str], rule: Rule, model: Model, batch: Batch
) -> tuple[Called, Vector, NDArray[np.bool_]]:
    """Which of these tags each row gets, its distance from a boundary, and if it is routed."""
    assert isinstance(model, TagModel)
    judged, places = model.judge_batch(batch, rule), {tag: n for n, tag in enumerate(model.tags)}
    leads = np.column_stack([judged.leads, np.full(len(batch), -np.inf)])  # for a tag that it lacks
    distances = np.abs(leads[:, places[rule.positive]]) if rule.positive else judged.scores
    routed = np.array([label is not None for label in judged.labels])
    return leads[:, [places.get(tag, -1) for tag in tags]] > 0, distances, routed
