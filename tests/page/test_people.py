"""People, programs and two screeners at the page, on a server with tokens."""

import csv

import pytest
from playwright.sync_api import expect

from sparseband import ApiError, Client
from sparseband.service.access.invitations import accept_invitation, invite
from sparseband.service.storage.migrations import open_database
from tests.page.visitor import labels_of
from tests.support.samples import CLASSES, csv_bytes, message_label, message_oracle, messages
from tests.support.servers import ADMIN_TOKEN


@pytest.fixture(scope="module")
def database(guarded):
    opened = open_database(guarded.settings["database"])
    yield opened
    opened.close()


@pytest.fixture(scope="module")
def start(guarded, tmp_path_factory):
    (path := tmp_path_factory.mktemp("upload") / "rows.csv").write_bytes(csv_bytes(messages(60)))
    with Client(guarded.url, token=ADMIN_TOKEN) as client:
        pool = client.upload(path)
        yield lambda **settings: client.create_session(pool.id, CLASSES, **settings)


@pytest.fixture
def sign_in(visit):
    def sign_in(session, view, token=ADMIN_TOKEN):
        person = visit(url=f"{session.url}/{view}".rstrip("/"))
        person.expected_failures.append("401")
        person.page.get_by_label("Token").fill(token)
        person.press("Enter")
        return person

    return sign_in


@pytest.fixture
def join(guarded, database):
    """A function that invites someone, and gives their token and the session as they reach it."""

    def join(session, name):
        token = accept_invitation(database, invite(database, name, session.id).code).token
        return token, Client(guarded.url, token=token).session(session.id)

    return join


def member(admin, name):
    return (
        admin.page.locator(".panel", has_text="Make a link")
        .get_by_role("listitem")
        .filter(has_text=name)
    )


def test_a_program_under_ones_own_token_is_someone_else(start, sign_in):
    session = start()
    session.label({"000": "spam"})
    session.label({"000": "ham", "001": "ham"}, annotator="rules", source="automated")
    session.skip("002", annotator="rules", source="automated")
    owner = sign_in(session, "review")
    history = owner.page.locator(".panel", has_text="The newest first")
    expect(history.get_by_text("You labeled")).to_have_count(1)
    expect(history.get_by_text("rules (run by admin) (program) labeled")).to_have_count(2)
    disagreements = owner.page.locator(".panel", has_text="Confirm or overrule")
    expect(disagreements.locator(".votes")).to_contain_text("rules (run by admin) (program)")
    owner.check_screen()
    owner.link("Go through them").click()
    assert owner.item() == "002"

    owner.open_tab("Team")
    owner.button("Withdraw the answers of rules (run by admin)").click()
    owner.button("Withdraw").click()
    owner.button("Restore").wait_for()
    assert labels_of(session) == {"000": "spam"}
    owner.button("Restore").click()
    owner.button("Withdraw the answers of rules (run by admin)").wait_for()
    owner.open_tab("Review")
    expect(history.get_by_text("You restored an answer of rules")).to_have_count(3)
    expect(history.get_by_text("(program) labeled")).to_have_count(2)


def test_team_makes_a_token_that_only_a_program_can_use(guarded, start, sign_in):
    session = start()
    admin = sign_in(session, "team")
    admin.page.get_by_label("A program’s name").fill("LLM")
    admin.press("Enter")
    token = admin.page.get_by_label("The program’s token").input_value()
    Client(guarded.url, token=token).session(session.id).run(message_oracle, labels=2)
    admin.come_back_to_the_tab()
    expect(admin.page.get_by_role("row", name="LLM (program)")).to_be_visible()
    expect(member(admin, "LLM (program)").get_by_role("button")).to_have_text(
        ["New token", "Revoke…"]
    )
    admin.check_screen()
    sign_in(session, "", token).sees("That is a program’s token")


def test_a_person_is_revoked_whole_and_can_be_invited_back(visit, start, sign_in, join):
    session = start()
    _, laptop = join(session, "Ada")
    laptop.label({"000": "spam"})
    admin = sign_in(session, "team")
    link = admin.page.get_by_label("Invitation link")
    member(admin, "Ada").get_by_role("button", name="New link").click()
    phone = visit(url=(first_link := link.input_value()))
    phone.expected_failures.append("401")
    phone.item()
    admin.come_back_to_the_tab()
    expect(member(admin, "Ada")).to_contain_text("2 tokens")
    admin.button("Revoke Ada").click()
    admin.button("Revoke").click()
    admin.sees("has answered, but has no token")
    with pytest.raises(ApiError, match="revoked"):
        laptop.info()
    phone.come_back_to_the_tab()
    phone.sees("Your access has ended")

    admin.button("Withdraw the answers of Ada").click()
    admin.button("Withdraw").click()
    admin.sees("Nobody has an answer here yet")
    member(admin, "Ada").get_by_role("button", name="New link").click()
    assert link.input_value() != first_link
    phone.page.goto(link.input_value())
    expect(phone.page.locator(".account")).to_have_text("Ada")


@pytest.mark.parametrize("second", ["labeler", "admin"])
def test_the_second_screener_is_told_what_they_owe_and_no_vote(start, sign_in, join, second):
    session = start(goal="find", votes=2, recall=0.7)
    (_, first), read = join(session, "Ada"), 0
    while not first.advice().stop:
        items = first.next(10, wait=60).items
        read += first.label({item.id: message_label(item.id) for item in items}).recorded
    person = sign_in(session, "", join(session, "Bob")[0] if second == "labeler" else ADMIN_TOKEN)
    person.sees(f"Your vote is due on {read} rows")
    found = 0
    for done in (1, 2, 3):
        disagreeing = 1 - CLASSES.index(message_label(person.item()))
        person.press(str(1 + disagreeing))
        found += disagreeing
        expect(person.page.locator(".counter")).to_have_text(f"{found} found{done} of 60 read")
    expect(person.page.get_by_text("You can stop")).to_have_count(0)
    expect(person.page.get_by_role("button", name="Model’s guess")).to_have_count(
        int(second == "admin")
    )
    person.open_tab("Progress")
    person.sees("Keep reading")
    person.sees(f"admin owes {read - 3}" if second == "admin" else f"due on {read - 3} rows")
    expect(person.button("Report")).to_have_count(int(second == "admin"))
    expect(person.link("Model")).to_have_count(int(second == "admin"))
    person.check_screen()


def test_the_desks_count_stays_at_a_disagreement(start, sign_in, join):
    session = start(votes=2)
    join(session, "Ada")[1].label({"000": "ham", "001": "ham"})
    admin = sign_in(session, "")
    admin.sees("Your vote is due on 2 rows")
    admin.item()
    admin.press("2")
    admin.sees("Your vote is due on 1 row")
    expect(admin.page.locator(".counter")).to_have_text("2 voted on")
    assert (session.info().labeled, session.info().tied) == (1, 1)


def test_the_included_rows_download_alone(start, sign_in):
    session = start(goal="find")
    session.label({"000": "spam", "001": "ham", "003": "spam"})
    admin = sign_in(session, "progress")
    only = admin.page.get_by_role("group", name="Only the “spam” rows")
    with admin.page.expect_download() as download:
        only.get_by_role("button", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["000", "003"]
