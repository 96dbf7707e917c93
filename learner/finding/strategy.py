"""Rank by likeness to the positives so far, and ask about the best. Satisfies `Strategy`."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from sparseband.arrays import Indices, Matrix, Vector
from sparseband.errors import InputError
from sparseband.learner.contract import Band, Belief, Descriptions, Guesses, Task
from sparseband.learner.decision import Halfspace
from sparseband.learner.finding.ranker import fit_ranker, lean_to_typical
from sparseband.learner.finding.scan import scan_request
from sparseband.learner.finding.serving import fit_served, held_out_scores
from sparseband.learner.finding.space import RankingSpace
from sparseband.learner.guesses.lift import learn_lifts, lifted
from sparseband.learner.settings import Settings
from sparseband.learner.strategies import basics

QUEUE = 1000  # as many as one request may ask for
NOTHING_TO_GO_ON = (
    "Rows come in random order until one is positive. To start sooner, search for an example and "
    "label it, or describe what you are looking for in words that the rows use."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking(Belief):
    ranker: Halfspace | None = None  # None until there is a positive or a description of one
    held_out: Vector | None = None  # for each label, with guesses: a ranker's score without it


def plan(settings: Settings, dimension: int, classes: int) -> None:
    if classes != 2:
        raise InputError(
            "The goal `find` takes two classes, and looks for the second: for example "
            '["excluded", "included"].'
        )
    if not settings.intercept:
        raise InputError("The goal `find` needs an intercept, so leave out `intercept`.")
    basics.check_sparsity(settings, dimension)


def open(settings: Settings, size: int, dimension: int) -> Band:
    return _unranked(basics.first_uniform_band(settings, size))


def fit(task: Task) -> Ranking:
    texts = _usable_descriptions(task)
    positive = np.append(task.labels.classes, texts.classes if texts else []) == 1
    if not positive.any():
        return Ranking()
    window = task.pool.window(len(task.labels))
    space = RankingSpace.of(window, task.pool.groups)
    examples = _examples(task, space, texts)
    weights, intercept = fit_ranker(examples, positive)
    ranker = space.halfspace(lean_to_typical(weights, positive, space, window), intercept)
    influence = weights * space.scale * window.spread
    served = None
    if len(task.labels.seen) == 2 and influence.any():
        served = fit_served(task, space, examples[: len(task.labels)], influence)
    state = scan_request(ranker) if len(window.rows) < task.pool.size else {}
    held_out = None
    if task.guesses and served:
        held_out = held_out_scores(examples[: len(task.labels)], task.labels.classes == 1)
    return Ranking(fit=served, state=state, ranker=ranker, held_out=held_out)


def choose(task: Task, belief: Ranking) -> Band:
    if belief.ranker is None and not task.guesses:
        return _unranked(basics.next_uniform_band(task))
    parts = [task.pool.window(len(task.labels)), *filter(None, [task.shortlist])]
    rows, first = np.unique(np.concatenate([part.rows for part in parts]), return_index=True)
    scores = np.zeros(len(rows))
    if belief.ranker:
        scores = np.concatenate([belief.ranker.scores(part.features) for part in parts])[first]
    if task.guesses:
        scores = _with_guesses(task, task.guesses, rows, scores, belief.held_out)
    # Shuffled, or equal scores would come in the file's order, which the stopping rule forbids.
    askable = task.settings.stream("ties").permutation(basics.askable(task, rows))
    best = askable[np.argsort(-scores[askable], kind="stable")[: max(task.queue_size, QUEUE)]]
    return Band(rows[best], inside=len(best))


def _with_guesses(
    task: Task, guesses: Guesses, rows: Indices, scores: Vector, held_out: Vector | None
) -> Vector:
    centre, spread = scores.mean(), scores.std() or 1
    labeled = np.zeros(len(task.labels)) if held_out is None else (held_out - centre) / spread
    lifts = learn_lifts(labeled, guesses.of(task.labels.rows), task.labels.classes == 1)
    return lifted((scores - centre) / spread, guesses.of(rows), lifts)


def _unranked(band: Band) -> Band:
    """Only ranked rows lie inside the band: the report tells the two kinds apart by it."""
    return replace(band, inside=0, reason=NOTHING_TO_GO_ON)


def _usable_descriptions(task: Task) -> Descriptions | None:
    """A class's name, such as "included", says nothing of its rows. Nor do unknown words."""
    if (texts := task.descriptions) is None:
        return None
    usable = ~texts.is_name & (csr_array(texts.features).count_nonzero(axis=1) > 0)
    if not usable.any():
        return None
    return Descriptions(texts.features[usable], texts.classes[usable], texts.is_name[usable])


def _examples(task: Task, space: RankingSpace, texts: Descriptions | None) -> Matrix:
    """The labeled rows, and then each description as a row that is average but for its text."""
    rows = space.place(task.pool.take(task.labels.rows))
    if texts is None:
        return rows
    described = replace(space, shift=0 * space.shift).place(texts.features)
    return csr_array(vstack([csr_array(rows), csr_array(described)], format="csr"))
