"""Deleting what is no longer visible, in steps short enough that labelers do not notice."""

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pools.deleting import delete_in_steps
from sparseband.service.pools.storing import clear_rows
from sparseband.service.storage import schema


def purge_upload(context: Context, claim: Claim) -> None:
    delete_in_steps(context, claim, schema.uploads.c.position, step=2)
    with context.database.write() as db:
        jobs.finish(db, claim)


def purge_addition(context: Context, claim: Claim) -> None:
    """Its file goes. The record stays, unless its upload never ended."""
    delete_in_steps(context, claim, schema.addition_uploads.c.position, step=2)
    additions = schema.additions
    with context.database.write() as db:
        db.execute(
            additions.delete().where(additions.c.key == claim.target, additions.c.id.is_(None))
        )
        jobs.finish(db, claim)


def purge_pool(context: Context, claim: Claim) -> None:
    delete_in_steps(context, claim, schema.uploads.c.position, step=2)
    clear_rows(context, claim)
    _delete_target(context, claim, schema.pools)


def purge_session(context: Context, claim: Claim) -> None:
    delete_in_steps(context, claim, schema.events.c.number, step=5000)
    delete_in_steps(context, claim, schema.votes.c.original, step=5000)
    delete_in_steps(context, claim, schema.draws.c.position, step=5000)
    delete_in_steps(context, claim, schema.withdrawn_votes.c.event, step=5000)
    delete_in_steps(context, claim, schema.models.c.epoch, step=20)
    _delete_target(context, claim, schema.sessions)


def _delete_target(context: Context, claim: Claim, table: sa.Table) -> None:
    with context.database.write() as db:
        db.execute(table.delete().where(table.c.key == claim.target))
        jobs.finish(db, claim)
