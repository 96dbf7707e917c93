"""What the API shows of the shares."""

import math
from collections.abc import Sequence

import numpy as np

from sparseband.learner.audits.prevalence import Prevalence, Rows, answers_to_halve
from sparseband.service.audits.answers import load_answers
from sparseband.service.audits.prevalence.groups import group_columns, group_rows, require_column
from sparseband.service.audits.prevalence.population import Population
from sparseband.service.audits.prevalence.report import methods
from sparseband.service.audits.records import find_audit
from sparseband.service.context import Context
from sparseband.service.pools.records import viewing
from sparseband.wire import audits as wire


def show_shares(
    context: Context, session_id: str, audit_id: str, by: str | None, is_admin: bool
) -> wire.Shares:
    with viewing(context, session_id) as (db, session, pool):
        sample = load_answers(db, session, find_audit(db, session, audit_id))
    columns = group_columns(session, pool, is_admin)
    column = None if by is None else require_column(columns, by)
    counted, population = sample.require_counted(), Population(context, pool, sample.audit)
    drawn = population.rows_of([draw.item_id for draw in sample.draws[: len(counted.labels)]])
    of_drawn, others, of_others = population.probabilities(session, sample, drawn)

    groups = column and group_rows(context, session, pool, population, column, is_admin)
    group_of = groups.of_row if groups else np.zeros(population.pool.end, np.intp)
    whole, parts = sample.prevalence(
        Rows(of_drawn, group_of[drawn]),
        Rows(of_others, group_of[others]),
        np.bincount(group_of[population.rows]) if groups else np.empty(0, np.intp),
    )
    values, skipped = groups.values if groups else [], len(drawn) - whole.answered
    shares = _shown(whole, sample.estimated_names)
    return wire.Shares(
        audit_id=audit_id,
        rows=whole.rows,
        answered=whole.answered,
        skipped=skipped,
        complete=counted.complete,
        shares=shares,
        answers_to_halve=min(answers_to_halve(whole.answered, whole.rows), whole.rows - len(drawn)),
        by=by,
        groups=[
            wire.GroupShares(
                value=value,
                other=number == len(values),
                rows=part.rows,
                answered=part.answered,
                shares=_shown(part, sample.estimated_names),
            )
            for number, (value, part) in enumerate(zip([*values, None], parts, strict=False))
        ],
        columns=list(columns),
        methods=methods(sample, counted, shares, column),
    )


def _shown(found: Prevalence, names: Sequence[str]) -> dict[str, wire.Share]:
    shares = {}
    for name, (value, *ends) in zip(names, found.shares.T.tolist(), strict=False):
        bounds = zip(("low", "high", "low_with_skips", "high_with_skips"), ends, strict=True)
        shares[name] = wire.Share(value=None if math.isnan(value) else value, **dict(bounds))
    return shares
