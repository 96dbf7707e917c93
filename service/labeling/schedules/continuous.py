"""Continuous refits: each fit uses all labels so far, and nobody ever waits for one."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain

import sqlalchemy as sa

from sparseband.learner import refits
from sparseband.service import jobs
from sparseband.service.jobs import Claim
from sparseband.service.labeling.candidates.draws import from_checks, passed_over, record_draws
from sparseband.service.labeling.candidates.training import Asker, Candidate, from_queue, half_voted
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.storage.sessions import SessionRecord

# Where labels outrun fits, back-to-back fits would take a whole core from those who label.
REST_PER_FIT_SECOND = 3
LONGEST_REST = 0.75
Askable = tuple[Iterable[Candidate], Sequence[Lease]]


class Schedule:
    """The usual one. Others override what they do otherwise."""

    def __init__(self, db: sa.Connection, session: SessionRecord) -> None:
        self.db, self.session = db, session

    def note_change(self, before: SessionRecord, corrected: Collection[int]) -> bool:
        """Take in a change to the session or its labels. Says whether it calls for a fit."""
        after = self.session
        finished = after.finish_reason is not None and after.labeled > 0
        last_labels = finished and (before.finish_reason is None or after.labeled > before.labeled)
        return last_labels or refits.is_due(
            before.labeled + before.tied,
            after.labeled + after.tied,
            new_class=after.classes_met != before.classes_met,
            corrected=bool(corrected),
        )

    def rows_to_ask(self, asker: Asker, live: Sequence[Lease]) -> Askable:
        """The candidates, best first, and those of the live leases that still stand."""
        db, session = self.db, self.session
        return chain(half_voted(db, session, asker), from_queue(db, session, asker)), live

    def note_offer(self, offered: Sequence[Candidate]) -> None:
        """Take in that these of its candidates were just handed out."""

    def awaited_fit(self) -> str | None:
        """What to tell a labeler who can be given nothing until a fit ends."""
        return None

    def can_fit(self) -> bool:
        """Whether a fit that was asked for is still called for."""
        return True

    def quota_labels(self) -> list[Vote] | None:
        """The labels that fill this epoch's quota, if it has one."""
        return None

    def end_fit(self, claim: Claim, closed: bool, seconds: float) -> None:
        """End the job of a fit that took this long, and that did or did not close its epoch."""
        jobs.finish(self.db, claim, rest=min(REST_PER_FIT_SECOND * seconds, LONGEST_REST))


class FindingSchedule(Schedule):
    """Its refits start with the first label, and it keeps a record of what was drawn."""

    def note_change(self, before: SessionRecord, corrected: Collection[int]) -> bool:
        after = self.session
        eager = refits.is_due_to_rank(before.labeled + before.tied, after.labeled + after.tied)
        return eager or super().note_change(before, corrected)

    def rows_to_ask(self, asker: Asker, live: Sequence[Lease]) -> Askable:
        db, session = self.db, self.session
        started, queued = half_voted(db, session, asker), from_queue(db, session, asker)
        return chain(started, from_checks(db, session), passed_over(db, session), queued), live

    def note_offer(self, offered: Sequence[Candidate]) -> None:
        record_draws(self.db, self.session, offered)
