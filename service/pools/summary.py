"""What an import notices in the rows as they pass, to tell the one who uploaded them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from sparseband.tables.batch import Batch
from sparseband.tables.cells.answers import stated_labels
from sparseband.tables.columns.leakage import gives_away
from sparseband.tables.names import listed, name_key
from sparseband.tables.packing import rows_without_text
from sparseband.tables.schema import FEATURE_KINDS, Column

MOST_ANSWERS_SHOWN = 200
_MOST_ANSWERS_COUNTED = 10_000
_MOST_CELLS_COMPARED = 200_000


class ImportSummary:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._answers = {c.name: Counter[str]() for c in columns if c.kind == "answer"}
        self._without_text = 0

    def observe(self, batch: Batch) -> None:
        self._without_text += len(rows_without_text(batch, self._columns))
        for name, counts in self._answers.items():
            for cell, rows in Counter(batch.cells[name]).items():
                for label in stated_labels(cell):
                    if len(counts) < _MOST_ANSWERS_COUNTED or label[:200] in counts:
                        counts[label[:200]] += rows

    def answers(self) -> dict[str, list[str]]:
        """The commonest labels in each answer column."""
        return {name: _commonest(counts) for name, counts in self._answers.items()}

    def warnings(self, sample: Batch) -> Iterator[str]:
        if self._without_text:
            yield (
                f"Rows that are blank or have no text: {self._without_text:,}. That does not make"
                " them duplicates of each other."
            )
        for answer in list(self._answers)[:3]:
            if names := self._giveaways(answer, sample):
                yield (
                    f"The answers in {answer!r} can all but be read off {listed(names)}. If that"
                    " holds an earlier decision, set its kind to `answer` in `columns`."
                )

    def _giveaways(self, answer: str, sample: Batch) -> list[str]:
        features = [c for c in self._columns if c.kind in FEATURE_KINDS]
        stated = enumerate(map(stated_labels, sample.cells[answer]))
        known = [(row, labels[0]) for row, labels in stated if len(labels) == 1]
        known = known[:: 1 + len(known) * len(features) // _MOST_CELLS_COMPARED]
        if len(features) < 2 or not known:
            return []
        rows, labels = zip(*known, strict=True)
        return [
            column.name
            for column in features
            if column.kind != "vector"
            and gives_away(column, sample.cells_at(column.name, rows), labels, among=len(features))
        ]


def _commonest(counts: Counter[str]) -> list[str]:
    """Labels that differ only in case or in the form of an accent are one, as most spell it."""
    spellings: dict[str, str] = {}
    totals = Counter[str]()
    for label, rows in counts.most_common():
        totals[spellings.setdefault(name_key(label), normalize("NFC", label))] += rows
    return [label for label, _ in totals.most_common(MOST_ANSWERS_SHOWN)]
