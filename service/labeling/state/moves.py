"""Carrying a session's answers and notes to the new versions of their rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import sqlalchemy as sa

from sparseband.service.labeling.state import ledger
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.labeling.state.votes import Vote, by_original, load_votes
from sparseband.service.pools.items import ids_at
from sparseband.service.pools.versions import Move, Place, RemovedPlace
from sparseband.service.storage.schema import notes, second_looks, withdrawn_votes
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import among, upsert

Heirs = Mapping[int, int | None]

MOVES_AT_A_TIME = 2000  # PostgreSQL ends a transaction that computes for long between statements


def heirs_of(moves: Sequence[Move]) -> Heirs:
    """For each original that was retired, the new original that stands for the same row, if any."""
    heirs: dict[int, int | None] = {}
    appended, taken = {move.new.row for move in moves if move.new}, set()
    for original, group in groupby(moves, lambda move: move.old.original):
        members = [move for move in group if not isinstance(move.old, RemovedPlace)]
        if any(move.old.row == original for move in members):
            same = (m.new.original for m in members if m.new and m.change != "rewrite")
            heirs[original] = heir = next(
                (o for o in same if o in appended and o not in taken), None
            )
            taken.add(heir)
    return heirs


def repoint(
    db: sa.Connection,
    session: SessionRecord,
    column: sa.Column[int],
    heirs: Heirs,
    drop_the_rest: bool = False,
) -> None:
    """Renumber the rows that a column of one of the session's tables names."""
    table = column.table
    ours, named = table.c.session_key == session.key, among(column, "rows")
    found = db.scalars(sa.select(column).where(ours, named).distinct(), {"rows": heirs}).all()
    if changes := [
        {"old": row, column.name: heirs[row]} for row in found if heirs[row] is not None
    ]:
        db.execute(table.update().where(ours, column == sa.bindparam("old")), changes)
    if drop_the_rest and len(changes) < len(found):
        db.execute(table.delete().where(ours, named), {"rows": found})


def move_answers(
    db: sa.Connection,
    session: SessionRecord,
    moves: Sequence[Move],
    heirs: Heirs,
    on_screen: set[int],
    are_references: bool,
) -> SessionRecord:
    """The label that is yet to come for a row `on_screen` may be meant for its old version."""
    inherited: list[Answer] = []
    for part in _in_parts(moves):
        carried = {m.old.row: m.new.row for m in part if m.new and m.change != "unrelated"}
        repoint(db, session, notes.c.row, carried)
        repoint(db, session, second_looks.c.row, carried)
        if strangers := [move.old.item_id for move in part if move.change == "unrelated"]:
            theirs = among(withdrawn_votes.c.item_id, "ids")
            forget = withdrawn_votes.delete().where(
                withdrawn_votes.c.session_key == session.key, theirs
            )
            db.execute(forget, {"ids": strangers})
        before = by_original(load_votes(db, session.key, {move.old.original for move in part}))
        session, labeled = ledger.move(db, session, part, heirs)
        judged = labeled | on_screen
        if rewritten := [m for m in part if m.change == "rewrite" and m.old.row in judged]:
            looks = [{"row": m.new.row, "labeled_row": m.old.row} for m in rewritten if m.new]
            db.execute(
                upsert(db, second_looks).values(session_key=session.key).on_conflict_do_nothing(),
                looks,
            )
        inherited += _inheritance(db, session, part, before, are_references)
    answered = {
        vote.original for vote in load_votes(db, session.key, {a.place.original for a in inherited})
    }
    firsts: dict[int, Place] = {}
    left_bare = [
        answer
        for answer in inherited
        if answer.place.original not in answered
        and firsts.setdefault(answer.place.original, answer.place) is answer.place
    ]
    return ledger.record(db, session, left_bare).session if left_bare else session


def _in_parts(moves: Sequence[Move]) -> Iterator[list[Move]]:
    """Duplicates stay together."""
    part: list[Move] = []
    for _, group in groupby(moves, lambda move: move.old.original):
        part += group
        if len(part) >= MOVES_AT_A_TIME:
            yield part
            part = []
    yield part


def _inheritance(
    db: sa.Connection,
    session: SessionRecord,
    moves: Sequence[Move],
    before: Mapping[int, Sequence[Vote]],
    are_references: bool,
) -> Iterator[Answer]:
    """A duplicate has its label from the row that was answered, and keeps it when the two part.

    References that part may be different studies, so there only a removed row leaves its answers.
    """
    for original, group in groupby(moves, lambda move: move.old.original):
        members = list(group)
        gone = {move.old.row for move in members if move.new is None}
        votes = [
            vote for vote in before.get(original, ()) if vote.row in gone or not are_references
        ]
        places = [move.new for move in members if move.new and move.change != "rewrite"]
        if votes and all(move.old.row != original for move in members):
            places.append(Place(ids_at(db, session.pool_key, [original])[0], original, original))
        for place in places:
            yield from (Answer.repeating(vote, place) for vote in votes if vote.row == votes[0].row)
