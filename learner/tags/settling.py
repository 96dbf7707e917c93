"""A tagger's movement, which is one less its F1 against the last one, in the advice's terms."""

from dataclasses import replace

from sparseband.learner.stopping import Progress, Step

LEEWAY = 4.0  # a row has many boundaries to cross, so tags move more than classes at the same gain


def as_two_classes(progress: Progress) -> Progress:
    history = [replace(step, class_shares=(0.5, 0.5)) for step in progress.history]
    return replace(progress, history=history, leeway=LEEWAY)


def by_row(step: Step) -> Step:
    """At most so many rows have changed any tag."""
    return replace(step, movement=step.movement and step.movement * 2 * sum(step.class_shares))
