"""The normal posterior of the weights, given a normal site in place of each label's likelihood.

A site is exp(shift · f − precision · f² / 2) in one score f of its row. The s scores share their
prior and their precisions, so one factorisation serves them all. There are two solvers, for few and
for many labels.

Notation follows Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), §3.6.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from sparseband.arrays import Block, Indices, Matrix, Vector

MOST_CG_STEPS = 40


@dataclass(frozen=True, eq=False)
class Prior:
    """Weight j has mean zero and variance scales[groups[j]] · shape[j]."""

    shape: Vector  # (d,)
    groups: Indices  # (d,) counted from 0
    mean: Vector  # (d,) of the features, which count from there
    intercept_variance: float

    def kernel(self, features: Matrix, variances: Vector) -> Block:
        """(rows, rows): the covariance of a score, the intercept aside."""
        weighted = variances * self.mean
        shared = features @ weighted.astype(np.float32) - self.mean @ weighted / 2
        return np.asarray(_gram(features, np.sqrt(variances)) - shared - shared[:, None])


@dataclass(frozen=True, eq=False)
class Posterior:
    scores: Block  # (n, s)
    cavity_variances: Block  # (n, 1)
    squared_lengths: Vector  # for each group, of its weights in units of their prior deviation
    determined: Vector  # for each, how many the labels pin down (MacKay's γ)


class ExactSolver:
    """Works with the n × n covariance of the labeled rows' scores. Cubic in n."""

    def __init__(self, features: Matrix, prior: Prior) -> None:
        self._features, self._prior = features, prior
        shapes = [prior.shape * (prior.groups == group) for group in np.unique(prior.groups)]
        self._kernels = np.array([prior.kernel(features, shape) for shape in shapes])

    def solve(self, scales: Vector, precisions: Block, shifts: Block) -> Posterior:
        kernel = np.tensordot(scales, self._kernels, 1) + self._prior.intercept_variance
        root = _inverse_root(kernel, precisions[:, 0])
        inverse = root.T @ root
        duals = inverse @ (shifts / precisions)
        self._scales, self._duals, self._kernel = scales, duals, kernel
        return Posterior(
            scores=kernel @ duals,
            cavity_variances=np.maximum(1 / np.diag(inverse)[:, None] - 1 / precisions, 0),
            squared_lengths=scales * np.tensordot(self._kernels, duals @ duals.T),
            determined=scales * np.tensordot(self._kernels, inverse) * shifts.shape[1],
        )

    def weights(self) -> Block:
        """(d + 1, s): the posterior mean of the last solve, with the intercepts last."""
        variances = _variances(self._prior, self._scales)
        return variances * _to_weights(self._features, self._prior, self._duals)

    def some_kernel(self, most: int) -> tuple[slice, Block]:
        """Up to `most` labels, and the prior covariance of their scores at the last solve."""
        some = slice(most)
        return some, self._kernel[some, some].copy()


