"""A model of tags as a fitted multilabel classifier of scikit-learn."""

from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from sparseband.arrays import Probabilities, Scores
from sparseband.errors import InputError


class RowTagger(Protocol):
    @property
    def tags(self) -> list[str]: ...

    def is_tagged(self, rows: Any) -> NDArray[np.bool_]: ...

    def decision_function(self, rows: Any) -> Scores: ...

    def predict_proba(self, rows: Any) -> Probabilities: ...


class SparsebandTagger(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """It is frozen. Its matrices have a column for each of `tags`, as MultiLabelBinarizer's do."""

    def __init__(self, model: RowTagger, tags: list[str]) -> None:
        self.model = model
        self.tags = tags

    @property
    def classes_(self) -> NDArray[np.intp]:
        return np.arange(len(self.tags))

    def fit(self, X: Any, y: Any = None, **_: Any) -> Self:
        if y is not None and np.shape(y)[1:] != (len(self.tags),):
            raise InputError(f"y needs a column of 0 and 1 for each of the tags {self.tags}.")
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        return self.model.is_tagged(X)[:, self._order].astype(np.int64)

    def predict_proba(self, X: Any) -> Probabilities:
        return self.model.predict_proba(X)[:, self._order]

    def decision_function(self, X: Any) -> Scores:
        """Scorers refuse the −∞ of a tag that the model has not learned."""
        return np.nan_to_num(self.model.decision_function(X), neginf=-1e6)[:, self._order]

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        own = super().__sklearn_tags__()
        own.classifier_tags.multi_label = True
        return own

    @property
    def _order(self) -> list[int]:
        return list(map(self.model.tags.index, self.tags))
