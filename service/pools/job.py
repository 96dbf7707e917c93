"""The import job: from an uploaded file to items and a fitted featurizer.

Items are committed a few megabytes at a time while the pool is `processing`, and one change of
status publishes them. A job that was interrupted clears what it left and starts again.
"""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sparseband.features.embeddings import DEFAULT_MODEL
from sparseband.features.featurizer import Featurizer, fit_featurizer, rows_to_fit_on
from sparseband.features.picture_model import DEFAULT_NETWORK, PIXELS
from sparseband.features.pictures import picture_encoder
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim, Progress
from sparseband.service.pools.backlog import queue_backlog, set_aside
from sparseband.service.pools.features import affordable_window_rows
from sparseband.service.pools.files import PoolFiles
from sparseband.service.pools.new_items import clear_rows, in_commits, store_rows
from sparseband.service.pools.records import Source, stored_pool, update_pool
from sparseband.service.pools.summary import ImportSummary
from sparseband.service.pools.uploads import ImportOptions, read_upload
from sparseband.service.storage.schema import featurizers, items, uploads
from sparseband.service.storage.statements import refresh_statistics
from sparseband.tables.packing import pack_rows
from sparseband.tables.reading import Table, open_table
from sparseband.tables.references.duplicates import find_repeats, references_in
from sparseband.tables.references.roles import can_be_merged


class _Passes:
    """Each pass over the file moves the import's progress through a stretch of its own."""

    def __init__(self, show: Progress) -> None:
        self._show = show
        self._start = self._end = self._reached = 0.01

    def begin(self, until: float) -> None:
        self._start, self._end = self._end, until

    def watch(self, share: float) -> None:
        self._reached = max(self._reached, self._start + share * (self._end - self._start))
        self._show(self._reached)


def run_import(context: Context, claim: Claim) -> None:
    with context.database.read() as db:
        pool = stored_pool(db, claim.target)
    clear_rows(context, claim)

    def read(path: Path) -> None:
        _import(context, claim, path, pool.name, ImportOptions(**pool.options))

    if error := read_upload(context, claim, uploads, pool.key, pool.id, read):
        clear_rows(context, claim)
        _conclude(context, claim, {"status": "failed", "error": str(error)})


def _import(context: Context, claim: Claim, path: Path, name: str, options: ImportOptions) -> None:
    progress = _Passes(jobs.progress_of(context.database, claim))
    progress.begin(until=0.35)
    table = open_table(path, name, options, watch=progress.watch)
    embedding_model = context.config.embedding_model or DEFAULT_MODEL
    progress.begin(until=0.45)
    network = PIXELS if options.pixels else context.config.picture_model or DEFAULT_NETWORK
    pictures = [picture_encoder(c.name, network) for c in table.columns if c.kind == "image"]
    files = PoolFiles(context.database, claim.target, pictures)
    summary = ImportSummary(table.columns)
    backlog: list[int] = []
    if pictures and table.is_folder and options.start_early:
        backlog = set_aside(context, claim, name, table, files, summary)
    if pictures:
        progress.begin(until=0.95)
    files.take_in(claim, table, progress.watch)
    sample = files.with_vectors(table.sample(rows_to_fit_on(table.columns)))
    featurizer = fit_featurizer(
        table.columns, sample, embedding_model if options.embeddings else None, pictures
    )
    merged = _merged_references(table) if options.merge_references else {}
    progress.begin(until=0.99)
    distinct_rows = _store_items(context, claim, table, featurizer, files, merged, summary)
    with context.database.write() as db:
        refresh_statistics(db, items)
    ready = {
        "status": "ready",
        "progress": 1,
        "rows": table.rows,
        "sources": _sources(table),
        "distinct_rows": distinct_rows,
        "dimension": featurizer.dimension,
        "window_rows": affordable_window_rows(featurizer, sample),
        "answers": summary.answers(),
        "columns": [column.model_dump() for column in table.columns],
        "derived_columns": [column.model_dump() for column in featurizer.derived_columns],
        "warnings": [*table.warnings, *featurizer.warnings, *summary.warnings(sample)],
    }
    _conclude(context, claim, ready, featurizer.to_bytes(), backlog)


def _sources(table: Table) -> list[Source]:
    names, counts = zip(*table.files(), strict=True)
    spans = itertools.pairwise(itertools.accumulate(counts, initial=0))
    return [Source(name, *span) for name, span in zip(names, spans, strict=True)]


def _merged_references(table: Table) -> dict[int, int]:
    """For each row of a reference that comes more than once, the row that stands for it."""
    if not can_be_merged(table.columns):
        return {}
    references = (references_in(batch, table.columns) for batch in table.batches())
    repeats = find_repeats(itertools.chain.from_iterable(references))
    return repeats | {kept: kept for kept in repeats.values()}


def _store_items(
    context: Context,
    claim: Claim,
    table: Table,
    featurizer: Featurizer,
    files: PoolFiles,
    merged: Mapping[int, int],
    summary: ImportSummary,
) -> int:
    """Returns the number of distinct rows."""
    columns = [*table.columns, *featurizer.derived_columns]
    originals: dict[bytes, int] = {}
    stored = distinct_rows = 0
    for batch in table.batches():
        summary.observe(batch)
        packed = pack_rows(featurizer.enrich(files.with_vectors(batch)), columns)
        for part in in_commits(packed):
            kept = []
            for row, item in enumerate(part, stored):
                first = originals.setdefault(item.fingerprint, merged.get(row, row))
                kept.append(merged.get(row, first))
                distinct_rows += kept[-1] == row
            with jobs.step(context.database, claim) as db:
                store_rows(db, claim.target, stored, part, kept)
            stored += len(part)
    return distinct_rows


def _conclude(
    context: Context,
    claim: Claim,
    outcome: dict[str, Any],
    featurizer: bytes | None = None,
    backlog: Sequence[int] = (),
) -> None:
    with context.database.write() as db:
        update_pool(db, claim.target, outcome)
        jobs.finish(db, claim)
        if featurizer:
            db.execute(
                featurizers.insert().values(pool_key=claim.target, revision=0, content=featurizer)
            )
        queue_backlog(db, claim.target, backlog)
        jobs.request(db, "purge_upload", claim.target)
