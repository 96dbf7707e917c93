"""The panel of webhooks, against a receiver of our own on loopback."""

import re

from playwright.sync_api import expect

from tests.support.receivers import listening
from tests.support.samples import eventually, message_oracle


def test_a_webhook_shows_its_deliveries_and_is_retrying_until_there_is_an_outcome(
    visit, new_session, phone
):
    session = new_session(budget=1)
    person = visit(session, "settings", phone=phone)
    page = person.page
    person.expected_failures.append("409")
    deliveries = page.get_by_role("list", name="Last deliveries").get_by_role("listitem")
    with listening() as receiver:
        receiver.answers["/hook"] = 410, {}  # so the server does not try again by itself
        page.get_by_text("Add a webhook").click()
        page.get_by_label("A new model").uncheck()
        page.get_by_label("Address").fill(f"{receiver.url}/hook")
        person.press("Enter")
        person.sees("Nothing has been sent yet")
        person.press("Enter")
        person.sees("has a webhook for that address already")

        session.run(message_oracle)
        session.add_class("scam")
        eventually(lambda: next(session.webhooks()).status == "disabled")
        person.come_back_to_the_tab()
        person.sees("It is disabled")
        person.button("Edit scam").wait_for()
        expect(page.get_by_label("Secret")).to_have_value(re.compile("^whsec_"))
        expect(deliveries).to_contain_text(["Given up. The receiver answered 410."])
        person.check_screen()

        receiver.answers["/hook"] = None, {}  # it hangs until it is told to hang up
        person.button("Retry").click()
        person.sees("It is retrying, with 1 message undelivered")
        expect(deliveries).to_contain_text(["Retrying…"])
        receiver.closing.set()
        person.sees("It is failing")
        expect(deliveries).to_contain_text(["could not be reached"])

        receiver.answers.clear()
        person.button("Retry").click()
        expect(deliveries).to_contain_text(["Delivered"])
    expect(person.button("Retry")).to_have_count(0)
    person.button("Remove").click()
    expect(page.locator(".webhook")).to_have_count(0)
    expect(page.get_by_label("Secret")).to_have_count(0)
