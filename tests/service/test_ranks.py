"""Who outranks whom: rulings, people, imported labels and programs."""

import pytest

from sparseband import ApiError, Client
from sparseband.service.access.tokens import create_token
from sparseband.service.storage.backends import connect
from tests.support.samples import CLASSES, message_label, messages


@pytest.fixture
def holder(server):
    """A session, as the holder of a new token sees it."""

    def open_as(session, name, role):
        allowed = [] if role == "admin" else [session.id]
        token = create_token(connect(server.settings["database"]), name, role, allowed)
        return Client(server.url, token=token).session(session.id)

    return open_as


def in_force(session):
    return {label.item_id: label.label for label in session.labels()}


def abstain(items):
    return [None] * len(items)


@pytest.mark.parametrize("votes", [1, 2])
def test_a_program_s_abstention_leaves_the_row_to_people(client, upload, votes):
    session = client.create_session(upload(messages(30)).id, CLASSES, votes=votes)
    assert session.run(abstain, annotator="rules") == 0
    info = session.info()
    assert (info.status, info.abstained, info.skipped) == ("labeling", 30, 0)
    assert session.next(annotator="rules").status == "finished"
    for person in ["ada", "bob"][:votes]:
        items = session.next(100, annotator=person).items
        assert len(items) == 30
        session.label({item.id: "ham" for item in items}, annotator=person)
    assert (session.info().status, session.info().abstained) == ("finished", 0)


def test_skipped_rows_can_be_asked_again(client, http, upload):
    session = client.create_session(upload(messages(6)).id, CLASSES)
    session.skip(["000", "001"], annotator="ada")
    session.skip(["002"], annotator="bob")
    session.label({"003": "spam", "004": "ham", "005": "ham"}, annotator="bob")
    assert (session.info().status, session.info().skipped) == ("finished", 3)
    assert "can be asked again: 3" in session.info().reason
    path = f"/v1/sessions/{session.id}/skips"
    assert http.delete(path, params={"annotator": "ada"}).json()["recorded"] == 2
    assert [item.id for item in session.next(9, annotator="ada").items] == ["000", "001"]
    assert [http.delete(path).json()["recorded"] for _ in range(2)] == [1, 0]
    assert [item.id for item in session.next(9, annotator="cy").items] == ["002"]


@pytest.mark.parametrize("annotator", [None, "ada"])
def test_a_person_outranks_an_imported_label_which_outranks_a_program(client, upload, annotator):
    session = client.create_session(upload(messages(9)).id, CLASSES, labels_column="label")
    rules = session.label({"001": "spam"}, annotator="rules", source="automated")
    assert rules.in_force == {"001": "ham"}
    assert session.correct("002", "spam", annotator=annotator).in_force == {"002": "spam"}
    assert in_force(session)["002"] == "spam"
    assert session.agreement().alpha is None  # a column is no second person
    assert session.undo("002", annotator=annotator).in_force == {"002": "ham"}


def test_a_receipt_shows_a_tie_unless_votes_are_blind(client, pool, session, holder):
    session.label({"001": "ham"}, annotator="ada")
    assert holder(session, "bob", "labeler").label({"001": "spam"}).in_force == {"001": None}
    blind = client.create_session(pool.id, CLASSES, votes=2)
    assert holder(blind, "bob", "labeler").label({"001": "spam"}).in_force is None


def test_an_admin_withdraws_the_answer_of_the_one_named(session, holder):
    admin = holder(session, "root", "admin")
    session.label({"001": "ham"}, annotator="bob")
    admin.correct("001", "spam", final=True)
    with pytest.raises(ApiError, match="'bobb' has no answer"):
        admin.undo("001", annotator="bobb")
    assert admin.undo("001", annotator="bob").in_force == {"001": "spam"}
    last = list(session.history())[-1]
    assert (last.kind, last.annotator, last.withdrawn_by) == ("undo", "bob", "root")


def figures(agreement):
    return agreement.alpha, [(t.labels, t.compared, t.agreement) for t in agreement.annotators]


