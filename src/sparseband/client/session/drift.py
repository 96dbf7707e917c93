"""How added rows compare with what the model knew, and the classes that it may lack."""

from collections.abc import Iterable, Iterator

from sparseband.client.session.routes import Routes
from sparseband.client.values import as_name, as_names
from sparseband.wire.drift import DriftEntry, DriftPage, SuggestedClass, SuggestedClasses
from sparseband.wire.sessions import SessionInfo


class DriftRoutes(Routes):
    def drift(self) -> Iterator[DriftEntry]:
        """Each addition with its novelty and any audited accuracy, the newest first."""
        for page in self._pages(DriftPage, "/drift"):
            yield from page.additions

    def suggested_classes(self) -> list[SuggestedClass]:
        """Clusters of rows that are labeled "none of these", the largest first."""
        return self._call(SuggestedClasses, "GET", "/classes/suggestions").suggestions

    def split_class(
        self, name: str | int, item_ids: Iterable[str | int], description: str | None = None
    ) -> SessionInfo:
        """Add a class, and give it these rows, which are labeled "none of these" so far."""
        body = {"name": as_name(name), "item_ids": as_names(item_ids), "description": description}
        return self._edit("/classes/split", **body)
