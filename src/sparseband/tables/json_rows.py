"""Each row of a batch as a JSON array: the same bytes, whether or not the batch is compact."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import orjson

from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column


class JsonRows:
    """Columns that were asked for before are not written again."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._runs: dict[tuple[str, ...], list[bytes]] = {}

    def of(self, columns: Sequence[Column]) -> list[bytes]:
        names = [column.name for column in columns]
        runs = [
            self._run(tuple(run)) for _, run in groupby(names, self._batch.numbers.__contains__)
        ]
        if len(runs) < 2:
            return list(runs[0]) if runs else [b"[]"] * len(self._batch)
        return [
            b"[%b]" % b",".join([part[1:-1] for part in row]) for row in zip(*runs, strict=True)
        ]

    def _run(self, names: tuple[str, ...]) -> list[bytes]:
        if names not in self._runs:
            write = self._numbers if names[0] in self._batch.numbers else self._cells
            self._runs[names] = write(names)
        return self._runs[names]

    def _cells(self, names: Sequence[str]) -> list[bytes]:
        rows = zip(*(self._batch.cells[name] for name in names), strict=True)
        return list(map(orjson.dumps, rows))

    def _numbers(self, names: Sequence[str]) -> list[bytes]:
        by_column = np.array([self._batch.numbers[name] for name in names])
        rows = np.add(by_column.T, 0, order="C")  # adding turns -0 into 0
        written = []
        for row, has_whole in zip(rows, (rows == np.trunc(rows)).any(axis=1).tolist(), strict=True):
            text = orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)
            written.append(_without_point_zero(text) if has_whole else text)
        return written


def _without_point_zero(row: bytes) -> bytes:
    """`[1.0,2.5]` becomes `[1,2.5]`, in a third of the time that `bytes.replace` takes."""
    codes = np.frombuffer(row, np.uint8).copy()
    ends = (codes[2:] == ord(",")) | (codes[2:] == ord("]"))
    points = np.flatnonzero((codes[:-2] == ord(".")) & (codes[1:-1] == ord("0")) & ends)
    codes[points] = codes[points + 1] = 0
    return codes.tobytes().translate(None, b"\0")
