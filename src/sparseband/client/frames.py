"""pandas and polars frames, in and out. Neither is imported until the caller has passed one."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparseband.client.values import as_name, is_frame
from sparseband.errors import InputError
from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.cells.values import as_word
from sparseband.tables.names import NameIndex, distinct_names, is_own
from sparseband.tables.schema import Column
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
        self._index = frame.index if hasattr(type(frame), "index") else None
        self._frame = frame
        if self._index is None:
            self.table = frame.to_arrow()
        else:
            arrays = [_from_pandas(series) for _, series in frame.items()]
            self.table = pa.table(arrays, distinct_names(map(str, frame.columns)))

    def with_ids(self, column: str) -> Any:
        """The table, with a pandas index as `column` if that is missing and the index says more
        than the rows' places do."""
        ids = self._ids(None)
        if self._column(column) or ids == list(map(str, range(len(ids)))):
            return self.table
        return self.table.add_column(0, column, pa.array(ids, pa.string()))

    def rows(self) -> Iterator[dict[str, Any]]:
        for batch in self.table.to_batches(1000):
            yield from batch.to_pylist()

    def beside(self, results: Any, classes: Sequence[str]) -> Any:
        """A table with a row for each of ours, as a frame of our kind that joins onto ours."""
        for name in set(CLASS_COLUMNS) & set(results.column_names):
            typed = results[name].cast(_class_type(classes))
            results = results.set_column(results.column_names.index(name), name, typed)
        if self._index is not None:
            pandas = sys.modules["pandas"]
            nullable = {pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}
            return results.to_pandas(types_mapper=nullable.get).set_axis(self._index)
        frame = sys.modules["polars"].from_arrow(results)
        key = self._column("id")
        return frame.insert_column(0, self._frame[key]) if key else frame

    def find_in(self, export: Any, columns: Sequence[Column]) -> Any:
        """The `sparseband_*` columns of a pool's export, for our rows in our order."""
        key = next((self._column(column.name) for column in columns if column.kind == "id"), None)
        ids = self._ids(key)
        places = {item_id: place for place, item_id in enumerate(export["id"].to_pylist())}
        if strangers := [item_id for item_id in ids if item_id not in places]:
            raise InputError(
                f"The pool has no row with the id {strangers[0]!r}. For new rows, use predict()."
            )
        found = export.take(pa.array([places[item_id] for item_id in ids], pa.int64()))
        # An index may have been reset since the upload, so the cells must bear it out.
        for column in [] if key else columns:
            name = self._column(column.name)
            if name and not _same_cells(self.table[name], found, column):
                raise InputError(
                    f"The frame's {name!r} differs from the pool's. Rows without an `id` column "
                    "are found by their index or place, so give them as they were uploaded."
                )
        return found.select([name for name in found.column_names if is_own(name)])

    def _column(self, name: str) -> str | None:
        return NameIndex(self.table.column_names).get(name)

    def _ids(self, column: str | None) -> list[Any]:
        index = self._index
        if column:
            return list(map(as_word, self.table[column].to_pylist()))
        if index is not None and index.nlevels == 1 and index.is_unique and not index.hasnans:
            return list(map(as_word, index))
        return list(map(str, range(len(self.table))))


def predictions_table(predictions: Sequence[Prediction], explain: bool) -> Any:
    """With the columns of `sparseband predict`."""
    columns = {
        PREDICTION: pa.array([row.label for row in predictions], pa.string()),
        "sparseband_score": pa.array([row.score for row in predictions], pa.float64()),
    }
    for part in ("reasons", "explanation") if explain else ():
        entries = [row.model_dump(include={part})[part] for row in predictions]
        columns[f"sparseband_{part}"] = pa.array(entries)
    chances = [row.probabilities or {} for row in predictions]
    for name in chances[0] if chances else ():
        columns[f"sparseband_probability_{name}"] = pa.array([row[name] for row in chances])
    return pa.table(columns)


def _from_pandas(series: Any) -> Any:
    """What Arrow has no plain type for, such as a mixed column or intervals, goes as text."""
    if series.dtype.name == "category":
        series = series.astype(object)
    try:
        array = pa.array(series, from_pandas=True)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    cells = zip(series, series.isna(), strict=True)
    return pa.array([None if empty else as_name(cell) for cell, empty in cells], pa.string())


def _class_type(classes: Sequence[str]) -> Any:
    """The server keeps classes as names, but a user's column of 0 and 1 must compare equal."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes):
        return pa.int64()
    return pa.bool_() if set(classes) == {"false", "true"} else pa.string()


def _same_cells(ours: Any, export: Any, column: Column) -> bool:
    """True too for cells that the import respells, such as dates."""
    if column.kind in ("text", "category"):
        return _words(ours) == _words(export[column.name])
    if column.kind == "number" and ours.to_numpy().dtype.kind in "iuf":
        numbers = ours.to_numpy()
        known = np.isfinite(numbers)
        return np.allclose(numbers[known], export[column.name].to_numpy()[known], rtol=1e-3)
    if column.kind == "vector" and not column.sparse and pa.types.is_nested(ours.type):
        return np.allclose(pc.list_flatten(ours), pc.list_flatten(export[column.name]), rtol=1e-3)
    return True


def _words(cells: Any) -> list[str | None]:
    return [plain_spelling(as_word(cell)) for cell in cells.to_pylist()]
