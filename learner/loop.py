"""Ask and tell in memory: a session with one annotator, who waits for every fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from sparseband.arrays import Arrays, Indices
from sparseband.learner import refits
from sparseband.learner.contract import Band, Descriptions, Fit, Guesses, Labels, Outcome, Task
from sparseband.learner.epoch import close_epoch
from sparseband.learner.finding.scan import SHORTLIST_ROWS, ranker_in, scan_for_best, scan_is_due
from sparseband.learner.pool import Pool, Window
from sparseband.learner.settings import Settings
from sparseband.learner.strategies import strategy_for


@dataclass
class Loop:
    settings: Settings
    pool: Pool
    classes: int = 2
    descriptions: Descriptions | None = None
    guesses: Guesses | None = None
    labels: dict[int, int] = field(default_factory=dict)  # class numbers by row, oldest first
    skipped: set[int] = field(default_factory=set)
    fits: list[Fit] = field(default_factory=list)
    state: Arrays = field(default_factory=dict)
    warning: str | None = field(default=None, init=False)
    band: Band | None = field(init=False)  # None once the strategy has ended
    _shortlist: Window | None = field(default=None, init=False)
    _labels_at_scan: int | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        strategy = strategy_for(self.settings)
        strategy.plan(self.settings, self.pool.dimension, self.classes)
        self.band = strategy.open(self.settings, self.pool.size, self.pool.dimension)

    @property
    def finished(self) -> bool:
        return self.band is None or (self.band.quota is None and not len(self.ask(1)))

    def ask(self, count: int) -> Indices:
        """The next rows to label. They stay the same until some are answered."""
        if self.band is None:
            return np.empty(0, np.intp)
        if self.band.quota is not None:
            return self._unanswered(self.quota_rows())[:count]
        rows = self._unanswered(self.band.rows)
        if len(rows) < count:
            others = np.setdiff1d(np.arange(self.pool.size), rows)
            shuffled = self.settings.stream("last resort", len(self.labels)).permutation(others)
            rows = np.concatenate([rows, self._unanswered(shuffled)])
        return rows[:count]

    def tell(self, answers: Mapping[int, int | None]) -> None:
        """Take class numbers by row, where None skips it, and run the fits that they call for."""
        before, met = len(self.labels), set(self.labels.values())
        corrected = False
        for row, answer in answers.items():
            if self.labels.get(row, answer) != answer:
                corrected = True
                del self.labels[row]
            if answer is None:
                self.skipped.add(row)
            else:
                self.skipped.discard(row)
                self.labels[row] = answer
        if self.band is not None and self.band.quota is None:
            new_class, after = not met.issuperset(self.labels.values()), len(self.labels)
            last = after > before and after + len(self.skipped) >= self.pool.size
            eager = self.settings.goal == "find" and refits.is_due_to_rank(before, after)
            if (
                last
                or eager
                or refits.is_due(before, after, new_class=new_class, corrected=corrected)
            ):
                self.close()
        # The next quota may hold nothing but rows that are labeled already.
        while self.band is not None and self.band.quota is not None and not len(self.ask(1)):
            if not self.close(self.quota_rows()).fit:
                break

    def close(self, drawn: Iterable[int] | None = None) -> Outcome:
        """Fit now, due or not. `drawn` are the rows that fill the quota, if there is one."""
        outcome = close_epoch(self.task(drawn))
        ranker = ranker_in(outcome.state)
        if ranker and scan_is_due(self._labels_at_scan, len(self.labels)):
            answered = np.array([*self.labels, *self.skipped], np.intp)
            rows = scan_for_best(self.pool, ranker, answered, SHORTLIST_ROWS)
            self._shortlist = Window(rows, self.pool.take(rows))
            self._labels_at_scan = len(self.labels)
            outcome = close_epoch(self.task(drawn))
        self.band, self.state, self.warning = outcome.band, outcome.state, outcome.warning
        if outcome.fit:
            self.fits.append(outcome.fit)
        return outcome

    def task(self, drawn: Iterable[int] | None = None) -> Task:
        last = self.fits[-1] if self.fits else None
        return Task(
            self.settings,
            self.pool,
            epoch=len(self.fits),
            labels=self._labels(self.labels),
            excluded=np.array(sorted(self.skipped), np.intp),
            previous=last.decision if last else None,
            state=self.state,
            drawn=None if drawn is None else self._labels(drawn),
            queue_size=refits.queue_size(len(self.labels) - (last.labels_used if last else 0)),
            classes=self.classes,
            descriptions=self.descriptions,
            guesses=self.guesses,
            shortlist=self._shortlist,
        )

    def quota_rows(self) -> Indices:
        """The rows that count toward this epoch's quota, labeled or not."""
        assert self.band is not None
        return self.band.rows[~np.isin(self.band.rows, list(self.skipped))][: self.band.quota]

    def _unanswered(self, rows: Indices) -> Indices:
        return rows[~np.isin(rows, [*self.labels, *self.skipped])]

    def _labels(self, rows: Iterable[int]) -> Labels:
        numbers = np.fromiter(rows, np.intp)
        return Labels(numbers, np.array([self.labels[row] for row in numbers.tolist()], np.intp))
