"""How many answers tags cost, what guesses add, and whether an audit's intervals hold.

    uv run python -m benchmarks.tags DATA [--sets NAME …] [--seeds 3]

DATA holds the sets. `SET+N` is made of one to three texts from N classes of a set, joined.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.tags.problems import Problem, f1_scores, load
from sparseband.learner.audits.answers import count_answers
from sparseband.learner.audits.sampling import draw_rows
from sparseband.learner.audits.tags import NO_TAG, estimate_tags, rarest_tags
from sparseband.learner.settings import Settings
from sparseband.learner.tags.tagger import Tagger, logistic

SETS = ["tags_nlupp_banking", "tags_hallmarks", "tags_goemotions", "banking77+40", "trec+6"]
CHECKPOINTS = [50, 100, 200]
MISSED = 0.25  # of the tags that apply, by the made-up guesses, which give as many wrongly
AUDITS, AUDIT_SIZE, COPIES = 100, 150, 10


class Guesses:
    def __init__(self, truth: np.ndarray, random: np.random.Generator) -> None:
        shares, lots = truth.mean(axis=0), random.random(truth.shape)
        self.marks = np.where(truth, lots > MISSED, lots < MISSED * shares / (1 - shares))

    def of(self, rows: np.ndarray) -> np.ndarray:
        return self.marks[rows, None].astype(np.int8)


def measure(problem: Problem, seed: int) -> dict[str, list[float]]:
    truth, random = problem.held_out_truth, np.random.default_rng(seed)
    figures = {}
    for strategy in ("random", "adaptive"):
        fits = problem.answer(CHECKPOINTS, Settings(seed=seed, strategy=strategy))
        taggers = [outcome.fit.decision for outcome in fits]
        scores = [f1_scores(truth, each.scores(problem.held_out) > 0) for each in taggers]
        figures[f"{strategy}, micro F1"], figures[f"{strategy}, macro F1"] = zip(
            *scores, strict=True
        )
    figures["claimed and true share of the tags given"] = claimed_precision(problem, taggers[1])
    figures["coverage: accuracy, micro, macro, precision, recall"] = coverage(
        problem, taggers[1], random
    )

    told = Guesses(truth, random).of(np.arange(len(truth)))
    fits = problem.answer([0, 50], Settings(seed=seed), Guesses(problem.truth, random))
    weighed = [
        each.log_odds(each.scores(problem.held_out), told) > each.offsets
        for each in (outcome.fit.decision for outcome in fits)
    ]
    figures["guesses alone, weighed at 0 and at 50"] = [
        f1_scores(truth, each)[0] for each in (told[:, 0], *weighed)
    ]
    return figures


def claimed_precision(problem: Problem, tagger: Tagger) -> list[float]:
    scores = tagger.scores(problem.held_out)
    return [
        logistic(tagger.log_odds(scores))[scores > 0].mean(),
        problem.held_out_truth[scores > 0].mean(),
    ]


def coverage(problem: Problem, tagger: Tagger, random: np.random.Generator) -> list[float]:
    """On a pool of the held-out rows, copied so that the sample is a small part of it."""
    scores = np.tile(tagger.scores(problem.held_out), (COPIES, 1))
    truth, called = np.tile(problem.held_out_truth, (COPIES, 1)), scores > 0
    shares, hits = called.mean(axis=0), np.sum(called * truth, axis=0)
    exact = [
        [np.mean((called == truth).all(axis=1))],
        *([each] for each in f1_scores(truth, called)),
        *(hits / np.maximum(each.sum(axis=0), 1) for each in (called, truth)),
    ]
    held = []
    for _ in range(AUDITS):
        drawn = draw_rows(
            rarest_tags(called, shares), np.abs(scores).min(axis=1), AUDIT_SIZE, random
        )
        rarest = [np.inf if s.prediction == NO_TAG else shares[s.prediction] for s in drawn.strata]
        found = estimate_tags(
            count_answers(drawn.strata, drawn.stratum_of, [0] * AUDIT_SIZE),
            truth[drawn.rows],
            called[drawn.rows],
            shares,
            np.array(rarest) <= shares[:, None],
        )
        by_tag = ([getattr(tag, name) for tag in found.classes] for name in ("precision", "recall"))
        intervals = [[found.accuracy], [found.micro_f1], [found.macro_f1], *by_tag]
        held.append(
            [
                np.mean([i.low <= v <= i.high for i, v in zip(own, values, strict=True) if i])
                for own, values in zip(intervals, exact, strict=True)
            ]
        )
    return list(np.mean(held, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("F1 on held-out rows at", CHECKPOINTS, "answers; the rest is of the model at 100")
    for name in options.sets:
        runs = [
            measure(load(options.data, name, seed), seed) for seed in range(10, 10 + options.seeds)
        ]
        print(name)
        for figure in runs[0]:
            print(
                f"  {figure:55}",
                *np.mean([run[figure] for run in runs], axis=0).round(3),
                flush=True,
            )


if __name__ == "__main__":
    main()
