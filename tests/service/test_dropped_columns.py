import pytest

from sparseband import ApiError, load_model
from tests.support.samples import CLASSES, messages

ROWS = [row | {"stage": row["label"][0], "size": n % 7} for n, row in enumerate(messages(150))]


@pytest.fixture(scope="module")
def leaky(upload):
    return upload([row | {"label": row["label"] * (n < 80)} for n, row in enumerate(ROWS)])


@pytest.fixture
def drop(http):
    def drop(session, *names):
        return http.patch(f"/v1/sessions/{session.id}", json={"dropped_columns": names})

    return drop


def test_a_column_that_gives_the_labels_away_is_named_and_can_be_dropped(
    client, leaky, drop, tmp_path
):
    session = client.create_session(leaky.id, CLASSES, labels_column="label")
    before = session.model(wait=60)
    assert session.info().giveaway.column == "stage"
    assert "read off 'stage'" in before.notes[-1]

    assert drop(session, " Stage").json()["dropped_columns"] == ["stage"]
    after = session.model(wait=60)
    assert (after.labels_used, session.info().giveaway) == (before.labels_used, None)
    assert "stage" not in {weight.column for weight in after.weights}
    assert list(session.next().items[0].data) == ["text", "size"]
    session.save_model(tmp_path / "model")
    row = {"text": ROWS[-1]["text"], "size": 1}
    assert load_model(tmp_path / "model").predict([row]).tolist() == [ROWS[-1]["label"]]

    ham, spam = session.predict([row | {"stage": stage} for stage in "hs"], model_id=before.id)
    assert spam.score > ham.score
    drop(session)
    assert "stage" in {column.name for column in session.model(wait=60).columns}


def test_what_cannot_be_dropped_is_refused_and_changes_nothing(client, leaky, drop):
    session = client.create_session(leaky.id, CLASSES)
    for names, cause in {
        ("nope",): "no column 'nope'",
        ("id",): "ids",
        ("text", "stage", "size"): "nothing to learn from",
    }.items():
        refusal = drop(session, *names)
        assert (refusal.status_code, cause in refusal.json()["detail"]) == (422, True)
    assert session.info().dropped_columns == []
    with pytest.raises(ApiError, match="no column 'nope'"):
        client.create_session(leaky.id, CLASSES, dropped_columns=["nope"])


def test_a_fixed_schedule_drops_its_columns_at_the_start(client, leaky, drop):
    settings = {"strategy": "zhang2018", "sparsity": 3, "dropped_columns": ["stage"]}
    session = client.create_session(leaky.id, CLASSES, **settings)
    assert "stage" not in session.next().items[0].data
    assert (drop(session, "stage").status_code, drop(session).status_code) == (200, 409)
