"""Rows that are added, edited, removed and merged while people work."""

from playwright.sync_api import expect

from tests.page.visitor import PHONE, labels_of
from tests.service.test_references import ABSTRACT, OTHERS, study
from tests.support.samples import csv_bytes, messages

ROWS = messages(30)
OTHER_WORDS = "An entirely <b>different</b> message, about the weather"


def add_file(person, content):
    file = {"name": "today.csv", "mimeType": "text/csv", "buffer": content}
    person.page.get_by_label("Add rows from a file").set_input_files(file)


def panel(person, title):
    return person.page.locator(".panel", has=person.page.get_by_role("heading", name=title))


def test_settings_say_what_a_file_did_and_why_a_class_is_refused(visit, api, new_session):
    session = new_session(ROWS[:10], labels_column="label")
    pool_id = session.info().pool_id
    api.remove_rows(pool_id, ["002"])
    person = visit(session, "settings")
    person.expected_failures.append("409")
    page, outcome = person.page, person.page.locator(".outcome")
    desktop = page.viewport_size
    page.set_viewport_size(PHONE)
    page.get_by_label("Instructions for labelers").fill("not saved yet")
    edit, odd = ROWS[1] | {"text": f"x{ROWS[1]['text']}"}, ROWS[11] | {"label": "eggs"}
    add_file(person, csv_bytes([ROWS[0], edit, ROWS[2], ROWS[10], odd]))
    expect(outcome).to_contain_text(
        "added 2 rows. Edited: 1 (001). Brought back: 1. Labels taken in: 1. Already here: 1."
    )
    expect(outcome.locator(".warning")).to_contain_text("eggs")
    expect(outcome).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Instructions for labelers")).to_have_value("not saved yet")
    add_file(person, b"")
    expect(outcome).to_contain_text("added no rows")
    expect(outcome.locator(".warning, .error:visible")).to_have_count(0)

    for day, button, result in (
        ("Tuesday", "Add as new rows", "added 6 rows"),
        ("Friday", "Take as edits", "Edited: 6"),
    ):
        add_file(person, csv_bytes([{"id": f"00{n}", "text": f"{day} {n}"} for n in range(6)]))
        expect(outcome).to_contain_text("6 rows have an id that the pool gives to something else")
        expect(outcome).not_to_contain_text("set ids")
        if day == "Tuesday":
            page.set_viewport_size(desktop)
            person.check_screen()
        person.button(button).click()
        expect(outcome).to_contain_text(result)
    person.sees("has 18 rows")
    assert [item.id for item in api.items(pool_id, "Friday")] == [f"00{n}" for n in range(6)]

    person.button("Add a class…").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Ham")
    person.button("Add").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text(
        "'ham' already. A name must differ by more than case"
    )
    person.check_screen()


def test_a_row_is_removed_brought_back_rewritten_and_confirmed(visit, api, new_session):
    session = new_session(ROWS)
    session.label({"011": "ham", "012": "spam", "013": "ham"})
    person = visit(session, "search")
    page = person.page
    page.get_by_role("searchbox").fill("ref1")
    rewritten, removed = (page.locator(f'[data-item="{each}"]') for each in ("011", "012"))
    removed.get_by_role("button", name="Remove").click()
    expect(removed).to_contain_text("every session on this pool. Its answers are kept")
    assert "012" not in labels_of(session)
    person.check_screen()
    person.button("Undo the removal").click()
    removed.get_by_role("button", name="Remove").click()
    person.button("Undo the removal").wait_for()

    rewritten.get_by_role("button", name="Edit").click()
    page.get_by_role("dialog").get_by_label("text").fill(OTHER_WORDS)
    person.button("Save the row").click()
    expect(rewritten.locator(".excerpt")).to_have_text(OTHER_WORDS)
    api.remove_rows(session.info().pool_id, ["013"])
    person.come_back_to_the_tab()
    expect(page.locator('[data-item="013"]')).to_have_count(0)
    expect(page.get_by_role("searchbox")).to_have_value("ref1")

    person.open_tab("Label")
    person.link("Look again").click()
    changed, history = panel(person, "Changed since"), panel(person, "History")
    expect(changed.locator("tbody td")).to_have_text([ROWS[11]["text"], OTHER_WORDS])
    expect(history.locator(".about > b")).to_have_text(
        ["Removed", "Edited", "Removed", "Brought back", "Removed"]
    )
    expect(history.locator(".comparison")).to_contain_text(ROWS[11]["text"])
    expect(history.locator(".excerpt").first).to_have_text(ROWS[13]["text"])
    person.check_screen()
    changed.get_by_role("button", name="ham").click()
    expect(changed.get_by_role("status")).to_have_text("Saved")
    assert session.info().edited == 0

    person.open_tab("Settings")
    person.button("Removed rows").click()
    page.get_by_label("Search the removed rows").fill("ref12")
    expect(page.locator("dialog .row")).to_have_count(1)
    person.button("Bring back").click()
    person.sees("It is back")
    assert labels_of(session) == {"011": "ham", "012": "spam"}


