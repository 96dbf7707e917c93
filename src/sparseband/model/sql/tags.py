"""A model of tags as a query, with a column of 1 and 0 for each."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sparseband.arrays import Vector
from sparseband.features.featurizer import Featurizer
from sparseband.learner.tags.tagger import Tagger
from sparseband.model.sql import write_steps
from sparseband.model.sql.dialects import number
from sparseband.model.sql.steps import Steps


def write_tag_query(
    featurizer: Featurizer,
    tagger: Tagger,
    tags: Sequence[str],
    cuts: Vector,
    guess_columns: Sequence[str],
    **place: Any,
) -> str:
    """`cuts` are in log odds. Tags that have been merged share a name."""
    tests = defaultdict(list)
    for at, least in enumerate(((cuts - tagger.offsets) / tagger.slopes).tolist()):
        tests[tags[at]].append(f"(class = {at} AND score > {number(least)})")

    def tagged(_: Steps, scores: str) -> tuple[str, dict[str, str]]:
        return scores, {
            f"sparseband_tag_{tag}": f"max(CASE WHEN {' OR '.join(own)} THEN 1 ELSE 0 END)"
            for tag, own in tests.items()
        }

    return write_steps(featurizer, tagger, tagged, guess_columns, **place)
