"""Drafting each kind of change that can be asked of a pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sparseband.errors import InputError, NoRowsError
from sparseband.features.featurizer import Featurizer
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.errors import IDS_REMEDY, MisleadingIdsError
from sparseband.service.pools.additions import StoredAddition
from sparseband.service.pools.backlog import read_part
from sparseband.service.pools.features import load_featurizer
from sparseband.service.pools.files import PoolFiles
from sparseband.service.pools.items import ids_at, locate, places_of
from sparseband.service.pools.records import ReadyPool, Source, stored_pool
from sparseband.service.pools.versions import RemovedPlace
from sparseband.service.revisions.draft import Draft, Succession
from sparseband.service.revisions.layout import Layout
from sparseband.service.revisions.mirror import mirror_files
from sparseband.service.revisions.plan import Plan, plan_rows, succeeded
from sparseband.service.storage.sessions import FeatureSpace
from sparseband.tables.batch import Batch
from sparseband.tables.folders.faults import left_out
from sparseband.tables.names import listed
from sparseband.tables.reading import open_table
from sparseband.tables.schema import ReadOptions

MOST_CHANGED_IDS = 100


@dataclass
class Outcome:
    counts: dict[str, Any] = field(default_factory=dict)  # fields of `wire.pools.Addition`
    pool: dict[str, Any] = field(default_factory=dict)  # columns of `pools`


def draft_file(context: Context, draft: Draft, addition: StoredAddition, path: Path) -> Outcome:
    database, pool, options = context.database, draft.base, dict(addition.options)
    ids = options.pop("ids", "auto")
    try:
        table = open_table(path, addition.name, ReadOptions(**options), pool.columns)
    except NoRowsError as error:
        return Outcome({"warnings": [str(error)]})
    files = _files_of(context, pool)
    files.take_in(draft.claim, table, jobs.progress_of(database, draft.claim))
    layout = Layout(database, pool, table, ids)
    mirror = (
        mirror_files(database, pool, layout, table.files()) if addition.kind == "file" else None
    )
    plan = mirror.plan if mirror else plan_rows(database, pool, layout)
    with database.read() as db:
        first_ids = ids_at(db, pool.key, [0, 1][: pool.rows])
    cause = plan.why_ids_mislead(first_ids)
    if layout.by_path and plan.strangers and not mirror:  # two cameras each have an IMG_0001.jpg
        cause = f"The pool has other files at these paths: {listed(plan.ids_of(plan.strangers))}."
    if ids == "auto" and layout.by_id and cause:
        raise MisleadingIdsError(f"{cause} Nothing was changed.{IDS_REMEDY}")
    renumbered = _append_new_rows(context, draft, layout, plan)
    outcome = Outcome(_counts(plan, layout) | {"warnings": table.warnings + layout.warnings})
    outcome.pool["renumbered"] = pool.renumbered or renumbered
    if mirror:
        outcome.pool["sources"] = _sources(pool, mirror.names, table.files(), plan)
        outcome.counts["removed"] = len(mirror.gone)
        draft.remove(mirror.gone)
    _append_versions(context, draft, layout, plan)
    return outcome


def draft_backlog(context: Context, draft: Draft, addition: StoredAddition, path: Path) -> Outcome:
    pool, files, batch = draft.base, _files_of(context, draft.base), read_part(draft.base, path)
    faults = files.encode(draft.claim, batch, jobs.progress_of(context.database, draft.claim))
    if kept := [row for row, item_id in enumerate(batch.ids) if item_id not in faults]:
        draft.append(_enriched(context, pool, batch.take(kept)))
    with context.database.read() as db:
        warnings = stored_pool(db, pool.key).warnings
    sources = [*pool.sources, Source(addition.name, pool.end, draft.end)]
    stored = {"sources": sources, "warnings": [*warnings, *left_out(faults)]}
    return Outcome({"added": len(kept), "warnings": left_out(faults)}, stored)


def draft_removal(context: Context, draft: Draft, addition: StoredAddition, _: Path) -> Outcome:
    rows = _rows_named(context, draft, addition, removed=False)
    draft.remove(rows)
    return Outcome({"removed": len(rows)})


def draft_restoration(context: Context, draft: Draft, addition: StoredAddition, _: Path) -> Outcome:
    rows = _rows_named(context, draft, addition, removed=True)
    draft.copy(rows, returning=True)
    return Outcome({"restored": len(rows)})


def draft_decision(context: Context, draft: Draft, addition: StoredAddition, _: Path) -> Outcome:
    """The grouping of duplicates, which follows every change, heeds it."""
    if not draft.base.merges_references:
        raise InputError("Only references can be merged or split, and this pool merges none.")
    if len(_rows_named(context, draft, addition, removed=False)) < 2:
        raise InputError("Name two different items that are in the pool.")
    return Outcome()


DRAFTERS: dict[str, Callable[[Context, Draft, StoredAddition, Path], Outcome]] = {
    "rows": draft_file,
    "file": draft_file,
    "backlog": draft_backlog,
    "removal": draft_removal,
    "restoration": draft_restoration,
    "decision": draft_decision,
}


def _files_of(context: Context, pool: ReadyPool) -> PoolFiles:
    return PoolFiles(context.database, pool.key, _featurizer(context, pool).pictures)


def _featurizer(context: Context, pool: ReadyPool) -> Featurizer:
    return load_featurizer(context, FeatureSpace(pool.key, pool.featurizer))


def _enriched(context: Context, pool: ReadyPool, batch: Batch) -> Batch:
    return _featurizer(context, pool).enrich(_files_of(context, pool).with_vectors(batch))


def _rows_named(
    context: Context, draft: Draft, addition: StoredAddition, removed: bool
) -> list[int]:
    with context.database.read() as db:
        places = locate(db, draft.base.key, addition.options["item_ids"])
        rows = {place.row for place in places if isinstance(place, RemovedPlace) == removed}
        return sorted(rows - succeeded(db, draft.base, rows))


def _counts(plan: Plan, layout: Layout) -> dict[str, Any]:
    kinds = {"added": len(plan.given) - len(plan.pairs), "restored": 0}
    # A file's folder is one of its cells, so a move is no edit besides.
    moved, changed = set(filter(plan.has_moved, plan.changes if layout.by_path else ())), []
    for place, change in plan.changes.items():
        if plan.pairs[place].row in plan.returning:
            kinds["added" if change == "unrelated" else "restored"] += 1
        elif change != "none" or (place in plan.reanswered and place not in moved):
            changed.append(plan.pairs[place].item_id)
    known = len(plan.given) - len(changed) - sum(kinds.values())
    return kinds | {
        "moved": len(moved),
        "known": known,
        "changed": len(changed),
        "changed_ids": changed[:MOST_CHANGED_IDS],
    }


def _append_new_rows(context: Context, draft: Draft, layout: Layout, plan: Plan) -> bool:
    """Says whether any had to be given an id."""
    pool, renumbered = draft.base, False
    for _, batch in layout.rows_at(set(range(len(plan.given))) - plan.pairs.keys()):
        ids = list(map(str, range(draft.end, draft.end + len(batch))))
        if pool.id_column:
            ids = batch.ids if layout.by_id else _unused_ids(context, draft, layout, batch.ids, ids)
            renumbered |= ids != batch.ids or not layout.has_ids
        elif layout.by_id:
            raise InputError(f"The pool has no item {batch.ids[0]!r} to edit.")
        draft.append(_enriched(context, pool, replace(batch, ids=ids)))
    return renumbered


def _unused_ids(
    context: Context, draft: Draft, layout: Layout, given: list[str], numbers: Sequence[str]
) -> list[str]:
    ids = given if layout.has_ids else [f"row-{number}" for number in numbers]
    with context.database.read() as db:
        while taken := places_of(db, draft.base.key, ids, removed=True):
            ids = [f"{each}-{draft.revision + 1}" if each in taken else each for each in ids]
    return ids


def _append_versions(context: Context, draft: Draft, layout: Layout, plan: Plan) -> None:
    for changed, given in layout.rows_at(plan.changes):
        olds = [plan.pairs[place].row for place in changed]
        _, batch = layout.over(given, olds)
        batch = replace(batch, ids=given.ids) if layout.by_path else batch
        successions = [
            Succession(old, plan.changes[place], old in plan.returning)
            for place, old in zip(changed, olds, strict=True)
        ]
        draft.append(_enriched(context, draft.base, batch), successions)


def _sources(
    pool: ReadyPool, names: dict[str, str], files: Sequence[tuple[str, int]], plan: Plan
) -> list[Source]:
    sources = [source._replace(name=names.get(source.name, source.name)) for source in pool.sources]
    place, row = 0, pool.end
    for name, rows in files:
        if new := sum(each not in plan.pairs for each in range(place, place + rows)):
            sources.append(Source(name, row, row + new))
        place, row = place + rows, row + new
    return sources
