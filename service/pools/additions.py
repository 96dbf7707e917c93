"""Additions, which are the changes to a pool, as the API shows them."""

from typing import Any

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.errors import IDS_REMEDY, NotFoundError
from sparseband.service.paging import Paging
from sparseband.service.storage.schema import additions
from sparseband.wire.pools import Addition, AdditionPage

StoredAddition = sa.Row[*tuple[Any, ...]]


def additions_of(pool_key: int) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(additions).where(additions.c.pool_key == pool_key, additions.c.id.is_not(None))


def additions_with_rows(pool_key: int) -> sa.Select[*tuple[Any, ...]]:
    """Those that were published, and that brought rows which the pool had never had."""
    added = additions.c.outcome["added"].as_integer()
    return additions_of(pool_key).where(additions.c.first_row.is_not(None), added > 0)


def newest_addition(db: sa.Connection, pool_key: int) -> Addition | None:
    found = db.execute(additions_of(pool_key).order_by(additions.c.key.desc()).limit(1)).first()
    return _describe(db, found) if found else None


def find_addition(db: sa.Connection, pool_key: int, addition_id: str) -> Addition:
    if found := db.execute(additions_of(pool_key).where(additions.c.id == addition_id)).first():
        return _describe(db, found)
    raise NotFoundError(f"This pool has no addition {addition_id!r}.")


def page_of_additions(db: sa.Connection, pool_key: int, paging: Paging) -> AdditionPage:
    page, cursor = paging.fetch(db, additions_of(pool_key), additions.c.key, newest_first=True)
    return AdditionPage(additions=[_describe(db, found) for found in page], next_cursor=cursor)


def _describe(db: sa.Connection, stored: StoredAddition) -> Addition:
    addition = Addition(**stored._asdict(), **stored.outcome)
    if addition.error and addition.misleading_ids:
        addition.cause = addition.error.removesuffix(IDS_REMEDY)
    job = jobs.pending(db, "grow", stored.pool_key) if stored.status == "processing" else None
    if job and job.error:
        addition.warnings.append(f"The import will be tried again. {job.error}")
    return addition
