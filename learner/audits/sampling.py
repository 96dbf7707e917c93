"""Which rows an audit asks about, and what chance each had of being asked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sparseband.arrays import Indices, Vector

_CUTS = (0.05, 0.25)  # in each class, the shares of rows nearest the boundary that are set apart
_FOCUS = 4  # draws from the rows that decide a matter, for each from the rest
_EVEN_TILT = 0.1  # of the usual lean toward small strata, that an even sample keeps


@dataclass(frozen=True)
class Stratum:
    prediction: int  # the class that the model gives to all of its rows
    rows: int
    pace: float = 1.0  # times the usual
    new: bool = False  # whether its rows came with the additions that are reported apart
    routed: bool = True  # or else left to a person


@dataclass(frozen=True)
class Draws:
    """Rows in the order to ask. Every prefix is itself a stratified random sample."""

    strata: list[Stratum]
    rows: Indices
    stratum_of: Indices  # for each of `rows`


def draw_rows(
    predictions: Indices,
    margins: Vector,
    count: int,
    random: Generator,
    focus: Collection[int] = (),
    even: bool = False,
    *,
    new: NDArray[np.bool_] | None = None,
    routed: NDArray[np.bool_] | None = None,
) -> Draws:
    """Up to `count` rows, by class and distance from the boundary, most from those in `focus`.

    An `even` sample gives all rows nearly the same chance, which suits a model that cannot tell
    where its mistakes are. Rows that are `new` get half of the draws or more, and only those that
    are `routed` are in focus.
    """
    strata, members = [], []
    kinds = 4 * predictions + 2 * (0 if new is None else new) + (1 if routed is None else routed)
    for kind in np.unique(kinds).tolist():
        side = np.flatnonzero(kinds == kind)
        side = side[np.argsort(margins[side], kind="stable")]
        # A small stratum would soak up draws and tell little, so a rarer class gets fewer cuts.
        cuts = [round(cut * len(side)) for cut in _CUTS if cut * len(side) >= len(margins) / 50]
        for part in np.split(side, cuts):
            if len(part):
                strata.append(
                    Stratum(kind // 4, len(part), new=bool(kind & 2), routed=bool(kind & 1))
                )
                members.append(random.permutation(part)[:count])
    if even and not focus:
        paces = (sizes(strata) / len(margins) + _EVEN_TILT / len(strata)) / _paces(strata)
        strata = [replace(s, pace=pace) for s, pace in zip(strata, paces.tolist(), strict=True)]
    strata = _favour(strata, [each.prediction in focus and each.routed for each in strata], _FOCUS)
    strata = _favour(strata, [each.new for each in strata], 1)
    # Each stratum's turns come at a steady pace, jittered so that a labeler sees no pattern.
    turns = np.concatenate(
        [
            (np.arange(len(rows)) + random.random(len(rows))) / pace
            for rows, pace in zip(members, _paces(strata), strict=True)
        ]
    )
    order = np.argsort(turns, kind="stable")[:count]
    stratum_of = np.repeat(np.arange(len(strata)), [len(rows) for rows in members])
    return Draws(strata, np.concatenate(members)[order], stratum_of[order])


def _favour(strata: list[Stratum], chosen: list[bool], odds: float) -> list[Stratum]:
    """The chosen strata get at least so many draws for each one of the others."""
    if all(chosen) or not any(chosen):
        return strata
    usual = _paces(strata) @ chosen / _paces(strata).sum()
    pace = max(1.0, float(odds * (1 - usual) / usual))
    pairs = zip(strata, chosen, strict=True)
    return [replace(each, pace=each.pace * pace) if hit else each for each, hit in pairs]


def chances(strata: Sequence[Stratum], stratum_of: Indices) -> Vector:
    """For each stratum, the chance that a given row of it is among these draws.

    With many classes, some strata have had no turn yet. The others must then stand for them too,
    so the chances are those that the paces promised, not those that came about.
    """
    rows, drawn = sizes(strata), np.bincount(stratum_of, minlength=len(strata))
    if drawn.all():
        return drawn / rows
    used_up_at = rows / _paces(strata)
    moments = np.append(0, np.sort(used_up_at))
    drawn_by_then = np.minimum(moments[:, None] / used_up_at, 1) @ rows
    now = float(np.interp(len(stratum_of), drawn_by_then, moments))
    return np.asarray(np.minimum(now / used_up_at, 1))


def sizes(strata: Sequence[Stratum]) -> Vector:
    return np.array([stratum.rows for stratum in strata], dtype=np.float64)


def _paces(strata: Sequence[Stratum]) -> Vector:
    """Half the draws go by size, and half go equally to each stratum.

    So a rare predicted class and the rows near the boundary are covered, and without a focus no
    row has less than half the chance that a simple random sample would give it.
    """
    rows = sizes(strata)
    return np.asarray((rows / rows.sum() + 1 / len(rows)) * [each.pace for each in strata])
