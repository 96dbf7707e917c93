"""What a fitted featurizer, and the effects measured with it, may hold of the pool."""

import json

import numpy as np
import pytest
import regex

from sparseband.features import privacy
from sparseband.features.featurizer import fit_featurizer
from sparseband.features.refit import lacks_features
from sparseband.learner.decision import Halfspace
from sparseband.model.effects.sample import PoolSample
from sparseband.model.effects.summary import measure_effects
from sparseband.tables.schema import Column
from tests.features.rows import active, batch_of, fit, fit_beside_numbers, names, notes, thrice


def held(featurizer):
    return json.dumps(featurizer.model_dump(), default=lambda _: None, ensure_ascii=False)


def effects_of(columns, batch):
    featurizer = fit_featurizer(columns, batch)
    decision = Halfspace(np.arange(featurizer.dimension), np.linspace(1, 2, featurizer.dimension))
    effects = measure_effects(decision, ["no", "yes"], PoolSample(featurizer, batch))
    return {effect.column: effect.levels for effect in effects}


@pytest.mark.parametrize("others", [0, 30, 400])
def test_a_term_needs_three_distinct_rows(others):
    rare = ["quixotic quixotic quixotic 秘密", "a quixotic 秘密"]
    copies = ["Zygote jazz"] * 5 + ["zygote  JAZZ ", "ｚｙｇｏｔｅ jazz", "zy\u200bgote\njazz"]
    featurizer = fit("text", [*rare, *copies, *thrice("walrus", "heron"), *notes(others)])
    assert "walrus" in names(featurizer, "word")
    assert not [part for part in ("qui", "xot", "秘", "zyg", "jaz") if part in held(featurizer)]


def test_the_records_of_one_paper_are_one_row():
    columns = [Column(name="title", kind="text", role="title")]
    columns += [Column(name="doi", kind="ignored", role="doi")]
    titles = [f"Zygotes of the northern walrus{end}" for end in ("", ".", "!")] + notes(30)
    dois = ["10.1000/same"] * 3 + [f"10.1000/{n}" for n in range(30)]
    assert "zyg" not in held(fit_featurizer(columns, batch_of(title=titles, doi=dois)))


def test_the_order_of_words_and_rows_leaves_no_trace():
    texts = thrice("zebra owes mallory apples", "bob met alice")
    backwards = [" ".join(text.split()[::-1]) for text in reversed(texts)]
    assert fit("text", texts).to_bytes() == fit("text", backwards).to_bytes()
    towns = ["Cowes", "Aston", "Brill"] * 3
    assert names(fit_beside_numbers("category", towns)) == [f"x = {t}" for t in sorted(towns[:3])]


@pytest.mark.parametrize(
    "number",
    [
        "07946095831",
        "(794) 609-5831",
        "7946 0958 3179 4609",
        "tel:+44.7946.0958",
        "７９４６０９５８",
    ],
)
def test_addresses_and_long_numbers_stay_only_as_shapes_however_common(number):
    texts = thrice(f"ask <Quentin.Vox@zyx-mail.org>, or {number} by 2024 at") + notes(30)
    featurizer = fit("text", texts)
    assert not [
        part for part in ("que", "vox", "zyx", "794", "609", "095") if part in held(featurizer)
    ]
    assert {"@", "2024"} <= set(names(featurizer, "word"))
    assert "“…###…”" in active(featurizer, "5550001234")


def vain_reads_to_the_end(pattern, text):
    """A search tries each start in turn, and a partial match is a try that ran out of text."""
    tries = (pattern.match(text, start, partial=True) for start in range(len(text)))
    return sum(bool(found and found.partial) for found in tries)


@pytest.mark.parametrize("part", ["a", "a.", "1 a", "@", " ", "-"])
def test_looking_for_addresses_and_numbers_rereads_a_long_text_no_more_often(part):
    patterns = [each for each in vars(privacy).values() if isinstance(each, regex.Pattern)]
    short, long = ([vain_reads_to_the_end(p, part * n) for p in patterns] for n in (50, 500))
    assert short == long != []
    assert not privacy.identifies(part * 50_000 + " @")


def test_a_category_shows_no_rare_value_address_or_long_number():
    cells = ["Aston", "Brill", "ada@example.org", "020 7946 0958"] * 5 + ["Rare"] * 2
    sizes = list(range(len(cells)))
    batch = batch_of(x=[*cells, *["Copied"] * 9], size=[*sizes, *[0] * 9])
    columns = [Column(name="x", kind="category"), Column(name="size", kind="number")]
    assert names(fit_featurizer(columns, batch), "category") == ["x = Aston", "x = Brill"]
    assert {level.name for level in effects_of(columns, batch)["x"]} == {"Aston", "Brill"}
    assert not lacks_features(fit_featurizer(columns, batch), columns, batch)


def test_a_column_of_numbers_spells_out_no_long_one():
    phones = (4_155_550_123 + np.random.default_rng(0).lognormal(16, 2, 41).round()).tolist()
    [encoder] = fit("number", phones).encoders
    [levels] = effects_of([Column(name="x", kind="number")], batch_of(x=phones)).values()
    kept = [*encoder.centres, *(encoder.knots[0] * encoder.units + encoder.centres)]
    kept += [end for level in levels for end in (level.low, level.high)]
    assert set(np.round(kept)).isdisjoint(phones)
    assert not fit("number", [phones[0], None]).encoders[0].centres.any()


def test_a_pool_of_a_few_rows_starts_with_terms_that_are_not_its_own():
    one, other = fit("text", ["quixotic", "jazz"]), fit("text", ["walrus", "heron"])
    assert names(one) == names(other)
    assert "Add more rows" in one.warnings[0]
    assert lacks_features(one, one.columns, batch_of(x=thrice("walrus", "heron")))
