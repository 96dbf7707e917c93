"""Sessions with the goal `find`, over HTTP."""

import random
from importlib import import_module

import pytest

from sparseband import ApiError
from sparseband.service.storage.backends import connect
from tests.support.databases import one_database
from tests.support.samples import eventually

CLASSES = ["excluded", "included"]
_COMMON = [f"word{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"]
_WANTED = ["nudge", "reminder", "default", "feedback", "prompt", "framing"]


def records(count=400, every=16, start=0):
    rng, rows = random.Random(start), []
    for number in range(start, start + count):
        words = rng.sample(_COMMON, 6) + rng.sample(_COMMON if number % every else _WANTED, 3)
        rows.append({"id": str(number), "text": " ".join(words)})
    return rows


def truth(item_id):
    return CLASSES[int(item_id) % 16 == 0]


def oracle(items):
    return [truth(item.id) for item in items]


def ids(offer):
    return [item.id for item in offer.items]


@pytest.fixture(scope="module")
def search(upload):
    """400 records, of which 25 are wanted."""
    return upload(records())


@pytest.fixture
def start(client, search):
    def start(pool=search, **settings):
        described = {"descriptions": {"included": "A nudge, such as a reminder or a default"}}
        return client.create_session(pool.id, CLASSES, goal="find", **described | settings)

    return start


def screen_until_advised(session, batch=50):
    while not session.advice().stop:
        assert session.run(oracle, labels=batch, batch=batch)
    return session.finding()


def test_from_a_description_to_the_advice_and_the_report(start, tmp_path):
    session = start(name="<script>alert(1)</script>")
    assert (session.info().goal, session.info().recall) == ("find", 0.95)
    blank = session.finding()
    assert (blank.read, blank.remaining.high, blank.stop, blank.p_value) == (0, 400, False, 1)
    assert set(oracle(session.next(10, annotator="oracle", wait=30).items)) == {"included"}
    early = session.save_report(tmp_path / "early.html").read_text(encoding="utf-8")
    assert "has not been met" in early

    finding, advice = screen_until_advised(session), session.advice()
    assert (finding.found, finding.read + finding.unread) == (25, 400)
    assert finding.read <= 350
    assert finding.recall.low >= 0.95
    assert finding.p_value < 0.05
    assert (finding.curve[0].read, finding.curve[-1].read) == (0, finding.read)
    assert (advice.outcome, advice.p_value) == ("met", finding.p_value)
    for words in (finding.method, finding.assumption, "Callaghan", "p = "):
        assert words in advice.reason
    assert session.next().status == "ok"  # the advice ends nothing
    assert session.predict([{"text": "nudge reminder framing worda"}])[0].label == "included"

    report = session.save_report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in report
    for words in (
        "stopping was met",
        "vector machine",
        "<polyline",
        f"<td>{finding.unread}</td>",
        "such as a remi",
    ):
        assert words in report


@one_database
def test_one_searched_example_starts_the_ranking(start):
    session = start(descriptions={})
    assert "random order" in session.next(annotator="other", wait=30).reason
    session.label({"16": "included"})
    offer = session.next(5, wait=30)
    assert (offer.reason, set(oracle(offer.items))) == (None, {"included"})


@one_database
def test_searched_and_imported_rows_are_found_but_are_not_draws(start):
    session = start()
    known = [str(row) for row in range(400) if row % 16 == 0][:20]
    known += [str(row) for row in range(400) if row % 16][:340]
    session.label({item_id: truth(item_id) for item_id in known})
    finding = session.finding()
    assert (finding.found, finding.read, finding.remaining.high) == (20, 360, 40)
    assert (finding.stop, finding.p_value) == (False, 1)


@one_database
def test_the_order_of_the_answers_does_not_make_a_drought(start):
    session = start(descriptions={})
    handed = ids(session.next(300))
    session.label({item_id: truth(item_id) for item_id in sorted(handed, key=truth, reverse=True)})
    finding = session.finding()
    assert not finding.stop
    assert finding.remaining.high >= 25 - finding.found > 1


