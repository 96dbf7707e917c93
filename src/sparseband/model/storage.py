"""Decision functions and a strategy's state as bytes, without pickle."""

from dataclasses import fields
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Arrays
from sparseband.container import Format
from sparseband.features.encoder import require
from sparseband.learner.calibration import Calibration
from sparseband.learner.decision import (
    Decision,
    Halfspace,
    KernelMachine,
    Multiclass,
    Scorecard,
    Scorer,
    scorers_of,
)
from sparseband.learner.tags.tagger import Tagger
from sparseband.tables.cells.values import python_value

_DECISION = Format("sparseband decision", 2)
_ARRAYS = Format("sparseband state", 1)
_KINDS: dict[str, type[Scorer]] = {
    "halfspace": Halfspace,
    "kernel": KernelMachine,
    "scorecard": Scorecard,
}
_OF_A_TAGGER = [field.name for field in fields(Tagger)[1:]]
_OWN_TO_A_CLASS = ("indices", "cuts", "values", "coefficients", "intercept")


def decision_to_bytes(decision: Decision) -> bytes:
    return _DECISION.pack(decision_document(decision))


def decision_from_bytes(data: bytes) -> Decision:
    return _DECISION.unpack(data, decision_from_document, "The stored model")


def arrays_to_bytes(arrays: Arrays) -> bytes:
    return _ARRAYS.pack({"arrays": list(arrays.items())})


def arrays_from_bytes(data: bytes) -> Arrays:
    return _ARRAYS.unpack(data, lambda document: dict(document["arrays"]), "The stored state")


def decision_document(decision: Decision) -> dict[str, Any]:
    if not isinstance(decision, Multiclass):
        return _scorer_document(decision)
    documents = [_scorer_document(scorer) if scorer else None for scorer in decision.scorers]
    shared = next(filter(None, documents))
    is_tagger = isinstance(decision, Tagger)
    return {
        "type": "tagger" if is_tagger else "multiclass",
        **{name: getattr(decision, name) for name in _OF_A_TAGGER if is_tagger},
        "shared": {key: part for key, part in shared.items() if key not in _OWN_TO_A_CLASS},
        "scorers": [
            own and {key: own[key] for key in _OWN_TO_A_CLASS if key in own} for own in documents
        ],
    }


def _scorer_document(scorer: Scorer) -> dict[str, Any]:
    name = next(name for name, kind in _KINDS.items() if isinstance(scorer, kind))
    parts = {
        field.name: python_value(getattr(scorer, field.name)) for field in fields(_KINDS[name])
    }
    return {"type": name, **parts}


def decision_from_document(document: dict[str, Any]) -> Decision:
    if document["type"] not in ("multiclass", "tagger"):
        return _scorer_from_document(document)
    shared = document["shared"]
    scorers = tuple(
        None if own is None else _scorer_from_document(own | shared) for own in document["scorers"]
    )
    if document["type"] == "tagger":
        return Tagger(scorers, *(document[name] for name in _OF_A_TAGGER))
    return Multiclass(scorers)


def _scorer_from_document(document: dict[str, Any]) -> Scorer:
    kind = _KINDS[document["type"]]
    return kind(**{field.name: document[field.name] for field in fields(kind)})


def calibration_from_document(document: dict[str, float] | None) -> Calibration | None:
    if document is None:
        return None
    calibration = Calibration(**document)
    sound = 0 < calibration.slope < np.inf and np.isfinite(calibration.offset)
    require(sound and 0 <= calibration.unseen <= 1, "a sound calibration")
    return calibration


def check_decision(decision: Decision, dimension: int, classes: int) -> None:
    """Raise ValueError unless it tells so many classes apart, in rows of so many features."""
    if isinstance(decision, Tagger):
        arrays = [getattr(decision, name) for name in _OF_A_TAGGER]
        require(len(decision.scorers) == classes and any(decision.scorers), "a name for each tag")
        shapes = [(classes,)] * 4 + [(len(decision.points), 2, classes)]
        require([each.shape for each in arrays] == shapes, "numbers for each tag")
        require(all(np.isfinite(each).all() for each in arrays), "finite numbers")
    elif isinstance(decision, Multiclass):
        require(len(decision.scorers) == classes > 2, "a name for each class")
        require(len(scorers_of(decision)) >= 2, "at least two scorers")
    else:
        require(classes == 2, "two class names")
    for scorer in scorers_of(decision).values():
        _check_scorer(scorer, dimension)


def _check_scorer(decision: Scorer, dimension: int) -> None:
    if not isinstance(decision, KernelMachine):
        indices = np.asarray(decision.indices)
        require(indices.shape == np.shape(decision.values) == (len(indices),), "paired weights")
        known = indices.dtype.kind in "iu" and ((indices >= 0) & (indices < dimension)).all()
        require(bool(known), "weights of known features")
        numbers: list[Any] = [decision.values]
        if isinstance(decision, Scorecard):
            require(np.shape(decision.cuts) == indices.shape, "a cut for each test")
            numbers.append(decision.cuts)
    else:
        support = decision.support
        require(decision.kernel in ("poly", "rbf"), "a known kernel")
        require(isinstance(decision.degree, int) and decision.degree > 0, "a positive degree")
        require(np.shape(decision.scale) == np.shape(decision.shift) == (dimension,), "a scale")
        require(np.shape(support) == (len(decision.coefficients), dimension), "support vectors")
        numbers = [decision.coefficients, decision.scale, decision.shift, decision.gamma]
        numbers += [decision.coef0, support.data if isinstance(support, csr_array) else support]
    require(all(np.isfinite(n).all() for n in [*numbers, decision.intercept]), "finite numbers")
