import pytest

from tests.support.databases import one_database
from tests.support.numbers import (
    CLASSES,
    ROWS,
    TRUTH,
    answer_audit,
    census,
    oracle,
    refusal,
    true_accuracy,
)
from tests.support.samples import eventually


@one_database
def test_an_audit_measures_its_model_and_never_trains_it(trained):
    audit = trained.start_audit(100)
    assert (audit.status, audit.estimates, audit.labels_used) == ("labeling", None, 40)
    assert answer_audit(trained) == audit.remaining < 100  # some were labeled in training

    trained.run(oracle, labels=10)
    assert trained.info().labeled == trained.model().labels_used == 50
    done = trained.audit(audit.id)
    assert (done.status, done.remaining, done.estimates.answered) == ("complete", 0, 100)
    assert done.model_id == audit.model_id != trained.model().id
    accuracy = done.estimates.accuracy
    # One interval in twenty misses the truth, so allow twice its width.
    miss = abs(accuracy.value - true_accuracy(trained, audit.model_id))
    assert miss < accuracy.high - accuracy.low < 0.2


@one_database
def test_stored_chances_reproduce_the_estimate(trained):
    audit = trained.start_audit(60)
    trained.enlarge_audit(audit.id, 90)
    answer_audit(trained)
    draws = list(trained.audit_draws(audit.id))
    assert sum(1 / draw.chance for draw in draws) == pytest.approx(len(ROWS))
    right = sum(1 / draw.chance for draw in draws if draw.label == draw.prediction)
    assert trained.audit(audit.id).estimates.accuracy.value == pytest.approx(right / len(ROWS))


@one_database
def test_an_audit_of_the_whole_pool_is_exact_and_asks_about_duplicates_once(trained):
    audit = trained.start_audit(5000)
    assert (audit.size, audit.remaining) == (600, 460)
    assert answer_audit(trained) == 460
    done = trained.audit(audit.id)
    predictions = census(trained, audit.id, trained.predict(ROWS))
    truth = sum(map(str.__eq__, predictions, TRUTH)) / len(ROWS)
    assert (done.estimates.accuracy.low, done.estimates.accuracy.high) == pytest.approx([truth] * 2)
    assert done.forecasts == []
    assert trained.advice().stop  # no row is left to train on


@one_database
def test_training_is_never_offered_a_drawn_row(trained):
    audit = trained.start_audit(200)
    drawn = {int(draw.item_id) % 500 for draw in trained.audit_draws(audit.id)}
    offered = {int(item.id) % 500 for item in trained.next(500).items}
    assert offered
    assert not offered & drawn


def test_enlarging_keeps_the_answers_and_costs_what_was_forecast(trained):
    audit = trained.start_audit(50)
    answer_audit(trained)
    before, first = trained.audit(audit.id), [d.item_id for d in trained.audit_draws(audit.id)]
    forecast = before.forecasts[-1]
    assert forecast.size == 200
    assert trained.enlarge_audit(audit.id, 200).status == "labeling"
    assert answer_audit(trained) == forecast.more_labels
    assert [draw.item_id for draw in trained.audit_draws(audit.id)][:50] == first
    small, large = before.estimates.accuracy, trained.audit(audit.id).estimates.accuracy
    assert large.high - large.low < small.high - small.low
    assert refusal(lambda: trained.enlarge_audit(audit.id, 100))[0] == 409


@one_database
def test_skips_are_reported_with_what_they_could_hide(trained):
    audit = trained.start_audit(100)
    trained.skip([item.id for item in trained.next(8, audit=True).items])
    answer_audit(trained)
    estimates = trained.audit(audit.id).estimates
    assert estimates.skipped >= 8
    assert estimates.answered + estimates.skipped == 100
    assert estimates.accuracy.low_with_skips < estimates.accuracy.low


@one_database
def test_a_correction_changes_the_figures_and_starts_no_fit(trained):
    audit = trained.start_audit(50)
    answer_audit(trained)
    before = trained.audit(audit.id).estimates.accuracy.value
    gathered = {label.item_id for label in trained.labels() if label.audit}
    draws = trained.audit_draws(audit.id)
    right = next(d for d in draws if d.item_id in gathered and d.label == d.prediction)
    trained.correct(right.item_id, CLASSES[right.label == "low"])
    assert trained.audit(audit.id).estimates.accuracy.value < before
    assert [m.id for m in trained.models() if not m.sharpened][-1] == audit.model_id


