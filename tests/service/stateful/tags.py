"""The walk for the other kind of question. An answer is a dict by tag, which lacks the unknown."""

import json
import random
from collections import Counter
from dataclasses import dataclass, field

from tests.service.stateful.api import WAIT, Api
from tests.service.stateful.rules.answers import signed
from tests.service.stateful.votes import ANNOTATORS, PEOPLE, PROGRAMS
from tests.service.stateful.walk import NotNowError, require
from tests.support.samples import csv_bytes
from tests.support.tags import TAGS, tagged_rows, tags_of

TIED = "tied"
RULES = []


@dataclass
class Vote:
    annotator: str
    said: dict[str, bool] | None  # None is a skip
    final: bool = False
    imported: bool = False
    order: int = 0


def in_force(votes):
    """Tag by tag, as docs/tags.md tells it. None if nobody has answered."""
    labels = [vote for vote in votes if vote.said is not None]
    rulings = sorted((vote for vote in labels if vote.final), key=lambda vote: -vote.order)
    people = [vote for vote in labels if not vote.final and vote.annotator in PEOPLE]
    tiers = [[ruling] for ruling in rulings]
    tiers += [[v for v in people if not v.imported], [v for v in people if v.imported]]
    decided = {}
    for tier in tiers if rulings or people else [labels]:
        for tag in {tag for vote in tier for tag in vote.said} - decided.keys():
            lead = sum(1 if vote.said[tag] else -1 for vote in tier if tag in vote.said)
            decided[tag] = lead > 0 if lead else TIED
    return decided if labels else None


def as_dict(shown, tags):
    given = {tag: tag in shown["tags"] for tag in tags if tag not in shown["unknown"]}
    return given | dict.fromkeys(shown.get("tied", ()), TIED)


@dataclass
class TagWalk:
    api: Api
    random: random.Random
    seats: int
    tags: list[str] = field(default_factory=lambda: list(TAGS))
    rows: dict[str, str] = field(
        default_factory=lambda: {r["id"]: r["text"] for r in tagged_rows(40)}
    )
    removed: dict[str, str] = field(default_factory=dict)
    votes: dict[str, list[Vote]] = field(default_factory=dict)
    withdrawn: list[tuple[str, Vote]] = field(default_factory=list)
    fired: Counter = field(default_factory=Counter)

    def start(self, name=None, content=None):
        content = content or csv_bytes([{"id": i, "text": text} for i, text in self.rows.items()])
        pool = self.api.send(
            "POST", "/v1/pools", files={"file": (name or "rows.csv", content)}, wait=WAIT
        )
        request = {"pool_id": pool["id"], "tags": self.tags, "votes": self.seats}
        self.pool = f"/v1/pools/{pool['id']}"
        self.api.session_id = self.api.send("POST", "/v1/sessions", request)["id"]

    def choose(self, options):
        return self.random.choice(require(list(options)))

    def stored(self):
        return [(item, vote) for item, own in self.votes.items() for vote in own]

    def live(self):
        return [(item, vote) for item, vote in self.stored() if item in self.rows]

    def vote_of(self, item, annotator, final=False):
        own = (v for v in self.votes.get(item, ()) if (v.annotator, v.final) == (annotator, final))
        return next(own, None)

    def some_answer(self, item):
        """Mostly what the text tells, and at times of only some tags."""
        among = self.tags if self.random.random() < 0.7 else [self.choose(self.tags)]
        said = {tag: (tag in tags_of(item)) != (self.random.random() < 0.2) for tag in among}
        return said, {"tags": [tag for tag in said if said[tag]]}, {"among": among}

    def cast(self, item, annotator, said, final=False):
        own = self.vote_of(item, annotator, final)
        if own and own.said and said:
            said = own.said | said
        others = [vote for vote in self.votes.get(item, ()) if vote is not own]
        self.votes[item] = [*others, Vote(annotator, said, final, order=len(self.api.log))]

    def answer(self, annotator, item):
        (said, choice, among), own = self.some_answer(item), self.vote_of(item, annotator)
        body = {**signed(annotator), **among, "labels": [{"item_id": item, **choice}]}
        earlier = own.said if own and own.said and not own.imported else {}
        if any(earlier.get(tag, value) != value for tag, value in said.items()):
            self.api.send("POST", "/labels", body, status=409)
        else:
            self.api.send("POST", "/labels", body)
            self.cast(item, annotator, said)

    def change_tags(self, route, body, change):
        self.api.send("POST", f"/tags{route}", body)
        for _, vote in self.stored() + self.withdrawn:
            if vote.said and body["name"] in vote.said:
                change(vote.said, vote.said.pop(body["name"]))

    def play(self, rule):
        self.api.log.append(rule.__name__)
        try:
            rule(self)
        except NotNowError:
            return
        self.fired[rule] += 1
        self.check()

    def check(self):
        while (info := self.api.get(""))["fit_due"]:
            assert info["fit_error"] is None
            self.api.get("/model", wait=WAIT)
        assert info["tags"] == self.tags
        decided = {item: in_force(self.votes.get(item, ())) for item in self.rows}
        decided = {item: said for item, said in decided.items() if said is not None}
        labels = self.api.list("/labels", "labels")
        assert {each["item_id"]: as_dict(each, self.tags) for each in labels} == decided
        ties = sum(TIED in said.values() for said in decided.values())
        assert (info["labeled"], info["tied"]) == (len(decided) - ties, ties)
        given = Counter(tag for said in decided.values() for tag in said if said[tag] is True)
        assert Counter(self.api.get("/agreement")["classes"]) == given
        unknown = Counter(tag for said in decided.values() for tag in self.tags if tag not in said)
        assert self.api.get("/tags/unknown", limit=3)["counts"] == unknown


