"""How often an audit's 95% intervals hold the truth, on pools where the truth is known.

uv run python -m benchmarks.audit_coverage [--runs 1000] [--seed 0]
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparseband.learner.audit import Estimates, draw_sample, estimate
from sparseband.learner.stopping import advise

METRICS = ("accuracy", "precision", "recall")


class World(NamedTuple):
    scores: np.ndarray
    truth: np.ndarray

    def figures(self) -> tuple[float, float, float]:
        called = self.scores > 0
        hits = np.sum(called & self.truth)
        return np.mean(called == self.truth), hits / called.sum(), hits / self.truth.sum()


def world(random, positive=0.5, blur=0.3, hidden=0.0, flips=0.0, rows=10_000) -> World:
    """`blur` puts mistakes at the boundary; `hidden` and `flips` put them anywhere."""
    latent = random.normal(size=rows)
    latent -= np.quantile(latent, 1 - positive)
    truth = (latent > 0) | (random.random(rows) < hidden)
    return World(latent + blur * random.normal(size=rows), truth ^ (random.random(rows) < flips))


CASES = {
    "Balanced, 9% wrong": {},
    "Near perfect, 0.3% wrong": {"blur": 0.01},
    "Near perfect, 1% wrong anywhere": {"blur": 0, "flips": 0.01},
    "20% of labels flipped": {"flips": 0.2},
    "No better than chance": {"flips": 0.5},
    "5% positive": {"positive": 0.05},
    "1% positive": {"positive": 0.01, "blur": 0.2},
    "5% positive, half unseen by the model": {"positive": 0.025, "blur": 0.1, "hidden": 0.025},
    "A pool of 500 rows": {"positive": 0.2, "rows": 500},
}

Protocol = Callable[[np.random.Generator], tuple[World, Estimates]]


def auditor(pool: World, most: int, random) -> Callable[[int], Estimates]:
    sample = draw_sample(pool.scores, most, random)
    answers = pool.truth[sample.rows].tolist()
    return lambda size: estimate(sample.strata, sample.stratum_of[:size], answers[:size])


def fixed_size(size: int, **case) -> Protocol:
    def run(random):
        pool = world(random, **case)
        return pool, auditor(pool, size, random)(size)

    return run


def enlarged_until_advised(epsilon: float, **case) -> Protocol:
    """The audit grows by 50 rows until the advice is to stop."""

    def run(random):
        pool = world(random, **case)
        audit = auditor(pool, 1000, random)
        for size in range(100, 1001, 50):
            if advise([], found := audit(size), epsilon).stop:
                break
        return pool, found

    return run


def repeated_until_advised(epsilon: float, blurs: np.ndarray) -> Protocol:
    """A slowly improving model is audited afresh until one audit lets labeling stop."""

    def run(random):
        for blur in blurs:
            pool = world(random, blur=blur)
            if advise([], found := auditor(pool, 200, random)(200), epsilon).stop:
                break
        return pool, found

    return run


def narrowed_until_content(width: float, **case) -> Protocol:
    """The labeler watches the interval, and leaves as soon as it looks narrow enough."""

    def run(random):
        pool = world(random, **case)
        audit = auditor(pool, 1000, random)
        for size in range(40, 1001, 20):
            found = audit(size)
            if found and found.accuracy.high - found.accuracy.low <= width:
                break
        return pool, found

    return run


def measure(protocol: Protocol, runs: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each metric's coverage and median width, over the runs that gave an interval for it."""
    covered, widths = np.full((2, runs, len(METRICS)), np.nan)
    for run in range(runs):
        pool, found = protocol(np.random.default_rng([seed, run]))
        for index, (metric, truth) in enumerate(zip(METRICS, pool.figures(), strict=True)):
            if interval := getattr(found, metric):
                covered[run, index] = interval.low - 1e-12 <= truth <= interval.high + 1e-12
                widths[run, index] = interval.high - interval.low
    return np.nanmean(covered, axis=0), np.nanmedian(widths, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    protocols = {
        f"{name} | {size}": fixed_size(size, **case)
        for name, case in CASES.items()
        for size in (100, 400)
    }
    # The truth lies just short of the target, where stopping on good luck misleads most.
    protocols |= {
        "5.1% wrong, enlarged until advised (ε = 0.05) | 100–1,000": enlarged_until_advised(
            0.05, blur=0.162
        ),
        "6% to 2% wrong, audited 10 times until advised (ε = 0.05) | 200": repeated_until_advised(
            0.05, np.linspace(0.19, 0.06, 10)
        ),
        "9% wrong, left once 0.1 wide | 40–1,000": narrowed_until_content(0.1),
    }
    print("| Case | Audit size | Accuracy | Precision | Recall |\n|---|---|---|---|---|")
    for name, protocol in protocols.items():
        coverage, widths = measure(protocol, options.runs, options.seed)
        cells = [
            f"{share:.1%} ({width:.2f})" for share, width in zip(coverage, widths, strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
