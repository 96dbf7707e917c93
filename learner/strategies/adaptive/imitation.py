"""The examples from which one class's sparse halfspace is made.

They are the labels, and the guide's pseudo-labels on unlabeled rows in a band around the class's
boundary. Those cost nothing, and tell the weights of features that no label has.
"""

from collections.abc import Iterator

import numpy as np

from sparseband.arrays import stack
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.training import TrainingSet
from sparseband.learner.pool import Window
from sparseband.learner.strategies.adaptive.centre import Imitation
from sparseband.learner.strategies.adaptive.pseudolabels import PseudoLabels

NEAR_SHARE = 0.8  # of an even share of the pool: the rows that count about in full
MOST_LABELED_SHARE = 0.5  # of the rows
LEAST_MEMBER_SHARE = 0.02  # of the loss, for the class's own labels
LEAD_SHARE = 2 / 3


def draw_imitations(
    count: int,
    window: Window,
    training: TrainingSet,
    guide: Guide,
    pseudolabels: PseudoLabels,
    random: np.random.Generator,
) -> Iterator[Imitation]:
    """About `count` rows for each latent score."""
    classes, is_many = len(training.known), training.latents > 1
    lots = random.random(len(window.rows), np.float32)
    labeled_places, is_inside = window.locate(training.rows)
    lots[labeled_places[is_inside]] = 1
    is_right = 1 - guide.cavities.chances_wrong(guide.flip_rate)
    for place in range(classes)[-training.latents :]:
        scores, rivals = pseudolabels.window.against_rivals(place)
        labeled_scores, labeled_rivals = pseudolabels.labeled.against_rivals(place)
        leads, labeled_leads = scores - rivals, labeled_scores - labeled_rivals
        # A score far from the boundary may be off by more before its row changes class. One of
        # many classes has too few rows to spare any.
        sizes = np.abs(leads[:: 1 + len(leads) // (10 * count)])
        width = float(np.quantile(sizes, NEAR_SHARE / classes) + 1e-3 * sizes.mean() + 1e-12)
        matter = 1 / (1 + (leads.clip(None, 0 if is_many else np.inf) / width) ** 2)
        chances = np.minimum(matter * (count / matter.sum()), 1)
        places = np.flatnonzero(lots < chances)
        shares = matter[places] / chances[places]

        # The class's own labels come first, as a rare class may have no other row in the window.
        is_member = training.classes == place
        nearest = np.argsort(np.abs(labeled_leads) / np.where(is_member, classes, 1), kind="stable")
        labels = np.sort(nearest[: int(MOST_LABELED_SHARE * count)])
        member_share = max(LEAST_MEMBER_SHARE * shares.sum() / max(is_member.sum(), 1), 1)
        labeled_shares = np.where(is_member, member_share, 1 / (1 + (labeled_leads / width) ** 2))
        shares = np.append(labeled_shares[labels], shares)
        # A label that the guide has weighed and overruled would only pull the line toward noise.
        trust = ((labeled_leads > 0) == is_member) * is_right

        aims = np.append(labeled_scores[labels], scores[places])
        rivals = np.append(labeled_rivals[labels], rivals[places])
        if is_many and guide.name == "dense":
            # Few weights go further on whether a class wins than on its score where it has lost.
            won = guide.deviation * np.tanh((aims - rivals) / guide.deviation)
            aims, rivals = aims + LEAD_SHARE * (won - aims), (1 - LEAD_SHARE) * rivals
        sureness = np.tanh(np.abs(leads[places]) / guide.deviation)
        yield Imitation(
            labels,
            stack(training.given[labels], window.features[places]),
            aims,
            rivals,
            signs=np.where(np.append(is_member[labels], leads[places] > 0), 1.0, -1.0),
            shares=shares / shares.sum(),
            confidence=np.append(trust[labels], sureness).clip(1e-6),
        )
