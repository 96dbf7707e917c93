"""Files and frames as the form that an upload sends."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import orjson

from sparseband.client.values import json_batches
from sparseband.errors import InputError
from sparseband.wire.common import without_nones


@contextmanager
def upload_form(source: Any, name: str | None, options: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """`source` is a path, a list of paths or of dicts, or an Arrow table.

    `name` replaces that of the first file.
    """
    fields = {
        option: value if isinstance(value, str) else json.dumps(value)
        for option, value in without_nones(options).items()
    }
    with ExitStack() as opened:
        files: list[tuple[str, IO[bytes]]]
        if type(source).__module__ == "pyarrow.lib" and type(source).__name__ == "Table":
            files = [("table.parquet", opened.enter_context(TemporaryFile()))]
            _write_table(source, files[0][1])
        elif isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
            lines = (orjson.dumps(row) for batch in json_batches(source) for row in batch)
            files = [("rows.jsonl", BytesIO(b"\n".join(lines)))]
        elif not isinstance(source, str | os.PathLike | list | tuple):
            raise InputError(
                f"Give a path, a frame, or a list of paths or dicts, not {type(source).__name__}. "
                "Save a matrix as .npy or .npz first."
            )
        else:
            from sparseband.tables.folders.bundles import opened_files  # slow to import

            paths = map(Path, source if isinstance(source, list | tuple) else [source])
            files = [*opened.enter_context(opened_files(list(paths)))]
        if name:  # a folder's name ends with a slash
            files[0] = name.rstrip("/") + "/" if files[0][0].endswith("/") else name, files[0][1]
        yield {"files": [("file", file) for file in files], "data": fields}


def _write_table(table: Any, file: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    pq.write_table(table, file)
    file.flush()  # its length is read from the disk
