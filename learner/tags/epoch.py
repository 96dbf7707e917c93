"""One epoch of a session with tags, from the answers to the served model and the next band."""

from dataclasses import dataclass, field

import numpy as np

from sparseband.learner.contract import Band, Certificate, Fit, Outcome, TagTask
from sparseband.learner.guides.geometry import geometry_of
from sparseband.learner.guides.training import affordable_labels
from sparseband.learner.hinge import HingeSolution
from sparseband.learner.pool import Window
from sparseband.learner.stopping import AT_CHANCE
from sparseband.learner.strategies.basics import next_uniform_band
from sparseband.learner.tags import PRESENT
from sparseband.learner.tags.band import choose_band, doubt_of
from sparseband.learner.tags.guide import fit_guide, groups_of
from sparseband.learner.tags.report import Skill, doubts_of, skill_of
from sparseband.learner.tags.serving import join, serve
from sparseband.learner.tags.solve import make_sparse

NO_MODEL = "No row has a tag yet, so there is nothing to learn from."
FEWEST_FOR_CHANCE = 100  # answers


@dataclass(frozen=True)
class TagFit(Fit):
    doubted_tags: dict[int, int] = field(default_factory=dict)  # for each of `doubts`


def close_epoch(task: TagTask) -> Outcome:
    """Names alone choose the first questions, but a model needs a guess or a row with a tag."""
    window = task.pool.window(len(task.labels))
    if (geometry := geometry_of(task.pool, window)) is None:
        return Outcome(None, next_uniform_band(task))
    positions = _affordable(task, window)
    rows, marks = task.labels.rows[positions], task.labels.marks[positions]
    places, found = window.locate(rows)
    answered = Window(rows, window.features[places] if found.all() else task.pool.take(rows))

    doubt, first, parts, skill = np.zeros(len(window.rows)), None, [], Skill()
    solutions: list[HingeSolution] = []
    doubts: list[tuple[float, int, int]] = []
    can_serve = bool(task.guesses) or bool((marks == PRESENT).any())
    for tags in groups_of(marks):
        guide = fit_guide(task, window, geometry, answered, marks, tags)
        first, doubt = first or guide, doubt + doubt_of(guide)
        if can_serve:
            solved = list(make_sparse(task, window, geometry.standardiser, guide))
            parts.append(serve(task, window, guide, [each and each[0] for each in solved]))
            solutions += (each[1] for each in solved if each)
            doubts += doubts_of(guide)
            skill += skill_of(guide)
    assert first is not None
    band: Band = (
        next_uniform_band(task)
        if task.settings.strategy == "random"
        else choose_band(task, window, geometry, doubt, first)
    )
    if not solutions:
        return Outcome(None, band, warning=NO_MODEL if len(rows) else None)

    doubts.sort()  # so that a row keeps its worst
    at_chance = skill.is_chance and len(rows) >= FEWEST_FOR_CHANCE
    sampled = f"To stay quick, it fitted a sample of {len(rows):,} of the answers."
    fit = TagFit(
        join(parts),
        None if task.settings.plain else _certificate(solutions),
        labels_used=len(task.labels),
        guide="tags",
        at_chance=at_chance,
        sparsity_cost=sum(part.changed for part in parts) / task.tags,
        doubts={int(positions[at]): chance for chance, at, _ in doubts},
        doubted_tags={int(positions[at]): tag for _, at, tag in doubts},
        notes=(sampled,) * (len(rows) < len(task.labels)),
    )
    return Outcome(fit, band, warning=AT_CHANCE if at_chance else None)


def _affordable(task: TagTask, window: Window) -> np.ndarray:
    """The newest answers, and a random part of the others. Lots belong to rows, so they last."""
    most = affordable_labels(window, task.tags)
    if len(task.labels) <= most:
        return np.arange(len(task.labels))
    lots = task.settings.stream("thin").random(task.pool.size)[task.labels.rows]
    lots[-(most // 10) :] -= 1
    return np.sort(np.argsort(lots, kind="stable")[:most])


def _certificate(solutions: list[HingeSolution]) -> Certificate:
    return Certificate(
        float(np.mean([solution.objective for solution in solutions])),
        float(np.mean([solution.duality_gap for solution in solutions])),
        all(solution.converged for solution in solutions),
        support_rows=np.empty(0, np.intp),
        dual_coefficients=np.empty(0),
    )
