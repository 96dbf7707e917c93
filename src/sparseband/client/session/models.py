"""A session's models: reading them, choosing which is served, and scoring rows."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

from sparseband.client.session.files import with_pictures
from sparseband.client.session.routes import WAIT, Routes
from sparseband.client.values import as_name, is_frame, json_batches
from sparseband.errors import InputError
from sparseband.wire.common import without_nones
from sparseband.wire.models import (
    Live,
    ModelInfo,
    ModelPage,
    ModelSummary,
    Prediction,
    Predictions,
    Routing,
    Threshold,
)

NEWEST = "newest"


class Rule(TypedDict, total=False):
    """Which model predicts, and how its probabilities become a label."""

    model_id: str | None  # by default the live one
    threshold: float | None  # call a row `positive` just when that class is at least so likely
    positive: str | int | None  # by default the second of two classes
    min_confidence: float | None  # give no label where it would be less likely than this
    max_novelty: float | None  # nor where the row's novelty is above this


class Models(Routes):
    def model(
        self, *, wait: float = WAIT, model_id: str | None = None, after: str | None = None
    ) -> ModelInfo:
        """The live model, after waiting for a fit that is due, or the one named.

        With `after`, it waits for another model than that one, and gives that one if none comes.
        """
        fixed = model_id not in (None, NEWEST)
        query = {"wait": 0 if fixed else wait, "model_id": model_id, "after": after}
        return self._call(ModelInfo, "GET", "/model", params=query)

    def models(self) -> Iterator[ModelSummary]:
        for page in self._pages(ModelPage, "/models"):
            yield from page.models

    def live(self) -> Live:
        """Which model is served, and whether it is pinned."""
        return self._call(Live, "GET", "/live")

    def pin(
        self,
        model_id: str | None,
        *,
        threshold: float | None = None,
        positive: str | int | None = None,
        min_confidence: float | None = None,
        max_novelty: float | None = None,
    ) -> Live:
        """Serve this model however training goes on. With None, the newest is served again.

        Its predictions, exports and file then use the threshold and the cut-offs, unless they name
        others.
        """
        body = {"model_id": model_id, "threshold": threshold, "positive": as_name(positive)}
        body |= without_nones({"min_confidence": min_confidence, "max_novelty": max_novelty})
        return self._call(Live, "PUT", "/live", json=body)

    def promote(self) -> Live:
        """Pin the newest model, after waiting for a fit that is due."""
        newest = self.model(model_id=NEWEST).id or NEWEST
        return self._call(Live, "PUT", "/live", json={"model_id": newest})

    def roll_back(self) -> Live:
        """Pin the model that was live before this one, with the threshold that it had."""
        if not (previous := self.live().previous_id):
            raise InputError("There is no earlier model to go back to.")
        return self._call(Live, "PUT", "/live", json={"model_id": previous})

    def threshold(
        self,
        *,
        precision: float | None = None,
        recall: float | None = None,
        positive: str | int | None = None,
        model_id: str | None = None,
    ) -> Threshold:
        """The threshold that keeps this precision, or this recall, on new rows.

        If the answers cannot promise it, this raises. `start_audit` takes the same arguments.
        """
        target = {"precision": precision, "recall": recall}
        query = target | _fields({"positive": positive, "model_id": model_id})
        return self._call(Threshold, "GET", "/threshold", params=query)

    def routing(
        self, accuracy: float, *, max_novelty: float | None = None, model_id: str | None = None
    ) -> Routing:
        """The cut-offs with which this share of the rows that get a label are right.

        If the answers cannot promise it, this raises. `start_audit` takes the same `accuracy`.
        """
        query = {"accuracy": accuracy, "max_novelty": max_novelty, "model_id": model_id}
        return self._call(Routing, "GET", "/routing", params=query)

    @overload
    def predict(
        self, rows: Sequence[Mapping[str, Any]], *, explain: bool = ..., **rule: Unpack[Rule]
    ) -> list[Prediction]: ...
    @overload
    def predict(self, rows: Any, *, explain: bool = ..., **rule: Unpack[Rule]) -> Any: ...
    def predict(self, rows: Any, *, explain: bool = False, **rule: Unpack[Rule]) -> Any:
        """Score any number of rows, all with the same model.

        Dicts give a list. A pandas or polars frame gives a frame that joins onto it.
        """
        if not is_frame(rows):
            return self._predict(rows, explain, rule)
        from sparseband.client.frames import Frame, predictions_table

        frame = Frame(rows)
        scored = self._predict(frame.rows(), explain, rule)
        info = self.info()
        return frame.beside(predictions_table(scored, explain, bool(info.tags)), info.classes)

    def results(self, frame: Any, **rule: Unpack[Rule]) -> Any:
        """The labels and predictions of an uploaded frame's rows, as a frame that joins onto it."""
        from sparseband.client.frames import Frame, results_table

        ours, rows = Frame(frame), self._pool_rows()
        ids, export = rows.of_frame(ours), self._as_table(**_fields(rule))
        removed = (item.id for item in rows.removed())
        return ours.beside(results_table(export, ids, removed), self.info().classes)

    def save_model(self, path: str | os.PathLike[str], *, model_id: str | None = None) -> Path:
        """Write the file that `sparseband.load_model` and `sparseband predict` open."""
        return self._download("/model/file", path, model_id=model_id)

    def save_sql(
        self,
        path: str | os.PathLike[str],
        table: str,
        dialect: Literal["postgresql", "sqlite"] = "postgresql",
        *,
        schema: str | None = None,
        ignore_guesses: bool = False,
        **rule: Unpack[Rule],
    ) -> Path:
        """Write the model as one query, which gives the table's rows with their predictions."""
        query = {"table": table, "dialect": dialect, "schema": schema, **_fields(rule)}
        return self._download("/model/sql", path, ignore_guesses=ignore_guesses, **query)

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: Literal["csv", "jsonl", "parquet", "ris"] | None = None,
        label: str | int | None = None,
        **rule: Unpack[Rule],
    ) -> Path:
        """Write every row, or those with one `label`. The format defaults to the suffix."""
        chosen = format or Path(path).suffix.lstrip(".").lower()
        return self._download("/export", path, format=chosen, label=as_name(label), **_fields(rule))

    def _predict(
        self, rows: Iterable[Mapping[str, Any]], explain: bool, rule: Rule
    ) -> list[Prediction]:
        predictions: list[Prediction] = []
        body = {"explain": explain, **_fields(rule)}
        for part in json_batches(map(with_pictures, rows)):
            reply = self._call(Predictions, "POST", "/predict", json=body | {"rows": part})
            predictions += reply.predictions
            body["model_id"] = reply.model_id
        return predictions


def _fields(rule: Rule) -> dict[str, Any]:
    return without_nones({**rule, "positive": as_name(rule.get("positive"))})
