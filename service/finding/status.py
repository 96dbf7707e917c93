"""How much a session has found, how much may be left, and whether it can stop."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import sqlalchemy as sa

from sparseband.learner.finding.stopping import Assessment, Standing, assess
from sparseband.service.context import Context
from sparseband.service.finding import wording
from sparseband.service.finding.checks import CheckState, default_size, load_checks
from sparseband.service.finding.state import ScreeningState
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

    @classmethod
    def load(cls, db: sa.Connection, session: SessionRecord) -> Self:
        state = ScreeningState.load(db, session)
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
        return cls(state, checks, standing, assess(standing, state.target))

    @property
    def reason(self) -> str:
        half_voted = self.state.session.half_voted
        return wording.reason(self.standing, self.assessment, self.state.target, half_voted)

    def to_wire(self) -> Finding:
        state, standing, assessment = self.state, self.standing, self.assessment
        found, (low, high) = standing.found, assessment.remaining
        untouched = state.session.distinct_rows - len(state.answered | state.held)
        return Finding(
            target=state.target,
            rows=state.session.distinct_rows,
            read=len(state.labels),
            found=found,
            undecided=standing.undecided,
            unread=standing.unread,
            remaining=CountRange(low=low, high=high),
            recall=ShareRange(low=_recall(found, high), high=_recall(found, low)),
            curve=_curve_points(state.history()),
            stop=assessment.met,
            reason=self.reason,
            method=wording.method(assessment),
            assumption=wording.assumption(assessment),
            p_value=assessment.p_value,
            check=self.checks[-1].to_wire() if self.checks else None,
            check_size=default_size(state, untouched) if untouched else None,
        )


def show_finding(context: Context, session_id: str) -> Finding:
    with context.database.snapshot() as db:
        status = Status.load(db, find_session(db, session_id))
    return status.to_wire()


def _recall(found: int, missed: int) -> float:
    return found / (found + missed) if missed else 1.0


def _curve_points(history: list[bool]) -> list[CurvePoint]:
    found = np.append(0, np.cumsum(history, dtype=np.intp))
    reads = np.unique(np.linspace(0, len(history), MOST_CURVE_POINTS).round().astype(int))
    return [CurvePoint(read=read, found=int(found[read])) for read in reads.tolist()]


def advise_finding(db: sa.Connection, session: SessionRecord) -> Advice:
    status = Status.load(db, session)
    return Advice(
        stop=status.assessment.met,
        reason=status.reason,
        outcome="met" if status.assessment.met else "continue",
        target=status.state.target,
        p_value=status.assessment.p_value,
    )
