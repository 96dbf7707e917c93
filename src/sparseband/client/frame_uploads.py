"""A frame as the table that goes up: what its index becomes, in a new pool and in added rows."""

from typing import Any

from sparseband.client.frames import Frame, index_ids
from sparseband.client.values import as_name, id_column_of
from sparseband.errors import InputError
from sparseband.tables.names import INDEX, NameIndex
from sparseband.tables.schema import ColumnKind
from sparseband.wire.pools import IdMeaning, Pool

EARLIER_NAME = "frame.parquet"  # earlier releases' pools, which may have an index as their `id`


def first_table(frame: Frame, kinds: dict[str, ColumnKind]) -> tuple[Any, dict[str, ColumnKind]]:
    """With the kinds of its columns."""
    chosen = next((name for name in kinds if kinds[name] == "id"), None)
    is_overruled = not chosen and NameIndex(kinds).get("id")
    if not is_overruled and (stated := frame.stated_ids(chosen or "id")) is not None:
        return frame.with_column(chosen or "id", stated), kinds
    ids = index_ids(frame.index)
    if frame.index is None or ids == list(map(str, range(len(frame.table)))):
        return frame.table, kinds
    if ids is None:  # kept, so that nobody takes this index for the rows' places
        return frame.with_column(INDEX, list(map(as_name, frame.index))), kinds
    return frame.with_column(chosen or INDEX, ids), kinds | {chosen or INDEX: "id"}


def added_table(frame: Frame, pool: Pool, ids: IdMeaning) -> tuple[Any, IdMeaning]:
    """With what its ids mean. A mere index makes no edit, unless the caller says so."""
    column = id_column_of(pool)
    if (stated := frame.stated_ids(column or "id")) is not None and (column or ids == "edit"):
        return frame.with_column(column or "id", stated), ids
    index = index_ids(frame.index)
    if ids == "edit":
        if index is None or column not in (None, INDEX):
            raise InputError(f"Edited rows need their ids, in a column {column or 'id'!r}.")
        return frame.with_column(column or "id", index), ids
    if index and column and (column == INDEX or pool.name == EARLIER_NAME):
        return frame.with_column(column, index), "new"
    return frame.table, "new"
