"""Rows that are added to the pool."""

from tests.service.stateful.api import WAIT
from tests.service.stateful.walk import rule
from tests.support.samples import messages


@rule()
def add_rows(walk, ref):
    """New rows and a duplicate, beside a known row and a changed one that the pool ignores."""
    first = len(ref.rows)
    texts = [row["text"] for row in messages(first + walk.choose([1, 4]))[first:]]
    texts.append(walk.choose(ref.rows.values()))
    new = {f"r{number}": text for number, text in enumerate(texts, first)}
    known, changed = walk.random.sample(list(ref.rows), 2)
    sent = {known: ref.rows[known], **new, changed: "other words entirely"}
    body = {"rows": [{"id": item, "text": text} for item, text in sent.items()]}
    pool = walk.api.send("POST", f"/v1/pools/{walk.info['pool_id']}/rows", body, wait=WAIT)
    ref.rows |= new
    ref.fit_owed = True
    addition = pool["addition"]
    assert (addition["added"], addition["known"]) == (len(new), 1)
    assert addition["changed_ids"] == [changed]
    assert (pool["rows"], pool["duplicates"]) == (len(ref.rows), len(ref.rows) - len(ref.items))
