"""Audits. The service draws the rows, and the reference says what becomes of them."""

from collections import Counter
from itertools import takewhile

from tests.service.stateful.api import WAIT
from tests.service.stateful.reference import Audit, Lease
from tests.service.stateful.rules.answers import label_all
from tests.service.stateful.rules.leases import ask, give_back, has_seat, take_offer
from tests.service.stateful.votes import ANNOTATORS, PEOPLE, is_program
from tests.service.stateful.walk import invariant, require, rule

SMALLEST = 20
FEWEST_STEPS = 10  # that an audit stays open for, so that other writes and fits meet it


def draws_of(walk, audit_id):
    return walk.api.list(f"/audits/{audit_id}/draws", "draws")


def drawn_items(walk, audit_id):
    drawn = [draw["item_id"] for draw in draws_of(walk, audit_id)]
    assert len(set(drawn)) == len(drawn)
    return [walk.ref.original(item) for item in drawn]


def is_old(walk, audit):
    return walk.steps_in_session >= audit.first_step + FEWEST_STEPS


@rule(cards=6)
def start_an_audit(walk, ref):
    require(ref.models and all(is_old(walk, audit) for audit in ref.audits))
    require(not ref.open_audit or walk.chance(0.03))
    begin(walk, {})


@rule()
def start_an_audit_for_a_target(walk, ref):
    """The target is one that no model can miss."""
    require(ref.models and all(is_old(walk, audit) for audit in ref.audits))
    require(not ref.open_audit and ref.training_labels())
    begin(walk, {"precision": 1e-9, "positive": walk.api.get("/model")["classes"][0]})


def begin(walk, target):
    ref = walk.ref
    require(set(walk.api.get("/model")["classes"]) <= set(ref.classes))
    audit = walk.api.send("POST", "/audits", {"size": SMALLEST, **target})
    assert audit["precision"] == target.get("precision")
    assert audit["model_id"] == (ref.pinned or ref.models[-1]["id"])
    assert walk.api.get(f"/audits/{audit['id']}", wait=WAIT)["status"] != "drawing"
    ref.end_audit("newer_audit")
    ref.audits.append(Audit(audit["id"], drawn_items(walk, audit["id"]), walk.steps_in_session))
    assert len(ref.open_audit.draws) == SMALLEST
    ref.hold_waiting_rows()
    if walk.chance(0.7):
        annotator = walk.choose(ANNOTATORS)
        label_all(walk, annotator, lease_audit_rows(walk, annotator, 3))


@rule(after=start_an_audit)
def enlarge_the_audit(walk, ref):
    audit = require(ref.open_audit)
    size = len(audit.draws) + walk.choose([1, 4])
    rows = walk.api.send("PATCH", f"/audits/{audit.id}", {"size": size})["rows"]
    draws = drawn_items(walk, audit.id)
    assert (draws[: len(audit.draws)], len(draws)) == (audit.draws, min(size, rows))
    audit.draws, audit.announced = draws, False
    ref.hold_waiting_rows()


def lease_audit_rows(walk, annotator, count):
    ref, audit = walk.ref, walk.ref.open_audit
    ref.hold_waiting_rows()
    ref.note_finish()  # the rule may yet give those rows back
    items, new = take_offer(walk, annotator, count, audit=True)

    def is_askable(item):
        """A program's abstention leaves the row to others."""
        answers = ref.audit_answers(audit, item)
        seated = [vote for vote in answers if vote.label or not is_program(vote.annotator)]
        unanswered = all(vote.annotator != annotator for vote in answers)
        free = has_seat(ref, item, annotator, seated, audit=True)
        return unanswered and free and ref.lacks_answers(seated)

    askable = set(filter(is_askable, audit.draws)) - set(audit.kept)
    assert set(new) == askable if len(items) < count else set(new) <= askable
    ref.leases += [Lease(item, annotator, True) for item in new]
    return items


@rule(cards=2, after=start_an_audit)
def ask_for_audit_rows(walk, ref):
    require(ref.open_audit)
    lease_audit_rows(walk, walk.choose(ANNOTATORS), walk.choose([2, len(ref.rows)]))


@rule(cards=3, after=start_an_audit)
def answer_audit_rows(walk, ref):
    require(ref.waiting(ref.open_audit))
    annotator = walk.choose(ANNOTATORS)
    label_all(walk, annotator, lease_audit_rows(walk, annotator, walk.choose([3, SMALLEST])))


