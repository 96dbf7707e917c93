"""References that are merged, split, labeled, added and removed in seeded orders.

Their duplicates have answers of their own, which the main walk's never do. STATEFUL_SEEDS works
here too.
"""

import json
import random
from collections import Counter
from itertools import combinations, permutations
from typing import NamedTuple

import pytest

from tests.service.stateful.api import WAIT, Api
from tests.service.stateful.test_stateful import STEPS, seeds, telling_the_steps
from tests.service.stateful.walk import NotNowError, require
from tests.support.samples import CLASSES


class Record(NamedTuple):
    """Those of one subject and DOI are merged. With another DOI they are a doubtful pair."""

    subject: str
    doi: int
    has_abstract: bool = True
    keyword: str = "health"

    def ris(self):
        fields = {
            "TY": "JOUR",
            "TI": f"{self.subject} and memory in older adults, a randomised trial",
            "AU": f"{self.subject}son, N.",
            "PY": 2019,
            "DO": f"10.1000/{self.doi}",
            "AB": f"{self.subject} helped them to remember a list of words." * self.has_abstract,
            "KW": self.keyword,
        }
        return "".join(f"{tag}  - {text}\n" for tag, text in fields.items() if text) + "ER  - \n"


FIRST = [Record("Naps", 1), Record("Naps", 1), Record("Tea", 2, False), Record("Walks", 3)]
FIRST += [Record("Walks", 4), Record("Chess", 5), Record("Tea", 2, False, "drinks")]
LATER = [Record("Tea", 2), Record("Chess", 5, keyword="games")]


def joined(groups, one, other):
    both = groups[one] | groups[other]
    return groups | dict.fromkeys(both, both)


class Library:
    """A pool with its session, and what they should hold, as docs/references.md tells it."""

    def __init__(self, api, seed):
        self.api, self.random = api, random.Random(seed)
        self.records = {str(number): record for number, record in enumerate(FIRST)}
        self.later, self.removed, self.decisions, self.votes = list(LATER), set(), [], {}
        pool = api.send("POST", "/v1/pools", files=self.file(FIRST), wait=WAIT)
        self.pool = f"/v1/pools/{pool['id']}"
        request = {"pool_id": pool["id"], "classes": CLASSES}
        api.session_id = api.send("POST", "/v1/sessions", request)["id"]
        self.regroup()

    def file(self, records):
        return {"file": ("search.ris", "".join(record.ris() for record in records).encode())}

    def choose(self, options):
        return self.random.choice(require(sorted(options)))

    @property
    def items(self):
        return [item for item in self.records if item not in self.removed]

    def leader(self, item):
        return min(self.groups[item], key=lambda i: (not self.records[i].has_abstract, int(i)))

    def labels_of(self, item):
        return [self.votes[each] for each in self.groups[item] if each in self.votes]

    def label_of(self, item):
        """Its own, or else the majority's among its duplicates."""
        tally = Counter(self.labels_of(item))
        leaders = [label for label, count in tally.items() if count == max(tally.values())]
        return self.votes.get(item) or (leaders[0] if len(leaders) == 1 else None)

    def grouping(self, merges):
        """Decisions come before the rules' merges, and later decisions before earlier ones."""
        groups, apart = {item: {item} for item in self.items}, []
        for pair, same in [*reversed(self.decisions), *((pair, True) for pair in merges)]:
            if self.removed.intersection(pair) or pair[0] in groups[pair[1]]:
                continue
            if not same:
                apart.append(set(pair))
            elif not any(each <= groups[pair[0]] | groups[pair[1]] for each in apart):
                groups = joined(groups, *pair)
        return groups, apart

    def pairs(self, **which):
        found = self.api.list(f"{self.pool}/duplicates", "duplicates", **which)
        return sorted((each["item"]["id"], each["original"]["id"]) for each in found)

    def regroup(self):
        """A copy of two that were told apart may join either, so any order of merges will do."""
        pairs = [(a, b, self.records[a], self.records[b]) for a, b in combinations(self.items, 2)]
        merges = [(a, b) for a, b, one, other in pairs if one.doi == other.doi]
        shown, groups = self.pairs(), {item: {item} for item in self.items}
        for pair in shown:
            groups = joined(groups, *pair)
        assert groups in (self.grouping(order)[0] for order in permutations(merges))
        self.groups, apart = groups, self.grouping([])[1]
        assert shown == sorted((i, self.leader(i)) for i in self.items if i != self.leader(i))
        assert set(map(frozenset, self.pairs(doubtful=True))) == {
            frozenset(map(self.leader, (a, b)))
            for a, b, one, other in pairs
            if one.subject == other.subject and a not in groups[b]
            if not any(each <= groups[a] | groups[b] for each in apart)
        }

    def change(self, method, route, body=None, **options):
        self.api.send(method, f"{self.pool}/{route}", body, wait=WAIT, **options)

    def decide(self, pair, same):
        self.change("PUT", "duplicates", {"item_ids": pair, "same": same})
        self.decisions.append((pair, same))
        self.regroup()

    def check(self):
        lines = self.api.request("GET", "/export", format="jsonl", wait=0).iter_lines()
        exported = [(row["id"], row["sparseband_label"]) for row in map(json.loads, lines)]
        assert exported == [(item, self.label_of(item)) for item in self.items]
        leaders, info = set(map(self.leader, self.items)), self.api.get("")
        assert (info["distinct_rows"], info["fit_error"]) == (len(leaders), None)
        assert info["labeled"] == len(self.votes.keys() - self.removed)
        offer = self.api.send("POST", "/next", {"count": len(self.records)})
        unread = sorted(item for item in leaders if not self.labels_of(item))
        assert sorted(item["id"] for item in offer["items"]) == unread


