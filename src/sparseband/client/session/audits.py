"""Audits, and the advice on stopping."""

import os
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from urllib.parse import quote

from sparseband.client.session.routes import WAIT, Routes
from sparseband.client.values import as_name
from sparseband.wire.audits import (
    Advice,
    Audit,
    AuditPage,
    Comparison,
    Draw,
    DrawPage,
    Mistake,
    MistakePage,
    Shares,
)
from sparseband.wire.common import without_nones
from sparseband.wire.models import ModelSummary


class Audits(Routes):
    def advice(self, *, annotator: str | None = None) -> Advice:
        """Whether to stop labeling, and why. With `annotator`, it counts the votes they owe."""
        return self._call(Advice, "GET", "/advice", params={"annotator": annotator})

    def start_audit(
        self,
        size: int | None = None,
        *,
        model_id: str | None = None,
        threshold: float | None = None,
        positive: str | int | None = None,
        precision: float | None = None,
        recall: float | None = None,
        accuracy: float | None = None,
        min_confidence: float | None = None,
        max_novelty: float | None = None,
        since: date | None = None,
        since_addition: str | None = None,
    ) -> Audit:
        """Draw a sample to measure a model. `next` and `run` ask its rows, given `audit=True`.

        The default size is 100, or less on a small pool. With a `precision` or a `recall` that
        `threshold` refused, it draws 200, mostly from the rows that decide the matter. So it
        does with an `accuracy` that `routing` refused. With `since` or `since_addition` it covers
        only the rows added from then on; a time without a zone is UTC.
        """
        rule = {"model_id": model_id, "threshold": threshold, "positive": as_name(positive)}
        cut_offs = {"min_confidence": min_confidence, "max_novelty": max_novelty}
        target = {"size": size, "precision": precision, "recall": recall, "accuracy": accuracy}
        scope = {"since": since and str(since), "since_addition": since_addition}
        body = without_nones({**rule, **cut_offs, **target, **scope})
        audit = self._call(Audit, "POST", "/audits", json=body)
        while audit.status == "drawing" and not audit.error:
            audit = self.audit(audit.id)
        return audit

    def audit(self, audit_id: str, *, wait: float = WAIT) -> Audit:
        return self._call(Audit, "GET", _audit_path(audit_id), params={"wait": wait})

    def audits(self) -> Iterator[Audit]:
        """The newest first."""
        for page in self._pages(AuditPage, "/audits"):
            yield from page.audits

    def enlarge_audit(self, audit_id: str, size: int) -> Audit:
        return self._call(Audit, "PATCH", _audit_path(audit_id), json={"size": size})

    def cancel_audit(self, audit_id: str, *, train: bool = False) -> Audit:
        """Give its unanswered rows back to training and, with `train`, its labels too."""
        return self._call(Audit, "POST", f"{_audit_path(audit_id)}/cancel", json={"train": train})

    def compare(self, audit_id: str, model_id: str | None = None) -> Comparison:
        """Another model, by default the newest, against the audited one on the audit's answers."""
        route = f"{_audit_path(audit_id)}/comparison"
        return self._call(Comparison, "GET", route, params={"model_id": model_id})

    def shares(self, audit_id: str, *, by: str | None = None) -> Shares:
        """Each class's true share of the pool, and `by` a category or a date's month."""
        return self._call(Shares, "GET", f"{_audit_path(audit_id)}/shares", params={"by": by})

    def export_shares(
        self, audit_id: str, path: str | os.PathLike[str], *, by: str | None = None
    ) -> Path:
        """The same as a CSV file, with a line for each group and class."""
        return self._download(f"{_audit_path(audit_id)}/shares/file", path, by=by)

    def sharpen(self, audit_id: str) -> ModelSummary:
        """Take the answers so far into the newest model now, as the audit's end would."""
        return self._call(ModelSummary, "POST", f"{_audit_path(audit_id)}/sharpen")

    def audit_mistakes(self, audit_id: str) -> Iterator[Mistake]:
        for page in self._pages(MistakePage, f"{_audit_path(audit_id)}/mistakes"):
            yield from page.mistakes

    def audit_draws(self, audit_id: str) -> Iterator[Draw]:
        for page in self._pages(DrawPage, f"{_audit_path(audit_id)}/draws"):
            yield from page.draws


def _audit_path(audit_id: str) -> str:
    return f"/audits/{quote(audit_id, safe='')}"
