"""A tagger's movement, which is one less its F1 against the last one, in the advice's terms."""

from dataclasses import replace

from sparseband.learner.stopping import Step

CALMER = 4.0  # a row has many boundaries to cross, so tags move more than classes at the same gain


def as_two_classes(step: Step) -> Step:
    movement = None if step.movement is None else step.movement / CALMER
    return replace(step, movement=movement, class_shares=(0.5, 0.5))


def by_row(step: Step) -> Step:
    """At most so many rows have changed any tag."""
    return replace(step, movement=step.movement and step.movement * 2 * sum(step.class_shares))