def test_the_desk_and_an_audit_follow_rows_that_change_elsewhere(visit, api, new_session):
    session = new_session(ROWS)
    pool_id = session.info().pool_id
    person = visit(session)
    first = person.item()
    person.press("n")
    person.page.get_by_label("Your note").fill("half a thought")
    api.add_rows(pool_id, [{"id": first, "text": OTHER_WORDS}])
    person.come_back_to_the_tab()
    expect(person.page.locator(".card .passage")).to_have_text(OTHER_WORDS)
    api.remove_rows(pool_id, [first])
    person.come_back_to_the_tab()
    person.sees("This row has been removed")
    person.button("Save the note").click()
    person.check_screen()
    for key in "su2":
        expect(person.page.locator(".card[data-item]")).to_be_visible()
        person.press(key)
        person.wait_until_saved()
    given = person.label()
    person.wait_until_saved()
    api.restore_rows(pool_id, [first])
    assert labels_of(session) == {first: "spam", **given}
    assert [note.text for note in session.notes()] == ["half a thought"]

    session.label({row["id"]: row["label"] for row in ROWS[:6]}, annotator="another")
    session.model()
    session.audit(session.start_audit(20).id)
    person.open_tab("Audit")
    api.remove_rows(pool_id, ["001", "002"])
    api.add_rows(pool_id, messages(31)[30:])
    person.come_back_to_the_tab()
    person.sees("Edited or removed since: 2. It knows nothing of the 1 added since.")


def test_a_doubtful_pair_is_noticed_and_merged_and_a_merged_one_split(visit, api, tmp_path):
    copies = study(AB=ABSTRACT) + study(AB=ABSTRACT, KW="nap") + study(AB=ABSTRACT, DO="10.1000/x")
    (tmp_path / "search.ris").write_text(copies + OTHERS)
    pool = api.upload(tmp_path / "search.ris")
    person = visit(api.create_session(pool.id, ["no", "yes"], goal="find"))
    page, asked = person.page, []
    person.sees("1 pair of references may be the same study")
    page.on("request", lambda request: "doubtful" in request.url and asked.append(request))
    person.open_tab("Settings")
    person.sees("New rows restart the evidence for stopping")
    person.button("Compare them").click()
    expect(page.locator("dialog mark")).to_have_text(["nap", "x"])
    assert len(asked) == 1
    person.check_screen()
    person.button("Same study").click()
    person.sees("Merged: it is asked once")
    person.button("Close").click()
    expect(person.button("Compare them")).to_have_count(0)

    person.button("See what was merged").click()
    page.locator(".duplicate", has_text="item 1").get_by_role("button", name="Split").click()
    person.sees("Kept apart")
    assert [{each.item.id, each.original.id} for each in api.duplicates(pool.id)] == [{"0", "2"}]


def test_numbers_keep_their_value_in_an_edit_and_in_the_try_box(visit, api, new_session):
    rows = [
        {"text": row["text"], "size": f"{1 + n % 3},{'125' if n < 9 else n}", "rate": f"{n},5%"}
        for n, row in enumerate(ROWS)
    ]
    session = new_session(rows, strategy="svm")
    session.label({str(n): row["label"] for n, row in enumerate(ROWS[:20])})
    session.model()
    person = visit(session, "model")
    page = person.page
    expect(page.get_by_label("size", exact=True)).to_have_value("1,125")
    with page.expect_request("**/predict") as sent:
        person.button("Predict").click()
    assert sent.value.post_data_json["rows"] == [{"text": None, "size": 1.125, "rate": 0.005}]

    person.open_tab("Search")
    page.get_by_role("searchbox").fill("ref0")
    person.button("Edit").click()
    page.get_by_role("dialog").get_by_label("text").fill("ref0 anew")
    person.button("Save the row").click()
    expect(page.locator(".excerpt")).to_have_text("ref0 anew")
    [item] = api.items(session.info().pool_id, "anew")
    assert (item.id, item.data) == ("0", {"text": "ref0 anew", "size": 1.125, "rate": 0.005})

    session.set_dropped_columns(["rate"])
    page.reload()
    page.get_by_role("searchbox").fill("ref0")
    person.button("Remove").wait_for()
    expect(person.button("Edit")).to_have_count(0)
