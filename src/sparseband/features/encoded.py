"""A batch's features together with what they leave out, from one pass over its cells."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Matrix
from sparseband.features.featurizer import AnyEncoder, Featurizer
from sparseband.features.text import TextEncoder, WordCounts
from sparseband.tables.batch import Batch


@dataclass(frozen=True)
class Encoded:
    features: Matrix
    blocks: list[tuple[AnyEncoder, list[Matrix]]]
    words: dict[str, WordCounts]  # by text column


def encode(featurizer: Featurizer, batch: Batch) -> Encoded:
    blocks, words = [], {}
    for encoder in featurizer.encoders:
        if isinstance(encoder, TextEncoder):
            own, words[encoder.column] = encoder.encode_and_count(batch)
        else:
            own = encoder.encode(batch)
        blocks.append((encoder, own))
    return Encoded(featurizer.join([block for _, own in blocks for block in own]), blocks, words)


def blank_row(featurizer: Featurizer) -> Batch:
    """Enriched already, so it needs no embedding model."""
    row = Batch([""], {}, {})
    for column in (*featurizer.columns, *featurizer.derived_columns):
        if column.kind == "vector":
            zeros = np.zeros((1, column.width or 0), np.float32)
            row.vectors[column.name] = csr_array(zeros) if column.sparse else zeros
        else:
            row.cells[column.name] = [None]
    return row
