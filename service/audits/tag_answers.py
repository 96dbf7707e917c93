"""An audit's answers where a row may have several tags. Its tags go by their slots."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from sparseband.arrays import Indices, Marks
from sparseband.learner.audits.answers import SKIPPED, Counted, count_answers
from sparseband.learner.audits.estimates import Forecast
from sparseband.learner.audits.tags import (
    NO_TAG,
    Called,
    TagEstimates,
    estimate_tags,
    forecast_tags,
    is_right,
)
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.service.audits.replies import AuditAnswers
from sparseband.service.questions import marks
from sparseband.wire.labeling import NO_TAGS, in_words

WRONG = -3  # an answer that is no stratum's prediction


@dataclass(frozen=True)
class TagAnswers(AuditAnswers):
    """A reply is a label. `class_names` has a blank for each tag that is gone."""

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
        said = (str(reply.answer) for reply in self.replies)
        return marks.as_array(
            [each if marks.is_marks(each) else marks.PREFIX for each in said], self.slots
        )

    @cached_property
    def called(self) -> Called:
        return np.asarray(
            marks.as_array([str(draw.tags) for draw in self.draws], self.slots) == PRESENT
        )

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

    def of_tag(self, place: int) -> Counted:
        """As an audit of two classes, for the tag at this place among `slots`."""
        assert self.counted
        own = self.marks[: len(self.counted.labels), place]
        return replace(self.counted, labels=np.where(own == UNKNOWN, SKIPPED, own).astype(np.intp))
