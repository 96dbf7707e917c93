"""Answering "none of these", the Drift view, and routing."""

import pytest
from playwright.sync_api import expect

from tests.page.visitor import labels_of
from tests.support.numbers import answer_audit
from tests.support.topics import KNOWN, taught, ticket_oracle, tickets

NONE = "none of these"


@pytest.mark.parametrize("classes", ["abcdefghi", "abcdefghijkl"], ids=["keys", "picker"])
def test_one_key_answers_none_of_these_and_no_other_key_changes(visit, new_session, classes):
    session = new_session(classes=list(classes))
    person = visit(session)
    answered = []
    for _ in range(2):
        answered.append(person.item())
        person.press("0")
        person.wait_until_saved()
        person.notices_a_change()
    assert labels_of(session) == dict.fromkeys(answered, NONE)
    expect(person.page.locator("main:not([inert]) .choice")).to_have_count(9 * (len(classes) == 9))
    expect(person.page.locator(".new-keys")).to_have_count(0)


def test_from_an_alarm_to_a_new_class_and_a_cut_off(visit, new_session, api):
    session = taught(new_session(tickets(300), KNOWN))
    pool_id = session.info().pool_id
    strangers = [row | {"text": f"<b>{row['text']}"} for row in tickets(40, ["parcel"], "c")]
    api.add_rows(pool_id, tickets(60, batch="b"))
    api.add_rows(pool_id, tickets(60, batch="c") + strangers)
    person = visit(session)
    person.sees("The added rows differ")
    person.link("See how").click()
    expect(person.page.get_by_role("group", name="New words")).to_contain_text("courier")
    person.button("Audit the rows since then").click()
    person.item()
    person.open_tab("Audit")  # which gives back the rows that were on offer
    assert next(session.audits()).rows == 100

    audit = session.start_audit(60)
    answer_audit(session, ticket_oracle)
    new = session.audit(audit.id).estimates.new_rows.accuracy
    person.page.reload()
    expect(person.page.locator("li", has_text="On new rows")).to_contain_text(f"{new.value:.1%}")
    person.open_tab("Drift")
    expect(person.page.get_by_role("img", name="2 additions, with 1 alarm")).to_be_visible()
    expect(person.page.locator(".whisker")).to_have_count(1)
    person.check_screen()
    suggestion = person.page.locator(".suggestion").first
    left_out = suggestion.get_by_role("checkbox").first
    item_id = left_out.get_attribute("value")
    left_out.uncheck()
    suggestion.get_by_label("Name of the class").fill("parcel")
    suggestion.get_by_role("button", name="Create this class").click()
    person.sees("No five of them are alike yet.")
    assert (session.info().classes[-1], labels_of(session)[item_id]) == ("parcel", NONE)

    session.model()
    person.open_tab("Model")
    person.page.get_by_label("Right on what is routed").fill("50")
    person.button("Find the cut-off").click()
    person.sees("go to a person")
    person.button("Serve with this cut-off").click()
    person.sees("whose novelty is above 0.95")
    assert session.live().max_novelty == 0.95
    person.button("Label every row").click()
    expect(person.button("Label every row")).to_have_count(0)
    assert (session.live().pinned, session.live().max_novelty) == (True, None)
