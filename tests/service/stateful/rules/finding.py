"""The goal `find`: its counts and its random checks."""

from dataclasses import dataclass, field

from tests.service.stateful.rules.answers import label_all
from tests.service.stateful.rules.leases import ask, give_back
from tests.service.stateful.rules.progress import set_budget
from tests.service.stateful.votes import PEOPLE, free_seats, label_in_force
from tests.service.stateful.walk import invariant, require, rule


@dataclass
class Check:
    items: list[str]
    population: int
    cancelled: bool = False
    lost: set = field(default_factory=set)  # rows that have been removed or rewritten


def unanswered(ref, check):
    return [i for i in check.items if not (check.cancelled or ref.votes[i] or i in check.lost)]


def open_check(ref):
    return require(ref.checks and unanswered(ref, ref.checks[-1]) and ref.checks[-1])


@rule(cards=3)
def start_a_check(walk, ref):
    """No route lists its rows, but they are the first unread ones that a newcomer is offered."""
    unread = [item for item in ref.items if not ref.votes[item] and item not in ref.held_out]
    require(ref.finds and unread and not any(unanswered(ref, check) for check in ref.checks))
    set_budget(walk, None)
    for holder in sorted({lease.annotator for lease in ref.leases}):
        give_back(walk, holder)
    size = min(walk.choose([2, 4]), len(unread))
    started = walk.api.send("POST", "/checks", {"size": size})
    assert walk.api.send("POST", "/checks", {"size": size + 1}) == started
    offered, _ = ask(walk, "newcomer", len(ref.rows), walk.hasty_api)
    ref.checks.append(Check([item for item in offered if item in unread][:size], len(unread)))


@rule(cards=2, after=start_a_check)
def read_rows_of_the_check(walk, ref):
    label_all(walk, walk.choose(PEOPLE), walk.some(unanswered(ref, open_check(ref)), 3))


@rule(after=start_a_check)
def cancel_the_check(walk, ref):
    open_check(ref).cancelled = True
    walk.api.send("DELETE", f"/checks/{len(ref.checks)}")


@invariant(every=2)
def finding_agrees(walk, ref):
    if not ref.finds:
        return
    shown, labels = walk.api.get("/finding"), ref.in_force()
    found = {item for item, label in labels.items() if label == ref.classes[1]}
    assert (shown["rows"], shown["read"], shown["found"]) == (
        len(ref.items),
        len(labels),
        len(found),
    )
    assert shown["read"] + shown["undecided"] + shown["unread"] == shown["rows"]
    met = {item for item, _ in ref.all_votes()} | ref.held_out
    assert shown["undecided"] >= len(met - set(labels))
    if not ref.checks:
        assert shown["check"] is None
        return
    check = ref.checks[-1]
    expected = {"number": len(ref.checks), "size": len(check.items), "population": check.population}
    if check.cancelled:
        expected["status"] = "cancelled"
    else:
        left = len(unanswered(ref, check))
        expected["status"] = "open" if left else "done"
        expected |= {
            "answered": len(check.items) - left,
            "found": len(found & set(check.items) - check.lost),
        }
    assert {name: shown["check"][name] for name in expected} == expected


def label_seen_by(person, item, ref):
    """A program that they run is not one of the others, or a tie with it would give a vote away."""
    votes, own = ref.votes[item], ref.vote_of(item, person)
    ours = [vote for vote in votes if vote is own or vote.annotator.endswith(f"(run by {person})")]
    others = [vote for vote in votes if vote not in ours]
    if not free_seats(others, ref.seats):
        return label_in_force(others)
    if own:
        return own.label
    return None if free_seats(votes, ref.seats) else label_in_force(ours)


@invariant(every=3)
def a_screener_sees_no_open_vote_of_another(walk, ref):
    if not ref.finds or ref.seats == 1:
        return
    person = PEOPLE[walk.steps_in_session // 3 % len(PEOPLE)]
    labels = [label_seen_by(person, item, ref) for item in ref.items]
    shown = walk.api.get("/finding", annotator=person)
    assert shown["read"] == len(labels) - labels.count(None)
    assert (shown["found"], shown["owed"]) == (labels.count(ref.classes[1]), len(ref.owed(person)))
    assert not (shown["stop"] and shown["owed"])
