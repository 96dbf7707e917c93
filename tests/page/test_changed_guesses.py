"""An audit measures the rows as they were at its draw."""

from tests.support.guesses import guessed_messages
from tests.support.samples import message_label


def test_review_says_when_rows_have_changed_since_the_audit(visit, new_session, api):
    rows = guessed_messages()
    session = new_session(rows, guess_columns=["guess"])
    session.model()
    session.audit(session.start_audit(size=30).id)
    session.label({item.id: message_label(item.id) for item in session.next(30, audit=True).items})
    assert session.guesses().audit_rows_changed == 0
    api.add_rows(
        session.info().pool_id, [row | {"text": row["text"] + " soon"} for row in rows[:5]]
    )
    visit(session, "review").sees("The audit knows nothing of 5 rows")
