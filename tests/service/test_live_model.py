"""Which model is served, with what probabilities, and under which class names."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from sparseband import Model
from tests.support.samples import CLASSES, message_oracle, messages

ROWS = [{"text": row["text"]} for row in messages(20, seed=1)]
TOPICS = {"billing": "invoice refund", "delivery": "parcel courier", "login": "password locked"}


class Api:
    def __init__(self, http, session):
        self.session, self.http, self.path = session, http, f"/v1/sessions/{session.id}"

    def get(self, route, headers=None, **query):
        return self.http.get(self.path + route, params=query, headers=headers)

    def post(self, route, **body):
        return self.http.post(self.path + route, json=body).raise_for_status().json()

    def pin(self, model_id):
        return self.http.put(f"{self.path}/live", json={"model_id": model_id}).json()

    def predict(self, rows=ROWS, **rule):
        return self.post("/predict", rows=rows, **rule)["predictions"]

    def file(self, **query):
        return Model.from_bytes(self.get("/model/file", **query).content)

    def export(self, **query):
        return list(csv.DictReader(io.StringIO(self.get("/export", **query).text)))

    def label(self, count, oracle=message_oracle):
        """Each fit ends before more labels come, so its speed changes neither it nor the rows."""
        for given in range(0, count, 10):
            self.session.run(oracle, labels=min(10, count - given))
            model = self.session.model()
        return model.id


@pytest.fixture
def api(http, session):
    return Api(http, session)


def test_a_download_takes_in_the_labels_since_the_last_fit(api):
    api.label(23)
    assert api.file(wait=0).about["labels_used"] == 20
    assert api.file().about["labels_used"] == 23
    api.label(2)
    api.export()
    assert api.session.model().labels_used == 25
    fits = len(list(api.session.models()))
    api.export()
    assert len(list(api.session.models())) == fits


def test_a_pinned_model_stays_live_until_another_is_promoted_and_can_come_back(api):
    first = api.label(20)
    assert api.pin("newest")["model_id"] == first
    before = api.predict()
    api.label(20)
    live = api.get("/live").json()
    assert (live["model_id"], live["pinned"], live["newest_labels_used"]) == (first, True, 40)
    assert api.predict() == before != api.predict(model_id="newest")
    assert api.file().about["model_id"] == api.session.model().id == first
    assert api.export() == api.export(model_id=first)

    promoted = api.pin(live["newest_id"])
    assert api.predict() == api.predict(model_id="newest")
    assert promoted["previous_id"] == first
    api.pin(promoted["previous_id"])
    assert api.predict() == before
    assert api.pin(None) == promoted | {"pinned": False}
    assert api.pin("missing")["status"] == 404


@pytest.mark.parametrize("route", ["/model", "/model/file"])
def test_a_conditional_get_sends_nothing_until_something_changes(api, route):
    api.label(10)
    held = {"If-None-Match": f'"other", W/{api.get(route).headers["etag"]}'}
    unchanged = api.get(route, held)
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    api.label(10)
    assert api.get(route, held).status_code == 200


def test_a_program_can_wait_for_another_model(api):
    first = api.label(10)
    assert api.get("/model", after=first, wait=0.1).json()["id"] == first
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(api.get, "/model", after=first, wait=60)
        second = api.label(10)
        assert waiting.result().json()["id"] == second != first


def test_probabilities_and_rules_agree_over_http_in_exports_and_in_the_file(api):
    api.label(30)
    found = api.get("/threshold", recall=0.8).json()
    assert (found["positive"], found["recall"] >= 0.8) == (CLASSES[1], True)
    rows = [{"text": row["text"]} for row in messages()]
    for rule in ({}, {"threshold": found["threshold"]}, {"min_confidence": found["threshold"]}):
        online, exported = api.predict(rows, **rule), api.export(**rule)
        labels = [prediction["label"] for prediction in online]
        assert labels == [row["sparseband_prediction"] or None for row in exported]
        assert labels == api.file().predict(rows, **rule).tolist()
        if "threshold" in rule:
            assert labels.count(CLASSES[1]) / len(rows) == pytest.approx(found["share"])
    spam = [prediction["probabilities"]["spam"] for prediction in online]
    assert spam == [float(row["sparseband_probability_spam"]) for row in exported]
    assert spam == api.file().predict_proba(rows)[:, 1].tolist()
    assert api.get("/threshold", recall=0.8, precision=0.8).status_code == 422
    assert api.get("/export", threshold=0.5, positive="eggs").status_code == 422


@pytest.fixture
def tickets(client, http, upload):
    rows = [
        {"id": f"{name}{n}", "text": f"about {words} number{n % 7} case{n}"}
        for name, words in TOPICS.items()
        for n in range(30)
    ]
    session = client.create_session(upload(rows).id, [*TOPICS, "other"], strategy="svm")
    api = Api(http, session)
    api.label(30, lambda items: [item.id.rstrip("0123456789") for item in items])
    return api


def test_many_classes_are_served_while_one_is_unseen(tickets):
    model = tickets.session.model()
    assert model.unseen_classes == ["other"]
    assert model.class_shares == pytest.approx(dict.fromkeys(TOPICS, 1 / 3) | {"other": 0})
    assert {weight.label for weight in model.weights} == set(model.intercepts) == set(TOPICS)
    predictions = tickets.predict([{"text": words} for words in TOPICS.values()], explain=True)
    for name, prediction in zip(TOPICS, predictions, strict=True):
        assert prediction["label"] == prediction["toward"] == name != prediction["against"]
        assert sum(prediction["probabilities"].values()) == pytest.approx(1)
        total = sum(part["contribution"] for part in prediction["explanation"])
        assert total + prediction["intercept"] == pytest.approx(prediction["score"])
    assert all(row["id"].startswith(row["sparseband_prediction"]) for row in tickets.export())


def test_an_earlier_model_follows_a_rename_and_a_merge(tickets):
    earlier, rows = tickets.pin("newest")["model_id"], [{"text": w} for w in TOPICS.values()]
    before = tickets.predict(rows)[0]["probabilities"]
    tickets.post("/classes/rename", name="billing", to="money")
    assert tickets.file().predict(rows).tolist() == ["money", "delivery", "login"]
    tickets.post("/classes/merge", name="login", into="money")
    after = tickets.predict(rows)
    assert [prediction["label"] for prediction in after] == ["money", "delivery", "money"]
    assert after[0]["probabilities"]["money"] == pytest.approx(before["billing"] + before["login"])
    shown = tickets.session.model()
    assert (shown.id, shown.classes) == (earlier, ["money", "delivery", "other"])
    assert shown.fitted_classes == tickets.file().classes_.tolist() == [*TOPICS, "other"]
    assert tickets.file(model_id="newest").predict(rows).tolist() == ["money", "delivery", "money"]


def test_a_model_leads_with_its_words_in_the_api_and_in_its_file(api):
    api.label(40)
    shown, truth = api.session.model(), {row["id"]: row["label"] for row in messages()}
    [effect] = shown.effects
    assert (effect.label, effect.kind) == ("spam", "words")
    assert api.predict([{"text": effect.levels[0].name}])[0]["label"] == "spam"
    assert [level.name for level in api.file().effects[0].levels] == [e.name for e in effect.levels]
    assert {
        name: {truth[item] for item in items} for name, items in shown.typical_rows.items()
    } == {name: {name} for name in CLASSES}
    [prediction] = api.predict(ROWS[:1], explain=True)
    assert prediction["reasons"][0]["name"] in ROWS[0]["text"].split()


def test_a_plain_model_can_be_added_up_by_hand(client, http, pool):
    api = Api(http, client.create_session(pool.id, CLASSES, plain=True, sparsity=8))
    api.label(40)
    shown = api.session.model()
    assert (shown.plain, list(shown.size_costs)) == (True, [5, 8])
    assert 0 < len(shown.weights) <= 8
    by_hand = [
        shown.intercept + sum(w.value for w in shown.weights if w.name in row["text"].split())
        for row in ROWS
    ]
    assert [prediction["score"] for prediction in api.predict()] == by_hand
    assert api.file().decision_function(ROWS).tolist() == by_hand
