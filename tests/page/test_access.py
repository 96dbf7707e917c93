"""The page on a server with tokens, under a path prefix."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from sparseband import Client
from sparseband.local import local_server
from sparseband.service.access.invitations import invite
from sparseband.service.access.tokens import create_token, revoke
from sparseband.service.storage.migrations import open_database
from tests.page.visitor import labels_of
from tests.support.samples import CLASSES, csv_bytes, message_oracle, messages

TOKEN = "an-admin-token-for-the-page"
PREFIX = "/tools/labeling"


@pytest.fixture(scope="module")
def guarded():
    with local_server(admin_token=TOKEN, root_path=PREFIX) as running:
        yield running


@pytest.fixture
def database(guarded):
    opened = open_database(guarded.settings["database"])
    yield opened
    opened.close()


@pytest.fixture
def guarded_session(guarded, tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(60)))
    with Client(guarded.url, token=TOKEN) as client:
        yield client.create_session(client.upload(tmp_path / "rows.csv").id, CLASSES)


def sign_in(person, token):
    person.expected_failures.append("401")
    person.page.get_by_label("Token").fill(token)
    person.press("Enter")


@pytest.mark.parametrize("prefix", [PREFIX, ""], ids=["kept by the proxy", "stripped"])
def test_files_need_no_login_and_are_revalidated(guarded, prefix):
    with httpx.Client(base_url=guarded.url + prefix, trust_env=False, timeout=60) as http:
        for path, kind in (("/", "text/html"), ("/static/api/http.js", "text/javascript")):
            first = http.get(path)
            assert first.headers["content-type"].startswith(kind)
            assert first.headers["cache-control"] == "no-cache"
            again = http.get(path, headers={"If-None-Match": first.headers["etag"]})
            assert again.status_code == 304
        for path in ("/static/missing.js", "/static/%2E%2E/routes.py", "/static/api"):
            assert http.get(path).status_code == 404


def test_a_file_is_kept_only_under_the_servers_own_edition(site):
    with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as http:
        [script] = re.findall(r'src="(static/@\w+/main.js)"', http.get("/").text)
        ours, anothers = http.get(script), http.get(script.replace("@", "@0"))
    assert ours.text == anothers.text
    assert "immutable" in ours.headers["cache-control"]
    assert anothers.headers["cache-control"] == "no-cache"


def test_an_admin_signs_in_and_invites_a_labeler(visit, guarded):
    admin = visit(url=guarded.url + PREFIX)
    addresses = []
    admin.page.on("request", lambda sent: addresses.append(sent.url))
    sign_in(admin, "not the token")
    admin.sees("unknown or was revoked")
    admin.check_screen()
    sign_in(admin, TOKEN)
    admin.drop("messages.csv", csv_bytes(messages(60)))
    admin.name_classes(*CLASSES)
    admin.press("Enter")
    admins_labels = admin.label()
    admin.wait_until_saved()
    session_id = admin.page.url.rsplit("/", 1)[1]
    admin.open_tab("Team")
    admin.page.get_by_label("Their name").fill("invited")
    admin.press("Enter")
    link = admin.page.get_by_label("Invitation link").input_value()
    assert link.startswith(f"{guarded.url}{PREFIX}/#/join/")
    admin.page.goto(link)
    admin.sees("This invitation is for a labeler")

    labeler = visit(url=link)
    given = labeler.label(2)
    labeler.wait_until_saved()
    labeler.page.goto(link)  # it is used up, but this browser knows where it led
    labeler.item()
    tabs = ["Label", "Search", "Model", "Review", "Audit"]
    expect(labeler.page.get_by_role("navigation").get_by_role("link")).to_have_text(tabs)
    for tab in ("Search", "Model", "Audit", "Review"):
        labeler.open_tab(tab)
    expect(labeler.page.locator(".row")).to_have_count(2)
    expect(labeler.page.locator(".download")).to_have_count(0)

    stranger = visit(url=link)
    stranger.expected_failures.append("404")
    stranger.sees("This invitation was used")

    with Client(guarded.url, token=TOKEN) as client:
        assert labels_of(client.session(session_id)) == admins_labels | given
    admin.page.goto(f"{guarded.url}{PREFIX}/#/sessions/{session_id}/review")
    assert admin.download("JSON Lines").path().read_text().count('"invited"') == 2
    assert all(url.startswith((guarded.url + PREFIX, "blob:")) for url in addresses)


def test_an_answer_outlives_a_revoked_token(visit, guarded, database, guarded_session):
    person = visit(url=f"{guarded.url}{PREFIX}/#/sessions/{guarded_session.id}")
    sign_in(person, create_token(database, "returning", "labeler", [guarded_session.id]))
    person.item()
    # Only the label may meet the refusal, so that the item is still on screen for the key.
    person.page.route(
        "**/labels", lambda route: (revoke(database, "returning"), route.continue_()), times=1
    )
    given = person.label()
    person.sees("Your access has ended")
    person.sees("1 unsaved answer until returning signs in again")
    person.check_screen()
    assert labels_of(guarded_session) == {}
    sign_in(person, create_token(database, "returning", "labeler", [guarded_session.id]))
    person.sees("1 labeled")
    person.wait_until_saved()
    assert labels_of(guarded_session) == given


def test_signing_out_in_one_tab_stops_the_labeling_in_another(visit, guarded, guarded_session):
    person = visit(url=f"{guarded.url}{PREFIX}/#/sessions/{guarded_session.id}")
    sign_in(person, TOKEN)
    person.item()
    first_tab = person.open_another_tab()
    person.page.locator(".account").click()
    person.button("Sign out").click()
    expect(first_tab.get_by_text("This server needs a token")).to_be_visible()


def test_on_a_shared_browser_each_link_opens_its_own_holder(
    visit, guarded, database, guarded_session
):
    links = {
        name: f"{guarded.url}{PREFIX}/{invite(database, 'twin', guarded_session.id).link}"
        for name in ("twin", "twin (2)")
    }
    person = visit(url=guarded.url + PREFIX)
    sign_in(person, TOKEN)
    expect(person.page.locator(".account")).to_have_text("admin")
    person.page.goto(links["twin"])
    person.button("Sign out and accept it").click()
    person.item()
    for name in ("twin (2)", "twin"):
        person.page.goto(links[name])
        expect(person.page.locator(".account")).to_have_text(name)
    revoke(database, "twin")
    person.come_back_to_the_tab()
    person.sees("Your access has ended")  # and they do not go on as the other


def test_an_admin_withdraws_restores_and_revokes_a_labeler(
    visit, guarded, database, guarded_session
):
    link = invite(database, "hasty", guarded_session.id).link
    labeler = visit(url=f"{guarded.url}{PREFIX}/{link}")
    admin = visit(url=f"{guarded.url}{PREFIX}/#/sessions/{guarded_session.id}/team")
    sign_in(admin, TOKEN)
    admin.sees("Nobody has an answer here yet")
    given = labeler.label(2)
    labeler.wait_until_saved()
    admin.come_back_to_the_tab()
    expect(admin.page.get_by_role("row", name="hasty").locator("td").nth(1)).to_have_text("2")
    admin.page.get_by_label("Their name").fill("Hasty")
    admin.press("Enter")
    admin.sees("they will be “Hasty (2)”")
    admin.check_screen()
    admin.button("Withdraw the answers of hasty").click()
    admin.button("Withdraw").click()
    admin.sees("Nobody has an answer here yet")
    admin.button("Restore").click()
    admin.button("Withdraw the answers of hasty").wait_for()
    assert labels_of(guarded_session) == given

    labeler.expected_failures.append("401")
    admin.button("Revoke hasty").click()
    admin.button("Revoke").click()
    admin.sees("has answered, but has no token")
    labeler.come_back_to_the_tab()
    labeler.sees("Ask an admin for a new invitation link")


def test_a_labeler_who_searches_is_told_that_anothers_label_stands(
    visit, guarded, database, guarded_session
):
    guarded_session.correct("000", "ham", final=True)
    person = visit(url=f"{guarded.url}{PREFIX}/{invite(database, 'keen', guarded_session.id).link}")
    person.open_tab("Search")
    person.page.get_by_role("searchbox").fill("ref0")
    row = person.page.locator('[data-item="000"]')
    for button, outcome in (
        ("spam", "Saved, but “ham” stands"),
        ("Undo", "Withdrawn; “ham” stands"),
    ):
        row.get_by_role("button", name=button).click()
        expect(row.get_by_role("status")).to_have_text(outcome)


def test_a_reader_gets_the_model_and_no_labeling(visit, guarded, database, guarded_session):
    guarded_session.run(message_oracle, labels=20)
    guarded_session.model()
    reader = visit(url=f"{guarded.url}{PREFIX}/#/sessions/{guarded_session.id}")
    sign_in(reader, create_token(database, "curious", "reader"))
    expect(reader.page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Model", "Audit"]
    )
    reader.page.get_by_label("text", exact=True).fill("claim your free cash prize")
    reader.button("Predict").click()
    expect(reader.page.locator(".explanation .chip")).to_have_text("spam")
    assert reader.download("Model file").suggested_filename == "rows.sparseband"
    reader.open_tab("Audit")
    reader.sees("Ask an admin to start one")
