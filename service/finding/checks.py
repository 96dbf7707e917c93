"""Random checks of the unread rows. `next` hands out their rows ahead of the ranking's."""

import time
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices
from sparseband.learner.finding.check import RandomCheck, size_to_confirm
from sparseband.learner.finding.urn import most_missed
from sparseband.model.storage import arrays_from_bytes, arrays_to_bytes
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, NotFoundError
from sparseband.service.finding.state import ScreeningState
from sparseband.service.pools.items import original_rows
from sparseband.service.pools.records import ready_pool
from sparseband.service.pools.versions import is_live
from sparseband.service.storage.schema import check_rows, checks
from sparseband.service.storage.sessions import learner_settings, lock_session
from sparseband.service.storage.statements import insert_many
from sparseband.wire.finding import MOST_CHECK_ROWS, Check, CountRange


@dataclass(frozen=True)
class CheckState:
    """A check, with the answers that its rows have now, or had when it was cancelled."""

    number: int
    status: Literal["open", "done", "cancelled"]
    answered: int
    sample: RandomCheck
    unchecked: int  # rows with no label that are not of its population
    created_at: float

    def to_wire(self) -> Check:
        return Check(
            number=self.number,
            status=self.status,
            population=self.sample.population,
            size=self.sample.size,
            answered=self.answered,
            found=self.sample.positives,
            missed=CountRange(**self.sample.missed._asdict()),
            created_at=self.created_at,
        )


def start_check(context: Context, session_id: str, size: int | None) -> Check:
    """While one is open, that one is the answer, so a retry or a second tab draws no other."""
    with context.database.write() as db:
        state = ScreeningState.load(db, lock_session(db, session_id))
        earlier = load_checks(db, state)
        if earlier and earlier[-1].status == "open":
            return earlier[-1].to_wire()
        if reason := state.session.finish_reason:
            raise ConflictError(f"No row can be checked. {reason}")
        originals = original_rows(context, ready_pool(context, db, state.session.pool_key))
        _draw_check(db, state, len(earlier) + 1, originals, size)
        return load_checks(db, state)[-1].to_wire()


def cancel_check(context: Context, session_id: str, number: int) -> Check:
    """Its rows are no longer asked first. Their labels stay, and the report still lists it."""
    with context.database.write() as db:
        state = ScreeningState.load(db, lock_session(db, session_id))
        known = {check.number: check for check in load_checks(db, state)}
        if number not in known:
            raise NotFoundError(f"This session has no check number {number}.")
        if known[number].status == "done":
            raise ConflictError("This check is done, and what it found cannot be taken back.")
        this = (checks.c.session_key == state.session.key) & (checks.c.number == number)
        ending = {"cancelled": True, "cancelled_after": state.session.last_event}
        db.execute(checks.update().where(this, ~checks.c.cancelled).values(ending))
        return load_checks(db, state)[number - 1].to_wire()


def default_size(state: ScreeningState, population: int, number: int) -> int:
    allowed = most_missed(len(state.positives), state.target)
    return min(size_to_confirm(population, allowed, number), MOST_CHECK_ROWS)


def load_checks(db: sa.Connection, state: ScreeningState) -> list[CheckState]:
    """The oldest first."""
    stored = sa.select(checks).where(checks.c.session_key == state.session.key)
    return [
        _tally(db, state.until(check.cancelled_after) if check.cancelled else state, check)
        for check in db.execute(stored.order_by(checks.c.number)).all()
    ]


def _tally(db: sa.Connection, state: ScreeningState, check: sa.Row[Any]) -> CheckState:
    session = state.session
    sampled = sa.select(check_rows.c.original).where(
        check_rows.c.session_key == session.key, check_rows.c.number == check.number
    )
    rows = set(db.scalars(sampled))
    left_out = set(arrays_from_bytes(check.left_out)["rows"].tolist())
    # Rows that came later have higher numbers.
    covered = {row for row in state.labels.keys() - left_out if row <= check.last_row}
    covered |= state.labels.keys() & set(check.moved_in)
    answered = rows & state.answered
    if not check.cancelled:  # a row that is gone is as good as skipped
        live = is_live(check_rows.c.original, session.pool_key, session.pool_revision)
        answered.update(db.scalars(sampled.where(~live)))
    unlabeled = session.distinct_rows - len(state.labels)
    return CheckState(
        number=check.number,
        status="cancelled" if check.cancelled else "done" if answered == rows else "open",
        answered=len(answered),
        sample=RandomCheck(
            population=check.population,
            size=len(rows),
            positives=len(rows & state.positives),
            negatives=len(rows & covered - state.positives),
            found_outside=len(covered & state.positives - rows),
            lost=check.lost,
            number=check.number,
        ),
        unchecked=unlabeled - (check.population - check.lost - len(covered)),
        created_at=check.created_at,
    )


def _draw_check(
    db: sa.Connection, state: ScreeningState, number: int, originals: Indices, size: int | None
) -> None:
    session = state.session
    left_out = np.array(sorted(state.answered | state.held), np.intp)
    population = np.setdiff1d(originals, left_out, assume_unique=True)
    if not len(population):
        raise ConflictError("No row is unread, so there is nothing to check.")
    size = min(size or default_size(state, len(population), number), len(population))
    stream = learner_settings(session.settings).stream("check", number)
    sample = stream.choice(population, size, replace=False).tolist()
    check = checks.insert().values(
        population=len(population),
        last_row=int(originals[-1]),
        left_out=arrays_to_bytes({"rows": left_out}),
        created_at=time.time(),
    )
    key = {"session_key": session.key, "number": number}
    db.execute(check, key)
    rows = ({"position": position, "original": row} for position, row in enumerate(sample))
    insert_many(db, check_rows, rows, **key)
