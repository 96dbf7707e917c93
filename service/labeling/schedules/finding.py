"""Finding: continuous refits that start with the first label, and a record of what was drawn."""

import itertools
from collections.abc import Collection, Iterable, Sequence

import sqlalchemy as sa

from sparseband.learner import refits
from sparseband.service.labeling.candidates.draws import from_checks, passed_over, record_draws
from sparseband.service.labeling.candidates.training import Asker, Candidate, from_queue, half_voted
from sparseband.service.labeling.schedules import continuous
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.storage.sessions import SessionRecord

ASKS_ONLY_ITS_BAND = continuous.ASKS_ONLY_ITS_BAND
CAN_REFIT = continuous.CAN_REFIT

note_offer = record_draws
awaited_fit = continuous.awaited_fit
can_fit = continuous.can_fit
quota_labels = continuous.quota_labels
close_epoch = continuous.close_epoch
end_fit = continuous.end_fit


def note_change(
    db: sa.Connection, before: SessionRecord, after: SessionRecord, corrected: Collection[int]
) -> bool:
    eager = refits.is_due_to_rank(before.labeled + before.tied, after.labeled + after.tied)
    return eager or continuous.note_change(db, before, after, corrected)


def rows_to_ask(
    db: sa.Connection, session: SessionRecord, asker: Asker, live: Sequence[Lease]
) -> tuple[Iterable[Candidate], Sequence[Lease]]:
    started, queued = half_voted(db, session, asker), from_queue(db, session, asker)
    checked, overtaken = from_checks(db, session), passed_over(db, session)
    return itertools.chain(started, checked, overtaken, queued), live
