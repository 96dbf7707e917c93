"""Opening what a published model tells novel rows by."""

import sqlalchemy as sa

from sparseband.model.novelty.detector import Detector, Reference, Scale
from sparseband.service.context import Context
from sparseband.service.errors import NotFoundError
from sparseband.service.storage.schema import models, novelty_references
from sparseband.service.storage.sessions import SessionRecord

_EXPANSION = 4  # of a scale, in memory


def load_detector(
    context: Context, session: SessionRecord, model_id: str, reference_id: str | None
) -> Detector | None:
    """None for a model that an earlier release fitted."""
    if reference_id is None:
        return None

    def fetch(query: sa.Executable) -> bytes:
        with context.database.read() as db:
            stored: bytes | None = db.scalar(query)
        if stored is None:
            raise NotFoundError("The session has just been deleted.")
        return stored

    def load_reference() -> tuple[Reference, int]:
        content = sa.select(novelty_references.c.content)
        found = Reference.from_bytes(
            fetch(content.filter_by(session_key=session.key, id=reference_id))
        )
        return found, found.bytes_in_use

    def load_scale() -> tuple[Scale, int]:
        stored = fetch(sa.select(models.c.novelty).where(models.c.id == model_id))
        return Scale.from_bytes(stored), _EXPANSION * len(stored)

    return Detector(
        reference=context.cache.get(("known", session.key), reference_id, load_reference, kept=2),
        scale=context.cache.get(("scale", session.key), model_id, load_scale, kept=2),
    )
