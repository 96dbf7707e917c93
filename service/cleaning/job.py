"""The rank job: one pass over the pool, which orders its guesses by their chance of being wrong."""

import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from sparseband.arrays import Indices, Probabilities
from sparseband.model.classifier import Model
from sparseband.model.guesses import NO_GUESS, first_guess
from sparseband.service import jobs
from sparseband.service.cleaning.tags import TagSources, rank_tags
from sparseband.service.cleaning.tallies import Tallying
from sparseband.service.context import Context
from sparseband.service.guesses.ranking import Basis, Order, store_ranking
from sparseband.service.guesses.sources import Sources
from sparseband.service.jobs import Claim
from sparseband.service.labeling.state.program_votes import answers_by_program, check_of
from sparseband.service.labeling.state.votes import Vote, by_original, load_votes
from sparseband.service.models.live import Served
from sparseband.service.models.records import (
    NEWEST,
    ModelRow,
    feature_space_of,
    find_model,
    open_model,
    present_classes,
)
from sparseband.service.models.views import doubts_of
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.items import StoredItem, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.sessions import SessionRecord, session_by_key
from sparseband.wire.models import Doubt

_PAUSE_FOR_A_FIT = 0.3


def run_rank(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        session = session_by_key(db, claim.target)
        pool = ready_pool(context, db, session.pool_key)
        summary = find_model(db, session, NEWEST)
        votes, fit = load_votes(db, session.key), jobs.pending(db, "fit", session.key)
    programs = {} if session.finds else answers_by_program(votes)
    blocks = scan_items(
        context.database, pool, show_progress=jobs.progress_of(context.database, claim)
    )
    if session.tags:
        tagged = TagSources.of(context, session, pool, programs, summary)
        is_scored, rank = tagged.model is not None, partial(rank_tags, tagged)
    else:
        sources = Sources(session, pool, programs)
        scorer = _Scorer.of(context, session, pool, summary, sources)
        doubts = doubts_of(context, Served(session, summary)) if scorer else []
        is_scored, rank = scorer is not None, partial(_rank, session, pool, sources, scorer, doubts)
    if not is_scored and fit and not (fit.error or session.finds):
        with context.database.write() as db:
            jobs.rest_until(db, claim, time.time() + _PAUSE_FOR_A_FIT)
        return

    parts, results = rank(blocks, by_original(votes))
    parts = [_NOTHING, *parts]
    order = Order(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
    packed = order.take(np.argsort(-order.chances, kind="stable")).to_bytes()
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
    session: SessionRecord,
    pool: ReadyPool,
    sources: Sources,
    scorer: "_Scorer | None",
    doubts: Sequence[Doubt],
    blocks: Iterable[Sequence[StoredItem]],
    groups: Mapping[int, Sequence[Vote]],
) -> tuple[list[Order], list[dict[str, Any]]]:
    doubted = {(d.item_id, session.classes.index(d.label)): d.chance_wrong for d in doubts}
    classes = len(session.classes)
    tallies, parts = [Tallying(name, classes) for name in sources.names], []
    for block in blocks if tallies else ():
        cells, guesses = to_batch(pool, block).cells, sources.of_items(block)
        for name, tally in zip(session.guess_columns, tallies, strict=False):
            tally.add_odd(sources.columns.odd_values(cells[name]))
        made = (guesses != NO_GUESS).any(axis=1)
        guessed, guesses = list(compress(block, made)), guesses[made]
        if guessed:
            no_opinion = np.full((len(guessed), classes), 1 / classes)
            beliefs = scorer.beliefs(guessed, guesses) if scorer else no_opinion
            parts.append(_entries(guessed, first_guess(guesses), beliefs, doubted))
            _put_in_checks(beliefs, guessed, groups, session.classes)
            for tally, column in zip(tallies, guesses.T, strict=True):
                tally.add(column, beliefs)
    return parts, [tally.result(scorer is not None) for tally in tallies]


class _Scorer:
    def __init__(
        self, model: Model, pool: ReadyPool, stored: StoredPool, weighed: Sequence[int]
    ) -> None:
        """`weighed` has the place among today's sources of each that the model weighs, or −1."""
        self._model, self._pool, self._stored, self._weighed = model, pool, stored, weighed

    @classmethod
    def of(
        cls,
        context: Context,
        session: SessionRecord,
        pool: ReadyPool,
        summary: ModelRow | None,
        sources: Sources,
    ) -> "_Scorer | None":
        """None without a model of today's classes and columns. A ranker's is no such model."""
        if summary is None or summary.calibration is None or session.finds:
            return None
        fitted = present_classes(session, summary), summary.guess_columns
        if fitted != (session.classes, session.guess_columns):
            return None
        columns = len(session.guess_columns)
        places = {name: place for place, name in enumerate(sources.programs, columns)}
        weighed = [*range(columns), *(places.get(name, -1) for name in summary.programs)]
        stored = StoredPool(context, pool, feature_space_of(session, summary))
        return cls(open_model(context, session, summary), pool, stored, weighed)

    def beliefs(self, items: Sequence[StoredItem], guesses: Indices) -> Probabilities:
        model, pool = self._model, self._pool
        assert model.calibration is not None
        if pool.distinct_rows <= pool.window_rows:  # the fits have these features at hand
            features = self._stored.take(self._stored.numbers_of([i.original for i in items]))
        else:
            features = model.featurizer.transform(to_batch(pool, items))
        own = model.calibration.probabilities(model.decision.scores(features))
        if model.weighing is None:
            return own
        padded = np.pad(guesses, ((0, 0), (0, 1)), constant_values=NO_GUESS)
        return model.weighing.probabilities(own, padded[:, self._weighed])


def _entries(
    items: Sequence[StoredItem],
    guesses: Indices,
    beliefs: Probabilities,
    doubted: Mapping[tuple[str, int], float],
) -> Order:
    """A model sides with a program whose labels it learned, so the fit's own doubts count too."""
    pairs = zip(items, guesses.tolist(), strict=True)
    doubts = [doubted.get((item.item_id, guess), 0.0) for item, guess in pairs]
    is_guess = np.arange(beliefs.shape[1]) == guesses[:, None]
    return Order(
        np.array([item.row for item in items], np.int32),
        np.array([item.original for item in items], np.int32),
        guesses.astype(np.int16),
        np.where(is_guess, -1, beliefs).argmax(axis=1).astype(np.int16),
        np.maximum(np.where(is_guess, 0, beliefs).sum(axis=1), doubts).astype(np.float32),
    )


_NOTHING = _entries([], np.empty(0, np.intp), np.empty((0, 2)), {})


def _put_in_checks(
    beliefs: Probabilities,
    items: Sequence[StoredItem],
    groups: Mapping[int, Sequence[Vote]],
    classes: list[str],
) -> None:
    for place, item in enumerate(items):
        if item.original in groups and (check := check_of(item.row, groups[item.original])):
            beliefs[place] = np.arange(len(classes)) == classes.index(str(check.label))
