"""pandas and polars frames, in and out. Neither is imported until the caller has passed one."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from sparseband.client.values import as_name, is_frame
from sparseband.errors import InputError
from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.cells.values import as_word
from sparseband.tables.formats.parquet_numbers import as_written
from sparseband.tables.names import INDEX, NameIndex, distinct_names, is_own, name_key
from sparseband.wire.models import Prediction

PREDICTION = "sparseband_prediction"
CLASS_COLUMNS = ("sparseband_label", PREDICTION)


class Frame:
    """A user's frame or series, as an Arrow `table`."""

    def __init__(self, frame: Any) -> None:
        if not is_frame(frame):
            raise InputError(f"Give a pandas or polars frame, not {type(frame).__name__}.")
        if hasattr(type(frame), "to_frame"):
            frame = frame.to_frame("text" if frame.name in (None, "") else frame.name)
        elif hasattr(type(frame), "collect"):
            frame = frame.collect()
        self.index = frame.index if has_index(frame) else None
        self._frame = frame
        if self.index is None:
            table = frame.to_arrow()
            self.table = pa.table(list(map(_from_polars, table.columns)), table.column_names)
        else:
            arrays = [_from_pandas(series) for _, series in frame.items()]
            self.table = pa.table(arrays, distinct_names(map(str, frame.columns)))

    @property
    def name(self) -> str:
        if given := getattr(self._frame, "attrs", {}).get("name"):
            return str(given)[:100]
        names = self.table.column_names
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        return f"{', '.join(name[:30] for name in names[:3])}{more} ({len(self.table):,} rows)"

    def column(self, name: str) -> str | None:
        return NameIndex(self.table.column_names).get(name)

    def stated_ids(self, name: str) -> list[Any] | None:
        """From the column, or the unique index, of that name."""
        if column := self.column(name):
            return list(map(as_word, as_written(self.table[column]).to_pylist()))
        return index_ids(self.index) if is_named(self.index, name) else None

    def index_or_places(self) -> list[str]:
        return index_ids(self.index) or list(map(str, range(len(self.table))))

    def with_column(self, name: str, cells: Sequence[str | None]) -> Any:
        if self.column(name):
            return self.table
        return self.table.add_column(0, name, pa.array(cells, pa.string()))

    def rows(self) -> Iterator[dict[str, Any]]:
        written = pa.table(list(map(as_written, self.table.columns)), self.table.column_names)
        for batch in written.to_batches(1000):
            yield from batch.to_pylist()

    def beside(self, results: Any, classes: Sequence[str]) -> Any:
        """A table with a row for each of ours, as a frame of our kind that joins onto ours."""
        for name in set(CLASS_COLUMNS) & set(results.column_names):
            if pa.types.is_list(results[name].type):  # of tags
                continue
            typed = results[name].cast(_class_type(classes))
            results = results.set_column(results.column_names.index(name), name, typed)
        if self.index is not None:
            pandas = sys.modules["pandas"]
            nullable = {pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}
            return results.to_pandas(types_mapper=nullable.get).set_axis(self.index)
        frame = sys.modules["polars"].from_arrow(results)
        key = self.column("id")
        return frame.insert_column(0, self._frame[key]) if key else frame


def has_index(frame: Any) -> bool:
    return hasattr(type(frame), "index")


def is_named(index: Any, name: str | None) -> bool:
    return index is not None and name_key(str(index.name)) == name_key(name or "")


def index_ids(index: Any) -> list[Any] | None:
    """None unless it is a pandas index that tells its rows apart."""
    if index is None or index.nlevels > 1 or index.hasnans:
        return None
    ids = list(map(as_word, index))
    return ids if len(set(ids) - {None}) == len(ids) else None


def results_table(export: Any, ids: Sequence[str], removed: Iterable[str]) -> Any:
    """The `sparseband_*` columns of an export for these items. A removed one has empty cells."""
    places: dict[str, int | None] = dict.fromkeys(removed)
    places |= {item_id: place for place, item_id in enumerate(export["id"].to_pylist())}
    if strangers := [item_id for item_id in ids if item_id not in places]:
        raise InputError(
            f"The pool has no row with the id {strangers[0]!r}. For new rows, use predict()."
        )
    own = export.select([name for name in export.column_names if is_own(name) and name != INDEX])
    return own.take(pa.array([places[item_id] for item_id in ids], pa.int64()))


def predictions_table(predictions: Sequence[Prediction], explain: bool, tagged: bool) -> Any:
    """With the columns of `sparseband predict`."""
    columns = {
        PREDICTION: pa.array([row.tags for row in predictions], pa.list_(pa.string()))
        if tagged
        else pa.array([row.label for row in predictions], pa.string()),
        "sparseband_score": pa.array([row.score for row in predictions], pa.float64()),
    }
    for part in ("reasons", "explanation") if explain and not tagged else ():
        entries = [row.model_dump(include={part})[part] for row in predictions]
        columns[f"sparseband_{part}"] = pa.array(entries)
    if explain and tagged:
        reasons = ((row.tag_reasons or {}).items() for row in predictions)
        parts = [
            [{"tag": tag, **dict(part)} for tag, own in row for part in own] for row in reasons
        ]
        columns["sparseband_reasons"] = pa.array(parts)
    chances = [row.probabilities or {} for row in predictions]
    for name in chances[0] if chances else ():
        columns[f"sparseband_probability_{name}"] = pa.array([row[name] for row in chances])
    if predictions and predictions[0].novelty is not None:
        columns["sparseband_novelty"] = pa.array([row.novelty for row in predictions], pa.float64())
    return pa.table(columns)


def _from_pandas(series: Any) -> Any:
    """What Arrow has no plain type for, such as a mixed column or intervals, goes as text."""
    if series.dtype.name == "category":
        is_single = series.cat.categories.dtype == "float32"
        array = as_written(_from_pandas(series.astype("float32" if is_single else object)))
        is_code = pa.types.is_integer(array.type) or pa.types.is_floating(array.type)
        if is_code or pa.types.is_string(array.type):  # Parquet marks only text as categorical
            return pa.array(map(as_name, array.to_pylist()), pa.string()).dictionary_encode()
        return array
    try:
        array = pa.array(series, from_pandas=True)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    cells = zip(series, series.isna(), strict=True)
    return pa.array([None if empty else as_name(cell) for cell, empty in cells], pa.string())


def _from_polars(column: Any) -> Any:
    is_categorical = pa.types.is_dictionary(column.type)
    return (
        pa.array(column.to_pylist(), pa.string()).dictionary_encode() if is_categorical else column
    )


def _class_type(classes: Sequence[str]) -> Any:
    """The server keeps classes as names, but a user's column of 0 and 1 must compare equal."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes):
        return pa.int64()
    are_truths = sorted(map(str, map(plain_spelling, classes))) == ["false", "true"]
    return pa.bool_() if are_truths else pa.string()
