"""The one place where answers are written: the history, the votes and the session's counts."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, Self
from urllib.parse import quote

import sqlalchemy as sa

from sparseband.service.errors import ConflictError, NotFoundError
from sparseband.service.guesses.columns import takes_guesses
from sparseband.service.labeling.state import leases
from sparseband.service.labeling.state.audit_votes import waiting_rows
from sparseband.service.labeling.state.holdout import add_held, give_back, held_among
from sparseband.service.labeling.state.open_rows import entries, reindex
from sparseband.service.labeling.state.program_votes import is_guess
from sparseband.service.labeling.state.provenance import giver_of
from sparseband.service.labeling.state.standing import Standing, running_counts, standings
from sparseband.service.labeling.state.votes import (
    Vote,
    by_original,
    count_ties,
    for_training,
    load_removed_votes,
    load_votes,
    verdicts,
)
from sparseband.service.pools.versions import Move, Place, RemovedPlace
from sparseband.service.questions import marks
from sparseband.service.questions.tags import Fold, TagQuestion
from sparseband.service.storage.schema import events, removed_votes, second_looks, votes
from sparseband.service.storage.sessions import SessionRecord, update_session
from sparseband.service.storage.statements import among, insert_many
from sparseband.wire.common import Source
from sparseband.wire.labeling import EventKind

ANSWERS_PER_STEP = 125  # of a long write; on SQLite, each request of a labeler may wait for one
_FOLDED_AT_A_TIME = 5000


class Answer(NamedTuple):
    kind: EventKind
    place: Place
    annotator: str
    source: Source
    label: str | None = None
    final: bool = False
    imported: bool = False
    audit: bool = False  # never to be trained on, as is any answer on a row that is held out
    withdrawn_by: str | None = None  # of an undo that someone else makes
    first_event: int | None = None  # of one that is restored, so that it outranks no later ruling
    restored_by: str | None = None
    prompted: bool = False

    @classmethod
    def repeating(cls, vote: Vote, place: Place) -> Self:
        """What would cast this vote again, on another row or in another session."""
        kind: EventKind = "label" if vote.label else "skip"
        said = vote.label, vote.final, vote.imported, vote.audit
        return cls(kind, place, vote.annotator, vote.source, *said, prompted=vote.prompted)


@dataclass(frozen=True)
class Recorded:
    session: SessionRecord  # with its new counts
    events: int
    corrected: set[int]  # rows on which a label that fits may have used is no longer in force
    groups: dict[int, list[Vote]]  # all votes on the rows that were answered
    replaced: Collection[Vote] = ()  # those that were undone or corrected


class _Event(NamedTuple):
    number: int
    kind: EventKind
    item_id: str
    label: str | None = None
    annotator: str = ""
    source: Source = "human"
    final: bool = False
    imported: bool = False
    audit: bool = False
    withdrawn_by: str | None = None
    row: int | None = None
    restored_by: str | None = None


_DELETE_VOTE = votes.delete().where(
    *(column == sa.bindparam(column.name) for column in votes.primary_key.columns)
)
_LOOKED_AT = second_looks.delete().where(
    second_looks.c.session_key == sa.bindparam("session"), among(second_looks.c.row, "rows")
)


def record(db: sa.Connection, session: SessionRecord, answers: Sequence[Answer]) -> Recorded:
    """Apply the answers in order, all or none. The caller holds the session's lock."""
    originals = {answer.place.original for answer in answers}
    removed = {answer.place.row for answer in answers if isinstance(answer.place, RemovedPlace)}
    shelved = by_original(load_removed_votes(db, session.key, removed) if removed else ())
    held = held_among(db, session, originals)
    before = by_original(load_votes(db, session.key, originals))
    after = {original: list(before.get(original, ())) for original in originals - removed}
    history: list[_Event] = []
    for answer in answers:
        if answer.label and answer.label not in session.classes and not session.tags:
            answer = answer._replace(label=session.question.named(answer.label))
        if answer.place.original in held:
            answer = answer._replace(audit=True)
        number = session.last_event + len(history) + 1
        groups = shelved if answer.place.row in removed else after
        if event := _apply(session, groups[answer.place.original], answer, number):
            history.append(event._replace(restored_by=answer.restored_by))
    if removed:
        _shelve(db, session, removed, [*chain.from_iterable(shelved.values())])
    if session.pool_revision:
        seen = {a.place.row for a in answers if a.label and giver_of(a) == "person"}
        seen |= {
            a.place.row for a in answers if a.kind == "undo" and not after.get(a.place.original)
        }
        labeled = {vote.row for group in before.values() for vote in group if vote.label}
        db.execute(_LOOKED_AT, {"session": session.key, "rows": seen & labeled})
    rows, counts = _store_votes(db, session, before, after)
    if not history:
        return Recorded(session, 0, set(), after | shelved)

    insert_many(db, events, history, session_key=session.key, at=time.time())
    session = _free_rows(db, session, after, {n for n, row in rows.items() if row.full}, held)
    weighs_programs = takes_guesses(session.settings) and not session.finds
    corrected = {
        row
        for row, group in before.items()
        if _overturned(for_training(group), for_training(after[row]), weighs_programs)
    }
    session = add_held(db, session, {n for n, row in rows.items() if row.audit_alone} - held)
    changes: dict[str, object] = {"last_event": history[-1].number, **counts}
    taught = {event.label for event in history if event.label and not event.audit}
    given = set(chain.from_iterable(map(session.question.names_in, taught)))
    if new_classes := given.difference(session.classes_met):
        changes["classes_met"] = session.classes_met + sorted(new_classes)
    replaced = [vote for row, group in before.items() for vote in group if vote not in after[row]]
    session = update_session(db, session, **changes)
    return Recorded(session, len(history), corrected, after | shelved, replaced)


