"""What an export says of a row's tags, besides what it says of any label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.service.guesses.sources import ProgramAnswers
from sparseband.service.guesses.tags import answers_on
from sparseband.service.labeling.state.program_votes import check_of
from sparseband.service.labeling.state.votes import Vote, verdict_for
from sparseband.service.pools.items import StoredItem
from sparseband.service.questions.tags import TagQuestion
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column, as_lists


@dataclass(frozen=True)
class BestTags:
    """A person's tags, with the model's where those are unknown. Or else the model's alone."""

    question: TagQuestion
    programs: ProgramAnswers  # those that the model weighs
    model: Model | None
    groups: Mapping[int, Sequence[Vote]]
    columns = (
        as_lists(Column(name="sparseband_best_label", kind="text")),
        Column(name="sparseband_best_from", kind="text"),
    )

    def cells(self, stored: Sequence[StoredItem], batch: Batch, _: object) -> dict[str, list[Any]]:
        called: list[list[str] | None] = [None] * len(stored)
        if self.model:
            answers = answers_on(self.question, self.programs, [item.original for item in stored])
            places = [self.question.names.index(tag) for tag in self.model.classes_]
            everywhere = Rule(min_confidence=0, max_novelty=1)
            called = self.model.judge_batch(batch, everywhere, answers[:, :, places]).answers  # type: ignore[arg-type]
        best = [self._best(item, tags) for item, tags in zip(stored, called, strict=True)]
        return {column.name: [each[n] for each in best] for n, column in enumerate(self.columns)}

    def _best(
        self, item: StoredItem, called: list[str] | None
    ) -> tuple[list[str] | None, str | None]:
        group = self.groups.get(item.original, ())
        is_weighed = any(item.original in given for given in self.programs.values())
        answer = check_of(item.row, group) or (None if is_weighed else verdict_for(item.row, group))
        if answer is None:
            return called, None if called is None else "model"
        label = str(answer.label)
        tags = {
            *self.question.names_in(label),
            *set(self.question.unknown_in(label)) & set(called or ()),
        }
        return [tag for tag in self.question.names if tag in tags], answer.giver
