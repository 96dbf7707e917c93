"""The loop of one annotator: next, label, skip, correct and undo."""

import struct
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import pytest

from sparseband import ApiError, Client
from sparseband.learner.refits import next_fit_at
from sparseband.local import local_server
from tests.support.samples import CLASSES, csv_bytes, eventually, message_oracle, messages


def ids(offer):
    return [item.id for item in offer.items]


def in_force(session):
    return {label.item_id: label.label for label in session.labels()}


def test_items_are_on_offer_at_once_and_hide_the_answer(session):
    offer = session.next(3)
    assert (offer.status, offer.epoch, offer.band) == ("ok", 0, None)
    texts = {row["id"]: row["text"] for row in messages()}
    assert [item.data for item in offer.items] == [{"text": texts[i]} for i in ids(offer)]


def test_a_program_that_has_the_rows_can_ask_for_their_ids_alone(session):
    bare = session.next(30, data=False)
    assert [item.data for item in bare.items] == [{}] * 30
    assert ids(bare) == ids(session.next(30))


def test_packed_vectors_are_the_same_numbers_and_come_only_if_asked_for(client, http):
    vectors = np.random.default_rng(0).normal(size=(40, 9)).astype(np.float32).tolist()
    rows = [
        {"dense": dense, "float32": n / 7, "sparse": {"indices": [n, 900], "values": [1.5, 2.0]}}
        for n, dense in enumerate(vectors)
    ]
    session = client.create_session(client.upload(rows).id, CLASSES)

    def offered(**headers):
        path = f"/v1/sessions/{session.id}/next"
        items = http.post(path, json={"count": 40}, headers=headers).json()["items"]
        return [item["data"] for item in sorted(items, key=lambda item: int(item["id"]))]

    assert offered() == offered(Prefer="vectors=base64url") == rows
    assert {item.id: item.data for item in session.next(40).items} == {
        str(n): row for n, row in enumerate(rows)
    }
    for data, row in zip(offered(Prefer='wait=5, Vectors = "base64"'), rows, strict=True):
        numbers = struct.unpack("<9f", b64decode(data["dense"]["float32"], validate=True))
        assert data | {"dense": list(numbers)} == row


def test_asking_again_gives_the_unanswered_items_first(session):
    first = ids(session.next(3))
    assert ids(session.next(3)) == first
    session.label({first[1]: "ham"})
    again = ids(session.next(3))
    assert again[:2] == [first[0], first[2]]
    assert again[2] not in first


def test_racing_annotators_never_share_an_item(session):
    with ThreadPoolExecutor(8) as threads:
        offers = list(threads.map(lambda n: session.next(50, annotator=f"a{n}"), range(8)))
    given = [item_id for offer in offers for item_id in ids(offer)]
    assert len(given) == len(set(given)) == 300
    assert [offer.status for offer in offers].count("all_leased") == 2


def test_an_expired_lease_goes_to_someone_else_and_a_late_answer_still_counts(tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(20)))
    with local_server(lease_seconds=0.2) as server, Client(server.url) as client:
        session = client.create_session(client.upload(tmp_path / "rows.csv").id, CLASSES)
        [item_id] = ids(session.next(annotator="slow"))
        eventually(lambda: item_id in ids(session.next(20, annotator="quick")))
        assert session.label({item_id: "ham"}, annotator="slow").labeled == 1


def test_a_repeat_changes_nothing_and_a_contradiction_points_to_the_correction(session):
    assert session.label({"007": "ham"}).recorded == 1
    assert session.label({"007": "ham"}).recorded == 0
    with pytest.raises(ApiError, match=f"PUT /v1/sessions/{session.id}/labels/007") as refusal:
        session.label({"008": "ham", "007": "spam"})
    assert refusal.value.status == 409
    assert in_force(session) == {"007": "ham"}


@pytest.mark.parametrize(
    ("labels", "cause"),
    [({"001": "ham", "7": "ham"}, "no item '7'"), ({"001": "ham", "002": "eggs"}, "'eggs' is not")],
)
def test_a_batch_is_all_or_nothing(session, labels, cause):
    with pytest.raises(ApiError, match=cause) as refusal:
        session.label(labels)
    assert refusal.value.status == 422
    assert list(session.history()) == []


def test_history_keeps_every_step(session):
    session.skip(["001"], annotator="ada")
    session.label({"001": "ham"}, annotator="ada")
    session.correct("001", "spam", annotator="ada")
    assert in_force(session) == {"001": "spam"}
    assert session.undo("001").labeled == 0
    steps = [(event.kind, event.label, event.annotator) for event in session.history()]
    assert steps == [
        ("skip", None, "ada"),
        ("label", "ham", "ada"),
        ("correction", "spam", "ada"),
        ("undo", None, "ada"),
    ]
    assert in_force(session) == {}


