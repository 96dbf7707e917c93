"""A model that gives each row any number of tags."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Marks, Probabilities, Scores, Vector
from sparseband.container import Format
from sparseband.errors import InputError
from sparseband.features.encoder import require
from sparseband.learner.tags.tagger import Tagger, logistic
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Judgements, Rule
from sparseband.model.explanation import Explanation, explain_rows
from sparseband.model.sql.classes import Outputs, tagged
from sparseband.model.sql.steps import Steps
from sparseband.model.tags.guesses import TagGuessColumns
from sparseband.tables.batch import Batch
from sparseband.tables.names import listed
from sparseband.wire.labeling import in_words

if TYPE_CHECKING:
    from sparseband.model.estimator import SparsebandTagger

MOST_EXPLAINED_TAGS = 20  # of a row, the likeliest


@dataclass(frozen=True, kw_only=True)
class TagJudgements(Judgements):
    """`labels` has the tags in words, and `scores` the closest call's distance in log odds."""

    leads: Scores  # (rows, tags) in log odds, above zero where a tag applies

    @property
    def confidence(self) -> Vector:
        return _confidence(self.leads, np.column_stack([*self.probabilities.values()]))

    @property
    def answers(self) -> list[Any]:
        names = list(self.probabilities)
        return [
            None if label is None else list(compress(names, row))
            for label, row in zip(self.labels, (self.leads > 0).tolist(), strict=True)
        ]


@dataclass(frozen=True)
class TagExplanation(Explanation):
    """Of the likeliest tag. `by_tag` has one for each tag that applies, or else for the nearest."""

    by_tag: Mapping[str, Explanation] = field(default_factory=dict)


