"""One session, from the client's side. Its methods are in a module for each part of the API."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sparseband.client.oracle import Answer, Briefing, consult, needs_briefing
from sparseband.client.session.audits import Audits
from sparseband.client.session.drift import DriftRoutes
from sparseband.client.session.files import Files
from sparseband.client.session.finding import FindingRoutes
from sparseband.client.session.guesses import Guesses
from sparseband.client.session.labeling import Labeling
from sparseband.client.session.models import Models
from sparseband.client.session.routes import WAIT
from sparseband.client.session.tags import TagRoutes
from sparseband.client.session.webhooks import Webhooks
from sparseband.client.transport import pool_path
from sparseband.client.values import as_name, as_names
from sparseband.wire.pools import Pool
from sparseband.wire.sessions import SessionInfo


class Session(
    Labeling, Models, Audits, DriftRoutes, FindingRoutes, TagRoutes, Guesses, Files, Webhooks
):
    """Get one from `Client.create_session` or `Client.session`.

    On a server with tokens a person is the token's holder, and `annotator` names only a program.
    """

    def __repr__(self) -> str:
        return f"<Session at {self.url}>"

    @property
    def url(self) -> str:
        """Where to label it in a browser."""
        return f"{self._transport.url}/#/sessions/{self.id}"

    def set_budget(self, budget: int | None) -> SessionInfo:
        return self._change(budget=budget)

    def set_instructions(self, instructions: str | None) -> SessionInfo:
        return self._change(instructions=instructions)

    def set_dropped_columns(self, columns: Iterable[str]) -> SessionInfo:
        """Keep these columns from the learner and from labelers. An empty list restores all."""
        return self._change(dropped_columns=as_names(columns))

    def describe_class(self, name: str | int, description: str | None) -> SessionInfo:
        return self._change(descriptions={as_name(name): description})

    def add_class(self, name: str | int, description: str | None = None) -> SessionInfo:
        return self._edit("/classes", name=as_name(name), description=description)

    def rename_class(self, name: str | int, to: str | int) -> SessionInfo:
        return self._edit("/classes/rename", name=as_name(name), to=as_name(to))

    def merge_class(self, name: str | int, into: str | int) -> SessionInfo:
        """Give all of its labels to another class. The history keeps which they were."""
        return self._edit("/classes/merge", name=as_name(name), into=as_name(into))

    def delete(self) -> None:
        self._transport.delete(self._path)

    def run(
        self,
        oracle: Callable[..., Any],
        *,
        labels: int | None = None,
        batch: int = 10,
        annotator: str = "oracle",
        audit: bool = False,
    ) -> int:
        """Let an oracle answer until it has given `labels` labels or nothing is left to ask it.

        It gets a list of items and, if it needs a second argument, this session's `info()` with
        `feature_columns`, the columns that are learned from. It returns a label or a list of tags
        for each item, or None to abstain. Returns the number of labels given.
        """
        given, first = 0, self.info()
        while labels is None or given < labels:
            count = batch if labels is None else min(batch, labels - given)
            offer = self.next(
                count, annotator=annotator, source="automated", wait=WAIT, audit=audit
            )
            if offer.items:
                briefing = briefing_for(self, oracle)
                answers = consult(oracle, offer.items, briefing)
                given += store(self, answers, annotator, briefing or first)
            elif offer.status != "fitting" or lasting_failure(self, audit):
                break
        return given


def briefing_for(session: Session, oracle: Callable[..., Any]) -> Briefing | None:
    """The oracle's second argument, if it needs one."""
    if not needs_briefing(oracle):
        return None
    info = session.info()
    return Briefing.of(info, session._transport.call(Pool, "GET", pool_path(info.pool_id)))


def store(
    session: Session, answers: Mapping[str, Answer], annotator: str, seen: SessionInfo
) -> int:
    """Returns how many of the answers were labels. The others are abstentions.

    They speak only of the tags that the oracle has `seen`.
    """
    labels = {item_id: label for item_id, label in answers.items() if label is not None}
    if labels:
        session.label(labels, annotator=annotator, source="automated", among=seen.tags or None)
    if abstained := [item_id for item_id in answers if item_id not in labels]:
        session.skip(abstained, annotator=annotator, source="automated")
    return len(labels)


def lasting_failure(session: Session, audit: bool) -> str | None:
    """Why waiting for items is in vain: the audit's draw, or the fit, keeps failing."""
    return next(session.audits()).error if audit else session.info().fit_error
