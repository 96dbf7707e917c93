"""The examples from which one sparse halfspace is made.

They are the labels, and the guide's pseudo-labels on unlabeled rows in a band around the boundary.
Those cost nothing, and tell the weights of features that no label has.
"""

from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Block, Indices, Vector

RADIUS = 0.2  # of the hinge solve, in deviations
MOST_LABELED_SHARE = 0.5  # of the rows
LEAST_MEMBER_SHARE = 0.02  # of the loss, for the class's own labels


@dataclass(frozen=True, eq=False)
class Target:
    """What a guide makes of one class or tag, on the m rows of the window and on n labels."""

    weights: Block  # (d,) its own, on the standard features
    on_window: tuple[Block, Block]  # (m,) its scores, and those that they have to beat
    on_labels: tuple[Block, Block]  # (n,)
    signs: Vector  # (n,) +1 for a member, −1 for none, and 0 where the label does not say
    trust: Vector  # (n,) from 0 to 1, in each sign


@dataclass(frozen=True)
class Aim:
    """How the halfspaces of one fit are to follow their targets."""

    deviation: float  # the error in a typical score that bears on its class
    negligible: float  # the squared error that a smaller model may add unnoticed
    near: float  # the share of the rows, around the boundary, that count about in full
    all_members: bool = True  # whether those far inside do too, as when there are few
    lead_share: float = 0.0  # how far to aim at winning, in place of the score
    radius: float = RADIUS
    unit: float = 1.0  # of the served scores


@dataclass(frozen=True, eq=False)
class Examples:
    """Each array but the first two has the labeled rows, and then the others."""

    labels: Indices  # places among the labels
    places: Indices  # in the window
    scores: Block  # to aim at
    rivals: Block
    signs: Vector
    shares: Vector  # how much each counts, in all 1
    confidence: Vector  # from 0 to 1, in each sign


def draw_examples(target: Target, aim: Aim, lots: Block, count: int) -> Examples:
    """About `count` unlabeled rows. One whose lot is 1 is never drawn."""
    leads, labeled_leads = np.subtract(*target.on_window), np.subtract(*target.on_labels)
    # A score far from the boundary may be off by more before its row changes class.
    sizes = np.abs(leads[:: 1 + len(leads) // (10 * count)])
    rank = int(aim.near * len(sizes))
    width = float(np.partition(sizes, rank)[rank] + 1e-3 * sizes.mean() + 1e-12)
    matter = 1 / (1 + ((np.minimum(leads, 0) if aim.all_members else leads) / width) ** 2)
    rate = count / matter.sum()
    places = np.flatnonzero(lots < np.minimum(matter * rate, 1))
    shares = np.maximum(matter[places], 1 / rate)

    # The class's own labels come first, as a rare class may have no other row in the window.
    is_member, known = target.signs > 0, np.flatnonzero(target.signs)
    remoteness = np.abs(labeled_leads) * np.where(is_member, aim.near, 1)
    nearest = known[np.argsort(remoteness[known], kind="stable")]
    labels = np.sort(nearest[: int(MOST_LABELED_SHARE * count)])
    member_share = max(LEAST_MEMBER_SHARE * shares.sum() / max(is_member.sum(), 1), 1)
    labeled_shares = np.where(is_member, member_share, 1 / (1 + (labeled_leads / width) ** 2))
    shares = np.append(labeled_shares[labels], shares)

    scores, rivals = (
        np.append(labeled[labels], unlabeled[places])
        for labeled, unlabeled in zip(target.on_labels, target.on_window, strict=True)
    )
    won = aim.deviation * np.tanh((scores - rivals) / aim.deviation)
    sureness = np.tanh(np.abs(leads[places]) / aim.deviation)
    return Examples(
        labels,
        places,
        scores + aim.lead_share * (won - scores),
        (1 - aim.lead_share) * rivals,
        signs=np.append(target.signs[labels], np.where(leads[places] > 0, 1, -1)),
        shares=shares / shares.sum(),
        confidence=np.append(target.trust[labels], sureness).clip(1e-6),
    )
