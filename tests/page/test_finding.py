"""Screening references with the goal `find`."""

import random

from playwright.sync_api import expect

from tests.page.visitor import labels_of

COMMON = "study patients effect trial cohort results analysis group outcome review clinical data"
WANTED = "migraine triptan headache aura"
RECORDS, EVERY = 90, 9


def reference(number):
    rng = random.Random(number)
    words = rng.sample(COMMON.split(), 6) + rng.sample(
        (COMMON if number % EVERY else WANTED).split(), 3
    )
    fields = {
        "TY": "JOUR",
        "TI": " ".join(rng.sample(words, 5)).capitalize(),
        "AU": f"Author{number}, A.",
        "JO": "Journal of Samples",
        "PY": 1930 + number,
        "DO": f"10.1000/{number}",
        "AB": " ".join(words),
        "ER": "",
    }
    return "".join(f"{tag}  - {value}\n" for tag, value in fields.items())


def ris(numbers):
    return "\n".join(map(reference, numbers)).encode()


def screen(person):
    """Answer the reference on screen, which its DOI gives away."""
    person.item()
    number = int(person.page.get_by_role("link", name="doi:").inner_text().rsplit("/", 1)[1])
    person.press("1" if number % EVERY else "2")


def test_from_two_ris_files_to_the_advice_a_check_the_report_and_an_export(visit, api):
    person = visit()
    page = person.page
    person.drop_all({"one.ris": ris(range(50)), "other.ris": ris(range(49, RECORDS))})
    expect(page.get_by_label("Find every relevant row")).to_be_checked()
    expect(page.get_by_label("The class to find")).to_have_value("included")
    page.get_by_placeholder("what you are looking for").fill("triptan for migraine headache")
    page.get_by_label("Percent of them to find").fill("70")
    person.check_screen()
    person.button("See what was merged").click()
    expect(page.locator(".duplicate")).to_have_count(1)
    person.sees("Author49")
    person.press("Escape")
    person.button("Start labeling").click()

    expect(page.locator(".byline").last).to_contain_text("Journal of Samples")
    session = api.session(page.url.rsplit("/", 1)[1])
    session.model()
    for _ in range(12):
        screen(person)
    person.wait_until_saved()
    person.sees(f"12 of {RECORDS} read")
    person.check_screen()

    person.open_tab("Progress")
    person.sees("Keep reading")
    person.button("Start a check").click()
    person.sees("A random check has")
    person.open_tab("Progress")
    person.button("Cancel the check").click()
    person.sees("The cancelled check")
    page.get_by_label("Rows to draw").fill("5")
    person.button("Start a check").click()
    person.sees("A random check has 5 rows to go")
    while not session.advice().stop:
        screen(person)
        person.wait_until_saved()
    person.link("See the evidence").click()
    person.sees("The last check drew 5")
    finding = session.finding()
    assert finding.read < RECORDS
    assert finding.found >= 0.7 * RECORDS / EVERY
    expect(page.locator(".figures dd").first).to_have_text(str(finding.found))
    person.check_screen()

    assert "hypergeometric" in person.download("Report").path().read_text(encoding="utf-8")
    export = person.download("RIS").path().read_text(encoding="utf-8")
    assert export.count("TY  - JOUR") == RECORDS + 1
    assert export.count("KW  - sparseband_label: included") == list(
        labels_of(session).values()
    ).count("included")
