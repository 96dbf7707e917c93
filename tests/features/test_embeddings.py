import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from sparseband.errors import InputError
from sparseband.features.embeddings import DEFAULT_MODEL, MULTILINGUAL_MODEL
from sparseband.features.featurizer import Featurizer, fit_featurizer
from sparseband.features.model_recipe import Recipe
from sparseband.features.sentence_model import open_sentence_model
from sparseband.learner.decision import Halfspace
from sparseband.model.classifier import Model
from sparseband.model.files import load_model
from sparseband.tables.schema import Column
from tests.features.rows import batch_of

RELEASED_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
COLUMNS = [Column(name="x", kind="text")]
TEXTS = ["A kitten sleeps.", "Shares fell sharply.", "My cat is napping on the sofa today.", ""]


@pytest.fixture(scope="module")
def snapshot():
    try:
        hf_hub_download(DEFAULT_MODEL, "onnx/model.onnx")
        return Path(hf_hub_download(DEFAULT_MODEL, "tokenizer.json")).parent
    except OSError as error:
        pytest.skip(f"{DEFAULT_MODEL} cannot be downloaded: {error}")


@pytest.fixture
def folder(snapshot, tmp_path):
    return shutil.copytree(snapshot, tmp_path / "copy")


def cat_model(source):
    featurizer = fit_featurizer(COLUMNS, batch_of(x=TEXTS), str(source))
    group = featurizer.groups[-1]
    cat, money = open_sentence_model(str(source)).embed(["cat", "money"]).astype(float)
    decision = Halfspace(np.arange(group.start, group.stop), cat - money)
    return Model(featurizer, decision, ["money", "cats"], {})


def test_texts_that_mean_the_same_lie_close(snapshot):
    kitten, shares, cat, blank = open_sentence_model(DEFAULT_MODEL).embed(TEXTS)
    assert kitten @ cat > 0.4 > 0.15 > kitten @ shares
    assert np.linalg.norm(kitten) == pytest.approx(1)
    assert not blank.any()


def test_embeddings_keep_their_released_values(snapshot):
    released = open_sentence_model(f"{DEFAULT_MODEL}@{RELEASED_REVISION}")
    assert released.digest.startswith("51aa60daa2ad08f8")
    assert released.embed(TEXTS)[0, :3] == pytest.approx([0.05407, 0.00749, -0.02839], abs=1e-4)


def test_an_embedding_depends_on_no_other_row_and_only_on_the_start_of_a_long_text(snapshot):
    model = open_sentence_model(DEFAULT_MODEL)
    apart = np.vstack([model.embed([text]) for text in TEXTS])
    np.testing.assert_allclose(model.embed(TEXTS * 2)[:4], apart, atol=1e-6)
    np.testing.assert_allclose(*model.embed(["word " * 300, "word " * 50_000]), atol=1e-6)


def test_stored_embeddings_spare_the_network(snapshot):
    featurizer = fit_featurizer(COLUMNS, batch_of(x=TEXTS), DEFAULT_MODEL)
    (derived,) = featurizer.derived_columns
    enriched = featurizer.enrich(batch_of(x=TEXTS))
    assert enriched.vectors[derived.name].shape == (4, derived.width) == (4, 384)
    without = featurizer.with_embedding_model("/no/such/folder")
    assert (without.transform(enriched) != featurizer.transform(batch_of(x=TEXTS))).nnz == 0


def test_a_model_file_pins_the_hub_revision(snapshot, tmp_path):
    cat_model(DEFAULT_MODEL).save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert model.featurizer.embedders[0].model == f"{DEFAULT_MODEL}@{snapshot.name}"
    assert model.predict(["purring tabby", "interest rates"]).tolist() == ["cats", "money"]


def test_a_moved_model_is_named_and_can_be_pointed_to(folder, tmp_path):
    model = cat_model(folder)
    model.save(tmp_path / "model")
    moved = folder.rename(tmp_path / "moved")
    open_sentence_model.cache_clear()
    with pytest.raises(InputError, match=r"(?s)copy cannot be opened.*--embedding-model"):
        load_model(tmp_path / "model")
    found = load_model(tmp_path / "model", embedding_model=moved)
    assert found.predict(["purring tabby"]).tolist() == ["cats"]


def test_a_different_model_is_noticed(folder, tmp_path):
    cat_model(DEFAULT_MODEL).save(tmp_path / "model")
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_bytes(tokenizer.read_bytes().replace(b'"cat"', b'"tac"'))
    with pytest.raises(InputError, match=rf"(?s)not the embedding model.*{DEFAULT_MODEL}"):
        load_model(tmp_path / "model", embedding_model=folder)


def test_a_broken_network_is_refused(folder):
    (folder / "onnx/model.onnx").write_bytes(b"cut short")
    with pytest.raises(InputError, match="not a usable embedding model"):
        fit_featurizer(COLUMNS, batch_of(x=TEXTS), str(folder))


