"""An assessment in words, for the advice and for the report."""

from sparseband.learner.finding.stopping import Assessment, Standing
from sparseband.learner.finding.urn import RISK

CONFIDENCE = f"{1 - RISK:.0%} confidence"
PUBLISHED_TEST = "the hypergeometric test of Callaghan and Müller-Hansen (2020)"


def percent(share: float) -> str:
    return f"{round(100 * share, 4):g}%"


def rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def p_statement(p_value: float) -> str:
    # Rounded to three places, 0.0496 would read as if it failed the test that it passes.
    places = 4 if round(p_value, 3) == RISK else 3
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{places}f}"


def method(assessment: Assessment) -> str:
    if assessment.evidence == "check":
        return "a random check of the unread rows, with an exact hypergeometric bound"
    return PUBLISHED_TEST


def assumption(assessment: Assessment) -> str:
    if assessment.evidence == "check":
        return "It assumes that the labels are right, and nothing about the ranking."
    return (
        "It assumes that the labels are right, and that a row which was handed out was at least "
        "as likely to be positive as one that is still unread."
    )


def outcome_of_test(assessment: Assessment) -> str:
    passes = "passes" if assessment.p_value < RISK else "does not pass"
    result = f"{p_statement(assessment.p_value)}, which {passes} at {RISK:g}"
    if assessment.evidence == "check":
        return f"On the recall curve alone, {PUBLISHED_TEST} gives {result}."
    return f"For the hypothesis that the target is missed, it gives {result}."


def reason(
    standing: Standing, assessment: Assessment, target: float, half_voted: int, stop: bool
) -> str:
    sentences = [_verdict(standing, assessment, percent(target), stop)]
    if half_voted:
        sentences.append(f"Further votes are due on {rows(half_voted)}, and may change this.")
    if standing.unread:
        sentences += [
            f"The method is {method(assessment)}.",
            assumption(assessment),
            outcome_of_test(assessment),
        ]
    return " ".join(sentences)


def _verdict(standing: Standing, assessment: Assessment, target: str, stop: bool) -> str:
    found, (low, high) = f"{standing.found:,} found", assessment.remaining
    if not standing.unread and not standing.undecided:
        return f"Every row has been read: {found}."
    left = f"between {low:,} and {high:,}" if 0 < low < high else f"at most {high:,}"
    tally = f"{found}, and with {CONFIDENCE} {left if high else 'none'} left."
    if assessment.met and not stop:
        return f"Finish the votes: on those so far, the target of {target} is probably met. {tally}"
    if assessment.met and not standing.found:
        return f"You can stop: there is probably nothing to find. {tally}"
    if assessment.met:
        return f"You can stop: the target of {target} is probably met. {tally}"
    undecided = f"the {rows(standing.undecided)} left undecided (such as skips and ties)"
    if assessment.met_but_for_undecided:
        return (
            f"Decide {undecided}: the target of {target} is probably met but for what is positive "
            f"there. {tally}"
        )
    counted = f" That counts {undecided} as positive." if standing.undecided else ""
    return f"Keep reading: the target of {target} may not be met yet. {tally}{counted}"
