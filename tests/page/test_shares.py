"""The chart of each class's true share."""

from playwright.sync_api import expect

from tests.support.numbers import CLASSES, ROWS, answer_audit, label_as_a_person

SHOPS = ["north"] * 12 + ["south"] * 7 + ["<b>pier</b>"]


def test_shares_are_drawn_broken_down_downloaded_and_narrowed(visit, new_session):
    rows = [row | {"shop": SHOPS[n % 20]} for n, row in enumerate(ROWS)]
    session = new_session(rows, CLASSES, strategy="random")
    label_as_a_person(session, 40)
    audit = session.start_audit(60, model_id=session.model().id)
    answer_audit(session)
    found = session.shares(audit.id, by="shop")
    person = visit(session, "audit")
    chart = person.page.locator(".shares")
    expect(chart.locator("li", has_text="high")).to_contain_text(
        f"{found.shares['high'].value:.1%}"
    )

    chart.get_by_label("Break down by").select_option("shop")
    chart.get_by_label("Share of").select_option("low")
    expect(chart.locator("tbody td:first-child")).to_have_text(["north", "south", "<b>pier</b>"])
    north = found.groups[0].shares["low"]
    expect(chart.locator("tbody tr").first).to_contain_text(
        f"{100 * north.low:.0f}–{north.high:.0%}"
    )
    chart.get_by_text("For a methods section").click()
    person.sees(found.methods)
    assert "group,shop,south" in person.download("Shares as CSV").path().read_text("utf-8")
    person.check_screen()

    chart.get_by_role("button", name="Enlarge").click()
    person.item()
    assert session.audit(audit.id).size == 60 + found.answers_to_halve
