"""Labels, skips, corrections, rulings and undos, from people and from programs."""

import json
from collections import Counter
from contextlib import contextmanager

from tests.service.stateful.rules.leases import lease
from tests.service.stateful.votes import (
    ANNOTATORS,
    PEOPLE,
    PROGRAMS,
    Vote,
    deciding,
    label_in_force,
    source_of,
)
from tests.service.stateful.walk import invariant, require, rule


def signed(annotator):
    return {"annotator": annotator, "source": source_of(annotator)}


def likely_label(walk, item):
    """Mostly one that the text tells, so that there is something to learn."""
    if walk.chance(0.25):
        return walk.choose(walk.ref.classes)
    return walk.ref.classes[int(item[1:]) % 3 == 0]


def any_item(walk):
    """Half of the time one with an answer or a lease, since that is where the rules meet."""
    busy = [item for item, _ in walk.ref.all_votes()] + [each.item for each in walk.ref.leases]
    return walk.choose(busy if busy and walk.chance(0.5) else walk.ref.items)


@contextmanager
def recording(walk, receipt):
    """Checks a receipt against what the block does to the reference."""
    ref = walk.ref
    events = len(ref.history)
    yield
    assert receipt["recorded"] == len(ref.history) - events
    assert {name: receipt[name] for name in ("labeled", "tied")} == ref.counts()
    for item, label in (receipt["in_force"] or {}).items():
        assert label == label_in_force(ref.votes[item])


def send(walk, annotator, labels):
    """One batch of labels by item, or of skips if they are None. It is all or nothing."""
    if any(labels.values()):
        given = [{"item_id": item, "label": label} for item, label in labels.items()]
        path, body = "/labels", {**signed(annotator), "labels": given}
    else:
        path, body = "/skips", {**signed(annotator), "item_ids": list(labels)}
    meant = {item: walk.ref.former_names.get(label, label) for item, label in labels.items()}
    if any(walk.ref.contradicts(item, annotator, label) for item, label in meant.items()):
        walk.api.send("POST", path, body, status=409)
        return
    with recording(walk, walk.api.send("POST", path, body)):
        for item, label in meant.items():
            walk.ref.answer(item, Vote(annotator, label))


def label_all(walk, annotator, items):
    if items:
        send(walk, annotator, {item: likely_label(walk, item) for item in items})


@rule(cards=4)
def label_an_offer(walk, ref):
    require(not ref.finished)
    annotator = walk.choose(ANNOTATORS)
    label_all(walk, annotator, lease(walk, annotator, walk.choose([2, 5])))


@rule(cards=2)
def answer_a_lease(walk, ref):
    item, annotator, _ = walk.choose(ref.leases)
    send(walk, annotator, {item: None if walk.chance(0.3) else likely_label(walk, item)})


@rule(cards=2)
def label_any_item(walk, ref):
    label_all(walk, walk.choose(ANNOTATORS), [any_item(walk)])


@rule(cards=2)
def disagree(walk, ref):
    item, label = walk.choose(ref.in_force().items())
    annotator = walk.choose(name for name in ANNOTATORS if not ref.vote_of(item, name))
    send(walk, annotator, {item: walk.choose(name for name in ref.classes if name != label)})


@rule()
def repeat_an_answer(walk, ref):
    item, vote = walk.choose((item, vote) for item, vote in ref.all_votes() if not vote.final)
    send(walk, vote.annotator, {item: vote.label})


@rule()
def contradict_oneself_in_a_batch(walk, ref):
    item, vote = walk.choose((i, v) for i, v in ref.all_votes() if v.label and not v.final)
    other = walk.choose(name for name in ref.classes if name != vote.label)
    fresh = walk.choose(each for each in ref.items if not ref.votes[each])
    send(walk, vote.annotator, {fresh: other, item: other})


@rule()
def skip(walk, ref):
    send(walk, walk.choose(PEOPLE), {any_item(walk): None})


@rule(cards=2)
def abstain(walk, ref):
    untouched = [item for item in ref.items if not ref.votes[item] and item not in ref.held_out]
    send(walk, walk.choose(PROGRAMS), dict.fromkeys([any_item(walk), *untouched[-1:]]))


def put_label(walk, item, annotator, asks_final, is_final):
    label = walk.choose(walk.ref.classes)
    body = {**signed(annotator), "label": label, "final": asks_final}
    path, query = ("/labels", {"item_id": item}) if asks_final else (f"/labels/{item}", {})
    with recording(walk, walk.api.send("PUT", path, body, **query)):
        walk.ref.answer(item, Vote(annotator, label, final=is_final))


def last_word(ref, item, annotator):
    return max((v for v in ref.votes[item] if v.annotator == annotator), key=lambda v: v.given_at)


@rule(cards=2)
def correct(walk, ref):
    item, vote = walk.choose(ref.all_votes())
    put_label(walk, item, vote.annotator, False, last_word(ref, item, vote.annotator).final)


@rule(cards=2)
def make_a_ruling(walk, ref):
    ruled = [item for item, vote in ref.all_votes() if vote.final]
    item = walk.choose(ruled) if ruled and walk.chance(0.3) else any_item(walk)
    put_label(walk, item, walk.choose(PEOPLE), True, True)


@rule(cards=3)
def undo_and_retry(walk, ref):
    item, vote = walk.choose(ref.all_votes())
    final = None if vote is last_word(ref, item, vote.annotator) else vote.final
    request = {"annotator": vote.annotator, "final": final, "key": walk.new_key()}
    receipt = walk.api.send("DELETE", f"/labels/{item}", **request)
    assert walk.api.send("DELETE", "/labels", item_id=item, **request) == receipt
    with recording(walk, receipt):
        ref.undo(item, vote)
        ref.hand_back(item, vote)


@invariant(every=2)
def labels_in_force_agree(walk, ref):
    labels = walk.api.list("/labels", "labels")
    assert sorted((each["item_id"], each["label"]) for each in labels) == sorted(
        ref.in_force().items()
    )
    for label in labels:
        credit = (label["annotator"], label["final"], label["imported"], label["audit"])
        votes = deciding(ref.votes[label["item_id"]])
        assert credit in [(v.annotator, v.final, v.imported, v.audit) for v in votes]
        assert label["source"] == source_of(label["annotator"])


@invariant(every=6)
def the_history_only_grows(walk, ref):
    """New events are compared in any order, since those of one request have no set one."""
    events, seen = walk.api.list("/history", "events"), len(walk.events_seen)
    assert events[:seen] == walk.events_seen
    assert [event["number"] for event in events] == list(range(1, len(ref.history) + 1))
    new = [{name: event[name] for name in ref.history[0]} for event in events[seen:]]
    assert sorted(new, key=json.dumps) == sorted(ref.history[seen:], key=json.dumps)
    walk.events_seen = events


@invariant(every=6)
def tallies_agree(walk, ref):
    shown, in_force = walk.api.get("/agreement"), ref.in_force()
    assert Counter(shown["classes"]) == Counter(in_force.values())
    assert shown["ties"] == len({i for i, vote in ref.all_votes() if vote.label} - set(in_force))
    for name, counts in {
        "labels": lambda v: v.label and not v.final,
        "rulings": lambda v: v.final,
    }.items():
        tallied = Counter({each["annotator"]: each[name] for each in shown["annotators"]})
        assert tallied == Counter(vote.annotator for _, vote in ref.all_votes() if counts(vote))
    assert shown["withdrawn"] == Counter(vote.annotator for _, vote in ref.withdrawn)
