"""A model as one SQL query, which puts its predictions beside each row of a table."""

from collections.abc import Callable, Sequence

from sparseband.errors import InputError
from sparseband.features.featurizer import Featurizer
from sparseband.learner.decision import Decision, scorers_of
from sparseband.model.sql.classes import Outputs
from sparseband.model.sql.decisions import scores_of
from sparseband.model.sql.dialects import DIALECTS, quoted
from sparseband.model.sql.steps import Steps
from sparseband.tables.names import listed


def write_query(
    featurizer: Featurizer,
    decision: Decision,
    last_step: Callable[[Steps, str], Outputs],
    guess_columns: Sequence[str],
    dialect: str,
    table: str,
    schema: str | None,
) -> str:
    """`last_step` takes the step of the scores. A refusal names the way out."""
    if dialect not in DIALECTS:
        raise InputError(f"There is no dialect {dialect!r}. There are {listed(DIALECTS)}.")
    if guess_columns:
        raise InputError(
            f"This model weighs the guesses in {listed(guess_columns)}, which SQL cannot read as "
            "it does. Ask for the query with `ignore_guesses`: it gives the classes of rows that "
            "have no guess."
        )
    source = ".".join(map(quoted, [table] if schema is None else [schema, table]))
    steps, scorers = Steps(DIALECTS[dialect]), scorers_of(decision)
    scores = scores_of(steps, featurizer, scorers)
    ranked, outputs = last_step(steps, scores)
    columns = ", ".join(f"o{n}" for n in range(len(outputs)))
    last = steps.add("outputs", columns, f"SELECT {', '.join(outputs.values())} FROM {ranked}")
    query = steps.dialect.beside(source, str(steps), last, list(outputs))
    return f"-- A sparseband model, for {steps.dialect.name}.\n{query}\n"
