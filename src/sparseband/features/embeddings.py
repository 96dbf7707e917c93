"""Sentence embeddings of a text column, computed by ONNX Runtime."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from statistics import fmean
from typing import Literal

import numpy as np

from sparseband.arrays import Matrix
from sparseband.errors import InputError
from sparseband.features.encoder import Feature, Floats, PretrainedEncoder, thin
from sparseband.features.model_recipe import Instructions, Recipe, read_instructions
from sparseband.features.sentence_model import SentenceModel, open_sentence_model
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch
from sparseband.tables.names import listed

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX export of sentence-transformers' model
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EMBEDDING_LENGTH = 1.5  # beside words, n-grams and topics of length 1
_SPREAD_ROWS = 100
_DEFAULT_DIGEST = "51aa60daa2ad08f8"  # how it starts; that export comes without instructions
_LANGUAGE_ROWS = 200
_LETTERS_TO_TELL_A_LANGUAGE = 200


class EmbeddingEncoder(PretrainedEncoder):
    type: Literal["embedding"] = "embedding"
    length: float
    recipe: Recipe = Recipe()

    def layout(self) -> list[tuple[GroupKind, int]]:
        return [("embedding", self.width)]

    def encode(self, batch: Batch) -> list[Matrix]:
        return [self.embed(batch) * np.float32(self.length)]

    def feature(self, kind: GroupKind, index: int) -> Feature:
        return Feature(f"meaning of {self.column} [{index}]", self.column, kind)

    def spread(self, sample: Batch) -> Floats:
        # Embedding is dear, and a few rows give the spread of a dense feature well enough.
        return super().spread(thin(sample, self.column, _SPREAD_ROWS))

    def embed(self, batch: Batch) -> Matrix:
        if self.derived.name in batch.vectors:
            return batch.vectors[self.derived.name]
        texts = ["" if cell is None else str(cell) for cell in batch.cells[self.column]]
        return self.open().embed(texts, self.recipe)

    def open(self) -> SentenceModel:
        model = open_sentence_model(self.model)
        self._require_digest(_digest(model, self.recipe), "embedding model")
        return model


def fit_embedding(column: str, model_name: str) -> EmbeddingEncoder:
    model = open_sentence_model(model_name)
    recipe = _instructions(model).recipe
    return EmbeddingEncoder(
        column=column,
        model=model.source,
        digest=_digest(model, recipe),
        width=model.width,
        length=EMBEDDING_LENGTH,
        recipe=recipe,
    )


def embedding_warnings(encoders: Sequence[EmbeddingEncoder], sample: Batch) -> Iterator[str]:
    """Why the embeddings may add nothing. The encoders all have the same model."""
    if not encoders:
        yield "No embeddings were computed, as there is no text column to use."
        return
    instructions = _instructions(encoders[0].open())
    name = encoders[0].model.partition("@")[0]
    if not instructions.states_pooling:
        yield (
            f"The embedding model {name} does not say how its tokens are pooled, so their mean is"
            " used. If it needs another way, add its modules.json and 1_Pooling/config.json."
        )
    if instructions.english_only and (
        foreign := [each.column for each in encoders if not _is_english(sample, each.column)]
    ):
        yield (
            f"The embedding model {name} is for English, but much of the text in"
            f" {listed(foreign)} is not, so it will add little. For other languages, start the"
            f" server with SPARSEBAND_EMBEDDING_MODEL={MULTILINGUAL_MODEL} and import again."
        )


def _instructions(model: SentenceModel) -> Instructions:
    if model.digest.startswith(_DEFAULT_DIGEST):
        return Instructions(Recipe(), states_pooling=True, english_only=True)
    try:
        return read_instructions(model.source, model.read)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The settings of {model.source} cannot be read: {error}") from error


def _digest(model: SentenceModel, recipe: Recipe) -> str:
    """Stored with each encoder, so the rule cannot change."""
    if recipe == Recipe():
        return model.digest
    return sha256(
        f"{model.digest} {recipe.pooling} {recipe.most_tokens} {recipe.prefix}".encode()
    ).hexdigest()


def _is_english(sample: Batch, column: str) -> bool:
    """Whether two thirds of it are. Short texts are judged several together, as one says little."""
    import py3langid

    passages = [""]
    for cell in filter(None, thin(sample, column, _LANGUAGE_ROWS).cells[column]):
        if len(passages[-1]) >= _LETTERS_TO_TELL_A_LANGUAGE:
            passages.append("")
        passages[-1] += f" {str(cell)[:1000].lower()}"
    return fmean(py3langid.classify(passage)[0] == "en" for passage in passages) >= 2 / 3
