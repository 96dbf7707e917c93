"""The Progress view names the step that would let the reading end."""

from playwright.sync_api import expect

from tests.support.samples import message_label, messages


def test_rows_that_only_want_a_decision_are_not_met_with_keep_reading(visit, new_session):
    rows = messages(20)
    session = new_session(rows, goal="find", votes=2)
    truth = {row["id"]: message_label(row["id"]) for row in rows}
    session.label(truth, annotator="Ada")
    session.label(truth | {"000": "ham", "001": "spam"}, annotator="Bo")
    person = visit(session, "progress")
    expect(person.page.locator(".advice h2")).to_have_text("Decide 2 open rows")
    person.link("See them in Review").click()
    person.sees("which is then a ruling")

    for item_id in ("000", "001"):
        session.correct(item_id, truth[item_id], final=True)
    person.open_tab("Progress")
    expect(person.page.locator(".advice h2")).to_have_text("You can stop reading")


def test_a_skip_early_on_is_still_met_with_keep_reading(visit, new_session):
    session = new_session(goal="find")
    session.label({"000": "spam"})
    session.skip("001")
    expect(visit(session, "progress").page.locator(".advice h2")).to_have_text("Keep reading")
