"""The columns that exports and `sparseband predict` put beside a table's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.explanation import Contribution, Explanation
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Cell, Column

EXPLAINED_FEATURES = 5

PREDICTION = Column(name="sparseband_prediction", kind="text")
SCORE = Column(name="sparseband_score", kind="number")
NOVELTY = Column(name="sparseband_novelty", kind="number")
_EXPLANATION = Column(name="sparseband_explanation", kind="text")
_REASONS = Column(name="sparseband_reasons", kind="text")
PROBABILITY = "sparseband_probability_"


def is_prediction(name: str) -> bool:
    """Such columns are dropped from the input: an earlier model's must not stand beside ours."""
    return name in (
        PREDICTION.name,
        SCORE.name,
        NOVELTY.name,
        _EXPLANATION.name,
        _REASONS.name,
    ) or name.startswith(PROBABILITY)


@dataclass(frozen=True)
class Predictor:
    model: Model
    rule: Rule = field(default_factory=Rule)
    explain: bool = False

    def __post_init__(self) -> None:
        self.model.predict([], **vars(self.rule))  # so a rule is refused before any row is written

    @property
    def columns(self) -> list[Column]:
        classes = dict.fromkeys(self.model.classes_) if self.model.calibration else {}
        probabilities = [Column(name=PROBABILITY + name, kind="number") for name in classes]
        return [
            PREDICTION,
            SCORE,
            *([_EXPLANATION, _REASONS] if self.explain else []),
            *probabilities,
            *([NOVELTY] if self.model.detector else []),
        ]

    def cells(self, batch: Batch) -> dict[str, Sequence[Cell]]:
        batch = self.model.featurizer.enrich(batch)
        judged = self.model.judge_batch(batch, self.rule)
        cells: dict[str, Sequence[Cell]] = {
            PREDICTION.name: list(judged.labels),
            SCORE.name: judged.scores.tolist(),
        }
        if self.explain:
            explained = self.model.explain_batch(batch, EXPLAINED_FEATURES)
            cells[_EXPLANATION.name] = [_as_text(row, row.contributions) for row in explained]
            cells[_REASONS.name] = [_as_text(row, row.reasons) for row in explained]
        cells |= {PROBABILITY + name: p.tolist() for name, p in judged.probabilities.items()}
        return cells if judged.novelty is None else cells | {NOVELTY.name: judged.novelty.tolist()}

    def extend(self, batch: Batch) -> Batch:
        return replace(batch, cells=batch.cells | self.cells(batch))


def _as_text(explained: Explanation, contributions: list[Contribution]) -> str:
    parts = [f"{part.name} {part.contribution:+.3g}" for part in contributions]
    rivals = f"{explained.label} against {explained.against}: " if explained.against else ""
    return rivals + "; ".join([*parts, f"intercept {explained.intercept:+.3g}"])
