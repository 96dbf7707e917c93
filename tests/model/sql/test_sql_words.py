"""A scorecard's query finds a word just where the model does, in any script."""

import numpy as np
import pytest

from sparseband.errors import InputError
from sparseband.features.featurizer import Featurizer
from sparseband.features.text import Vocabulary, letter_encoder
from sparseband.learner.decision import Scorecard
from sparseband.model.classifier import Model
from sparseband.tables.schema import Column
from tests.support.spellings import PIECES, WORDS, awkward_texts


def scorecard(words, most_characters=50_000):
    """Its score spells out, in binary, which words a text has."""
    vocabulary = Vocabulary(terms=words, weights=np.ones(len(words), np.float32))
    encoder = letter_encoder("text", "").only_words(np.arange(0))
    encoder = encoder.model_copy(update={"words": vocabulary, "most_characters": most_characters})
    columns, places = [Column(name="text", kind="text")], np.arange(len(words))
    featurizer = Featurizer(columns=columns, encoders=[encoder], spread=1.0 * places, warnings=[])
    return Model(featurizer, Scorecard(places, 0.0 * places, 2.0**places), ["no", "yes"], {})


def differences(database, words, texts, **options):
    model = scorecard(words, **options)
    found = database.score(model, [{"text": text} for text in texts])
    scores = zip(texts, found, model.decision_function(texts), strict=True)
    odd = {text: int(row["sparseband_score"]) ^ int(score) for text, row, score in scores}
    return {
        text: [word for place, word in enumerate(words) if bits >> place & 1]
        for text, bits in odd.items()
        if bits
    }


@pytest.mark.parametrize("words", [WORDS, WORDS[:8]], ids=["any script", "ascii"])
def test_words_are_found_among_any_neighbours(database, words):
    assert differences(database, words, [*awkward_texts(500), *PIECES, "", None]) == {}


def test_only_the_start_of_a_long_text_is_read(database):
    texts = ["banana " * 20 + "a", "é" * 197 + " a", "é" * 198 + " at", "é" * 199 + " a"]
    assert differences(database, ["a"], texts, most_characters=200) == {}


def test_a_word_under_a_pile_of_marks_is_refused():
    with pytest.raises(InputError, match="too many ways"):
        scorecard(["z" + "\u0316\u0317\u0318\u0300\u0301\u0302"]).to_sql("rows")
