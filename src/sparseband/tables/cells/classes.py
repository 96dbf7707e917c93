"""The class that a cell names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sparseband.tables.cells.answers import stated_labels
from sparseband.tables.cells.categories import plain_spelling
from sparseband.wire.common import composed, look_of


class Classes:
    """Knows a class however a file spells it, and by the names that it had before."""

    def __init__(self, names: Sequence[str], former: Mapping[str, str] | None = None) -> None:
        meanings = {**(former or {}), **{name: name for name in names}}
        alike = defaultdict(set)
        for name, meant in meanings.items():
            alike[_plain(name)].add(meant)
        self._exact = {composed(name): meant for name, meant in meanings.items()}
        self._loose = {plain: meant.pop() for plain, meant in alike.items() if len(meant) == 1}

    def named(self, text: str) -> str | None:
        return self._exact.get(composed(text)) or self._loose.get(_plain(text))

    def stated_in(self, cell: object) -> tuple[str | None, str | None]:
        """The cell's class, or else its odd value; neither if it is empty."""
        if cell is not None and (label := self.named(str(cell))):
            return label, None
        stated = stated_labels(cell)
        if len(stated) == 1 and (label := self.named(stated[0])):
            return label, None
        return None, (", ".join(stated) or str(cell or "").strip())[:200].replace("\0", "") or None


def _plain(name: str) -> str | None:
    """Equal for `Spam ` and `spam`, and for `1.0` and `1`, which spreadsheets mix freely."""
    return plain_spelling(look_of(name).casefold())