def rule(function):
    RULES.append(function)
    return function


@rule
def answer_an_offer(walk):
    annotator = walk.choose(ANNOTATORS)
    for item in walk.api.send("POST", "/next", {**signed(annotator), "count": 4})["items"]:
        walk.answer(annotator, item["id"])


@rule
def answer_a_row_again(walk):
    walk.answer(walk.choose(ANNOTATORS), walk.choose(walk.live())[0])


@rule
def skip(walk):
    item = walk.choose(item for item in walk.rows if not walk.votes.get(item))
    annotator = walk.choose(ANNOTATORS)
    walk.api.send("POST", "/skips", {**signed(annotator), "item_ids": [item]})
    walk.cast(item, annotator, None)


@rule
def correct(walk):
    item, vote = walk.choose(walk.live())
    require(not walk.vote_of(item, vote.annotator, final=True))
    said, choice, among = walk.some_answer(item)
    walk.api.send("PUT", "/labels", {**signed(vote.annotator), **choice, **among}, item_id=item)
    walk.cast(item, vote.annotator, said)


@rule
def make_a_ruling(walk):
    item, person = walk.choose(walk.live())[0], walk.choose(PEOPLE)
    said, choice, among = walk.some_answer(item)
    walk.api.send(
        "PUT", "/labels", {**signed(person), **choice, **among, "final": True}, item_id=item
    )
    walk.cast(item, person, said, final=True)


@rule
def undo(walk):
    item, vote = walk.choose(walk.live())
    walk.api.send("DELETE", "/labels", item_id=item, annotator=vote.annotator, final=vote.final)
    walk.votes[item].remove(vote)


@rule
def withdraw_or_restore(walk):
    if walk.withdrawn:
        walk.api.send("DELETE", "/withdrawals", annotator=walk.withdrawn[0][1].annotator)
        for item, vote in walk.withdrawn:
            if not walk.vote_of(item, vote.annotator, vote.final):
                walk.votes[item].append(vote)
        walk.withdrawn = []
        return
    annotator = walk.choose(walk.live())[1].annotator
    walk.api.send("POST", "/withdrawals", {"annotator": annotator})
    walk.withdrawn = [(item, vote) for item, vote in walk.stored() if vote.annotator == annotator]
    for item, vote in walk.withdrawn:
        walk.votes[item].remove(vote)


@rule
def add_a_tag(walk):
    """A name may have been another tag's."""
    name = walk.choose([*(tag for tag in TAGS if tag not in walk.tags), f"tag {len(walk.api.log)}"])
    walk.api.send("POST", "/tags", {"name": name})
    walk.tags.append(name)


@rule
def rename_a_tag(walk):
    old, new = walk.choose(walk.tags), f"tag {len(walk.api.log)}"
    walk.change_tags("/rename", {"name": old, "to": new}, lambda said, was: said.update({new: was}))
    walk.tags[walk.tags.index(old)] = new


