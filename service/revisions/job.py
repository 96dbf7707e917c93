"""The job that makes the changes which wait for a pool, one at a time and in order.

Each is drafted out of sight. One transaction then raises the pool's revision and brings its
sessions up to it, so either all of a change appears or none.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.drift.comparison import compare_addition
from sparseband.service.errors import MisleadingIdsError
from sparseband.service.jobs import Claim
from sparseband.service.labeling.answers.imports import import_later_labels
from sparseband.service.pools.additions import StoredAddition, additions_of
from sparseband.service.pools.fingerprints import Fingerprints
from sparseband.service.pools.records import ReadyPool, ready_pool, update_pool
from sparseband.service.pools.refits import refit_if_needed, store_refit
from sparseband.service.pools.uploads import read_upload
from sparseband.service.revisions.changes import DRAFTERS
from sparseband.service.revisions.draft import Draft, discard_draft
from sparseband.service.revisions.duplicates import group_duplicates
from sparseband.service.revisions.sessions import follow, sessions_on
from sparseband.service.storage.schema import addition_uploads, additions, items, versions
from sparseband.service.storage.statements import among


def run_revision(context: Context, claim: Claim) -> None:
    in_order = _waiting(claim.target).order_by(additions.c.first_row.is_(None), additions.c.key)
    with context.database.snapshot() as db:
        pool = ready_pool(context, db, claim.target)
        addition = db.execute(in_order.limit(1)).first()
    if addition is None:
        with context.database.write() as db:
            jobs.finish(db, claim)
        return
    error = None
    if addition.first_row is None:  # or else it was published, and then interrupted
        discard_draft(context, claim, pool)
        revise = partial(_revise, context, claim, pool, addition)
        error = read_upload(context, claim, addition_uploads, addition.key, addition.id, revise)
    with context.database.snapshot() as db:
        pool = ready_pool(context, db, pool.key)
        addition = db.execute(sa.select(additions).where(additions.c.key == addition.key)).one()
    if addition.first_row is None:
        discard_draft(context, claim, pool)
        outcome = {"error": str(error), "misleading_ids": isinstance(error, MisleadingIdsError)}
        _conclude(context, claim, addition, "failed", outcome)
    else:
        with context.database.read() as db:
            keys = sessions_on(db, pool.key)
        for key in keys if addition.outcome.get("added") else ():
            compare_addition(context, key, pool, addition)
        _conclude(context, claim, addition, "ready", _take_in_labels(context, pool, addition))


def _waiting(pool_key: int) -> sa.Select[*tuple[Any, ...]]:
    return additions_of(pool_key).where(additions.c.status == "processing")


def _revise(
    context: Context, claim: Claim, pool: ReadyPool, addition: StoredAddition, path: Path
) -> None:
    Fingerprints(context.database, pool)  # so that those which an old pool lacks are stored first
    draft = Draft(context, claim, pool, by_file=addition.kind == "file")
    outcome = DRAFTERS[addition.kind](context, draft, addition, path)
    if not draft.pool.rows:
        raise InputError("That would leave the pool with no rows. Delete it instead.")
    brought = range(pool.end, draft.end)
    if not draft.is_empty or addition.kind == "decision":
        group_duplicates(context.database, draft, addition.key)
    refit = refit_if_needed(context, draft.pool, brought, draft.lost)
    distinct_rows, has_new_rows = _count_originals(context, draft)
    is_renamed = outcome.pool.get("sources", pool.sources) != pool.sources
    revised = replace(draft.pool, distinct_rows=distinct_rows)
    revised = pool if draft.is_empty and not is_renamed else revised
    counts = outcome.counts | {"rows": revised.rows, "new_features": refit is not None}
    stored = {"rows": revised.end, "distinct_rows": distinct_rows, "revision": revised.revision}
    stored |= {"retired_rows": revised.retired_rows, **outcome.pool}
    with context.database.write() as db:
        update_pool(db, pool.key, stored)
        revised = store_refit(db, revised, refit) if refit else revised
        for key in sessions_on(db, pool.key):
            follow(db, key, revised, has_new_rows)
        jobs.renew(db, claim)
        published = additions.update().where(additions.c.key == addition.key)
        db.execute(published.values(first_row=pool.end, outcome=counts))


def _count_originals(context: Context, draft: Draft) -> tuple[int, bool]:
    """How many distinct rows the pool will have, and whether any of them is new to it."""
    pool = draft.base
    originals = sa.select(sa.func.count()).where(
        items.c.pool_key == pool.key, items.c.row == items.c.original
    )
    appended = originals.where(items.c.row >= pool.end)
    retired = originals.where(among(items.c.row, "rows"))
    later = sa.select(versions.c.row).where(
        versions.c.pool_key == pool.key, versions.c.row >= pool.end
    )
    with context.database.read() as db:
        gained, new, lost = (
            db.execute(query, {"rows": draft.retired}).scalar_one()
            for query in (appended, appended.where(items.c.row.not_in(later)), retired)
        )
    return pool.distinct_rows + gained - lost, new > 0


def _take_in_labels(context: Context, pool: ReadyPool, addition: StoredAddition) -> dict[str, Any]:
    outcome = {"labeled": 0, "warnings": [], **addition.outcome}
    with context.database.read() as db:
        keys = sessions_on(db, pool.key)
    for key in keys:
        labeled, warnings = import_later_labels(context, key, pool, addition.first_row)
        outcome["labeled"] = max(outcome["labeled"], labeled)
        outcome["warnings"] = list(dict.fromkeys([*outcome["warnings"], *warnings]))
    return outcome


def _conclude(
    context: Context, claim: Claim, addition: StoredAddition, status: str, outcome: dict[str, Any]
) -> None:
    with context.database.write() as db:
        ended = additions.update().where(additions.c.key == addition.key)
        db.execute(ended.values(status=status, outcome=outcome))
        jobs.request(db, "purge_addition", addition.key)
        if db.execute(_waiting(claim.target).limit(1)).first():
            jobs.request(db, "grow", claim.target)
        jobs.finish(db, claim)
