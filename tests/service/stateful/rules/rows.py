"""Rows that are added, edited, removed and brought back."""

from tests.service.stateful.api import WAIT
from tests.service.stateful.walk import invariant, require, rule
from tests.support.samples import messages

FEWEST_ROWS = 30


def change_pool(walk, route, body):
    pool = walk.api.send("POST", f"/v1/pools/{walk.info['pool_id']}/{route}", body, wait=WAIT)
    walk.ref.fit_owed = True
    addition = pool["addition"]
    walk.ref.news += [("drift.detected", addition["id"]) for d in addition["drift"] if d["alarm"]]
    return addition


def send_rows(walk, rows):
    return change_pool(
        walk, "rows", {"rows": [{"id": i, "text": text} for i, text in rows.items()]}
    )


def lone_item(walk):
    """One without duplicates, and mostly one that is answered, leased or drawn."""
    ref = walk.ref
    texts = list(ref.rows.values())
    lone = [item for item in ref.items if texts.count(ref.rows[item]) == 1]
    drawn = [*ref.waiting(ref.open_audit), *(item for check in ref.checks for item in check.items)]
    busy = walk.choose([[i for i, _ in ref.all_votes()], [x.item for x in ref.leases], drawn])
    return walk.choose([item for item in lone if item in busy] or lone)


@rule()
def add_rows(walk, ref):
    """New rows and a duplicate, beside a known row."""
    first = max(int(item[1:]) for item in ref.order) + 1
    texts = [row["text"] for row in messages(first + walk.choose([1, 4]))[first:]]
    texts.append(walk.choose(ref.rows.values()))
    new = {f"r{number}": text for number, text in enumerate(texts, first)}
    known = walk.choose(ref.rows)
    addition = send_rows(walk, {known: ref.rows[known], **new})
    ref.rows |= new
    ref.order += new
    assert (addition["added"], addition["known"]) == (len(new), 1)


@rule(cards=2)
def fix_a_row(walk, ref):
    item = lone_item(walk)
    ref.rows[item] += "!"
    assert send_rows(walk, {item: ref.rows[item]})["changed_ids"] == [item]
    ref.retire(item, "edit")


@rule(cards=2)
def rewrite_a_row(walk, ref):
    rewrite(walk, ref, lone_item(walk))


@rule()
def rewrite_a_row_and_put_it_back(walk, ref):
    item = lone_item(walk)
    require(item not in ref.rewritten)
    text = ref.rows[item]
    rewrite(walk, ref, item)
    ref.rows[item] = text
    assert send_rows(walk, {item: text})["changed_ids"] == [item]
    ref.retire(item, "edit", for_good=True)
    ref.rewritten.discard(item)
    ref.second_looks.discard(item)


def rewrite(walk, ref, item):
    ref.rows[item] = " ".join(f"{walk.random.random():.6f}" for _ in range(6))
    assert send_rows(walk, {item: ref.rows[item]})["changed_ids"] == [item]
    ref.retire(item, "edit", for_good=True)
    ref.rewritten.add(item)
    if any(vote.label for vote in ref.votes[item]):
        ref.second_looks.add(item)


@rule(cards=2)
def remove_a_row(walk, ref):
    require(len(ref.rows) > FEWEST_ROWS)
    item = lone_item(walk)
    assert change_pool(walk, "removals", {"item_ids": [item]})["removed"] == 1
    ref.removed[item] = ref.rows.pop(item)
    ref.retire(item, "removal", for_good=True)


def note_return(ref, item, addition):
    assert addition["restored"] == 1
    rows = ref.rows | {item: ref.removed.pop(item)}
    ref.rows = {each: rows[each] for each in ref.order if each in rows}
    ref.bring_back(item)


@rule(after=remove_a_row)
def restore_a_row(walk, ref):
    item = walk.choose(ref.removed)
    note_return(ref, item, change_pool(walk, "restorations", {"item_ids": [item]}))


@rule(after=remove_a_row)
def send_a_removed_row_again(walk, ref):
    item = walk.choose(ref.removed)
    note_return(ref, item, send_rows(walk, {item: ref.removed[item]}))


@rule()
def try_to_merge_rows_that_are_no_references(walk, ref):
    body = {"item_ids": walk.random.sample(ref.items, 2), "same": True}
    walk.api.send(
        "PUT", f"/v1/pools/{walk.info['pool_id']}/duplicates", body, status=422, wait=WAIT
    )


@invariant(every=3)
def rows_agree(walk, ref):
    path = f"/v1/pools/{walk.info['pool_id']}"
    pool = walk.api.get(path)
    assert (pool["rows"], pool["duplicates"]) == (len(ref.rows), len(ref.rows) - len(ref.items))
    for expected, removed in ((ref.rows, False), (ref.removed, True)):
        shown = walk.api.list(f"{path}/items", "items", removed=removed)
        assert {item["id"]: item["data"]["text"] for item in shown} == expected
    edited = {item["id"] for item in walk.api.list("/edited", "items")}
    labeled = {item for item in ref.rows if any(vote.label for vote in ref.votes[item])}
    assert ref.second_looks & labeled <= edited <= ref.rewritten & labeled
