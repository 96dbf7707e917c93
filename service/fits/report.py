"""What is stored about a fit besides its decision function."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sparseband.arrays import Scores, Vector
from sparseband.learner.contract import Band, Fit, Task
from sparseband.learner.decision import (
    KernelMachine,
    classify,
    kernel_of,
    margins,
    scorers_of,
)
from sparseband.model.storage import decision_to_bytes
from sparseband.service.fits.census import Census
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.storage.ids import new_id
from sparseband.wire.models import Doubt, FitReport, Histogram, SupportVector

HISTOGRAM_BINS = 40
MOST_DOUBTS = 50
MOST_SCORED_ROWS = 5000
MOST_SCORES = 500_000  # rows × classes, where the rows are a sample anyway


def model_record(
    task: Task,
    fit: Fit,
    band: Band | None,
    labels: Sequence[Vote],
    census: Census,
    other_doubts: Sequence[Doubt],
) -> dict[str, Any]:
    """A row of the table of models. `labels` are in the order of the task's."""
    decision = fit.decision
    if machine := kernel_of(decision):  # which is dear to evaluate
        size = len(machine.coefficients)
        step = 1 + census.distinct.shape[0] // MOST_SCORED_ROWS
    else:
        scorers = scorers_of(decision).values()
        size = sum(
            len(scorer.indices) for scorer in scorers if not isinstance(scorer, KernelMachine)
        )
        sampled = census.distinct.shape[0]
        step = 1 + (sampled < census.distinct_rows) * sampled * task.classes // MOST_SCORES
    if step > 1:
        census = replace(census, distinct=census.distinct[::step])
    scores, rows = census.scores(decision), census.weights
    if not np.isfinite(margins(scores)).all():
        raise ArithmeticError("the fit diverged, so the last model stays in place")
    called, movement = classify(scores), None
    if task.previous:
        movement = float(np.average(called != classify(census.scores(task.previous)), weights=rows))
    by_class = np.bincount(called, rows, minlength=task.classes)
    report = _report(task, fit, _histogram(scores, rows), labels)
    doubts = sorted([*report.doubts, *other_doubts], key=lambda doubt: -doubt.chance_wrong)
    report.doubts = doubts[:MOST_DOUBTS]
    return {
        "id": new_id(),
        "size": size,
        "movement": movement,
        "class_shares": (by_class / by_class.sum()).tolist(),
        "calibration": fit.calibration and asdict(fit.calibration),
        "band": band.half_width if band else None,
        "guide": fit.guide,
        "created_at": time.time(),
        "report": report.model_dump(mode="json"),
        "decision": decision_to_bytes(decision),
    }


def _report(task: Task, fit: Fit, scores: Histogram, labels: Sequence[Vote]) -> FitReport:
    worst_first = sorted(fit.doubts.items(), key=lambda doubt: -doubt[1])[:MOST_DOUBTS]
    report = FitReport(
        noise_rate=fit.noise_rate,
        sparsity_cost=fit.sparsity_cost,
        size_costs=fit.size_costs,
        doubts=[
            Doubt(item_id=labels[at].item_id, label=str(labels[at].label), chance_wrong=chance)
            for at, chance in worst_first
        ],
        scores=scores,
        notes=list(fit.notes),
    )
    if solved := fit.certificate:
        by_row = dict(zip(task.labels.rows.tolist(), labels, strict=True))
        report.objective, report.duality_gap = float(solved.objective), float(solved.duality_gap)
        report.converged = bool(solved.converged)
        report.support_vectors = [
            SupportVector(
                item_id=by_row[row].item_id, label=by_row[row].label, coefficient=coefficient
            )
            for row, coefficient in zip(
                solved.support_rows.tolist(), solved.dual_coefficients.tolist(), strict=True
            )
        ]
    return report


def _histogram(scores: Scores, rows: Vector) -> Histogram:
    """The range takes in the boundary, and the outer bins take in the outliers."""
    scores = scores if scores.ndim == 1 else margins(scores)
    low, high = np.quantile(scores, [0.002, 0.998])
    low, high = min(low, 0.0), max(high, 0.0)
    counts, edges = np.histogram(
        np.clip(scores, low, high), HISTOGRAM_BINS, (low, high), weights=rows
    )
    return Histogram(edges=edges.tolist(), counts=np.rint(counts).astype(int).tolist())
