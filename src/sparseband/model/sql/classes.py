"""The last step, from scores to a class or to tags, as the model's `judge_scores` takes it."""

from collections import defaultdict
from collections.abc import Sequence, Set

from sparseband.arrays import Vector
from sparseband.errors import InputError
from sparseband.learner.calibration import Calibration
from sparseband.model.decision_rule import NO_PROBABILITIES, Rule, positive_class
from sparseband.model.sql.dialects import number
from sparseband.model.sql.steps import Steps, exp
from sparseband.wire.common import NONE_OF_THESE

MOST_PROBABILITY_COLUMNS = 30  # each costs a pass over the classes

Outputs = tuple[str, dict[str, str]]  # a step, and the aggregates over it by output column


def tagged(scores: str, tags: Sequence[str], least_scores: Vector) -> Outputs:
    """A column of 1 and 0 for each tag. Tags that have been merged share a name."""
    tests = defaultdict(list)
    for at, least in enumerate(least_scores.tolist()):
        tests[tags[at]].append(f"(class = {at} AND score > {number(least)})")
    return scores, {
        f"sparseband_tag_{tag}": f"max(CASE WHEN {' OR '.join(own)} THEN 1 ELSE 0 END)"
        for tag, own in tests.items()
    }


def judged(
    steps: Steps,
    scores: str,
    scored: Set[int],
    classes: Sequence[str],
    calibration: Calibration | None,
    rule: Rule,
) -> Outputs:
    """Its step has a row for each name of a class."""
    if calibration is None and rule != Rule():
        raise InputError(NO_PROBABILITIES)
    if rule.max_novelty not in (None, 1):
        raise InputError(
            "SQL cannot compute novelty, so it cannot apply the cut-off `max_novelty`. Ask for the "
            "query with `max_novelty` at 1: it then gives a class to novel rows too."
        )
    names = list(dict.fromkeys(classes))
    chances = _chances(steps, scores, scored, classes, calibration or Calibration(1.0))
    best = "p DESC, place" if calibration and len(names) < len(classes) else "standing"
    kept = "place, name, p, shown"
    ranked = steps.add(
        "ranked",
        f"{kept}, pick",
        f"SELECT {kept}, row_number() OVER (ORDER BY {best}) FROM {chances}",
    )
    if rule.threshold is not None:
        positive = names.index(positive_class(classes, rule.positive))
        order = (
            f"CASE WHEN place <> {positive} THEN CASE pick WHEN 1 THEN 1 ELSE 2 END "
            f"WHEN {_reaches(rule.threshold)} THEN 0 ELSE 3 END, p DESC, place"
        )
        query = f"SELECT {kept}, row_number() OVER (ORDER BY {order}) FROM {ranked}"
        ranked = steps.add("ranked", f"{kept}, pick", query)
    sure = f" AND {_reaches(rule.min_confidence)}" if rule.min_confidence else ""
    if rule.routes and NONE_OF_THESE in names:
        sure += f" AND place <> {names.index(NONE_OF_THESE)}"
    outputs = {
        "sparseband_prediction": f"max(CASE WHEN pick = 1{sure} THEN name END)",
        "sparseband_score": "max(shown)",
    }
    if calibration:
        outputs["sparseband_confidence"] = "max(CASE pick WHEN 1 THEN p END)"
    if calibration and len(names) <= MOST_PROBABILITY_COLUMNS:
        for place, name in enumerate(names):
            outputs[f"sparseband_probability_{name}"] = f"max(CASE place WHEN {place} THEN p END)"
    return ranked, outputs


def _reaches(probability: float) -> str:
    """A threshold may be the very probability of some rows, which rounding must not decide."""
    return f"p >= {number(probability * (1 - 1e-10 * (1 - probability)))}"


def _shown(classes: Sequence[str]) -> str:
    """The score that predictions show: signed for two classes, and for more the best one's lead."""
    if len(classes) == 2:
        return "score"
    if list(classes[2:]) != [NONE_OF_THESE]:
        return "score - lead(score) OVER best"
    return " - ".join(
        f"coalesce(max(CASE class WHEN {n} THEN score END) OVER (), min(score) OVER () - 1)"
        for n in (1, 0)
    )


def _chances(
    steps: Steps, scores: str, scored: Set[int], classes: Sequence[str], calibration: Calibration
) -> str:
    """Of two classes, the first scores zero. A class that has no scorer has a fixed probability."""
    two, places = len(classes) == 2, {name: n for n, name in enumerate(dict.fromkeys(classes))}
    unseen = [] if two else [n for n in range(len(classes)) if n not in scored]
    share = calibration.unseen if unseen else 0.0
    table = steps.table(
        "classes",
        "class, place, name, fixed",
        (
            (
                n,
                places[name],
                steps.dialect.text(name),
                share / len(unseen) if n in unseen else -1.0,
            )
            for n, name in enumerate(classes)
        ),
    )
    score = "coalesce(score, 0.0)" if two else "score"
    logit = f"{number(calibration.slope)} * {score}"
    logit += f" + {number(calibration.offset)} * class" * two
    logits = steps.add(
        "logits",
        "place, name, fixed, logit, standing, shown",
        f"SELECT place, name, fixed, {logit} - max({logit}) OVER (), row_number() OVER best, "
        f"{_shown(classes)} FROM {table} LEFT JOIN {scores} USING (class) "
        f"WINDOW best AS (ORDER BY {score} DESC NULLS LAST, class)",
    )
    odds = exp("logit")
    each = steps.add(
        "probabilities",
        "place, name, p, standing, shown",
        f"SELECT place, name, CASE WHEN fixed >= 0 THEN fixed "
        f"ELSE {number(1 - share)} * ({odds} / sum({odds}) OVER ()) END, standing, "
        f"{'shown' if two else 'CASE standing WHEN 1 THEN shown END'} FROM {logits}",
    )
    return steps.add(
        "chances",
        "place, name, p, standing, shown",
        f"SELECT place, name, sum(p), min(standing), max(shown) FROM {each} GROUP BY place, name",
    )
