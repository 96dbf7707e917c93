"""The learner for tags, in memory."""

import numpy as np
import pytest

from sparseband.features.featurizer import featurize_texts, fit_featurizer
from sparseband.learner.audits.answers import count_answers
from sparseband.learner.audits.sampling import draw_rows
from sparseband.learner.audits.tags import estimate_tags, rarest_tags
from sparseband.learner.contract import Descriptions, TagLabels, TagTask
from sparseband.learner.pool import ArrayPool
from sparseband.learner.settings import Settings
from sparseband.learner.tags import UNKNOWN, regression
from sparseband.learner.tags.epoch import close_epoch
from sparseband.learner.tags.tagger import logistic
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column
from tests.support.tags import SHARES, all_tags_of, tagged_text

ROWS, NAMES = 500, list(SHARES)
TRUTH = np.array([np.isin(NAMES, all_tags_of(n)) for n in range(ROWS)], np.int8)
BATCH = Batch(list(map(str, range(ROWS))), {"text": list(map(tagged_text, range(ROWS)))}, {})
FEATURIZER = fit_featurizer([Column(name="text", kind="text")], BATCH)
FEATURES = FEATURIZER.transform(BATCH)
POOL = ArrayPool(FEATURES, FEATURIZER.groups)
NAMED = Descriptions(featurize_texts(FEATURIZER, NAMES), np.arange(5), np.ones(5, bool))


def close(marks, pool=POOL, names=None, guesses=None, **settings):
    rows = np.arange(len(marks))
    labels = TagLabels(rows, marks)
    return close_epoch(
        TagTask(Settings(**settings), pool, labels, rows[:0], descriptions=names, guesses=guesses)
    )


def f1_of(fit, features=FEATURES, truth=TRUTH):
    called = fit.decision.scores(features) > 0
    return 2 * (called * truth).sum(axis=0) / (called.sum(axis=0) + truth.sum(axis=0))


def test_every_tag_gets_a_halfspace_of_the_size_asked_for():
    fit = close(TRUTH[:150], sparsity=8).fit
    assert f1_of(fit).min() > 0.85
    assert all(len(scorer.indices) <= 8 for scorer in fit.decision.scorers)
    assert fit.certificate.converged


def test_probabilities_add_up_to_each_tags_share():
    tagger = close(TRUTH[:150]).fit.decision
    scores = tagger.scores(FEATURES)
    chances = logistic(tagger.log_odds(scores))
    assert chances.mean(axis=0) == pytest.approx(TRUTH.mean(axis=0), abs=0.05)
    assert np.array_equal(chances > tagger.thresholds, scores > 0)


def test_names_choose_the_first_questions_and_give_a_head_start():
    first = close(TRUTH[:0], names=NAMED)
    assert first.fit is None
    assert TRUTH[first.band.rows[:10]].any(axis=0).all()
    named, unnamed = (f1_of(close(TRUTH[:10], names=each).fit).mean() for each in (NAMED, None))
    assert named > unnamed + 0.05


def test_an_unknown_mark_is_not_taken_for_an_absence():
    marks = TRUTH[:200].copy()
    marks[:160, 0] = UNKNOWN
    tagger = close(marks).fit.decision
    called = tagger.scores(FEATURES[:160])[:, 0] > 0
    assert called[TRUTH[:160, 0] == 1].mean() > 0.8


def test_a_tag_of_which_nothing_is_known_is_never_given():
    marks = TRUTH[:60].copy()
    marks[:, 4] = UNKNOWN
    tagger = close(marks).fit.decision
    assert tagger.scorers[4] is None
    assert np.isfinite(tagger.log_odds(tagger.scores(FEATURES))).all()


def test_answers_without_any_tag_give_no_model():
    outcome = close(0 * TRUTH[:20], names=NAMED)
    assert (outcome.fit, bool(outcome.warning)) == (None, True)


def test_random_answers_are_called_chance():
    coins = (np.random.default_rng(0).random((200, 5)) < 0.3).astype(np.int8)
    assert close(coins).fit.at_chance
    assert not close(TRUTH[:200]).fit.at_chance


def test_a_slip_is_doubted_with_its_tag():
    marks, row = TRUTH[:200].copy(), int(np.flatnonzero(TRUTH[:, 1])[3])
    marks[row, 1] = 0
    fit = close(marks).fit
    assert (max(fit.doubts, key=fit.doubts.get), fit.doubted_tags[row]) == (row, 1)


def test_guesses_give_a_model_before_any_answer():
    slips = np.random.default_rng(0).random(TRUTH.shape) < 0.08

    class Guesses:
        def of(self, rows):
            return (TRUTH ^ slips)[rows, None]

    assert f1_of(close(TRUTH[:0], guesses=Guesses()).fit).mean() > 0.8


def test_many_answers_are_solved_for_iteratively(monkeypatch):
    monkeypatch.setattr(regression, "MOST_EXACT_ROWS", 100)
    assert f1_of(close(TRUTH[:300]).fit).min() > 0.9


def test_one_tag_on_a_table_of_numbers():
    table = np.random.default_rng(0).normal(size=(600, 6)).astype(np.float32)
    truth = (table[:, :1] + table[:, 1:2] > 1).astype(np.int8)
    assert f1_of(close(truth[:100], ArrayPool(table)).fit, table, truth)[0] > 0.85


def test_an_audit_of_every_row_is_exact_and_a_sample_covers_the_truth():
    random = np.random.default_rng(0)
    truth = np.tile(TRUTH, (4, 1))
    called = (truth == 1) ^ (random.random(truth.shape) < 0.08)
    shares, hits = called.mean(axis=0), 2 * (called * truth).sum(axis=0)
    sizes = called.sum(axis=0) + truth.sum(axis=0)
    exact = hits.sum() / sizes.sum(), np.mean(hits / sizes)

    def audit(size):
        drawn = draw_rows(rarest_tags(called, shares), random.random(len(truth)), size, random)
        counted = count_answers(drawn.strata, drawn.stratum_of, [0] * size)
        reaches = np.ones((5, len(drawn.strata)), bool)
        found = estimate_tags(counted, truth[drawn.rows], called[drawn.rows], shares, reaches)
        return found.micro_f1, found.macro_f1

    for interval, value in zip(audit(len(truth)), exact, strict=True):
        assert (interval.low, interval.high) == pytest.approx((value, value))
    covered = [
        [each.low <= value <= each.high for each, value in zip(audit(100), exact, strict=True)]
        for _ in range(40)
    ]
    assert np.mean(covered, axis=0).min() >= 0.85
