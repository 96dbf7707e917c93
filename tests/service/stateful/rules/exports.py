"""Exports, and going on in a session that starts from one."""

import json

from tests.service.stateful.rules.access import end_invitations
from tests.service.stateful.votes import Vote, deciding, source_of
from tests.service.stateful.walk import GUESS_COLUMN, guess_cell, require, rule

STEPS_BEFORE_IMPORT = 28  # an import leaves all but the labels behind, so let things happen first


def notes_cell(ref, item):
    lines = [f"{ref.shown(by)}: {text}" for (noted, by), text in ref.notes.items() if noted == item]
    return "\n".join(filter(None, [ref.notes_in_file.get(item), *lines])) or None


def status_of(ref, item):
    votes = ref.votes[item]
    if decided := deciding(votes):
        return "ruled" if decided[0].final else "voted" if ref.is_full(item) else "pending"
    if all(vote.is_abstention for vote in votes):
        return None
    return "tied" if any(vote.label for vote in votes) else "skipped"


def checked_export(walk, ref):
    """The exported rows, by id."""
    lines = walk.api.request("GET", "/export", format="jsonl", wait=0).text.splitlines()
    rows = [json.loads(line) for line in lines]
    assert [(row["id"], row["text"]) for row in rows] == list(ref.rows.items())
    for row in rows:
        votes = deciding(ref.votes[ref.original(row["id"])])
        credits = [(v.label, ref.shown(v.annotator), source_of(v.annotator)) for v in votes]
        credit = tuple(row.get(f"sparseband_{name}") for name in ("label", "annotator", "source"))
        assert credit in (credits or [(None, None, None)])
        assert row["sparseband_status"] == status_of(ref, ref.original(row["id"]))
        if ref.takes_guesses and not ref.finds and credit[2] == "human":
            assert row["sparseband_best_label"] == credit[0]
        assert row.get("sparseband_notes") == notes_cell(ref, row["id"])
    predicted = [None] * len(rows)
    if ref.models:
        texts = [{"text": text, GUESS_COLUMN: guess_cell(i)} for i, text in ref.rows.items()]
        reply = walk.api.http.post(f"/v1/sessions/{walk.info['id']}/predict", json={"rows": texts})
        predicted = [prediction["label"] for prediction in reply.json()["predictions"]]
    if ref.finds:
        predicted = [
            None if r["sparseband_label"] else p for r, p in zip(rows, predicted, strict=True)
        ]
    assert [row.get("sparseband_prediction") for row in rows] == predicted
    return {row["id"]: row for row in rows}


@rule(cards=2)
def export(walk, ref):
    checked_export(walk, ref)


@rule()
def export_one_class(walk, ref):
    name = walk.choose(ref.classes)
    lines = walk.api.request("GET", "/export", format="jsonl", label=name, wait=0).text.splitlines()
    theirs = [item for item, label in ref.in_force().items() if label == name]
    assert [json.loads(line)["id"] for line in lines] == theirs


@rule()
def go_on_from_the_export(walk, ref):
    require(walk.steps_in_session > STEPS_BEFORE_IMPORT and ref.in_force())
    walk.check(everything=True)
    rows, kind = checked_export(walk, ref), walk.choose(["csv", "jsonl", "parquet"])
    content = walk.api.request("GET", "/export", format=kind, wait=0).content
    walk.api.send("DELETE", "")
    walk.api.send("DELETE", pool := f"/v1/pools/{walk.info['pool_id']}")
    walk.api.get(pool, status=404)
    end_invitations(walk)
    walk.start_session(f"export.{kind}", content, ref.rows, ref.classes)
    for item, label in ref.in_force().items():
        annotator = rows[item]["sparseband_annotator"]
        vote = next(v for v in deciding(ref.votes[item]) if ref.shown(v.annotator) == annotator)
        audit = vote.audit and item not in ref.training_labels()
        walk.ref.cast(item, Vote(annotator, label, vote.final, imported=True, audit=audit))
    walk.ref.notes_in_file = {item: notes_cell(ref, item) for item in ref.rows}
