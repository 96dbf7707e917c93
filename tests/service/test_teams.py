"""Several annotators, people and programs, in one session."""

import random

import krippendorff
import numpy as np
import pytest

from sparseband import ApiError
from tests.support.samples import CLASSES, message_label, messages


def label_of(session, item_id):
    return next((label.label for label in session.labels() if label.item_id == item_id), None)


def test_a_person_overrides_any_number_of_programs(session):
    for program in ("rules", "model"):
        session.label({"001": "spam"}, annotator=program, source="automated")
    assert label_of(session, "001") == "spam"
    assert session.label({"001": "ham"}, annotator="ada").labeled == 1
    assert label_of(session, "001") == "ham"


def test_a_tie_goes_to_review_and_stays_out_of_fits_until_it_is_settled(http, session):
    session.label({f"{n:03}": message_label(n) for n in range(10)}, annotator="ada")
    session.label({"001": "spam"}, annotator="bob")
    assert session.model().labels_used == 9
    [tie] = http.get(f"/v1/sessions/{session.id}/disagreements").json()["disagreements"]
    assert (tie["item_id"], tie["label"], len(tie["votes"])) == ("001", None, 2)
    session.correct("001", "ham", annotator="ada", final=True)
    assert (label_of(session, "001"), session.model().labels_used) == ("ham", 10)
    session.label({"001": "spam"}, annotator="cy")
    assert label_of(session, "001") == "ham"


def test_with_several_votes_an_undo_must_name_the_annotator(session):
    for annotator in ("ada", "bob"):
        session.label({"001": "ham"}, annotator=annotator)
    with pytest.raises(ApiError, match="Give `annotator`"):
        session.undo("001")


def test_each_item_gets_as_many_votes_as_the_session_asks_for(client, pool):
    session = client.create_session(pool.id, CLASSES, votes=2, budget=12)
    assert session.run(lambda items: ["ham"] * len(items), annotator="first") == 12
    assert session.info().status == "labeling"
    second = session.next(100, annotator="second").items
    assert {item.id for item in second} == {label.item_id for label in session.labels()}
    assert session.next(annotator="third").status == "all_leased"
    session.label({item.id: "ham" for item in second}, annotator="second")
    assert session.info().status == "finished"


def test_agreement_among_people_and_of_each_program(session):
    items = ["001", "002", "003", "004"]
    for annotator, source, labels in [
        ("ada", "human", ["ham", "ham", "spam", "spam"]),
        ("bob", "human", ["ham", "ham", "spam", "ham"]),
        ("rules", "automated", ["ham", "spam", "spam", "spam"]),
    ]:
        session.label(dict(zip(items, labels, strict=True)), annotator=annotator, source=source)
    agreement = session.agreement()
    # Observed disagreement 2/8; expected 2·5·3/(8·7).
    assert agreement.alpha == pytest.approx(1 - (2 / 8) / (30 / 56))
    assert (agreement.classes, agreement.ties) == ({"ham": 2, "spam": 1}, 1)
    shares = {tally.annotator: (tally.compared, tally.agreement) for tally in agreement.annotators}
    assert shares == {"ada": (4, 0.75), "bob": (4, 0.75), "rules": (3, pytest.approx(2 / 3))}


def test_alpha_is_the_published_one_where_items_have_different_numbers_of_votes(client, pool):
    classes, rng = ["a", "b", "c"], random.Random(0)
    session = client.create_session(pool.id, classes)
    given = np.array([[rng.choice([n % 3, n % 3, 0, np.nan]) for n in range(200)] for _ in "1234"])
    for person, numbers in enumerate(given):
        labels = {f"{n:03}": classes[int(c)] for n, c in enumerate(numbers) if not np.isnan(c)}
        session.label(labels, annotator=f"person {person}")
    agreement = session.agreement()
    assert agreement.alpha == pytest.approx(
        krippendorff.alpha(given, level_of_measurement="nominal")
    )
    assert [tally.labels for tally in agreement.annotators] == np.isfinite(given).sum(1).tolist()
    assert sum(agreement.classes.values()) + agreement.ties == np.isfinite(given).any(0).sum()
    session.delete()


def test_skips_do_not_stretch_the_budget(client, pool):
    session = client.create_session(pool.id, CLASSES, votes=2, budget=5)
    session.skip([f"{n:03}" for n in range(30)], annotator="first")
    for annotator in ("first", "second"):
        assert session.run(lambda items: ["ham"] * len(items), annotator=annotator) == 5
    assert (session.info().status, session.info().labeled) == ("finished", 5)


def test_a_program_cannot_replace_a_person_s_label_but_a_person_can_vouch_for_its(session):
    session.label({"001": "ham"}, annotator="ada")
    session.correct("001", "spam", source="automated")
    with pytest.raises(ApiError, match="a program cannot"):
        session.correct("001", "spam", annotator="ada", source="automated")
    session.label({"002": "ham"}, annotator="ada", source="automated")
    session.correct("002", "ham", annotator="ada")
    assert [(label.label, label.source) for label in session.labels()] == [("ham", "human")] * 2


@pytest.fixture
def triplets(client, upload):
    """A session in which the items 000, b and c are the same row."""
    rows = messages(12)
    pool = upload([*rows, rows[0] | {"id": "b"}, rows[0] | {"id": "c"}])
    return client.create_session(pool.id, CLASSES)


def test_a_label_can_be_corrected_and_undone_through_a_duplicate(triplets):
    triplets.label({"000": "ham"})
    assert triplets.correct("b", "spam").labeled == 1
    assert label_of(triplets, "000") == "spam"
    assert triplets.undo("c").labeled == 0


def test_a_person_overrides_a_program_on_a_duplicate_too(triplets):
    triplets.label({"000": "ham"}, annotator="rules", source="automated")
    triplets.label({"b": "spam"}, annotator="ada")
    assert [label_of(triplets, item_id) for item_id in ("000", "b")] == ["spam", "spam"]


def test_labels_that_an_export_copied_to_duplicates_count_once(client, triplets, tmp_path):
    triplets.label({"000": "spam"})
    pool = client.upload(triplets.export(tmp_path / "out.csv"))
    assert client.create_session(pool.id, CLASSES).info().labeled == 1


def test_a_restored_ruling_does_not_outrank_a_later_one(session, http):
    path = f"/v1/sessions/{session.id}"
    for name, label in (("ada", "ham"), ("bob", "spam")):
        http.put(f"{path}/labels/001", json={"annotator": name, "label": label, "final": True})
    http.post(f"{path}/withdrawals", json={"annotator": "ada"})
    assert http.delete(f"{path}/withdrawals", params={"annotator": "ada"}).json()["recorded"] == 1
    assert [label.label for label in session.labels()] == ["spam"]
