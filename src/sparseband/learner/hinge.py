"""Hinge loss minimisation over a `Region`: problem (2) of Zhang (2018), with a duality gap.

With v = w − centre it is the saddle point  min over v  max over 0 ≤ α ≤ shares  of  α·(b − Av).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Matrix, Vector
from sparseband.learner.projection import Region, project, support


@dataclass(frozen=True, eq=False)
class HingeSolution:
    w: Vector
    objective: float  # the weighted mean hinge loss at w
    duality_gap: float  # no point of the region does better than objective − duality_gap
    converged: bool
    dual: Vector  # α in [0, 1] for each row; the rows with α > 0 are the support vectors


def solve_hinge(
    features: Matrix,
    signs: Vector,
    region: Region,
    *,
    tau: float,
    weights: Vector | None = None,
    offsets: Vector | None = None,
    warm_start: Vector | None = None,
    tolerance: float = 1e-4,
    max_iterations: int = 5000,
) -> HingeSolution:
    """Minimise the weighted mean of (1 − y(x·w + offset)/τ)₊ over the region."""
    n, d = features.shape
    shares = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    scale = (signs * shares / tau)[:, None]
    A = csr_array(features * scale) if isinstance(features, csr_array) else features * scale
    b = shares - A @ region.centre - (0 if offsets is None else scale[:, 0] * offsets)
    radii = region.l2_radius, region.l1_radius
    At = A.T
    v = np.zeros(d) if warm_start is None else project(warm_start - region.centre, *radii)
    alpha = (b > A @ v).astype(float)
    probe = np.random.default_rng(0).normal(size=d)
    norm = 0.0
    for _ in range(20):
        probe = At @ (A @ probe)
        norm = math.sqrt(np.linalg.norm(probe))
        probe /= norm**2 or 1
    step = 0.9 / (norm or 1)
    balance = max(min(radii), 1e-12) / math.sqrt(n)
    v0, alpha0, age = v, alpha, 0
    best, upper, dual, lower = v, np.maximum(b - A @ v, 0).sum(), np.zeros(n), 0.0
    for iteration in range(max_iterations):
        v1 = project(v + step * balance * (At @ alpha), *radii)
        reflected = 2 * v1 - v
        alpha1 = np.clip(alpha + step / balance * (b - A @ reflected), 0, 1)
        if iteration % 10 == 0:
            if (value := np.maximum(b - A @ v1, 0).sum()) < upper:
                best, upper = v1, value
            if (value := alpha1 @ b - support(At @ alpha1, *radii)) > lower:
                dual, lower = alpha1, value
            if upper - lower <= tolerance:
                break
        age += 1
        if age > 10 + 0.2 * iteration:
            moved, dual_moved = np.linalg.norm(v1 - v0), np.linalg.norm(alpha1 - alpha0)
            if moved > 1e-12 and dual_moved > 1e-12:
                balance = math.sqrt(balance * moved / dual_moved)
            v = v0 = v1
            alpha = alpha0 = alpha1
            age = 0
        else:
            v = (age * reflected + v0) / (age + 1)
            alpha = (age * (2 * alpha1 - alpha) + alpha0) / (age + 1)
    gap = max(float(upper - lower), 0.0)
    return HingeSolution(region.centre + best, float(upper), gap, gap <= tolerance, dual)
