"""The words that move each class most.

A word's own weight tells only part: it also counts through its characters, its topics and its
embedding, which often leave that weight little to do. Scoring the word alone takes in all four.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sparseband.arrays import Matrix, Vector
from sparseband.learner.decision import Decision, Scorecard, scorers_of
from sparseband.learner.tags.tagger import Tagger
from sparseband.model.effects import Effect, Level
from sparseband.model.effects.sample import PoolSample

SHOWN = 15  # toward a class


def word_effects(
    decision: Decision, classes: Sequence[str], sample: PoolSample
) -> Iterator[Effect]:
    scorers = scorers_of(decision)
    if cards := {number: card for number, card in scorers.items() if isinstance(card, Scorecard)}:
        for number, card in cards.items():
            yield from _points(card, classes[number], sample)
        return
    for lexicon in sample.lexicons:
        moves = _centred(decision, lexicon.features)
        moves = moves[1:] - moves[0]
        scores = _centred(decision, lexicon.own)
        # Alone, even "the" fills a text. So a word is credited with no more than the rows that have
        # it really score beside the average, and a rare word moves few rows.
        lifts = lexicon.rows.T @ (scores - scores.mean(axis=0))
        lifts /= np.maximum(lexicon.shares * len(scores), 1)[:, None]
        credited = np.clip(moves, np.minimum(lifts, 0), np.maximum(lifts, 0))
        all_pulls = credited * np.sqrt(lexicon.shares)[:, None]
        for number, effects, pulls, strength in zip(
            scorers, moves.T, all_pulls.T, scores.std(axis=0), strict=True
        ):
            order = np.argsort(-pulls, kind="stable")
            shown = [place for place in order[:SHOWN] if pulls[place] > 0]
            if len(classes) == 2:
                shown += [place for place in order[::-1][:SHOWN] if pulls[place] < 0]
            levels = tuple(
                Level(lexicon.words[place], float(effects[place]), float(lexicon.shares[place]))
                for place in shown
            )
            if levels:
                yield Effect(classes[number], lexicon.column, "words", float(strength), levels)


def _centred(decision: Decision, features: Matrix) -> Vector:
    """Of shape (rows, scorers). What raises all of many classes alike speaks for none."""
    if (scores := decision.scores(features)).ndim == 1:
        return scores[:, None]
    known = scores[:, np.isfinite(scores[0])]
    return np.asarray(
        known - known.mean(axis=1, keepdims=True) * (not isinstance(decision, Tagger))
    )


def _points(card: Scorecard, label: str, sample: PoolSample) -> Iterator[Effect]:
    """A scorecard's words are their own effects."""
    features = [sample.featurizer.feature(index) for index in card.indices]
    passed = card.passed(sample.features)
    for column in dict.fromkeys(feature.column for feature in features if feature.kind == "word"):
        own = np.array([each.kind == "word" and each.column == column for each in features])
        shares = sample.presence[card.indices]
        order = np.lexsort([-np.abs(card.values), card.values < 0])
        levels = tuple(
            Level(str(features[place].text), float(card.values[place]), float(shares[place]))
            for place in order[own[order]]
        )
        yield Effect(label, column, "words", float(np.std(passed @ (card.values * own))), levels)
