"""The page's figures. A line is the median over seeds, and its shade spans all of them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from benchmarks.label_efficiency.results import (
    EPSILONS,
    MARGIN,
    MARGIN_OURS,
    PEER_RANDOM,
    Run,
    by_learner,
    cases,
    labels_to,
    value_at,
)

COLOURS = {
    "adaptive": "#0072b2",
    "zhang2018": "#009e73",
    "svm": "#cc79a7",
    "random": "#56b4e9",
    MARGIN: "#d55e00",
    MARGIN_OURS: "#e69f00",
    PEER_RANDOM: "#777777",
}
PERCENT = FuncFormatter(lambda value, _: f"{100 * value:g}%")
COUNT = FuncFormatter(lambda value, _: f"{value:,.0f}")


def error_curves(runs: Sequence[Run]) -> Figure:
    names = cases(runs)
    figure, panels = _figure(len(names), columns=2)
    for axes, name in zip(panels, names, strict=True):
        for learner, group in by_learner(runs, name).items():
            # Fit by fit. Runs stop once they are good enough, so a line ends with its shortest run.
            fits = np.array(list(zip(*(run.curve for run in group), strict=False)))
            _draw(axes, learner, np.median(fits[..., 0], axis=1), list(fits[..., 1]))
        axes.axhline(0.01, color="black", linewidth=0.6)
        axes.set(xscale="log", yscale="log", xlim=(30, 6000), ylim=(0.0008, 0.55))
        axes.set(xlabel="Labels", ylabel="Error", title=name if len(names) > 1 else "")
        _ticks(axes, COUNT, PERCENT)
    return _with_legend(figure)


def scaling(clean: Sequence[Run], dimensions: Sequence[Run]) -> Figure:
    figure, (left, right) = _figure(2, columns=2)
    names = cases(dimensions)
    for learner in by_learner(dimensions, names[0]):
        needed = [labels_to(by_learner(dimensions, name)[learner], 0.01) for name in names]
        _draw(left, learner, [int(name) for name in names], needed, marker="o")
    left.set(xscale="log", yscale="log", xlabel="Dimension d", ylabel="Labels to 1% error")
    _ticks(left, COUNT, COUNT)
    for learner, group in by_learner(clean, "clean").items():
        _draw(right, learner, EPSILONS, [labels_to(group, e) for e in EPSILONS], marker="o")
    right.set(xscale="log", yscale="log", xlabel="Target error ε", ylabel="Labels to ε, d = 1,000")
    right.invert_xaxis()
    _ticks(right, PERCENT, COUNT)
    return _with_legend(figure)


def f1_curves(runs: Sequence[Run]) -> Figure:
    names = cases(runs)
    figure, panels = _figure(len(names), columns=2 if len(names) <= 4 else 3)
    counts = range(30, 301, 10)
    for axes, name in zip(panels, names, strict=True):
        for learner, group in by_learner(runs, name).items():
            _draw(axes, learner, counts, [value_at(group, count, 0) for count in counts])
        lowest = min(line.get_ydata()[2] for line in axes.lines)  # leave the first swings out
        axes.set_ylim(bottom=max(lowest - 0.03, 0), top=min(axes.get_ylim()[1], 1.005))
        axes.set(title=name, xlabel="Labels", ylabel="F1")
    return _with_legend(figure)


def _figure(count: int, columns: int) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(9, 4.4 if rows == 1 else 0.8 + 2.7 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _draw(
    axes: Axes, learner: str, x: Sequence[float], values: list[np.ndarray], marker: str = ""
) -> None:
    """Peers are dashed. A point that most runs never reached is left out."""
    table = np.array(values)
    colour, dashes = (
        COLOURS[learner],
        "--" if learner in (MARGIN, MARGIN_OURS, PEER_RANDOM) else "-",
    )
    label = f"scikit-activeml {learner}" if dashes == "--" else learner
    marker = marker or ("o" if learner == "zhang2018" else "")
    axes.plot(x, np.median(table, axis=1), dashes, color=colour, label=label, marker=marker, ms=4)
    axes.fill_between(x, table.min(axis=1), table.max(axis=1), color=colour, alpha=0.12, lw=0)


def _ticks(axes: Axes, *formats: FuncFormatter) -> None:
    for axis, formatter in zip((axes.xaxis, axes.yaxis), formats, strict=True):
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter(formatter)
        axis.set_minor_formatter(NullFormatter())


def _with_legend(figure: Figure) -> Figure:
    lines = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    named = {label: line for label, line in lines.items() if not label.startswith("_")}
    figure.legend(named.values(), named, loc="outside lower center", ncols=3, frameon=False)
    return figure
