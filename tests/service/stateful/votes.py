"""What the votes on one row add up to, as docs/teams.md tells it."""

from collections import Counter
from dataclasses import dataclass

PEOPLE = ["ada", "bob", "cy"]
PROGRAMS = ["keywords", "llm"]
ANNOTATORS = PEOPLE + PROGRAMS
NONE = "none of these"


def is_program(annotator):
    """Also "llm (2)" and "llm (run by ada)"."""
    return annotator.partition(" (")[0] in PROGRAMS


def source_of(annotator):
    return "automated" if is_program(annotator) else "human"


@dataclass
class Vote:
    annotator: str
    label: str | None  # None is a skip
    final: bool = False
    imported: bool = False
    audit: bool = False
    given_at: int = 0

    @property
    def by_a_person(self):
        return not (is_program(self.annotator) or self.imported)

    @property
    def is_abstention(self):
        return is_program(self.annotator) and self.label is None and not self.audit


def deciding(votes):
    """The votes that give the label in force. A tie has none."""
    labels = [vote for vote in votes if vote.label]
    if rulings := [vote for vote in labels if vote.final]:
        return [max(rulings, key=lambda vote: vote.given_at)]
    people = [vote for vote in labels if vote.by_a_person]
    electorate = people or [vote for vote in labels if not is_program(vote.annotator)] or labels
    tally = Counter(vote.label for vote in electorate)
    leaders = [label for label, count in tally.items() if count == max(tally.values())]
    return [vote for vote in electorate if [vote.label] == leaders]


def label_in_force(votes):
    return next((vote.label for vote in deciding(votes)), None)


def free_seats(votes, seats):
    if any(vote.final for vote in votes):
        return 0
    return max(0, seats - len({vote.annotator for vote in votes if not vote.is_abstention}))