class TagModel(Model):
    """`classes_` are its tags, and `predict` gives a list of them for each row."""

    FORMAT = Format(Model.FORMAT.name, 3)
    decision: Tagger
    guesses: TagGuessColumns | None = None
    pinned: Mapping[str, float] = {}  # thresholds, in place of its own
    judge_batch: Callable[..., TagJudgements]  # its `answers` are (rows, programs, tags)

    def __repr__(self) -> str:
        return f"<sparseband.Model of {len(self.classes_)} tags>"

    @property
    def tags(self) -> list[str]:
        """Tags that have been merged since the fit count once."""
        return list(dict.fromkeys(self.classes_))

    @property
    def thresholds(self) -> dict[str, float]:
        """The probability from which each tag applies."""
        own = zip(self.classes_[::-1], self.decision.thresholds.tolist()[::-1], strict=True)
        thresholds = {**dict(own), **self.pinned}
        return {tag: thresholds[tag] for tag in self.tags}

    @property
    def probability_names(self) -> list[str]:
        return self.tags

    @property
    def guess_columns(self) -> list[str]:
        return list(self.guesses.names) if self.guesses else []

    def predict_proba(self, rows: Any) -> Probabilities:
        """Each row's probability of each tag. They need not add up to 1."""
        batch = self._batch_of(rows)
        return logistic(self._log_odds(batch, self.score_batch(batch)))

    def to_sklearn(self, classes: Mapping[str, Any] | None = None) -> "SparsebandTagger":
        """A fitted multilabel classifier. `classes` maps each tag to what its column sorts by."""
        from sparseband.model.estimator import SparsebandTagger  # slow to import

        if classes is not None and not classes.keys() >= set(self.tags):
            raise InputError(f"`classes` needs a value for each of {listed(self.tags)}.")
        return SparsebandTagger(
            self, sorted(self.tags, key=classes.__getitem__ if classes else None)
        )

    def is_tagged(self, rows: Any) -> NDArray[np.bool_]:
        """(rows, tags), with no row left to a person."""
        batch = self._batch_of(rows)
        return (
            self.judge_scores(self.score_batch(batch), None, self.rule.for_all_rows, batch).leads
            > 0
        )

    def judge_scores(
        self,
        scores: Scores,
        novelty: Vector | None,
        rule: Rule,
        guessed: Batch | None,
        answers: Any = None,
    ) -> TagJudgements:
        log_odds = self._log_odds(guessed, scores, answers)
        leads = np.where(np.isfinite(scores), log_odds - self.cuts(rule), -np.inf)
        leads, chances = self._by_tag(leads), logistic(self._by_tag(log_odds))
        tags = self.tags
        called = [in_words(list(compress(tags, row))) for row in (leads > 0).tolist()]
        sure = (_confidence(leads, chances) >= (rule.min_confidence or 0)) & rule.is_usual(novelty)
        return TagJudgements(
            [words if kept else None for words, kept in zip(called, sure, strict=True)],
            np.abs(leads).min(axis=1, initial=1e6),
            dict(zip(tags, chances.T, strict=True)),
            called,
            novelty,
            leads=leads,
        )

    def cuts(self, rule: Rule) -> Vector:
        """The log odds above which each applies. A threshold for no one tag is for them all."""
        if rule.positive is not None and rule.positive not in self.tags:
            raise InputError(f"The model has no tag {rule.positive!r}. It has {listed(self.tags)}.")
        given = dict(self.pinned)
        if rule.threshold is not None:
            given |= dict.fromkeys([rule.positive] if rule.positive else self.tags, rule.threshold)
        own = zip(self.classes_, self.decision.offsets.tolist(), strict=True)
        return np.array([_cut_at(given[tag]) if tag in given else cut for tag, cut in own])

    def _explain(self, batch: Batch, top: int) -> list[TagExplanation]:
        scores = self.score_batch(batch)
        leads = np.where(
            np.isfinite(scores), self._log_odds(batch, scores) - self.cuts(self.rule), -np.inf
        )
        order = np.argsort(-leads, axis=1, kind="stable")
        ranks = np.argsort(order, axis=1, kind="stable")
        wanted = (ranks == 0) | ((leads > 0) & (ranks < MOST_EXPLAINED_TAGS))
        found: dict[tuple[int, int], Explanation] = {}
        for number, (tag, scorer) in enumerate(
            zip(self.classes_, self.decision.scorers, strict=True)
        ):
            if scorer and (rows := np.flatnonzero(wanted[:, number]).tolist()):
                own = explain_rows(self.featurizer, scorer, [tag, tag], (), batch.take(rows), top)
                found |= {(row, number): each for row, each in zip(rows, own, strict=True)}
        explained = []
        for row, numbers in enumerate(order[:, :MOST_EXPLAINED_TAGS].tolist()):
            each = [found[row, number] for number in numbers if (row, number) in found]
            explained.append(TagExplanation(**vars(each[0]), by_tag={e.label: e for e in each}))
        return explained

    def _log_odds(
        self, batch: Batch | None, scores: Scores, answers: Marks | None = None
    ) -> Scores:
        told = [self.guesses.read(batch)] if self.guesses and batch is not None else []
        told += [] if answers is None else [answers]
        return self.decision.log_odds(scores, np.hstack(told) if told else None)

    def _by_tag(self, values: Scores) -> Scores:
        """Of tags that were merged, the higher."""
        if len(self.tags) == len(self.classes_):
            return values
        return np.column_stack([values[:, self.classes_ == tag].max(axis=1) for tag in self.tags])

    def _last_sql_step(self, rule: Rule, steps: Steps, scores: str) -> Outputs:
        if rule.routes:
            raise InputError(
                "SQL gives every row its tags. Give `min_confidence` 0 and `max_novelty` 1."
            )
        least = (self.cuts(rule) - self.decision.offsets) / self.decision.slopes
        return tagged(scores, self.classes_.tolist(), least)

    def _document(self) -> dict[str, Any]:
        told = self.guesses and {"columns": self.guess_columns, "tags": dict(self.guesses.numbers)}
        return super()._document() | {"thresholds": dict(self.pinned), "tag_guesses": told}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        model = super().from_document(document)
        model.pinned, count = document["thresholds"], len(model.classes_)
        require(all(0 <= each <= 1 for each in model.pinned.values()), "thresholds from 0 to 1")
        if told := document["tag_guesses"]:
            require(all(n in range(count) for n in told["tags"].values()), "guesses of known tags")
            model.guesses = TagGuessColumns([*map(str, told["columns"])], told["tags"], count)
        return model


def _confidence(leads: Scores, chances: Probabilities) -> Vector:
    """That of a row's least sure call."""
    return np.asarray(np.where(leads > 0, chances, 1 - chances).min(axis=1))


def _cut_at(threshold: float) -> float:
    """Just below it, so that a row of that very probability has the tag."""
    clipped = min(max(threshold, 1e-300), 1 - 1e-16)
    return math.log(clipped / (1 - clipped)) - 1e-9