def test_an_undone_item_is_the_next_one_asked(session):
    first, *_ = ids(session.next(3))
    session.label({first: "ham"})
    session.undo(first)
    assert first not in ids(session.next(200, annotator="other"))
    assert ids(session.next()) == [first]


def test_a_skipped_item_is_not_asked_again(session):
    [skipped] = ids(session.next())
    assert session.skip([skipped]).labeled == 0
    assert len(set(ids(session.next(300))) - {skipped}) == 299


def test_a_late_retry_cannot_bring_back_an_undone_label(http, session):
    path, key = f"/v1/sessions/{session.id}/labels", {"Idempotency-Key": "once"}
    body = {"labels": [{"item_id": "001", "label": "ham"}]}
    first = http.post(path, json=body, headers=key)
    session.undo("001")
    assert http.post(path, json=body, headers=key).json() == first.json()
    assert in_force(session) == {}
    body["labels"][0]["item_id"] = "002"
    assert http.post(path, json=body, headers=key).status_code == 422


@pytest.mark.parametrize("item_id", ["https://a//b", "..", "50% ?#", "9007199254740993123", "日本"])
def test_any_id_can_be_corrected_and_undone(client, http, upload, item_id):
    rows = [*messages(12), {"id": item_id, "text": "an odd one at lunch", "label": ""}]
    session = client.create_session(upload(rows).id, CLASSES)
    session.correct(item_id, "spam")
    assert in_force(session) == {item_id: "spam"}
    assert session.undo(item_id).labeled == 0
    path = f"/v1/sessions/{session.id}/labels/{quote(item_id, safe='').replace('.', '%2E')}"
    assert http.put(path, json={"label": "ham"}).json()["in_force"] == {item_id: "ham"}
    assert http.delete(path).json()["labeled"] == 0


def test_a_fit_starts_by_itself_at_ten_labels_and_after_a_correction(session):
    session.label({f"{n:03}": CLASSES[n % 3 == 0] for n in range(9)})
    assert session.model().id is None
    session.label({"009": "spam"})
    assert (session.model().epoch, session.model().labels_used) == (0, 10)
    offer = session.next()
    assert offer.epoch == 1
    assert offer.band > 0
    session.correct("009", "ham")
    assert session.model().epoch == 1


def test_the_step_between_fits_grows_to_two_percent():
    assert [next_fit_at(count) for count in (0, 9, 10, 495)] == [10, 10, 20, 500]
    assert all(0 < next_fit_at(n) - n <= max(10, 0.02 * n) for n in range(0, 100_000, 97))
    assert next_fit_at(next_fit_at(50_000)) - next_fit_at(50_000) >= 1000


def test_with_one_class_it_says_why_there_is_no_model(session):
    session.label({f"{3 * n + 1:03}": "ham" for n in range(10)})
    offer = session.next(wait=30)
    assert (offer.status, offer.epoch) == ("ok", 0)
    assert "one class" in offer.reason
    assert session.model().weights == []


def test_the_budget_bounds_leases_ends_with_a_fit_and_can_be_raised(client, pool):
    session = client.create_session(pool.id, CLASSES, budget=25)
    assert len(session.next(100, annotator="oracle").items) == 25
    assert session.next(annotator="other").status == "all_leased"
    assert session.run(message_oracle) == 25
    assert session.model().labels_used == 25
    assert (session.next().status, session.info().status) == ("finished", "finished")
    assert session.set_budget(27).status == "labeling"
    assert session.run(message_oracle) == 2


def test_duplicates_are_asked_once_and_the_pool_finishes(client, upload):
    rows = messages(15)
    pool = upload(rows + [row | {"id": f"1{row['id']}"} for row in rows[:5]])
    assert (pool.rows, pool.duplicates) == (20, 5)
    session = client.create_session(pool.id, CLASSES)
    assert session.run(message_oracle) == 15
    assert "Every row" in session.next().reason


def test_the_same_seed_and_answers_give_the_same_questions(client, pool):
    def questions(seed):
        session = client.create_session(pool.id, CLASSES, seed=seed)
        session.run(message_oracle, labels=30)
        return [event.item_id for event in session.history()]

    assert questions(5) == questions(5) != questions(6)


@pytest.mark.parametrize("abstains", [False, True])
def test_a_long_queue_keeps_its_order_and_the_rows_that_a_program_left(client, pool, abstains):
    session, twin = (client.create_session(pool.id, CLASSES, seed=1) for _ in range(2))
    order = ids(twin.next(270, annotator="rules"))
    if abstains:
        session.skip(order[:1], annotator="rules", source="automated")
    session.skip(order[abstains:250], annotator="ada")
    assert ids(session.next(10, annotator="rules")) == order[250:260]
    assert ids(session.next(1, annotator="bob")) == [order[0 if abstains else 260]]
