"""A session's pictures and documents."""

import base64
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sparseband.client.session.routes import Routes
from sparseband.client.transport import pool_path
from sparseband.tables.folders.suffixes import is_picture


def with_pictures(row: Any) -> Any:
    """A `Path` to a picture becomes its content, as a server opens no paths."""
    if not isinstance(row, Mapping) or not isinstance(path := row.get("image"), Path):
        return row
    content = base64.b64encode(path.read_bytes()).decode() if is_picture(path.name) else None
    return {**row, "image": f"data:;base64,{content}"} if content else row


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
