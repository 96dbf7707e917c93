"""How much a session has found, how much may be left, and whether it can stop."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import sqlalchemy as sa

from sparseband.learner.finding.stopping import Assessment, Standing, assess
from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.finding import wording
from sparseband.service.finding.checks import CheckState, default_size, load_checks
from sparseband.service.finding.state import ScreeningState
from sparseband.service.labeling.review.dues import screener_of, votes_owed
from sparseband.service.labeling.state.open_rows import count_owed
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.audits import Advice
from sparseband.wire.finding import CountRange, CurvePoint, Finding, ShareRange

MOST_CURVE_POINTS = 400


@dataclass(frozen=True)
class Status:
    state: ScreeningState
    checks: list[CheckState]
    standing: Standing
    assessment: Assessment
    screener: str | None  # whose own figures these are
    owed: int

    @classmethod
    def load(cls, db: sa.Connection, session: SessionRecord, screener: str | None = None) -> Self:
        state, owed = ScreeningState.load(db, session), session.half_voted
        if screener:
            state, owed = state.seen_by(screener), count_owed(db, session, screener)
        checks = load_checks(db, state)
        done = next((check for check in reversed(checks) if check.status == "done"), None)
        standing = Standing(
            found=len(state.positives),
            undecided=len(state.undecided),
            unread=state.unread,
            curve=state.curve(),
            removed=state.removed,
            check=done.sample if done else None,
            unchecked=done.unchecked if done else 0,
        )
        return cls(state, checks, standing, assess(standing, state.target), screener, owed)

    @property
    def stop(self) -> bool:
        return self.assessment.met and not self.owed

    @property
    def reason(self) -> str:
        if self.screener and self.owed:
            return f"Keep reading. {votes_owed(self.owed)}"
        half_voted = self.state.session.half_voted
        return wording.reason(
            self.standing, self.assessment, self.state.target, half_voted, self.stop
        )

    def to_wire(self) -> Finding:
        state, standing, assessment = self.state, self.standing, self.assessment
        found, (low, high) = standing.found, assessment.remaining
        untouched = state.session.distinct_rows - len(state.answered | state.held | state.withheld)
        return Finding(
            target=state.target,
            rows=state.session.distinct_rows,
            read=len(state.labels),
            found=found,
            undecided=standing.undecided - len(state.withheld),
            unread=standing.unread + len(state.withheld),
            remaining=CountRange(low=low, high=high),
            recall=ShareRange(low=_recall(found, high), high=_recall(found, low)),
            curve=_curve_points(state.history()),
            stop=self.stop,
            owed=self.owed,
            reason=self.reason,
            method=wording.method(assessment),
            assumption=wording.assumption(assessment),
            p_value=assessment.p_value,
            check=self.checks[-1].to_wire() if self.checks else None,
            check_size=default_size(state, untouched, len(self.checks) + 1) if untouched else None,
        )


def show_finding(context: Context, session_id: str, caller: Caller, named: str | None) -> Finding:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        status = Status.load(db, session, screener_of(db, session, caller, named))
        shown = status.state.screeners if caller.role == "admin" and not status.screener else ()
        owed_by = {key: count_owed(db, session, key) for key in shown}
    return status.to_wire().model_copy(update={"owed_by": {k: n for k, n in owed_by.items() if n}})


def _recall(found: int, missed: int) -> float:
    return found / (found + missed) if missed else 1.0


def _curve_points(history: list[bool]) -> list[CurvePoint]:
    found = np.append(0, np.cumsum(history, dtype=np.intp))
    reads = np.unique(np.linspace(0, len(history), MOST_CURVE_POINTS).round().astype(int))
    return [CurvePoint(read=read, found=int(found[read])) for read in reads.tolist()]


def advise_finding(
    db: sa.Connection, session: SessionRecord, screener: str | None = None
) -> Advice:
    status = Status.load(db, session, screener)
    return Advice(
        stop=status.stop,
        reason=status.reason,
        outcome="met" if status.stop else "continue",
        target=status.state.target,
        p_value=status.assessment.p_value,
    )