class IterativeSolver:
    """Works with the weights, by conjugate gradients. Linear in n, and estimates the variances."""

    def __init__(self, features: Matrix, prior: Prior, random: np.random.Generator) -> None:
        self._features, self._prior, self._random = features, prior, random
        self._squares = features * features
        self._last: Block | None = None

    def solve(self, scales: Vector, precisions: Block, shifts: Block) -> Posterior:
        features, prior = self._features, self._prior
        variances, self._scales = _variances(prior, scales), scales
        root, shape = np.sqrt(variances, dtype=np.float32), (len(variances), shifts.shape[1])
        if self._last is None:
            self._last = np.zeros((2, *shape), np.float32)
            self._probe = self._random.choice([-1.0, 1.0], shifts.shape)

        def multiply(flat: Block) -> Block:
            scores = _to_scores(features, prior, root * flat.reshape(shape))
            return flat + (root * _to_weights(features, prior, precisions * scores)).ravel()

        system = LinearOperator((np.prod(shape),) * 2, multiply, dtype=np.float32)
        # The second system is Hutchinson's estimate of how many weights are determined.
        sides = shifts, np.sqrt(precisions) * self._probe
        targets = [root * _to_weights(features, prior, side) for side in sides]
        for last, target, tolerance in zip(self._last, targets, (1e-4, 1e-2), strict=True):
            start = np.divide(last, root, out=np.zeros_like(last), where=root > 0).ravel()
            found = cg(system, target.ravel(), start, rtol=tolerance, maxiter=MOST_CG_STEPS)[0]
            last[:] = root * found.reshape(shape)
        weights, probed = self._last
        determined = (targets[1] * probed)[:-1] / root[:-1]
        lengths = self._squares @ variances[:-1].astype(np.float32) + 1e-9
        standard = np.sum(weights[:-1] ** 2 / variances[:-1], axis=1)
        return Posterior(
            scores=_to_scores(features, prior, weights).astype(np.float64),
            cavity_variances=_share_out(
                determined.sum(axis=0).mean(keepdims=True).clip(1e-3), lengths, precisions
            ),
            squared_lengths=np.bincount(prior.groups, standard).astype(np.float64),
            determined=np.bincount(prior.groups, determined.sum(axis=1)).clip(1e-3),
        )

    def weights(self) -> Block:
        """(d + 1, s): the posterior mean of the last solve, with the intercepts last."""
        assert self._last is not None
        return np.asarray(self._last[0], dtype=np.float64)

    def some_kernel(self, most: int) -> tuple[slice, Block]:
        """Up to `most` labels, and the prior covariance of their scores at the last solve."""
        some, prior = slice(None, None, 1 + (self._features.shape[0] - 1) // most), self._prior
        kernel = prior.kernel(self._features[some], self._scales[prior.groups] * prior.shape)
        return some, kernel + prior.intercept_variance


def given_labels(joint: Block, precisions: Block) -> Block:
    """The covariance of the later rows' scores, once the first have sites of these precisions."""
    count = len(precisions)
    explained = _inverse_root(joint[:count, :count], precisions) @ joint[:count, count:]
    return np.asarray(joint[count:, count:] - explained.T @ explained)


def _inverse_root(kernel: Block, precisions: Block) -> Block:
    """R with RᵀR = (kernel + diag(1 / precisions))⁻¹. It stays stable as precisions near zero."""
    if not len(kernel):
        return kernel
    root = np.sqrt(precisions)
    system = kernel * root
    system *= root[:, None]
    # The jitter outweighs the kernel's rounding, which happened in single precision.
    np.fill_diagonal(system, 1 + (1 + 1e-5) * np.diag(system))
    factor = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    half = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    half *= root
    return np.asarray(half)


def _variances(prior: Prior, scales: Vector) -> Block:
    """(d + 1, 1), with the intercept's last."""
    return np.append(scales[prior.groups] * prior.shape, prior.intercept_variance)[:, None]


def _to_scores(features: Matrix, prior: Prior, weights: Block) -> Block:
    """The centred rows, with a last column of ones, times (d + 1, s) weights."""
    narrow = weights.astype(np.float32, copy=False)
    intercepts = narrow[-1] - prior.mean.astype(np.float32) @ narrow[:-1]
    return np.asarray(features @ narrow[:-1] + intercepts)


def _to_weights(features: Matrix, prior: Prior, values: Block) -> Block:
    """The transpose of `_to_scores`."""
    narrow = values.astype(np.float32)
    totals = narrow.sum(axis=0)
    return np.vstack(
        [features.T @ narrow - np.outer(prior.mean.astype(np.float32), totals), totals]
    )


def _share_out(determined: Vector, lengths: Block, precisions: Block) -> Block:
    """Cavity variances in proportion to `lengths`, whose leverages add up to `determined`."""
    factors, leverages = np.zeros(len(determined)), precisions * lengths
    for _ in range(20):
        factors = np.minimum(determined / np.sum(leverages / (1 + factors * leverages), axis=0), 1)
    return factors * lengths


def _gram(features: Matrix, scales: Vector) -> Block:
    """The products of all pairs of rows, once each column is scaled."""
    is_used = scales > 0
    if not isinstance(features, csr_array):
        block = features[:, is_used] * scales[is_used].astype(np.float32)
        return np.asarray(block @ block.T, dtype=np.float64)
    # Columns that many rows share go much faster as a dense block.
    is_common = np.bincount(features.indices, minlength=len(scales)) > features.shape[0] / 15
    common, rare = np.flatnonzero(is_used & is_common), np.flatnonzero(is_used & ~is_common)
    scattered = csr_array(features[:, rare] * scales[rare])
    gram = _gram(features[:, common].toarray(), scales[common])
    return np.asarray(gram + (scattered @ scattered.T).toarray())
