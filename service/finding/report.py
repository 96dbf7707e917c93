"""The report on a screening, for a methods section: one page that needs nothing else to show."""

from collections import Counter
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import jinja2
import sqlalchemy as sa

from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.errors import ForbiddenError
from sparseband.service.finding import wording
from sparseband.service.finding.state import ScreeningState
from sparseband.service.finding.status import Status
from sparseband.service.pools.records import viewing
from sparseband.service.storage.schema import events
from sparseband.tables.schema import FEATURE_KINDS

_IS_A_NEW_LABEL = (events.c.label.is_not(None), events.c.restored_by.is_(None))


class _Routes(NamedTuple):
    """How many of some labeled rows came by each way."""

    ranked: int
    random: int
    other: int


def render_report(context: Context, session_id: str, caller: Caller) -> str:
    with viewing(context, session_id) as (db, session, pool):
        if caller.is_blind(session.seats):
            raise ForbiddenError(
                "The report counts the other screeners' votes. Ask an admin for it."
            )
        status = Status.load(db, session)
        span = sa.select(sa.func.min(events.c.at), sa.func.max(events.c.at))
        first, last = db.execute(
            span.where(events.c.session_key == session.key, *_IS_A_NEW_LABEL)
        ).one()
    state = status.state
    return _template().render(
        session=session,
        pool=pool,
        finding=status.to_wire(),
        outcome_of_test=wording.outcome_of_test(status.assessment),
        checks=[check.to_wire() for check in status.checks],
        read=_routes(state, set(state.labels)),
        found=_routes(state, state.positives),
        givers=Counter(vote.giver for vote in state.labels.values()),
        screeners=Counter(state.screeners.values()),
        rulings=sum(vote.final for vote in state.labels.values()),
        ranked_by=[column.name for column in pool.columns if column.kind in FEATURE_KINDS],
        has_embeddings=bool(pool.derived_columns),
        days=sorted({_day(first), _day(last)}) if first else [],
        today=_day(datetime.now(UTC).timestamp()),
        version=version("sparseband"),
        wording=wording,
    )


def _routes(state: ScreeningState, rows: set[int]) -> _Routes:
    ranked = Counter(draw.ranked for draw in state.draws if draw.original in rows)
    return _Routes(ranked[True], ranked[False], len(rows) - ranked.total())


def _day(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sparseband.service.finding", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    return environment.get_template("report.html")
