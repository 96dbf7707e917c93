"""What the fits of classes and of tags share: the way to the learner, and what is stored."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.learner.contract import Band, Fit, Outcome
from sparseband.learner.decision import Decision, KernelMachine, kernel_of, scorers_of
from sparseband.model.classifier import Model
from sparseband.model.guesses import GuessColumns, Weighing
from sparseband.model.storage import decision_to_bytes
from sparseband.service.context import Context
from sparseband.service.fits.census import Census, take_census
from sparseband.service.fits.inputs import FitInputs
from sparseband.service.guesses.sources import PoolGuesses, Sources
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.models.records import feature_space_of, load_decision, present_names
from sparseband.service.pools.features import StoredPool
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.models import Doubt, FitReport, SupportVector

MOST_DOUBTS = 50
MOST_SCORES = 500_000  # rows × classes


@dataclass(frozen=True)
class Fitter(ABC):
    context: Context
    inputs: FitInputs
    pool: StoredPool

    @abstractmethod
    def close(self) -> tuple[Outcome, bool]:
        """Fit the labels and choose the next band. Also says whether that seeks new kinds."""

    @abstractmethod
    def stand_in(self, quotas: Mapping[int, Collection[int]]) -> Fit:
        """A fit for an audit, which always gives one. `quotas` has the rows of any fixed epochs."""

    @staticmethod
    @abstractmethod
    def as_model(fit: Fit, like: Model, session: SessionRecord, programs: int) -> Model:
        """A stand-in that reads rows as the model does that it stands in for."""

    @abstractmethod
    def _describe(self, fit: Fit, band: Band | None, census: Census) -> dict[str, Any]:
        """The model's `class_shares`, `movement` and `report`, and any columns of its kind."""

    def record(self, fit: Fit, band: Band | None) -> dict[str, Any]:
        """A row of the table of models. The programs' names stay out of the model's file."""
        session, inputs = self.session, self.inputs
        sources = {"columns": session.guess_columns, "programs": [*inputs.programs]}
        weighing = weighing_of(fit, session, len(inputs.programs))
        machine, scorers = kernel_of(fit.decision), scorers_of(fit.decision).values()
        sizes = (len(each.indices) for each in scorers if not isinstance(each, KernelMachine))
        census = take_census(self.context, self.pool, len(inputs.labels))
        return self._describe(fit, band, census) | {
            "id": new_id(),
            "size": len(machine.coefficients) if machine else sum(sizes),
            "guide": fit.guide,
            "decision": decision_to_bytes(fit.decision),
            "calibration": fit.calibration and asdict(fit.calibration),
            "guesses": self.guesses and sources | {"weighing": weighing and weighing.to_document()},
            "labels_used": fit.labels_used + len(inputs.program_labels),
            "classes": session.classes,
            "class_revision": len(session.class_changes),
            "featurizer": session.featurizer,
            "dropped_columns": session.hidden_columns,
            "pool_revision": session.pool_revision,
            "labeled": session.labeled,
            "created_at": time.time(),
        }

    @property
    def session(self) -> SessionRecord:
        return self.inputs.session

    @cached_property
    def guesses(self) -> PoolGuesses | None:
        if not (sources := Sources(self.session, self.inputs.programs)).names:
            return None
        return PoolGuesses(self.context, self.pool.ready, sources, self.inputs.unguessed)

    def _previous(self) -> Decision | None:
        """The last model's, unless its classes or features have other numbers."""
        session, last = self.session, self.inputs.last_model
        if last is None or present_names(session, last) != session.classes:
            return None
        is_comparable = feature_space_of(session, last) == session.feature_space
        return load_decision(self.context, session, last.id) if is_comparable else None

    def _as_arrays(self, votes: Sequence[Vote]) -> tuple[Indices, NDArray[Any]]:
        rows = self.pool.numbers_of([vote.original for vote in votes])
        return rows, self.session.question.as_array([vote.label for vote in votes])

    def _report(self, fit: Fit, tags: Mapping[int, str]) -> FitReport:
        """`tags` has the one that is doubted most, by the place of its label."""
        report, labels = FitReport(notes=list(fit.notes)), self.inputs.labels
        for at, chance in sorted(fit.doubts.items(), key=lambda doubt: -doubt[1])[:MOST_DOUBTS]:
            item_id, label, tag = labels[at].item_id, str(labels[at].label), tags.get(at)
            report.doubts.append(Doubt(item_id=item_id, label=label, tag=tag, chance_wrong=chance))
        if solved := fit.certificate:
            report.objective, report.converged = float(solved.objective), bool(solved.converged)
            report.duality_gap = float(solved.duality_gap)
            by_row = dict(zip(self._as_arrays(labels)[0].tolist(), labels, strict=True))
            support = map(by_row.__getitem__, solved.support_rows.tolist())
            report.support_vectors = [
                SupportVector(item_id=vote.item_id, label=vote.label, coefficient=coefficient)
                for vote, coefficient in zip(support, solved.dual_coefficients, strict=True)
            ]
        return report


def weighing_of(fit: Fit, session: SessionRecord, programs: int) -> Weighing | None:
    """Of classes. A decision of tags weighs the guesses itself."""
    columns = GuessColumns(session.guess_columns, session.question.numbers)
    return Weighing(columns, programs, fit.trust) if fit.trust else None
