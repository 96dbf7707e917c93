"""Key presses to label pictures rightly in Chromium, in the grid and one at a time.

    uv run python -m benchmarks.grid DATA/images_cifar10.zip [--labels 300]

The archive has a folder for each class, and the server needs the extra for pictures. A labeler who
knows each class starts a new session in each view. Where a class is chosen by name, they type the
fewest of its first letters that select it. Every key counts, Enter too.
"""

import argparse
import shutil
import sys
from pathlib import Path
from zipfile import ZipFile

from playwright.sync_api import Page, expect, sync_playwright

from sparseband import Client, Session
from sparseband.local import local_server

KEYED = 9
TILES = """(tiles) => tiles.map((tile) =>
    [tile.dataset.item, tile.dataset.key, tile.querySelector(".setting").textContent])"""


def class_of(item_id: str) -> str:
    return item_id.partition("/")[0]


class Labeler:
    def __init__(self, page: Page, classes: list[str]) -> None:
        self.page, self.classes = page, classes
        self.presses = self.labeled = self.moved = 0

    def press(self, key: str) -> None:
        self.presses += 1
        self.page.keyboard.press(key)

    def name(self, label: str) -> None:
        for letter in label:
            self.press(letter)
            if self.page.locator("[aria-selected=true]").all_inner_texts() == [label]:
                break
        self.press("Enter")

    def label_one(self) -> None:
        label = class_of(self.page.locator(".card[data-item]").get_attribute("data-item"))
        if len(self.classes) > KEYED:
            self.name(label)
        else:
            self.press(str(1 + self.classes.index(label)))
        self.labeled += 1

    def label_screenful(self) -> None:
        self.page.locator(".tile").first.wait_for()
        for place, label in enumerate(self.classes):
            tiles = self.page.locator(".tile").evaluate_all(TILES)
            keys = [key for item, key, shown in tiles if class_of(item) == label != shown]
            for key in keys:
                self.press(key)
            if keys and place < KEYED:
                self.press(str(1 + place))
            elif keys:
                self.press("Enter")
                self.name(label)
            self.moved += len(keys)
        expect(self.page.locator(".save")).to_be_enabled()
        self.labeled += self.page.locator(".tile").count()
        self.press("Enter")


def run(page: Page, url: str, session: Session, view: str, labels: int) -> Labeler:
    labeler = Labeler(page, session.info().classes)
    page.goto(f"{url}/#/sessions/{session.id}/{view}")
    while labeler.labeled < labels:
        labeler.label_screenful() if view else labeler.label_one()
    expect(page.locator(".save-status")).to_have_text("Saved")
    stored = list(session.labels())
    if len(stored) != labels or any(each.label != class_of(each.item_id) for each in stored):
        sys.exit("The labels that were stored are not the right ones.")
    return labeler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--labels", type=int, default=300)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    with ZipFile(options.archive) as archive:
        classes = sorted({class_of(name) for name in archive.namelist()})
    executable = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    expect.set_options(timeout=120_000)
    with local_server() as server, Client(server.url) as client, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        pool = client.upload(options.archive)
        for seed in options.seeds:
            found = []
            for view in ("grid", ""):
                session = client.create_session(pool.id, classes, budget=options.labels, seed=seed)
                with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
                    context.set_default_timeout(120_000)
                    found.append(run(context.new_page(), server.url, session, view, options.labels))
            grid, single = found
            print(
                f"seed {seed}: {grid.presses} presses in the grid, which moved {grid.moved} "
                f"pictures; {single.presses} one at a time; "
                f"ratio {grid.presses / single.presses:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
