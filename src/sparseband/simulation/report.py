"""What a simulation prints. Names come from users' files, so none is read as markup."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from sparseband.arrays import Indices, Vector
from sparseband.learner.decision import classify
from sparseband.model.classifier import Model
from sparseband.model.weights import Weight
from sparseband.simulation.problem import Problem
from sparseband.tables.names import listed
from sparseband.wire.models import ModelInfo

SHOWN_PLANTED = 30
SHOWN_SIGNS, SHOWN_A_CLASS = 15, 5
# Words say most to a reader, though a topic, which stands for many, often weighs more.
SHOWN_BY_SECTION = {"Columns": 15, "Words": 12, "Pieces of text": 6, "Topics": 2, "Embedding": 2}
_SECTIONS = {
    "word": "Words",
    "characters": "Pieces of text",
    "topic": "Topics",
    "embedding": "Embedding",
}


def plain_console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def print_facts(facts: Iterable[tuple[str, str]]) -> None:
    for name, fact in facts:
        plain_console().print(f"{name:16} {printable(fact)}")


def plain_table(*left: str, right: Iterable[str] = ()) -> Table:
    """With columns that are set to the left, and then columns of figures."""
    figures = (Column(heading, justify="right") for heading in right)
    return Table(*left, *figures, box=box.SIMPLE_HEAD, show_edge=False)


@contextmanager
def plotted(path: Path, title: str, legend_at: Any = "best") -> Iterator[Any]:
    """Axes whose height is a share, saved with a legend."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(7, 4.5), dpi=150, layout="constrained")
    yield (axes := figure.subplots())
    axes.set_title(printable(title), parse_math=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc=legend_at)
    figure.savefig(path)
    plain_console().print(f"Saved the plot as {path}.")


def print_report(problem: Problem, model: Model, info: ModelInfo, spent: int) -> None:
    console, weights = plain_console(), model.weights
    called, many = classify(model.score_batch(problem.held_out)), len(problem.classes) > 2
    quality = problem.quality(called)
    size = f"{info.size:,} {'weights' if info.kernel == 'linear' else 'support vectors'}"
    naive = 1 - np.bincount(problem.truth).max() / len(problem.truth)
    heading, subject = (
        ("Mean of classes", "") if many else ("Positive class", f"{problem.classes[1]}: ")
    )
    facts = {
        "Labels spent": f"{spent:,}",
        "Held-out error": f"{quality.error:.2%} of {len(problem.truth):,} rows "
        f"(always giving the {'commonest' if many else 'commoner'} class: {naive:.2%})",
        heading: f"{subject}precision {quality.precision:.3f}, "
        f"recall {quality.recall:.3f}, F1 {quality.f1:.3f}",
        "Model": size + (f", guide: {info.guide}" if info.guide else ""),
    }
    if info.unseen_classes:
        facts["Not yet seen"] = listed(info.unseen_classes)
    if problem.planted is not None and weights:
        found = np.count_nonzero(problem.planted[list({weight.index for weight in weights})])
        facts["Planted weights"] = f"found {found} of {np.count_nonzero(problem.planted)}"
    signs = _signs(model)
    for name in () if many else problem.classes[::-1]:
        if signs[name] and problem.planted is None:
            facts[f"Signs of {printable(name)}"] = ", ".join(signs[name][:SHOWN_SIGNS])
    print_facts([*facts.items(), *(("Note", note) for note in info.notes)])
    console.print()
    if many:
        console.print(_each_class(problem, called, signs))
    elif weights and problem.planted is not None and not info.plain:
        console.print(_beside_planted(weights, problem.planted))
    elif weights:
        console.print("The most important first: a weight counts more if its feature varies more.")
        console.print(_by_class(weights, problem.classes))


def _signs(model: Model) -> dict[str, list[str]]:
    """For each class, the words, values and ranges that speak for it most."""
    signs: dict[str, list[str]] = defaultdict(list)
    for effect in model.effects:
        sides = [(effect.label, 1)] + [(model.classes_[0], -1)] * (len(model.classes_) == 2)
        for name, side in sides:
            levels = [level for level in effect.levels if side * level.effect > 0]
            if effect.kind == "words":
                signs[name] += [level.name for level in levels]
            elif levels:
                best = max(levels, key=lambda level: abs(level.effect) * level.share**0.5)
                signs[name].append(f"{effect.column} = {best.name}")
    return signs


def _each_class(problem: Problem, called: Indices, signs: Mapping[str, list[str]]) -> Table:
    table = plain_table("Class", right=["Rows", "Precision", "Recall", "F1"])
    table.add_column("Signs", overflow="fold")
    sizes = np.bincount(problem.truth, minlength=len(problem.classes))
    for name, size, figures in zip(problem.classes, sizes, problem.by_class(called), strict=True):
        shown = signs.get(name, [])
        measured = (f"{figure:.3f}" if size else "" for figure in figures)
        table.add_row(
            printable(name), f"{size:,}", *measured, printable(", ".join(shown[:SHOWN_A_CLASS]))
        )
    return table


def _by_class(weights: Sequence[Weight], classes: Sequence[str]) -> Table:
    """The most important weights of each kind, side by side for the two classes."""
    table = plain_table()
    for name in reversed(classes):
        table.add_column(f"Toward {printable(name)}", overflow="fold")
        table.add_column("Weight", justify="right")
    for title, shown in SHOWN_BY_SECTION.items():
        if members := [weight for weight in weights if _section(weight) == title]:
            table.add_row(f"{title} ({len(members):,})", style="bold")
            sides = (
                [(printable(w.name), f"{w.value:+.3g}") for w in members if w.value * sign > 0]
                for sign in (1, -1)
            )
            for positive, negative in islice(zip_longest(*sides, fillvalue=("", "")), shown):
                table.add_row(*positive, *negative)
            table.add_section()
    return table


def _section(weight: Weight) -> str:
    if weight.kind == "word" and not any(map(str.isalpha, weight.name)):
        return _SECTIONS["characters"]
    return _SECTIONS.get(weight.kind, "Columns")


def _beside_planted(weights: Sequence[Weight], planted: Vector) -> Table:
    table = plain_table("Feature", right=["Learned, at unit length", "Planted"])
    length = float(np.linalg.norm([weight.value for weight in weights]))
    for weight in weights[:SHOWN_PLANTED]:
        true = planted[weight.index]
        table.add_row(weight.name, f"{weight.value / length:+.3f}", f"{true:+.3f}" if true else "0")
    if len(weights) > table.row_count:
        table.add_row(f"and {len(weights) - table.row_count:,} more")
    return table
