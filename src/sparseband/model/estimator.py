"""A model as a fitted scikit-learn classifier, of classes or of tags."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from sparseband.arrays import Probabilities, Scores
from sparseband.errors import InputError
from sparseband.tables.names import listed


class _Frozen(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`fit` learns nothing, and a clone is the same fitted model."""

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class SparsebandClassifier(_Frozen):
    """scikit-learn takes `classes_` to be sorted, so scores and probabilities follow that order."""

    def __init__(self, model: Any, classes: Any = None) -> None:
        self.model = model
        self.classes = classes

    @property
    def classes_(self) -> NDArray[Any]:
        return self._labels[self._order]

    def fit(self, X: Any, y: Any = None, **_: Any) -> Self:
        if y is not None and (unknown := set(np.ravel(y).tolist()) - set(self.classes_.tolist())):
            raise InputError(
                f"The model's classes are {self.classes_.tolist()}, but y has "
                f"{listed(sorted(map(str, unknown)))}. Give to_sklearn the `classes` that y uses."
            )
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self._labels[list(map(self.model.classes_.tolist().index, self.model.predict(X)))]

    def decision_function(self, X: Any) -> Scores:
        scores: Scores = self.model.decision_function(X)
        if scores.ndim == 1:
            return scores if self._order[0] == 0 else -scores
        # Scorers refuse −∞, so a class that the model has not seen goes just below the others.
        lowest = scores.min(axis=1, keepdims=True, where=np.isfinite(scores), initial=np.inf)
        return np.asarray(np.maximum(scores, lowest - 1)[:, self._order])

    @available_if(lambda self: self.model.calibration is not None)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Probabilities:
        return np.asarray(self.model.predict_proba(X)[:, self._order])

    @property
    def _labels(self) -> NDArray[Any]:
        """What stands for each of the model's classes, in the model's order."""
        names: NDArray[Any] = self.model.classes_
        return names if self.classes is None else np.array([self.classes[name] for name in names])

    @property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(self._labels, kind="stable")


class SparsebandTagger(_Frozen):
    """Its matrices have a column for each of `tags`, as MultiLabelBinarizer's do."""

    def __init__(self, model: Any, tags: list[str]) -> None:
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
        return np.asarray(self.model.is_tagged(X)[:, self._order], np.int64)

    def predict_proba(self, X: Any) -> Probabilities:
        return np.asarray(self.model.predict_proba(X)[:, self._order])

    def decision_function(self, X: Any) -> Scores:
        """Scorers refuse the −∞ of a tag that the model has not learned."""
        scores: Scores = self.model.decision_function(X)
        return np.nan_to_num(scores, neginf=-1e6)[:, self._order]

    def __sklearn_tags__(self) -> Any:
        own = super().__sklearn_tags__()
        own.classifier_tags.multi_label = True
        return own

    @property
    def _order(self) -> list[int]:
        return list(map(self.model.tags.index, self.tags))
