"""A trained classifier with all that it needs to score raw rows, with no server."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from sparseband.arrays import Indices, Probabilities, Scores, Vector
from sparseband.container import Format
from sparseband.errors import InputError
from sparseband.features.encoded import blank_row, encode
from sparseband.features.encoder import require
from sparseband.features.featurizer import Featurizer
from sparseband.learner.calibration import Calibration
from sparseband.learner.decision import Decision, Multiclass, scorers_of
from sparseband.model.attribution import rows_at_once
from sparseband.model.decision_rule import (
    NO_NOVELTY,
    NO_PROBABILITIES,
    Judgements,
    Rule,
    Weigh,
    judge,
    positive_class,
)
from sparseband.model.effects import Effect
from sparseband.model.examples import worked_examples
from sparseband.model.explanation import Explanation, explain_rows
from sparseband.model.guesses import Weighing
from sparseband.model.novelty.detector import Detector
from sparseband.model.rows import as_batch
from sparseband.model.sql import write_query
from sparseband.model.sql.classes import Outputs, judged
from sparseband.model.sql.steps import Steps
from sparseband.model.storage import (
    calibration_from_document,
    check_decision,
    decision_document,
    decision_from_document,
)
from sparseband.model.weights import Weight, describe_weights
from sparseband.tables.batch import Batch
from sparseband.tables.names import listed

if TYPE_CHECKING:
    from sparseband.model.estimator import SparsebandClassifier

_EFFECTS = TypeAdapter(list[Effect])
_SCORED_AT_ONCE = 10_000
_EXPLAINED_AT_ONCE = 200  # tracing shares back to words takes memory in its square


class Model:
    """Classifies, scores and explains raw rows. `to_sklearn` gives it scikit-learn's manners.

    Rows are dicts or a pandas or polars frame. A model of one column also takes that column's
    cells: strings for text, and an array or sparse matrix for vectors.
    """

    FORMAT = Format("sparseband model", 2)

    def __init__(
        self,
        featurizer: Featurizer,
        decision: Decision,
        classes: Sequence[str],
        about: Mapping[str, Any],
        calibration: Calibration | None = None,
        effects: Sequence[Effect] = (),
        rule: Rule | None = None,
        weighing: Weighing | None = None,
        detector: Detector | None = None,
    ) -> None:
        self.featurizer = featurizer
        self.decision = decision
        self.classes_ = np.array(list(classes), dtype=object)  # the session's order; not sorted
        self.about = dict(about)
        self.calibration = calibration
        self.effects = list(effects)  # what it looks for, in words and columns
        self.rule = rule or Rule()  # the threshold and cut-offs that it is served with, if any
        self.weighing = weighing  # how far it trusts a row's guesses
        self.detector = detector  # of novel rows

    def __repr__(self) -> str:
        if len(self.classes_) > 2:
            return f"<sparseband.Model of {len(self.classes_)} classes>"
        return f"<sparseband.Model of {' against '.join(map(repr, self.classes_[::-1]))}>"

    @property
    def weights(self) -> list[Weight]:
        """The most important first. A kernel model has none."""
        return describe_weights(self.featurizer, self.decision, self.classes_.tolist())

    @property
    def probability_names(self) -> list[str]:
        """What it gives a probability of. Classes that have been merged count once."""
        return list(dict.fromkeys(self.classes_)) if self.calibration else []

    @property
    def guess_columns(self) -> list[str]:
        """`predict` and `predict_proba` use these where a row has them. Scores never do."""
        return list(self.weighing.columns.names) if self.weighing else []

    def decision_function(self, rows: Any) -> Scores:
        """Each row's score, where above zero stands for `classes_[1]`.

        With more than two classes, a column of scores for each of `classes_`.
        """
        return self.score_batch(as_batch(rows, self.featurizer.columns))

    def predict(
        self,
        rows: Any,
        *,
        threshold: float | None = None,
        positive: str | None = None,
        min_confidence: float | None = None,
        max_novelty: float | None = None,
    ) -> NDArray[np.object_]:
        """Each row's class, or None if it is below `min_confidence` or above `max_novelty`.

        With a `threshold`, a row is of the class `positive` (by default the second of two) just
        when that class is at least so likely. Each takes the place of the one that the model was
        pinned with.
        """
        rule = Rule(threshold, positive, min_confidence, max_novelty)
        return np.fromiter(self.judge_batch(self._batch_of(rows), rule).answers, object)

    def predict_proba(self, rows: Any) -> Probabilities:
        """Each row's probability of each of `classes_`."""
        if self.calibration is None:
            raise InputError(NO_PROBABILITIES)
        batch = self._batch_of(rows)
        own, weigh = self.calibration.probabilities(self.score_batch(batch)), self._weigher(batch)
        return weigh(own) if weigh else own

    def novelty(self, rows: Any) -> Vector:
        """From 0 to 1. Of new rows that are like the pool's, about 5% are above 0.95."""
        novelty = self.score_with_novelty(as_batch(rows, self.featurizer.columns))[1]
        if novelty is None:
            raise InputError(NO_NOVELTY)
        return novelty

    def explain(self, rows: Any, top: int = 10) -> list[Explanation]:
        """Each row's score, split among the `top` features that moved it most and the rest."""
        return self.explain_batch(as_batch(rows, self.featurizer.columns), top)

    def to_sklearn(self, classes: Mapping[str, Any] | None = None) -> "SparsebandClassifier":
        """A fitted scikit-learn classifier. `classes` maps each class to the value that `y` has."""
        from sparseband.model.estimator import SparsebandClassifier  # slow to import

        given = [classes[name] for name in self.classes_ if name in classes] if classes else []
        if classes is not None and len(set(given)) < len(self.classes_):
            raise InputError(
                f"`classes` needs a different value for each of {listed(self.classes_)}."
            )
        answering = copy(self)  # scikit-learn wants a class for every row
        answering.rule = self.rule.for_all_rows
        return SparsebandClassifier(answering, classes)

    def to_sql(
        self,
        table: str,
        dialect: str = "postgresql",
        *,
        schema: str | None = None,
        threshold: float | None = None,
        positive: str | None = None,
        min_confidence: float | None = None,
        max_novelty: float | None = None,
        ignore_guesses: bool = False,
    ) -> str:
        """A query, for "postgresql" or "sqlite", that gives the table's rows with predictions."""
        rule = Rule(threshold, positive, min_confidence, max_novelty).over(self.rule)
        guessed = [] if ignore_guesses else self.guess_columns
        last_step = partial(self._last_sql_step, rule)
        return write_query(
            self.featurizer, self.decision, last_step, guessed, dialect, table, schema
        )

    def _last_sql_step(self, rule: Rule, steps: Steps, scores: str) -> Outputs:
        scored = scorers_of(self.decision).keys()
        return judged(steps, scores, scored, self.classes_.tolist(), self.calibration, rule)

    def _batch_of(self, rows: Any) -> Batch:
        return as_batch(rows, self.featurizer.columns, self.guess_columns)

    def score_batch(self, batch: Batch) -> Scores:
        parts = batch.split(_SCORED_AT_ONCE)
        scores = [self.decision.scores(self.featurizer.transform(part)) for part in parts]
        width = [len(self.classes_)] if isinstance(self.decision, Multiclass) else []
        return np.concatenate([np.empty((0, *width)), *scores])

    def score_with_novelty(self, batch: Batch) -> tuple[Scores, Vector | None]:
        if self.detector is None or not len(batch):
            return self.score_batch(batch), np.empty(0) if self.detector else None
        scores, novelty = [], []
        for part in batch.split(_SCORED_AT_ONCE):
            encoded = encode(self.featurizer, part)
            scores.append(self.decision.scores(encoded.features))
            novelty.append(self.detector.of_scored(encoded, scores[-1]))
        return np.concatenate(scores), np.concatenate(novelty)

    def judge_batch(self, batch: Batch, rule: Rule, answers: Indices | None = None) -> Judgements:
        """`answers` are those of the programs that it weighs, of shape (rows, programs)."""
        scores, novelty = self.score_with_novelty(batch)
        return self.judge_scores(scores, novelty, rule.over(self.rule), batch, answers)

    def judge_scores(
        self,
        scores: Scores,
        novelty: Vector | None,
        rule: Rule,
        guessed: Batch | None,
        answers: Any = None,
    ) -> Judgements:
        """`guessed` are the rows, if their guesses are to count."""
        weigh = None if guessed is None else self._weigher(guessed, answers)
        return judge(scores, self.classes_.tolist(), self.calibration, rule, weigh, novelty)

    def _weigher(self, batch: Batch, answers: Indices | None = None) -> Weigh | None:
        if self.weighing is None:
            return None
        guesses = self.weighing.columns.read(batch)
        guesses = guesses if answers is None else np.hstack([guesses, answers])
        return partial(self.weighing.probabilities, guesses=guesses)

    def explain_batch(self, batch: Batch, top: int) -> list[Explanation]:
        if top < 0:
            raise InputError(f"The number of features to list cannot be negative, as {top} is.")
        parts = batch.split(min(rows_at_once(self.decision), _EXPLAINED_AT_ONCE))
        return [explained for part in parts for explained in self._explain(part, top)]

    def _explain(self, batch: Batch, top: int) -> Sequence[Explanation]:
        classes = self.classes_.tolist()
        return explain_rows(self.featurizer, self.decision, classes, self.effects, batch, top)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        return self.FORMAT.pack(self._document())

    def _document(self) -> dict[str, Any]:
        return {
            "classes": self.classes_.tolist(),
            "about": self.about,
            "effects": [asdict(effect) for effect in self.effects],
            "decision": decision_document(self.decision),
            "calibration": self.calibration and asdict(self.calibration),
            **asdict(self.rule),
            "novelty": self.detector and self.detector.model_dump(),
            "guesses": self.weighing.to_document()
            if self.weighing and self.guess_columns
            else None,
            "featurizer": self.featurizer.model_dump(),
            "examples": worked_examples(self.featurizer, self.decision_function),
        }

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls.FORMAT.unpack(data, cls.from_document, "The model file")

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        featurizer = Featurizer.model_validate(document["featurizer"])
        decision, classes = decision_from_document(document["decision"]), document["classes"]
        check_decision(decision, featurizer.dimension, len(classes))
        require(all(isinstance(name, str) for name in classes), "class names")
        calibration = calibration_from_document(document.get("calibration"))
        effects = _EFFECTS.validate_python(document.get("effects", []))
        rule = Rule(**{field.name: document.get(field.name) for field in fields(Rule)})
        if rule.threshold is not None:
            positive_class(classes, rule.positive)
        weighing = Weighing.from_document(kept) if (kept := document.get("guesses")) else None
        if weighing:
            weighing.check(len(classes))
        about = document["about"]
        model = cls(featurizer, decision, classes, about, calibration, effects, rule, weighing)
        if kept := document.get("novelty"):
            model.detector = Detector.model_validate(kept)
            model.score_with_novelty(blank_row(featurizer))  # parts that do not fit raise here
        return model
