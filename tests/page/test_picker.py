"""Choosing among many classes."""

import pytest
from playwright.sync_api import expect

from tests.page.test_classes import INTENTS
from tests.page.visitor import labels_of
from tests.support.samples import message_label

LONG = "balance_not_updated_after_cheque_or_cash_deposit"
CLASSES = [*INTENTS[:72], "top_up_failed", "pending_top_up", "Refund_not_showing_up", "x", LONG]

_LINES = """(name) => {
    const lines = new Map();
    for (const text of [...name.childNodes].filter((node) => node instanceof Text))
        for (let place = 0; place < text.length; place++) {
            const letter = new Range();
            letter.setStart(text, place);
            letter.setEnd(text, place + 1);
            const {bottom} = [...letter.getClientRects()].at(-1);
            lines.set(bottom, (lines.get(bottom) ?? "") + text.data[place]);
        }
    return [...lines.values()];
}"""


@pytest.fixture
def session(new_session):
    return new_session(classes=CLASSES)


def first_options(person, names):
    for place, name in enumerate(names):
        expect(person.page.get_by_role("option").nth(place)).to_have_text(name)


def test_letters_match_across_separators_and_slips(visit, session):
    person = visit(session)
    for typed, found in [
        ("topup", ["top_up_failed", "pending_top_up"]),
        ("fail topup", ["top_up_failed"]),
        ("notshow", ["Refund_not_showing_up"]),
        ("chekue", [LONG]),
        ("tranfser fee", ["transfer_fee"]),
        ("csh dpst", [LONG]),
        ("qqq", []),
    ]:
        person.page.get_by_role("combobox").fill(typed)
        expect(person.page.get_by_role("option")).to_have_text(found)
    person.sees("No class has these letters")


@pytest.mark.firefox
def test_recent_classes_come_first_and_the_field_is_cleared_for_each_item(visit, session):
    person = visit(session)
    for letters in ("pin lost", "pending top", "loan fee", "pin lost"):
        person.item()
        person.page.keyboard.type(f"{letters}\n")
    recent = ["pin_lost", "loan_fee", "pending_top_up", CLASSES[0]]
    first_options(person, recent)
    for key in ("Alt+s", "Alt+u"):
        person.item()
        person.page.keyboard.type("topup")
        first_options(person, ["top_up_failed"])
        person.press(key)
        expect(person.page.get_by_role("combobox")).to_have_value("")
    person.page.reload()
    first_options(person, recent)


def test_likely_classes_come_first_only_while_the_guess_is_shown(visit, session, phone):
    names = {"ham": "pin_lost", "spam": LONG}
    session.label({f"{n:03}": names[message_label(f"{n:03}")] for n in range(40)})
    session.model()
    person = visit(session, phone=phone)
    person.item()
    first_options(person, CLASSES[:1])
    person.button("Model’s guess").click()
    first_options(person, [person.page.locator(".explanation .chip").text_content()])
    expect(person.page.locator(".passage")).to_be_in_viewport(ratio=1)
    expect(person.page.get_by_role("option").first).to_be_in_viewport()
    person.check_screen()
    person.button("Skip").click()
    first_options(person, CLASSES[:1])


def test_a_phone_shows_the_item_with_the_classes_and_breaks_names_at_separators(visit, new_session):
    text = "I paid in a cheque on Monday, but my balance has not changed. " * 3
    session = new_session([{"text": f"{text}{number}"} for number in range(9)], CLASSES)
    person = visit(session, phone=True)
    page, item_id = person.page, person.item()
    for part in (page.locator(".passage"), page.get_by_role("listbox"), person.button("Skip")):
        expect(part).to_be_in_viewport(ratio=1)
    option = page.get_by_role("option", name=LONG)
    *broken, _ = option.locator("bdi").evaluate(_LINES)
    assert {line[-1] for line in broken} == {"_"}
    option.tap()
    person.wait_until_saved()
    assert labels_of(session) == {item_id: LONG}


def test_undo_in_search_goes_back_through_the_earlier_labels(visit, session):
    person = visit(session, "search?q=001")
    row = person.page.locator(".row[data-item='001']")
    row.focus()
    for letters in ("pin lost", "loan fee", "cash fee"):
        person.page.keyboard.type(f"c{letters}\n")
    for earlier in ("loan_fee", "pin_lost"):
        person.press("u")
        expect(row.get_by_role("status")).to_have_text(f"Back to “{earlier}”")
        assert labels_of(session)["001"] == earlier
    row.get_by_role("button", name="Undo").click()
    expect(row.get_by_role("status")).to_have_text("Withdrawn")
    assert labels_of(session) == {}
