import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from sparseband.errors import InputError
from sparseband.features.embeddings import DEFAULT_MODEL
from sparseband.features.featurizer import fit_featurizer
from sparseband.features.sentence_model import open_sentence_model
from sparseband.learner.decision import Halfspace
from sparseband.model.classifier import Model, load_model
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
    with pytest.raises(InputError, match=r"copy cannot be opened.*--embedding-model"):
        load_model(tmp_path / "model")
    found = load_model(tmp_path / "model", embedding_model=moved)
    assert found.predict(["purring tabby"]).tolist() == ["cats"]


def test_a_different_model_is_noticed(folder, tmp_path):
    cat_model(DEFAULT_MODEL).save(tmp_path / "model")
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_bytes(tokenizer.read_bytes().replace(b'"cat"', b'"tac"'))
    with pytest.raises(InputError, match=rf"not the embedding model.*{DEFAULT_MODEL}"):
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
