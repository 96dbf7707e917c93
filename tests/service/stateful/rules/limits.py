"""The answer "none of these", the classes that come of it, and drift."""

from tests.service.stateful.rules.answers import any_item, send
from tests.service.stateful.rules.classes import follow, new_name
from tests.service.stateful.rules.models import PROBES
from tests.service.stateful.votes import ANNOTATORS, NONE, Vote, label_in_force
from tests.service.stateful.walk import invariant, require, rule


@rule(cards=2)
def answer_none_of_these(walk, ref):
    item, annotator = any_item(walk), walk.choose(ANNOTATORS)
    require(not ref.contradicts(item, annotator, NONE))
    if ref.finds or ref.quotas:
        body = {"labels": [{"item_id": item, "label": NONE}]}
        walk.api.send("POST", "/labels", body, status=422)
        return
    send(walk, annotator, {item: NONE})
    if NONE not in ref.classes:
        owed = ref.fit_owed
        ref.classes.append(NONE)
        follow(ref, "add", NONE, None)
        ref.fit_owed = owed


@rule(after=answer_none_of_these)
def make_a_class_of_none_of_these(walk, ref):
    items = walk.some((i for i in ref.items if label_in_force(ref.votes[i]) == NONE), 2)
    name = new_name(walk)
    walk.api.send("POST", "/classes/split", {"name": name, "item_ids": items, "annotator": "ada"})
    ref.classes.append(name)
    follow(ref, "add", name, None)
    for item in items:
        for vote in ref.votes[item]:
            vote.audit = False
        ref.held_out.discard(item)
        ref.answer(item, Vote("ada", name, final=True))


@rule()
def serve_a_cut_off(walk, ref):
    """No row is as usual as this asks for. It is then taken off, as other rules expect labels."""
    ref.pinned = walk.choose(ref.models)["id"]
    walk.api.send("PUT", "/live", {"model_id": ref.pinned, "min_confidence": 1, "max_novelty": 0})
    reply = walk.api.send("POST", "/predict", {"rows": [*PROBES, {"text": "qqq"}]})
    assert reply["predictions"][-1]["label"] is None
    assert all(0 <= each["novelty"] < 1 for each in reply["predictions"])
    live = walk.api.send("PUT", "/live", {"model_id": ref.pinned, "max_novelty": None})
    assert (live["min_confidence"], live["max_novelty"]) == (None, None)
    ref.thresholds[ref.pinned] = None


@invariant(every=8)
def additions_are_compared_with_an_earlier_model(walk, ref):
    for entry in walk.api.list("/drift", "additions"):
        if drift := entry["drift"]:
            assert drift["model_id"] in [model["id"] for model in ref.models]
            assert drift["novel"] <= drift["compared"] <= entry["added"]
