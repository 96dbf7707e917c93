"""How often the stopping rule keeps its target under rankings that are poor, or worse.

uv run python -m benchmarks.finding.stopping [--runs 200]

Each ranking is made up: it puts some share of the positives early, and the others as named.
"""

import argparse

import numpy as np

from benchmarks.finding.reviews import Truth, measure

ROWS = 2000
# The share of the positives that the ranking misses, and where in the order those lie.
RANKINGS = {
    "no better than chance": (1.0, (0, 1)),
    "a tenth at random": (0.1, (0, 1)),
    "a fifth at random": (0.2, (0, 1)),
    "a tenth in the last fifth": (0.1, (0.8, 1)),
}


def made_up_order(
    positives: int, missed: float, where: tuple[float, float], random: np.random.Generator
) -> Truth:
    early, late = random.exponential(0.05, positives), random.uniform(*where, positives)
    places = np.where(np.arange(positives) < missed * positives, late, early)
    return np.argsort(np.append(places, random.random(ROWS - positives))) < positives


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs, random = parser.parse_args().runs, np.random.default_rng(0)
    print("target kept (mean recall at the stop, share read)")
    for name, shape in RANKINGS.items():
        for positives in (20, 100):
            orders = [made_up_order(positives, *shape, random) for _ in range(runs)]
            _, _, read, recall, kept, _ = np.mean([measure(order, 0) for order in orders], 0)
            figures = f"{kept:4.0%} ({recall:.3f}, {read:.0%})"
            print(f"{name:26} {positives:4} positives   {figures}", flush=True)


if __name__ == "__main__":
    main()
