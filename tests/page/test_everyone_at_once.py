"""Two people, a program and two tabs in one session, on a desktop and a phone."""

import csv
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from sparseband import Client
from tests.page.visitor import labels_of
from tests.support.samples import csv_bytes, message_label, message_oracle, messages
from tests.support.servers import ADMIN_TOKEN

CLASSES = ["ham", "spam", "scam", *(f"topic_{letter}" for letter in "abcdefgh")]
PROGRAM = "rules (run by admin)"


@pytest.fixture
def client(guarded):
    with Client(guarded.url, token=ADMIN_TOKEN) as connection:
        yield connection


def type_class(person, name=None):
    item_id = person.item()
    person.page.get_by_role("combobox").fill(name or message_label(item_id))
    person.press("Enter")
    person.wait_until_saved()
    return item_id


def pick_class(person, name=None):
    item_id = person.item()
    # Taps this fast on one spot would be a double tap, which answers only once.
    person.page.get_by_role("option", name=name or message_label(item_id), exact=True).click()
    person.wait_until_saved()
    return item_id


def exported(session, path):
    session.export(path)
    with path.open(encoding="utf-8-sig") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def test_nobodys_work_is_lost_or_taken_for_anothers(visit, client, tmp_path):
    (path := tmp_path / "rows.csv").write_bytes(csv_bytes(messages(120)))
    session = client.create_session(client.upload(path).id, CLASSES)
    admin = visit(url=f"{session.url}/team")
    admin.expected_failures.append("401")
    admin.page.get_by_label("Token").fill(ADMIN_TOKEN)
    admin.press("Enter")
    admin.page.get_by_label("Their name").fill("Bo")
    admin.press("Enter")
    link = admin.page.get_by_label("Invitation link")
    bo = visit(url=(first_link := link.input_value()), phone=True)
    bo.expected_failures.append("401")
    office, desk = admin.open_another_tab(), admin.page
    admin.open_tab("Label")

    with ThreadPoolExecutor(1) as thread:
        program = thread.submit(session.run, message_oracle, labels=12, annotator="rules")
        pairs = [(type_class(admin), pick_class(bo)) for _ in range(3)]
        program.result()
    admins, bos = zip(*pairs, strict=True)
    everyones = labels_of(session)
    assert everyones == {item_id: message_label(item_id) for item_id in everyones}
    assert len(everyones) == 18

    admin.page = office
    admin.come_back_to_the_tab()
    admin.button(f"Withdraw the answers of {PROGRAM}").click()
    admin.button("Withdraw").click()
    admin.button("Restore").wait_for()
    assert labels_of(session).keys() == {*admins, *bos}

    admin.button("Revoke Bo").click()
    admin.button("Revoke").click()
    admin.sees("has answered, but has no token")
    bo.come_back_to_the_tab()
    bo.sees("Your access has ended")
    admin.button("New link").click()
    expect(link).not_to_have_value(first_link)
    bo.page.goto(link.input_value())
    expect(bo.page.locator(".account")).to_have_text("Bo")
    admin.button("Restore").click()
    admin.button(f"Withdraw the answers of {PROGRAM}").wait_for()
    assert labels_of(session) == everyones

    tied = bos[0]
    session.label({tied: "topic_a"})
    admin.open_tab("Review")
    ties = office.locator(".panel", has_text="which is then a ruling")
    ties.get_by_role("button", name="Label…").click()
    office.keyboard.type("topic_b\n")
    admin.wait_until_saved()

    admin.page = desk
    noted = admin.item()
    admin.button("Note").click()
    desk.keyboard.type("worth ")
    bo.item()
    admin.page = office
    admin.open_tab("Settings")
    admin.button("Merge scam").click()
    office.get_by_role("dialog").get_by_role("combobox").select_option("spam")
    admin.button("Merge").click()
    expect(admin.button("Merge scam")).to_have_count(0)
    admin.page = desk
    admin.notices_a_change()
    desk.keyboard.type("a second look\n")
    admin.sees("Your note: worth a second look")
    assert admin.item() == noted
    admin.wait_until_saved()
    pick_class(bo, "ham")

    session.model()
    admin.page = office
    admin.open_tab("Model")
    with office.expect_response(lambda reply: reply.request.method == "PUT"):
        admin.button("Pin this model").click()
    assert session.live().pinned

    rows = exported(session, tmp_path / "export.csv")
    assert (rows[tied]["sparseband_label"], rows[tied]["sparseband_status"]) == ("topic_b", "ruled")
    assert rows[noted]["sparseband_notes"] == "admin: worth a second look"
    credit = Counter(
        row["sparseband_annotator"] for row in rows.values() if row["sparseband_label"]
    )
    assert (credit.keys(), credit["admin"], credit["Bo"]) == ({"admin", "Bo", PROGRAM}, 4, 3)
    again = client.create_session(client.upload(tmp_path / "export.csv").id, session.info().classes)
    assert labels_of(again) == labels_of(session)
