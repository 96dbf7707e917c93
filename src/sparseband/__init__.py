"""An active-learning labeling service.

The names below, `sparseband.oracles` and `sparseband.planted` are the public Python API. Every
other module may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sparseband.errors import ApiError, InputError, SparsebandError, UnreachableError

if TYPE_CHECKING:
    from sparseband.ask_and_tell import Learner
    from sparseband.client.client import Client
    from sparseband.client.session import Session
    from sparseband.model.classifier import Model
    from sparseband.model.files import load_model
    from sparseband.wire.pools import Item

__all__ = [
    "ApiError",
    "Client",
    "InputError",
    "Item",
    "Learner",
    "Model",
    "Session",
    "SparsebandError",
    "UnreachableError",
    "load_model",
]

# Loaded on first use, so that the command line starts quickly and the client needs no SciPy.
_HOMES = {
    "Client": "client.client",
    "Session": "client.session",
    "Item": "wire.pools",
    "Learner": "ask_and_tell",
    "Model": "model.classifier",
    "load_model": "model.files",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
