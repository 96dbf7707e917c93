import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from sparseband import container
from sparseband.errors import InputError, LimitError
from sparseband.model.classifier import Model
from sparseband.model.files import load_model
from sparseband.model.storage import (
    arrays_from_bytes,
    arrays_to_bytes,
    decision_from_bytes,
    decision_to_bytes,
)
from tests.features.rows import mixed_records
from tests.model.models import make_model

RELEASED = Path(__file__).parent / "released"
RECORDS = mixed_records(10, seed=5)


def edited(model, change):
    """The model's file after `change` has had its manifest and its members."""
    with zipfile.ZipFile(io.BytesIO(model.to_bytes())) as original:
        members = {name: original.read(name) for name in original.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    members["manifest.json"] = json.dumps(manifest)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as copy:
        for name, content in members.items():
            copy.writestr(name, content)
    return data.getvalue()


def npy(array):
    np.save(data := io.BytesIO(), array)
    return data.getvalue()


@pytest.mark.parametrize("name", ["v1-linear", "v1-rbf"])
def test_released_files_keep_their_scores(name):
    """Never regenerate these files: users hold others like them."""
    recorded = json.loads((RELEASED / "v1.json").read_text(encoding="utf-8"))
    scores = load_model(RELEASED / f"{name}.sparseband").decision_function(recorded["rows"])
    assert scores == pytest.approx(recorded[name], rel=1e-6, abs=1e-5)


@pytest.mark.parametrize("columns", [["note", "town", "seen"], ["price", "position"]])
@pytest.mark.parametrize("kind", ["linear", "poly", "rbf"])
def test_a_saved_model_gives_the_same_scores(kind, columns, tmp_path):
    model = make_model(kind, columns)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert (loaded.classes_.tolist(), loaded.about) == (["garden", "harbour"], {"labels_used": 40})
    loaded.decision = decision_from_bytes(decision_to_bytes(loaded.decision))
    assert loaded.decision_function(RECORDS).tolist() == model.decision_function(RECORDS).tolist()


def test_a_strategys_state_is_kept_exactly():
    state = {"$array": np.arange(3), "guide": np.array("dense"), "x": np.full((0, 2), np.nan, "f4")}
    restored = arrays_from_bytes(arrays_to_bytes(state))
    assert list(restored) == list(state)
    for name, array in state.items():
        np.testing.assert_array_equal(restored[name], array, strict=True)


def test_a_newer_version_asks_for_an_upgrade():
    newer = edited(make_model(), lambda manifest, _: manifest.update(version=99, featurizer=None))
    with pytest.raises(InputError, match=r"version 99.*Upgrade sparseband"):
        Model.from_bytes(newer)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is damaged, or is not a sparseband model"),
        (b"id,text\n1,hello\n", "is damaged, or is not a sparseband model"),
        (arrays_to_bytes({}), "is a sparseband state, not a sparseband model"),
        (None, "cannot be read: No such file"),
    ],
)
def test_another_file_is_refused_by_name(content, message, tmp_path):
    if content is not None:
        (tmp_path / "rows").write_bytes(content)
    with pytest.raises(InputError, match=f"rows {message}"):
        load_model(tmp_path / "rows")


def test_a_cut_or_a_changed_byte_never_changes_a_score():
    model = make_model(names=["price", "town"])
    data, expected = model.to_bytes(), model.decision_function(RECORDS).tolist()
    for place in range(0, len(data), 5):
        with pytest.raises(InputError):
            Model.from_bytes(data[:place])
        changed = data[:place] + bytes([data[place] ^ 0x11]) + data[place + 1 :]
        with suppress(InputError):  # some bytes of a ZIP, such as its dates, carry nothing
            assert Model.from_bytes(changed).decision_function(RECORDS).tolist() == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest, _: manifest.pop("decision"),
        lambda manifest, _: manifest["classes"].append("third"),
        lambda manifest, _: manifest["decision"].update(intercept=float("nan")),
        lambda manifest, _: manifest["featurizer"]["encoders"].pop(),
        lambda manifest, _: manifest["featurizer"]["columns"].pop(),
        lambda manifest, _: manifest["featurizer"]["encoders"][-2]["words"]["terms"].pop(),
        lambda _, members: members.update({"arrays/0.npy": npy(np.array([10**9]))}),
        lambda _, members: members.update({"arrays/1.npy": npy(np.array([{}], dtype=object))}),
    ],
)
@pytest.mark.parametrize("kind", ["linear", "rbf"])
def test_parts_that_do_not_fit_are_refused_on_opening(kind, change):
    with pytest.raises(InputError, match="is damaged"):
        Model.from_bytes(edited(make_model(kind), change))


def test_a_file_past_the_unpacked_limit_is_refused(monkeypatch):
    monkeypatch.setattr(container, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(LimitError, match="unpacks to more"):
        Model.from_bytes(make_model().to_bytes())
