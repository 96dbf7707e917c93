"""An audit's draws with their answers, which follow the labels in force until classes merge."""

import sqlalchemy as sa

from sparseband.service.audits.classes import AuditAnswers, Reply
from sparseband.service.audits.records import AuditRecord, load_draws, update_audit
from sparseband.service.audits.tags import TagAnswers
from sparseband.service.labeling.state.audit_votes import audit_votes, waiting_rows
from sparseband.service.labeling.state.votes import verdict_for
from sparseband.service.storage.sessions import SessionRecord


def kind_of(session: SessionRecord) -> type[AuditAnswers]:
    return TagAnswers if session.tags else AuditAnswers


def load_answers(
    db: sa.Connection, session: SessionRecord, audit: AuditRecord, count: int | None = None
) -> AuditAnswers:
    """The draws in force or, to look ahead, the first `count`."""
    kind = kind_of(session)
    if audit.kept:
        replies = [Reply(*reply) for reply in audit.kept["replies"]]
        return kind(audit, audit.kept["classes"], load_draws(db, audit, audit.size), replies)
    draws = load_draws(db, audit, count or audit.size)
    groups = audit_votes(db, session, audit.key, {draw.original for draw in draws})
    waiting = set(waiting_rows(db, session, audit.key, count))
    numbers = {name: number for number, name in enumerate(session.classes)}
    replies = []
    for draw in draws:
        group = groups[draw.original]
        if draw.kept:
            replies.append(Reply(*draw.kept))
        elif draw.original in waiting:
            replies.append(Reply(None))
        elif (verdict := verdict_for(draw.row, group)) and verdict.label is not None:
            replies.append(
                Reply(numbers.get(verdict.label, verdict.label), verdict.annotator, verdict.source)
            )
        else:
            replies.append(Reply("skipped"))  # a tie is as unknown
    return kind(audit, session.question.numbered, draws, replies)


def keep_answers(db: sa.Connection, session: SessionRecord, audit: AuditRecord) -> None:
    """Store the answers as they stand, so that no later change reaches the figures."""
    sample = load_answers(db, session, audit)
    update_audit(db, audit.key, kept={"classes": sample.class_names, "replies": sample.replies})
