"""A landmark's name is read by people."""

import numpy as np

from sparseband.features.featurizer import fit_featurizer
from sparseband.features.landmarks import LandmarkEncoder
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column


def test_names_have_few_digits_when_the_points_have_32_bits():
    x, y = np.random.default_rng(0).uniform(1, 3, (2, 300)).tolist()
    batch = Batch(list(map(str, range(300))), {"x": x, "y": y}, {})
    featurizer = fit_featurizer([Column(name=name, kind="number") for name in "xy"], batch)
    [fitted] = [each for each in featurizer.encoders if isinstance(each, LandmarkEncoder)]
    narrow = fitted.model_copy(update={"points": fitted.points.astype(np.float32)})
    for index in range(len(narrow.points)):
        assert len(narrow.feature("landmark", index).name) <= len("near x = 1.234, y = 1.234")
