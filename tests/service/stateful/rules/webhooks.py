"""Webhooks, whose receiver must hear of all that happens in the reference, and of nothing else."""

from collections import Counter
from dataclasses import dataclass, field

import standardwebhooks

from tests.service.stateful.walk import invariant, require, rule
from tests.support.samples import eventually

MOST_WEBHOOKS = 5
# The pause keeps the server from trying again by itself.
ACCEPTS, FAILS, GONE = (204, {}), (500, {"Retry-After": "86400"}), (410, {})
TOLD = {
    "model.published": ["model_id", "epoch", "labels_used"],
    "audit.completed": ["audit_id", "size"],
    "session.finished": [],
    "drift.detected": ["addition_id"],
}


@dataclass
class Hook:
    id: str
    path: str
    secret: str
    events: list[str] | None
    removed: bool = False
    owed: Counter = field(default_factory=Counter)  # and not yet accepted
    accepted: set[str] = field(default_factory=set)  # the ids of messages
    requests_seen: int = 0


def gist(message):
    return message["type"], *(message["data"][name] for name in TOLD[message["type"]])


def live(ref):
    return [hook for hook in ref.webhooks if not hook.removed]


def answer_of(walk, hook):
    return walk.team.receiver.answers[hook.path]


def status_of(walk, hook):
    return "ok" if not hook.owed else "disabled" if answer_of(walk, hook) == GONE else "failing"


def add(walk, events, answer):
    receiver, path = walk.team.receiver, f"/{walk.api.session_id}/{len(walk.log)}"
    body, key = {"url": receiver.url + path, "events": events}, walk.new_key()
    created = walk.api.send("POST", "/webhooks", body, key=key)
    assert walk.api.send("POST", "/webhooks", body, key=key) == created
    walk.api.send("POST", "/webhooks", body, status=409)
    receiver.answers[path] = answer
    walk.ref.webhooks.append(Hook(created["id"], path, created["secret"], events))


@rule()
def add_a_webhook(walk, ref):
    require(len(live(ref)) < MOST_WEBHOOKS)
    events = sorted({"model.published", walk.choose(TOLD)})
    add(walk, events, walk.choose([FAILS, GONE]))


@rule(after=add_a_webhook)
def retry_a_webhook(walk, ref):
    """In vain, and then with its receiver back. That may fail again later."""
    hook = walk.choose(h for h in live(ref) if h.owed and answer_of(walk, h) != ACCEPTS)
    for answer in (ACCEPTS, walk.choose([FAILS, GONE])):
        shown = walk.api.send("POST", f"/webhooks/{hook.id}/retry")
        assert (shown["status"], shown["undelivered"]) == ("failing", hook.owed.total())
        settle(walk, hook)
        walk.team.receiver.answers[hook.path] = answer


@rule(after=add_a_webhook)
def remove_a_webhook(walk, ref):
    """Those that accept stay, so that whatever happens is heard."""
    hook = walk.choose(h for h in live(ref) if answer_of(walk, h) != ACCEPTS)
    walk.api.send("DELETE", f"/webhooks/{hook.id}")
    walk.api.send("DELETE", f"/webhooks/{hook.id}", status=404)
    hook.removed = True


def settle(walk, hook):
    """Wait until each message has been tried. Returns those that are undelivered."""
    route = f"/webhooks/{hook.id}/deliveries"

    def all_tried():
        found = walk.api.list(route, "deliveries")
        return all(each["attempts"] or each["status"] != "pending" for each in found) and [found]

    [deliveries] = eventually(all_tried)
    for message_id, message in new_messages(walk, hook):
        assert message["data"]["session_id"] == walk.api.session_id
        assert message_id not in hook.accepted
        assert hook.owed[gist(message)], f"{hook} was not owed {message}"
        if answer_of(walk, hook) == ACCEPTS:
            hook.accepted.add(message_id)
            hook.owed -= Counter([gist(message)])
    return Counter(gist(each["message"]) for each in deliveries if each["status"] != "delivered")


def new_messages(walk, hook):
    """With their ids. A server that is stopped may send one twice."""
    requests = [each for each in walk.team.receiver.received if each[0] == hook.path]
    new, hook.requests_seen = requests[hook.requests_seen :], len(requests)
    verify = standardwebhooks.Webhook(hook.secret).verify
    return {head["webhook-id"]: verify(body, dict(head)) for _, head, body in new}.items()


def take_news(ref):
    """What has happened since this was last asked."""
    ref.note_finish()
    news, ref.news = ref.news, []
    for model in ref.models[ref.models_announced :]:
        news.append(("model.published", model["id"], model["epoch"], model["labels_used"]))
    if (audit := ref.open_audit) and not (audit.announced or ref.waiting(audit)):
        audit.announced = True
        news.append(("audit.completed", audit.id, len(audit.draws)))
    ref.models_announced = len(ref.models)
    return news


@invariant()
def webhooks_are_told_what_happened(walk, ref):
    news = take_news(ref)
    for hook in live(ref):
        wanted = Counter(each for each in news if each[0] in (hook.events or TOLD))
        if not wanted or status_of(walk, hook) == "disabled":
            continue
        hook.owed += wanted
        if answer_of(walk, hook) == ACCEPTS:  # it is compared later, which spares the wait
            continue
        undelivered = settle(walk, hook)
        if answer_of(walk, hook) == GONE:  # its first message may disable it before the next
            assert Counter() < undelivered <= hook.owed
            hook.owed = undelivered
        assert undelivered == hook.owed


@invariant(every=12)
def webhooks_agree(walk, ref):
    for hook in live(ref):
        if answer_of(walk, hook) == ACCEPTS:
            assert settle(walk, hook) == hook.owed == Counter()
    shown = walk.api.list("/webhooks", "webhooks")
    assert [(w["id"], w["events"], w["status"], w["undelivered"]) for w in shown] == [
        (hook.id, hook.events, status_of(walk, hook), hook.owed.total()) for hook in live(ref)
    ]
    assert not [message for hook in ref.webhooks for message in new_messages(walk, hook)]
