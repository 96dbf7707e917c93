"""Labeling a screenful at a time."""

import pytest
from playwright.sync_api import expect

from tests.page.visitor import labels_of
from tests.support.pictures import TONES, photos, tone_of, zipped
from tests.support.samples import CLASSES, eventually, message_label, messages

_TILES = """() => [...document.querySelectorAll(".tile")].map((tile) => ({
    id: tile.dataset.item,
    key: tile.dataset.key,
    setting: tile.querySelector(".setting").textContent,
    group: tile.parentElement.ariaLabel,
    bottom: tile.getBoundingClientRect().bottom,
}))"""


@pytest.fixture
def taught(new_session):
    session = new_session()
    session.label({f"{n:03}": message_label(n) for n in range(12)}, annotator="earlier")
    session.model()
    return session


@pytest.fixture(scope="module")
def album(api, tmp_path_factory):
    path = tmp_path_factory.mktemp("album") / "photos.zip"
    path.write_bytes(zipped(photos(60)))
    return api.upload(path, pixels=True)


def tiles(person):
    person.page.locator(".tile").first.wait_for()
    return person.page.evaluate(_TILES)


def settings(person):
    return {tile["id"]: tile["setting"] for tile in tiles(person)}


def tile(person, item_id):
    return person.page.locator(f'.tile[data-item="{item_id}"]')


def save(person, how="Enter"):
    """Returns what the tiles were set to."""
    button = person.page.locator(".save")
    expect(button).to_be_enabled()
    shown = settings(person)
    person.press(how) if how == "Enter" else getattr(button, how)()
    person.wait_until_saved()
    return shown


def given(session):
    return {each.item_id: each.label for each in session.labels() if each.annotator != "earlier"}


def other(label):
    return CLASSES[label == CLASSES[0]]


def test_keys_move_the_wrong_rows_and_one_undo_takes_the_screenful_back(visit, taught):
    person = visit(taught)
    person.item()
    person.press("v")
    first = tiles(person)
    rows = {row["id"]: row for row in messages()}
    guesses = [each.label for each in taught.predict([rows[each["id"]] for each in first])]
    assert [each["group"] for each in first] == guesses == sorted(guesses, key=CLASSES.index)
    person.check_screen()

    moved, skipped, *_ = tiles(person)
    for key in (moved["key"], str(1 + CLASSES.index(other(moved["setting"]))), skipped["key"], "s"):
        person.press(key)
    expect(person.page.get_by_role("group", name=other(moved["setting"]))).to_contain_text(
        rows[moved["id"]]["text"]
    )
    saved = save(person)
    assert (saved[moved["id"]], saved[skipped["id"]]) == (other(moved["setting"]), "Skip")
    assert given(taught) == {item: label for item, label in saved.items() if label != "Skip"}
    assert taught.info().skipped == 1

    later = save(person)
    assert len(later) > 10
    assert not later.keys() & saved.keys()
    person.page.reload()
    for screenful in (later, saved):
        tiles(person)
        person.press("u")
        eventually(lambda screenful=screenful: settings(person) == screenful)
        person.wait_until_saved()
        assert not given(taught).keys() & screenful.keys()
    assert (given(taught), taught.info().skipped) == ({}, 0)
    assert save(person) == saved
    assert len(given(taught)) == len(saved) - 1


def test_pictures_are_sorted_by_mouse_from_the_start_and_then_guessed(visit, api, album):
    session = api.create_session(album.id, TONES)
    person = visit(session, "grid")
    first = settings(person)
    assert set(first.values()) == {"?"}
    expect(person.page.locator(".save")).to_be_disabled()
    assert not any(tone in person.page.locator(".board").inner_text() for tone in TONES)

    waiting, *rest = first
    cold, warm = ([item for item in rest if tone_of(item) == tone] for tone in TONES)
    for item in cold:
        tile(person, item).click()
    person.button("cold").click()
    tile(person, warm[0]).drag_to(person.button("warm"))
    for item in warm[2:]:
        tile(person, item).click()
    tile(person, warm[1]).click()
    tile(person, warm[1]).drag_to(tile(person, warm[0]))
    save(person, "click")
    assert labels_of(session) == {item: tone_of(item) for item in rest}

    second = settings(person)
    assert waiting in second
    assert second == {item: tone_of(item) for item in second}
    person.page.set_viewport_size({"width": 1280, "height": 600})
    eventually(lambda: max(each["bottom"] for each in tiles(person)) < 550)
    assert settings(person) == second  # the pictures shrank, and none had to go
    person.check_screen()


def test_a_phone_saves_by_touch_only_what_it_shows(visit, api, album):
    session = api.create_session(album.id, TONES)
    session.label({path: tone_of(path) for path in photos(10)}, annotator="earlier")
    session.model()
    person = visit(session, "grid", phone=True)
    shown = tiles(person)
    assert 4 <= len(shown) < 20
    assert max(each["bottom"] for each in shown) < person.page.viewport_size["height"]
    tile(person, shown[0]["id"]).tap()
    expect(person.page.locator(".save")).to_be_disabled()
    person.button("None of these").tap()
    saved = save(person, "tap")
    assert given(session) == saved
    assert saved[shown[0]["id"]] == "none of these"


