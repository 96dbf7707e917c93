"""The features of a column of pictures: what a pretrained network sees in each."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Matrix
from sparseband.errors import InputError
from sparseband.features.encoder import Feature, PretrainedEncoder
from sparseband.features.picture_model import PictureModel, open_picture_model
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch
from sparseband.tables.cells.files import FileCell
from sparseband.tables.folders.faults import UnreadableError

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURES_PER_RUN = 16
Vector = NDArray[np.float32]


class Encoded(NamedTuple):
    digest: str
    picture: "Image"
    vector: Vector


class PictureEncoder(PretrainedEncoder):
    type: Literal["picture"] = "picture"

    def layout(self) -> list[tuple[GroupKind, int]]:
        return [("vector", self.width)]  # the learner's embeddings are those of words

    def encode(self, batch: Batch) -> list[Matrix]:
        return [self.embed(batch)]

    def feature(self, kind: GroupKind, index: int) -> Feature:
        return Feature(f"look of {self.column} [{index}]", self.column, "embedding")

    def embed(self, batch: Batch, known: Mapping[str, Vector] | None = None) -> Matrix:
        """`known` has vectors by digest. An empty cell gets zeros."""
        if self.derived.name in batch.vectors:
            return batch.vectors[self.derived.name]
        vectors, faults = self.try_embedding(batch, known or {})
        for row, reason in faults.items():
            raise InputError(
                f"Row {row + 1}, column {self.column!r}: the picture cannot be used ({reason})."
            )
        return vectors

    def try_embedding(
        self, batch: Batch, known: Mapping[str, Vector]
    ) -> tuple[Matrix, dict[int, str]]:
        """Also gives, by row, why each picture that could not be read was not."""
        cells = {
            row: cell for row, cell in enumerate(batch.cells[self.column]) if isinstance(cell, str)
        }
        found, faults = dict(known), dict[str, str]()
        unknown = dict.fromkeys(cell for cell in cells.values() if cell not in known)
        for run in self.runs(unknown, _own_content, faults):
            found |= {each.digest: each.vector for each in run}
        vectors = np.zeros((len(batch), self.width), np.float32)
        for row, cell in cells.items():
            vectors[row] = found.get(cell, 0)
        return vectors, {row: faults[cell] for row, cell in cells.items() if cell in faults}

    def runs(
        self, digests: Iterable[str], read: Callable[[str], bytes], faults: dict[str, str]
    ) -> Iterator[list[Encoded]]:
        """A few at a time. Why one cannot be read goes into `faults`."""
        from sparseband.tables.folders.pictures import decode_picture  # slow to import

        left = list(digests)
        for start in range(0, len(left), PICTURES_PER_RUN):
            pictures = {}
            for digest in left[start : start + PICTURES_PER_RUN]:
                try:
                    pictures[digest] = decode_picture(read(digest))
                except UnreadableError as error:
                    faults[digest] = str(error)
            if pictures:
                vectors = self.open().embed(list(pictures.values()))
                yield list(map(Encoded, pictures, pictures.values(), vectors))

    def open(self) -> PictureModel:
        model = open_picture_model(self.model)
        self._require_digest(model.digest, "picture network")
        return model


def picture_encoder(column: str, model_name: str) -> PictureEncoder:
    model = open_picture_model(model_name)
    return PictureEncoder(column=column, model=model.source, digest=model.digest, width=model.width)


def readable(batch: Batch, encoders: Sequence[PictureEncoder], faults: dict[str, str]) -> Batch:
    """The rows whose pictures can be read, with their vectors. The others' ids go into `faults`."""
    for encoder in encoders:
        vectors, reasons = encoder.try_embedding(batch, {})
        faults |= {batch.ids[row]: reason for row, reason in reasons.items()}
        batch = replace(batch, vectors=batch.vectors | {encoder.derived.name: vectors})
    return batch.take([row for row, item_id in enumerate(batch.ids) if item_id not in faults])


def _own_content(cell: str) -> bytes:
    if not isinstance(cell, FileCell):
        raise UnreadableError("only its digest is given; send the picture itself")
    return cell.read()
