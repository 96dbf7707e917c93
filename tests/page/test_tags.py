"""Labeling with tags in the browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.samples import csv_bytes
from tests.support.tags import TAGS, all_tags_of, tagged_rows, tags_in, tags_of

MANY = [*TAGS, *(f"topic {number}" for number in range(200))]


@pytest.fixture
def tag_session(new_session):
    return lambda tags=TAGS, **settings: new_session(tagged_rows(150), (), tags=tags, **settings)


def tick(user, name):
    return user.page.locator(".tag", has=user.page.get_by_text(name, exact=True))


def test_keys_tick_enter_saves_and_undo_brings_the_ticks_back(visit, tag_session):
    session = tag_session()
    user = visit(session)
    first = user.item()
    for key in ["1", "2", "4", "2", "Enter"]:
        user.press(key)
    second = user.item()
    expect(tick(user, "card")).to_have_attribute("aria-pressed", "false")
    user.press("Enter")
    user.wait_until_saved()
    assert tags_in(session) == {first: ["card", "lost"], second: []}

    for item in (second, first):
        user.press("u")
        expect(user.page.locator(".card")).to_have_attribute("data-item", item)
    expect(tick(user, "lost")).to_have_attribute("aria-pressed", "true")
    user.check_screen()
    user.press("3")
    user.press("Enter")
    user.wait_until_saved()
    assert tags_in(session) == {first: ["card", "refund", "lost"]}


def test_typing_finds_one_of_hundreds_and_the_likely_come_first(visit, tag_session):
    session = tag_session(MANY[::-1])
    session.label({n: tags_of(n) for n in range(60)})
    session.model()
    user = visit(session)
    item = user.item()
    user.press("Alt+g")
    expect(user.page.locator(".tag").first).to_have_attribute("data-chance", re.compile("%"))
    likeliest = user.page.locator(".tag bdi").first.inner_text()
    assert likeliest in TAGS
    user.press("1")
    user.page.keyboard.type("topic 117")
    user.press("Enter")
    user.check_screen()
    user.press("Enter")
    user.wait_until_saved()
    assert tags_in(session)[item] == ["topic 117", likeliest]


def test_taps_on_a_phone(visit, tag_session):
    session = tag_session(MANY)
    user = visit(session, phone=True)
    item = user.item()
    tick(user, "fee").tap()
    save = user.page.locator(".save-tags")
    expect(save).to_be_in_viewport(ratio=1)
    save.tap()
    user.wait_until_saved()
    assert tags_in(session) == {item: ["fee"]}


def test_a_tag_added_elsewhere_is_unknown_until_it_is_checked(visit, tag_session):
    session = tag_session()
    session.label({n: tags_of(n) for n in range(40)})
    user = visit(session)
    user.item()
    user.press("2")
    session.add_tag("urgent")
    user.notices_a_change()
    user.sees("“urgent” is unknown on 40 answered rows")
    expect(tick(user, "fee")).to_have_attribute("aria-pressed", "true")

    user.link("Check the likeliest").click()
    row = user.page.locator(".row").first
    item = row.get_attribute("data-item")
    assert "urgent" in all_tags_of(item)
    user.check_screen()
    row.press("y")
    expect(row.get_by_role("status")).to_have_text("Saved")
    assert tags_in(session)[item] == all_tags_of(item)


def test_a_file_with_tags_through_to_an_audit(visit, api):
    user = visit()
    cell = lambda n: (";".join(tags_of(n)) or "[]") * (n < 100)  # noqa: E731
    user.drop("tickets.csv", csv_bytes(tagged_rows(150, tags=cell)))
    user.page.get_by_label("Give each row tags").check()
    user.page.get_by_label("This file has tags already").select_option("tags")
    expect(user.page.get_by_label("Tag 3")).to_have_value("lost")
    user.button("Start labeling").click()
    assert int(user.item()) >= 100
    session = api.session(user.page.url.split("/sessions/")[1].split("/")[0])

    user.open_tab("Search")
    user.page.get_by_role("searchbox").fill("visa")
    user.page.get_by_role("searchbox").press("Enter")
    row = user.page.locator(".row").first
    row.get_by_role("button", name="Tags…").click()
    tick(user, "card").click()
    user.page.locator(".save-tags").click()
    expect(row.get_by_role("status")).to_have_text("Saved")
    item = row.get_attribute("data-item")
    assert tags_in(session)[item] == sorted(set(tags_of(item)) - {"card"})

    session.model()
    user.open_tab("Model")
    user.sees("commission")
    user.check_screen()
    audit = session.start_audit(40)
    session.label(
        {d.item_id: tags_of(d.item_id) for d in session.audit_draws(audit.id) if d.tags is None}
    )
    user.open_tab("Audit")
    user.sees("Macro F1")
    user.check_screen()
    user.open_tab("Settings")
    user.button("Remove lost").click()
    user.button("Remove").click()
    expect(user.button("Remove lost")).to_have_count(0)
    assert session.info().tags == ["card", "fee", "refund"]
