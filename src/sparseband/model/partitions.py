"""Score a partitioned Parquet data set, a file at a time, here or on a Dask cluster.

The result has the same folders, files, rows and columns, with the predictions beside them.
"""

import json
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from sparseband.errors import InputError
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.predictions import Predictor, is_prediction
from sparseband.tables.batch import Batch
from sparseband.tables.cells.convert import Reading, convert
from sparseband.tables.formats.parquet import columns_of, named_range_index, open_parquet
from sparseband.tables.names import NameIndex, listed
from sparseband.tables.schema import Column
from sparseband.tables.writing import arrow_type

CONNECT_SECONDS = 10
_BATCH_ROWS = 4096
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_TYPES = {
    pa.string(): "string",
    pa.float64(): "double",
    pa.list_(pa.string()): {"type": "array", "elementType": "string", "containsNull": True},
}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class _Job:
    kind: type[Model]
    model: bytes  # a model file, which any later release on a worker can read
    source: Path
    target: Path
    rule: Rule
    explain: bool


def score_data_set(
    predictor: Predictor, source: Path, target: Path, *, scheduler: str | None = None
) -> int:
    """Create the folder `target`, whole or not at all, and return the number of rows scored."""
    source, target = source.resolve(), target.resolve()
    parts = _list_parts(source)
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{target} already exists. Name a new or empty folder for the results.")
    if target.is_relative_to(source):
        raise InputError(f"{target} would become part of the data set. Name a folder outside it.")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    draft.mkdir()
    try:
        model = predictor.model
        job = _Job(type(model), model.to_bytes(), source, draft, predictor.rule, predictor.explain)
        if scheduler is None:
            rows = sum(_score_part(part, job) for part in parts)
        else:
            rows = _score_on_cluster(parts, job, scheduler)
        if missing := [str(part) for part in parts if not (draft / part).exists()]:
            raise InputError(
                f"The results for {listed(missing)} did not arrive. "
                f"Every worker must share the folder {target.parent} with this machine."
            )
        draft.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return rows


def _list_parts(source: Path) -> list[Path]:
    """Writers start the names of markers and checksums with `_` or `.`; the rest are parts."""
    files = (path.relative_to(source) for path in source.rglob("*") if path.is_file())
    parts = sorted(file for file in files if not any(map(_is_hidden, file.parts)))
    if not parts:
        raise InputError(f"{source} holds no Parquet files.")
    return parts


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _score_on_cluster(parts: list[Path], job: _Job, scheduler: str) -> int:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError(
            'A Dask cluster needs an extra: pip install "sparseband[dask]".'
        ) from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        # As a task, the job is sent once, and survives the loss of any worker.
        shared = client.submit(_keep, job, pure=False)
        tasks = client.map(_score_part, parts, job=shared, pure=False)
        try:
            return sum(client.gather(tasks))  # type: ignore[no-untyped-call]
        except KilledWorker as error:
            raise InputError(f"Dask workers died while scoring; see their logs. {error}") from error


def _keep(job: _Job) -> _Job:
    return job


def _score_part(part: Path, job: _Job) -> int:
    predictor = Predictor(job.kind.from_bytes(job.model), job.rule, job.explain)
    try:
        # Each level in turn, so that a task which outlives a failed run cannot revive its folder.
        for folder in reversed(part.parents[:-1]):
            (job.target / folder).mkdir(exist_ok=True)
        with open_parquet(job.source / part) as file:
            return _score_file(predictor, file, _folder_cells(part), job.target / part)
    except (InputError, OSError, pa.ArrowException) as error:
        raise InputError(f"{job.source / part}: {error}") from None


def _score_file(
    predictor: Predictor, file: Any, constants: Mapping[str, str | None], target: Path
) -> int:
    added = {column.name: arrow_type(column) for column in predictor.columns}
    kept = [field for field in file.schema_arrow if not is_prediction(field.name)]
    schema = pa.schema([*kept, *added.items()], _footer(file.schema_arrow.metadata, added))
    index = named_range_index(file)
    done = 0
    with pq.ParquetWriter(target, schema) as writer:
        for rows in file.iter_batches(_BATCH_ROWS):
            outside = {name: [cell] * len(rows) for name, cell in constants.items()}
            indexed = {name: each[done : done + len(rows)] for name, each in index.items()}
            batch = _read_batch(predictor.model, rows, {**outside, **indexed}, done)
            cells = predictor.cells(batch)
            arrays = [*(rows[field.name] for field in kept), *(cells[name] for name in added)]
            writer.write_batch(pa.record_batch(arrays, schema=schema))
            done += len(rows)
    return done


def _footer(metadata: dict[bytes, bytes] | None, added: Mapping[str, Any]) -> Any:
    """Spark sees only the columns that its own schema in the footer lists."""
    if not metadata or _SPARK_SCHEMA not in metadata:
        return metadata
    schema = json.loads(metadata[_SPARK_SCHEMA])
    schema["fields"] = [each for each in schema["fields"] if not is_prediction(each["name"])]
    schema["fields"] += [
        {"name": name, "type": _SPARK_TYPES[kind], "nullable": True, "metadata": {}}
        for name, kind in added.items()
    ]
    return metadata | {_SPARK_SCHEMA: json.dumps(schema).encode()}


def _folder_cells(part: Path) -> dict[str, str | None]:
    """The columns that Hive partitioning keeps in folder names, as in `year=2024/`."""
    pairs = (folder.split("=", 1) for folder in part.parent.parts if "=" in folder)
    return {unquote(key): None if cell == _HIVE_NULL else unquote(cell) for key, cell in pairs}


def _read_batch(model: Model, rows: Any, unwritten: Mapping[str, Any], before: int) -> Batch:
    """`unwritten` are the columns that stand in folder names or in the footer."""
    found = {**unwritten, **columns_of(rows.schema.names, rows.columns)}
    names = NameIndex(found)
    guessing = [Column(name=n, kind="ignored") for n in model.guess_columns if names.get(n)]
    columns = [*model.featurizer.columns, *guessing]
    raw = {column.name: found[names.require(column.name)] for column in columns}
    ids = [str(before + row) for row in range(len(rows))]
    return convert(ids, raw, list(map(Reading, columns)), lambda row: f"Row {before + row + 1}")
