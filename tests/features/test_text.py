import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparseband.arrays import dense
from sparseband.features.featurizer import fit_featurizer
from sparseband.features.ngrams import GramIndex, common_grams
from sparseband.features.text import FULL_COLUMNS
from sparseband.features.tokens import tokenize, words_of
from sparseband.tables.folding import fold
from sparseband.tables.schema import Column
from tests.features.rows import GARDEN, HARBOUR, active, batch_of, fit, names, notes, thrice


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("FREE!!", ["free", "!", "!"]),
        ("£1.50/min", ["£", "1", ".", "50", "/", "min"]),
        ("Don’t", ["don't"]),
        ("'quoted'", ["'", "quoted", "'"]),
        ("win🎁now❤️", ["win", "🎁", "now", "❤"]),
        ("🇳🇴🇸🇪", ["🇳🇴", "🇸🇪"]),
        ("हिन्दी", ["हिन्दी"]),
        ("مَرْحَبًا", ["مَرْحَبًا"]),
        ("STRAßE", ["strasse"]),
        ("𝐅𝐑𝐄𝐄", ["free"]),
        ("ｆｒ\u200bｅｅ\ufeff", ["free"]),
        ("免费领取", ["免", "费", "领", "取", "免费", "费领", "领取"]),
        ("新iPhoneセール", ["新", "iphone", "セ", "ー", "ル", "セー", "ール"]),
        ("ฟรี", ["ฟ", "รี", "ฟรี"]),
    ],
)
def test_words_in_any_script(token, words):
    assert words_of(fold(token)) == words


def test_a_pile_of_combining_marks_is_cut_short():
    assert len(fold("x" + "\u0301\u200b\u0316\uff9e" * 10_000)) == 31


def test_composed_and_decomposed_accents_are_one_text():
    featurizer = fit("text", thrice("café crème", "thé vert", "한국어 시험"))
    for text in ["café crème", "한국어"]:
        assert active(featurizer, text)
        assert active(featurizer, unicodedata.normalize("NFD", text)) == active(featurizer, text)


def test_a_phrase_is_found_inside_unseen_text_without_spaces():
    featurizer = fit("text", thrice("今天免费领取礼品", "明天下午开会", "免费电影票"))
    assert "免费" in active(featurizer, "这个是免费的", "word")


def test_a_word_is_named_by_itself_unless_there_are_several_text_columns():
    texts = thrice("free prize", "see you", "call me")
    assert "free" in names(fit("text", texts), "word")
    columns = [Column(name="title", kind="text"), Column(name="body", kind="text")]
    both = fit_featurizer(columns, batch_of(title=texts, body=texts))
    assert {"title: free", "body: free"} <= set(names(both, "word"))


def test_characters_match_unseen_words_and_the_shape_of_numbers():
    featurizer = fit("text", thrice("freebie 0800123", "lunch at noon", "call me"))
    assert not active(featurizer, "freedom 5551234", "word")
    found = active(featurizer, "freedom 5551234", "characters")
    assert {"“fre…”", "“…ree…”", "“…####…”", "“…###”"} <= set(found)


def test_words_are_weighted_by_log_count_and_rarity():
    found = active(fit("text", thrice("a b", "a c", "d")), "a a b unseen", "word")
    expected = np.array([(1 + np.log(2)) * (1 + np.log(10 / 7)), 1 + np.log(10 / 4)])
    assert [found["a"], found["b"]] == pytest.approx(expected / np.linalg.norm(expected))


def test_a_word_in_every_text_is_no_feature():
    assert names(fit("text", thrice("item one", "item two")), "word") == ["one", "two"]


def test_topics_are_named_by_words_and_join_texts_that_share_none():
    featurizer = fit("text", notes(400))
    ends = names(featurizer, "topic")[0].removeprefix("topic: ").split(" vs ")
    leading = {end.split(", ")[0] for end in ends}
    assert len(leading & set(GARDEN)) == len(leading & set(HARBOUR)) == 1
    topics = next(group for group in featurizer.groups if group.kind == "topic")
    texts = batch_of(x=["rose tulip spade", "hedge mulch prune", "ferry tide pier"])
    rose, hedge, ferry = dense(featurizer.transform(texts))[:, topics.start : topics.stop]
    assert rose @ hedge > 0 > rose @ ferry


@pytest.mark.parametrize("cell", [None, "", " \n", "\u200b", "zzzz ǂǂǂ", "\x00", "\ud800"])
def test_text_with_nothing_known_gives_zeros(cell):
    assert active(fit("text", notes(100)), cell) == {}


def test_long_texts_keep_few_nonzeros():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 8)) for _ in range(2000)]
    texts = [" ".join(rng.choice(words, 300)) for _ in range(60)]
    assert fit("text", texts).transform(batch_of(x=texts)).nnz / 60 < 400


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text(), max_size=4))
def test_folding_all_tokens_at_once_equals_folding_each(texts):
    tokens = tokenize(texts)
    expected = [fold(token) for text in texts for token in text.split()]
    assert [tokens.distinct[place] for place in tokens.places] == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("ab語🎁", max_size=7), max_size=5))
def test_gram_counts_equal_those_of_plain_slicing(tokens):
    grams = common_grams(tokens, np.ones(len(tokens)), (3, 4), most=1000)
    counts = GramIndex(grams).count(tokens).toarray()
    for token, row in zip(tokens, counts, strict=True):
        padded = f" {token} "
        expected = Counter(padded[i : i + n] for n in (3, 4) for i in range(len(padded) - n + 1))
        assert {gram: count for gram, count in zip(grams, row, strict=True) if count} == expected


def test_of_many_columns_only_those_with_the_most_text_get_more_than_words():
    cells = {f"short{n}": notes(100, seed=n) for n in range(2)}
    cells |= {f"long{n}": [f"{a} {a}" for a in notes(100, seed=n)] for n in range(FULL_COLUMNS)}
    batch = batch_of(**cells)
    featurizer = fit_featurizer([Column(name=name, kind="text") for name in cells], batch)
    kinds = {name: set() for name in cells}
    for group in featurizer.groups:
        kinds[featurizer.feature(group.start).column].add(group.kind)
    assert kinds["short0"] == kinds["short1"] == {"word"}
    assert kinds["long0"] == kinds["long7"] == {"word", "characters", "topic"}
    row = featurizer.transform(batch).toarray()[0]
    shown = {featurizer.name(index) for index in np.flatnonzero(row)}
    assert {f"short1: {word}" for word in cells["short1"][0].split()} <= shown
    np.testing.assert_allclose(featurizer.transform(batch.take([0])).toarray()[0], row, atol=1e-6)
