"""The job that adds a pool's waiting files to it, one at a time and in order.

New items are committed in short steps past the pool's last row. One transaction then raises the
pool's `rows` and tells its sessions, so either all of a file's rows appear or none.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.growth.featurizer import Refit, refit_if_needed
from sparseband.service.growth.new_rows import Layout, Sifted, sift
from sparseband.service.growth.references import merge_references
from sparseband.service.growth.sessions import follow_pool
from sparseband.service.jobs import Claim
from sparseband.service.pools.additions import additions_of
from sparseband.service.pools.features import load_featurizer
from sparseband.service.pools.new_items import clear_rows, in_commits, store_rows
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.pools.uploads import read_upload
from sparseband.service.storage.schema import (
    addition_uploads,
    additions,
    featurizers,
    models,
    pools,
    sessions,
)
from sparseband.service.storage.sessions import FeatureSpace
from sparseband.tables.packing import pack_rows
from sparseband.tables.reading import Table, open_table
from sparseband.tables.schema import ReadOptions

_StoredAddition = sa.Row[*tuple[Any, ...]]


def run_growth(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        pool = ready_pool(context, db, claim.target)
        addition = _next_waiting(db, pool.key)
    if addition is None:
        with context.database.write() as db:
            jobs.finish(db, claim)
        return
    clear_rows(context, claim, pool.rows)
    add = partial(_add, context, claim, pool, addition)
    if cause := read_upload(context, claim, addition_uploads, addition.key, addition.id, add):
        clear_rows(context, claim, pool.rows)
        with context.database.write() as db:
            _conclude(db, claim, addition, "failed", {"error": cause})


def _next_waiting(db: sa.Connection, pool_key: int) -> _StoredAddition | None:
    waiting = additions_of(pool_key).where(additions.c.status == "processing")
    return db.execute(waiting.order_by(additions.c.key).limit(1)).first()


def _add(
    context: Context, claim: Claim, pool: ReadyPool, addition: _StoredAddition, path: Path
) -> None:
    table = open_table(path, addition.name, ReadOptions(**addition.options), pool.columns)
    layout = Layout(context, pool, table)
    sifted = sift(context, claim, pool, table, layout)
    originals = _store_new_rows(context, claim, pool, table, layout, sifted)
    grown, refit = replace(pool, rows=pool.rows + len(originals)), None
    if originals:
        originals = merge_references(context, claim, grown, originals)
        refit = refit_if_needed(context, grown, pool.rows)
    distinct = sum(original == row for row, original in enumerate(originals, pool.rows))
    outcome = {
        "added": len(originals),
        "known": table.rows - len(originals) - sifted.changed,
        "changed": sifted.changed,
        "changed_ids": sifted.changed_ids,
        "rows": grown.rows,
        "new_features": refit is not None,
        "warnings": table.warnings + layout.warnings,
    }
    with context.database.write() as db:
        if originals:
            _publish(db, replace(grown, distinct_rows=pool.distinct_rows + distinct), refit)
        _conclude(db, claim, addition, "ready", outcome)


def _store_new_rows(
    context: Context, claim: Claim, pool: ReadyPool, table: Table, layout: Layout, sifted: Sifted
) -> list[int]:
    """Returns the original of each."""
    featurizer = load_featurizer(context, FeatureSpace(pool.key, pool.featurizer))
    is_new, originals = iter(sifted.is_new), list[int]()
    for whole in map(layout.conform, table.batches()):
        new = [row for row in range(len(whole)) if next(is_new)]
        if not new:
            continue
        batch, first_row = whole.take(new), pool.rows + len(originals)
        if not pool.id_column:
            batch = replace(batch, ids=list(map(str, range(first_row, first_row + len(batch)))))
        for part in in_commits(pack_rows(featurizer.enrich(batch), pool.stored_columns)):
            first_row = pool.rows + len(originals)
            kept = [
                sifted.originals.setdefault(item.fingerprint, row)
                for row, item in enumerate(part, first_row)
            ]
            with context.database.bulk_step() as db:
                jobs.renew(db, claim)
                store_rows(db, pool.key, first_row, part, kept)
            originals += kept
    return originals


def _publish(db: sa.Connection, grown: ReadyPool, refit: Refit | None) -> None:
    changes = {"rows": grown.rows, "distinct_rows": grown.distinct_rows}
    if refit:
        stored = {"pool_key": grown.key, "revision": grown.rows, "content": refit.featurizer}
        db.execute(featurizers.insert().values(stored))
        changes["featurizer"] = grown.rows
        changes["dimension"] = refit.dimension
        changes["window_rows"] = refit.window_rows
    db.execute(pools.update().where(pools.c.key == grown.key).values(changes))
    follow_pool(db, grown.key, grown.distinct_rows, changes.get("featurizer", grown.featurizer))
    if refit:
        _drop_unused_featurizers(db, grown)


def _drop_unused_featurizers(db: sa.Connection, pool: ReadyPool) -> None:
    """The one just replaced stays, since a session that is being created may have chosen it."""
    ours = sessions.c.pool_key == pool.key
    used = sa.union(
        sa.select(sessions.c.featurizer).where(ours),
        sa.select(models.c.featurizer).join(sessions).where(ours),
    )
    older = (featurizers.c.pool_key == pool.key) & (featurizers.c.revision < pool.featurizer)
    db.execute(featurizers.delete().where(older, featurizers.c.revision.not_in(used)))


def _conclude(
    db: sa.Connection, claim: Claim, addition: _StoredAddition, status: str, outcome: dict[str, Any]
) -> None:
    ended = additions.update().where(additions.c.key == addition.key)
    db.execute(ended.values(status=status, outcome=outcome))
    jobs.request(db, "purge_addition", addition.key)
    if _next_waiting(db, claim.target):
        jobs.request(db, "grow", claim.target)
    jobs.finish(db, claim)