@rule(after=start_an_audit)
def complete_the_audit(walk, ref):
    require(ref.waiting(ref.open_audit))
    for holder in sorted({lease.annotator for lease in ref.leases}):
        give_back(walk, holder)
    for person in PEOPLE:
        label_all(walk, person, lease_audit_rows(walk, person, len(ref.rows)))


def cancel(walk, audit, train):
    ref = walk.ref
    walk.api.send("POST", f"/audits/{audit.id}/cancel", {"train": train})
    if not audit.ended:
        ref.end_audit("cancelled")
    if train:
        audit.trained_on = True
        still_needed = {
            item for other in ref.audits if not other.trained_on for item in other.draws
        }
        taught = ref.training_labels()
        for item, vote in ref.all_votes():
            vote.audit &= item not in audit.draws or item in still_needed
        ref.hold_waiting_rows()
        ref.fit_owed = ref.training_labels() != taught


@rule(after=answer_audit_rows)
def sharpen_the_probabilities(walk, ref):
    """It may publish a model, which must have learned from no more labels."""
    audit = walk.choose(audit for audit in ref.audits if audit.asked)
    newest = walk.api.send("POST", f"/audits/{audit.id}/sharpen")
    assert newest["labels_used"] == ref.models[-1]["labels_used"]


@rule(after=start_an_audit)
def cancel_the_audit(walk, ref):
    require(ref.open_audit and is_old(walk, ref.open_audit) and walk.chance(0.3))
    lease_audit_rows(walk, walk.choose(PEOPLE), 2)
    cancel(walk, ref.open_audit, train=False)
    walk.check()
    ask(walk, "newcomer", len(ref.rows), walk.hasty_api)  # its rows are training's again


@rule()
def train_on_an_audit(walk, ref):
    require(walk.chance(0.3))
    cancel(
        walk,
        walk.choose(audit for audit in ref.audits if audit.asked and is_old(walk, audit)),
        train=True,
    )


@invariant(every=2)
def audits_agree(walk, ref):
    """The newest is always read, and the others in turn."""
    if not ref.audits:
        return
    older = ref.audits[walk.steps_in_session // 2 % len(ref.audits)]
    for audit in [older] if older is ref.audits[-1] else [older, ref.audits[-1]]:
        draws = draws_of(walk, audit.id)
        assert [ref.original(draw["item_id"]) for draw in draws] == audit.draws
        sheet = [d["label"] or ("skipped" if d["skipped"] else "waiting") for d in draws]
        assert sheet == ref.audit_sheet(audit)


@rule()
def read_the_shares(walk, ref):
    """Whatever has happened to rows and classes since, they agree with the audit's answers."""
    audit = walk.choose(ref.audits)
    shown, route = walk.api.get(f"/audits/{audit.id}"), f"/audits/{audit.id}/shares"
    if not shown["estimates"]:
        walk.api.send("GET", route, status=409)
        return
    found = walk.api.get(route)
    counted = Counter(takewhile(lambda answer: answer != "waiting", ref.audit_sheet(audit)))
    assert (found["rows"], found["skipped"]) == (shown["rows"], counted.pop("skipped", 0))
    assert found["answered"] == counted.total()
    assert counted.keys() <= found["shares"].keys()
    for name, share in found["shares"].items():
        least, most = counted[name], found["rows"] - counted.total() + counted[name]
        ends = [share[end] for end in ("low_with_skips", "low", "value", "high", "high_with_skips")]
        ordered = [least / found["rows"] - 1e-9, *ends, most / found["rows"] + 1e-9]
        assert ordered == sorted(ordered)


@rule()
def list_the_audits(walk, ref):
    require(ref.audits)
    shown = walk.api.list("/audits", "audits")
    for found, audit in zip(reversed(shown), ref.audits, strict=True):
        answers = zip(audit.draws, ref.audit_sheet(audit), strict=True)
        remaining = len({item for item, answer in answers if answer == "waiting"})
        status = "complete" if not remaining else "replaced" if audit.ended else "labeling"
        assert (found["id"], found["ended"]) == (audit.id, audit.ended)
        assert (found["status"], found["remaining"]) == (status, remaining)
