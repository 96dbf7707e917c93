"""Algorithm 1 through the service: quotas, replacements and closed epochs."""

import numpy as np
import pytest

from tests.support.samples import npy_bytes

ROWS = np.random.default_rng(0).standard_normal((3000, 20)).astype("f4")
SETTINGS = {"strategy": "zhang2018", "sparsity": 2, "epsilon": 0.05, "c1": 0.02}


def oracle(items):
    return ["yes" if item.data["vector"][3] > item.data["vector"][7] else "no" for item in items]


def answer(session, items):
    session.label(dict(zip([item.id for item in items], oracle(items), strict=True)))


@pytest.fixture(scope="session")
def vectors(upload):
    return upload(npy_bytes(ROWS), "rows.npy")


@pytest.fixture
def session(client, vectors):
    return client.create_session(vectors.id, ["no", "yes"], **SETTINGS)


def test_it_shows_its_plan_and_follows_it_to_the_end(session):
    info = session.info()
    assert (info.plan.epochs, info.intercept) == (4, False)
    assert info.plan.labels == sum(info.plan.quotas)
    while (offer := session.next(1000, wait=30)).items:
        assert len(offer.items) <= info.plan.quotas[offer.epoch]
        if offer.epoch:
            scores = session.predict([item.data for item in offer.items])
            assert max(abs(prediction.score) for prediction in scores) <= offer.band + 1e-6
        answer(session, offer.items)
    assert offer.status == "finished"
    assert [model.epoch for model in session.models()] == [0, 1, 2, 3]
    assert {weight.index for weight in session.model().weights} == {3, 7}


def test_it_never_leases_more_than_the_quota_needs_and_replaces_a_skip(session):
    quota = session.info().plan.quotas[0]
    drawn = session.next(1000).items
    assert len(drawn) == quota
    assert session.next(annotator="other").status == "all_leased"
    session.skip([drawn[0].id])
    answer(session, drawn[1:])
    [replacement] = session.next(1000, wait=30).items
    assert replacement.id not in {item.id for item in drawn}
    answer(session, [replacement])
    assert session.model().labels_used == quota


def test_two_annotators_at_their_own_pace_are_asked_the_quota_and_no_more(client, vectors):
    session = client.create_session(vectors.id, ["no", "yes"], votes=2, **SETTINGS)
    asked = {"quick": [], "slow": []}
    for name in [*["quick"] * 3, *["quick", "quick", "slow"] * 1000]:
        offer = session.next(7, annotator=name)
        if offer.epoch or offer.status == "fitting":
            break
        if items := offer.items:
            asked[name] += [item.id for item in items]
            session.label(
                dict(zip(asked[name][-len(items) :], oracle(items), strict=True)), annotator=name
            )
    assert asked["quick"] == asked["slow"]
    assert len(set(asked["slow"])) == session.info().plan.quotas[0] == session.model().labels_used


def test_only_drawn_items_count_toward_the_quota(session):
    drawn = {item.id for item in session.next(1000).items}
    session.label({str(row): "yes" for row in range(500) if str(row) not in drawn})
    assert not session.info().fit_due
    assert session.model().id is None


def test_a_closed_epoch_is_kept_and_marked_when_one_of_its_labels_changes(session):
    drawn = session.next(1000).items
    answer(session, drawn)
    before = session.model()
    session.undo(drawn[0].id)
    after = session.model()
    assert (before.labels_changed, after.labels_changed) == (False, True)
    assert (after.id, after.weights) == (before.id, before.weights)


def test_a_pool_smaller_than_the_quota_finishes_and_says_so(client, upload):
    pool = upload(npy_bytes(ROWS[:30]), "rows.npy")
    session = client.create_session(pool.id, ["no", "yes"], strategy="zhang2018", sparsity=2)
    assert session.run(oracle) == 30
    assert session.info().status == "finished"
    first = session.model() and session.model(model_id=next(session.models()).id)
    assert any("quota" in note for note in first.notes)


def test_a_spent_budget_closes_one_epoch_however_often_it_is_spent_again(session):
    session.set_budget(10)
    drawn = session.next(1000).items
    answer(session, drawn)
    first = session.model()
    for _ in range(3):
        session.undo(drawn[0].id)
        answer(session, drawn[:1])
    assert (session.model().id, first.labels_used) == (first.id, 10)
    assert session.set_budget(None).status == "labeling"


def test_votes_outside_the_draw_do_not_keep_a_budget_from_finishing(client, vectors):
    session = client.create_session(vectors.id, ["no", "yes"], votes=2, budget=5, **SETTINGS)
    session.label({"2999": "yes"}, annotator="first")
    assert [session.run(oracle, annotator=name) for name in ("first", "second")] == [4, 5]
    assert (session.info().status, session.model().labels_used) == ("finished", 4)


def test_a_wait_lasts_through_epochs_whose_labels_are_all_known(session):
    session.label({str(n): "yes" if row[3] > row[7] else "no" for n, row in enumerate(ROWS)})
    assert session.model().epoch == session.info().plan.epochs - 1


def test_skipping_everything_can_be_undone(client, upload):
    pool = upload(npy_bytes(ROWS[:5]), "rows.npy")
    session = client.create_session(pool.id, ["no", "yes"], **SETTINGS)
    session.skip("01234"[n] for n in range(5))
    assert session.next(wait=30).status == "finished"
    session.undo("2")
    assert [item.id for item in session.next(5).items] == ["2"]
