"""What each annotator still owes, in a session that asks for several votes on a row."""

import sqlalchemy as sa

from sparseband.service.access.programs import recognise
from sparseband.service.callers import Caller
from sparseband.service.labeling.state.open_rows import count_owed
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.audits import Advice


def screener_of(
    db: sa.Connection, session: SessionRecord, caller: Caller, named: str | None
) -> str | None:
    """Whose own progress to show; None for the team's. With one vote the two are the same."""
    if session.seats == 1 or caller.role == "reader":
        return None
    return caller.view(named and recognise(db, session, caller, named))


def counting_dues(
    db: sa.Connection, session: SessionRecord, screener: str | None, advice: Advice
) -> Advice:
    """While rows wait for their vote, they hear only that. The rest would tell of ties."""
    if screener and (owed := count_owed(db, session, screener)):
        going_on = {"stop": False, "outcome": "continue", "reason": votes_owed(owed)}
        return advice.model_copy(update=going_on)
    return advice


def votes_owed(rows: int) -> str:
    return f"Your vote is due on {rows:,} row{'s' * (rows != 1)} that others have labeled."
