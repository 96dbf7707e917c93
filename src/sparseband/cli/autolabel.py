"""`sparseband autolabel`."""

import importlib
import importlib.util
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Exit, Option, echo

from sparseband.errors import InputError

if TYPE_CHECKING:
    from sparseband.autolabel import Autolabeler


def autolabel(
    session: Annotated[str, Argument(help="A session's id, or the address of its page.")],
    function: Annotated[
        str, Argument(help="FILE.py:NAME or MODULE:NAME. It maps a list of items to their labels.")
    ],
    budget: Annotated[
        int | None, Option(min=1, help="The most answers, abstentions and earlier runs included.")
    ] = None,
    until_advised: Annotated[
        bool, Option("--until-advised", help="End when the advice is to stop.")
    ] = False,
    batch: Annotated[int, Option(min=1, max=1000, help="The most items in one call.")] = 1,
    concurrency: Annotated[int, Option(min=1, max=64, help="Calls at the same time.")] = 4,
    retries: Annotated[int, Option(min=0, help="How often to repeat a call that fails.")] = 3,
    annotator: Annotated[
        str | None, Option(help="Who signs the labels.", show_default="FILE:NAME")
    ] = None,
    audit: Annotated[bool, Option("--audit", help="Answer the audit's rows instead.")] = False,
    save_model: Annotated[Path | None, Option(help="Write the model to this file.")] = None,
    url: Annotated[str, Option(help="The server.")] = "http://127.0.0.1:8765",
    token: Annotated[str | None, Option(envvar="SPARSEBAND_TOKEN")] = None,
) -> None:
    """Let a Python function label a session. Run it again to resume."""
    from sparseband.autolabel import Autolabeler, Terms
    from sparseband.client.client import Client

    oracle, name = _load_function(function)
    page, _, session_id = session.rpartition("/#/sessions/")
    with Client(page or url, token=token) as client:
        target = client.session(session_id.partition("/")[0])
        annotator = client.identity(program=annotator or name).name or name
        terms = Terms(annotator, budget, batch, concurrency, retries, audit, until_advised)
        _run(Autolabeler(target, oracle, terms, partial(echo, err=True)), budget)
        if save_model:
            target.save_model(save_model)
            echo(f"Saved a model of size {target.model(wait=0).size:,} as {save_model}.")


def _run(labeler: "Autolabeler", budget: int | None) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    def interrupt(*_: object) -> None:
        echo(
            "Stopping, once the calls under way are stored. Interrupt again to drop them.", err=True
        )
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise Exit(130)

    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, interrupt)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    try:
        with Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as progress:
            bar = progress.add_task("Labeling", total=budget, completed=labeler.answers)
            reason = labeler.run(lambda: progress.update(bar, completed=labeler.answers))
        echo(reason)
    finally:
        echo(
            f"Labels: {labeler.labels:,}. Abstentions: {labeler.abstentions:,}. "
            f"Answers from earlier runs: {labeler.earlier:,}."
        )


def _load_function(reference: str) -> tuple[Callable[..., Any], str]:
    """The function, and a name for it that is the same from any folder."""
    where, _, name = reference.rpartition(":")
    if not where or not name.isidentifier():
        raise InputError(f"Name the function as FILE.py:NAME or MODULE:NAME, not as {reference!r}.")
    path = Path(where)
    is_file = path.suffix == ".py"
    if is_file and not path.is_file():
        raise InputError(f"There is no file {where!r}.")
    sys.path.insert(0, str(path.resolve().parent if is_file else Path.cwd()))  # as python does
    try:
        if is_file:  # under a name of ours, since its own may be that of a loaded module
            spec = importlib.util.spec_from_file_location("sparseband_oracle", path)
            assert spec is not None
            assert spec.loader is not None
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(where)
    except Exception as error:
        raise InputError(f"{where} cannot be imported. {type(error).__name__}: {error}") from error
    if not callable(function := getattr(module, name, None)):
        raise InputError(f"{where} has no function {name!r}.")
    return cast(Callable[..., Any], function), f"{path.stem if is_file else where}:{name}"
