"""One epoch of `adaptive`, from the labels to the served model and the next band."""

import numpy as np

from sparseband.learner.contract import Band, Belief, Task
from sparseband.learner.guides.dense import fit_dense_guide
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.sparse import fit_sparse_guide
from sparseband.learner.guides.training import TrainingSet, guessed_classes, training_set
from sparseband.learner.strategies.adaptive.band import choose_band, search_for_second_class
from sparseband.learner.strategies.adaptive.belief import GuidedBelief
from sparseband.learner.strategies.adaptive.frontier import scan_for_rare_classes
from sparseband.learner.strategies.adaptive.pseudolabels import pseudolabel
from sparseband.learner.strategies.adaptive.report import report
from sparseband.learner.strategies.adaptive.serving import make_sparse
from sparseband.learner.strategies.basics import next_uniform_band

STATE_VERSION = 2
NO_MODEL = "The labeled rows do not differ in any way that tells the classes apart yet."


def fit(task: Task) -> Belief:
    if len(task.labels.seen) < 2 and not task.guesses:
        return Belief()
    window = task.pool.window(len(task.labels))
    if len(np.union1d(task.labels.seen, guessed_classes(task, window))) < 2:
        return Belief()
    training = training_set(task, window)
    if training is None or not (guides := _fit_guides(task, training)):
        return Belief(warning=NO_MODEL)
    guide = max(guides, key=lambda guide: guide.log_predictive)
    pseudolabels = pseudolabel(window, training, guide)
    solved = make_sparse(task, window, training, guide, pseudolabels)
    states = {f"{g.name}.{key}": value for g in guides for key, value in g.state.items()}
    states["version"] = np.array(STATE_VERSION)
    return GuidedBelief(
        fit=report(task, window, training, guide, pseudolabels, solved),
        state=states | scan_for_rare_classes(task, window, training, guide, pseudolabels),
        window=window,
        training=training,
        guide=guide,
        pseudolabels=pseudolabels,
    )


def choose(task: Task, belief: Belief) -> Band:
    if isinstance(belief, GuidedBelief):
        return choose_band(task, belief)
    return search_for_second_class(task) if len(task.labels.seen) < 2 else next_uniform_band(task)


def _fit_guides(task: Task, training: TrainingSet) -> list[Guide]:
    """Those that did not diverge. One that did leaves no state, so it starts afresh next time."""
    settings = task.settings
    stored = task.state if task.state.get("version") == STATE_VERSION else {}  # or else start cold
    warm = {key.removeprefix("sparse."): value for key, value in stored.items()}
    with np.errstate(all="ignore"):
        guides = [
            fit_dense_guide(training, settings.stream("probe")),
            fit_sparse_guide(training, settings.sparsity, warm),
        ]
        return [guide for guide in guides if guide and guide.is_sound]
