"""The one interface of every strategy.

    labels, descriptions, guesses, rows ─ fit ─▶ belief, with its model ─ choose ─▶ band

Strategies keep nothing between epochs. What they want to remember goes in `Belief.state`, which
the caller stores and hands back, so a fit can resume in any process at any time.

Classes are numbered from 0. Of two, class 0 is the negative one.
"""

from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Arrays, Indices, Marks, Matrix, Vector
from sparseband.learner.calibration import Calibration
from sparseband.learner.decision import Decision
from sparseband.learner.guesses.trust import Trust
from sparseband.learner.pool import Pool, Window
from sparseband.learner.settings import Settings


@dataclass(frozen=True)
class Labels:
    """Labeled rows, oldest first. A row recurs where its duplicates were labeled too."""

    rows: Indices
    classes: Indices  # each row's class number

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def seen(self) -> Indices:
        """The classes that have a label, in ascending order."""
        return np.unique(self.classes)

    def signs(self, positive: int) -> Vector:
        """For a two-class solver: +1 for this class, and −1 for all the rest."""
        return np.where(self.classes == positive, 1.0, -1.0)


@dataclass(frozen=True)
class Descriptions:
    """What the user wrote about the classes, featurized as if each text were a row.

    Every class has its name here, and some a description too. Features that do not come from a
    text column are zero.
    """

    features: Matrix  # (texts, dimension)
    classes: Indices  # (texts,) the class that each speaks of
    is_name: NDArray[np.bool_]  # (texts,)


class Guesses(Protocol):
    """What some sources, such as a language model, take each row's class to be."""

    def of(self, rows: Indices) -> Indices:
        """(rows, sources) class numbers, with −1 for no guess."""


@dataclass(frozen=True)
class Band:
    """What to ask next, in order.

    Without a quota, `rows` are unlabeled and the caller refits on its own schedule. With one,
    `rows` may be labeled already, and the epoch closes when the first `quota` rows that nobody
    skipped have labels; the rest are replacements for skips.
    """

    rows: Indices
    inside: int  # the first `inside` rows lie in the band; the others are a reserve
    half_width: float | None = None  # bounds the margins inside the band; None without a model
    quota: int | None = None
    reason: str | None = None  # shown to labelers, when there is something to explain


@dataclass(frozen=True)
class Task:
    settings: Settings
    pool: Pool
    epoch: int  # the one that closes; equal to the number of models published so far
    labels: Labels  # all that are in force
    excluded: Indices  # never to be asked: skipped, tied, or held out for an audit
    previous: Decision | None = None  # None too if the classes have been renumbered since
    state: Arrays = field(default_factory=dict)
    drawn: Labels | None = None  # the labels that filled the quota, if the band had one
    queue_size: int = 300  # how many rows the next band and its reserve should hold together
    classes: int = 2  # how many there are, with or without labels
    descriptions: Descriptions | None = None  # None if the pool has no text
    guesses: Guesses | None = None
    shortlist: Window | None = None  # the best rows of the last scan, if the state asked for scans


@dataclass(frozen=True)
class TagLabels:
    """Answered rows, oldest first."""

    rows: Indices
    marks: Marks  # (rows, tags)

    def __len__(self) -> int:
        return len(self.rows)


class TagGuesses(Protocol):
    def of(self, rows: Indices) -> Marks:
        """(rows, sources, tags)"""


@dataclass(frozen=True)
class TagTask:
    """A `Task` for `learner.tags`, which keeps no state."""

    settings: Settings
    pool: Pool
    labels: TagLabels
    excluded: Indices
    queue_size: int = 300
    descriptions: Descriptions | None = None
    guesses: TagGuesses | None = None

    @property
    def tags(self) -> int:
        return int(self.labels.marks.shape[1])


@dataclass(frozen=True)
class Certificate:
    """How well the optimisation behind a model was solved."""

    objective: float
    duality_gap: float
    converged: bool
    support_rows: Indices
    dual_coefficients: Vector  # αᵢyᵢ for each support row; of many classes, the sum of its αᵢ


@dataclass(frozen=True)
class Fit:
    """A model to publish, and what the strategy has to say about it."""

    decision: Decision
    certificate: Certificate | None
    labels_used: int
    guide: str | None = None
    noise_rate: float | None = None
    at_chance: bool = False  # it predicted labels that it had not seen no better than chance
    sparsity_cost: float | None = None  # share of rows that the size limit makes it call otherwise
    size_costs: dict[int, float] = field(default_factory=dict)  # the same, for other limits
    # By a label's position in the task, since duplicates share a row: the chance that it is wrong.
    doubts: dict[int, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    calibration: Calibration | None = None  # None leaves it to be fitted on the labels alone
    trust: Trust | None = None  # None if guesses add nothing to the decision


@dataclass(frozen=True, kw_only=True, eq=False)
class Belief:
    """What the labels say. A strategy extends it with whatever its `choose` needs."""

    fit: Fit | None = None  # None leaves the epoch open and the last model in place
    state: Arrays = field(default_factory=dict)
    warning: str | None = None  # what is amiss with the fit, if the user has to act on it


@dataclass(frozen=True)
class Outcome:
    """What is kept of an epoch: the belief's lasting parts, and the band chosen from it."""

    fit: Fit | None
    band: Band | None  # None ends the session
    state: Arrays = field(default_factory=dict)
    warning: str | None = None


OwnBelief = TypeVar("OwnBelief", bound=Belief)


class Strategy(Protocol[OwnBelief]):
    def plan(self, settings: Settings, dimension: int, classes: int) -> list[int] | None:
        """Each epoch's quota, or None without a fixed schedule. Raises InputError if unusable."""

    def open(self, settings: Settings, size: int, dimension: int) -> Band:
        """The first band. It needs no features, so items are on offer at once."""

    def fit(self, task: Task) -> OwnBelief:
        """Learn from the labels."""

    def choose(self, task: Task, belief: OwnBelief) -> Band | None:
        """What to ask next. None ends the session."""
