"""Deleting many rows in steps so short that other writers hardly wait."""

import time

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pacing import checkpoint
from sparseband.service.storage import schema

_STEP_SECONDS = 0.01
_SMALLEST_SHARE = 1 / 32  # of the largest step, or a distant database would get a row at a time
_MOST_SMALL_ROWS = 5000
_MOST_LARGE_ROWS = {
    schema.uploads: 2,
    schema.addition_uploads: 2,
    schema.featurizers: 2,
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
        with context.database.write_step() as db:
            jobs.renew(db, claim)
            began = time.monotonic()
            if (first_left := db.execute(in_order.offset(size).limit(1)).first()) is None:
                db.execute(table.delete().where(*owned))
                return
            db.execute(table.delete().where(*owned, sa.tuple_(*key) < tuple(first_left)))
            is_quick = time.monotonic() - began < _STEP_SECONDS
        size = min(largest, 2 * size) if is_quick else max(smallest, size // 2)
        checkpoint()
