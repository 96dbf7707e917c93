"""A file that has moved has a new id, under which a session must keep all that it knows of it."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from sparseband.service.pools.versions import Move, RemovedPlace
from sparseband.service.storage import schema
from sparseband.service.storage.schema import audit_draws, audits, items, withdrawn_votes
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import among


def rename_items(db: sa.Connection, session: SessionRecord, moves: Sequence[Move]) -> None:
    """Call this once the answers and draws have moved to their new rows."""
    renamed = {m.old: m.new for m in moves if m.new and m.new.item_id != m.old.item_id}
    if not renamed:
        return
    its_audits = sa.select(audits.c.key).where(audits.c.session_key == session.key)
    for table, ours in (
        (schema.votes, schema.votes.c.session_key == session.key),
        (schema.notes, schema.notes.c.session_key == session.key),
        (audit_draws, audit_draws.c.audit_key.in_(its_audits)),
    ):
        its_item = (items.c.pool_key == session.pool_key) & (items.c.row == table.c.row)
        new_id = sa.select(items.c.item_id).where(its_item).scalar_subquery()
        change = table.update().where(ours, among(table.c.row, "rows")).values(item_id=new_id)
        db.execute(change, {"rows": [new.row for new in renamed.values()]})

    # These know an item by its id alone. That of a removed item may be another's by now.
    ids = {o.item_id: new.item_id for o, new in renamed.items() if not isinstance(o, RemovedPlace)}
    theirs = (withdrawn_votes.c.session_key == session.key, among(withdrawn_votes.c.item_id, "ids"))
    taken_over = {new.item_id for new in renamed.values()} - ids.keys()
    db.execute(withdrawn_votes.delete().where(*theirs), {"ids": taken_over})
    _replace_ids(db, session, withdrawn_votes.c.event, ids)
    _replace_ids(db, session, schema.events.c.number, ids)


def _replace_ids(
    db: sa.Connection, session: SessionRecord, number: sa.Column[int], ids: Mapping[str, str]
) -> None:
    """All at once, since two files may have changed places."""
    table = number.table
    ours = table.c.session_key == session.key
    named = sa.select(number, table.c.item_id).where(ours, among(table.c.item_id, "ids"))
    if changes := [
        {"own": own, "item_id": ids[old]} for own, old in db.execute(named, {"ids": ids})
    ]:
        db.execute(table.update().where(ours, number == sa.bindparam("own")), changes)
