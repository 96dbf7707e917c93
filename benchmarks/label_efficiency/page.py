"""Fill the page's template with tables, and with the cases that sparseband does not win."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from string import Template

import numpy as np

from benchmarks.label_efficiency.planted_runs import NOISE_LIMIT, TARGET
from benchmarks.label_efficiency.results import (
    EPSILONS,
    Run,
    by_learner,
    cases,
    labels_to,
    value_at,
)

Rows = Mapping[str, Mapping[str, np.ndarray]]  # by case, then by learner: a figure for each seed


def write(results: Mapping[str, list[Run]]) -> str:
    def rows(section: str, figure: Callable[[list[Run]], np.ndarray], title: str = "{}") -> Rows:
        runs = results[section]
        return {
            title.format(name): {
                who: figure(group) for who, group in by_learner(runs, name).items()
            }
            for name in cases(runs)
        }

    def f1_rows(count: int) -> Rows:
        def f1(group: list[Run]) -> np.ndarray:
            return value_at(group, count, 0)

        return {**rows("real", f1), **rows("embeddings", f1, "{}, embeddings")}

    clean = by_learner(results["clean"], "clean")
    epsilons = {
        f"ε = {100 * e:g}%": {who: labels_to(group, e) for who, group in clean.items()}
        for e in EPSILONS
    }
    dimensions = rows("dimensions", lambda group: labels_to(group, TARGET), "d = {}")
    noise = rows("noise", lambda group: 100 * value_at(group, np.inf, 0.5))
    f1_100, f1_300 = f1_rows(100), f1_rows(300)
    losses = [
        *_losses({**epsilons, **dimensions}, "labels", ",.0f", np.argmin, 0),
        *_losses(noise, "% error", ".2f", np.argmin, 0.05),
        *_losses(f1_100, "F1 at 100 labels", ".3f", np.argmax, 0.005),
        *_losses(f1_300, "F1 at 300 labels", ".3f", np.argmax, 0.005),
    ]
    return Template(Path(__file__).with_name("page.md").read_text("utf-8")).substitute(
        seeds=len({run.seed for run in results["clean"]}),
        noise_limit=f"{NOISE_LIMIT:,}",
        epsilons=_table(epsilons, ",.0f"),
        dimensions=_table(dimensions, ",.0f"),
        noise=_table(noise, ".2f"),
        f1_100=_table(f1_100, ".3f"),
        f1_300=_table(f1_300, ".3f"),
        losses=_markdown(["Case", "Measure", "`adaptive`", "Best", "By"], losses),
    )


def _table(rows: Rows, style: str) -> str:
    learners = list(dict.fromkeys(who for row in rows.values() for who in row))
    lines = [
        [name, *(_cell(row[who], style) if who in row else "" for who in learners)]
        for name, row in rows.items()
    ]
    return _markdown(["", *map(_name, learners)], lines)


def _cell(values: np.ndarray, style: str) -> str:
    if np.isinf(median := np.median(values)):
        return "not reached"
    most = "not reached" if np.isinf(values.max()) else f"{values.max():{style}}"
    return f"{median:{style}} ({values.min():{style}}–{most})"


def _losses(
    rows: Rows, measure: str, style: str, best_of: Callable[[Sequence[float]], int], slack: float
) -> Iterator[list[str]]:
    for name, row in rows.items():
        medians = {who: float(np.median(values)) for who, values in row.items()}
        best = list(medians)[best_of(list(medians.values()))]
        if abs(medians[best] - medians["adaptive"]) > slack:
            figures = (f"{medians[who]:{style}}" for who in ("adaptive", best))
            yield [name, measure, *(f.replace("inf", "not reached") for f in figures), _name(best)]


def _name(learner: str) -> str:
    return learner if " " in learner else f"`{learner}`"


def _markdown(heading: list[str], lines: list[list[str]]) -> str:
    rows = [heading, ["---"] * len(heading), *lines]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
