"""What the text features cost beside scikit-learn's vectorisers, and what each group buys.

uv run python -m benchmarks.features FOLDER [--runs 10] [--seed 0]

FOLDER holds labeled CSV files with a `label` column. Times are CPU seconds on one thread.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

from sparseband.arrays import Matrix
from sparseband.features.featurizer import SAMPLE_ROWS, Featurizer, fit_featurizer
from sparseband.tables.batch import Batch
from sparseband.tables.reading import open_table
from sparseband.tables.schema import Column

TEXT_STEPS = [{"word"}, {"word", "characters"}, {"word", "characters", "topic"}]
TABLE_STEPS = [{"value", "missing", "category"}, {"value", "missing", "category", "rank"}]
SETS = {
    "sms_spam": TEXT_STEPS,
    "youtube_spam": TEXT_STEPS,
    "ag_news_scitech": TEXT_STEPS,
    "nagtegaal_nudging": TEXT_STEPS,
    "spambase": TABLE_STEPS,
    "adult": TABLE_STEPS,
}


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        job()
    return (time.process_time() - start) / repeats


def speed(folder: Path, seed: int) -> None:
    news = open_table(folder / "ag_news_scitech.csv").sample(SAMPLE_ROWS).cells["text"]
    words = np.array(" ".join(news).split(), dtype=object)
    texts = [" ".join(row) for row in np.random.default_rng(seed).choice(words, (50_000, 30))]

    def first(rows: int) -> Batch:
        return Batch([str(row) for row in range(rows)], {"text": texts[:rows]}, {})

    start = time.process_time()
    featurizer = fit_featurizer([Column(name="text", kind="text")], first(SAMPLE_ROWS))
    fitting, stored, one = time.process_time() - start, featurizer.to_bytes(), first(1)
    whole = seconds(lambda: featurizer.transform(first(len(texts))))
    peer_words = seconds(lambda: TfidfVectorizer(min_df=2).fit_transform(texts))
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=2)
    peer = peer_words + seconds(lambda: grams.fit_transform(texts))
    print(f"50,000 texts of 30 words: fit {fitting:.1f} s, transform {whole:.1f} s")
    print(f"scikit-learn: words {peer_words:.1f} s, with 3–4-grams {peer:.1f} s")
    print(f"ratio to words and n-grams: {(fitting + whole) / peer:.2f}")
    print(f"one row: {1000 * seconds(lambda: featurizer.transform(one), 1000):.2f} ms")
    loading = seconds(lambda: Featurizer.from_bytes(stored), 5)
    print(f"stored: {len(stored) / 1e6:.1f} MB, loaded in {1000 * loading:.0f} ms")


def f1_after_margin_sampling(features: Matrix, positive: np.ndarray, seed: int) -> float:
    """The mean F1 at 100, 150 and 200 labels, from one known example of each class."""
    order = np.random.default_rng(seed).permutation(len(positive))
    test, pool = np.split(order, [len(order) * 3 // 10])
    asked = [pool[positive[pool].argmax()], pool[positive[pool].argmin()]]
    results = []
    while len(asked) <= 200:
        model = LogisticRegression(class_weight="balanced").fit(features[asked], positive[asked])
        scores = model.decision_function(features)
        if len(asked) in (100, 150, 200):
            results.append(f1_score(positive[test], scores[test] > 0))
        left = np.setdiff1d(pool, asked)
        asked += left[np.argsort(np.abs(scores[left]))[: 10 - len(asked) % 10]].tolist()
    return float(np.mean(results))


def value(folder: Path, seeds: range) -> None:
    for name, steps in SETS.items():
        table = open_table(folder / f"{name}.csv")
        batch = table.sample(SAMPLE_ROWS)
        classes, labels, counts = np.unique(
            batch.cells["label"], return_inverse=True, return_counts=True
        )
        featurizer = fit_featurizer(table.columns, batch)
        features, rare = featurizer.transform(batch), counts.argmin()
        for kinds in steps:
            groups = [group for group in featurizer.groups if group.kind in kinds]
            kept = features[:, np.concatenate([np.arange(g.start, g.stop) for g in groups])]
            runs = [f1_after_margin_sampling(kept, labels == rare, seed) for seed in seeds]
            print(
                f"{name} ({classes[rare]}), {' + '.join(sorted(kinds))}: "
                f"F1 {np.mean(runs):.3f} ± {np.std(runs):.3f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with threadpool_limits(1):
        speed(options.folder, options.seed)
        value(options.folder, range(options.seed, options.seed + options.runs))
