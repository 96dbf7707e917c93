"""What a fit has to say about its model."""

import numpy as np

from sparseband.arrays import Block, Indices, Probabilities, Scores
from sparseband.learner.calibration import Calibration, calibrate
from sparseband.learner.contract import Certificate, Fit, Task
from sparseband.learner.decision import Decision, classify
from sparseband.learner.guesses.trust import Trust, fit_trust
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.likelihood import logits_of
from sparseband.learner.guides.training import TrainingSet
from sparseband.learner.pool import Window
from sparseband.learner.strategies.adaptive.pseudolabels import PseudoLabels

MOST_COMPARED_ROWS, MOST_COMPARED_SCORES = 5000, 200_000
FEWEST_FOR_CHANCE = 100  # labels, before which even a good model may have shown no skill
FEWEST_DOUBTS, MOST_DOUBTS = 10, 50
LEAST_DOUBT = 0.1  # the chance of being wrong that earns a place beyond the fewest
LEAST_SLIP_RATE = 0.02  # a guide with much noise can explain nearly every slip away


def report(
    task: Task,
    window: Window,
    training: TrainingSet,
    guide: Guide,
    pseudolabels: PseudoLabels,
    solved: tuple[Decision, Certificate],
) -> Fit:
    decision, certificate = solved
    most = min(MOST_COMPARED_ROWS, MOST_COMPARED_SCORES // task.classes)
    compared = slice(None, None, 1 + len(window.rows) // most)
    served = decision.scores(window.features[compared])
    guided = training.known[pseudolabels.window.winners[compared]]
    chance, probabilities = pseudolabels.skill.chance, pseudolabels.probabilities[compared]
    shares = np.bincount(training.classes, minlength=len(training.known)) + 0.5
    shares /= shares.sum()
    probabilities = chance * shares + (1 - chance) * probabilities
    at_chance = chance > 0.5 and len(training) >= FEWEST_FOR_CHANCE
    calibration = _calibration(task, training, served, probabilities)
    return Fit(
        decision,
        certificate,
        labels_used=len(task.labels),
        guide=guide.name,
        noise_rate=chance * float(1 - shares @ shares) if at_chance else guide.flip_rate,
        at_chance=at_chance,
        sparsity_cost=float(np.mean(classify(served) != guided)),
        doubts=_doubts(guide, training),
        notes=_notes(task, training),
        calibration=calibration,
        trust=_trust(
            window.rows[compared],
            calibration.probabilities(served),
            pseudolabels.window.scores[compared],
            training,
            guide,
            pseudolabels,
        ),
    )


def _calibration(
    task: Task, training: TrainingSet, served: Scores, probabilities: Block
) -> Calibration:
    """By Laplace's rule of succession for the classes that nothing is known of."""
    each = 1 / (len(task.labels) + task.classes)
    targets = np.full((len(served), task.classes), each)
    targets[:, training.known] = probabilities * (1 - each * (task.classes - len(training.known)))
    return calibrate(served, targets)


def _trust(
    rows: Indices,
    own: Probabilities,
    scores: Block,
    training: TrainingSet,
    guide: Guide,
    pseudolabels: PseudoLabels,
) -> Trust | None:
    if not (clues := training.context.clues) or not guide.context_weights.any():
        return None
    guesses, latents = clues.guesses.of(rows), training.latents
    slope = pseudolabels.skill.slope * (1 - pseudolabels.skill.chance)
    weights = guide.context_weights[training.context.surroundings :].reshape(-1, latents, latents)
    tables = [logits_of(clues.codes[:-1] @ each) for each in weights[: guesses.shape[1]]]
    logits = slope * (scores - pseudolabels.offsets)
    return fit_trust(own, logits, guesses, slope * np.array(tables), training.known)


def _doubts(guide: Guide, training: TrainingSet) -> dict[int, float]:
    cavities = guide.cavities
    chances = cavities.chances_wrong(max(guide.flip_rate, LEAST_SLIP_RATE))
    expected = logits_of(cavities.mean).argmax(axis=1)
    contradicted = np.flatnonzero(expected != training.classes)
    worst = contradicted[np.argsort(-chances[contradicted], kind="stable")]
    count = np.clip(np.sum(chances[worst] >= LEAST_DOUBT), FEWEST_DOUBTS, MOST_DOUBTS)
    return {int(training.positions[i]): float(chances[i]) for i in worst[:count]}


def _notes(task: Task, training: TrainingSet) -> tuple[str, ...]:
    if len(training) == len(task.labels):
        return ()
    return (f"To stay quick, it fitted a sample of {len(training):,} of the labels.",)
