"""More than two classes."""

import random

from playwright.sync_api import expect

from sparseband import load_model
from tests.cli.test_serving import serving
from tests.page.visitor import labels_of
from tests.support.samples import csv_bytes, messages

TOPICS = {
    "world": "embassy treaty minister border election",
    "sports": "league striker medal coach stadium",
    "business": "shares profit merger retail dividend",
    "science": "genome telescope software particle orbit",
}
FILLER = "report says today after new year first over"
THINGS = "card café cash loan pin refund transfer"
TROUBLES = "arrival blocked declined expired fee limit lost pending reversed stolen wrong"
INTENTS = [f"{thing}_{trouble}" for thing in THINGS.split() for trouble in TROUBLES.split()]


def headlines(count):
    rng = random.Random(0)
    words = [topic.split() for topic in TOPICS.values()]
    texts = (rng.sample(words[n % 4], 3) + rng.sample(FILLER.split(), 4) for n in range(count))
    return [{"id": n, "text": " ".join(text)} for n, text in enumerate(texts)]


def label_headlines(person, count):
    for _ in range(count):
        person.press(str(1 + int(person.item()) % 4))


def test_four_classes_go_from_the_command_through_an_audit_to_a_model_file(visit, tmp_path):
    (tmp_path / "news.csv").write_bytes(csv_bytes(headlines(200)))
    command = ["label", "news.csv", "--classes", ",".join(TOPICS), "--no-browser"]
    with serving(tmp_path, *command, "--describe", "science=Also software") as (url, session, _):
        person = visit(url=f"{url}/#/sessions/{session.id}")
        page = person.page
        person.sees("Also software")
        label_headlines(person, 30)
        person.wait_until_saved()
        session.model()
        person.press("g")
        person.sees("The model says")
        person.check_screen()

        person.open_tab("Model")
        expect(page.locator(".by-class").first.locator(".chip")).to_have_text(list(TOPICS))
        page.locator(".by-class summary").first.click()
        page.get_by_label("text", exact=True).fill("the striker and the coach")
        person.button("Predict").click()
        expect(page.locator(".explanation .chip")).to_have_text("sports")
        person.check_screen()

        person.open_tab("Audit")
        page.get_by_label("Rows to draw").fill("24")
        person.button("Start an audit").click()
        person.sees("of 24 audited")
        [audit] = session.audits()
        label_headlines(person, session.audit(audit.id).remaining)
        person.link("See the results").click()
        sports = page.get_by_role("row", name="sports").first
        expect(sports).to_contain_text(
            f"{session.audit(audit.id).estimates.classes[1].recall.value:.0%}"
        )
        person.check_screen()

        person.open_tab("Review")
        model = load_model(person.download("Model file").path())
        page.goto("about:blank")
    assert list(model.predict([{"text": words} for words in TOPICS.values()])) == list(TOPICS)


def test_a_pasted_list_starts_77_classes_which_a_few_letters_pick(visit, api):
    person = visit()
    page = person.page
    person.drop("intents.csv", csv_bytes([{"text": row["text"]} for row in messages(30)]))
    lines = [f"{name}\tPaid twice" if name == "refund_fee" else name for name in INTENTS]
    person.paste(page.get_by_label("The usual class"), "\r\n".join(lines))
    expect(page.get_by_label("Class 77")).to_have_value(INTENTS[-1])
    person.check_screen()
    person.button("Start labeling").click()

    expected = {}
    for letters, name in [
        ("lost car", "card_lost"),
        ("CAFE f", "café_fee"),
        ("tw", "transfer_wrong"),
        ("paid", "refund_fee"),
    ]:
        expected[person.item()] = name
        page.keyboard.type(f"{letters}\n\n")
    skipped = person.item()
    person.press("Alt+s")
    person.press("Alt+u")
    expect(page.locator(".card")).to_have_attribute("data-item", skipped)
    page.keyboard.type("pin")
    person.check_screen()
    page.get_by_role("option", name="pin_blocked").dblclick()
    expected[skipped] = "pin_blocked"
    person.wait_until_saved()
    session = api.session(page.url.rsplit("/", 1)[1])
    assert labels_of(session) == expected

    person.open_tab("Review")
    page.keyboard.type("jcloan fee\n")
    expect(page.locator(".row").first.get_by_role("status")).to_have_text("Saved")
    assert labels_of(session)[skipped] == "loan_fee"


def test_classes_change_under_a_labeler_and_no_label_is_lost(visit, new_session):
    session = new_session()
    labeler = visit(session)
    first = labeler.item()
    labeler.press("2")
    labeler.wait_until_saved()
    admin = visit(session, "settings")
    admin.button("Add a class…").click()
    admin.page.get_by_role("dialog").get_by_label("Name").fill("scam")
    admin.page.get_by_label("Description").fill("Asks for money")
    admin.button("Add").click()
    admin.button("Edit scam").wait_for()
    admin.button("Edit ham").click()
    admin.page.get_by_role("dialog").get_by_label("Name").fill("personal")
    admin.press("Enter")
    admin.button("Merge personal").wait_for()
    admin.check_screen()

    labeler.come_back_to_the_tab()
    expect(labeler.page.locator(".choice bdi")).to_have_text(["personal", "spam", "scam"])
    labeler.sees("Asks for money")
    admin.button("Merge spam").click()
    admin.page.get_by_label("into").select_option("scam")
    admin.button("Merge").click()
    expect(admin.page.locator(".entries .chip")).to_have_text(["personal", "scam"])
    assert labels_of(session) == {first: "scam"}
    admin.open_tab("Review")
    admin.sees("labeled spam (now scam)")


def test_a_model_from_before_a_merge_keeps_its_words_with_their_classes(visit, new_session):
    session = new_session(headlines(60), list(TOPICS))
    session.label({str(number): list(TOPICS)[number % 4] for number in range(40)})
    session.model()
    for name in ("business", "science"):
        session.merge_class(name, into="world")
    session.model()
    person = visit(session, "model")
    person.page.get_by_role("slider").press("Home")
    person.sees("Some were merged after this fit")
    sports = person.page.locator(".by-class summary", has_text="sports").first
    assert sports.locator(".leading").inner_text().split()[0] in TOPICS["sports"]
