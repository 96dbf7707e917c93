"""Which of a pool's items a frame's rows, or an index, stand for. In doubt, it refuses."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from sparseband.client.frame_uploads import EARLIER_NAME
from sparseband.client.frames import Frame, has_index, index_ids, is_named
from sparseband.client.transport import Transport, pool_path
from sparseband.client.values import as_name, id_column_of
from sparseband.errors import InputError
from sparseband.tables.batch import Batch
from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.cells.convert import Reading, convert
from sparseband.tables.cells.values import as_word
from sparseband.tables.formats.parquet import columns_of
from sparseband.tables.identity import SAME_LABEL, SAME_ROW, digests_of, likeness, pair, values_of
from sparseband.tables.names import INDEX, NameIndex, is_own, listed
from sparseband.tables.schema import FEATURE_KINDS, Column
from sparseband.wire.pools import Addition, AdditionPage, Item, ItemPage, Pool

_SAMPLED = 20
_BY_CELLS = "Give the frame itself, whose rows are found by their cells."
_BY_IDS = "If these are the ids that `client.items` shows, give them as a plain dict or list."

# Additions of this process whose rows have their index as their id. The server cannot know.
_kept_their_index: set[str] = set()
# By pool, the index of a frame that this process uploaded, if it only counted the rows.
_uploaded_indexes: dict[str, Any] = {}


class _Row(NamedTuple):
    item_id: str
    cells: bytes
    features: bytes


class PoolRows:
    def __init__(self, transport: Transport, pool: Pool) -> None:
        self._transport, self._pool = transport, pool
        self._id_column = id_column_of(pool)
        self._has_own_ids = self._id_column not in (None, INDEX)

    def named_by(self, rows: Any) -> list[str]:
        """The ids of a frame's rows, of an index, or in a series of ids."""
        if hasattr(type(rows), "nlevels"):
            if doubt := self._doubt_about_the_pool():
                raise _refusal(doubt)
            return self._of_index(rows)
        if not hasattr(type(rows), "to_frame"):
            return self.of_frame(Frame(rows))
        return self._checked(list(map(as_name, rows)), rows.name)

    def labels_in(
        self, labels: Any, column: str | None, export: Callable[[], Any]
    ) -> list[tuple[str, Any]]:
        """Each filled cell of a series, or of a frame's column of labels, after its row's id.

        `export` gives the pool as an Arrow table, which alone has its columns of answers.
        """
        if hasattr(type(labels), "to_frame"):
            return self._labels_by_index(labels, export)
        frame = Frame(labels)
        answers = (c.name for c in self._pool.columns if c.kind == "answer")
        usual = frame.column("label") or next(filter(frame.column, answers), "label")
        column = NameIndex(frame.table.column_names).require(
            column or usual, "Name the one with the labels, as `column`."
        )
        cells = frame.table[column].to_pylist()
        filled = [row for row, cell in enumerate(cells) if as_word(cell)]
        ids = self.of_frame(frame, filled, without=column)
        return [(item_id, cells[row]) for item_id, row in zip(ids, filled, strict=True)]

    def _labels_by_index(self, labels: Any, export: Callable[[], Any]) -> list[tuple[str, Any]]:
        if not has_index(labels):
            raise InputError(f"This series has no index to tell its rows by. {_BY_CELLS}")
        filled = labels[[bool(as_word(label)) for label in labels]]
        pairs = list(zip(self._of_index(filled.index), filled, strict=True))
        doubt = self._doubt_about_the_pool() or self._doubt_about(labels.index)
        if pairs and doubt and not self._has_already(pairs, str(labels.name), export):
            raise _refusal(doubt)
        return pairs

    def _doubt_about_the_pool(self) -> str | None:
        if self._pool.name == EARLIER_NAME and not self._id_column:
            return "An earlier release made the pool, and did not record whether its index repeated"
        return None

    def _doubt_about(self, index: Any) -> str | None:
        if _counts_rows(index) and not index.is_(_uploaded_indexes.get(self._pool.id)):
            return "The index is 0, 1, 2, …, as it also is after `reset_index`"
        return None

    def _has_already(
        self, labels: Sequence[tuple[str, Any]], name: str, export: Callable[[], Any]
    ) -> bool:
        """Whether the pool's own column of that name gives each of these rows the same label."""
        if not (column := NameIndex(c.name for c in self._pool.columns).get(name)):
            return False
        cells = dict(zip(*export().select(["id", column]).to_pydict().values(), strict=True))
        return all(
            plain_spelling(as_word(cells.get(item_id))) == plain_spelling(as_word(label))
            for item_id, label in labels
        )

    def of_frame(
        self, frame: Frame, rows: Sequence[int] | None = None, without: str | None = None
    ) -> list[str]:
        """The ids of these rows, or of all. They may be those of removed items."""
        rows = range(len(frame.table)) if rows is None else rows
        stated = frame.stated_ids(self._id_column or "id")
        if stated and self._has_own_ids and not self._pool.renumbered:
            self._check_cells(frame, stated, rows, without)
            return [stated[row] for row in rows]
        found = self._by_cells(frame, stated or frame.index_or_places(), without) if rows else {}
        if found is None:
            if stated:
                return self._checked([stated[row] for row in rows], "id")
            if frame.index is None:
                raise InputError("The frame has none of the pool's columns to find its rows by.")
            return self._of_index(frame.index.take(list(rows)))
        if lost := [row for row in rows if row not in found]:
            raise InputError(
                f"The pool has no row, or several, with the cells of the frame's `[{lost[0]}:"
                f"{lost[0] + 1}]` ({len(lost):,} such in all). Give rows with all the columns that "
                "were uploaded, as `client.items` shows them now. For new rows, use add_rows() or "
                "predict()."
            )
        return [found[row] for row in rows]

    def note_addition(self, frame: Frame, addition: Addition) -> None:
        ids = index_ids(frame.index)
        if self._has_own_ids or self._pool.renumbered or ids is None:
            return
        if frame.stated_ids("id") not in (None, ids):  # the pool did not take these
            return
        if self._id_column:
            are_kept, may_be_kept = addition.added == len(ids), True
        else:  # only an index that reaches the last row is worth reading the pool for
            are_kept = False
            may_be_kept = ids[-1].isdecimal() and int(ids[-1]) >= self._pool.rows - 1
        if are_kept or (may_be_kept and self._by_cells(frame, ids, None) == dict(enumerate(ids))):
            _kept_their_index.add(addition.id)

    def _of_index(self, index: Any) -> list[str]:
        ids = index_ids(index)
        if ids is None:
            raise _refusal("The index repeats, or has gaps or several levels")
        is_unnamed = self._has_own_ids and not is_named(index, self._id_column)
        if ids and is_unnamed and index.dtype.kind in "iuf" and self._may_count_rows(ids):
            raise _refusal(f"The index is not named {self._id_column!r}, as the pool's ids are")
        return self._checked(ids, index.name)

    def _checked(self, ids: list[str], name: object) -> list[str]:
        """Ids that came from a frame, in a column or an index of that name."""
        if ids and self._pool.renumbered:
            raise _refusal("Rows were added under other ids than they came with")
        if self._has_own_ids or not ids:
            return ids
        others = NameIndex(c.name for c in self._pool.columns if c.kind != "id")
        if others.get(str(name)):
            raise _refusal(f"The pool's ids are not its column {name!r}")
        if others.get(INDEX):
            raise _refusal("The index of the uploaded frame did not tell its rows apart")
        if self._pool.revision and not all(map(_keeps_index, self._additions())):
            raise _refusal("Rows were added whose index need not be their id")
        return ids

    def _check_cells(
        self, frame: Frame, ids: list[str], rows: Sequence[int], without: str | None
    ) -> None:
        """Another day's frame may have the same ids. A sample of its rows gives it away."""
        sample = [row for row in rows[:: 1 + len(rows) // _SAMPLED] if ids[row]]
        if len(sample) < 2:
            return
        features = [c for c in self._pool.columns if c.kind in FEATURE_KINDS]
        ours = _read(frame.table.take(sample), [ids[row] for row in sample], features, without)
        shared = [c for c in features if c.name in ours.cells or c.name in ours.vectors]
        texts = [column for column in shared if column.kind == "text"]
        if not (columns := texts or shared):
            return
        names = [column.name for column in columns]
        given = dict(zip(ours.ids, values_of(ours, names), strict=True))
        items = list(self._listed(id=ours.ids))
        known = zip(items, values_of(_batch_of(items, columns), names), strict=True)
        least = SAME_ROW if texts else SAME_LABEL  # other cells are often equal by chance
        strangers = sum(likeness(given[i.id], cells, columns) < least for i, cells in known)
        if strangers > max(1, len(items) / 2):
            raise InputError(
                f"The pool has other {'texts' if texts else 'cells'} under this frame's ids. If "
                'its rows are new, add them with ids="new". If the ids are right, leave out '
                f"the columns that were changed, among {listed(names)}."
            )

    def _may_count_rows(self, numbers: list[str]) -> bool:
        """Whether they would name other rows as places, or as ids that are counted from 1."""
        places = {str(place): item.id for place, item in enumerate(self._items)}
        if all(number in places for number in numbers):
            return any(places[number] != number for number in numbers)
        ids = set(places.values())
        return all(number.isdecimal() and str(int(number) + 1) in ids for number in numbers)

    def _by_cells(
        self, frame: Frame, hints: list[str], without: str | None
    ) -> dict[int, str] | None:
        """None if there is no column to compare. `hints` only choose among equal rows."""
        kinds = FEATURE_KINDS | {"ignored"}
        columns = [c for c in self._pool.columns if c.kind in kinds and not is_own(c.name)]
        ours = _read(frame.table, hints, columns, without)
        shared = [c for c in columns if c.name in ours.cells or c.name in ours.vectors]
        if not shared:
            return None
        known, given = _rows(_batch_of(self._items, shared), shared), _rows(ours, shared)
        counts = Counter(row.cells for row in known)
        is_whole = len(shared) == len(columns)
        if not is_whole and set(given) <= set(known) and self._bears_out(frame):
            return dict(enumerate(hints))
        if not is_whole:  # rows that look the same need not be
            known = [row for row in known if counts[row.cells] == 1]
        first = {row.cells: row for row in reversed(known)}
        pairs = {n: first[row.cells] for n, row in enumerate(given) if row.cells in first}
        pairs |= pair(known, given, [lambda row: (row.item_id, row.cells), lambda row: row.cells])
        # A column that the model does not read may have been changed in the frame.
        free = {(row.item_id, row.features) for row in set(known) - set(pairs.values())}
        alike = (n for n, r in enumerate(given) if r.features and (r.item_id, r.features) in free)
        return {n: hints[n] for n in alike} | {n: row.item_id for n, row in pairs.items()}

    def _bears_out(self, frame: Frame) -> bool:
        """Whether its index, or its places, can be taken for ids once its cells agree."""
        if frame.index is None:
            return not self._pool.revision and len(frame.table) == self._pool.rows
        with suppress(InputError):
            return bool(self._of_index(frame.index))
        return False

    @cached_property
    def _items(self) -> list[Item]:
        """In the pool's order, and then the removed ones."""
        return [*self._listed(), *self.removed()]

    def removed(self) -> Iterable[Item]:
        return self._listed(removed=True) if self._pool.revision else ()

    def _listed(self, **query: Any) -> Iterator[Item]:
        path = f"{pool_path(self._pool.id)}/items"
        for page in self._transport.pages(ItemPage, path, **query):
            yield from page.items

    def _additions(self) -> Iterator[Addition]:
        for page in self._transport.pages(AdditionPage, f"{pool_path(self._pool.id)}/additions"):
            yield from page.additions


def note_upload(frame: Frame, pool: Pool) -> None:
    if frame.index is not None and _counts_rows(frame.index):
        _uploaded_indexes[pool.id] = frame.index


def _counts_rows(index: Any) -> bool:
    return index.name is None and index.dtype.kind in "iu" and list(index) == [*range(len(index))]


def _keeps_index(addition: Addition) -> bool:
    is_harmless = not addition.added and (addition.changed > 0 or not addition.known)
    return is_harmless or addition.id in _kept_their_index


def _refusal(cause: str) -> InputError:
    return InputError(f"{cause}, so this could name the wrong rows. {_BY_CELLS} {_BY_IDS}")


def _batch_of(items: Sequence[Item], columns: Sequence[Column]) -> Batch:
    raw = {column.name: [item.data[column.name] for item in items] for column in columns}
    return convert([item.id for item in items], raw, list(map(Reading, columns)), str)


def _read(table: Any, ids: list[str], columns: Sequence[Column], without: str | None) -> Batch:
    """Those of these columns that the frame has, as the server reads them."""
    names = [name for name in table.column_names if name != without]
    raw = columns_of(names, [table[name].combine_chunks() for name in names])
    index, batch = NameIndex(raw), Batch(ids, {}, {})
    for column in columns:
        if name := index.get(column.name):
            with suppress(InputError):  # such as dates in an order that the pool did not record
                part = convert(ids, {column.name: raw[name]}, [Reading(column)], str)
                batch.cells.update(part.cells)
                batch.vectors.update(part.vectors)
    return batch


def _rows(batch: Batch, columns: Sequence[Column]) -> list[_Row]:
    features = [column for column in columns if column.kind in FEATURE_KINDS]
    digests = (digests_of(batch, [c.name for c in each]) for each in (columns, features))
    return [_Row(i, a or b"", b or b"") for i, a, b in zip(batch.ids, *digests, strict=True)]
