"""One session on a problem's pool, labeled by its oracle and measured on its held-out rows."""

from collections.abc import Callable
from typing import Any

from sparseband.client.client import Client
from sparseband.errors import SparsebandError
from sparseband.model.classifier import Model
from sparseband.model.files import load_model
from sparseband.simulation.problem import Problem

LABELS_PER_ASK = 10  # a fit is due this often, so each batch comes from a fresh band
LABELS_PER_QUOTA_ASK = 200


class Trial:
    def __init__(
        self, client: Client, pool_id: str, problem: Problem, settings: dict[str, Any]
    ) -> None:
        self.problem = problem
        self.session = client.create_session(pool_id, problem.classes, **settings)
        self.plan = self.session.info().plan
        self.spent = 0

    def label(
        self, total: int | None, advance: Callable[[int], object], until_advised: bool = False
    ) -> None:
        """Go on until `total` labels are spent, or the session finishes."""
        step = LABELS_PER_QUOTA_ASK if self.plan else LABELS_PER_ASK
        while total is None or self.spent < total:
            count = step if total is None else min(step, total - self.spent)
            given = self.session.run(self.problem.oracle, labels=count, batch=count)
            self.spent += given
            advance(given)
            self._wait_for_fit()
            if not given or (until_advised and self.session.advice().stop):
                return

    def model(self) -> Model | None:
        """The served model as a file gives it, since held-out rows are too many to send."""
        if self.session.model().id is None:
            return None
        return load_model(self.session.save_model(self.problem.pool.with_name("model.sparseband")))

    def _wait_for_fit(self) -> None:
        while (info := self.session.info()).fit_due:
            if info.fit_error:
                raise SparsebandError(f"The fit failed: {info.fit_error}")
            self.session.model()
