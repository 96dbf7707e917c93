"""A session that changes under someone takes nothing that they have begun."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.page.visitor import labels_of
from tests.support.samples import csv_bytes, message_oracle, messages

FOUR = ["ham", "spam", "scam", "other"]


def change(site, session, **fields):
    url = f"{site.url}/v1/sessions/{session.id}"
    httpx.patch(url, json=fields, trust_env=False, timeout=60).raise_for_status()


def sees_it_built_anew(person, cause):
    screen = person.page.locator("main > div").last.element_handle()
    cause()
    person.come_back_to_the_tab()
    screen.wait_for_element_state("hidden")


@pytest.mark.firefox
def test_a_note_outlasts_a_rename_and_a_new_class_and_its_item_stays(
    visit, site, new_session, phone
):
    session = new_session()
    person = visit(session, phone=phone)
    noted = person.item()
    person.button("Note").click()
    person.page.keyboard.type("worth ")
    change(site, session, name="Renamed")
    session.add_class("scam")
    session.correct(noted, "ham", final=True)  # so a new desk would not be offered it
    person.notices_a_change()
    expect(person.page.locator(".session-name")).to_have_text("Renamed")
    expect(person.page).to_have_title("Label · Renamed · sparseband")
    person.page.keyboard.type("1 or 2\n")
    person.button("scam").wait_for()
    person.sees("Your note: worth 1 or 2")
    assert person.item() == noted
    assert len(list(session.history())) == 1


@pytest.mark.parametrize(
    ("view", "label"),
    [
        ("search", "Search the rows"),
        ("review", "Search these lists"),
        ("model", "text"),
        ("audit", "Rows to draw"),
    ],
)
def test_typing_goes_on_at_the_caret_in_a_view_that_is_built_anew(visit, new_session, view, label):
    session = new_session()
    session.run(message_oracle, labels=10)
    session.model()
    person = visit(session, view)
    field = person.page.get_by_label(label, exact=True)
    field.fill("")
    person.page.keyboard.type("13")
    if view != "audit":  # a number's field does not tell where its caret is
        person.press("ArrowLeft")
    sees_it_built_anew(person, lambda: session.add_class("scam"))
    person.page.keyboard.type("2")
    expect(field).to_have_value("132" if view == "audit" else "123")


def test_a_search_keeps_its_place_and_outlasts_a_reload(visit, api, new_session, phone):
    session = new_session(messages(200))
    person = visit(session, "search", phone=phone)
    person.page.get_by_role("searchbox").fill("prize")
    person.press("Enter")
    rows = person.page.locator(".row")
    expect(rows.first).to_be_focused()
    person.page.keyboard.type("j" * 12)
    sees_it_built_anew(person, lambda: session.rename_class("ham", "fine"))
    expect(rows.nth(12)).to_be_focused()
    expect(rows.nth(12)).to_be_in_viewport()

    former = rows.first.element_handle()
    api.add_rows(session.info().pool_id, [{"id": "new", "text": "a prize for you"}])
    person.come_back_to_the_tab()
    former.wait_for_element_state("hidden")
    expect(rows.nth(12)).to_be_focused()
    person.page.reload()
    expect(person.page.get_by_role("searchbox")).to_have_value("prize")
    expect(rows).to_have_count(20)


def test_a_note_in_review_outlasts_new_rows_and_gives_the_focus_back(visit, api, new_session):
    session = new_session(messages(20))
    session.label({"001": "ham"})
    person = visit(session, "review")
    row = person.page.locator(".row")
    former = row.element_handle()
    person.page.keyboard.type("jnhalf")
    api.add_rows(session.info().pool_id, [{"id": "new", "text": "one more"}])
    person.come_back_to_the_tab()
    former.wait_for_element_state("hidden")
    expect(person.page.get_by_label("Your note")).to_have_value("half")
    person.press("Escape")
    expect(row).to_be_focused()


def test_a_word_that_is_being_composed_is_waited_for(visit, new_session):
    session = new_session()
    person = visit(session, "search")
    field = person.page.get_by_role("searchbox").element_handle()
    field.dispatch_event("compositionstart")
    session.add_class("scam")
    person.notices_a_change()
    with person.page.expect_request("**/v1/me"):
        assert field.is_visible()
        field.dispatch_event("compositionend")
    field.wait_for_element_state("hidden")


def test_settings_follow_another_tab_but_for_what_is_being_typed(visit, site, new_session, phone):
    session = new_session(budget=10)
    person = visit(session, "settings", phone=phone)
    page = person.page
    page.get_by_label("Instructions for labelers").fill("Half a sentence")
    person.button("Add a class…").click()
    page.keyboard.type("sc")
    change(site, session, name="Renamed", budget=20, instructions="Theirs")
    person.notices_a_change()
    page.keyboard.type("am\n")
    person.button("Edit scam").wait_for()
    expect(page.get_by_label("Name")).to_have_value("Renamed")
    expect(page.get_by_label("Budget")).to_have_value("20")
    expect(page.get_by_label("Instructions for labelers")).to_have_value("Half a sentence")

    change(site, session, name="Unseen", budget=30)
    page.get_by_label("Budget").fill("20")  # what this tab takes it to be already
    person.button("Save").click()
    expect(page.locator(".session-name")).to_have_text("Unseen")
    assert (session.info().budget, session.info().instructions) == (20, "Half a sentence")
    expect(person.button("Save")).to_be_disabled()


def test_the_desk_follows_the_budget_and_the_instructions(visit, site, new_session):
    session = new_session(budget=1)
    person = visit(session)
    person.label()
    person.sees("Labeling is finished")
    change(site, session, budget=5, instructions="Read it twice")
    person.come_back_to_the_tab()
    person.sees("1 of 5 labeled")
    person.sees("Read it twice")
    person.label()
    person.sees("2 of 5 labeled")


def test_the_start_screen_follows_the_sessions_and_keeps_a_file_being_set_up(
    visit, site, new_session
):
    person = visit()
    person.page.locator(".drop").wait_for()
    change(site, new_session(), name="Started elsewhere")
    person.page.evaluate("dispatchEvent(new Event('focus'))")
    person.sees("Started elsewhere")
    person.drop("rows.csv", csv_bytes(messages(20)))
    person.name_classes("fine", "junk")
    person.page.locator(".account").click()
    person.page.keyboard.type("Ada\n")
    expect(person.page.locator(".account")).to_have_text("Ada")
    expect(person.page.get_by_label("The class to find")).to_have_value("junk")


def test_after_a_merge_the_keys_stop_until_their_new_meaning_is_seen(visit, new_session, phone):
    session = new_session(classes=FOUR)
    person = visit(session, phone=phone)
    item_id = person.item()
    session.merge_class("spam", into="ham")
    for arrive in (person.come_back_to_the_tab, person.page.reload):
        arrive()
        person.sees("“spam” was merged into “ham”. The keys are now 1 ham, 2 scam, 3 other.")
        item_id = person.item()
        person.press("3")
        assert person.item() == item_id
    person.check_screen()
    person.button("Go on").click() if phone else person.press("Escape")
    person.press("2")
    person.wait_until_saved()
    assert labels_of(session) == {item_id: "scam"}


def test_letters_meant_for_the_picker_do_not_become_shortcuts(visit, new_session):
    session = new_session(classes=[f"class {letter}" for letter in "abcdefghij"])
    person = visit(session)
    item_id = person.item()
    person.page.keyboard.type("cla")
    sees_it_built_anew(person, lambda: session.merge_class("class j", into="class a"))
    person.page.keyboard.type("ss a\n")
    person.sees("No key works until you go on")
    assert person.item() == item_id


def test_the_result_of_adding_rows_is_on_screen(visit, new_session, phone):
    person = visit(new_session(messages(20)), "settings", phone=phone)
    rows = csv_bytes([{"id": "new", "text": "one more"}])
    file = {"name": "more.csv", "mimeType": "text/csv", "buffer": rows}
    person.page.locator("input[type=file]").set_input_files(file)
    expect(person.page.get_by_text("added 1 row")).to_be_in_viewport(ratio=1)
