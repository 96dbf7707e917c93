"""The rank job: one pass over the pool, which orders its guesses by their chance of being wrong."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sparseband.model.storage import arrays_to_bytes
from sparseband.service import jobs
from sparseband.service.cleaning.checkers import Checker, checker_for
from sparseband.service.cleaning.tallies import Tallying
from sparseband.service.context import Context
from sparseband.service.guesses.ranking import Basis, Order, store_ranking
from sparseband.service.guesses.sources import are_made, first_guesses
from sparseband.service.jobs import Claim
from sparseband.service.labeling.state.program_votes import answers_by_program, check_of
from sparseband.service.labeling.state.votes import Vote, by_original, load_votes
from sparseband.service.models.live import Served
from sparseband.service.models.records import NEWEST, feature_space_of, find_model
from sparseband.service.models.views import doubts_of
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.items import Blocks, scan_items, to_batch
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.sessions import session_by_key
from sparseband.wire.models import Doubt

_PAUSE_FOR_A_FIT = 0.3


def run_rank(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        session = session_by_key(db, claim.target)
        pool = ready_pool(context, db, session.pool_key)
        summary = find_model(db, session, NEWEST)
        votes, fit = load_votes(db, session.key), jobs.pending(db, "fit", session.key)
    checker = checker_for(session, pool, {} if session.finds else answers_by_program(votes))
    checker.consult(context, summary)
    is_scored, stored = checker.model is not None, None
    if not is_scored and fit and not (fit.error or session.finds):
        with context.database.write() as db:
            jobs.rest_until(db, claim, time.time() + _PAUSE_FOR_A_FIT)
        return

    if summary and is_scored and pool.distinct_rows <= pool.window_rows:
        stored = StoredPool(context, pool, feature_space_of(session, summary))
    doubts = doubts_of(context, Served(session, summary)) if is_scored else []
    show_progress = jobs.progress_of(context.database, claim)
    blocks = scan_items(context.database, pool, show_progress=show_progress)
    order, results = _rank(checker, stored, blocks, by_original(votes), doubts)
    packed = arrays_to_bytes(order._asdict())
    basis = Basis(
        guess_columns=session.guess_columns,
        class_revision=len(session.class_changes),
        pool_revision=pool.revision,
        last_event=session.last_event,
        labeled=session.labeled,
        newest_model=summary.id if summary else None,
        scored=is_scored,
    )
    with context.database.write() as db:
        if not basis.fits(session_by_key(db, session.key, lock=True)):
            jobs.release(db, claim)
            return
        jobs.finish(db, claim)
        store_ranking(db, session.key, basis, results, packed)


def _rank(
    checker: Checker,
    stored: StoredPool | None,
    blocks: Blocks,
    groups: Mapping[int, Sequence[Vote]],
    doubts: Sequence[Doubt],
) -> tuple[Order, list[dict[str, Any]]]:
    """With a tally for each source. `stored` has the features, if the fits keep them at hand."""
    sources, question = checker.sources, checker.session.question
    doubted = {doubt.item_id: doubt for doubt in doubts if not doubt.tag}
    tallies = [Tallying(name, checker.outcomes) for name in sources.names]
    parts = [Order(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
    for block in blocks if tallies else ():
        batch = to_batch(checker.pool, block)
        for name, tally in zip(sources.columns.names, tallies, strict=False):
            tally.add_odd(sources.columns.odd_values(batch.cells[name]))
        guesses = sources.of_items(block, batch)
        if not (places := np.flatnonzero(are_made(guesses).any(axis=1)).tolist()):
            continue
        items, guesses = [block[place] for place in places], guesses[places]
        rows, originals = np.array([(item.row, item.original) for item in items], np.int32).T
        features = stored.take(stored.numbers_of(originals.tolist())) if stored else None
        beliefs, first = (
            checker.beliefs(items, batch.take(places), features),
            first_guesses(guesses),
        )
        guessed, chances = checker.as_classes(first, beliefs)
        wrong = np.where(np.arange(checker.outcomes) == guessed[:, None], 0, chances).sum(axis=1)
        checked: dict[int, str | None] = {}
        for place, item in enumerate(items):
            # A model sides with a program whose labels it learned, so its doubts count too.
            if (own := doubted.get(item.item_id)) and own.label == question.from_array(
                first[place]
            ):
                wrong[place] = max(wrong[place], own.chance_wrong)
            if item.original in groups and (check := check_of(item.row, groups[item.original])):
                checked[place] = check.label
        parts.append(Order(rows, originals, wrong.astype(np.float32)))
        labels = question.as_array([*checked.values()])
        beliefs[[*checked]] = checker.knowing(beliefs[[*checked]], labels)
        for tally, theirs in zip(tallies, guesses.swapaxes(0, 1), strict=True):
            tally.add(*checker.as_classes(theirs, beliefs))
    order = Order(*map(np.concatenate, zip(*parts, strict=True)))
    results = [tally.result(checker.model is not None) for tally in tallies]
    return order.take(np.argsort(-order.chances, kind="stable")), results
