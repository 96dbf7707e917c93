"""The `torch` extra on real networks. Only scripts/test-torch collects this file."""

import csv
import io
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw

from sparseband import Client, InputError, load_model
from sparseband.features.embeddings import MULTILINGUAL_MODEL, fit_embedding
from sparseband.features.picture_model import DEFAULT_NETWORK, open_picture_model
from sparseband.features.sentence_model import open_sentence_model
from sparseband.tables.batch import Batch
from tests.support.pictures import data_uri, saved, write_folder

SHAPES = ["ring", "star"]


def drawing(number):
    """Its colours, place and size are random, so its coarse pixels say little of its shape."""
    chance = random.Random(number)
    image = Image.new("RGB", (128, 128), tuple(chance.choices(range(150, 256), k=3)))
    ink, radius = tuple(chance.choices(range(110), k=3)), chance.uniform(25, 40)
    centre = np.array([chance.uniform(radius, 128 - radius) for _ in "xy"])
    if number % 2:
        angles = chance.random() + np.arange(10) * np.pi / 5
        points = centre + (np.tile([1, 0.4], 5) * radius * [np.cos(angles), np.sin(angles)]).T
        ImageDraw.Draw(image).polygon(points.ravel().tolist(), ink)
    else:
        ImageDraw.Draw(image).circle(centre.tolist(), radius, outline=ink, width=6)
    return image


@pytest.fixture(scope="module")
def client():
    with Client.embedded(None) as running:
        yield running


def test_a_few_labels_teach_shapes_and_the_model_file_agrees(client, tmp_path):
    files = {f"{number}.png": saved(drawing(number)) for number in range(16)}
    folder = write_folder(tmp_path / "drawings", files)
    session = client.create_session(client.upload(folder).id, SHAPES)
    session.label({f"{number}.png": SHAPES[number % 2] for number in range(6)})
    rows = list(csv.DictReader(io.StringIO(session.export(tmp_path / "all.csv").read_text())))
    assert all(row["sparseband_prediction"] == SHAPES[int(row["id"][:-4]) % 2] for row in rows)

    model = load_model(session.save_model(tmp_path / "model"))
    assert model.featurizer.pictures[0].model.startswith(f"{DEFAULT_NETWORK}@")
    scores = model.decision_function([folder / rows[0]["id"], data_uri(files[rows[1]["id"]])])
    assert scores == pytest.approx([float(row["sparseband_score"]) for row in rows[:2]], abs=1e-3)

    copy = shutil.copytree(
        Path(hf_hub_download(DEFAULT_NETWORK, "config.json")).parent, tmp_path / "net"
    )
    load_model(tmp_path / "model", embedding_model=copy)
    other = shutil.copytree(copy, tmp_path / "other")
    (other / "preprocessor_config.json").write_text("{}")
    with pytest.raises(InputError, match="is not the picture network"):
        load_model(tmp_path / "model", embedding_model=other)


def test_a_thin_strip_is_encoded_like_any_picture():
    [vector] = open_picture_model(DEFAULT_NETWORK).embed([Image.new("RGB", (800, 1))])
    assert np.linalg.norm(vector) == pytest.approx(1)


def test_a_text_model_without_onnx_reads_other_languages(tmp_path):
    snapshot = Path(hf_hub_download(MULTILINGUAL_MODEL, "tokenizer.json")).parent
    settings = ["config.json", "modules.json", "sentence_bert_config.json", "1_Pooling/config.json"]
    for name in ["tokenizer.json", "model.safetensors", *settings]:
        (link := tmp_path / name).parent.mkdir(exist_ok=True)
        link.symlink_to(hf_hub_download(MULTILINGUAL_MODEL, name, revision=snapshot.name))
    texts = [
        *("Ich habe meine Karte verloren.", "Il pleuvra toute la journée demain."),
        *("カードをなくしました。", "Завтра весь день будет дождь."),
        *("He perdido mi tarjeta.", "明天会下一整天的雨。"),
    ]
    encoder = fit_embedding("text", str(tmp_path))
    vectors = encoder.embed(Batch([""] * len(texts), {"text": texts}, {}))
    same_meaning = np.equal.outer(*[np.arange(len(texts)) % 2] * 2)
    assert (vectors @ vectors.T)[same_meaning].min() > 0.7
    assert (vectors @ vectors.T)[~same_meaning].max() < 0.3
    assert open_sentence_model(str(tmp_path)).embed([""]).any() is np.False_
