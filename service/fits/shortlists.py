"""The scan job, which keeps a shortlist of a large pool's best rows for a session that finds.

It runs apart from the fits, which go on with the last shortlist meanwhile.
"""

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Arrays, Indices
from sparseband.learner.decision import Halfspace
from sparseband.learner.finding.scan import SHORTLIST_ROWS, Scan, ranker_in, scan_is_due
from sparseband.learner.pool import Window
from sparseband.model.storage import arrays_from_bytes, arrays_to_bytes
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.schema import shortlists, votes
from sparseband.service.storage.sessions import SessionRecord, load_learner_state, session_by_key
from sparseband.service.storage.statements import replace_row


def request_scan_if_due(db: sa.Connection, session: SessionRecord, state: Arrays) -> None:
    """Call this as a fit's state is stored."""
    if ranker_in(state) is None or jobs.pending(db, "scan", session.key):
        return
    last = db.execute(
        sa.select(shortlists.c.labeled, shortlists.c.distinct_rows).where(
            shortlists.c.session_key == session.key
        )
    ).first()
    same_pool = last is not None and last.distinct_rows == session.distinct_rows
    if scan_is_due(last.labeled if last and same_pool else None, session.labeled):
        jobs.request(db, "scan", session.key)


def run_scan(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        session = session_by_key(db, claim.target)
        ready = ready_pool(context, db, session.pool_key)
        earlier = _stored_rows(db, session)
    pool = StoredPool(context, ready, session.feature_space)
    scan = Scan(pool, min(SHORTLIST_ROWS, ready.window_rows), pool.numbers_among(earlier))
    while not scan.done:
        with context.database.snapshot() as db:
            ranker = _present_ranker(db, session)
            voted = sa.select(votes.c.original).where(votes.c.session_key == session.key)
            answered = db.scalars(voted).all()
        if ranker is None:
            _abandon(context, claim)
            return
        is_first = not len(scan.shortlist)
        scan.advance(ranker, pool.numbers_among(answered))
        with context.database.write() as db:
            session_by_key(db, session.key, lock=True)
            (jobs.finish if scan.done else jobs.renew)(db, claim)
            rows = arrays_to_bytes({"rows": pool.originals[scan.shortlist]})
            counts = {"labeled": session.labeled, "distinct_rows": session.distinct_rows}
            replace_row(db, shortlists, session.key, content=rows, **counts)
            if is_first or scan.done:  # in between, the fits that labels call for will do
                jobs.request(db, "fit", session.key)


def load_shortlist(context: Context, session: SessionRecord, pool: StoredPool) -> Window | None:
    with context.database.read() as db:
        numbers = pool.numbers_among(_stored_rows(db, session))
    return pool.part(("shortlist", session.key), numbers) if len(numbers) else None


def _present_ranker(db: sa.Connection, at_start: SessionRecord) -> Halfspace | None:
    """None if the features have changed, or the only positive was taken back."""
    if session_by_key(db, at_start.key).feature_space != at_start.feature_space:
        return None
    state = load_learner_state(db, at_start)
    return ranker_in(arrays_from_bytes(state)) if state else None


def _abandon(context: Context, claim: Claim) -> None:
    """Without a shortlist, the next fit that has a ranker asks for a scan."""
    with context.database.write() as db:
        session_by_key(db, claim.target, lock=True)
        jobs.finish(db, claim)
        db.execute(shortlists.delete().where(shortlists.c.session_key == claim.target))


def _stored_rows(db: sa.Connection, session: SessionRecord) -> Indices:
    content = db.scalar(sa.select(shortlists.c.content).filter_by(session_key=session.key))
    return np.asarray(arrays_from_bytes(content)["rows"] if content else [], np.intp)
