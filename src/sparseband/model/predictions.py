"""The columns that exports and `sparseband predict` put beside a table's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.explanation import Explanation
from sparseband.model.tags.tag_model import TagExplanation, TagModel
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Cell, Column, as_lists

EXPLAINED_FEATURES = 5

PREDICTION = Column(name="sparseband_prediction", kind="text")
SCORE = Column(name="sparseband_score", kind="number")
NOVELTY = Column(name="sparseband_novelty", kind="number")
_EXPLANATION = Column(name="sparseband_explanation", kind="text")
_REASONS = Column(name="sparseband_reasons", kind="text")
PROBABILITY = "sparseband_probability_"


def is_prediction(name: str) -> bool:
    """Such columns are dropped from the input: an earlier model's must not stand beside ours."""
    own = PREDICTION, SCORE, NOVELTY, _EXPLANATION, _REASONS
    return any(name == column.name for column in own) or name.startswith(PROBABILITY)


@dataclass(frozen=True)
class Predictor:
    model: Model
    rule: Rule = field(default_factory=Rule)
    explain: bool = False

    def __post_init__(self) -> None:
        self.model.predict([], **vars(self.rule))  # so a rule is refused before any row is written

    @property
    def columns(self) -> list[Column]:
        classes = self.model.probability_names
        probabilities = [Column(name=PROBABILITY + name, kind="number") for name in classes]
        return [
            as_lists(PREDICTION) if isinstance(self.model, TagModel) else PREDICTION,
            SCORE,
            *([_EXPLANATION, _REASONS] if self.explain else []),
            *probabilities,
            *([NOVELTY] if self.model.detector else []),
        ]

    def cells(self, batch: Batch) -> dict[str, Sequence[Cell]]:
        batch = self.model.featurizer.enrich(batch)
        judged = self.model.judge_batch(batch, self.rule)
        cells: dict[str, Sequence[Cell]] = {
            PREDICTION.name: judged.answers,
            SCORE.name: judged.scores.tolist(),
        }
        if self.explain:
            explained = self.model.explain_batch(batch, EXPLAINED_FEATURES)
            cells[_EXPLANATION.name] = [_in_words(row, "contributions") for row in explained]
            cells[_REASONS.name] = [_in_words(row, "reasons") for row in explained]
        cells |= {PROBABILITY + name: p.tolist() for name, p in judged.probabilities.items()}
        return cells if judged.novelty is None else cells | {NOVELTY.name: judged.novelty.tolist()}

    def extend(self, batch: Batch) -> Batch:
        return replace(batch, cells=batch.cells | self.cells(batch))


def _in_words(explained: Explanation, part: str) -> str:
    if isinstance(explained, TagExplanation):
        return "\n".join(f"{tag}: {_in_words(own, part)}" for tag, own in explained.by_tag.items())
    parts = [f"{each.name} {each.contribution:+.3g}" for each in getattr(explained, part)]
    rivals = f"{explained.label} against {explained.against}: " if explained.against else ""
    return rivals + "; ".join([*parts, f"intercept {explained.intercept:+.3g}"])
