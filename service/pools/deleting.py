"""Deleting many rows in steps so short that other writers hardly wait."""

import time

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pacing import checkpoint

_STEP_SECONDS = 0.01
_SMALLEST_SHARE = 1 / 32  # of the largest step, or a distant database would get a row at a time


def delete_in_steps(
    context: Context, claim: Claim, by: sa.Column[int], step: int, start: int = 0
) -> None:
    """Delete all that the job's target owns in the table of `by`, from `start` on.

    Rows differ in size a thousandfold, so `step` is only the most that go at once.
    """
    owned = (by.table.primary_key.columns[0] == claim.target) & (by >= start)
    size = smallest = max(1, int(step * _SMALLEST_SHARE))
    while True:
        with context.database.write_step() as db:
            jobs.renew(db, claim)
            lowest = db.scalar(sa.select(sa.func.min(by)).where(owned))
            if lowest is None:
                return
            began = time.monotonic()
            db.execute(by.table.delete().where(owned, by < lowest + size))
            is_quick = time.monotonic() - began < _STEP_SECONDS
        size = min(step, 2 * size) if is_quick else max(smallest, size // 2)
        checkpoint()
