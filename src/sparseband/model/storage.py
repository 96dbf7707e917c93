"""Decision functions and a strategy's state as bytes, without pickle."""

from dataclasses import fields
from typing import Any

from sparseband.arrays import Arrays
from sparseband.features.archive import Format
from sparseband.learner.decision import Decision, Halfspace, KernelMachine

_DECISION = Format("sparseband decision", 1)
_ARRAYS = Format("sparseband state", 1)


def decision_to_bytes(decision: Decision) -> bytes:
    return _DECISION.pack(decision_document(decision))


def decision_from_bytes(data: bytes) -> Decision:
    return _DECISION.unpack(data, decision_from_document, "The stored model")


def arrays_to_bytes(arrays: Arrays) -> bytes:
    return _ARRAYS.pack({"arrays": list(arrays.items())})


def arrays_from_bytes(data: bytes) -> Arrays:
    return _ARRAYS.unpack(data, lambda document: dict(document["arrays"]), "The stored state")


def decision_document(decision: Decision) -> dict[str, Any]:
    if isinstance(decision, Halfspace):
        return {
            "type": "halfspace",
            "indices": decision.indices,
            "values": decision.values,
            "intercept": float(decision.intercept),
        }
    return {
        "type": "kernel",
        "kernel": decision.kernel,
        "support": decision.support,
        "coefficients": decision.coefficients,
        "intercept": float(decision.intercept),
        "scale": decision.scale,
        "shift": decision.shift,
        "gamma": float(decision.gamma),
        "degree": int(decision.degree),
        "coef0": float(decision.coef0),
    }


def decision_from_document(document: dict[str, Any]) -> Decision:
    kind: type[Decision] = {"halfspace": Halfspace, "kernel": KernelMachine}[document["type"]]
    return kind(**{field.name: document[field.name] for field in fields(kind)})
