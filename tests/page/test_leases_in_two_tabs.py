"""A person's tabs share their leases."""

from tests.support.samples import messages


def test_items_go_back_only_when_the_last_desk_is_left(visit, new_session):
    session = new_session(messages(20))
    person = visit(session)
    on_screen = person.item()
    first_tab = person.open_another_tab()
    person.item()
    given_back = []
    person.page.context.on(
        "request", lambda sent: sent.method == "DELETE" and given_back.append(sent.url)
    )
    person.open_tab("Review")
    person.open_tab("Search")
    assert given_back == []
    assert on_screen not in {item.id for item in session.next(4, annotator="Bo").items}

    person.page = first_tab
    with first_tab.expect_response(lambda reply: reply.request.method == "DELETE"):
        person.open_tab("Review")
    assert on_screen in {item.id for item in session.next(20, annotator="Cy").items}