@rule
def merge_tags(walk):
    old, into = walk.random.sample(require(len(walk.tags) > 3) and walk.tags, 2)
    walk.change_tags(
        "/merge",
        {"name": old, "into": into},
        lambda said, was: said.update({into: was or said.get(into, False)}),
    )
    walk.tags.remove(old)


@rule
def remove_a_tag(walk):
    old = walk.choose(require(len(walk.tags) > 3) and walk.tags)
    walk.change_tags("/remove", {"name": old}, lambda said, was: None)
    walk.tags.remove(old)


@rule
def edit_a_row(walk):
    item = walk.choose(walk.live())[0]
    walk.rows[item] += " please"
    content = csv_bytes([{"id": item, "text": walk.rows[item]}])
    walk.api.send("POST", f"{walk.pool}/rows", files={"file": ("edit.csv", content)}, wait=WAIT)


@rule
def remove_or_restore_a_row(walk):
    item = walk.choose(walk.removed or [item for item, _ in walk.live()])
    route, source, target = (
        ("restorations", walk.removed, walk.rows)
        if walk.removed
        else ("removals", walk.rows, walk.removed)
    )
    walk.api.send("POST", f"{walk.pool}/{route}", {"item_ids": [item]}, wait=WAIT)
    target[item] = source.pop(item)


@rule
def pin_and_export(walk):
    """The export says of each row what `predict` does, whatever has become of the model's tags."""
    model = walk.api.get("/model")
    require(model["id"])
    walk.api.send(
        "PUT", "/live", {"model_id": "newest" if walk.random.random() < 0.5 else model["id"]}
    )
    rows = list(
        map(json.loads, walk.api.request("GET", "/export", format="jsonl").text.splitlines())
    )
    predicted = walk.api.send("POST", "/predict", {"rows": [{"text": r["text"]} for r in rows]})
    assert [r["sparseband_prediction"] for r in rows] == [
        p["tags"] for p in predicted["predictions"]
    ]
    assert {tag for row in rows for tag in row["sparseband_prediction"]} <= set(walk.tags)


def go_on_from_the_export(walk):
    """A tie comes back as unknown."""
    kind = walk.choose(["csv", "jsonl", "parquet"])
    shown = {each["item_id"]: each for each in walk.api.list("/labels", "labels")}
    walk.start(f"export.{kind}", walk.api.request("GET", "/export", format=kind).content)
    decided = {
        item: {tag: said for tag, said in in_force(walk.votes[item]).items() if said != TIED}
        for item in shown
    }
    walk.votes = {
        item: [Vote(shown[item]["annotator"], said, shown[item]["final"], imported=True)]
        for item, said in decided.items()
    }
    walk.removed, walk.withdrawn = {}, []


def audit(walk):
    """Its figures are those of the labels in force, and no model learns them."""
    used = walk.api.get("/model", model_id="newest")["labels_used"]
    for annotator in ANNOTATORS:  # a refused answer leaves its row out
        walk.api.send("DELETE", "/leases", annotator=annotator)
    started = walk.api.send("POST", "/audits", {"size": 40, "model_id": "newest"})
    path = f"/audits/{started['id']}"
    for person in PEOPLE:
        ask = {"annotator": person, "audit": True, "count": 40, "wait": WAIT}
        for item in walk.api.send("POST", "/next", ask)["items"]:
            said = {tag: tag in tags_of(item["id"]) for tag in walk.tags}
            labels = [{"item_id": item["id"], "tags": [tag for tag in said if said[tag]]}]
            walk.api.send("POST", "/labels", {"annotator": person, "labels": labels})
            walk.cast(item["id"], person, said)
    for item, votes in walk.votes.items():  # a tie holds an audit up
        if item in walk.rows and TIED in (in_force(votes) or {}).values():
            ruling = {"annotator": PEOPLE[0], "tags": [], "final": True}
            walk.api.send("PUT", "/labels", ruling, item_id=item)
            walk.cast(item, PEOPLE[0], dict.fromkeys(walk.tags, False), final=True)
    for draw in walk.api.list(f"{path}/draws", "draws"):
        people = [
            v for v in walk.votes[draw["item_id"]] if v.annotator not in PROGRAMS and not v.imported
        ]
        said = in_force(people) or {}
        assert set(draw["tags"] or ()) == {tag for tag in said if said[tag] is True}
    assert walk.api.get(path, wait=WAIT)["estimates"]["micro_f1"]
    assert walk.api.get("/model", model_id="newest")["labels_used"] == used