def test_rulings_leave_the_votes_and_alpha_as_they_were(session):
    items = ["001", "002", "003", "004"]
    session.label(dict(zip(items, ["ham", "ham", "spam", "spam"], strict=True)), annotator="ada")
    session.label(dict(zip(items, ["ham", "ham", "spam", "ham"], strict=True)), annotator="bob")
    before = session.agreement()
    assert session.correct("004", "ham", annotator="ada", final=True).in_force == {"004": "ham"}
    after = session.agreement()
    assert (figures(after), before.ties, after.ties) == (figures(before), 1, 0)
    assert session.undo("004", annotator="ada").in_force == {"004": None}
    assert figures(session.agreement()) == figures(before)


def test_a_labeler_under_an_admin_s_name_cannot_touch_the_ruling(session, holder):
    holder(session, "root", "admin").correct("001", "ham", final=True)
    namesake = holder(session, "root", "labeler")
    with pytest.raises(ApiError, match="has no answer"):
        namesake.undo("001")
    assert namesake.correct("001", "spam").in_force == {"001": "ham"}


def doubted(session):
    return [doubt.item_id for doubt in session.model().doubts]


@pytest.mark.parametrize(
    "confirmation", [{"annotator": "ada"}, {"annotator": "bob"}, {"annotator": "cy", "final": True}]
)
def test_a_doubt_that_a_person_has_confirmed_stays_away(session, confirmation):
    labels = {f"{n:03}": message_label(n) for n in range(60)}
    session.label(labels | {"003": "ham"}, annotator="ada")
    assert doubted(session)[0] == "003"
    session.correct("003", "ham", **confirmation)
    assert "003" not in doubted(session)
    session.label({f"{n:03}": message_label(n) for n in range(60, 80)}, annotator="ada")
    assert "003" not in doubted(session)


@pytest.mark.parametrize("wrong_first", [False, True])
def test_of_two_duplicates_labeled_differently_the_wrong_one_is_doubted(
    client, upload, wrong_first
):
    rows = messages(60)
    session = client.create_session(upload([*rows, rows[0] | {"id": "copy"}]).id, CLASSES)
    wrong, right = {"copy": "ham"}, {row["id"]: row["label"] for row in rows}
    session.label(wrong | right if wrong_first else right | wrong)
    assert doubted(session)[0] == "copy"
    assert "000" not in doubted(session)


def test_the_first_label_of_a_class_brings_a_fit(session):
    session.label({f"{n:03}": "ham" for n in range(17) if n % 3})
    assert session.model().id is None
    session.label({"000": "spam"})
    assert session.model().labels_used == 12


def test_a_model_whose_class_has_lost_its_labels_says_that_it_is_out_of_date(session):
    session.label({f"{n:03}": "ham" for n in range(17) if n % 3} | {"000": "spam"})
    first = session.model()
    session.correct("000", "ham")
    assert session.model().id == first.id
    assert "out of date" in session.model().warning
    assert "'spam'" in session.info().warning
    session.label({"003": "spam"})
    assert session.model().id != first.id
    assert session.model().warning is session.info().warning is None


def test_after_a_program_a_person_reviews_its_doubted_labels_and_abstentions(client, http, upload):
    session = client.create_session(upload(messages(80)).id, CLASSES, budget=70)
    labels = {f"{n:03}": message_label(n) for n in range(70)} | {"003": "ham"}
    session.label(labels, annotator="rules", source="automated")
    session.skip(["075", "076"], annotator="rules", source="automated")

    def review(annotator):
        ask = {"review": True, "count": 50, "annotator": annotator, "wait": 60}
        offer = http.post(f"/v1/sessions/{session.id}/next", json=ask).json()
        return [item["id"] for item in offer["items"]]

    asked = review("ada")
    assert (asked[0], {"075", "076"} <= set(asked[:10])) == ("003", True)
    assert sorted(asked + review("bob")) == [*labels, "075", "076"]
    session.label({item: message_label(item) for item in asked if item != "076"}, annotator="ada")
    session.skip(["076"], annotator="ada")
    assert in_force(session)["003"] == "spam"
    assert not set(review("bob")) & set(asked)
