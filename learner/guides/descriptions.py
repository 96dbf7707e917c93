"""What the classes' names and descriptions suggest before any label does."""

import numpy as np

from sparseband.arrays import Block, dense
from sparseband.learner.contract import Descriptions
from sparseband.learner.guides.geometry import Geometry
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.pool import TEXT_KINDS


def described_weights(
    descriptions: Descriptions | None, classes: int, standardiser: Standardiser
) -> Block:
    """(d, classes) weights that score a row by its likeness to what was written of each class.

    The text itself would score about 1. A class gets zeros if the pool has none of its words and
    there are no embeddings: stray character n-grams say nothing of its meaning.
    """
    weights = np.zeros((len(standardiser.columns), classes), np.float32)
    if descriptions is None:
        return weights
    texts = dense(descriptions.features[:, standardiser.columns]) * standardiser.scale
    texts[:, ~np.isin(standardiser.kinds, list(TEXT_KINDS))] = 0
    is_usable = texts[:, np.isin(standardiser.kinds, ("word", "embedding"))].any(axis=1)
    relevance = standardiser.relevance
    for number in np.unique(descriptions.classes[is_usable]):
        text = texts[is_usable & (descriptions.classes == number)].mean(axis=0)
        weights[:, number] = relevance * text / (relevance @ text**2)
    return weights


def described_surroundings(
    descriptions: Descriptions | None, classes: int, geometry: Geometry
) -> Block:
    """(r, classes) weights that do the same by the surroundings, as if each text were a row."""
    weights = np.zeros((classes, geometry.axes.shape[1]), np.float32)
    if descriptions is not None:
        texts = geometry.surroundings(descriptions.features)
        texts /= np.sum(texts**2, axis=1, keepdims=True) + 1e-9
        counts = np.bincount(descriptions.classes)[descriptions.classes]
        np.add.at(weights, descriptions.classes, texts / counts[:, None])
    return weights.T
