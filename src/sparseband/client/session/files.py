"""A session's pictures and documents."""

import os
from pathlib import Path
from urllib.parse import quote

from sparseband.client.session.routes import Routes
from sparseband.client.transport import pool_path


class Files(Routes):
    def read_file(self, cell: str) -> bytes:
        """The picture or document that an item's `image` or `file` cell stands for."""
        route = f"{pool_path(self.info().pool_id)}/files/{quote(cell, safe='')}"
        return self._transport.send("GET", route).content

    def export_files(
        self,
        path: str | os.PathLike[str],
        *,
        labeled_only: bool = False,
        min_confidence: float | None = None,
        model_id: str | None = None,
    ) -> Path:
        """Write a zip archive with a folder for each class, by labels or else predictions."""
        query = {"labeled_only": labeled_only, "min_confidence": min_confidence}
        return self._download("/export/files", path, model_id=model_id, **query)
