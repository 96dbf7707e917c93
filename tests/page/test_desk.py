import pytest
from playwright.sync_api import expect

from tests.page.visitor import labels_of
from tests.support.samples import message_label, message_oracle, messages


def kinds_of(session):
    return [event.kind for event in session.history()]


@pytest.mark.firefox
def test_a_held_key_labels_one_item(visit, new_session):
    session = new_session()
    person = visit(session)
    first = person.item()
    for _ in range(5):
        person.page.keyboard.down("2")
    person.page.keyboard.up("2")
    person.wait_until_saved()
    assert labels_of(session) == {first: "spam"}


def test_keys_work_on_other_layouts(visit, new_session):
    session = new_session()
    person = visit(session)
    person.item()
    for key, code in (("&", "Digit1"), ("ы", "KeyS")):
        person.page.dispatch_event("body", "keydown", {"key": key, "code": code})
    person.wait_until_saved()
    assert kinds_of(session) == ["label", "skip"]


def test_undo_reaches_a_skip_and_a_label_from_before_a_reload(visit, new_session):
    session = new_session()
    person = visit(session)
    [labeled] = person.label()
    skipped = person.item()
    person.press("s")
    person.wait_until_saved()
    person.page.reload()
    expect(person.page.locator(".trail li")).to_have_count(2)
    for item_id in (skipped, labeled):
        person.press("u")
        assert person.item() == item_id
    person.wait_until_saved()
    assert kinds_of(session) == ["label", "skip", "undo", "undo"]


def test_unsent_answers_survive_a_reload_and_a_second_tab_and_arrive_once(visit, new_session):
    session = new_session()
    person = visit(session)
    person.expected_failures.append("net::ERR_")
    context = person.page.context

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    context.route("**/labels", lose_the_reply)
    given = person.label(3)
    given.popitem()
    person.press("u")
    person.page.reload()
    person.sees("This browser keeps 4 answers")
    assert person.item() not in given
    first_tab = person.open_another_tab()
    given |= person.label()
    person.sees("This browser keeps 5 answers")

    context.unroute_all(behavior="ignoreErrors")
    person.wait_until_saved()
    assert labels_of(session) == given
    assert kinds_of(session) == ["label", "label", "label", "undo", "label"]
    expect(first_tab.locator(".card")).to_have_attribute("data-item", person.item())


def test_a_refusal_is_shown_and_does_not_hold_up_later_answers(visit, new_session):
    session = new_session()
    person = visit(session)
    person.expected_failures.append("409")
    contested = person.item()
    session.label({contested: "spam"}, annotator=person.page.locator(".account").inner_text())
    person.press("1")
    given = person.label()
    person.sees(f"The label “ham” on item {contested} was not saved")
    expect(person.page.locator(".save-status")).to_have_text("1 not saved")
    person.check_screen()
    person.button("Dismiss").click()
    person.wait_until_saved()
    assert labels_of(session) == given | {contested: "spam"}


def test_labels_are_sent_where_the_browser_refuses_to_store(visit, new_session):
    session = new_session()
    person = visit(session)
    person.item()
    person.page.evaluate("() => { Storage.prototype.setItem = () => { throw Error('full') } }")
    given = person.label(2)
    person.wait_until_saved()
    assert labels_of(session) == given


def test_the_guess_is_hidden_until_asked_for_and_only_for_that_item(visit, new_session):
    session = new_session()
    session.run(message_oracle, labels=20)
    session.model()
    person = visit(session)
    item_id = person.item()
    guess = person.page.locator(".explanation")
    expect(guess).to_have_count(0)
    person.press("g")
    [prediction] = session.predict([{"text": person.page.locator(".passage").inner_text()}])
    expect(guess.locator(".chip")).to_have_text(prediction.label)
    person.check_screen()
    person.press("s")
    assert person.item() != item_id
    expect(guess).to_have_count(0)


def test_a_spent_budget_can_be_raised(visit, new_session):
    session = new_session(budget=2)
    person = visit(session)
    person.label(2)
    person.sees("Labeling is finished")
    person.check_screen()
    person.button("Keep labeling").click()
    person.sees("2 of 52 labeled")
    person.label()
    person.sees("3 of 52 labeled")


def test_a_new_name_keeps_ones_answers_and_takes_over_nobodys(visit, new_session):
    session = new_session()
    one, other = visit(session), visit(session)
    assert one.item() != other.item()
    given = []
    for person, shown in ((one, "night shift"), (other, "night shift (2)")):
        given.append(person.label())
        person.wait_until_saved()
        person.page.locator(".account").click()
        person.page.get_by_label("Your name").fill("night shift")
        person.press("Enter")
        expect(person.page.locator(".account")).to_have_text(shown)
    expect(other.page.locator(".trail li")).to_have_count(1)
    other.press("u")
    assert [other.item()] == list(given[1])
    other.wait_until_saved()
    assert labels_of(session) == given[0]
    other.open_tab("Review")
    other.sees("night shift labeled")
    other.page.locator(".account").click()
    other.check_screen()


