"""`adaptive` with many classes, and what it takes from descriptions and unlabeled rows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from sparseband.learner.contract import Descriptions, Labels, Task
from sparseband.learner.decision import classify, margins
from sparseband.learner.epoch import close_epoch
from sparseband.learner.guides import dense
from sparseband.learner.loop import Loop
from sparseband.learner.pool import ArrayPool, FeatureGroup, Window
from sparseband.learner.settings import Settings
from sparseband.learner.strategies.adaptive import epoch

WORDS = 400


@pytest.fixture
def random():
    return np.random.default_rng(0)


def blobs(random, sizes, dimension=20, spread=0.5):
    truth = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = random.standard_normal((len(sizes), dimension))
    noise = spread * random.standard_normal((len(truth), dimension))
    return (centres[truth] + noise).astype(np.float32), truth


def texts(random, truth, own=2):
    """Each has a few of its class's twelve words, and six that are common to all."""
    words = np.hstack(
        [
            12 * truth[:, None] + random.integers(12, size=(len(truth), own)),
            random.integers(WORDS // 2, WORDS, size=(len(truth), 6)),
        ]
    )
    features = np.zeros((len(truth), WORDS), np.float32)
    np.put_along_axis(features, words, 0.35, axis=1)
    return ArrayPool(csr_array(features), [FeatureGroup("word", 0, WORDS)])


def describing(classes):
    """Class k is described by half the words of `classes[k]`."""
    features = np.zeros((len(classes), WORDS), np.float32)
    np.put_along_axis(features, 12 * np.array(classes)[:, None] + np.arange(6), 0.4, axis=1)
    return Descriptions(csr_array(features), np.arange(len(classes)), np.zeros(len(classes), bool))


def task_for(pool, truth, rows, descriptions=None, **settings):
    rows = np.asarray(rows)
    task = Task(Settings(**settings), pool, 0, Labels(rows, truth[rows]), np.arange(0))
    return replace(task, classes=truth.max() + 1, descriptions=descriptions)


def called(fit, pool):
    return classify(fit.decision.scores(pool.take(np.arange(pool.size))))


def accuracy(task, truth):
    return np.mean(called(epoch.fit(task).fit, task.pool) == truth)


def label_until(loop, truth, total):
    while len(loop.labels) < total:
        loop.tell({row: int(truth[row]) for row in loop.ask(10).tolist()})


def test_from_no_labels_it_finds_and_learns_every_class_however_small(random):
    features, truth = blobs(random, [400] * 4 + [12] * 4)
    loop = Loop(Settings(), ArrayPool(features), classes=8)
    label_until(loop, truth, 50)  # as many random rows would hold all eight once in a hundred
    assert set(loop.labels.values()) == set(range(8))
    assert np.mean(called(loop.fits[-1], loop.pool) == truth) > 0.97


def test_serves_the_classes_that_it_has_seen_and_keeps_some_probability_for_the_rest(random):
    features, truth = blobs(random, [200] * 4)
    rows = np.flatnonzero(truth % 2)[:20]
    fit = close_epoch(task_for(ArrayPool(features), truth, rows, sparsity=5)).fit
    assert [scorer and len(scorer.indices) for scorer in fit.decision.scorers] == [None, 5, None, 5]
    assert np.mean(classify(fit.decision.scores(features[rows])) == truth[rows]) > 0.9
    assert 0 < fit.calibration.unseen < 0.3


def test_takes_two_hundred_classes(random):
    features, truth = blobs(random, [6] * 200, spread=0.2)
    firsts = np.unique(truth, return_index=True)[1]
    assert accuracy(task_for(ArrayPool(features), truth, firsts, sparsity=10), truth) > 0.5


def test_a_class_between_two_others_is_not_hidden(random):
    features = random.uniform(-3, 3, (1500, 2)).astype(np.float32)
    truth = np.digitize(features[:, 0], [-1, 1])
    assert accuracy(task_for(ArrayPool(features), truth, range(200)), truth) > 0.9


def test_finds_each_classs_few_features(random):
    features = random.standard_normal((3000, 200), dtype=np.float32)
    truth = features[:, :3].argmax(axis=1)
    task = task_for(ArrayPool(features), truth, range(200), sparsity=3)
    fit = epoch.fit(task).fit
    assert fit.guide == "sparse"
    assert np.mean(called(fit, task.pool) == truth) > 0.9


def test_the_band_lies_where_the_best_two_classes_are_close(random):
    features, truth = blobs(random, [500] * 4, dimension=5, spread=1.5)
    outcome = close_epoch(task_for(ArrayPool(features), truth, range(100)))
    gaps, band = margins(outcome.fit.decision.scores(features)), outcome.band
    assert np.median(gaps[band.rows[: band.inside]]) < np.median(gaps)
    assert gaps[band.rows[: band.inside]].max() == pytest.approx(band.half_width)


def test_doubts_a_slip_among_many_classes(random):
    features, truth = blobs(random, [200] * 5)
    truth[17] = (truth[17] + 1) % 5
    doubts = epoch.fit(task_for(ArrayPool(features), truth, range(100))).fit.doubts
    assert max(doubts, key=doubts.get) == 17


def test_the_solver_for_many_labels_agrees_with_the_exact_one(random, monkeypatch):
    truth = random.integers(4, size=1500)
    task = task_for(texts(random, truth, own=1), truth, range(200))
    exact = called(epoch.fit(task).fit, task.pool)
    monkeypatch.setattr(dense, "MOST_EXACT_LABELS", 100)
    assert np.mean(called(epoch.fit(task).fit, task.pool) == exact) > 0.9


def test_a_warm_start_takes_in_a_new_class(random):
    features, truth = blobs(random, [200] * 4)
    rows = np.append(np.flatnonzero(truth != 1)[:60], np.flatnonzero(truth == 1)[:5])
    state = epoch.fit(task_for(ArrayPool(features), truth, rows[:60])).state
    assert accuracy(replace(task_for(ArrayPool(features), truth, rows), state=state), truth) > 0.95


def test_descriptions_stand_in_for_labels_and_lead_to_unseen_classes(random):
    truth = random.integers(6, size=1500)
    rows = np.flatnonzero(truth < 2)[:10]
    task = task_for(texts(random, truth), truth, rows, describing(range(6)))
    assert accuracy(task, truth) > accuracy(replace(task, descriptions=None), truth) + 0.2

    one_class = task_for(task.pool, truth, np.flatnonzero(truth == 0)[:10], task.descriptions)
    assert set(truth[close_epoch(one_class).band.rows[:10]]) >= {1, 2, 3, 4, 5}


@pytest.mark.parametrize("swapped", [[1, 0], [1, 2, 3, 0], [1, 0, 2, 3]])
def test_labels_outweigh_swapped_descriptions(random, swapped):
    truth = random.integers(len(swapped), size=1500)
    task = task_for(texts(random, truth), truth, range(100))
    misled = replace(task, descriptions=describing(swapped))
    assert accuracy(misled, truth) > accuracy(task, truth) - 0.05


def test_one_label_speaks_for_its_cluster_where_a_class_is_many_clusters(random, monkeypatch):
    clusters = random.integers(16, size=1500)
    task = task_for(texts(random, clusters, own=4), clusters % 4, range(60))
    with_surroundings = accuracy(task, clusters % 4)
    monkeypatch.setattr(dense, "SURROUNDING_SIGNAL", 1e-6)
    assert with_surroundings > accuracy(task, clusters % 4) + 0.05


def test_with_many_classes_it_is_about_as_sure_as_it_is_right(random):
    features, truth = blobs(random, [300] * 8, spread=1.6)
    loop = Loop(Settings(), ArrayPool(features), classes=8)
    label_until(loop, truth, 200)
    chances = loop.fits[-1].calibration.probabilities(loop.fits[-1].decision.scores(features))
    right = np.mean(chances.argmax(axis=1) == truth)
    assert 0.5 < right < 0.95
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.12)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("order", ["as they came", "class by class"])
def test_coin_flips_earn_no_confidence_and_are_called_what_they_are(random, classes, order):
    pool, flips = texts(random, random.integers(8, size=1500)), random.integers(classes, size=1500)
    rows = np.arange(600) if order == "as they came" else np.argsort(flips[:600], kind="stable")
    outcome = close_epoch(task_for(pool, flips, rows))
    fit = outcome.fit
    chances = fit.calibration.probabilities(fit.decision.scores(pool.take(np.arange(600, 1500))))
    assert chances.max(axis=1).mean() < 1 / classes + 0.08
    assert fit.noise_rate > 0.7 * (1 - 1 / classes)
    assert "no better than chance" in outcome.warning


