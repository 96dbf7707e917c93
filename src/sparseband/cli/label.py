"""`sparseband label`."""

import csv
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option, echo

from sparseband.cli.options import with_read_options
from sparseband.cli.serve import DatabaseOption, PortOption, begin_loading
from sparseband.learner.strategies import DEFAULT_RECALL, Goal
from sparseband.tables.names import NameIndex

if TYPE_CHECKING:
    from sparseband.service.context import Context
    from sparseband.tables.schema import ReadOptions


@with_read_options
def label(
    files: Annotated[
        list[Path],
        Argument(
            exists=True,
            help="A table, or a folder of pictures or documents. Several make one pool.",
        ),
    ],
    classes: Annotated[
        str | None,
        Option(help="Names with commas between. Of two, the negative one first: ham,spam."),
    ] = None,
    tags: Annotated[
        str | None, Option(help="In place of --classes, where a row may have several or none.")
    ] = None,
    goal: Annotated[
        Goal | None,
        Option(help="`find` looks for every row of the second class.", show_default="classify"),
    ] = None,
    recall: Annotated[
        float | None,
        Option(help="The share of those rows to find.", show_default=str(DEFAULT_RECALL)),
    ] = None,
    describe: Annotated[
        list[str] | None,
        Option(help="What a class or tag means, as NAME=TEXT. Repeat it for others."),
    ] = None,
    instructions: Annotated[str | None, Option(help="Shown to labelers.")] = None,
    labels_column: Annotated[
        str | None, Option(help="Start from the labels in this column.")
    ] = None,
    guesses: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="Learn from the guesses in this column. Repeat it for others."
        ),
    ] = None,
    labels_session: Annotated[
        str | None, Option(help="Start from an earlier session's labels, matched by content.")
    ] = None,
    session: Annotated[
        str | None, Option(help="Go on in this session, however much the file has changed.")
    ] = None,
    ids: Annotated[
        Literal["new", "edit"] | None,
        Option(help="For known ids on other content: `new` goes by content, `edit` by the ids."),
    ] = None,
    embeddings: Annotated[
        bool, Option("--embeddings", help="Add sentence embeddings of the texts.")
    ] = False,
    pixels: Annotated[
        bool, Option("--pixels", help="Learn from pictures' coarse pixels, without PyTorch.")
    ] = False,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    port: PortOption = None,
    database: DatabaseOption = None,
    *,
    read_options: "ReadOptions",
) -> None:
    """Import a file or a folder and open the labeling page. Run it again to resume."""
    if (classes is None) == (tags is None):
        raise BadParameter("give either --classes, of which a row has one, or --tags.")
    names = (
        _parse_names(classes, "--classes", 2) if classes else _parse_names(tags or "", "--tags", 1)
    )
    descriptions = _parse_descriptions(describe or [], names)
    config = begin_loading(port=port, database=database, worker=True, log_level="warning")

    import threading
    import webbrowser

    from sparseband.service import server
    from sparseband.service.pools.records import show_pool
    from sparseband.service.pools.uploads import ImportOptions
    from sparseband.service.quickstart import sessions
    from sparseband.service.quickstart.local_file import LocalFile, copy_of
    from sparseband.service.sessions.management import show_session
    from sparseband.tables.folders.bundles import opened_files

    options = ImportOptions(
        **read_options.model_dump(), embeddings=embeddings, pixels=pixels, start_early=True
    )
    settings = {
        "goal": goal or (None if recall is None else "find"),
        "recall": recall,
        "tags": tags and names,
        "labels_column": labels_column,
        "labels_session": labels_session,
        "guess_columns": guesses or None,
    }

    def prepare(context: "Context", url: str) -> None:
        from rich.progress import Progress

        with Progress(transient=True) as progress, ExitStack() as opened:
            name, path = opened.enter_context(copy_of(opened.enter_context(opened_files(files))))
            task = progress.add_task("Importing", total=1)
            source = LocalFile(
                context,
                name,
                path,
                options,
                ids or "auto",
                lambda done: progress.update(task, completed=done),
            )
            session_id, notes = sessions.open_session(
                source, None if tags else names, session, **settings
            )
        sessions.explain(context, session_id, descriptions, instructions)
        notes += sessions.take_guesses(context, session_id, guesses or [])
        info = show_session(context, session_id)
        pool = show_pool(context, info.pool_id)
        echo(f"{pool.rows:,} rows, {info.labeled:,} labeled.")
        if pool.waiting:
            notes.append(f"{pool.waiting:,} more pictures join in as they are encoded.")
        if not tags and len(info.classes) == 2 and NameIndex(names[:1]).get(info.classes[1]):
            notes.append(f"The session keeps its order, in which {info.classes[1]!r} is positive.")
        for note in notes:
            echo(f"Note: {note}")
        page = f"{url}/#/sessions/{session_id}"
        echo(f"Label at {page}\nPress Ctrl+C to stop. Labels are kept in {context.database.name}")
        if browser:  # a terminal's browser would not return
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()

    server.serve(config, prepare)


def _parse_names(text: str, option: str, fewest: int) -> list[str]:
    [cells] = csv.reader([text.replace("\n", ",")], skipinitialspace=True)
    names = [cell.strip() for cell in cells]
    if len(names) < fewest or not all(names) or len(set(names)) < len(names):
        least = "two or more " * (fewest > 1)
        raise BadParameter(f"give {least}different names, such as ham,spam.", param_hint=option)
    return names


def _parse_descriptions(options: list[str], classes: list[str]) -> dict[str, str]:
    descriptions = {}
    for option in options:
        name, _, text = option.partition("=")
        if not text or not (known := NameIndex(classes).get(name)):
            message = f"write NAME=TEXT, where NAME is a class or tag, not {option!r}."
            raise BadParameter(message, param_hint="--describe")
        descriptions[known] = text.strip()
    return descriptions
