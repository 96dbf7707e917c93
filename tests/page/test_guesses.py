"""From a file with a column of guesses to clean labels."""

import csv

from playwright.sync_api import expect

from tests.page.visitor import labels_of
from tests.support.guesses import GUESSED, guessed_messages, is_wrong
from tests.support.samples import CLASSES, csv_bytes, message_label


def test_a_file_with_guesses_is_cleaned_with_two_keys(visit, api):
    visitor = visit()
    page = visitor.page
    visitor.drop("guessed.csv", csv_bytes([row | {"kind": "sms"} for row in guessed_messages()]))
    visitor.button("Remove number 3").click()  # “unsure” is no class
    page.get_by_label("Use “guess” as guesses").check()
    expect(page.get_by_text("as guesses")).to_have_count(1)
    visitor.button("Start labeling").click()
    visitor.item()
    expect(page.locator(".card")).not_to_contain_text("guess")
    session = api.session(page.url.rpartition("/")[2])

    visitor.open_tab("Review")
    visitor.sees("errors left, by the model’s estimate")
    visitor.sees("No class, and so no guess, in 8 rows: “unsure” (8).")
    visitor.press("j")
    checked = []
    for _ in range(12):  # which is more than are listed at first
        row = page.locator(".row:focus")
        expect(row.locator("xpath=following-sibling::li").first).to_be_attached()
        checked.append(row.get_attribute("data-item"))
        visitor.press("y" if is_wrong(checked[-1]) else "o")
    visitor.wait_until_saved()
    assert labels_of(session) == {item_id: message_label(item_id) for item_id in checked}
    expect(page.locator(".figures div", has_text="guesses unchecked")).to_contain_text(
        str(len(GUESSED) - 12)
    )

    session.audit(session.start_audit(size=30).id)
    session.label({item.id: message_label(item.id) for item in session.next(30, audit=True).items})
    page.reload()
    visitor.sees("errors left, by the audit")
    visitor.check_screen()
    with visitor.download("CSV").path().open(encoding="utf-8-sig") as file:
        assert {row["sparseband_best_label"] for row in csv.DictReader(file)} == set(CLASSES)
    visitor.open_tab("Audit")
    visitor.button("Measure it alone").click()
    visitor.sees("Alone, it is right on")


def test_an_admin_takes_up_a_column_shows_its_guesses_and_can_still_edit_a_row(visit, new_session):
    rows = [row | {"guess": "ab"[int(row["id"]) % 3 == 0]} for row in guessed_messages(40)]
    session = new_session(rows, ["a", "b"])  # these names are read as a category, and so a feature
    visitor = visit(session, "settings")
    page = visitor.page
    page.get_by_label("Column of guesses").select_option("guess")
    visitor.button("Use it").click()
    visitor.button("Show them").click()
    visitor.sees("Labelers see the guesses")
    visitor.open_tab("Label")
    expect(page.locator(".card .chip")).to_have_count(1)

    visitor.open_tab("Review")
    row = page.locator(".row").first
    item_id = row.get_attribute("data-item")
    before = next(item.guesses for item in session.suspects() if item.id == item_id)
    row.get_by_role("button", name="Edit").click()
    page.get_by_role("dialog").get_by_label("text").fill("quite another text")
    visitor.button("Save the row").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    after = next(item for item in session.suspects() if item.id == item_id)
    assert (after.data, after.guesses) == ({"text": "quite another text"}, before)
