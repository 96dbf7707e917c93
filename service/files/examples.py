"""The pictures of each class that a model finds most typical, and those it is least sure of."""

import numpy as np

from sparseband.arrays import dense
from sparseband.model.effects.summary import rows_by_class
from sparseband.service.context import Context
from sparseband.service.models.effects import sample_rows
from sparseband.service.models.records import open_model, require_model
from sparseband.service.pools.items import fetch_rows, to_batch, to_items
from sparseband.service.pools.records import viewing
from sparseband.wire.files import ClassPictures, PictureExamples

PICTURES_SHOWN = 6
_ROWS_EXAMINED = 3000


def picture_examples(context: Context, session_id: str, model_id: str | None) -> PictureExamples:
    with viewing(context, session_id) as (db, session, pool):
        summary = require_model(db, session, model_id)
    model = open_model(context, session, summary)
    if not model.featurizer.pictures:
        return PictureExamples(classes=[])
    rows = sample_rows(context, pool, _ROWS_EXAMINED)
    with context.database.read() as db:
        stored = list({item.original: item for item in fetch_rows(db, pool.key, rows)}.values())
    batch = to_batch(pool, stored)
    scores, vectors = model.score_batch(batch), dense(model.featurizer.pictures[0].embed(batch))
    found = []
    for name, own in rows_by_class(model.decision, model.classes_.tolist(), scores).items():
        if len(own):
            unsure, sure = np.split(own, [len(own) // 2])
            # The very surest are often outliers, so typical means near the middle of the sure ones.
            distances = np.linalg.norm(vectors[sure] - vectors[sure].mean(axis=0), axis=1)
            typical, least_sure = (
                to_items(pool, [stored[n] for n in order[:PICTURES_SHOWN]], session.hidden_columns)
                for order in (sure[np.argsort(distances, kind="stable")], unsure)
            )
            found.append(ClassPictures(label=name, typical=typical, least_sure=least_sure))
    return PictureExamples(classes=found)
