"""Sessions in which a row may have several tags: changing them, and filling in a new one."""

from sparseband.client.session.routes import WAIT, Routes
from sparseband.client.values import as_name
from sparseband.wire.labeling import OpenTags
from sparseband.wire.sessions import SessionInfo


class TagRoutes(Routes):
    def add_tag(self, name: str | int, description: str | None = None) -> SessionInfo:
        """It is unknown on the rows that were answered before. See `unknown`."""
        return self._edit("/tags", name=as_name(name), description=description)

    def rename_tag(self, name: str | int, to: str | int) -> SessionInfo:
        return self._edit("/tags/rename", name=as_name(name), to=as_name(to))

    def merge_tag(self, name: str | int, into: str | int) -> SessionInfo:
        """A row that had either of the two then has `into`."""
        return self._edit("/tags/merge", name=as_name(name), into=as_name(into))

    def remove_tag(self, name: str | int) -> SessionInfo:
        return self._edit("/tags/remove", name=as_name(name))

    def unknown(
        self, tag: str | int | None = None, *, limit: int = 20, wait: float = WAIT
    ) -> OpenTags:
        """Answered rows on which a tag is unknown, those on which it is likeliest first.

        To fill it in, call `label({item.id: [tag]}, among=[tag])`, or give `[]` if it is absent.
        """
        query = {"tag": as_name(tag), "limit": limit, "wait": wait}
        return self._call(OpenTags, "GET", "/tags/unknown", params=query)
