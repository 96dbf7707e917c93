"""The manual must keep up with the product."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sparseband import Client, Session
from sparseband.service.config import Config
from sparseband.wire.sessions import NewSession
from tests.support.databases import one_database

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
PYTHON_BLOCKS = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL
)


def test_every_setting_session_field_and_client_method_is_documented():
    methods = [m for kind in (Client, Session) for m, _ in inspect.getmembers(kind) if m[0] != "_"]
    settings = [f"SPARSEBAND_{name.upper()}" for name in Config.model_fields]
    names = [*settings, *NewSession.model_fields, *methods]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_no_page_holds_the_remains_of_a_merge():
    assert re.findall(r"^(?:<{7}|>{7}) .*", MANUAL, re.MULTILINE) == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@one_database
def test_the_python_loop_learns_a_spam_filter(server, tmp_path):
    loop = PYTHON_BLOCKS[0]
    person = (
        "import csv\n"
        "rows = csv.DictReader(open('examples/messages.csv', encoding='utf-8'))\n"
        "truth = {row['text']: row['label'] for row in rows}\n"
        "input = lambda prompt: truth[prompt.splitlines()[0]]\n"
    )
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    code = person + loop.replace("http://127.0.0.1:8765", server.url)
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert "spam" in said.splitlines()[-1]


def test_the_examples_for_python_work(tmp_path):
    cells = "\n".join(PYTHON_BLOCKS[1:])
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    said = subprocess.check_output([sys.executable, "-c", cells], cwd=tmp_path, text=True)
    assert re.search(r"Claim your free prize now +spam", said)
    assert float(said.splitlines()[-1]) > 0.85


def test_a_week_in_production_notices_and_learns_a_new_kind_of_message():
    example = ROOT / "examples/a_week_in_production.py"
    said = subprocess.check_output([sys.executable, example], text=True)
    assert said.count("150 new rows") == 6
    assert re.findall(r"(\w+): 150 new rows. The added rows differ", said) == ["Thursday"]
    assert re.search("A signed webhook names.*insurance", said)
    assert said.count("Live: at least") == 2
    assert [line.split()[-1] for line in said.splitlines()[-3:]] == [
        "cards",
        "insurance",
        "person)",
    ]
