"""A session's guesses: how good they are, and which to check."""

from collections.abc import Iterable, Iterator

from sparseband.client.session.routes import WAIT, Routes
from sparseband.wire.guesses import GuessReport, Suspect, SuspectPage
from sparseband.wire.sessions import SessionInfo


class Guesses(Routes):
    def set_guess_columns(self, columns: Iterable[str]) -> SessionInfo:
        """Learn from the guesses in these columns. An empty list makes them ordinary again."""
        names = [columns] if isinstance(columns, str) else list(columns)
        return self._call(SessionInfo, "PATCH", "", json={"guess_columns": names})

    def show_guesses(self, shown: bool = True) -> SessionInfo:
        """Whether `next` gives labelers each item's `guesses`. In an audit it never does."""
        return self._call(SessionInfo, "PATCH", "", json={"show_guesses": shown})

    def guesses(self, *, wait: float = WAIT) -> GuessReport:
        """Each source's accuracy and confusions, and the errors that are left."""
        return self._call(GuessReport, "GET", "/guesses", params={"wait": wait})

    def suspects(self, *, wait: float = WAIT) -> Iterator[Suspect]:
        """Unchecked guesses and doubted labels, the likeliest to be wrong first."""
        for page in self._pages(SuspectPage, "/suspects", wait=wait):
            if page.ranking_due and not (page.items or page.ranking_error) and wait:
                yield from self.suspects(wait=wait)  # a large pool's first ranking takes longer
                return
            yield from page.items
