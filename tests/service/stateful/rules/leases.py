"""Asking for items, and giving them back."""

import math

from tests.service.stateful.reference import Lease
from tests.service.stateful.votes import ANNOTATORS, free_seats
from tests.service.stateful.walk import rule


def give_back(walk, annotator):
    walk.api.send("DELETE", "/leases", annotator=annotator)
    walk.ref.end_leases(lambda lease: lease.annotator == annotator)


def take_offer(walk, annotator, count, api=None, **purpose):
    """The whole offer, and the new items in it. The annotator's unanswered ones must come first."""
    audit = purpose.get("audit", False)
    request = {"annotator": annotator, "count": count, **purpose}
    offer = (api or walk.api).send("POST", "/next", request)
    items = [item["id"] for item in offer["items"]]
    walk.log.append(f"      gave {items}")
    assert len(set(items)) == len(items) <= count
    assert [item["data"]["text"] for item in offer["items"]] == [walk.ref.rows[i] for i in items]
    if walk.ref.finished and not purpose:
        assert (offer["status"], items) == ("finished", [])
        return [], []
    own = [x.item for x in walk.ref.leases if (x.annotator, x.audit) == (annotator, audit)]
    assert items[: len(own)] == own[:count]
    return items, items[len(own) :]


def has_seat(ref, item, annotator, votes, audit=False):
    on_row = [lease for lease in ref.leases if lease.item == item]
    involved = {each.annotator for each in (*on_row, *votes)}
    same_purpose = all(lease.audit == audit for lease in on_row)
    return annotator not in involved and same_purpose and len(on_row) < free_seats(votes, ref.seats)


def ask(walk, annotator, count, api=None):
    """Checks an offer for training, and gives its items and the new ones among them."""
    ref = walk.ref
    if ref.quotas:  # there a lease also ends when its row leaves the draw, which no route shows
        for holder in sorted({lease.annotator for lease in ref.leases if not lease.audit}):
            give_back(walk, holder)
    items, new = take_offer(walk, annotator, count, api)
    askable = {i for i in ref.items if has_seat(ref, i, annotator, ref.votes[i])} - ref.held_out
    assert set(new) <= askable
    out = {lease.item for lease in ref.leases if not lease.audit}
    started = out | {item for item, vote in ref.all_votes() if vote.label}
    room = (ref.budget or math.inf) - len(ref.labeled()) - len(set(new) - started)
    if set(new) - started:
        assert room >= len(out - set(ref.in_force()) - ref.labeled())
    if len(items) < count and not (ref.finished or ref.quotas):  # so nothing was held back
        assert not (askable if room > len(out) else askable & started) - set(new)
    return items, new


def lease(walk, annotator, count):
    items, new = ask(walk, annotator, count)
    walk.ref.leases += [Lease(item, annotator, False) for item in new]
    return items


@rule(cards=3)
def ask_for_items(walk, ref):
    lease(walk, walk.choose(ANNOTATORS), walk.choose([1, 3, 6]))


@rule(cards=3)
def ask_for_everything_and_let_it_expire(walk, ref):
    ask(walk, walk.choose(ANNOTATORS), len(ref.rows), walk.hasty_api)


@rule()
def give_items_back(walk, ref):
    give_back(walk, walk.choose(ref.leases).annotator)
