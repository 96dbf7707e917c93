"""Deleting what is no longer visible, in steps so short that other writers hardly wait."""

import time

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.storage import schema

_STEP_SECONDS = 0.01
_SMALLEST_SHARE = 1 / 32  # of the largest step, or a distant database would get a row at a time
_MOST_SMALL_ROWS = 5000
_MOST_LARGE_ROWS = {
    schema.uploads: 2,
    schema.addition_uploads: 2,
    schema.featurizers: 2,
    schema.novelty_references: 2,
    schema.files: 16,
    schema.pictures: 200,
    schema.models: 20,
    schema.fingerprints: 50,
    schema.items: 2000,
}


def delete_in_steps(
    context: Context, claim: Claim, table: sa.Table, owner_key: int, start: int = 0
) -> None:
    """Delete an owner's rows in the order of their key, from those whose key begins with `start`.

    Rows differ in size a thousandfold, so the steps are sized by how long they take.
    """
    owner, *key = table.primary_key.columns
    owned = [owner == owner_key, *([key[0] >= start] if start else [])]
    in_order = sa.select(*key).where(*owned).order_by(*key)
    largest = _MOST_LARGE_ROWS.get(table, _MOST_SMALL_ROWS)
    size = smallest = max(1, int(largest * _SMALLEST_SHARE))
    while True:
        with jobs.step(context.database, claim, is_bulk=False) as db:
            began = time.monotonic()
            if (first_left := db.execute(in_order.offset(size).limit(1)).first()) is None:
                db.execute(table.delete().where(*owned))
                return
            db.execute(table.delete().where(*owned, sa.tuple_(*key) < tuple(first_left)))
            is_quick = time.monotonic() - began < _STEP_SECONDS
        size = min(largest, 2 * size) if is_quick else max(smallest, size // 2)


def purge_upload(context: Context, claim: Claim) -> None:
    delete_in_steps(context, claim, schema.uploads, claim.target)
    context.database.reclaim_room()
    with context.database.write() as db:
        jobs.finish(db, claim)


def purge_addition(context: Context, claim: Claim) -> None:
    """Its file goes. The record stays, unless its upload never ended."""
    delete_in_steps(context, claim, schema.addition_uploads, claim.target)
    context.database.reclaim_room()
    additions = schema.additions
    with context.database.write() as db:
        db.execute(
            additions.delete().where(additions.c.key == claim.target, additions.c.id.is_(None))
        )
        jobs.finish(db, claim)


def purge_pool(context: Context, claim: Claim) -> None:
    _purge(context, claim, schema.pools)


def purge_session(context: Context, claim: Claim) -> None:
    _purge(context, claim, schema.sessions)


def erase_traces(context: Context, claim: Claim) -> None:
    context.database.erase_traces()
    with context.database.write() as db:
        jobs.finish(db, claim)


def _purge(context: Context, claim: Claim, table: sa.Table) -> None:
    _delete_all_owned(context, claim, table, claim.target)
    context.database.reclaim_room()
    with context.database.write() as db:
        db.execute(table.delete().where(table.c.key == claim.target))
        jobs.request(db, "erase", 0)
        jobs.finish(db, claim)


def _delete_all_owned(context: Context, claim: Claim, owners: sa.Table, owner_key: int) -> None:
    """The schema says what a row owns. Left to the cascade, it would all go in one transaction."""
    for column in _references_to(owners):
        table, theirs = column.table, column == owner_key
        if len(table.primary_key) > 1:
            delete_in_steps(context, claim, table, owner_key)
        elif _references_to(table):
            with context.database.read() as db:
                keys = db.scalars(sa.select(table.c.key).where(theirs)).all()
            for key in keys:
                _delete_all_owned(context, claim, table, key)


def _references_to(owners: sa.Table) -> list[sa.Column[int]]:
    links = (link for table in schema.metadata.tables.values() for link in table.foreign_keys)
    return [link.parent for link in links if link.references(owners)]