def move(
    db: sa.Connection,
    session: SessionRecord,
    moves: Sequence[Move],
    heirs: Mapping[int, int | None],
) -> tuple[SessionRecord, set[int]]:
    """Votes go to their row's new version, or aside until it returns. Says which had a label."""
    of_row = {move.old.row: move for move in moves}
    originals = {at.original for move in moves for at in (move.old, move.new) if at}
    returning = {move.old.row for move in moves if isinstance(move.old, RemovedPlace)}
    before = by_original(load_votes(db, session.key, originals))
    moving = load_removed_votes(db, session.key, returning)
    moving += (vote for group in before.values() for vote in group if vote.row in of_row)
    moving = [vote for vote in moving if of_row[vote.row].change != "unrelated"]
    after = by_original(v for group in before.values() for v in group if v.row not in of_row)
    joined = {}  # rows that gain a duplicate's votes, perhaps while they are leased
    for vote in moving:
        if new := of_row[vote.row].new:
            after[new.original].append(vote._replace(row=new.row, original=new.original))
            if new.original != heirs.get(vote.original, vote.original):
                joined[new.original] = after[new.original]
    aside = [vote._replace(original=vote.row) for vote in moving if of_row[vote.row].new is None]
    _shelve(db, session, returning, aside)
    rows, counts = _store_votes(db, session, before, after)
    session = _free_rows(db, session, joined, {n for n in joined if rows[n].full}, held=set())
    session = give_back(db, session, held_among(db, session, originals))
    session = add_held(db, session, {n for n, row in rows.items() if row.audit_alone})
    entries = (entry for row in sorted({v.row for v in moving}) for entry in _entries(of_row[row]))
    history = [entry._replace(number=n) for n, entry in enumerate(entries, session.last_event + 1)]
    insert_many(db, events, history, session_key=session.key, at=time.time())
    session = update_session(db, session, last_event=session.last_event + len(history), **counts)
    return session, {vote.row for vote in moving if vote.label}


def _entries(move: Move) -> Iterator[_Event]:
    if isinstance(move.old, RemovedPlace):
        yield _Event(0, "return", move.old.item_id)
    if move.new is None:
        yield _Event(0, "removal", move.old.item_id)
    elif move.change != "none":
        yield _Event(0, "edit", move.old.item_id, row=move.new.row)


