"""Random interleavings of lease, label, skip, undo, expiry and fit, against a plain model."""

import io
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sparseband.service.models.fitting import run_fit
from sparseband.service.pools.importing import run_import
from sparseband.service.pools.uploading import ImportOptions, receive_upload
from sparseband.service.refusals import ConflictError
from sparseband.service.storage.migrating import open_database

from sparseband.service import jobs
from sparseband.service.callers import LOCAL_USER
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.labeling import answering, history, offers, review
from sparseband.service.models import showing
from sparseband.service.paging import Paging
from sparseband.service.sessions import creation, management
from sparseband.service.storage import schema
from sparseband.wire.labeling import Ask, Correction, NewLabels, NewSkips
from sparseband.wire.sessions import NewSession
from tests.support.samples import CLASSES, csv_bytes, messages

ROWS = messages(16)
EVERYTHING = Paging(None, 1000)
annotators = st.sampled_from(["ada", "bob", "cy"])
items = st.sampled_from([row["id"] for row in ROWS])
classes = st.sampled_from(CLASSES)


class Labeling(RuleBasedStateMachine):
    def __init__(self, context, pool_id):
        super().__init__()
        self.context, self.pool_id, self.id = context, pool_id, None
        self.answers = {}  # (item, annotator): a label, or None for a skip
        self.leases = set()  # (item, annotator)
        self.abstained = set()
        self.events = 0

    @initialize(votes=st.integers(1, 2), strategy=st.sampled_from(["adaptive", "zhang2018"]))
    def start(self, votes, strategy):
        self.votes, self.has_quota = votes, strategy == "zhang2018"
        own = {"sparsity": 2, "c1": 0.001} if self.has_quota else {}
        request = NewSession(
            pool_id=self.pool_id, classes=CLASSES, votes=votes, strategy=strategy, **own
        )
        self.id = creation.create_session(self.context, request, None)

    def teardown(self):
        if self.id:
            management.delete_session(self.context, self.id)

    def voters(self, item):
        return {annotator for answered, annotator in self.answers if answered == item}

    def answered(self, item, annotator, label):
        self.events += self.answers.get((item, annotator), "nothing") != label
        self.answers[item, annotator] = label
        full = len(self.voters(item)) >= self.votes
        self.leases -= {(i, a) for i, a in self.leases if i == item and (full or a == annotator)}

    def in_force(self):
        tallies = {item: Counter() for item, _ in self.answers}
        for (item, _), label in self.answers.items():
            tallies[item][label] += 1
        return {
            i: max(CLASSES, key=t.__getitem__) for i, t in tallies.items() if t["ham"] != t["spam"]
        }

    @rule(annotator=annotators, count=st.integers(1, 8), label=st.none() | classes)
    def lease(self, annotator, count, label):
        offer = offers.make_offer(self.context, self.id, annotator, Ask(count=count))
        given = {(item.id, annotator) for item in offer.items}
        assert len(given) == len(offer.items) <= count
        assert not given & self.answers.keys()
        own = {lease for lease in self.leases if lease[1] == annotator}
        if not self.has_quota:  # under a quota, a lease also ends when its row leaves the draw
            assert len(given & own) == min(count, len(own))
            for item, _ in given - own:
                holders = {holder for leased, holder in self.leases if leased == item}
                assert len(holders | self.voters(item)) < self.votes
            if len(given) < count:  # so nothing that is open to them has been held back
                for item in (row["id"] for row in ROWS):
                    busy = self.voters(item) | {a for i, a in self.leases | given if i == item}
                    assert annotator in busy or len(busy) >= self.votes
        self.leases |= given
        for item in offer.items if label else []:
            self.label(annotator, item.id, label)

    @rule(annotator=annotators, item=items, label=st.none() | classes)
    def label(self, annotator, item, label):
        def send():
            if label is None:
                skips = NewSkips(annotator=annotator, item_ids=[item])
                return answering.add_skips(self.context, self.id, skips, None, LOCAL_USER)
            batch = NewLabels(annotator=annotator, labels=[{"item_id": item, "label": label}])
            return answering.add_labels(self.context, self.id, batch, None, LOCAL_USER)

        if self.answers.get((item, annotator)) in (None, label):
            send()
            self.answered(item, annotator, label)
        else:
            with pytest.raises(ConflictError):
                send()

    @rule(annotator=annotators, item=items, label=classes)
    def correct(self, annotator, item, label):
        fix = Correction(annotator=annotator, label=label)
        answering.correct_label(self.context, self.id, item, fix, None, LOCAL_USER)
        self.answered(item, annotator, label)

    @rule(item=items)
    def abstain(self, item):
        skips = NewSkips(annotator="rules", source="automated", item_ids=[item])
        answering.add_skips(self.context, self.id, skips, None, LOCAL_USER)
        self.events += item not in self.abstained
        self.abstained.add(item)

    @precondition(lambda self: self.answers)
    @rule(data=st.data())
    def undo(self, data):
        item, annotator = data.draw(st.sampled_from(sorted(self.answers)))
        for _attempt in range(2):
            answering.undo_answer(
                self.context, self.id, item, annotator, f"undo {self.events}", LOCAL_USER
            )
        del self.answers[item, annotator]
        self.events += 1
        if len(self.voters(item)) + sum(i == item for i, _ in self.leases) < self.votes:
            self.leases.add((item, annotator))

    @rule()
    def expire(self):
        with self.context.database.write() as db:
            db.execute(schema.leases.update().values(expires_at=0))
        self.leases.clear()

    @rule()
    def fit(self):
        before = showing.list_models(self.context, self.id, EVERYTHING).models
        while claim := jobs.claim_next(self.context.database, ["fit"]):
            run_fit(self.context, claim)
        after = showing.list_models(self.context, self.id, EVERYTHING).models
        assert after[: len(before)] == before
        assert [model.epoch for model in after] == list(range(len(after)))
        if len(after) > len(before) and not self.has_quota:
            assert after[-1].labels_used == len(self.in_force())

    @invariant()
    def the_server_agrees(self):
        labels = review.list_labels(self.context, self.id, None, EVERYTHING).labels
        assert {label.item_id: label.label for label in labels} == self.in_force()
        events = history.list_history(
            self.context, self.id, history.Filter(), False, EVERYTHING
        ).events
        assert [event.number for event in events] == list(range(1, self.events + 1))
        info = management.show_session(self.context, self.id)
        assert info.labeled == len({item for (item, _), label in self.answers.items() if label})
        assert info.abstained == len(self.abstained - {item for item, _ in self.answers})
        if not self.has_quota:
            exhausted = all(len(self.voters(row["id"])) >= self.votes for row in ROWS)
            assert (info.status == "finished") == exhausted


def test_any_interleaving_keeps_the_rules(new_database):
    context = Context.create(Config(), open_database(new_database()))
    file = io.BytesIO(csv_bytes(ROWS))
    pool_id = receive_upload(context, "rows.csv", file, ImportOptions(), None)
    run_import(context, jobs.claim_next(context.database, ["import"]))
    quick = settings(
        max_examples=25,
        stateful_step_count=30,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Labeling(context, pool_id), settings=quick)