@one_database
def test_a_drawn_row_whose_training_label_is_undone_is_asked_again(trained):
    audit = trained.start_audit(300)
    answer_audit(trained)
    drawn = {draw.item_id for draw in trained.audit_draws(audit.id)}
    trained.undo(next(x.item_id for x in trained.labels() if not x.audit and x.item_id in drawn))
    assert trained.audit(audit.id).remaining == 1
    assert answer_audit(trained) == 1
    assert trained.audit(audit.id).status == "complete"


def test_with_several_votes_a_row_waits_for_all_and_a_tie_counts_as_skipped(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="random", votes=2)
    session.label({str(row): TRUTH[row] for row in range(100, 140)})
    session.model()
    audit = session.start_audit(60)
    answer_audit(session, annotator="first")
    assert session.audit(audit.id).remaining == audit.remaining
    disputed = session.next(annotator="second", audit=True).items[0]
    wrong = CLASSES[TRUTH[int(disputed.id)] == "low"]
    session.label({disputed.id: wrong}, annotator="second", source="automated")
    answer_audit(session, annotator="second")
    done = session.audit(audit.id)
    assert done.status == "complete"
    assert done.estimates.skipped in (1, 2)  # its duplicate may have been drawn too


@one_database
def test_a_newer_audit_takes_over_with_a_sample_of_its_own(trained):
    old = trained.start_audit(100)
    new = trained.start_audit(30)
    assert [(a.id, a.status) for a in trained.audits()] == [
        (new.id, "labeling"),
        (old.id, "replaced"),
    ]
    first, second = ([d.item_id for d in trained.audit_draws(a.id)] for a in (old, new))
    assert first[:30] != second
    assert answer_audit(trained) == new.remaining
    assert refusal(lambda: trained.enlarge_audit(old.id, 200))[0] == 409


def test_a_retried_request_starts_one_audit(trained, http):
    path, headers = f"/v1/sessions/{trained.id}/audits", {"Idempotency-Key": "once"}
    replies = [http.post(path, headers=headers) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [201, 201]
    assert [audit.id for audit in trained.audits()] == [replies[1].json()["id"]]
    assert http.post(path, headers=headers, json={"size": 30}).status_code == 422


@one_database
def test_a_draw_that_keeps_failing_is_shown_stalls_no_program_and_resumes(trained, damaged_model):
    with damaged_model(trained):
        audit = trained.start_audit(30)
        assert (audit.status, bool(audit.error)) == ("drawing", True)
        assert answer_audit(trained) == 0
    eventually(lambda: trained.audit(audit.id).status == "labeling")


@one_database
def test_refusals_name_their_cause(client, numbers, trained):
    untrained = client.create_session(numbers.id, CLASSES)
    status, detail = refusal(untrained.start_audit)
    assert (status, "no model yet" in detail) == (409, True)
    assert list(untrained.audits()) == []
    assert refusal(lambda: trained.start_audit(model_id="none"))[0] == 404
    assert refusal(lambda: trained.start_audit(5))[0] == 422
    audit = trained.start_audit(20)
    assert refusal(lambda: untrained.audit(audit.id))[0] == 404


def test_another_model_is_compared_on_the_audited_rows(trained, http):
    audit = trained.start_audit(150)
    path = f"/v1/sessions/{trained.id}/audits/{audit.id}/comparison"
    assert http.get(path).status_code == 409
    answer_audit(trained)
    same = http.get(path).json()
    assert (same["mended"], same["broken"], same["difference"]["value"]) == (0, 0, 0)

    trained.label({item.id: CLASSES[item.data["z"] > 0] for item in trained.next(200).items})
    careless = trained.model().id
    found = http.get(path).json()
    loss = true_accuracy(trained, careless) - true_accuracy(trained, audit.model_id)
    assert found["model_id"] == careless
    assert found["difference"]["high"] < 0
    assert found["difference"]["value"] == pytest.approx(loss, abs=0.2)