def _shelve(
    db: sa.Connection, session: SessionRecord, replaced: set[int], kept: Sequence[Vote]
) -> None:
    ours = (removed_votes.c.session_key == session.key) & among(removed_votes.c.row, "rows")
    db.execute(removed_votes.delete().where(ours), {"rows": replaced})
    insert_many(db, removed_votes, kept, session_key=session.key)


def release_to_training(
    db: sa.Connection, session: SessionRecord, originals: Collection[int]
) -> SessionRecord:
    """Make the audit's answers on these rows ordinary ones. The history tells how they came."""
    before = by_original(load_votes(db, session.key, originals))
    after = {row: [vote._replace(audit=False) for vote in before[row]] for row in before}
    _, counts = _store_votes(db, session, before, after)
    return update_session(db, give_back(db, session, originals), **counts)


def rename_label(db: sa.Connection, session: SessionRecord, old: str, new: str) -> None:
    """Move all votes for one class to another name. Where that merges two, ties may end."""
    for table in (votes, removed_votes):
        theirs = table.update().where(table.c.session_key == session.key, table.c.label == old)
        db.execute(theirs.values(label=new))
    _count_ties_again(db, session)


def fold_tag(db: sa.Connection, session: SessionRecord, fold: Fold) -> None:
    """Take a tag out of all votes, and into another if it is merged."""
    for table in (votes, removed_votes):
        keys = table.primary_key.columns
        speaks = TagQuestion.vote_marks(table.c.label, fold.slot, marks.YES, marks.NO)
        step = sa.select(*keys, table.c.label).where(table.c.session_key == session.key, speaks)
        this = table.update().where(*(key == sa.bindparam(f"its_{key.name}") for key in keys))
        for part in db.execute(step).freeze()().partitions(_FOLDED_AT_A_TIME):
            changes = [
                {f"its_{key.name}": value for key, value in zip(keys, vote, strict=False)}
                | {"label": marks.folded(vote.label, fold.slot, fold.into)}
                for vote in part
            ]
            db.execute(this, changes)
    _count_ties_again(db, session)


def _count_ties_again(db: sa.Connection, session: SessionRecord) -> None:
    disputed = (
        sa.select(votes.c.original)
        .where(votes.c.session_key == session.key)
        .group_by(votes.c.original)
        .having(sa.func.min(votes.c.label) != sa.func.max(votes.c.label))
    )
    groups = by_original(for_training(load_votes(db, session.key, db.scalars(disputed).all())))
    update_session(db, session, tied=sum(map(count_ties, groups.values())))


def _free_rows(
    db: sa.Connection,
    session: SessionRecord,
    groups: dict[int, list[Vote]],
    full: set[int],
    held: set[int],
) -> SessionRecord:
    """End the leases that these votes make needless, and give back rows that no audit needs."""
    leases.end_all_on(db, session, full, audit=False)
    leases.end_answered(db, session, [vote for n in groups.keys() - full for vote in groups[n]])
    unneeded = {row for row in held if not any(vote.audit for vote in groups[row])}
    if session.open_audit is not None and (full or unneeded):
        waiting = set(waiting_rows(db, session, session.open_audit))
        leases.end_all_on(db, session, full - waiting, audit=True)
        unneeded -= waiting
    return give_back(db, session, unneeded)


