"""A trained classifier with all that it needs to score raw rows, with no server."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sparseband.arrays import Vector
from sparseband.features.archive import Format
from sparseband.features.featurizer import Featurizer
from sparseband.learner.decision import Decision
from sparseband.model.explanation import Contribution, explain_rows
from sparseband.model.storage import decision_document, decision_from_document
from sparseband.tables.batch import Batch

_FORMAT = Format("sparseband model", 1)


class Model:
    def __init__(
        self,
        featurizer: Featurizer,
        decision: Decision,
        classes: Sequence[str],
        about: Mapping[str, Any],
    ) -> None:
        self.featurizer, self.decision = featurizer, decision
        self.classes_ = np.array(classes, dtype=object)
        self.about = dict(about)

    def decision_function(self, rows: Any) -> Vector:
        from sparseband.tables.records import batch_from_records

        return self.score_batch(batch_from_records(rows, self.featurizer.columns))

    def predict(self, rows: Any) -> Any:
        return self.classes_[(self.decision_function(rows) > 0).astype(int)]

    def score_batch(self, batch: Batch) -> Vector:
        return self.decision.scores(self.featurizer.transform(batch))

    def explain_batch(self, batch: Batch, top: int) -> list[list[Contribution]]:
        return explain_rows(self.featurizer, self.decision, self.featurizer.transform(batch), top)

    def to_bytes(self) -> bytes:
        return _FORMAT.pack(
            {
                "classes": self.classes_.tolist(),
                "about": self.about,
                "decision": decision_document(self.decision),
                "featurizer": self.featurizer.model_dump(),
            }
        )

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.to_bytes())


def load_model(path: str | PathLike[str]) -> Model:
    return _FORMAT.unpack(
        Path(path).read_bytes(),
        lambda d: Model(
            Featurizer.model_validate(d["featurizer"]),
            decision_from_document(d["decision"]),
            d["classes"],
            d["about"],
        ),
        str(path),
    )