def test_rows_that_one_screener_sits_on_hold_up_the_advice(start, http):
    session = start()
    session.next(20, annotator="slow", wait=30)
    session.run(oracle, labels=360, batch=120)
    finding = session.finding()
    assert (finding.undecided, finding.stop) == (20, False)
    session.model()
    http.delete(f"/v1/sessions/{session.id}/leases?annotator=slow").raise_for_status()
    assert not session.advice().stop
    session.run(oracle, labels=10)
    finding = session.finding()
    assert (finding.curve[360].found, finding.found, finding.stop) == (5, 15, False)


@one_database
def test_rows_that_were_given_back_are_asked_again_and_do_not_hold_up_the_advice(start, http):
    session = start(descriptions={})
    session.next(100, annotator="left")
    http.delete(f"/v1/sessions/{session.id}/leases?annotator=left").raise_for_status()
    session.label({"16": "included"})
    finding = screen_until_advised(session)
    assert (finding.found, finding.undecided) == (25, 0)
    assert finding.unread >= 40


@one_database
def test_a_fit_or_a_lease_s_end_changes_nothing_that_the_advice_rests_on(start, http):
    session = start(descriptions={})
    left = ids(session.next(5, annotator="left"))
    session.run(oracle, labels=40, batch=40)
    before = session.finding()
    assert before.undecided == 5
    http.delete(f"/v1/sessions/{session.id}/leases?annotator=left").raise_for_status()
    session.describe_class("included", "A nudge")
    session.model()
    assert session.finding() == before
    assert ids(session.next(5, wait=30)) == left
    assert session.finding() == before  # only their answers decide them


@one_database
def test_with_no_positives_the_report_says_what_happened(start, upload, tmp_path):
    session = start(upload(records(100)), descriptions={})
    session.run(lambda items: ["excluded"] * len(items), labels=97, batch=97)
    assert "nothing to find" in session.advice().reason
    report = " ".join(session.save_report(tmp_path / "r.html").read_text(encoding="utf-8").split())
    for words in ("drawn in random order", "none of these were", "3 records without a label."):
        assert words in report
    for words in ("vector machine", "recall of", "Ranked by"):
        assert words not in report


def test_a_cancelled_check_does_not_count_a_later_one_s_answers(start, server, tmp_path):
    session = start()
    session.start_check(200)
    session.run(oracle, labels=10, batch=10)
    cancelled = session.cancel_check(1)
    session.start_check(300)
    session.run(oracle, labels=300, batch=300)
    assert (cancelled.answered, session.finding().check.answered) == (10, 300)
    assert session.cancel_check(1) == cancelled
    report = session.save_report(tmp_path / "r.html").read_text(encoding="utf-8")
    assert f"<td>10</td><td>{cancelled.found}</td>" in report

    # As one from an earlier release is filled in.
    database = connect(server.settings["database"])
    with database.write() as db:
        db.exec_driver_sql("UPDATE checks SET cancelled_after = 0")
        migration = import_module("sparseband.migrations.versions.0018_screening_evidence")
        db.exec_driver_sql(migration._FILL_IN)
    database.close()
    assert session.cancel_check(1) == cancelled


def test_skips_ties_and_corrections_all_count(start):
    session = start(votes=2)
    first = ids(session.next(3, annotator="ann", wait=30))
    session.skip(first[0], annotator="ann")
    session.label(dict.fromkeys(first[1:], "included"), annotator="ann")
    assert set(ids(session.next(3, annotator="bob"))) == set(first)
    session.label({first[1]: "excluded", first[2]: "included"}, annotator="bob")
    finding = session.finding()
    assert (finding.read, finding.found, finding.undecided, finding.unread) == (1, 1, 2, 397)
    session.correct(first[1], "included", annotator="bob")
    assert [point.found for point in session.finding().curve] == [0, 1, 2]
    session.undo(first[2], annotator="bob")
    assert "Further votes are due on 1 row" in session.advice().reason


