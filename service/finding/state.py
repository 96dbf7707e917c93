"""What a session has read so far, in the terms of the stopping rule."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import sqlalchemy as sa

from sparseband.learner.finding.curve import Curve
from sparseband.service.callers import holder_behind
from sparseband.service.errors import ConflictError
from sparseband.service.labeling.candidates.draws import ScreeningDraw, load_draws, passed_over
from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.labeling.state.provenance import Giver
from sparseband.service.labeling.state.votes import (
    Vote,
    by_original,
    free_seats,
    load_votes,
    verdicts,
)
from sparseband.service.storage.sessions import SessionRecord, learner_settings


@dataclass(frozen=True)
class ScreeningState:
    """Rows are distinct ones, each known by its original."""

    session: SessionRecord
    target: float
    votes: list[Vote]
    draws: list[ScreeningDraw]
    held: set[int]  # for an audit, and so out of the ranking's reach
    passed_over: set[int]
    withheld: frozenset[int] = frozenset()  # from a screener: only others have answered them

    @classmethod
    def load(cls, db: sa.Connection, session: SessionRecord) -> Self:
        target = learner_settings(session.settings).recall
        if target is None:
            raise ConflictError(
                "This session builds a classifier, and does not try to find every positive. "
                'Start one with "goal": "find" and its id as `labels_session`.'
            )
        votes, draws = load_votes(db, session.key), load_draws(db, session)
        overtaken = {row.original for row in passed_over(db, session)}
        return cls(session, target, votes, draws, held_among(db, session), overtaken)

    def seen_by(self, screener: str) -> Self:
        """Their own vote on each row, or else what others have settled without them.

        Whatever they then answer, no figure moves in a way that depends on another's vote.
        """
        seen: list[Vote] = []
        seats, holder = self.session.seats, holder_behind(screener)
        for group in by_original(self.votes).values():
            # Were their own program one of the others, a tie with it would give a vote away.
            ours = [v for v in group if holder_behind(v.annotator) == holder and not v.final]
            others = [vote for vote in group if vote not in ours]
            if not free_seats(others, seats):
                seen += others
            elif own := [vote for vote in ours if vote.annotator == screener]:
                seen += own
            elif not free_seats(group, seats):
                seen += ours
        withheld = self.answered - {vote.original for vote in seen}
        return replace(self, votes=seen, withheld=frozenset(withheld))

    @cached_property
    def screeners(self) -> dict[str, Giver]:
        """Those who answered rows that were handed out. To rule on a row is not to screen it."""
        drawn = {draw.original for draw in self.draws}
        answers = (vote for vote in self.votes if not (vote.final or vote.imported))
        return {vote.annotator: vote.giver for vote in answers if vote.original in drawn}

    @cached_property
    def labels(self) -> dict[int, Vote]:
        """The label in force on each row. Where duplicates differ, the positive one."""
        positives_last = sorted(verdicts(self.votes), key=self._is_positive)
        return {vote.original: vote for vote in positives_last}

    @cached_property
    def positives(self) -> set[int]:
        return {row for row, vote in self.labels.items() if self._is_positive(vote)}

    @cached_property
    def answered(self) -> set[int]:
        return {vote.original for vote in self.votes}

    @cached_property
    def undecided(self) -> set[int]:
        """Rows with no label that were skipped, tied, held or withheld, or passed over."""
        return (self.answered | self.held | self.passed_over | self.withheld) - self.labels.keys()

    @property
    def unread(self) -> int:
        return self.session.distinct_rows - len(self.labels) - len(self.undecided)

    @cached_property
    def labeled_draws(self) -> list[ScreeningDraw]:
        return [draw for draw in self.draws if draw.original in self.labels]

    @cached_property
    def _evidence(self) -> list[ScreeningDraw]:
        """Draws from before the pool last grew say nothing of its new rows, and are left out."""
        since = (draw for draw in self.draws if draw.intake == self.session.intake)
        return [draw for draw in since if draw.lost_positive or draw.original in self.labels]

    @property
    def removed(self) -> int:
        """Rows that are gone, but that were among those from which the evidence was drawn."""
        then = max((draw.distinct_rows for draw in self._evidence), default=0)
        return max(0, then - self.session.distinct_rows)

    def curve(self) -> Curve:
        positive = [d.lost_positive or d.original in self.positives for d in self._evidence]
        return Curve(np.array(positive, bool))

    def until(self, event: int) -> Self:
        """Without the answers that came after this event."""
        return replace(self, votes=[vote for vote in self.votes if vote.event <= event])

    def history(self) -> list[bool]:
        """Whether each labeled row is positive: draws as handed out, others as labeled."""
        moments = {row: (vote.event, 0) for row, vote in self.labels.items()}
        moments |= {d.original: (d.after_event, d.position) for d in self.labeled_draws}
        return [row in self.positives for row in sorted(moments, key=moments.__getitem__)]

    def _is_positive(self, vote: Vote) -> bool:
        return vote.label == self.session.classes[1]
