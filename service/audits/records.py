"""An audit as stored, with its draws."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from sparseband.learner.audits.sampling import Stratum
from sparseband.model.decision_rule import Rule
from sparseband.service.errors import NotFoundError
from sparseband.service.storage.schema import audit_draws, audits, models
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import select_fields

Ending = Literal["newer_audit", "cancelled", "merged"]


class NewRows(NamedTuple):
    """Those of one addition and of all later ones."""

    addition_id: str
    first_row: int
    only: bool  # whether the audit leaves the other rows out
    end: int | None = None  # of the pool's stored rows, at the draw

    def covers(self, row: int) -> bool:
        return self.first_row <= row < (self.end or 0)


@dataclass(frozen=True)
class AuditRecord:
    key: int
    id: str
    model_id: str
    size: int  # as asked for; a small pool has fewer rows
    strata: list[Stratum]  # empty until the sample is drawn
    classes: int  # how many the session had then
    threshold: float | None
    positive: int | None  # the number of the threshold's class
    precision: float | None  # or `recall`: the target that it was drawn for
    recall: float | None
    accuracy: float | None
    min_confidence: float | None
    max_novelty: float | None
    new_rows: NewRows | None
    rows_left_out: int | None
    tag_shares: dict[str, list[float]] | None  # by slot: its share of the rows, and its rank
    ended: Ending | None
    trained_on: bool
    kept: dict[str, Any] | None  # see `answers.keep_answers`
    created_at: float
    pool_revision: int
    labels_used: int
    epoch: int

    @property
    def rows(self) -> int:
        """Those that it was drawn from."""
        return sum(stratum.rows for stratum in self.strata)

    @property
    def pool_rows(self) -> int:
        """The size of the pool when the sample was drawn."""
        return self.rows + (self.rows_left_out or 0)

    def focus(self, classes: int) -> set[int]:
        """The predictions that decide its target: false alarms lie among some, misses the rest."""
        if self.accuracy:
            return set(range(classes))
        called = {number for number in range(classes) if number == self.positive}
        return called if self.precision else set(range(classes)) - called if self.recall else set()

    def rule(self, class_names: Sequence[str]) -> Rule:
        positive = None if self.positive is None else class_names[self.positive]
        if positive == "":  # a tag that has been removed
            return Rule(None, None, self.min_confidence, self.max_novelty)
        return Rule(self.threshold, positive, self.min_confidence, self.max_novelty)


class DrawRecord(NamedTuple):
    position: int
    row: int
    original: int
    item_id: str
    stratum: int
    confidence: float | None  # the probability that the model gave its prediction
    tags: str | None  # those that it gave the row, as a label
    kept: list[Any] | None = None  # its `Reply`, once its row has been edited or removed


def audits_of(session: SessionRecord) -> sa.Select[*tuple[Any, ...]]:
    own = (audits.c[field.name] for field in fields(AuditRecord) if field.name in audits.c)
    return (
        sa.select(*own, models.c.labels_used, models.c.epoch)
        .join(models, models.c.id == audits.c.model_id)
        .where(audits.c.session_key == session.key)
    )


def to_record(stored: sa.Row[*tuple[Any, ...]]) -> AuditRecord:
    values = stored._asdict()
    values["strata"] = [Stratum(**stratum) for stratum in stored.strata or ()]
    values["new_rows"] = stored.new_rows and NewRows(*stored.new_rows)
    return AuditRecord(**values)


def find_audit(db: sa.Connection, session: SessionRecord, audit_id: str) -> AuditRecord:
    if stored := db.execute(audits_of(session).where(audits.c.id == audit_id)).first():
        return to_record(stored)
    raise NotFoundError(f"This session has no audit {audit_id!r}. GET …/audits lists them.")


def load_audits(db: sa.Connection, session: SessionRecord) -> list[AuditRecord]:
    """The oldest first."""
    return [to_record(stored) for stored in db.execute(audits_of(session).order_by(audits.c.key))]


def update_audit(db: sa.Connection, audit_key: int, **changes: object) -> None:
    db.execute(audits.update().where(audits.c.key == audit_key).values(changes))


def load_draws(db: sa.Connection, audit: AuditRecord, count: int) -> list[DrawRecord]:
    first = (
        select_fields(audit_draws, DrawRecord)
        .where(audit_draws.c.audit_key == audit.key, audit_draws.c.position < count)
        .order_by(audit_draws.c.position)
    )
    return [DrawRecord(*draw) for draw in db.execute(first)]