def _apply(session: SessionRecord, group: list[Vote], answer: Answer, number: int) -> _Event | None:
    """Change one row's votes. Returns the entry for the history, or None for a repeat."""
    item_id, row, original = answer.place
    slot = (row, answer.annotator, answer.final)
    own = next((vote for vote in group if (vote.row, vote.annotator, vote.final) == slot), None)
    if answer.kind == "undo":
        if own is None:
            what = "ruling" if answer.final else "answer"
            raise NotFoundError(f"{answer.annotator!r} has no {what} on item {item_id!r} to undo.")
        group.remove(own)
        return _event(number, "undo", own._replace(label=None), answer.withdrawn_by)
    if own and own.label and answer.label and marks.is_marks(answer.label):
        adds_tags = not marks.differ([own.label, answer.label])
        answer = answer._replace(label=marks.completed(answer.label, own.label))
        if adds_tags and answer.label != own.label:
            answer = answer._replace(kind="correction")
    if own and own.label == answer.label and not _adds_authority(answer, own, group):
        if answer.kind == "correction" and giver_of(answer) == "person":
            group[group.index(own)] = own._replace(confirmed=True)
        return None
    said = answer.label, answer.source, answer.final, answer.audit, answer.first_event or number
    vote = Vote(original, row, answer.annotator, item_id, *said, answer.imported, answer.prompted)
    kind: EventKind = "label"
    if own:
        group.remove(own)
        vote = vote._replace(audit=own.audit or vote.audit)
    if own and own.label is not None:
        _check_may_replace(session, answer, own)
        kind, prompted = "correction", own.prompted or vote.prompted
        vote = vote._replace(audit=own.audit, prompted=prompted)
    group.append(vote)
    return _event(number, "skip" if vote.label is None else kind, vote)


def _check_may_replace(session: SessionRecord, answer: Answer, own: Vote) -> None:
    item_id, said = answer.place.item_id, session.question.in_words(own.label)
    if answer.kind != "correction" and not own.imported:
        raise ConflictError(
            f"{answer.annotator!r} already labeled item {item_id!r} as {said!r}. To correct "
            f"it, PUT /v1/sessions/{session.id}/labels/{quote(item_id, safe='')}; to undo it, "
            "DELETE the same."
        )
    if (own.source, answer.source) == ("human", "automated"):
        raise ConflictError(
            f"A person labeled item {item_id!r} as {answer.annotator!r}, and a program cannot "
            "replace that. Give the program a name of its own."
        )


def _adds_authority(answer: Answer, own: Vote, group: Sequence[Vote]) -> bool:
    """Whether the same answer, given again as a person's or as a ruling, says anything new."""
    by_a_person = giver_of(answer) == "person"
    means_it = answer.kind == "correction" or own.imported or own.is_abstention
    last_ruling = max((vote.event for vote in group if vote.final), default=None)
    vouches = by_a_person and means_it and not own.by_a_person
    return vouches or (answer.final and own.event != last_ruling)


def _event(number: int, kind: EventKind, vote: Vote, withdrawn_by: str | None = None) -> _Event:
    signed = (vote.annotator, vote.source, vote.final, vote.imported, vote.audit)
    return _Event(number, kind, vote.item_id, vote.label, *signed, withdrawn_by)


def _store_votes(
    db: sa.Connection,
    session: SessionRecord,
    before: dict[int, list[Vote]],
    after: dict[int, list[Vote]],
) -> tuple[dict[int, Standing], dict[str, int]]:
    """Returns how these rows now stand, and the session's new counts."""
    was, now = standings(before, session.seats), standings(after, session.seats)
    reindex(db, session, entries(before, was), entries(after, now))
    old, new = (set(chain.from_iterable(groups.values())) for groups in (before, after))
    if gone := old - new:
        db.execute(_DELETE_VOTE, [{"session_key": session.key, **v._asdict()} for v in gone])
    insert_many(db, votes, sorted(new - old, key=attrgetter("original")), session_key=session.key)
    removed, added = running_counts(was), running_counts(now)
    return now, {name: getattr(session, name) + added[name] - removed[name] for name in added}


def _overturned(before: Sequence[Vote], after: Sequence[Vote], weighs_programs: bool) -> bool:
    """Whether a label in force was changed or withdrawn, or a tie was settled.

    A person who agrees with a program turns its guess into a label, and that is a change too.
    """
    was, now = (
        {vote.row: (vote.label, weighs_programs and is_guess(vote)) for vote in verdicts(group)}
        for group in (before, after)
    )
    return any(was.get(v.row) != now.get(v.row) for v in before if v.label is not None)
