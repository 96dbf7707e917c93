"""What a row's votes add up to, which decides how the session counts it and who is asked next."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sparseband.service.labeling.state.votes import Vote, count_ties, for_training, free_seats


class Standing(NamedTuple):
    full: bool  # it needs no further vote
    audit_alone: bool  # audits have answers here and training has none, as when its label is undone
    labeled: int  # the row and its duplicates that have a label, audits aside
    tied: int  # those of them that have none in force
    abstained: bool  # programs abstained, and nobody else answered for training


def standings(groups: Mapping[int, Sequence[Vote]], seats: int) -> dict[int, Standing]:
    """Of each row that has votes."""
    return {row: _standing(group, seats) for row, group in groups.items() if group}


def running_counts(rows: Mapping[int, Standing]) -> dict[str, int]:
    """What these rows add to the session's counts.

    An audit's answer adds no label to training, but it does take its giver's seat.
    """
    labeled = tied = half_voted = closed = skipped = abstained = 0
    for row in rows.values():
        labeled += row.labeled
        tied += row.tied
        abstained += row.abstained
        if row.full and not row.audit_alone:
            closed += 1
            skipped += not row.labeled
        elif row.labeled:
            half_voted += 1
    return {
        "labeled": labeled,
        "tied": tied,
        "half_voted": half_voted,
        "closed": closed,
        "skipped": skipped,
        "abstained": abstained,
    }


def _standing(group: Sequence[Vote], seats: int) -> Standing:
    labeled = set()
    audited = taught = abstained = False
    for vote in group:
        if vote.audit:
            audited = True
        elif vote.is_abstention:
            abstained = True
        else:
            taught = True
            if vote.label is not None:
                labeled.add(vote.row)
    full = not free_seats(group, seats)
    tied = count_ties(for_training(group)) if len(group) > 1 else 0
    return Standing(full, audited and not taught, len(labeled), tied, abstained and not taught)