def test_a_double_click_labels_one_item(visit, new_session):
    session = new_session()
    person = visit(session)
    first = person.item()
    person.button("spam").dblclick()
    person.wait_until_saved()
    assert labels_of(session) == {first: "spam"}


@pytest.mark.firefox
def test_undo_in_one_tab_takes_back_the_last_answer_of_another(visit, new_session):
    session = new_session()
    person = visit(session)
    given = person.label()
    first_tab = person.open_another_tab()
    [latest] = person.label()
    person.wait_until_saved()
    person.page = first_tab
    expect(first_tab.locator(".trail li")).to_have_count(2)
    person.press("u")
    expect(first_tab.locator(".card")).to_have_attribute("data-item", latest)
    person.wait_until_saved()
    assert labels_of(session) == given


def test_undo_reaches_twenty_back_after_a_reload_however_busy_the_history(visit, new_session):
    session = new_session()
    person = visit(session)
    name = person.page.locator(".account").inner_text()
    session.label({f"{number:03}": "ham" for number in range(21)}, annotator=name)
    for _ in range(10):
        session.skip(["100"], annotator=name)
        session.undo("100", annotator=name)
    person.page.reload()
    expect(person.page.locator(".trail li")).to_have_count(3)
    for _ in range(21):
        person.press("u")
    person.wait_until_saved()
    assert labels_of(session) == {"000": "ham"}


def test_the_item_being_read_stays_when_it_is_no_longer_offered(visit, new_session):
    session = new_session()
    person = visit(session)
    read = person.item()
    session.correct(read, "ham" if message_label(read) == "spam" else "spam", final=True)
    with person.page.expect_response("**/next"):
        person.come_back_to_the_tab()
    assert list(person.label()) == [read]
    person.wait_until_saved()
    expect(person.page.locator(".trail small")).to_contain_text("stands")


def test_labeling_ends_when_the_session_is_deleted(visit, new_session):
    session = new_session()
    person = visit(session)
    person.expected_failures.append("404")
    person.item()
    person.page.route("**/labels", lambda route: (session.delete(), route.continue_()), times=1)
    person.label()
    person.sees("This session is gone")
    person.sees("was not saved. The session has been deleted")
    expect(person.page.locator("body")).not_to_contain_text("GET")
    person.check_screen()


@pytest.mark.firefox
def test_a_record_that_goes_on_below_the_card_says_so(visit, new_session):
    rows = [{f"field {n}": row * n for n in range(57)} for row in range(5)]
    person = visit(new_session(rows))
    expect(person.button("More below ↓")).to_be_visible()
    person.press("End")
    expect(person.button("More below ↓")).to_be_hidden()
    person.press("1")
    expect(person.button("More below ↓")).to_be_visible()


def test_leaving_the_desk_frees_its_items_at_once(visit, new_session):
    session = new_session(messages(3))
    person = visit(session)
    person.item()
    assert session.next(annotator="another").status == "all_leased"
    with person.page.expect_response("**/leases?*"):
        person.open_tab("Search")
    assert len(session.next(3, annotator="another").items) == 3


@pytest.mark.parametrize("route", ["**/next", "**/labels"])
def test_leaving_while_a_request_is_under_way_frees_the_items_too(visit, new_session, route):
    session = new_session(messages(3))
    person, held = visit(session, "search"), []
    person.page.route(route, lambda request: held.append(request), times=1)
    with person.page.expect_request(route):
        person.open_tab("Label")
        given = person.label() if route == "**/labels" else {}
    with person.page.expect_response("**/leases?*"):
        person.open_tab("Search")
        held[0].continue_()
    assert len(session.next(3, annotator="another").items) == 3 - len(given)


def test_a_note_stays_with_its_item_and_is_edited_in_review(visit, new_session):
    person = visit(new_session())
    noted = person.item()
    person.press("n")
    person.page.keyboard.type("1 sounds like a scam\n")
    person.sees("Your note: 1 sounds like a scam")
    assert list(person.label()) == [noted]
    person.wait_until_saved()
    expect(person.page.locator(".written")).to_have_count(0)
    person.open_tab("Review")
    row = person.page.locator(".panel", has_text="Notes").locator(".row")
    row.get_by_role("button", name="Note").click()
    person.page.keyboard.type(", perhaps\n")
    expect(row).to_contain_text("1 sounds like a scam, perhaps")


def test_what_a_program_skipped_is_queued_for_a_person(visit, new_session):
    session = new_session()
    session.skip(["007"], annotator="rules", source="automated")
    person = visit(session)
    person.link("Label those first").click()
    person.sees("Rows to check")
    assert person.label() == {"007": "ham"}
    person.sees("Nothing is left for you here")


def test_the_desk_and_the_model_view_tell_of_a_model_that_is_out_of_date(visit, new_session):
    session = new_session()
    session.label({"000": "spam"} | {f"{n:03}": "ham" for n in range(1, 30) if n % 3})
    session.model()
    session.correct("000", "ham")
    warning = session.model().warning
    person = visit(session)
    person.sees(warning)
    person.open_tab("Model")
    expect(person.page.get_by_text(warning)).to_have_count(1)
