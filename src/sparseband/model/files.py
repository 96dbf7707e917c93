"""Opening a model file, whichever kind of model it holds."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any

from sparseband.errors import InputError
from sparseband.model.classifier import Model
from sparseband.model.tags.tag_model import TagModel


def load_model(
    path: str | PathLike[str], embedding_model: str | PathLike[str] | None = None
) -> Model:
    """Open a model file. `embedding_model` says where the one it was trained with is now."""
    try:
        with Path(path).open("rb") as file:
            model = TagModel.FORMAT.read(file, _from_document, fspath(path))
    except OSError as error:
        raise InputError(f"{fspath(path)} cannot be read: {error.strerror}.") from error
    if model.featurizer.embedders:
        needed = model.featurizer.embedders[0].model
        if embedding_model is not None:
            model.featurizer = model.featurizer.with_embedding_model(fspath(embedding_model))
        try:
            model.featurizer.embedders[0].open()
        except InputError as error:
            raise InputError(
                f"{error}\n{fspath(path)} needs {needed}. To use a copy of it, give its folder as "
                "--embedding-model, or as embedding_model in Python."
            ) from error
    return model


def _from_document(document: dict[str, Any]) -> Model:
    kind = TagModel if document["decision"]["type"] == "tagger" else Model
    return kind.from_document(document)
