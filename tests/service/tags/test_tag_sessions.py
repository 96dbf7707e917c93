"""Answering with tags, and changing them."""

import pytest

from sparseband import ApiError
from tests.support.tags import TAGS, all_tags_of, tagged_text, tagger, tags_in, tags_of


def test_a_program_teaches_all_tags_at_once(session):
    assert session.run(tagger, labels=60) == 60
    assert session.model().labels_used == 60
    predicted = session.predict([{"text": tagged_text(n)} for n in range(1000, 1100)])
    assert sum(each.tags == tags_of(n) for n, each in enumerate(predicted, 1000)) >= 80
    assert list(predicted[0].probabilities) == TAGS
    assert 0 <= predicted[0].novelty <= 1
    assert session.advice().outcome == "continue"


def test_no_tag_is_an_answer_and_no_skip(session):
    session.label({"1": [], "2": ["lost", "card", "lost"]})
    session.skip("3")
    assert tags_in(session) == {"1": [], "2": ["card", "lost"]}
    assert (session.info().labeled, session.info().skipped) == (2, 1)
    assert [event.label for event in session.history()] == ["no tags", "card; lost", None]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"goal": "find"}, "looks for one class"),
        ({"strategy": "svm"}, "adaptive or random"),
        ({"classes": ["a", "b"]}, "either"),
        ({"tags": ["fee", "Fee"]}, "must differ"),
    ],
)
def test_what_has_no_meaning_is_refused(client, tag_pool, settings, cause):
    with pytest.raises(ApiError, match=cause):
        client.create_session(tag_pool.id, **{"tags": TAGS} | settings)


def test_an_answer_of_the_wrong_kind_stores_nothing(client, session, tag_pool):
    for labels, cause in [({"1": "card"}, "has tags"), ({"1": [], "2": ["x"]}, "not a tag")]:
        with pytest.raises(ApiError, match=cause):
            session.label(labels)
    assert tags_in(session) == {}
    with pytest.raises(ApiError, match="one class"):
        client.create_session(tag_pool.id, ["a", "b"]).label({"1": ["a"]})


def test_a_new_tag_is_unknown_and_offered_where_it_is_likeliest(taught):
    taught.add_tag("urgent")
    assert {tuple(label.unknown) for label in taught.labels()} == {("urgent",)}
    found = taught.unknown(limit=5)
    assert (found.tag, found.counts) == ("urgent", {"urgent": 100})
    assert sum("urgent" in all_tags_of(item.id) for item in found.items) >= 4

    first, second = (item.id for item in found.items[:2])
    taught.label({first: ["urgent"]}, among=["urgent"])
    taught.label({second: []}, among=["urgent"], annotator="a second person")
    assert tags_in(taught)[first] == [*tags_of(first), "urgent"]
    assert tags_in(taught)[second] == tags_of(second)
    assert taught.unknown(limit=0).counts == {"urgent": 98}


def test_an_answer_from_an_older_screen_keeps_its_meaning(session):
    session.add_tag("urgent")
    session.rename_tag("card", "cards")
    session.remove_tag("fee")
    session.label({"1": ["card", "fee"]}, among=TAGS)
    [label] = session.labels()
    assert (label.tags, label.unknown) == (["cards"], ["urgent"])


def test_votes_tie_and_agree_tag_by_tag(client, http, tag_pool):
    session = client.create_session(tag_pool.id, tags=TAGS, votes=2)
    session.label({"1": ["card", "fee"], "2": ["lost"], "3": []}, annotator="ada")
    session.label({"1": ["card"], "2": ["lost"], "3": []}, annotator="bob")
    [tie] = http.get(f"/v1/sessions/{session.id}/disagreements?tied=true").json()["disagreements"]
    assert (tie["tags"], tie["tied"]) == (["card"], ["fee"])
    agreement = session.agreement()
    assert agreement.tag_alphas == {"card": 1, "fee": 0, "refund": None, "lost": 1}
    assert (agreement.ties, agreement.classes["card"], agreement.classes["fee"]) == (1, 1, 0)

    session.correct("1", ["fee"], among=["fee"], annotator="cy", final=True)
    assert (tags_in(session)["1"], session.info().tied) == (["card", "fee"], 0)


def test_the_history_keeps_the_names_and_is_filtered_by_todays(session, http):
    session.label({"1": ["card", "fee"], "2": ["refund"], "3": ["lost"]})
    session.merge_tag("refund", "fee")
    session.rename_tag("fee", "money")
    assert [event.tags for event in session.history()] == [["card", "fee"], ["refund"], ["lost"]]
    events = http.get(f"/v1/sessions/{session.id}/history?label=money").json()["events"]
    assert [event["item_id"] for event in events] == ["1", "2"]
