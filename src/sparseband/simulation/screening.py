"""A simulated screening: the order in which the positives were found, beside the advice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table

from sparseband.client.client import Client
from sparseband.simulation.problem import Problem
from sparseband.simulation.report import plain_console, plain_table, plotted, print_facts
from sparseband.simulation.trial import LABELS_PER_ASK, Trial
from sparseband.wire.finding import Finding
from sparseband.wire.pools import Item

STEPS = 20  # of the pool, in the printed curve
BAR_WIDTH = 30


@dataclass
class Screening:
    rows: int  # distinct ones
    positives: int
    target: float
    found: list[int] = field(default_factory=lambda: [0])  # after 0, 1, 2, … rows
    advised: Finding | None = None  # as it stood when the advice was first to stop

    @property
    def read(self) -> int:
        return len(self.found) - 1

    @property
    def read_for_target(self) -> int | None:
        reached = np.flatnonzero(np.array(self.found) >= round(self.target * self.positives, 9))
        return int(reached[0]) if len(reached) else None


def screen(
    client: Client,
    pool_id: str,
    problem: Problem,
    settings: dict[str, Any],
    until_advised: bool,
    advance: Callable[[int], object],
) -> tuple[Trial, Screening]:
    """Unless told to end at the advice, read on to the last positive to complete the curve."""
    repeats = {duplicate.item.id for duplicate in client.duplicates(pool_id)}
    truth = [problem.oracle([item])[0] for item in client.items(pool_id) if item.id not in repeats]

    def answer(items: Sequence[Item]) -> Sequence[str | None]:
        labels = problem.oracle(items)
        for label in labels:
            run.found.append(run.found[-1] + (label == problem.classes[1]))
        return labels

    trial = Trial(client, pool_id, replace(problem, oracle=answer), settings)
    run = Screening(len(truth), truth.count(problem.classes[1]), trial.session.finding().target)
    while not run.advised or not (until_advised or run.found[-1] == run.positives):
        before = trial.spent
        trial.label(before + LABELS_PER_ASK, advance)
        if trial.spent == before:
            break
        if not run.advised and (finding := trial.session.finding()).stop:
            run.advised = finding
    return trial, run


def print_screening(run: Screening, latest: Finding, wanted: str) -> None:
    def after(read: int) -> str:
        return f"after {read:,} rows ({read / run.rows:.0%} of the pool)"

    ended = f"not within the {run.read:,} rows read"
    facts = {
        "Positives": f"{run.positives:,} of {run.rows:,} distinct rows are {wanted}",
        f"{100 * run.target:g}% found": ended,
        "Advice to stop": ended,
    }
    if run.read_for_target is not None:
        facts[f"{100 * run.target:g}% found"] = after(run.read_for_target)
    if stop := run.advised:
        recall = stop.found / max(run.positives, 1)
        facts["Advice to stop"] = f"{after(stop.read)}, with {stop.found:,} found ({recall:.1%})"
    console = plain_console()
    console.print(_tabulate(run))
    console.print()
    print_facts(facts.items())
    console.print(f"\nAdvice: {(run.advised or latest).reason}")


def _tabulate(run: Screening) -> Table:
    table = plain_table(right=["Read", "Of the pool", "Found", "Recall"])
    table.add_column("Recall curve")
    step = max(LABELS_PER_ASK, round(run.read / STEPS / LABELS_PER_ASK) * LABELS_PER_ASK)
    for read in [*range(step, run.read, step), run.read]:
        recall = run.found[read] / max(run.positives, 1)
        shares = f"{read / run.rows:.0%}", f"{run.found[read]:,}", f"{recall:.1%}"
        table.add_row(f"{read:,}", *shares, "#" * int(BAR_WIDTH * recall))
    return table


def draw(run: Screening, title: str, path: Path) -> None:
    with plotted(path, title, legend_at="lower right") as axes:
        axes.plot(np.array(run.found) / max(run.positives, 1), label="likeliest first")
        axes.plot([0, run.rows], [0, 1], color="grey", linewidth=1, label="in random order")
        axes.axhline(run.target, color="grey", linestyle=":", label="the target")
        if run.advised:
            axes.axvline(run.advised.read, color="black", linestyle="--", label="advice to stop")
        axes.set(xlabel="Rows read", ylabel="Recall", xlim=(0, run.rows), ylim=(0, 1.02))