@one_database
def test_the_advice_asks_for_skipped_rows_to_be_decided(start):
    session = start()
    skipped = ids(session.next(4, wait=30))
    session.skip(skipped)
    session.run(oracle, batch=200)
    advice = session.advice()
    assert (advice.stop, advice.reason[:17]) == (False, "Decide the 4 rows")
    for item_id in skipped:
        session.correct(item_id, truth(item_id))
    assert session.advice().reason.startswith("Every row has been read: 25 found.")


def test_a_random_check_is_asked_first_and_bounds_what_is_left(start):
    session = start(recall=0.8)
    session.label({str(row): "included" for row in range(0, 400, 16)})
    size = session.finding().check_size
    check = session.start_check()
    assert (check.status, check.population, check.size) == ("open", 375, size)
    assert session.start_check(5) == check  # as from a second tab
    session.run(oracle, labels=size - 1, batch=size - 1)
    assert session.finding().check.answered == size - 1
    session.run(oracle, labels=1, batch=1)
    finding = session.finding()
    assert (finding.check.status, finding.stop, finding.remaining.high) == ("done", True, 6)
    assert "random check" in finding.method
    with pytest.raises(ApiError, match="cannot be taken back"):
        session.cancel_check(1)


@one_database
def test_a_check_shows_what_the_ranking_missed(start, tmp_path):
    session = start()
    session.start_check(200)
    session.run(oracle, labels=200, batch=200)
    finding = session.finding()
    assert 0 < finding.remaining.low <= 25 - finding.found <= finding.remaining.high < 30
    assert session.start_check(150).number == 2
    assert session.cancel_check(2).status == "cancelled"
    assert set(oracle(session.next(3, wait=30).items)) == {"included"}
    assert "2, cancelled" in session.save_report(tmp_path / "r.html").read_text(encoding="utf-8")
    with pytest.raises(ApiError, match="no check number 3"):
        session.cancel_check(3)


@one_database
def test_new_rows_void_the_evidence_until_they_are_screened(start, upload, http):
    pool = upload(records())
    session = start(pool)
    screen_until_advised(session)
    added = {"rows": records(160, start=400)}
    http.post(f"/v1/pools/{pool.id}/rows?wait=60", json=added).raise_for_status()
    eventually(lambda: session.finding().rows == 560)
    assert not session.advice().stop
    assert screen_until_advised(session).found == 35


def test_a_pool_larger_than_a_window_is_ranked_whole(start, upload, http):
    session = start(upload(records(26_000, every=500)))

    def best():
        http.delete(f"/v1/sessions/{session.id}/leases?annotator=reader").raise_for_status()
        return {int(item.id) for item in session.next(100, annotator="reader").items}

    session.label({"0": "included", "1": "excluded"})
    eventually(lambda: set(range(500, 26_000, 500)) <= best())  # once a fit has followed the scan
    session.delete()


@one_database
def test_a_status_of_many_labels_is_worked_out_aside(start, upload):
    session = start(upload([{"id": row, "x": row} for row in range(10_100)]), descriptions={})
    session.label({row: CLASSES[row < 7] for row in range(10_000)})
    session.label({10_000: "included"})
    assert (session.finding().found, session.advice().stop) == (8, False)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"recall": 0.9}, 'needs "goal": "find"'),
        ({"goal": "find", "recall": 95}, "recall"),
        ({"goal": "find", "strategy": "zhang2018"}, "leave out `strategy`"),
        ({"goal": "find", "classes": ["a", "b", "c"]}, "two classes"),
    ],
)
@one_database
def test_settings_that_do_not_fit_are_refused(http, search, settings, cause):
    reply = http.post("/v1/sessions", json={"pool_id": search.id, "classes": CLASSES} | settings)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


@one_database
def test_each_goal_refuses_what_belongs_to_the_other(session, start):
    with pytest.raises(ApiError, match="builds a classifier"):
        session.finding()
    with pytest.raises(ApiError, match="two classes"):
        start().add_class("maybe")
