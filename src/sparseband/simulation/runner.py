"""A simulation from start to end: the server, the upload, the progress bar and the results."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from sparseband.client.client import Client
from sparseband.errors import InputError, SparsebandError
from sparseband.local import local_server
from sparseband.simulation import comparison, screening
from sparseband.simulation.problem import Problem
from sparseband.simulation.report import plain_console, print_report, printable
from sparseband.simulation.trial import Trial
from sparseband.tables.names import listed
from sparseband.wire.pools import Pool


@dataclass(frozen=True)
class Server:
    url: str | None  # None starts a temporary one
    token: str | None


def simulate(
    problem: Problem,
    server: Server,
    settings: dict[str, Any],
    until_advised: bool,
    save_model: Path | None,
) -> None:
    console = plain_console()
    with _uploaded(problem, server) as (client, pool), _progress() as progress:
        trial = Trial(client, pool.id, problem, settings)
        planned = trial.plan.labels if trial.plan else None
        limits = [settings["budget"], planned, pool.rows - pool.duplicates]
        bar = progress.add_task("Labeling", total=min(filter(None, limits)))
        trial.label(None, partial(progress.advance, bar), until_advised)
        progress.stop()
        model, info = trial.model(), trial.session.info()
        if model is None:
            cause = info.warning or "Raise --budget: they may all be of one class."
            raise SparsebandError(f"The labels gave no model. {cause}")
        print_report(problem, model, trial.session.model(), trial.spent)
        if trial.plan is None:
            advice = trial.session.advice()
            console.print(
                f"\nAdvice: {'stop' if advice.stop else 'keep labeling'}. {advice.reason}"
            )
        if save_model:
            model.save(save_model)
            console.print(f"Saved the model as {save_model}.")
        if server.url:
            console.print(f"The session stays on the server, with the id {info.id}.")


def find(
    problem: Problem,
    server: Server,
    settings: dict[str, Any],
    until_advised: bool,
    plot: Path | None,
) -> None:
    if len(problem.classes) > 2:
        raise InputError(f"Name the class to find with --positive: {listed(problem.classes)}.")
    console = plain_console()
    with _uploaded(problem, server) as (client, pool), _progress() as progress:
        bar = progress.add_task("Reading", total=settings["budget"] or pool.rows - pool.duplicates)
        advance = partial(progress.advance, bar)
        trial, run = screening.screen(client, pool.id, problem, settings, until_advised, advance)
        progress.stop()
        screening.print_screening(run, trial.session.finding(), problem.classes[1])
        if server.url:
            console.print(f"The session stays on the server, with the id {trial.session.id}.")
    if plot:
        screening.draw(run, problem.name, plot)


def compare(
    problem: Problem, server: Server, settings: dict[str, Any], runs: int, plot: Path
) -> None:
    entries = comparison.contenders(settings)
    curves: comparison.Curves = {name: [] for name in entries}
    with _uploaded(problem, server) as (client, pool), _progress() as progress:
        totals = comparison.checkpoints(min(settings["budget"], pool.rows - pool.duplicates))
        bars = {name: progress.add_task(name, total=runs * totals[-1]) for name in entries}
        try:
            for run in range(runs):
                for name, entry in entries.items():
                    seeded = entry | {"seed": settings["seed"] + run}
                    advance = partial(progress.advance, bars[name])
                    curves[name].append(
                        comparison.learning_curve(client, pool.id, problem, seeded, totals, advance)
                    )
        finally:
            client.delete_pool(pool.id)
    plain_console().print(comparison.tabulate(curves, totals))
    comparison.draw(curves, totals, problem.name, plot)


@contextmanager
def _uploaded(problem: Problem, server: Server) -> Iterator[tuple[Client, Pool]]:
    console = plain_console(stderr=True)
    for note in problem.notes:
        console.print(printable(note))
    with ExitStack() as stack:
        with _progress() as progress:
            progress.add_task("Importing", total=None)
            url = server.url or stack.enter_context(local_server()).url
            client = stack.enter_context(Client(url, token=server.token, patience=10))
            name = f"simulation{problem.pool.suffix}"
            pool = client.upload(problem.pool, name=name, **problem.upload_options)
        plain_console().print(
            f"{printable(problem.name)}: a pool of {pool.rows:,} rows, {pool.features:,} features\n"
        )
        yield client, pool


def _progress() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    console = plain_console(stderr=True)
    return Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
