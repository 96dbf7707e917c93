import random
import re

from playwright.sync_api import expect

from tests.page.visitor import labels_of
from tests.support.samples import csv_bytes, message_oracle, messages


def test_search_hits_are_labeled_by_keyboard(visit, api, new_session):
    session = new_session()
    hits = [item.id for item in api.items(session.info().pool_id, "prize cash")]
    person = visit(session)
    person.item()
    person.press("/")
    expect(person.page.get_by_role("searchbox")).to_be_focused()
    person.page.keyboard.type("PRIZE cash")
    person.press("Enter")
    expect(person.page.locator(".row").first).to_be_focused()
    for key in "2j21ku":
        person.press(key)
    person.wait_until_saved()
    assert labels_of(session) == {hits[0]: "spam", hits[2]: "spam"}
    assert set(person.page.locator("mark").all_inner_texts()) == {"prize", "cash"}
    person.check_screen()


def test_the_model_view_shows_each_epoch_and_tries_a_row(visit, new_session):
    session = new_session()
    person = visit(session, "model")
    page = person.page
    person.sees("No model yet")
    session.run(message_oracle, labels=30)
    latest = session.model()
    page.reload()
    telling = max(latest.effects[0].levels, key=lambda level: level.effect)
    expect(page.locator(".words li bdi").first).to_have_text(telling.name)
    page.get_by_text("The raw weights").click()
    expect(page.locator(".bars .name bdi").first).to_have_text(latest.weights[0].name)
    expect(page.locator(".band")).to_have_count(1)

    page.get_by_label("text", exact=True).fill("claim your free cash prize")
    person.button("Predict").click()
    expect(page.locator(".explanation .chip")).to_have_text("spam")
    person.check_screen()

    page.get_by_role("slider").press("Home")
    first = next(session.models())
    expect(page.locator(".figures dd").first).to_have_text(str(first.labels_used))
    [earlier] = session.predict([{"text": "claim your free cash prize"}], model_id=first.id)
    expect(page.locator(".explanation .total")).to_contain_text(f"{abs(earlier.score):.2f}")


def test_vectors_and_a_kernel_model(visit, new_session):
    draw = random.Random(0).random
    rows = [{"point": str([number % 2 + draw() for _ in range(12)])} for number in range(60)]
    session = new_session(rows, ["even", "odd"], strategy="svm", kernel="rbf")
    session.label({str(number): ["even", "odd"][number % 2] for number in range(10)})
    session.model()
    person = visit(session)
    person.sees("12 numbers")
    person.press("m")
    support = person.page.locator(".panel", has_text="These weigh most")
    expect(support.locator(".chip")).to_have_text(["even", "odd"])
    expect(support).to_contain_text("12 numbers")
    person.button("Predict").click()
    expect(person.page.locator(".explanation .chip")).to_have_text("even")
    person.check_screen()


