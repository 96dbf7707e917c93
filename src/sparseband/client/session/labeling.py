"""Asking for items, answering them, and reading the answers back."""

from collections.abc import Iterable, Iterator
from typing import Any

from sparseband.client.session.routes import Routes
from sparseband.client.values import as_answer, as_name, as_names, is_frame
from sparseband.tables.cells.categories import plain_spelling
from sparseband.wire.access import Names
from sparseband.wire.common import Source
from sparseband.wire.labeling import (
    Agreement,
    EditedItem,
    EditedItemPage,
    Event,
    EventPage,
    Label,
    LabelPage,
    Note,
    NotePage,
    Offer,
    Receipt,
)
from sparseband.wire.vectors import PACKED_VECTORS, unpack_vectors


class Labeling(Routes):
    def next(
        self,
        count: int = 1,
        *,
        annotator: str | None = None,
        source: Source | None = None,
        wait: float = 0,
        audit: bool = False,
        review: bool = False,
        data: bool = True,
    ) -> Offer:
        """Lease up to `count` items, after waiting up to `wait` seconds for a fit that is due.

        With `audit` they are the audit's rows. With `review` they are those on which a program's
        label is doubted, and then those on which it abstained. Without `data` only their ids come.
        """
        ask = {"annotator": annotator, "count": count, "wait": wait, "audit": audit}
        ask |= {"review": review, "data": data, "source": source}
        offer = self._call(Offer, "POST", "/next", json=ask, headers={"Prefer": PACKED_VECTORS})
        for item in offer.items:
            unpack_vectors(item.data)
        return offer

    def label(
        self,
        labels: Any,
        *,
        column: str | None = None,
        annotator: str | None = None,
        source: Source = "human",
        among: Iterable[str | int] | None = None,
    ) -> Receipt:
        """Store labels, all or nothing: a dict by item id, a series, or a frame's `column`.

        In a series or a frame, a blank is no label. With tags a label is a list, which speaks of
        all the session's tags, or of those that it is `among`.
        """
        if not is_frame(labels):
            pairs = labels.items()
        elif not (pairs := self._pool_rows().labels_in(labels, column, self._as_table)):
            info = self.info()
            return Receipt(recorded=0, labeled=info.labeled, tied=info.tied)
        named = [(as_name(key), as_answer(label)) for key, label in pairs]
        choices = self._choices([label for _, label in named])
        given = [
            {"item_id": key, **choice} for (key, _), choice in zip(named, choices, strict=True)
        ]
        body = {"annotator": annotator, "source": source, "labels": given, **_among(among)}
        return self._call(Receipt, "POST", "/labels", json=body)

    def skip(
        self, item_ids: Any, *, annotator: str | None = None, source: Source = "human"
    ) -> Receipt:
        """One id or several, or the rows of a frame."""
        ids = self._pool_rows().named_by(item_ids) if is_frame(item_ids) else as_names(item_ids)
        body = {"annotator": annotator, "source": source, "item_ids": ids}
        return self._call(Receipt, "POST", "/skips", json=body)

    def correct(
        self,
        item_id: str | int,
        label: str | int | Iterable[str | int],
        *,
        annotator: str | None = None,
        source: Source = "human",
        final: bool = False,
        among: Iterable[str | int] | None = None,
    ) -> Receipt:
        """Change the annotator's label. With `final`, it also overrules everyone else's."""
        [choice] = self._choices([as_answer(label)])
        body = {"annotator": annotator, "source": source, "final": final, **choice, **_among(among)}
        query = {"item_id": as_name(item_id)}
        return self._call(Receipt, "PUT", "/labels", params=query, json=body)

    def undo(
        self, item_id: str | int, *, annotator: str | None = None, final: bool | None = None
    ) -> Receipt:
        """Withdraw the annotator's ruling (`final`) or their vote. By default, the later one."""
        query = {"item_id": as_name(item_id), "annotator": annotator, "final": final}
        return self._call(Receipt, "DELETE", "/labels", params=query)

    def reopen_skips(self, *, annotator: str | None = None) -> Receipt:
        """Have skipped items asked again: one annotator's or, for an admin, everyone's."""
        return self._call(Receipt, "DELETE", "/skips", params={"annotator": annotator})

    def set_note(self, item_id: str | int, text: str, *, annotator: str | None = None) -> None:
        """Write or replace the annotator's note on an item. An empty text removes it."""
        query, body = {"item_id": as_name(item_id)}, {"annotator": annotator, "text": text}
        self._transport.send("PUT", f"{self._path}/notes", params=query, json=body)

    def notes(self) -> Iterator[Note]:
        for page in self._pages(NotePage, "/notes"):
            yield from page.notes

    def labels(self, *, annotator: str | None = None) -> Iterator[Label]:
        """The labels in force, or one annotator's."""
        for page in self._pages(LabelPage, "/labels", annotator=annotator):
            yield from page.labels

    def edited(self) -> Iterator[EditedItem]:
        """Labeled items that have since changed so much that they deserve another look."""
        for page in self._pages(EditedItemPage, "/edited"):
            yield from page.items

    def history(self, *, annotator: str | None = None) -> Iterator[Event]:
        for page in self._pages(EventPage, "/history", annotator=annotator):
            yield from page.events

    def names(self) -> dict[str, str]:
        """What annotators are shown as, on the page and in exports. Any other is shown as it is."""
        return self._call(Names, "GET", "/names").names

    def agreement(self) -> Agreement:
        return self._call(Agreement, "GET", "/agreement")

    def _choices(self, answers: list[Any]) -> list[dict[str, Any]]:
        """Python's True is "true", which the session may have as "True"."""
        classes = self.info().classes if "true" in answers or "false" in answers else []
        spelled = {plain_spelling(name): name for name in classes} | {n: n for n in classes}
        return [
            {"tags": each} if isinstance(each, list) else {"label": spelled.get(each, each)}
            for each in answers
        ]


def _among(tags: Iterable[str | int] | None) -> dict[str, Any]:
    return {} if tags is None else {"among": as_names(tags)}
