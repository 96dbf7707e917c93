"""Python's values as the API takes them, spelled as the import spells a file's cells."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import orjson

from sparseband.errors import InputError
from sparseband.tables.cells.values import as_text
from sparseband.wire.common import MOST_BATCH
from sparseband.wire.pools import Pool

REQUEST_BYTES = 2**20


def as_name(value: Any) -> Any:
    """An id or a class: 7, 7.0 and NumPy's 7 are all "7", and NaN is None."""
    return value if isinstance(value, str) else as_text(value)


def as_answer(value: Any) -> Any:
    """A class's name, a list of tags, or None."""
    is_one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return as_name(value) if is_one or getattr(value, "ndim", 1) == 0 else as_names(value)


def json_batches(rows: Iterable[Mapping[Any, Any]]) -> Iterator[list[Any]]:
    """Rows as JSON values, in lists that a server takes in one request. NaN becomes null."""
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_NON_STR_KEYS
    batch: list[Any] = []
    size = 0
    for row in rows:
        if isinstance(row, str):
            raise InputError('Give a list of rows, each by column name: [{"text": "…"}].')
        encoded = orjson.dumps(dict(row), default=_as_json, option=options)
        if batch and (len(batch) == MOST_BATCH or size + len(encoded) > REQUEST_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(orjson.loads(encoded))
        size += len(encoded)
    if batch:
        yield batch


def _as_json(value: object) -> Any:
    """As text, the decimal 1.250 could be taken for a thousand and more."""
    is_number = isinstance(value, Decimal) and value.is_finite() and "." in str(value)
    return orjson.Fragment(str(value)) if is_number else as_name(value)


def as_names(values: Any) -> list[Any]:
    """One id, or any number."""
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return list(map(as_name, [values] if is_one else values))


def id_column_of(pool: Pool) -> str | None:
    return next((column.name for column in pool.columns if column.kind == "id"), None)


def is_frame(value: object) -> bool:
    """Whether it is a frame, a series or an index of pandas or polars."""
    return any(kind.__module__.split(".")[0] in ("pandas", "polars") for kind in type(value).mro())
