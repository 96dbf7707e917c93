"""Error against labels for several strategies on one problem, as a table and as a plot."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.table import Table

from sparseband.client.client import Client
from sparseband.learner.decision import classify
from sparseband.simulation.problem import Problem, Quality
from sparseband.simulation.report import plotted
from sparseband.simulation.trial import LABELS_PER_ASK, Trial
from sparseband.wire.sessions import LearnerSettings

POINTS = 10

Curves = dict[str, list[list[Quality]]]  # by strategy, then by run, then by checkpoint


def contenders(settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each strategy's settings. zhang2018 needs far more labels, so it runs only if asked for."""
    shared = {name: settings[name] for name in settings.keys() - {"strategy", "kernel"}}
    entries = {name: shared | {"strategy": name} for name in ("adaptive", "svm", "random")}
    chosen = LearnerSettings.model_construct(**settings)
    if chosen.kernel == "linear":
        return entries | {chosen.strategy: settings}
    return entries | {f"svm, {chosen.kernel}": settings}


def checkpoints(labels: int) -> list[int]:
    step = LABELS_PER_ASK * max(1, round(labels / POINTS / LABELS_PER_ASK))
    return [*range(step, labels, step), labels]


def learning_curve(
    client: Client,
    pool_id: str,
    problem: Problem,
    settings: dict[str, Any],
    totals: list[int],
    advance: Callable[[int], object],
) -> list[Quality]:
    trial, curve = Trial(client, pool_id, problem, settings), []
    try:
        for total in totals:
            trial.label(total, advance)
            model = trial.model()  # without one, every row is given the first class
            called = classify(model.score_batch(problem.held_out)) if model else 0 * problem.truth
            curve.append(problem.quality(called))
    finally:
        trial.session.delete()
    return curve


def tabulate(curves: Curves, totals: list[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, title="Median held-out error (and F1)")
    for heading in ("Labels", *curves):
        table.add_column(heading, justify="right")
    medians = [[Quality(*point) for point in np.median(runs, axis=0)] for runs in curves.values()]
    for total, *points in zip(totals, *medians, strict=True):
        table.add_row(f"{total:,}", *(f"{point.error:.2%} ({point.f1:.3f})" for point in points))
    return table


def draw(curves: Curves, totals: list[int], title: str, path: Path) -> None:
    with plotted(path, title) as axes:
        for name, runs in curves.items():
            errors = [[point.error for point in run] for run in runs]
            low, median, high = np.quantile(errors, [0, 0.5, 1], axis=0)
            [line] = axes.plot(totals, median, marker=".", label=name)
            axes.fill_between(totals, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set(xlabel="Labels", ylabel="Held-out error: median and range", ylim=(0, None))
        axes.grid(alpha=0.25)
