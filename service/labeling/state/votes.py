"""Each annotator's last word on an item, and the rule that turns several into one label."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.labeling.state.provenance import BY_WEIGHT, Giver, given_by, giver_of
from sparseband.service.pools.versions import Place
from sparseband.service.questions import marks
from sparseband.service.storage.schema import removed_votes
from sparseband.service.storage.schema import votes as vote_table
from sparseband.service.storage.statements import among, select_fields
from sparseband.wire.common import Source

ANONYMOUS = "anonymous"


class Vote(NamedTuple):
    original: int
    row: int
    annotator: str
    item_id: str
    label: str | None  # None is a skip
    source: Source
    final: bool  # a ruling, which stands beside its giver's own vote
    audit: bool
    event: int
    imported: bool = False  # taken from a column of the file
    prompted: bool = False  # given with a guess in view
    confirmed: bool = False  # its giver has looked again, and given it again

    @property
    def giver(self) -> Giver:
        return giver_of(self)

    @property
    def by_a_person(self) -> bool:
        return self.giver == "person"

    @property
    def is_abstention(self) -> bool:
        """A program's skip, which leaves the row to others. `ABSTENTION` says the same in SQL."""
        return self.label is None and self.giver == "program" and not self.audit

    @property
    def place(self) -> Place:
        return Place(self.item_id, self.row, self.original)


ABSTENTION = vote_table.c.label.is_(None) & given_by(vote_table, "program") & ~vote_table.c.audit
VOTES = select_fields(vote_table, Vote).where(vote_table.c.session_key == sa.bindparam("session"))
_ON_ROWS = VOTES.where(among(vote_table.c.original, "originals"))
REMOVED_VOTES = select_fields(removed_votes, Vote).where(
    removed_votes.c.session_key == sa.bindparam("session")
)
_REMOVED = REMOVED_VOTES.where(among(removed_votes.c.row, "rows"))


def load_votes(
    db: sa.Connection, session_key: int, originals: Collection[int] | None = None
) -> list[Vote]:
    """The votes on these rows and their duplicates, or all of the session's."""
    query = VOTES if originals is None else _ON_ROWS
    found = db.execute(query, {"session": session_key, "originals": originals})
    return list(map(Vote._make, found.all()))


def load_removed_votes(db: sa.Connection, session_key: int, rows: Collection[int]) -> list[Vote]:
    found = db.execute(_REMOVED, {"session": session_key, "rows": rows})
    return list(map(Vote._make, found))


def by_original(votes: Iterable[Vote]) -> defaultdict[int, list[Vote]]:
    groups = defaultdict(list)
    for vote in votes:
        groups[vote.original].append(vote)
    return groups


def for_training(votes: Iterable[Vote]) -> list[Vote]:
    return [vote for vote in votes if not vote.audit]


def by_item(votes: Iterable[Vote]) -> defaultdict[int, list[Vote]]:
    groups = defaultdict(list)
    for vote in votes:
        groups[vote.row].append(vote)
    return groups


def decide(votes: Sequence[Vote]) -> Vote | None:
    """The vote that stands for the label in force; None if there are only skips, or a tie."""
    electorate = _weightiest(votes)
    if len(votes) > 1 and electorate and marks.is_marks(electorate[0].label):
        return _decide_tags(votes)
    if len(electorate) < 2:
        return electorate[0] if electorate else None
    (leader, lead), *others = Counter(vote.label for vote in electorate).most_common()
    if others and others[0][1] == lead:
        return None
    return min((vote for vote in electorate if vote.label == leader), key=lambda vote: vote.event)


def verdict_for(row: int, group: Sequence[Vote]) -> Vote | None:
    """An item's label, given the votes on it and on its duplicates.

    Duplicates may be labeled differently, so its own votes decide unless theirs carry more weight.
    """
    weightiest = _weightiest(group)
    rows = {vote.row for vote in weightiest}
    return decide([vote for vote in group if vote.row == row] if row in rows else group)


def label_in_force(row: int, group: Sequence[Vote]) -> str | None:
    verdict = group[0] if len(group) == 1 else verdict_for(row, group)
    return verdict.label if verdict else None


def verdicts(votes: Iterable[Vote]) -> list[Vote]:
    """The label in force on each item that was itself labeled, oldest first."""
    decided = []
    for group in by_original(votes).values():
        if len(group) > 1:
            decided += _verdicts_among(group)
        elif group[0].label is not None:  # most rows have one vote, and there may be a million
            decided += group
    return sorted(decided, key=attrgetter("event", "row"))


def count_ties(group: Sequence[Vote]) -> int:
    """How many of a row and its duplicates have labels, but none in force, or a tag that ties."""
    labeled = {vote.row for vote in group if vote.label is not None}
    return sum(is_tie(label_in_force(row, group)) for row in labeled)


def is_tie(label: str | None) -> bool:
    """Of the label in force on an item that has some."""
    return label is None or marks.is_tied(label)


def _decide_tags(votes: Sequence[Vote]) -> Vote:
    """Tag by tag: lighter votes settle what the weightier leave unsaid.

    But a program's never do, or its marks would pass for a person's.
    """
    label, spokesman = marks.pack(""), None
    while electorate := _weightiest(votes):
        label = marks.completed(label, marks.majority([str(vote.label) for vote in electorate]))
        spokesman = spokesman or min(electorate, key=attrgetter("event"))
        votes = [
            vote
            for vote in votes
            if vote not in electorate and (vote.giver != "program" or spokesman.giver == "program")
        ]
    assert spokesman is not None
    return spokesman._replace(label=label)


def _verdicts_among(group: Sequence[Vote]) -> list[Vote]:
    return [
        verdict._replace(row=row, item_id=item_id) if verdict.row != row else verdict
        for row, item_id in {(vote.row, vote.item_id) for vote in group if vote.label is not None}
        if (verdict := verdict_for(row, group))
    ]


def _weightiest(votes: Sequence[Vote]) -> list[Vote]:
    """The latest ruling; or else the people's labels, the imported ones, or the programs'."""
    labels = [vote for vote in votes if vote.label is not None]
    if len(labels) < 2:
        return labels
    if final := [vote for vote in labels if vote.final]:
        return [max(final, key=lambda vote: vote.event)]
    weightiest = min({vote.giver for vote in labels}, key=BY_WEIGHT.index)
    return [vote for vote in labels if vote.giver == weightiest]


def free_seats(group: Sequence[Vote], wanted: int) -> int:
    """How many more annotators a row is to be given to. A person's skip takes a seat too."""
    seated = set()
    for vote in group:
        if vote.final:
            return 0
        if not vote.is_abstention:
            seated.add(vote.annotator)
    return max(0, wanted - len(seated))
