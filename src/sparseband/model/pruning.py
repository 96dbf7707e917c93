"""A plain model with no more features than it needs."""

from dataclasses import replace

import numpy as np

from sparseband.features.embeddings import EmbeddingEncoder
from sparseband.features.featurizer import AnyEncoder, Featurizer
from sparseband.features.landmarks import LandmarkEncoder
from sparseband.features.text import TextEncoder
from sparseband.learner.decision import Decision, Multiclass, Scorecard, scorers_of
from sparseband.model.novelty.detector import Detector


def prune(
    featurizer: Featurizer, decision: Decision, detector: Detector | None = None
) -> tuple[Featurizer, Decision]:
    """The same scores, with no fragments, topics, embeddings, landmarks or unused words.

    Only a scorecard can do without them: in other models each word's value depends on the rest.
    The words that the `detector` knows count as used.
    """
    cards = {n: card for n, card in scorers_of(decision).items() if isinstance(card, Scorecard)}
    used = np.zeros(featurizer.dimension, bool)
    for card in cards.values():
        used[card.indices] = True
    if not used.any():
        return featurizer, decision
    encoders: list[AnyEncoder] = []
    kept = used.copy()
    for encoder, span in featurizer.spans:
        if isinstance(encoder, TextEncoder):
            known = detector.reference.words.get(encoder.column, []) if detector else []
            kept[span][[encoder.words.places[word] for word in known]] = True
            encoders.append(encoder.only_words(np.flatnonzero(kept[span])))
        elif not isinstance(encoder, EmbeddingEncoder | LandmarkEncoder):
            encoders.append(encoder)
            kept[span] = True
    places = np.cumsum(kept) - 1
    cards = {number: replace(card, indices=places[card.indices]) for number, card in cards.items()}
    pruned = featurizer.with_encoders(encoders, featurizer.spread[kept]).replace(warnings=[])
    if isinstance(decision, Multiclass):
        scorers = tuple(map(cards.get, range(len(decision.scorers))))
        return pruned, replace(decision, scorers=scorers)
    return pruned, cards[1]
