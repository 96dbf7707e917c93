"""The page shows, tries, audits and downloads the model that it names."""

import csv
import random

import pytest
from playwright.sync_api import expect

from sparseband import load_model
from tests.support.samples import CLASSES, message_oracle


@pytest.fixture
def behind(new_session):
    """A session whose pinned model has 20 labels, and whose newest has 30."""
    session = new_session()
    session.run(message_oracle, labels=20)
    session.promote()
    session.run(message_oracle, labels=10)
    session.model(model_id="newest")
    return session


def try_row(person, **cells):
    for name, cell in cells.items():
        person.page.get_by_label(name, exact=True).fill(cell)
    with person.page.expect_response("**/predict") as reply:
        person.button("Predict").click()
    person.page.locator(".explanation").wait_for()
    return reply.value.json()


def test_with_a_pin_the_view_tries_and_downloads_the_pinned_model(visit, behind):
    live = behind.live()
    person = visit(behind, "model")
    person.sees("This is the pinned model")
    assert try_row(person, text="free prize")["model_id"] == live.model_id
    assert load_model(person.download("Model file").path()).about["model_id"] == live.model_id
    person.check_screen()
    person.page.get_by_role("slider").press("End")
    person.sees("This is the newest model, not the live one")
    assert load_model(person.download("Model file").path()).about["model_id"] == live.newest_id
    person.button("Promote the newest model, of 30 labels").click()
    person.button("Roll back to the model of 20 labels").click()
    person.sees("pinned model, which learned from 20 labels")


def test_an_audit_measures_the_model_chosen_and_asks_before_it_ends_another(visit, behind):
    person = visit(behind, "audit")
    choice = person.page.get_by_label("Model to measure")
    expect(choice.locator("option:checked")).to_have_text("The pinned model, of 20 labels")
    person.button("Start an audit").click()
    person.item()
    person.open_tab("Audit")
    choice.select_option(label="The newest model, of 30 labels")
    person.button("Start an audit").click()
    person.sees("End the open audit?")
    assert [(audit.labels_used, audit.ended) for audit in behind.audits()] == [(20, None)]
    person.button("End it and start the new one").click()
    person.item()
    assert [audit.labels_used for audit in behind.audits()] == [30, 20]


def test_a_new_audit_leaves_the_comparison_of_a_complete_one(visit, behind):
    behind.start_audit(20)
    behind.run(message_oracle, audit=True)
    behind.start_audit(50)
    visit(behind, "model").sees("On 20 audited rows, the pinned model is")


def test_a_threshold_is_exported_and_served_in_full_precision(visit, behind):
    found = behind.threshold(recall=0.6)
    person = visit(behind, "model")
    person.page.get_by_label("Percent").fill("60")
    person.button("Find the threshold").click()
    person.sees(f"With a threshold of {found.threshold!r},")
    person.sees(f"recall ({100 * found.recall_range.low:.1f}–")
    person.check_screen()
    download = person.download("CSV with this threshold")
    assert f"threshold={found.threshold!r}" in download.url
    with download.path().open(encoding="utf-8-sig") as file:
        called = [row["sparseband_prediction"] == "spam" for row in csv.DictReader(file)]
    assert sum(called) / len(called) == pytest.approx(found.share)
    person.button("Serve with this threshold").click()
    person.sees(f"from a probability of {found.threshold!r}")
    assert behind.live().threshold == found.threshold
    person.button("Remove the threshold").click()
    expect(person.button("Remove the threshold")).to_have_count(0)
    assert behind.live().threshold is None


def test_a_refused_target_leads_through_its_audit_to_a_threshold(visit, new_session):
    session = new_session()
    session.run(message_oracle, labels=10)
    session.model()
    person = visit(session, "model")
    person.expected_failures.append("409")
    person.page.get_by_label("I want").select_option("precision")
    person.page.get_by_label("Percent").fill("95")
    person.button("Find the threshold").click()
    person.sees("cannot promise 95% precision of “spam”")
    person.button("Start an audit for this target").click()
    person.label()
    person.wait_until_saved()
    person.open_tab("Audit")
    session.run(message_oracle, audit=True)
    person.page.reload()
    person.sees("This audit was drawn for 95% precision")
    person.button("Find the threshold").click()
    person.button("Serve with this threshold").click()
    person.sees("from a probability of")


def test_no_target_is_shown_unless_one_was_set(visit, new_session):
    unset = visit(new_session(), "audit")
    unset.sees("Not time to stop yet")
    expect(unset.page.locator(".advice")).not_to_contain_text("target")
    visit(new_session(epsilon=0.01), "audit").sees("The target is 99% accuracy")


def test_a_category_matches_in_any_case(visit, new_session):
    jobs = ["Clerk", "Exec-managerial"]
    session = new_session([{"job": jobs[n % 2], "age": 20 + n / 7} for n in range(60)])
    session.label({str(n): CLASSES[n % 2] for n in range(20)})
    session.model()
    [exact] = session.predict([{"job": jobs[1], "age": 21}])
    person = visit(session, "model")
    [typed] = try_row(person, job="exec-managerial", age="21")["predictions"]
    assert (typed["label"], typed["score"]) == ("spam", exact.score)
    expect(person.page.get_by_text("does not know")).to_have_count(0)


def test_a_scorecard_shows_every_line_and_credits_those(visit, new_session):
    rng = random.Random(0)
    signs = [*"£!", *(f"sign{letter}" for letter in "abcdefghijklmnopqrstuvwx")]
    filler = [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
    rows = [
        {"text": " ".join(rng.sample(filler, 3) + [signs[n // 2 % len(signs)]] * (n % 2))}
        for n in range(520)
    ]
    session = new_session(rows, plain=True, sparsity=40)
    session.label({str(n): CLASSES[n % 2] for n in range(520)})
    lines = [weight.name for weight in session.model().weights]
    assert len(lines) > 16
    person = visit(session, "model")
    person.sees("at zero or below “ham”")
    expect(person.page.locator(".bars .name bdi")).to_have_text(lines)
    try_row(person, text="£500 entry!")
    assert set(person.page.locator(".explanation li bdi").all_inner_texts()) == {*"£!", "baseline"}
    expect(person.page.get_by_text("shaded band")).to_have_count(0)


def test_a_kernel_model_of_many_columns_has_no_map_and_folds_its_jargon(visit, new_session):
    draw = random.Random(0).random
    rows = [{"east": draw(), "north": draw(), "up": draw()} for _ in range(80)]
    session = new_session(rows, strategy="svm", kernel="rbf")
    session.label({str(n): CLASSES[sum(rows[n].values()) > 1.5] for n in range(30)})
    session.model()
    person = visit(session, "model")
    person.sees("About this fit")
    expect(person.page.locator(".map")).to_have_count(0)
    expect(person.page.get_by_text("Duality gap")).to_be_hidden()
    person.page.get_by_text("Technical details").click()
    person.sees("Duality gap")
