"""What the learner makes of guesses."""

import json
from dataclasses import asdict, dataclass, replace

import numpy as np
import pytest

from sparseband.learner.contract import Labels
from sparseband.learner.decision import classify
from sparseband.learner.epoch import close_epoch
from sparseband.learner.guesses.trust import Trust
from sparseband.learner.loop import Loop
from sparseband.learner.pool import ArrayPool
from sparseband.learner.settings import Settings
from tests.learner.test_adaptive_classes import task_for, texts

ROWS, POOL = 1600, 1000


@dataclass
class Given:
    table: np.ndarray

    def of(self, rows):
        return self.table[rows]


class World:
    """Texts, of which those after the first thousand are held out, and sources that err."""

    def __init__(self, classes, *accuracies):
        random = np.random.default_rng(classes)
        self.truth = random.integers(classes, size=ROWS)
        # A third of the texts are of a random class, so that a good guess has something to add.
        told = np.where(random.random(ROWS) < 0.3, random.integers(classes, size=ROWS), self.truth)
        whole = texts(random, told)
        self.pool = ArrayPool(whole.take(np.arange(POOL)), whole.groups)
        self.new = whole.take(np.arange(POOL, ROWS))
        slips = (self.truth + random.integers(1, classes, (len(accuracies), ROWS))) % classes
        self.guesses = np.where(
            accuracies > random.random(slips.shape).T, self.truth[:, None], slips.T
        )

    def task(self, labels, **settings):
        task = task_for(self.pool, self.truth, np.arange(labels), **settings)
        return replace(task, guesses=Given(self.guesses))

    def chances(self, fit):
        own = fit.calibration.probabilities(fit.decision.scores(self.new))
        return fit.trust.probabilities(own, self.guesses[POOL:]) if fit.trust else own

    def helped(self, fit):
        return np.mean(self.chances(fit).argmax(axis=1) == self.truth[POOL:])

    def alone(self, fit):
        return np.mean(classify(fit.decision.scores(self.new)) == self.truth[POOL:])


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("settings", [{}, {"strategy": "random"}, {"plain": True}])
def test_there_is_a_model_before_the_first_label(classes, settings):
    world = World(classes, 0.8)
    outcome = close_epoch(world.task(0, **settings))
    assert world.alone(outcome.fit) > 0.65
    assert world.helped(outcome.fit) > 0.76
    assert len(outcome.band.rows) == 300


@pytest.mark.parametrize("classes", [2, 5])
def test_together_they_match_the_better_of_text_and_guess_and_show_the_wrong_guesses(classes):
    world = World(classes, 0.8)
    fit = close_epoch(world.task(300)).fit
    wrong = world.guesses[POOL:, 0] != world.truth[POOL:]
    assert world.helped(fit) > max(1 - wrong.mean(), world.alone(fit)) - 0.04
    belief = world.chances(fit)[np.arange(ROWS - POOL), world.guesses[POOL:, 0]]
    assert wrong[np.argsort(belief)[:60]].mean() > 2 * wrong.mean()


@pytest.mark.parametrize(("classes", "accuracy"), [(2, 0.5), (2, 0.3), (5, 0.2), (5, 0.0)])
def test_a_useless_or_misleading_source_does_no_lasting_harm(classes, accuracy):
    world = World(classes, accuracy)
    task = world.task(300)
    without = world.alone(close_epoch(replace(task, guesses=None)).fit)
    assert world.helped(close_epoch(task).fit) > without - 0.05


def test_each_source_is_trusted_as_far_as_the_labels_bear_it_out():
    world = World(5, 0.2, 0.95)
    fit = close_epoch(world.task(200)).fit
    agreeing = [sum(v for s, g, c, v in fit.trust.points if (s, g) == (n, c)) for n in (0, 1)]
    assert abs(agreeing[0]) < agreeing[1] / 3
    assert world.helped(fit) > 0.9


def test_a_row_without_a_guess_keeps_its_probabilities_also_after_storage():
    world = World(5, 0.8)
    world.guesses[::2] = -1
    fit = close_epoch(world.task(50)).fit
    stored = replace(fit, trust=Trust(**json.loads(json.dumps(asdict(fit.trust)))))
    own = fit.calibration.probabilities(fit.decision.scores(world.new))
    assert np.array_equal(world.chances(stored), world.chances(fit))
    assert np.array_equal(world.chances(fit)[::2], own[::2])
    assert not np.allclose(world.chances(fit)[1::2], own[1::2], atol=0.05)


@pytest.mark.parametrize("only", [-1, 0])
def test_guesses_of_one_class_or_none_give_no_model_until_labels_do(only):
    world = World(2, 0.8)
    world.guesses[:] = only
    assert close_epoch(world.task(0)).fit is None
    assert world.alone(close_epoch(world.task(200)).fit) > 0.6


def test_questions_go_where_the_guess_is_often_wrong():
    world = World(5, 0.8)
    asked = close_epoch(world.task(200)).band.rows[:50]
    assert np.mean(world.guesses[asked, 0] != world.truth[asked]) > 0.3


@pytest.mark.parametrize(("accuracy", "least"), [(0.95, 0.85), (0.1, 0.5)])
def test_in_a_search_guesses_order_the_rows_for_as_long_as_they_help(accuracy, least):
    world = World(2, accuracy)
    loop = Loop(Settings(goal="find"), world.pool, guesses=Given(world.guesses))
    loop.close()
    assert world.guesses[loop.ask(50), 0].all()
    while len(loop.labels) < 150:
        loop.tell({row: int(world.truth[row]) for row in loop.ask(10).tolist()})
    assert np.mean(list(loop.labels.values())[-50:]) > least


def test_a_few_guesses_teach_about_as_much_as_if_they_were_labels():
    world = World(2, 0.85)
    as_labels = replace(
        world.task(0), guesses=None, labels=Labels(np.arange(300), world.guesses[:300, 0])
    )
    world.guesses[300:] = -1
    assert (
        world.alone(close_epoch(world.task(20)).fit)
        > world.alone(close_epoch(as_labels).fit) - 0.05
    )


def test_a_third_class_may_come_before_any_label_of_it():
    task = World(2, 0.9).task(20)
    assert close_epoch(task).fit
    assert close_epoch(replace(task, classes=3)).fit.decision.scorers[2] is None
