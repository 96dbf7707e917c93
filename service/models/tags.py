"""Published models of tags, under today's names."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from sparseband.errors import InputError
from sparseband.learner.decision import Decision
from sparseband.learner.tags.tagger import Tagger
from sparseband.model.tags.guesses import TagGuessColumns
from sparseband.model.tags.tag_model import TagModel
from sparseband.service.errors import ConflictError
from sparseband.service.questions.tags import TagQuestion
from sparseband.tables.names import listed
from sparseband.wire.models import Pin


def open_tag_model(
    question: TagQuestion,
    heirs: list[str],
    guess_columns: list[str],
    pinned: Mapping[str, float],
    decision: Decision,
    **parts: Any,
) -> TagModel:
    """`heirs` has today's name for each of its tags. Those that were removed are left out."""
    assert isinstance(decision, Tagger)
    kept = [number for number, name in enumerate(heirs) if name]
    if not any(decision.scorers[number] for number in kept):
        raise ConflictError("All the tags of this model have been removed. Use a newer one.")
    if len(kept) < len(heirs):
        arrays = (
            np.take(getattr(decision, field.name), kept, axis=-1) for field in fields(Tagger)[1:]
        )
        decision = Tagger(tuple(decision.scorers[number] for number in kept), *arrays)
    names = [name for name in heirs if name]
    model = TagModel(decision=decision, classes=names, **parts)
    model.pinned = pinned
    if guess_columns:
        numbers = {
            name: names.index(now) for name, now in question.meanings.items() if now in names
        }
        model.guesses = TagGuessColumns(guess_columns, numbers, len(names))
    return model


def named_thresholds(heirs: list[str], stored: Mapping[str, float] | None) -> dict[str, float]:
    """A pin keeps them by the number of the model's tag."""
    return {name: each for number, each in (stored or {}).items() if (name := heirs[int(number)])}


def thresholds_to_pin(
    heirs: list[str], request: Pin, before: Mapping[str, float] | None
) -> dict[str, float] | None:
    """One tag's `threshold` joins those that the model was last pinned with."""
    wanted = named_thresholds(heirs, before) if request.thresholds is None else request.thresholds
    if request.threshold is not None and request.positive is None:
        raise InputError("Name the threshold's tag as `positive`, or give `thresholds` by tag.")
    if request.threshold is not None and request.positive is not None:
        wanted = wanted | {request.positive: request.threshold}
    if strangers := wanted.keys() - set(heirs):
        raise InputError(f"The model has no tag {listed(sorted(strangers))}.")
    return {
        str(number): wanted[name] for number, name in enumerate(heirs) if name in wanted
    } or None
