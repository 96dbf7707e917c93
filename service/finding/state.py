"""What a session has read so far, in the terms of the stopping rule."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import sqlalchemy as sa

from sparseband.learner.finding.curve import Curve
from sparseband.service.errors import ConflictError
from sparseband.service.labeling.candidates.draws import ScreeningDraw, load_draws, next_in_line
from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.labeling.state.votes import Vote, load_votes, verdicts
from sparseband.service.storage.sessions import SessionRecord, learner_settings

# Screeners hold a few rows each. A row is passed over once this share of the reading came after it.
OVERTAKING_SHARE = 0.2
FEWEST_OVERTAKING = 20


@dataclass(frozen=True)
class ScreeningState:
    """Rows are distinct ones, each known by its original."""

    session: SessionRecord
    target: float
    votes: list[Vote]
    draws: list[ScreeningDraw]
    held: set[int]  # for an audit, and so out of the ranking's reach
    next_in_line: set[int]

    @classmethod
    def load(cls, db: sa.Connection, session: SessionRecord) -> Self:
        target = learner_settings(session.settings).recall
        if target is None:
            raise ConflictError(
                "This session builds a classifier, and does not try to find every positive. "
                'Start one with "goal": "find" and its id as `labels_session`.'
            )
        votes, draws = load_votes(db, session.key), load_draws(db, session)
        met = {vote.original for vote in votes} | {draw.original for draw in draws}
        waiting = next_in_line(db, session, met)
        return cls(session, target, votes, draws, held_among(db, session), waiting)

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
        """Rows with no label that were skipped, tied or held, or handed out and passed over."""
        answered = [draw for draw in self.draws if draw.original in self.answered]
        lead = max(int(OVERTAKING_SHARE * len(answered)), FEWEST_OVERTAKING)
        front = answered[-lead].position if len(answered) >= lead else 0
        # One that was given back, and that the ranking no longer favours, is merely unread.
        overtaken = {draw.original for draw in self.draws if draw.position < front}
        overtaken &= self.next_in_line
        return (self.answered | self.held | overtaken) - self.labels.keys()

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
        draws = self._evidence
        return Curve(
            positive=np.array(
                [d.lost_positive or d.original in self.positives for d in draws], bool
            ),
            ranked=np.array([draw.ranked for draw in draws], bool),
        )

    def history(self) -> list[bool]:
        """Whether each labeled row is positive: draws as handed out, others as labeled."""
        moments = {row: (vote.event, 0) for row, vote in self.labels.items()}
        moments |= {d.original: (d.after_event, d.position) for d in self.labeled_draws}
        return [row in self.positives for row in sorted(moments, key=moments.__getitem__)]

    def _is_positive(self, vote: Vote) -> bool:
        return vote.label == self.session.classes[1]
