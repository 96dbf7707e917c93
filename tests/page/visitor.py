"""One person at the page."""

import os
from urllib.parse import urljoin

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support.samples import CLASSES, message_label

IN_FIREFOX = os.environ.get("PAGE_BROWSER") == "firefox"  # see scripts/test-firefox
PATIENCE_MS = 90_000  # only keeps a broken test from hanging
PHONE = {"width": 360, "height": 640}

_DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    const init = {dataTransfer, bubbles: true, cancelable: true};
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", init));
}"""
_PASTE = """(field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    field.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}));
}"""
# Only the rules whose findings would fail a test are run.
_SERIOUS_FINDINGS = """async () => {
    const serious = axe._audit.rules.filter((rule) =>
        rule.enabled && !rule.tags.some((tag) => axe._audit.tagExclude.includes(tag))
        && !["minor", "moderate"].includes(rule.impact));
    const options = {runOnly: serious.map((rule) => rule.id), resultTypes: ["violations"]};
    return (await axe.run(options)).violations.flatMap((violation) =>
        violation.nodes.map((node) => [violation.id, node.html, node.failureSummary]));
}"""


class Visitor:
    def __init__(self, context):
        self.expected_failures = []  # parts of the console's lines about failed requests
        self._errors = []
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda line: line.type == "error" and self._errors.append(line.text))
        context.on("weberror", lambda crash: self._errors.append(str(crash.error)))
        self._origins = set()
        context.on("page", lambda page: page.on("framenavigated", self._note_origin))
        self.page = context.new_page()
        self._viewport = self.page.viewport_size

    def _note_origin(self, frame):
        if frame.url.startswith("http"):
            self._origins.add(urljoin(frame.url, "/").rstrip("/"))

    def forget_everything(self):
        """But for the page's files, whose first loading costs several times a later one."""
        context = self.page.context
        for page in context.pages:
            if page is not self.page:
                page.close()
        self.page.goto("about:blank")
        for routes in (self.page, context):
            routes.unroute_all(behavior="ignoreErrors")
        self.page.set_viewport_size(self._viewport)
        self.page.emulate_media(color_scheme="light")
        tools = context.new_cdp_session(self.page)
        while self._origins:
            stores = {"origin": self._origins.pop(), "storageTypes": "local_storage,cookies"}
            tools.send("Storage.clearDataForOrigin", stores)
        tools.send("Page.resetNavigationHistory")
        tools.detach()
        self.expected_failures.clear()
        self._errors.clear()

    def unexpected_errors(self):
        return [e for e in self._errors if not any(part in e for part in self.expected_failures)]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def open_tab(self, name):
        self.link(name).click()
        expect(self.link(name)).to_have_attribute("aria-current", "page")

    def open_another_tab(self):
        """Go on in a new tab at the same address. Returns the tab that was left."""
        left, self.page = self.page, self.page.context.new_page()
        self.page.goto(left.url)
        return left

    def come_back_to_the_tab(self):
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def notices_a_change(self):
        """Comes back to the tab, and waits until the page has heard what the session is now."""
        self.page.evaluate("""() => new Promise((resolve) => {
            addEventListener("session", () => resolve(), {once: true});
            document.dispatchEvent(new Event("visibilitychange"));
        })""")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def press(self, key):
        self.page.keyboard.press(key)

    def drop(self, name, content):
        self.drop_all({name: content})

    def drop_all(self, files):
        self.page.locator(".drop").wait_for()
        self.page.evaluate(_DROP, [[name, list(content)] for name, content in files.items()])

    def paste(self, field, text):
        field.evaluate(_PASTE, text)

    def name_classes(self, negative, positive):
        self.page.get_by_label("The usual class").fill(negative)
        self.page.get_by_label("The class to find").fill(positive)

    def item(self):
        """The id of the item on screen, once there is one."""
        return self.page.locator("main:not([inert]) .card[data-item]").get_attribute("data-item")

    def label(self, count=1):
        """Answer truthfully by keyboard. Returns the labels, by item id."""
        given = {}
        for _ in range(count):
            item_id = self.item()
            given[item_id] = message_label(item_id)
            self.press(str(1 + CLASSES.index(given[item_id])))
        return given

    def wait_until_saved(self):
        expect(self.page.locator(".save-status")).to_have_text("Saved")

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.locator(".download", has_text=name).first.click()
        return download.value

    def check_screen(self):
        """No serious finding in light on a desktop or in dark on a phone, and nothing cut off."""
        desktop = self.page.viewport_size
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE_SCRIPT)
        for scheme, viewport in (("dark", PHONE), ("light", desktop)):
            if not IN_FIREFOX:  # it cannot be told to yet
                self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size(viewport)
            findings = self.page.evaluate(_SERIOUS_FINDINGS)
            assert findings == [], (scheme, findings)
            width = self.page.evaluate("document.documentElement.scrollWidth")
            assert width <= viewport["width"], f"the page is {width} pixels wide"


def labels_of(session):
    return {label.item_id: label.label for label in session.labels()}
