"""Deleting what is no longer visible, in steps short enough that labelers do not notice."""

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pools.deleting import delete_in_steps
from sparseband.service.storage import schema


def purge_upload(context: Context, claim: Claim) -> None:
    delete_in_steps(context, claim, schema.uploads, claim.target)
    with context.database.write() as db:
        jobs.finish(db, claim)


def purge_addition(context: Context, claim: Claim) -> None:
    """Its file goes. The record stays, unless its upload never ended."""
    delete_in_steps(context, claim, schema.addition_uploads, claim.target)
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


def _purge(context: Context, claim: Claim, table: sa.Table) -> None:
    _delete_all_owned(context, claim, table, claim.target)
    with context.database.write() as db:
        db.execute(table.delete().where(table.c.key == claim.target))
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