def test_the_support_vectors_of_many_classes_are_grouped_by_todays_names(visit, new_session):
    session = new_session(
        [{"size": n} for n in range(30)], ["small", "mid", "large"], strategy="svm", kernel="rbf"
    )
    session.label({str(n): ["small", "mid", "large"][n // 10] for n in range(0, 30, 2)})
    session.model()
    session.rename_class("mid", "medium")
    support = visit(session, "model").page.locator(".panel", has_text="These weigh most")
    expect(support.locator(".chip")).to_have_text(["small", "medium", "large"])
    expect(support.locator(".examples-of").nth(1)).to_have_text(re.compile(r"^(size 1\d)+$"))


def test_a_table_is_read_at_a_glance_and_in_its_own_units(visit, new_session):
    draw = random.Random(0)
    rows = [
        {
            "rate": f"{n},2%",
            "shop": "ns"[n >= 50],
            "x": draw.random() + n / 50,
            "y": draw.random() - n / 50,
        }
        for n in range(100)
    ]
    session = new_session(rows, strategy="svm")
    session.label({str(n): ["ham", "spam"][n >= 50] for n in range(0, 100, 3)})
    session.model()
    person = visit(session)
    expect(person.page.locator(".record dd").first).to_have_text(f"{person.item()}.2%")
    person.open_tab("Model")
    glance = person.page.locator(".glance")
    expect(glance.get_by_role("row", name="shop").locator("td")).to_have_text(["shop", "s", "n"])
    expect(glance.get_by_role("row", name="rate").locator("td")).to_have_text(
        ["rate", re.compile(r"% to 99\.2%$"), re.compile(r"^0\.2% to ")]
    )
    person.page.get_by_label("rate").fill("80,2%")
    person.button("Predict").click()
    expect(person.page.locator(".explanation")).to_contain_text("rate = 80.2%")
    person.check_screen()


def test_a_fixed_schedule_shows_its_plan(visit, new_session):
    session = new_session(strategy="zhang2018", sparsity=3)
    person = visit(session, "model")
    person.sees(f"at most {session.info().plan.labels:,} labels")
    person.check_screen()


def test_review_settles_a_tie_and_corrects_a_label(visit, new_session):
    session = new_session(votes=2)
    session.label({"000": "spam", "001": "ham", "003": "spam"}, annotator="first")
    session.label({"000": "ham", "001": "ham"}, annotator="second")
    person = visit(session, "review")
    person.sees("tie to settle")
    person.sees("Krippendorff’s alpha")
    person.check_screen()
    for title, item_id, label in (("Ties", "000", "spam"), ("History", "003", "ham")):
        row = person.page.locator(".panel", has_text=title).locator(f'[data-item="{item_id}"]')
        row.get_by_role("button", name=label).click()
        expect(row.get_by_role("status")).to_have_text("Saved")
    assert labels_of(session) == {"000": "spam", "001": "ham", "003": "ham"}


def test_review_lists_the_labels_that_the_model_doubts(visit, new_session):
    session = new_session()
    session.label({row["id"]: row["label"] for row in messages()[:100]} | {"000": "ham"})
    assert "000" in [doubt.item_id for doubt in session.model().doubts]
    person = visit(session, "review")
    row = person.page.locator(".panel", has_text="second look").locator('[data-item="000"]')
    row.get_by_role("button", name="spam").click()
    expect(row.get_by_role("status")).to_have_text("Saved")
    assert labels_of(session)["000"] == "spam"


def test_a_row_says_what_is_in_force_after_each_choice(visit, new_session):
    session = new_session(votes=1)
    session.label({"000": "ham"}, annotator="another")
    person = visit(session, "search")
    row = person.page.locator('[data-item="000"]')

    def search_and_click(name, outcome):
        person.page.reload()
        person.page.get_by_role("searchbox").fill("ref0")
        row.get_by_role("button", name=name).click()
        expect(row.get_by_role("status")).to_have_text(outcome)

    search_and_click("spam", "Saved")
    expect(row).to_contain_text("ruled spam")
    search_and_click("spam", "No change")
    search_and_click("Undo", "Withdrawn; “ham” stands")
    expect(row.get_by_role("button", name="ham")).to_have_attribute("aria-pressed", "true")
    assert labels_of(session) == {"000": "ham"}


def test_review_is_filtered_whole_and_follows_the_work(visit, new_session):
    session = new_session(votes=2)
    session.label({"000": "spam", "001": "ham", "002": "ham"}, annotator="first")
    session.label({"000": "ham", "001": "spam"}, annotator="second")
    session.set_note("002", "unsure", annotator="first")
    person = visit(session, "review")
    titles = person.page.locator(".panel:has(.row) h2")
    expect(titles).to_have_text(["Ties", "Notes", "History"])
    tie = person.page.locator(".panel", has_text="Ties").locator('[data-item="000"]')
    tie.get_by_role("button", name="spam").click()
    expect(tie).to_contain_text("Settled")
    expect(titles).to_have_text(["Ties", "Notes", "Settled", "History"])
    person.sees("You ruled spam")

    person.page.get_by_label("Search these lists").fill("ref1")
    expect(titles).to_have_text(["Ties", "History"])
    expect(person.page.locator(".row")).to_have_count(3)
    person.page.get_by_label("Search these lists").fill("unsure")
    expect(titles).to_have_text(["Notes"])
    person.page.get_by_label("Filter by annotator").select_option("second")
    person.sees("No answer fits")

    session.label({"002": "spam"}, annotator="second")
    person.come_back_to_the_tab()
    person.sees("There are newer answers")
    expect(person.page.locator(".figures")).to_contain_text("ties to settle2")


def test_skipped_rows_are_asked_again(visit, new_session):
    session = new_session()
    session.skip(["002"], annotator="second")
    person = visit(session, "review")
    person.button("Ask 1 skipped row again").click()
    person.sees("withdrew an answer")
    assert session.info().skipped == 0


def test_a_model_is_pinned_and_a_newer_one_promoted(visit, new_session):
    session = new_session()
    session.run(message_oracle, labels=20)
    pinned = session.model()
    person = visit(session, "model")
    person.button("Pin this model").click()
    person.sees("use the pinned model")
    session.run(message_oracle, labels=10)
    newest = session.model(model_id="newest")
    person.come_back_to_the_tab()
    person.button("Update this view").click()
    assert session.model().id == pinned.id
    person.button("Promote the newest model, of 30 labels").click()
    person.sees("pinned model, which learned from 30 labels")
    assert session.model().id == newest.id


def test_audits_compare_two_models_measure_a_threshold_and_keep_their_mistakes(visit, new_session):
    session = new_session()
    session.run(message_oracle, labels=20)
    session.pin(session.model().id)
    audit = session.audit(session.start_audit(20).id)
    session.run(lambda items: ["ham"] * len(items), audit=True)
    session.run(message_oracle, labels=10)
    newest = session.compare(audit.id, session.model(model_id="newest").id)
    person = visit(session, "model")
    person.sees(f"and the newest {newest.accuracy.value:.1%}")

    person.expected_failures.append("409")
    person.page.get_by_label("Percent").fill("30")
    person.button("Find the threshold").click()
    person.button("Start an audit for this target").click()
    person.item()
    person.open_tab("Audit")
    person.sees("with a threshold of")
    earlier = person.page.locator(".panel", has_text="Earlier audits")
    earlier.locator("summary").click()
    expect(earlier.locator(".estimates li")).to_have_count(3)
    first = next(session.audit_mistakes(audit.id))
    expect(earlier.locator(".row").first).to_have_attribute("data-item", first.item_id)


def test_the_try_box_says_that_a_category_is_unknown(visit, new_session):
    rows = [{"shop": ["north", "south"][n % 2], "size": n * 37 % 11 + n / 100} for n in range(60)]
    session = new_session(rows)
    session.label({str(n): ["ham", "spam"][n % 2] for n in range(20)})
    session.model()
    person = visit(session, "model")
    person.page.get_by_label("shop").fill("nroth")
    person.button("Predict").click()
    person.sees("does not know “nroth”")


def test_an_audit_that_takes_most_rows_warns_and_can_be_cancelled(visit, new_session):
    session = new_session(messages(60))
    session.run(message_oracle, labels=20)
    session.model()
    session.audit(session.start_audit(60).id)
    person = visit(session, "audit")
    expect(person.page.locator(".note.warning")).to_be_visible()
    person.button("Cancel…").click()
    person.button("Cancel the audit").click()
    person.sees("This audit was cancelled")
    person.open_tab("Label")
    person.item()


def test_rows_are_added_to_a_finished_session_which_then_goes_on(visit, new_session):
    session = new_session(messages(2))
    session.run(message_oracle)
    person = visit(session, "settings")
    rows = messages(3)
    rows[1]["text"] = "edited since"
    file = {"name": "today.csv", "mimeType": "text/csv", "buffer": csv_bytes(rows)}
    person.page.get_by_label("Add rows from a file").set_input_files(file)
    person.sees("added 1 row. Edited: 1 (001). Already here: 1.")
    person.open_tab("Label")
    assert person.item() == "002"


def test_a_model_of_two_numbers_is_drawn_as_a_map(visit, new_session):
    draw = random.Random(0).random
    rows = [{"east": draw(), "north": draw()} for _ in range(80)]
    session = new_session(rows, ["below", "above"], strategy="svm", kernel="rbf")
    session.label({str(n): "above" if rows[n]["north"] > 0.5 else "below" for n in range(30)})
    session.model()
    person = visit(session, "model")
    expect(person.page.locator(".map circle")).to_have_count(30)
    above = person.page.locator(".map path.tone-1").get_attribute("d")
    assert "M40 5h" in above
    assert "M40 55h" not in above
    person.check_screen()


def test_a_plain_model_is_a_scorecard(visit, new_session):
    session = new_session(plain=True)
    session.run(message_oracle, labels=30)
    [first, *_] = session.model().weights
    person = visit(session, "model")
    expect(person.page.locator(".bars li").first).to_have_text(
        f"{first.name}{first.value:+g}".replace("-", "\N{MINUS SIGN}")
    )
    person.sees("What plainness costs")


def test_a_column_that_gives_the_labels_away_is_dropped_from_its_warning(visit, new_session):
    draw = random.Random(0).random
    rows = [{"size": draw(), "stage": "XY"[n % 2], "weight": draw()} for n in range(80)]
    session = new_session(rows)
    session.label({str(n): ["ham", "spam"][n % 2] for n in range(40)})
    session.model()
    person = visit(session)
    person.button("Drop this column").click()
    expect(person.page.locator(".record dt")).to_have_text(["size", "weight"])
    person.open_tab("Settings")
    person.button("Restore stage").click()
    person.button("Drop stage").wait_for()
    assert session.info().dropped_columns == []
