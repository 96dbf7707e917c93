"""One epoch of a session with tags, from the answers to the served model and the next band."""

from dataclasses import dataclass, field

import numpy as np

from sparseband.learner.contract import Fit, Outcome, TagTask
from sparseband.learner.guides.geometry import geometry_of
from sparseband.learner.guides.training import affordable, rows_of
from sparseband.learner.sparsify.solve import Solved, certify
from sparseband.learner.stopping import AT_CHANCE
from sparseband.learner.strategies.basics import next_uniform_band
from sparseband.learner.tags import PRESENT
from sparseband.learner.tags.band import choose_band, doubt_of
from sparseband.learner.tags.guide import fit_guide, groups_of
from sparseband.learner.tags.report import Skill, doubts_of, skill_of
from sparseband.learner.tags.serving import join, make_sparse, serve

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
    positions = affordable(task, window, task.tags, classes=np.empty(0, np.intp))
    rows, marks = task.labels.rows[positions], task.labels.marks[positions]
    answered = rows_of(task.pool, window, rows)
    doubt, first, parts, skill = np.zeros(len(window.rows)), None, [], Skill()
    solutions: list[Solved] = []
    doubts: list[tuple[float, int, int]] = []
    can_serve = bool(task.guesses) or bool((marks == PRESENT).any())
    for tags in groups_of(marks):
        guide = fit_guide(task, window, geometry, answered, marks, tags)
        first, doubt = first or guide, doubt + doubt_of(guide)
        if can_serve:
            solved = make_sparse(task, window, geometry.standardiser, guide)
            parts.append(serve(task, window, guide, solved))
            solutions += solved.values()
            doubts += doubts_of(guide)
            skill += skill_of(guide)
    assert first is not None
    band = (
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
        None if task.settings.plain else certify(solutions, rows, np.zeros(len(rows))),
        labels_used=len(task.labels),
        guide="tags",
        at_chance=at_chance,
        sparsity_cost=sum(part.changed for part in parts) / task.tags,
        doubts={int(positions[at]): chance for chance, at, _ in doubts},
        doubted_tags={int(positions[at]): tag for _, at, tag in doubts},
        notes=(sampled,) * (len(rows) < len(task.labels)),
    )
    return Outcome(fit, band, warning=AT_CHANCE if at_chance else None)
