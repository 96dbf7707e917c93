"""Clusters of rows that were answered with "none of these", as possible new classes."""

import numpy as np

from sparseband.learner.novelty.clusters import find_clusters
from sparseband.service.context import Context
from sparseband.service.drift.terms import contrast
from sparseband.service.labeling.state.votes import load_votes, verdicts
from sparseband.service.pools.features import load_featurizer
from sparseband.service.pools.items import block_rows, fetch_batch, original_rows, sample_batch
from sparseband.service.pools.records import viewing
from sparseband.wire.common import MOST_ITEMS, NONE_OF_THESE
from sparseband.wire.drift import SuggestedClass, SuggestedClasses

POOL_ROWS = 1000
MOST_SUGGESTIONS = 20
TERMS_IN_A_NAME, NAME_LENGTH = 2, 60


def suggest_classes(context: Context, session_id: str) -> SuggestedClasses:
    with viewing(context, session_id) as (db, session, pool):
        votes = load_votes(db, session.key) if NONE_OF_THESE in session.classes else []
    rows = {v.original: v.row for v in verdicts(votes) if v.label == NONE_OF_THESE}
    if not rows:
        return SuggestedClasses(answers=0, suggestions=[])
    newest = list(rows.values())[-min(MOST_ITEMS, block_rows(pool)) :]
    batch = fetch_batch(context.database, pool, newest)
    originals = original_rows(context, pool)
    others = np.setdiff1d(originals, list(rows))
    usual = sample_batch(context.database, pool, others if len(others) else originals, POOL_ROWS)
    featurizer = load_featurizer(context, session.feature_space)
    suggestions = []
    groups = find_clusters(
        featurizer.transform(batch), featurizer.transform(usual), len(session.classes) - 1
    )
    for number, group in enumerate(groups[:MOST_SUGGESTIONS], start=1):
        members = batch.take(group.tolist())
        words, values, _ = contrast(members, usual, featurizer.columns)
        terms = [word.value for word in words] + [f"{v.column} {v.value}" for v in values]
        name = " ".join(" ".join(terms[:TERMS_IN_A_NAME]).split())[:NAME_LENGTH]
        suggestions.append(
            SuggestedClass(name=name or f"new class {number}", terms=terms, item_ids=members.ids)
        )
    return SuggestedClasses(answers=len(rows), suggestions=suggestions)
