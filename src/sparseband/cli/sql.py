"""`sparseband sql`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from sparseband.cli.predict import ConfidenceOption, PositiveOption, ThresholdOption


def sql(
    model: Annotated[Path, Argument(help="A model file.")],
    table: Annotated[str, Option(help="The table or view to score, as the database spells it.")],
    dialect: Annotated[Literal["postgresql", "sqlite"], Option()] = "postgresql",
    schema: Annotated[str | None, Option(help="The table's schema.")] = None,
    threshold: ThresholdOption = None,
    positive: PositiveOption = None,
    min_confidence: ConfidenceOption = None,
    max_novelty: Annotated[
        float | None, Option(help="1 lifts a pinned cut-off on novelty, which SQL cannot apply.")
    ] = None,
    ignore_guesses: Annotated[
        bool, Option("--ignore-guesses", help="Score each row as if it had no guess.")
    ] = False,
) -> None:
    """Print a model as one SQL query, which scores the rows of a table."""
    from sparseband.model.files import load_model

    query = load_model(model).to_sql(
        table,
        dialect,
        schema=schema,
        threshold=threshold,
        positive=positive,
        min_confidence=min_confidence,
        max_novelty=max_novelty,
        ignore_guesses=ignore_guesses,
    )
    sys.stdout.buffer.write(query.encode())  # UTF-8, whatever the terminal's encoding
