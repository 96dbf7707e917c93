"""The groups that a column makes of an audit's rows, and which of them a caller may know of."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Indices
from sparseband.errors import InputError
from sparseband.features.privacy import (
    FEWEST_ROWS,
    distinct_rows,
    identifies,
    without_repeated_references,
)
from sparseband.service.audits.prevalence.population import Population
from sparseband.service.context import Context
from sparseband.service.pools.items import fetch_batch, live_rows, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.names import is_own, listed
from sparseband.tables.schema import Column

MOST_GROUPS = 200
_ROWS_COMPARED = 20  # of a value, to find some that are not copies
_BYTES_A_VALUE = 200


@dataclass(frozen=True)
class Groups:
    values: list[str | None]  # one more group, after these, has the rows of all other values
    of_row: Indices  # by stored row


def group_columns(session: SessionRecord, pool: ReadyPool, is_admin: bool) -> dict[str, Column]:
    hidden = () if is_admin else session.hidden_columns
    return {
        column.name: column
        for column in pool.columns
        if column.kind in ("category", "date")
        and not is_own(column.name)
        and column.name not in hidden
    }


def require_column(columns: dict[str, Column], name: str) -> Column:
    """A hidden column is refused in the same words as one that does not exist."""
    if name not in columns:
        choice = f"Use one of {listed(list(columns))}." if columns else "There is none."
        raise InputError(f"`by` must name a category or date column. {choice}")
    return columns[name]


def group_rows(
    context: Context,
    session: SessionRecord,
    pool: ReadyPool,
    population: Population,
    column: Column,
    is_admin: bool,
) -> Groups:
    """Others than admins get only the values that a model may hold."""
    then = population.pool
    members = context.cache.get(
        ("groups", pool.key),
        (then.revision, then.end, column),
        lambda: _largest_groups(context, then, column),
        kept=4,
    )
    values = list(members)
    if not is_admin:
        columns = [each for each in pool.columns if each.name not in session.hidden_columns]
        is_live = np.zeros(pool.end, np.bool_)
        is_live[live_rows(context, pool)] = True
        values = [
            value
            for value, rows in members.items()
            if not identifies(value or "")
            and _are_several(context, pool, columns, rows[is_live[rows]])
        ]
    if column.kind == "date":
        values.sort(key=lambda month: (month is None, month))
    of_row = np.full(then.end, len(values))
    for number, value in enumerate(values):
        of_row[members[value]] = number
    return Groups(values, of_row)


def _largest_groups(
    context: Context, pool: ReadyPool, column: Column
) -> tuple[dict[str | None, Indices], int]:
    members: dict[str | None, list[int]] = defaultdict(list)
    length = len("2026-03") if column.kind == "date" else None
    for block in scan_items(context.database, pool):
        for item, cell in zip(block, to_batch(pool, block).cells[column.name], strict=True):
            members[None if cell is None else str(cell)[:length]].append(item.row)
    largest = sorted(members, key=lambda value: (-len(members[value]), value is None, value))
    kept = {value: np.array(members[value], np.intp) for value in largest[:MOST_GROUPS]}
    return kept, sum(rows.nbytes + _BYTES_A_VALUE for rows in kept.values())


def _are_several(context: Context, pool: ReadyPool, columns: list[Column], rows: Indices) -> bool:
    """Copies of one row count once."""
    if len(rows) < FEWEST_ROWS:
        return False
    some = np.random.default_rng(0).choice(rows, min(len(rows), _ROWS_COMPARED), replace=False)
    batch = fetch_batch(context.database, pool, some.tolist())
    batch = without_repeated_references(pool.columns, batch)
    return len(distinct_rows(columns, batch)) >= FEWEST_ROWS
