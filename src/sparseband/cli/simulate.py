"""`sparseband simulate`."""

import signal
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from sparseband.cli.options import with_read_options
from sparseband.errors import InputError
from sparseband.learner.strategies import DEFAULT_RECALL, Goal, StrategyName
from sparseband.learner.strategies.svm import KernelName

if TYPE_CHECKING:
    from sparseband.tables.schema import ReadOptions

BUDGET = 300
PLOT_FORMATS = (".png", ".svg", ".pdf")


def _planted(help: str, default: object, **limits: Any) -> Any:
    return Option(help=help, show_default=str(default), rich_help_panel="Without a file", **limits)


def _finding(help: str, **option: Any) -> Any:
    return Option(help=help, rich_help_panel="Finding positives", **option)


def _comparing(*names: str, **option: Any) -> Any:
    return Option(*names, rich_help_panel="Comparing strategies", **option)


@with_read_options
def simulate(
    file: Annotated[Path | None, Argument(help="Rows with their true classes.")] = None,
    truth: Annotated[str | None, Option(help="The column of classes. Never uploaded.")] = None,
    positive: Annotated[
        str | None,
        Option(
            help="Learn this class against the rest.",
            show_default="of two: 1, true, yes or the rarer",
        ),
    ] = None,
    embeddings: Annotated[
        bool, Option("--embeddings", help="Add sentence embeddings of the texts.")
    ] = False,
    budget: Annotated[
        int | None, Option(min=1, help="The most labels.", show_default="300; zhang2018: its plan")
    ] = None,
    until_advised: Annotated[
        bool, Option("--until-advised", help="End when the advice is to stop.")
    ] = False,
    strategy: Annotated[StrategyName | None, Option(show_default="adaptive")] = None,
    kernel: Annotated[KernelName | None, Option(help="Implies --strategy svm.")] = None,
    sparsity: Annotated[
        str, Option(metavar="N|auto", help="The most weights in the model.")
    ] = "auto",
    plain: Annotated[
        bool, Option("--plain", help="Serve a scorecard of words and values.")
    ] = False,
    epsilon: Annotated[
        float | None, Option(help="The error to aim for.", show_default="none; 0.01 for zhang2018")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    save_model: Annotated[Path | None, Option(help="Write the model to this file.")] = None,
    url: Annotated[str | None, Option(help="Use this server, not a temporary one.")] = None,
    token: Annotated[str | None, Option(envvar="SPARSEBAND_TOKEN", help="An admin's.")] = None,
    pool: Annotated[
        Literal["gaussian", "uniform", "laplace"] | None,
        _planted("The rows' distribution.", "gaussian"),
    ] = None,
    rows: Annotated[int | None, _planted("The pool's size.", 20_000, min=2)] = None,
    dimension: Annotated[int | None, _planted("The number of features.", 1000, min=2)] = None,
    planted: Annotated[
        int | None, _planted("How many true weights.", "--sparsity, or 10", min=1)
    ] = None,
    noise: Annotated[
        Literal["bounded", "instance", "adversarial"] | None, _planted("Wrong labels.", "none")
    ] = None,
    noise_rate: Annotated[float | None, _planted("Their share.", "0.1 with --noise")] = None,
    goal: Annotated[Goal, _finding("`find` shows the recall curve of a file.")] = "classify",
    recall: Annotated[
        float | None, _finding("The share to find.", show_default=str(DEFAULT_RECALL))
    ] = None,
    description: Annotated[str | None, _finding("What the positives are about.")] = None,
    compare: Annotated[
        bool, _comparing("--compare", help="Plot error against labels for each strategy.")
    ] = False,
    runs: Annotated[int, _comparing(min=1, help="Sessions for each strategy.")] = 3,
    plot: Annotated[
        Path | None,
        Option(
            help="A .png, .svg or .pdf, of --compare or --goal find.", show_default="comparison.png"
        ),
    ] = None,
    *,
    read_options: "ReadOptions",
) -> None:
    """Let an oracle that knows the truth label a session, and measure the model on other rows.

    Without a file, the truth is a planted sparse halfspace.
    """
    from sparseband.simulation import runner
    from sparseband.simulation.labeled_file import file_problem
    from sparseband.simulation.problem import Planting, planted_problem
    from sparseband.wire.common import without_nones

    shape = {"pool": pool, "rows": rows, "dimension": dimension, "planted": planted}
    planting = without_nones(shape | {"noise": noise, "noise_rate": noise_rate})
    _check_source(
        file,
        without_nones({"truth": truth, "positive": positive, "embeddings": embeddings or None}),
        planting,
    )
    finds = goal == "find"
    for_finding = {"recall": recall is not None, "description": description is not None}
    _check_goal(finds, file, for_finding, {"compare": compare, "save-model": bool(save_model)})
    plot = plot or Path("comparison.png") if compare else plot if finds else None
    _check_outputs(save_model, plot, compare and bool(save_model or until_advised))
    most_weights = _parse_sparsity(sparsity)
    if file is None:
        planting.setdefault("planted", most_weights or min(10, dimension or 10))
        if strategy == "zhang2018":
            most_weights = most_weights or planting["planted"]
    unlimited = (strategy == "zhang2018" or until_advised or finds) and not compare
    settings = without_nones({"strategy": strategy or (kernel and "svm"), "kernel": kernel}) | {
        "sparsity": most_weights or "auto",
        "budget": budget or (None if unlimited else BUDGET),
        "epsilon": epsilon,
        "plain": plain,
        "seed": seed,
    }

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so our server is stopped too
    server = runner.Server(url, token if url else None)
    with tempfile.TemporaryDirectory(prefix="sparseband-") as folder:
        if file and truth:
            problem = file_problem(
                file, truth, positive, read_options, seed, Path(folder), not finds
            )
            problem.upload_options["embeddings"] = embeddings
        else:
            problem = planted_problem(Planting(**planting), seed, Path(folder))
        if finds:
            described = {problem.classes[1]: description} if description else {}
            settings |= {"goal": goal, "recall": recall, "descriptions": described}
            runner.find(problem, server, settings, until_advised, plot)
        elif compare and plot:
            runner.compare(problem, server, settings, runs, plot)
        else:
            runner.simulate(problem, server, settings, until_advised, save_model)


def _parse_sparsity(text: str) -> int | None:
    if text != "auto" and not (text.isdecimal() and int(text)):
        raise InputError(f"--sparsity takes a number above zero or `auto`, not {text!r}.")
    return None if text == "auto" else int(text)


def _check_source(file: Path | None, for_file: dict[str, Any], planting: dict[str, Any]) -> None:
    if file and not for_file.get("truth"):
        raise InputError("Name the column that holds the true classes, as in --truth label.")
    if misplaced := next(iter(planting if file else for_file), None):
        need = "is for planted pools, and cannot go with a file" if file else "needs a file"
        raise InputError(f"--{misplaced.replace('_', '-')} {need}.")


def _check_goal(
    finds: bool, file: Path | None, for_finding: dict[str, bool], for_classifying: dict[str, bool]
) -> None:
    if finds and not file:
        raise InputError("--goal find needs a labeled file.")
    for name, given in (for_classifying if finds else for_finding).items():
        if given:
            raise InputError(f"--{name} {'cannot go with' if finds else 'needs'} --goal find.")


def _check_outputs(save_model: Path | None, plot: Path | None, clashes_with_compare: bool) -> None:
    """Before any work is done, so that none is lost."""
    if clashes_with_compare:
        raise InputError("--compare runs many sessions: drop --save-model and --until-advised.")
    if plot and find_spec("matplotlib") is None:
        raise InputError("A plot needs matplotlib: pip install 'sparseband[plot]'.")
    if plot and plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"--plot must end in one of {', '.join(PLOT_FORMATS)}.")
    if (path := plot or save_model) and (path.is_dir() or not path.parent.is_dir()):
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
