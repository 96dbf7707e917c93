"""An answer by key moves on to the next row, where U must not take the wrong answer back."""

from playwright.sync_api import expect

from tests.page.visitor import labels_of


def test_u_undoes_the_answers_just_given_and_spares_the_next_row(visit, new_session):
    session = new_session()
    person = visit(session)
    given = person.label(3)
    person.wait_until_saved()
    person.open_tab("Review")
    rows = person.page.locator(".row")
    expect(rows).to_have_count(3)
    ids = [row.get_attribute("data-item") for row in rows.all()]
    person.press("j")
    for item_id in ids[:2]:
        person.press("2" if given[item_id] == "ham" else "1")
    for place in (1, 0):
        person.press("u")
        expect(rows.nth(place)).to_be_focused()
        expect(rows.nth(place).get_by_role("status")).to_contain_text("Back to")
    assert labels_of(session) == given

    for key in "1jku":  # a row that one has walked to is the one meant
        person.press(key)
    expect(rows.nth(1).get_by_role("status")).to_have_text("Withdrawn")
    assert ids[1] not in labels_of(session)
