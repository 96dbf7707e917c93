"""How much of a review's search must be read, beside the default recipe of ASReview 3.

uv run python -m benchmarks.finding.reviews FOLDER [--runs 5] [--seed 0] [--embeddings] [--start …]

FOLDER holds `review_*.csv` files with `title`, `abstract`, and a `label` that may be "included".
Both sides read ten records between fits, and stop by the published hypergeometric test.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from sparseband.arrays import Indices
from sparseband.features.embeddings import DEFAULT_MODEL
from sparseband.features.featurizer import fit_featurizer
from sparseband.learner.contract import Descriptions, Labels, Task
from sparseband.learner.finding import strategy
from sparseband.learner.finding.curve import Curve
from sparseband.learner.finding.urn import RISK, most_missed
from sparseband.learner.pool import ArrayPool
from sparseband.learner.settings import Settings
from sparseband.tables.batch import Batch, concatenate
from sparseband.tables.reading import open_table
from sparseband.tables.schema import Column

TARGET = 0.95
BATCH = 10
COLUMNS = [Column(name=name, kind="text") for name in ("title", "abstract")]
# Each review's subject in a line. Model-written from the reviews' titles, without the records.
SUBJECTS = {
    "bannach_brown": "In vivo animal models of depression",
    "cohen_adhd": "Clinical trials of the efficacy of drugs for ADHD",
    "cohen_nsaids": "Clinical trials of the efficacy and safety of NSAIDs",
    "cohen_proton_pump": "Clinical trials comparing the efficacy of proton pump inhibitors",
    "cohen_triptans": "Clinical trials comparing the efficacy of triptans for migraine",
    "kitchenham": "Systematic literature reviews in software engineering",
    "nagtegaal": "Nudging healthcare professionals towards evidence-based medicine",
}

Truth = NDArray[np.bool_]
Ranking = Callable[[list[int]], Indices]  # from the rows read to the next ones


class Figures(NamedTuple):
    loss: float  # the area above the recall curve: 0 for the best order, 1 for the worst
    read_for_target: float
    read_at_stop: float
    recall_at_stop: float
    kept_target: float
    bound_held: float  # the share of moments at which no more remained than the range said


def read_review(path: Path) -> tuple[Batch, Truth]:
    """Without empty and repeated records."""
    cells = concatenate(list(open_table(path).batches())).cells
    labels = dict(
        zip(zip(cells["title"], cells["abstract"], strict=True), cells["label"], strict=True)
    )
    labels.pop((None, None), None)
    titles, abstracts = map(list, zip(*labels, strict=True))
    rows = Batch([str(n) for n in range(len(labels))], {"title": titles, "abstract": abstracts}, {})
    return rows, np.array(list(labels.values())) == "included"


def our_rankings(rows: Batch, truth: Truth, embed: bool, subject: str | None) -> Callable:
    featurizer = fit_featurizer(COLUMNS, rows, DEFAULT_MODEL if embed else None)
    pool = ArrayPool(featurizer.transform(rows), featurizer.groups)
    described = None
    if subject:
        text = featurizer.transform(Batch(["0"], {"title": [subject], "abstract": [subject]}, {}))
        described = Descriptions(text, np.array([1]), np.array([False]))

    def with_seed(seed: int) -> Ranking:
        none = np.zeros(0, np.intp)
        settings = Settings(goal="find", seed=seed)
        blank = Task(settings, pool, 0, Labels(none, none), none, descriptions=described)

        def rank(read: list[int]) -> Indices:
            task = replace(blank, labels=Labels(np.array(read, np.intp), 1 * truth[read]))
            return strategy.choose(task, strategy.fit(task)).rows

        return rank

    return with_seed


def peer_ranking(rows: Batch, truth: Truth) -> Ranking:
    texts = [f"{t or ''} {a or ''}" for t, a in zip(*rows.cells.values(), strict=True)]
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95)
    features = vectorizer.fit_transform(texts)

    def rank(read: list[int]) -> Indices:
        seen = truth[read]
        weights = np.where(seen, 1, seen.sum() / (9.8 * (~seen).sum()))
        machine = LinearSVC(C=0.11, random_state=0)
        machine.fit(features[read], seen, weights / weights.mean())
        order = np.argsort(-machine.decision_function(features))
        return order[~np.isin(order, read)]

    return rank


def screen(rank: Ranking, truth: Truth, known: list[int]) -> Truth:
    """The labels in the order read. Once all are found the order of the rest does not matter."""
    read = list(known)
    while truth[read].sum() < truth.sum():
        read += rank(read)[:BATCH].tolist()
    return np.append(truth[read], np.zeros(len(truth) - len(read), bool))


def moments(order: Truth, known: int) -> Iterator[tuple[int, int, Curve]]:
    """After each batch: how many are read, how many found, and the curve of the draws."""
    for read in [*range(known + BATCH, len(order), BATCH), len(order)]:
        yield read, int(order[:read].sum()), Curve(order[known:read])


def measure(order: Truth, known: int) -> Figures:
    size, positives, held = len(order), int(order.sum()), []
    for read, found, curve in moments(order, known):
        held.append(curve.p_value(positives - found, size - read) >= RISK)
        if curve.p_value(most_missed(found, TARGET) + 1, size - read) < RISK:
            break
    best = positives * (size - (positives - 1) / 2)
    return Figures(
        loss=(best - order.cumsum().sum()) / (positives * (size - positives)),
        read_for_target=(np.searchsorted(order.cumsum(), TARGET * positives) + 1) / size,
        read_at_stop=read / size,
        recall_at_stop=found / positives,
        kept_target=found / positives >= TARGET,
        bound_held=float(np.mean(held)),
    )


def show(name: str, runs: list[Figures]) -> None:
    print(f"{name:28}", *(f"{x:16.3f}" for x in np.mean(runs, axis=0)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument(
        "--start", choices=["examples", "description", "nothing"], default="examples"
    )
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    if not (paths := sorted(options.folder.glob("review_*.csv"))):
        parser.error(f"{options.folder} has no review_*.csv")
    with_peer = options.start == "examples" and not options.no_peer
    ours, theirs = [], []
    print(" " * 28, *(f"{name:>16}" for name in Figures._fields))
    for path in paths:
        name, (rows, truth) = path.stem.removeprefix("review_"), read_review(path)
        subject = SUBJECTS[name] if options.start == "description" else None
        with_seed = our_rankings(rows, truth, options.embeddings, subject)
        peer = peer_ranking(rows, truth) if with_peer else None
        for seed in range(options.seed, options.seed + options.runs):
            random = np.random.default_rng(seed)
            pair = [int(random.choice(np.flatnonzero(side))) for side in (truth, ~truth)]
            known = pair if options.start == "examples" else []
            ours.append(measure(screen(with_seed(seed), truth, known), len(known)))
            if peer:
                theirs.append(measure(screen(peer, truth, known), 0))
        show(name, ours[-options.runs :])
        if peer:
            show("  the peer", theirs[-options.runs :])
    show("mean", ours)
    if theirs:
        show("  the peer", theirs)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
