"""From a key to the next item on screen, in Chromium, beside two minimal pages.

uv run python -m benchmarks.page [--rows 50000] [--keys 200] [--pause 0.15]

Each time runs from the key event's own timestamp until the frame with the next item has been
rendered. One peer swaps a text that it already holds, which no page can beat. The other waits for
the server, as a page without prefetch would.
"""

import argparse
import csv
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from sparseband import Client
from sparseband.local import local_server

BAR_MS = 50
WORDS_PER_TEXT = 30
VOCABULARY = 20_000

TIMER = """() => {
    const card = document.querySelector(".card");
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    let shown = card.dataset.item;
    new MutationObserver(() => {
        if (!card.dataset.item || card.dataset.item === shown) return;
        shown = card.dataset.item;
        // A message posted from a frame callback arrives once that frame has been rendered.
        requestAnimationFrame(() => {
            const {port1, port2} = new MessageChannel();
            port1.onmessage = () => window.report(performance.now() - pressed);
            port2.postMessage(null);
        });
    }).observe(card, {attributes: true});
}"""
EXPECT_ITEM = "() => { window.elapsed = new Promise((resolve) => (window.report = resolve)) }"

MINIMAL_PAGE = """async ([session, waits]) => {
    const post = (route, body) => fetch(`/v1/sessions/${session}/${route}`, {
        method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(body),
    }).then((reply) => reply.json());
    const card = Object.assign(document.createElement("p"), {className: "card"});
    const show = (item) => ([card.textContent, card.dataset.item] = [item.data.text, item.id]);
    document.body.replaceChildren(card);
    const {items} = await post("next", {count: waits ? 1 : 1000});
    show(items.pop());
    addEventListener("keydown", async ({key}) => {
        if (!waits) return show(items.pop());
        await post("labels", {labels: [{item_id: card.dataset.item, label: key}]});
        show((await post("next", {})).items[0]);
    });
}"""


def write_texts(path: Path, rows: int) -> None:
    """Texts of made-up words. The odd rows favour some of them, so there is a model to learn."""
    random = np.random.default_rng(0)
    letters = random.choice(list("abcdefghijklmnopqrstuvwxyz"), (VOCABULARY, 6))
    words = np.array(["".join(word) for word in letters])
    drawn = random.zipf(1.2, (rows, WORDS_PER_TEXT)) % VOCABULARY
    drawn[1::2, :2] = random.integers(100, 120, (rows // 2, 2))
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["text"], *([" ".join(words[row])] for row in drawn)])


def time_keys(page: Page, keys: int, pause: float) -> list[float]:
    card = page.locator(".card[data-item]")
    card.wait_for()
    page.evaluate(TIMER)
    times = []
    for _ in range(keys):
        page.wait_for_timeout(1000 * pause)
        key = str(1 + int(card.get_attribute("data-item")) % 2)
        page.evaluate(EXPECT_ITEM)
        page.keyboard.press(key)
        times.append(page.evaluate("window.elapsed"))
    return times


def measure(rows: int, keys: int, pause: float) -> dict[str, list[float]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        local_server() as server,
        Client(server.url) as client,
        sync_playwright() as playwright,
    ):
        write_texts(Path(folder, "texts.csv"), rows)
        pool = client.upload(Path(folder, "texts.csv"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        times = {}
        for name, waits in (("minimal page, no server", False), ("minimal page that waits", True)):
            page.goto(f"{server.url}/livez")
            page.evaluate(MINIMAL_PAGE, [client.create_session(pool.id, ["1", "2"]).id, waits])
            times[name] = time_keys(page, keys, pause)
        session = client.create_session(pool.id, ["1", "2"])
        page.goto(f"{server.url}/#/sessions/{session.id}")
        times["sparseband"] = time_keys(page, keys, pause)
        page.locator(".save-status[data-state=saved]").wait_for()
        print(f"{session.info().labeled} labels saved, {len(list(session.models()))} fits")
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--keys", type=int, default=200, help="fewer than 1,000")
    parser.add_argument("--pause", type=float, default=0.15, help="seconds between keys")
    times = measure(**vars(parser.parse_args()))
    ours = np.median(times["sparseband"])
    print("| Page | Median ms | 95th percentile ms | sparseband's median over this |")
    print("|---|---|---|---|")
    for name, measured in times.items():
        median, slow = np.percentile(measured, [50, 95])
        print(f"| {name} | {median:.1f} | {slow:.1f} | {ours / median:.2f} |")
    if np.percentile(times["sparseband"], 95) > BAR_MS:
        sys.exit(f"The 95th percentile is above the bar of {BAR_MS} ms.")


if __name__ == "__main__":
    main()