def test_a_folder_without_a_model_is_told_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match=r"tokenizer\.json and onnx/model\.onnx"):
        fit_featurizer(COLUMNS, batch_of(x=TEXTS), str(tmp_path))


def test_without_the_extra_the_message_names_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"sparseband\[embeddings\]"):
        fit_featurizer(COLUMNS, batch_of(x=TEXTS), str(tmp_path))


def test_a_pool_without_text_says_that_it_has_no_embeddings():
    featurizer = fit_featurizer([Column(name="x", kind="number")], batch_of(x=[1, 2]), "unused")
    assert featurizer.derived_columns == []
    assert "no text column" in featurizer.warnings[0]


GERMAN = ["Das Wetter ist heute schön", "Wir sehen uns morgen", "Der Zug ist wieder zu spät"]


def test_text_in_another_language_is_told_of_a_multilingual_model(snapshot):
    (warning,) = fit_featurizer(COLUMNS, batch_of(x=GERMAN), DEFAULT_MODEL).warnings
    assert "is for English" in warning
    assert MULTILINGUAL_MODEL in warning
    assert fit_featurizer(COLUMNS, batch_of(x=TEXTS), DEFAULT_MODEL).warnings == []


@pytest.fixture
def other_model(folder):
    """A model that is not the default, with these files beside its network."""

    def other_model(pooling=None, modules=("Transformer", "Pooling"), **files):
        with (folder / "tokenizer.json").open("a") as tokenizer:
            tokenizer.write("\n")
        if pooling:
            listed = [{"type": f"models.{kind}", "path": kind} for kind in modules]
            (folder / "modules.json").write_text(json.dumps(listed))
            (folder / "Pooling").mkdir()
            (folder / "Pooling/config.json").write_text(json.dumps(pooling))
        (folder / "README.md").write_text(files.pop("card", ""))
        for name, settings in files.items():
            (folder / f"{name}.json").write_text(json.dumps(settings))
        return str(folder)

    return other_model


MEAN = {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}
PROMPTS = {"prompts": {"query": "q: ", "document": "d: "}}


@pytest.mark.parametrize(
    ("files", "recipe"),
    [
        ({"pooling": {"pooling_mode_cls_token": True}}, Recipe(pooling="cls")),
        ({"pooling": {"pooling_mode": "lasttoken"}}, Recipe(pooling="last")),
        ({"card": "extractor(texts, { pooling: 'cls' })"}, Recipe(pooling="cls")),
        ({"pooling": MEAN, "config_sentence_transformers": PROMPTS}, Recipe(prefix="q: ")),
        (
            {"pooling": MEAN, "card": 'Start with "query: " or "passage: ".'},
            Recipe(prefix="query: "),
        ),
        ({"pooling": MEAN, "config_sentence_transformers": {"prompts": {"query": "q"}}}, Recipe()),
        ({"pooling": MEAN, "sentence_bert_config": {"max_seq_length": 8}}, Recipe(most_tokens=8)),
    ],
)
def test_a_models_own_recipe_is_followed_and_stored(other_model, files, recipe):
    fitted = fit_featurizer(COLUMNS, batch_of(x=TEXTS), other_model(**files))
    (embedder,) = Featurizer.from_bytes(fitted.to_bytes()).embedders
    assert (embedder.recipe, fitted.warnings) == (recipe, [])
    plain = embedder.open().embed(TEXTS)
    assert np.allclose(embedder.embed(batch_of(x=TEXTS)), plain) == (recipe == Recipe())


def test_a_prefix_goes_before_each_text_that_is_not_blank(snapshot):
    model = open_sentence_model(DEFAULT_MODEL)
    prefixed = model.embed(["cat", ""], Recipe(prefix="query: "))
    np.testing.assert_allclose(prefixed, model.embed(["query: cat", ""]), atol=1e-6)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"pooling": MEAN, "modules": ["Transformer", "Pooling", "Dense"]}, "Dense layer"),
        ({"pooling": MEAN | {"pooling_mode_max_tokens": True}}, "mean_tokens and max_tokens"),
        ({"pooling": {"pooling_mode": "weightedmean"}}, "weightedmean"),
    ],
)
def test_a_recipe_that_cannot_be_followed_is_refused(other_model, files, reason):
    with pytest.raises(InputError, match=reason):
        fit_featurizer(COLUMNS, batch_of(x=TEXTS), other_model(**files))


def test_a_model_that_states_no_pooling_gets_a_warning(other_model):
    source = other_model(card="---\nlanguage:\n- en\n- de\n---\n")
    (warning,) = fit_featurizer(COLUMNS, batch_of(x=GERMAN), source).warnings
    assert "does not say how its tokens are pooled" in warning
