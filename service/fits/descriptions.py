"""Class names and descriptions as features, which give the learner a head start."""

import re

import numpy as np

from sparseband.arrays import Matrix
from sparseband.errors import InputError
from sparseband.features.featurizer import featurize_texts
from sparseband.features.text import TextEncoder
from sparseband.learner.contract import Descriptions
from sparseband.service.context import Context
from sparseband.service.pools.features import load_featurizer
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.common import NONE_OF_THESE

_WORD_BREAK = re.compile(r"[_/|]+|(?<=\w)[-.](?=\w)|(?<=[a-z])(?=[A-Z])")  # as in `card_arrival`


def describe_classes(context: Context, session: SessionRecord) -> Descriptions | None:
    featurizer = load_featurizer(context, session.feature_space)
    if not any(isinstance(encoder, TextEncoder) for encoder in featurizer.encoders):
        return None
    described = [n for n, name in enumerate(session.classes) if session.descriptions.get(name)]
    texts = [
        "" if name == NONE_OF_THESE else _WORD_BREAK.sub(" ", name) for name in session.classes
    ]
    texts += [session.descriptions[session.classes[number]] for number in described]

    def load() -> tuple[Matrix, int]:
        features = featurize_texts(featurizer, texts)
        return features, 8 * features.nnz + sum(map(len, texts))

    try:
        features = context.cache.get(
            ("descriptions", session.key), (session.feature_space, *texts), load
        )
    except InputError:  # the embedding model is gone, but the rows have theirs, so fits go on
        return None
    classes = np.array([*range(len(session.classes)), *described], np.intp)
    return Descriptions(features, classes, np.arange(len(texts)) < len(session.classes))
