"""A session's pictures and documents."""

from pydantic import BaseModel, Field

from sparseband.wire.common import MOST_WAIT, Id, Request
from sparseband.wire.models import CATCH_UP_SECONDS
from sparseband.wire.pools import Item


class SortingRequest(Request):
    model_id: Id | None = Field(None, description='An id, or "newest". By default the live model.')
    min_confidence: float | None = Field(
        None, ge=0, le=1, description="Leave a file unsorted if its prediction is less likely."
    )
    labeled_only: bool = Field(False, description="Leave out the files that have no label.")
    wait: float = Field(CATCH_UP_SECONDS, ge=0, le=MOST_WAIT, description="For a due fit.")


class ClassPictures(BaseModel):
    label: str
    typical: list[Item]
    least_sure: list[Item]


class PictureExamples(BaseModel):
    classes: list[ClassPictures] = Field(description="Those that the model gives any picture.")
