"""An audit of classes: how its rows are judged, and what their replies add up to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices, Vector
from sparseband.learner.audits.answers import Counted, count_answers
from sparseband.learner.audits.estimates import Estimates, Forecast, estimate, forecast
from sparseband.learner.audits.prevalence import Prevalence, Rows, estimate_prevalence
from sparseband.learner.decision import margins
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule, has_two_classes
from sparseband.service.audits.judges import Judges
from sparseband.service.audits.records import AuditRecord, DrawRecord
from sparseband.service.errors import ConflictError
from sparseband.service.models.records import served_rule
from sparseband.service.pools.items import Blocks
from sparseband.service.questions.question import Question
from sparseband.tables.batch import Batch
from sparseband.wire.common import Source


class Reply(NamedTuple):
    answer: Any  # a class's number or a label of tags, "skipped", or None while it waits
    annotator: str | None = None
    source: Source | None = None


class JudgedRows(NamedTuple):
    """What a draw is stratified by, for each row that it could take."""

    predictions: Indices
    distances: Vector  # from the boundary
    routed: NDArray[np.bool_]
    focus: set[int]  # the predictions that decide the audit's target
    noted: Callable[[int], tuple[float | None, str | None]]  # a row's `confidence` and `tags`
    tag_shares: dict[str, tuple[float, float]] | None = None


@dataclass(frozen=True)
class AuditAnswers:
    """`tags.TagAnswers` has what differs where a row may have several tags."""

    noun: ClassVar[str] = "class"
    stratified_by: ClassVar[str] = "predicted class"

    audit: AuditRecord
    class_names: list[str]
    draws: list[DrawRecord]
    replies: list[Reply]

    @staticmethod
    def judge_pool(judges: Judges, audit: AuditRecord, rule: Rule, blocks: Blocks) -> JudgedRows:
        classes = judges.session.classes
        *strata, sure = judges.measure(blocks, partial(_judge_rows, rule, classes))

        def noted(place: int) -> tuple[float | None, None]:
            return None if np.isnan(sure[place]) else float(sure[place]), None

        return JudgedRows(strata[0], strata[1], strata[2], audit.focus(len(classes)), noted)

    def predictions(self, judges: Judges, blocks: Blocks) -> Indices:
        """Those of another model as it is served, to be set against `counted`."""
        rule = served_rule(judges.session, judges.summary).for_all_rows
        return judges.measure(blocks, partial(_judge_rows, rule, judges.session.classes))[0]

    def prevalence(
        self, drawn: Rows, others: Rows, group_rows: Indices
    ) -> tuple[Prevalence, list[Prevalence]]:
        assert self.counted
        return estimate_prevalence(self.counted, drawn, others, group_rows)

    def label_at(self, position: int, question: Question) -> str:
        """Of a draw that was answered, as it would be stored today."""
        return question.named(self.class_names[self.replies[position].answer])

    @property
    def has_two_classes(self) -> bool:
        return has_two_classes(self.class_names[: self.audit.classes])

    def first(self, count: int) -> Self:
        return type(self)(self.audit, self.class_names, self.draws[:count], self.replies[:count])

    @property
    def stratum_of(self) -> Indices:
        return np.array([draw.stratum for draw in self.draws], dtype=np.intp)

    @property
    def classes(self) -> int:
        """A class that was added later comes in only once a drawn row has it."""
        answers = (reply.answer for reply in self.replies if isinstance(reply.answer, int))
        return max(self.audit.classes, 1 + max(answers, default=0))

    @property
    def remaining(self) -> int:
        """Duplicates are asked about once."""
        pairs = zip(self.draws, self.replies, strict=True)
        return len({draw.original for draw, reply in pairs if reply.answer is None})

    @cached_property
    def counted(self) -> Counted | None:
        answers = [reply.answer for reply in self.replies]
        return count_answers(self.audit.strata, self.stratum_of, answers)

    def require_counted(self) -> Counted:
        if not self.draws or self.counted is None:
            raise ConflictError(
                "The audit has too few answers yet. Label about 20 of its rows first."
            )
        return self.counted

    @cached_property
    def estimates(self) -> Estimates | None:
        return estimate(self.counted, self.classes) if self.counted else None

    @property
    def estimated_names(self) -> list[str]:
        """Of each class in `estimates`."""
        return self.class_names

    def forecast(self, stratum_of: Indices) -> Forecast:
        assert self.counted
        return forecast(self.counted, self.classes, stratum_of)

    def name_of(self, prediction: int) -> str:
        return self.class_names[prediction]

    def shown(self, position: int) -> dict[str, Any]:
        """Fields of `wire.Draw`."""
        stratum = self.audit.strata[self.draws[position].stratum]
        answer = self.replies[position].answer
        label = self.class_names[answer] if isinstance(answer, int) else None
        return {"prediction": self.name_of(stratum.prediction), "label": label}

    def is_mistake(self, position: int) -> bool:
        shown = self.shown(position)
        return shown["label"] not in (None, shown["prediction"])


def _judge_rows(
    rule: Rule, classes: Sequence[str], model: Model, batch: Batch
) -> tuple[Indices, Vector, NDArray[np.bool_], Vector]:
    """Each row's class number, its distance from the boundary, if it is routed, and how sure."""
    judged = model.judge_batch(batch, rule)
    numbers = {name: number for number, name in enumerate(classes)}
    predictions = np.array([numbers[label] for label in judged.likeliest], dtype=np.intp)
    confidences = judged.confidence if judged.probabilities else np.full(len(batch), np.nan)
    distances, routed = judged.scores, np.array([each is not None for each in judged.labels])
    if rule.threshold is not None and rule.positive:
        distances = judged.probabilities[rule.positive] - rule.threshold
    elif model.guess_columns and judged.probabilities:  # a score knows nothing of the guesses
        odds = np.log(np.maximum(np.column_stack([*judged.probabilities.values()]), 1e-300))
        distances = odds[:, 1] - odds[:, 0] if odds.shape[1] == 2 else margins(odds)
    return predictions, np.abs(distances), routed, confidences
