"""A session's guesses: how good they are, and which to check."""

from collections.abc import Iterable, Iterator

from sparseband.client.session.routes import WAIT, Routes
from sparseband.client.values import as_names
from sparseband.wire.guesses import GuessReport, ModelAlone, Suspect, SuspectPage
from sparseband.wire.sessions import SessionInfo


class Guesses(Routes):
    def set_guess_columns(self, columns: Iterable[str]) -> SessionInfo:
        """Learn from the guesses in these columns. An empty list makes them ordinary again."""
        return self._change(guess_columns=as_names(columns))

    def show_guesses(self, shown: bool = True) -> SessionInfo:
        """Whether `next` gives labelers each item's `guesses`. In an audit it never does."""
        return self._change(show_guesses=shown)

    def guesses(self, *, wait: float = WAIT) -> GuessReport:
        """Each source's accuracy and confusions, and the errors that are left."""
        return self._call(GuessReport, "GET", "/guesses", params={"wait": wait})

    def measure_without_guesses(self, model_id: str | None = None) -> ModelAlone:
        """The model's accuracy on rows that bring no guess, by the newest audit's answers."""
        return self._call(ModelAlone, "GET", "/guesses/without", params={"model_id": model_id})

    def suspects(self, *, wait: float = WAIT) -> Iterator[Suspect]:
        """Unchecked guesses and doubted labels, the likeliest to be wrong first."""
        while wait and _is_awaited(
            self._call(SuspectPage, "GET", "/suspects", params={"wait": wait, "limit": 1})
        ):
            pass  # a large pool's first ranking takes longer than one wait
        for page in self._pages(SuspectPage, "/suspects"):
            yield from page.items


def _is_awaited(page: SuspectPage) -> bool:
    return page.ranking_due and not (page.model_id or page.ranking_error)