class SmallWindowPool(ArrayPool):
    def __init__(self, whole, rows):
        super().__init__(whole.take(np.arange(whole.size)), whole.groups)
        self._window = Window(rows, self.take(rows))

    def window(self, labels):
        return self._window


@pytest.mark.parametrize("common_classes", [1, 3])
def test_a_rare_class_with_no_row_in_the_window_is_served_and_asked_about(random, common_classes):
    truth = random.integers(common_classes, size=15_000)
    truth[-40:] = common_classes
    features = texts(random, truth % common_classes).take(np.arange(len(truth))).tolil()
    features[-40:, 150] = 0.5  # the one telling word
    whole = ArrayPool(csr_array(features), [FeatureGroup("word", 0, WORDS)])
    loop = Loop(Settings(), SmallWindowPool(whole, np.arange(1500)), classes=common_classes + 1)
    loop.tell({row: int(truth[row]) for row in [*range(27), 14_997, 14_998, 14_999]})
    label_until(loop, truth, 100)

    assert list(loop.labels.values()).count(common_classes) > 3
    is_called = called(loop.fits[-1], whole) == common_classes
    assert is_called[-40:].mean() > 0.9
    assert is_called[:-40].mean() < 0.005


def test_the_sparse_guide_leads_on_texts_where_a_few_words_decide(random):
    pool = texts(random, random.integers(16, size=2000))
    has_a_keyword = pool.take(np.arange(2000))[:, [250, 300, 350]].sum(axis=1) > 0
    fit = epoch.fit(task_for(pool, has_a_keyword.astype(int), range(400))).fit
    assert fit.guide == "sparse"
    assert {250, 300, 350} <= set(fit.decision.indices)
