"""The shares for use elsewhere: as a CSV file, and as a paragraph for a methods section."""

import csv
import io

from sparseband.learner.audits.answers import Counted
from sparseband.service.audits.classes import AuditAnswers
from sparseband.tables.formulas import escape_formula
from sparseband.tables.schema import Column
from sparseband.wire.audits import GroupShares, Share, Shares

_MOST_CLASSES = 10  # in a sentence
_HEADINGS = ["scope", "column", "group", "rows", "answered", "class", "share"]


def as_csv(shares: Shares) -> bytes:
    """`scope` tells the pool's own lines from those of a group, whatever that is called."""
    parts: list[tuple[str, str | None, str | None, Shares | GroupShares]] = [
        ("other" if group.other else "group", shares.by, group.value, group)
        for group in shares.groups
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_HEADINGS, "low", "high", "low_with_skips", "high_with_skips"])
    for scope, column, value, part in [("pool", None, None, shares), *parts]:
        group = [scope, escape_formula(column or ""), escape_formula(value or "")]
        for name, share in part.shares.items():
            figures = ("" if each is None else f"{each:.6f}" for _, each in share)
            writer.writerow([*group, part.rows, part.answered, escape_formula(name), *figures])
    return text.getvalue().encode("utf-8-sig")  # the mark tells a spreadsheet the encoding


def methods(
    sample: AuditAnswers, counted: Counted, shares: dict[str, Share], by: Column | None
) -> str:
    drawn, answered = len(counted.labels), int(counted.answered.sum())
    programs = sum(reply.source == "automated" for reply in sample.replies[:drawn])
    givers = {0: "people", answered: "a program"}.get(
        programs, f"people ({answered - programs:,}) or a program ({programs:,})"
    )
    named = sorted(shares, key=lambda name: -(shares[name].value or 0))[:_MOST_CLASSES]
    which = "The estimated shares" if len(named) == len(shares) else "The largest estimated shares"
    results = "; ".join(
        f"“{name}” {shares[name].value:.1%} ({shares[name].low:.1%} to {shares[name].high:.1%})"
        for name in named
    )
    widest = max(
        max(each.low - each.low_with_skips, each.high_with_skips - each.high)
        for each in shares.values()
    )
    kind, stratum = sample.noun, sample.stratified_by
    sentences = [
        f"We drew a random sample of {drawn:,} of the {sample.audit.rows:,} rows, duplicates "
        f"included, stratified by a classifier's {stratum} and score.",
        not counted.complete
        and f"These were the first of {len(sample.draws):,} planned draws, in the order drawn.",
        f"Of these, {answered:,} were labeled by {givers}, and we took those labels as correct.",
        drawn > answered
        and f"The other {drawn - answered:,} got no label, and were taken to be like the labeled "
        "rows of their stratum. Allowing for any label there moves an end of an interval below by "
        f"up to {100 * widest:.1f} percentage points.",
        f"We estimated each {kind}'s share by weighting each label by its inverse chance of being "
        "drawn."
        if sample.audit.kept
        else f"We estimated each {kind}'s share with a model-assisted regression estimator: the "
        "classifier's mean probability, recalibrated on the sample by cross-fitting, plus the mean "
        "residual in the sample, weighted by the inverse chance of being drawn.",
        "The intervals are approximate 95% score intervals with a finite-population correction. "
        "They cover sampling error, and not mistakes in the labels.",
        by
        and f"Shares by {'month of ' if by.kind == 'date' else ''}“{by.name}” are estimated in the "
        "same way within each group, with no adjustment for multiple comparisons.",
        f"{which} were: {results}.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
