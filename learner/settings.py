"""What a session may ask of the learner. The API's fields and their limits derive from these."""

import zlib
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from sparseband.learner.strategies import DEFAULT_RECALL, Goal, StrategyName
from sparseband.learner.strategies.svm.settings import SvmSettings
from sparseband.learner.strategies.zhang2018.settings import Zhang2018Settings

if TYPE_CHECKING:
    from numpy.random import Generator

Sparsity = Annotated[int, Field(ge=1, le=10**9)]
USUAL_EPSILON = 0.01  # for zhang2018's schedule and for judging movement, where none is set
_Epsilon = Annotated[float, BeforeValidator(lambda own: USUAL_EPSILON if own is None else own)]
OWN_SETTINGS: dict[StrategyName, type[BaseModel]] = {
    "svm": SvmSettings,
    "zhang2018": Zhang2018Settings,
}


class Options(Zhang2018Settings, SvmSettings):
    """The settings that the learner and the API spell alike."""

    goal: Goal = Field("classify", description="`find` looks for the second of two classes.")
    recall: float | None = Field(
        None, gt=0, le=1, description=f"find: the share to find; by default {DEFAULT_RECALL}."
    )
    strategy: StrategyName = "adaptive"
    epsilon: float | None = Field(None, ge=1e-6, lt=1, description="The error to aim for, if any.")
    delta: float = Field(0.1, ge=1e-9, lt=1, description="zhang2018: the chance of missing it.")
    plain: bool = Field(False, description="Serve a scorecard of whole words and column values.")
    seed: int = Field(0, ge=0, lt=2**53)

    def refuse_foreign_settings(self) -> None:
        """Raise ValueError at a setting that belongs to another goal or strategy."""
        if self.goal != "find" and self.recall is not None:
            raise ValueError('`recall` needs "goal": "find"')
        if self.goal == "find" and self.strategy != "adaptive":
            raise ValueError('"goal": "find" ranks in a way of its own, so leave out `strategy`')
        for strategy, own in OWN_SETTINGS.items():
            for name, field in own.model_fields.items():
                if strategy != self.strategy and getattr(self, name) != field.default:
                    raise ValueError(f'`{name}` needs "strategy": "{strategy}"')


class Settings(Options):
    model_config = ConfigDict(extra="forbid")

    epsilon: _Epsilon = Field(USUAL_EPSILON, ge=1e-6, lt=1)
    sparsity: Sparsity | None = None  # the most weights for a class; None lets the strategy choose
    intercept: bool = True

    def but(self, **changes: Any) -> Self:
        return self.model_validate(self.model_dump() | changes)

    def stream(self, purpose: str, *counters: int) -> "Generator":
        """Random numbers that depend on the seed, the purpose and the counters alone."""
        from numpy.random import default_rng  # the client reads this module, and needs no NumPy

        return default_rng([self.seed, zlib.crc32(purpose.encode()), *counters])
