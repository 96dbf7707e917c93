"""The budget, the counts, and when a session is finished."""

from tests.service.stateful.rules.leases import ask
from tests.service.stateful.votes import ANNOTATORS
from tests.service.stateful.walk import invariant, require, rule


def set_budget(walk, budget):
    walk.api.send("PATCH", "", {"budget": budget})
    walk.ref.budget = budget


@rule()
def limit_the_budget(walk, ref):
    set_budget(walk, max(1, len(ref.labeled()) + walk.choose([-1, 0, 2, 5])))


@rule()
def ask_for_more_than_the_budget_leaves(walk, ref):
    require(not ref.finished and not ref.quotas)
    set_budget(walk, len(ref.labeled()) + len(ref.leases) + 1)
    ask(walk, walk.choose(ANNOTATORS), len(ref.rows), walk.hasty_api)


@rule(cards=3, after=limit_the_budget)
def lift_the_budget(walk, ref):
    require(ref.budget and (ref.finished or walk.chance(0.2)))
    set_budget(walk, None)


@invariant()
def counts_agree(walk, ref):
    answered = {item for item in ref.items if ref.teaching(item)}
    abstained = {item for item, vote in ref.all_votes() if vote.is_abstention} - answered
    expected = {
        "budget": ref.budget,
        "distinct_rows": len(ref.items),
        **ref.counts(),
        "skipped": sum(map(ref.is_full, answered - ref.labeled())),
        "abstained": len(abstained),
    }
    assert {name: walk.info[name] for name in expected} == expected


@invariant()
def the_status_agrees(walk, ref):
    if ref.quotas:
        ref.last_epoch_done = len(walk.api.list("/models", "models")) == len(ref.quotas)
    assert walk.info["status"] == ("finished" if ref.finished else "labeling"), walk.info["reason"]
