"""A real browser, and servers on SQLite for it to visit."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from sparseband import Client
from sparseband.local import local_server
from tests.page.visitor import IN_FIREFOX, PATIENCE_MS, PHONE, Visitor
from tests.support.samples import CLASSES, csv_bytes, messages
from tests.support.servers import OFTEN_NEEDED, revoke_all_tokens

# The headless shell is the same engine without a browser's windows, and takes the least work.
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
FIREFOXES = ["firefox-esr", "firefox"]

# A full Chromium would otherwise render its address bar's pop-ups for each visitor, which costs
# about as much as our page. The option replaces Playwright's own, so the second list repeats that.
WINDOW_FEATURES = [
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
]
DISABLED_BY_PLAYWRIGHT = [
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "ThirdPartyStoragePartitioning",
]
# A page lives for a second here, so compiling its scripts well costs more than it saves.
SHORT_LIVED_SCRIPTS = "--js-flags=--no-opt --no-maglev --single-threaded-gc"


# Playwright keeps an event loop running, which must be gone before other tests start theirs.
@pytest.fixture(scope="package")
def browser():
    names = FIREFOXES if IN_FIREFOX else CHROMIUMS
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip(f"The browser is not installed: `{names[1]}` was not found")
    expect.set_options(timeout=PATIENCE_MS)
    lean = f"--disable-features={','.join(WINDOW_FEATURES + DISABLED_BY_PLAYWRIGHT)}"
    with sync_playwright() as playwright:
        if IN_FIREFOX:  # this channel drives a stock Firefox, over WebDriver BiDi
            yield playwright.firefox.launch(executable_path=executable, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(
                executable_path=executable, args=[lean, SHORT_LIVED_SCRIPTS]
            )


@pytest.fixture(scope="package")
def site():
    with local_server(webhook_hosts="127.0.0.1", preload=OFTEN_NEEDED) as running:
        yield running


@pytest.fixture(scope="module")
def guarded(guarded_servers):
    revoke_all_tokens(server := guarded_servers.on("sqlite"))
    return server


@pytest.fixture(scope="package")
def api(site):
    with Client(site.url) as connection:
        yield connection


@pytest.fixture(scope="package")
def new_session(api, tmp_path_factory):
    """A function that starts a session on these rows, or on the pool of `messages()`."""

    def upload(rows):
        path = tmp_path_factory.mktemp("upload") / "rows.csv"
        path.write_bytes(csv_bytes(rows))
        return api.upload(path)

    shared = upload(messages())

    def new_session(rows=None, classes=CLASSES, **settings):
        return api.create_session((upload(rows) if rows else shared).id, classes, **settings)

    return new_session


@pytest.fixture(params=[False, True], ids=["desktop", "phone"])
def phone(request):
    return request.param


@pytest.fixture(scope="package")
def idle_visitors(browser):
    """By whether they are on a phone. They end with the browser."""
    return {False: [], True: []}


@pytest.fixture
def visit(request, browser, idle_visitors):
    """A function that opens the page in an empty browser profile of its own.

    Any error in its console fails the test, a breach of the content security policy included.
    """
    visitors = {}

    def visit(session=None, view="", url=None, phone=False):
        device = {"viewport": PHONE, "is_mobile": True, "has_touch": True} if phone else {}
        idle = idle_visitors[phone]
        visitor = idle.pop() if idle else Visitor(browser.new_context(**device))
        visitors[visitor] = idle
        route = f"#/sessions/{session.id}/{view}".rstrip("/") if session else ""
        visitor.page.goto(url or f"{request.getfixturevalue('site').url}/{route}")
        return visitor

    yield visit
    errors = [error for visitor in visitors for error in visitor.unexpected_errors()]
    for visitor, idle in reversed(visitors.items()):
        if IN_FIREFOX or visitor.page.is_closed():
            visitor.page.context.close()
        else:
            visitor.forget_everything()
            idle.append(visitor)
    assert errors == []
