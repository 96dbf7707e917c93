"""An audit's draws with their replies, and what those add up to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from sparseband.arrays import Indices
from sparseband.learner.audits.answers import Counted, count_answers
from sparseband.learner.audits.estimates import Estimates, Forecast, estimate, forecast
from sparseband.service.audits.records import AuditRecord, DrawRecord
from sparseband.wire.common import Source


class Reply(NamedTuple):
    answer: Any  # a class's number or a label of tags, "skipped", or None while it waits
    annotator: str | None = None
    source: Source | None = None


@dataclass(frozen=True)
class AuditAnswers:
    audit: AuditRecord
    class_names: list[str]
    draws: list[DrawRecord]
    replies: list[Reply]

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
        stratum, answer = (
            self.audit.strata[self.draws[position].stratum],
            self.replies[position].answer,
        )
        label = self.class_names[answer] if isinstance(answer, int) else None
        return {"prediction": self.name_of(stratum.prediction), "label": label}

    def is_mistake(self, position: int) -> bool:
        shown = self.shown(position)
        return shown["label"] not in (None, shown["prediction"])
