"""Folders of pictures and documents, from the first screen to the model."""

from zipfile import ZipFile

from playwright.sync_api import expect

from sparseband.service.pools.backlog import FIRST_PICTURES
from tests.page.visitor import labels_of
from tests.support import documents
from tests.support.pictures import TONES, photos, tone_of, write_folder

# Only a person can drop a real folder, so this one stands in for the browser's entries.
_DROP_FOLDER = """(files) => {
    const entry = ([name, bytes]) =>
        ({name, file: (give) => give(new File([new Uint8Array(bytes)], name))});
    const pages = files.map((file) => [entry(file)]);
    const folder = {name: "mail", isDirectory: true,
        createReader: () => ({readEntries: (give) => give(pages.shift() ?? [])})};
    const items = [{webkitGetAsEntry: () => folder}];
    const dataTransfer = {types: ["Files"], files: [null], items};
    dispatchEvent(Object.assign(new Event("drop"), {dataTransfer}));
}"""


def shown_picture(visitor, selector=".card .picture"):
    picture = visitor.page.locator(selector).first
    expect(picture).to_have_js_property("naturalWidth", 32)
    return picture


def session_on_screen(visitor, api):
    return api.session(visitor.page.url.split("/sessions/")[1].split("/")[0])


def test_a_folder_of_pictures_is_labeled(visit, api, tmp_path):
    files = photos(FIRST_PICTURES + 10) | {
        f"{'long ünïcode ' * 10}/400.png": photos(1, 400)["cold/400.png"]
    }
    visitor = visit()
    page = visitor.page
    page.get_by_label("Open a folder").set_input_files(write_folder(tmp_path / "photos", files))
    visitor.sees("To install its CPU build")
    visitor.expected_failures.append("422")
    page.get_by_label("Pictures").select_option("Coarse pixels")
    visitor.button("Read the file again").click()
    visitor.sees("What do you want to do?")
    while page.get_by_label("Remove number 3").count():  # each subfolder was proposed as a class
        page.get_by_label("Remove number 2").click()
    visitor.button("Start labeling").click()

    given = {}
    for _ in range(6):
        item = visitor.item()
        given[item] = tone_of(item)
        shown_picture(visitor)
        visitor.press(str(1 + TONES.index(tone_of(item))))
        expect(page.locator(".card")).not_to_have_attribute("data-item", item)
    visitor.wait_until_saved()
    session = session_on_screen(visitor, api)
    assert labels_of(session) == given
    visitor.check_screen()

    session.label({path: tone_of(path) for path in photos(6) if path not in given})
    session.model()
    visitor.press("g")
    expect(page.locator(".guess")).to_contain_text("the look of image")
    visitor.open_tab("Model")
    expect(page.get_by_role("group", name="Least sure")).to_have_count(2)
    shown_picture(visitor, ".pictures .picture")
    page.get_by_label("image", exact=True).set_input_files(tmp_path / "photos/warm/1.png")
    visitor.button("Predict").click()
    expect(page.locator(".explanation")).to_contain_text("the look of image")
    visitor.check_screen()
    visitor.open_tab("Review")
    with ZipFile(visitor.download("Sorted files").path()) as copies:
        assert {name.split("/")[0] for name in copies.namelist()} == set(TONES)


def test_the_desk_shows_how_many_pictures_are_yet_to_be_encoded(visit, api, tmp_path):
    pool = api.upload(write_folder(tmp_path / "photos", photos(6)), pixels=True)
    session = api.create_session(pool.id, TONES, guess_columns=["folder"])
    visitor, waiting = visit(), [40]
    visitor.page.route(
        f"**/pools/{pool.id}",
        lambda route: route.fulfill(json=route.fetch().json() | {"waiting": waiting[0]}),
    )
    visitor.page.goto(session.url)
    visitor.sees("Encoding 40 more pictures")
    shown_picture(visitor)
    expect(visitor.page.locator(".card")).not_to_contain_text(".png")  # its folder is a guess
    waiting[0] = 0
    expect(visitor.page.locator(".backlog")).to_have_count(0)


def test_a_dropped_folder_of_documents_shows_their_text(visit, api):
    page_of_html = b"<p>Buy <b>now</b><script>document.title = 'ran'</script><img src=x onerror=y>"
    files = {"offer.html": page_of_html, "note.eml": documents.email("Lunch", "See you at noon")}
    visitor = visit()
    visitor.page.locator(".drop").wait_for()
    visitor.page.evaluate(_DROP_FOLDER, [[name, list(each)] for name, each in files.items()])
    visitor.name_classes("ham", "spam")
    visitor.button("Start labeling").click()
    for _ in files:
        item = visitor.item()
        visitor.sees("Buy now" if item == "offer.html" else "See you at noon")
        with visitor.page.expect_download() as download:
            visitor.button("Download the original").click()
        assert download.value.suggested_filename == item
        assert download.value.path().read_bytes() == files[item]
        visitor.press("1")
        expect(visitor.page.locator(f".card[data-item='{item}']")).to_have_count(0)
