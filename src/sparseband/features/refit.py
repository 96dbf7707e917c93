"""Features for a pool whose rows have changed."""

from collections.abc import Sequence, Set

import numpy as np
from scipy.sparse import csr_array

from sparseband.features.categories import CategoryEncoder, common_values
from sparseband.features.featurizer import AnyEncoder, Featurizer, fit_featurizer
from sparseband.features.privacy import distinct_rows
from sparseband.features.text import TextEncoder, common_words
from sparseband.tables.batch import Batch
from sparseband.tables.schema import FEATURE_KINDS, Column


def lacks_features(featurizer: Featurizer, columns: Sequence[Column], rows: Batch) -> bool:
    """Whether a word or a category recurs in these rows that it has no feature for."""
    rows = rows.take(distinct_rows(columns, rows))
    read = {column.name for column in featurizer.columns}
    for column in columns:  # one that was constant has no encoder at all
        if column.kind in FEATURE_KINDS and column.name not in read:
            cells = rows.cells.get(column.name, ())
            if len(common_words(cells) if column.kind == "text" else common_values(cells)) > 1:
                return True
    return any(_unknown_to(encoder, rows) for encoder in featurizer.encoders)


def _unknown_to(encoder: AnyEncoder, rows: Batch) -> Set[str | None]:
    if isinstance(encoder, CategoryEncoder) and encoder.part is None:
        return set(common_values(rows.cells[encoder.column])) - set(encoder.values)
    if isinstance(encoder, TextEncoder):
        return set(common_words(rows.cells[encoder.column])) - set(encoder.words.terms)
    return set()


def forgets(old: Featurizer, new: Featurizer, rows: Batch) -> bool:
    """Whether these rows have a term or a value that the old one holds and the new one does not."""
    present = np.unique(csr_array(old.transform(rows)).indices).tolist()
    held = {each for each in map(old.feature, present) if each.text or each.kind == "category"}
    return not held.issubset(map(new.feature, range(new.dimension)))


def refit_featurizer(old: Featurizer, columns: Sequence[Column], sample: Batch) -> Featurizer:
    """Embeddings are stored with the rows, so their encoders stay as they are."""
    new = fit_featurizer(columns, sample, pictures=old.pictures)
    texts = [each for each in old.embedders if each not in old.pictures]
    read = {column.name for column in new.columns} | {each.column for each in texts}
    return new.replace(
        columns=[column for column in columns if column.name in read],
        encoders=[*new.encoders, *texts],
        spread=np.concatenate([new.spread, *(each.spread(sample) for each in texts)]),
    )
