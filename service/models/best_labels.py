"""The best label for each row of an export: a person's, or else the likeliest class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Probabilities
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.guesses import NO_GUESS, first_guess
from sparseband.model.predictions import PROBABILITY
from sparseband.service.context import Context
from sparseband.service.guesses.sources import Sources
from sparseband.service.labeling.state.program_votes import answers_by_program, check_of
from sparseband.service.labeling.state.votes import Vote, verdict_for
from sparseband.service.models.live import Served
from sparseband.service.models.records import open_model
from sparseband.service.models.tag_exports import BestTags
from sparseband.service.models.views import doubts_of
from sparseband.service.pools.items import StoredItem
from sparseband.service.pools.records import ReadyPool
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Cell, Column

BEST_COLUMNS = [
    Column(name="sparseband_best_label", kind="text"),
    Column(name="sparseband_best_from", kind="text"),
    Column(name="sparseband_best_confidence", kind="number"),
]


@dataclass(frozen=True)
class BestLabels:
    classes: list[str]
    sources: Sources  # the session's columns, and the programs that the model weighs
    model: Model | None
    groups: Mapping[int, Sequence[Vote]]
    doubts: Mapping[str, float]  # by item, the chance that its label is wrong
    columns = BEST_COLUMNS

    def cells(
        self, stored: Sequence[StoredItem], batch: Batch, predicted: Mapping[str, Sequence[Cell]]
    ) -> dict[str, Sequence[Cell]]:
        """`predicted` has the model's probabilities, which know of no program's answer."""
        in_cells = self.sources.columns.read(batch)
        chances = self._chances(stored, batch, predicted)
        padded = np.pad(in_cells, ((0, 0), (0, 1)), constant_values=NO_GUESS)
        best = [
            self._best(item, guess, None if chances is None else chances[place])
            for place, (item, guess) in enumerate(zip(stored, first_guess(padded), strict=True))
        ]
        columns = zip(BEST_COLUMNS, zip(*best, strict=True), strict=True)
        return {column.name: list(cells) for column, cells in columns}

    def _chances(
        self, stored: Sequence[StoredItem], batch: Batch, predicted: Mapping[str, Sequence[Cell]]
    ) -> Probabilities | None:
        """By today's classes."""
        if self.model is None or self.model.calibration is None:
            return None
        unseen = [0.0] * len(stored)
        chances = np.array([predicted.get(PROBABILITY + n, unseen) for n in self.classes], float).T
        answers = self.sources.answers_on([item.original for item in stored])
        answered = np.flatnonzero((answers != NO_GUESS).any(axis=1))
        if len(answered):
            names = self.model.classes_.tolist()
            its_numbers = [names.index(n) if n in names else NO_GUESS for n in self.classes]
            theirs = np.array([*its_numbers, NO_GUESS])[answers[answered]]
            judged = self.model.judge_batch(batch.take(answered.tolist()), Rule(), theirs)
            for number, name in enumerate(self.classes):
                chances[answered, number] = judged.probabilities.get(name, 0.0)
        return chances

    def _best(
        self, item: StoredItem, guess: int, chances: Probabilities | None
    ) -> tuple[Cell, Cell, Cell]:
        group = self.groups.get(item.original, ())
        if group and (check := check_of(item.row, group)):
            return check.label, check.giver, 1 - self.doubts.get(check.item_id, 0.0)
        answer = verdict_for(item.row, group) if group else None
        is_weighed = any(item.original in given for given in self.sources.programs.values())
        if chances is not None and (answer is None or is_weighed):
            best = int(chances.argmax())
        else:  # nothing has been learned that could overrule them
            best = self.classes.index(str(answer.label)) if answer else guess
        if best == NO_GUESS:
            return None, None, None
        label = self.classes[best]
        origin = "program" if answer and answer.label == label else "model"
        sure = None if chances is None else float(chances[best])
        return label, "guess" if best == guess else origin, sure


def best_labels_of(
    context: Context,
    served: Served,
    pool: ReadyPool,
    votes: Sequence[Vote],
    groups: Mapping[int, Sequence[Vote]],
) -> BestLabels | BestTags | None:
    """None without guesses, and where a session finds: there a guess never counts as read."""
    session, summary = served.session, served.summary
    programs = summary.programs if summary else []
    if session.finds or not (session.guess_columns or programs):
        return None
    answers = answers_by_program(votes)
    weighed = {name: answers.get(name, {}) for name in programs}
    model = open_model(context, session, summary) if summary else None
    if question := session.tag_question:
        return BestTags(question, weighed, model, groups)
    return BestLabels(
        session.classes,
        Sources(session, pool, weighed),
        model,
        groups,
        {doubt.item_id: doubt.chance_wrong for doubt in doubts_of(context, served)},
    )