def test_nothing_that_is_off_screen_is_saved(visit, new_session):
    rows = messages(30)
    rows[20]["text"] += " and so on" * 600
    session = new_session(rows)
    session.label({row["id"]: row["label"] for row in rows[:12]}, annotator="earlier")
    session.model()
    person = visit(session, "grid")
    whole = settings(person)
    assert "020" not in whole

    person.page.set_viewport_size({"width": 1280, "height": 480})
    eventually(lambda: len(tiles(person)) < len(whole))
    edge = round(tiles(person)[0]["bottom"]) + 20  # so low that the page itself scrolls
    person.page.set_viewport_size({"width": 1280, "height": edge})
    eventually(lambda: len(tiles(person)) < 5)
    in_window = {each["id"] for each in tiles(person) if each["bottom"] <= edge}
    assert set() < in_window < save(person).keys()
    assert given(session).keys() == in_window

    person.page.set_viewport_size({"width": 1280, "height": 1200})
    person.page.reload()
    save(person)
    person.sees("too long for this window")
    assert len(given(session)) == 17


def test_a_second_enter_and_a_missing_picture_save_nothing(visit, api, album):
    session = api.create_session(album.id, TONES)
    session.label({path: tone_of(path) for path in photos(10)}, annotator="earlier")
    session.model()
    person = visit(session, "review")
    person.expected_failures.append("404")
    lost = []

    def lose_the_first(route):
        lost[:] = lost or [route.request.url]
        route.continue_(
            url=route.request.url.replace(
                "/files/", "/files/0" if route.request.url in lost else "/files/"
            )
        )

    person.page.route("**/thumbnail", lose_the_first)
    # Enter is pressed in the very moment that each screenful appears.
    person.page.evaluate("""new MutationObserver((changes) => {
        if (changes.some(({addedNodes: [first]}) => first?.matches?.(".tile")))
            document.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
    }).observe(document, {childList: true, subtree: true})""")
    person.page.goto(person.page.url.replace("review", "grid"))
    person.sees("could not be fetched")
    unseen = person.page.locator(".tile:has(.empty)").get_attribute("data-item")
    shown = save(person)
    tiles(person)
    assert given(session).keys() == shown.keys() - {unseen}


def test_two_tabs_follow_each_other(visit, taught):
    person = visit(taught, "grid")
    tiles(person)
    first_tab = person.open_another_tab()
    saved = save(person)
    for item in saved:
        expect(first_tab.locator(f'.tile[data-item="{item}"]')).to_have_count(0)
    person.page = first_tab
    assert not settings(person).keys() & saved.keys()
    person.press("u")
    eventually(lambda: not given(taught))
    assert settings(person) == saved


def test_an_audit_stays_blind_and_one_row_at_a_time(visit, site, taught):
    taught.start_audit(size=100)
    waiting = {item.id for item in taught.next(100, audit=True, annotator="auditor").items}
    assert len(waiting) > 80
    person = visit(taught, "grid")
    assert not save(person).keys() & waiting
    assert not any(label.audit for label in taught.labels())
    leases = f"{site.url}/v1/sessions/{taught.id}/leases?annotator=auditor"
    assert person.page.request.delete(leases).ok
    person.link("Label its rows").click()
    person.item()
    person.press("v")
    person.label()
    person.wait_until_saved()
    assert sum(label.audit for label in taught.labels()) == 1
    expect(person.button("Grid")).to_have_count(0)


def test_moves_outlast_a_renaming_and_many_classes_are_chosen_by_name(visit, site, taught):
    person = visit(taught, "grid")
    one, two, *_ = tiles(person)
    person.press(one["key"])
    person.press("2")
    for name in ["junk", *(f"kind {letter}" for letter in "abcdefgh"), "zebra"]:
        path, body = (
            ("/rename", {"name": "spam", "to": name}) if name == "junk" else ("", {"name": name})
        )
        person.page.request.post(f"{site.url}/v1/sessions/{taught.id}/classes{path}", data=body)
    person.come_back_to_the_tab()
    person.button("Go on").click()
    tile(person, two["id"]).click()
    person.press("Enter")
    person.page.keyboard.type("ze\n")
    save(person)
    assert (given(taught)[one["id"]], given(taught)[two["id"]]) == ("junk", "zebra")


def test_tags_are_guessed_added_and_taken_off(visit, api, new_session):
    tags, rows = ["free", "lunch", "train"], {row["id"]: row["text"] for row in messages()}
    session = api.create_session(new_session().info().pool_id, tags=tags)
    truth = {item: [tag for tag in tags if tag in text.split()] for item, text in rows.items()}
    session.label(dict(list(truth.items())[:60]), annotator="earlier")
    session.model()
    person = visit(session, "grid")
    shown = tiles(person)
    tagged = next(each for each in shown if each["setting"] != "no tags")
    cleared, both = [each for each in shown if each is not tagged][-2:]
    dropped, *kept = tagged["setting"].split("; ")
    for key in (tagged["key"], str(1 + tags.index(dropped)), cleared["key"], both["key"], "0"):
        person.press(key)
    for key in (both["key"], "3", both["key"], "1"):
        person.press(key)
    saved = save(person)
    assert given(session) == saved
    stored = {label.item_id: label.tags for label in session.labels()}
    assert [stored[each["id"]] for each in (tagged, cleared, both)] == [kept, [], ["free", "train"]]
    tiles(person)
    person.press("u")
    eventually(lambda: settings(person) == saved)


def test_an_audit_asks_again_what_was_saved_in_the_grid(visit, taught):
    person = visit(taught)
    person.item()
    person.press("v")
    saved = save(person)
    taught.model()
    taught.start_audit(300)
    asked = {item.id for item in taught.next(300, audit=True, annotator="auditor").items}
    assert saved.keys() <= asked
    assert asked.isdisjoint(f"{n:03}" for n in range(12))
