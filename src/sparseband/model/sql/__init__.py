"""A model as one SQL query, which puts its predictions beside each row of a table."""

from collections.abc import Callable, Sequence
from typing import Any

from sparseband.errors import InputError
from sparseband.features.featurizer import Featurizer
from sparseband.learner.calibration import Calibration
from sparseband.learner.decision import Decision, scorers_of
from sparseband.model.decision_rule import NO_PROBABILITIES, Rule
from sparseband.model.sql.classes import judged
from sparseband.model.sql.decisions import scores_of
from sparseband.model.sql.dialects import DIALECTS, quoted
from sparseband.model.sql.steps import Steps
from sparseband.tables.names import listed


def write_query(
    featurizer: Featurizer,
    decision: Decision,
    classes: Sequence[str],
    calibration: Calibration | None,
    rule: Rule,
    guess_columns: Sequence[str],
    **place: Any,
) -> str:
    """Raises InputError, with the way out, for a model whose classes SQL could not give."""
    if calibration is None and rule != Rule():
        raise InputError(NO_PROBABILITIES)
    if rule.max_novelty not in (None, 1):
        raise InputError(
            "SQL cannot compute novelty, so it cannot apply the cut-off `max_novelty`. Ask for the "
            "query with `max_novelty` at 1: it then gives a class to novel rows too."
        )

    def classified(steps: Steps, scores: str) -> tuple[str, dict[str, str]]:
        return judged(steps, scores, scorers_of(decision).keys(), classes, calibration, rule)

    return write_steps(featurizer, decision, classified, guess_columns, **place)


def write_steps(
    featurizer: Featurizer,
    decision: Decision,
    last_step: Callable[[Steps, str], tuple[str, dict[str, str]]],
    guess_columns: Sequence[str],
    *,
    dialect: str,
    table: str,
    schema: str | None,
) -> str:
    """`last_step` takes the step of the scores, and gives one with aggregates by output column."""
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