def merge(library):
    """Mostly one that has a label, since that is where the rules meet."""
    one = library.choose(library.votes.keys() - library.removed or library.items)
    library.decide([one, library.choose(set(library.items) - library.groups[one])], same=True)


def split(library):
    merged = [item for item in library.items if len(library.groups[item]) > 1]
    one = library.choose([item for item in merged if library.labels_of(item)] or merged)
    library.decide([one, library.choose(library.groups[one] - {one})], same=False)


def settle_a_doubt(library):
    library.decide(library.choose(library.pairs(doubtful=True)), library.choose([False, True]))


def reverse_a_decision(library):
    standing = [(list(p), same) for p, same in library.decisions if library.removed.isdisjoint(p)]
    pair, same = library.choose(standing)
    library.decide(pair[::-1], not same)


def label(library):
    item = library.choose(item for item in library.items if not library.labels_of(item))
    library.votes[item] = name = library.choose(CLASSES)
    library.api.send("POST", "/labels", {"labels": [{"item_id": item, "label": name}]})


def undo(library):
    item = library.choose(library.votes.keys() - library.removed)
    library.api.send("DELETE", "/labels", item_id=item)
    del library.votes[item]


def add_a_copy(library):
    record = library.choose(library.later)
    library.change("POST", "rows", files=library.file([record]))
    library.later.remove(record)
    shown = library.api.list(f"{library.pool}/items", "items")
    [new] = {item["id"] for item in shown} - library.records.keys()
    library.records[new] = record
    library.regroup()


def remove(library):
    """Its label stays with each of its duplicates that would be left without one."""
    item = library.choose(i for i in library.items if len(library.groups[i]) > 1)
    mates = library.groups[item] - {item}
    library.change("POST", "removals", {"item_ids": [item]})
    library.removed.add(item)
    library.regroup()
    labeled = {each["item_id"] for each in library.api.list("/labels", "labels")}
    for mate in mates if item in library.votes else ():
        if not library.labels_of(mate):
            [heir] = labeled & library.groups[mate]
            library.votes[heir] = library.votes[item]


def restore(library):
    item = library.choose(library.removed)
    library.change("POST", "restorations", {"item_ids": [item]})
    library.removed.remove(item)
    library.regroup()


DECK = [merge, split, settle_a_doubt, reverse_a_decision, label, undo, add_a_copy, remove, restore]


@pytest.mark.parametrize("seed", seeds())
def test_decisions_on_references_outlast_other_changes(server, http, seed):
    turn = 2 * seed + server.settings["database"].startswith("sqlite")
    with telling_the_steps(api := Api(http, [f"seed {turn}"])):
        library = Library(api, turn)
        for _ in range(3):
            label(library)
        deck = DECK * max(1, STEPS // 25)
        library.random.shuffle(deck)
        put_off = [rule for rule in deck if not play(library, rule)]
        put_off = [rule for rule in put_off if not play(library, rule)]
        assert not {merge, split, reverse_a_decision} & set(put_off)


def play(library, rule):
    library.api.log.append(rule.__name__)
    try:
        rule(library)
    except NotNowError:
        return False
    library.check()
    return True
