from collections import Counter

import pytest

from tests.support.databases import one_database
from tests.support.numbers import ROWS, answer_audit, census, label_as_a_person, refusal

CLASSES = ["west", "north", "south"]


def compass(row):
    return "west" if row["x"] < -0.4 else "north" if row["z"] > 0 else "south"


def oracle(items):
    return [compass(item.data) for item in items]


@pytest.fixture
def session(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="svm")
    label_as_a_person(session, 30, oracle)
    assert session.model().id
    return session


@pytest.fixture
def post(http, session):
    return lambda route, **body: http.post(
        f"/v1/sessions/{session.id}/{route}", json=body
    ).raise_for_status()


def audited(session, size):
    audit = session.start_audit(size)
    answer_audit(session, oracle)
    return session.audit(audit.id)


@one_database
def test_a_census_gives_the_true_figures_confusions_and_mistakes(session, http):
    audit = audited(session, 600)
    predictions = census(session, audit.id, session.predict(ROWS, model_id=audit.model_id))
    truth = [compass(row) for row in ROWS]
    pairs, found = Counter(zip(truth, predictions, strict=True)), audit.estimates
    assert (found.precision, found.recall) == (None, None)
    for name, each in zip(CLASSES, found.classes, strict=True):
        assert each.label == name
        assert each.precision.low == pytest.approx(pairs[name, name] / predictions.count(name))
        assert each.recall.high == pytest.approx(pairs[name, name] / truth.count(name))
    wrong = {pair: count for pair, count in pairs.items() if pair[0] != pair[1]}
    assert {(c.label, c.prediction): c.answers for c in found.confusions} == wrong

    path, worst = f"/v1/sessions/{session.id}/audits/{audit.id}/mistakes", found.confusions[0]
    first = http.get(path, params={"limit": 2}).json()
    rest = http.get(path, params={"limit": 1000, "cursor": first["next_cursor"]}).json()
    mistakes = first["mistakes"] + rest["mistakes"]
    assert Counter((compass(m["data"]), m["prediction"]) for m in mistakes) == wrong
    pair = {"label": worst.label, "prediction": worst.prediction, "limit": 1000}
    assert len(http.get(path, params=pair).json()["mistakes"]) == worst.answers


def test_an_audit_keeps_its_figures_as_classes_are_added_renamed_and_merged(session, post):
    audit = audited(session, 150)
    post("classes", name="east")
    assert session.audit(audit.id).estimates == audit.estimates

    post("classes/rename", name="west", to="left")
    renamed = session.audit(audit.id).estimates
    assert renamed.model_dump_json() == audit.estimates.model_dump_json().replace('"west', '"left')

    draws = list(session.audit_draws(audit.id))
    post("classes/merge", name="left", into="north")
    merged = session.audit(audit.id)
    assert (merged.status, merged.ended, merged.estimates) == ("complete", "merged", renamed)
    assert list(session.audit_draws(audit.id)) == draws
    assert refusal(lambda: session.enlarge_audit(audit.id, 200))[0] == 409


@one_database
def test_a_model_from_before_a_merge_is_audited_in_the_classes_of_today(session, post):
    old = session.model().id
    post("classes/merge", name="west", into="south")
    audit = session.start_audit(100, model_id=old)
    answer_audit(session, lambda items: [x.replace("west", "south") for x in oracle(items)])
    found = session.audit(audit.id).estimates
    assert [each.label for each in found.classes] == ["north", "south"]
    assert found.accuracy.value > 0.7


@one_database
def test_a_class_added_during_an_audit_counts_as_missed(session, post):
    audit = session.start_audit(60)
    post("classes", name="east")
    answer_audit(session, lambda items: ["east"] * len(items))
    east = session.audit(audit.id).estimates.classes[-1]
    assert (east.label, east.precision, east.recall.value) == ("east", None, 0)
    session.model()
    assert "No row is labeled 'east'" in session.advice().reason
