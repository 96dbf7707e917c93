"""Pools and their items."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from sparseband.tables.schema import Column
from sparseband.wire.common import MOST_BATCH, Id, Page, Request
from sparseband.wire.drift import Drift

IdMeaning = Literal["auto", "edit", "new"]
# `file` is a new state of the pool's own files, as `sparseband label` found them.
# `backlog` is some of the pictures that an import with `start_early` left for later.
AdditionKind = Literal["rows", "file", "backlog", "removal", "restoration", "decision"]


class ItemChoice(Request):
    item_ids: list[Id] = Field(min_length=1, max_length=MOST_BATCH)


class PairDecision(Request):
    item_ids: list[Id] = Field(min_length=2, max_length=2)
    same: bool = Field(description="Whether the two references are one study.")


class Addition(BaseModel):
    """A change to a pool's rows. Its counts are final once it is `ready`."""

    id: str
    name: str
    kind: AdditionKind = "rows"
    status: Literal["processing", "ready", "failed"]
    error: str | None = Field(None, description="Why it failed, and so changed nothing.")
    misleading_ids: bool = Field(False, description="Whether it failed only for want of `ids`.")
    cause: str | None = Field(None, description="If so, `error` without its advice on `ids`.")
    added: int = 0
    known: int = Field(0, description="Rows that were in the pool already.")
    changed: int = Field(0, description="Known rows with other cells, which replaced the old ones.")
    changed_ids: list[str] = Field([], description="The first hundred of those.")
    moved: int = Field(0, description="Known files under another path, which is now their id.")
    removed: int = 0
    restored: int = Field(0, description="Rows that had been removed, and are back.")
    labeled: int = Field(0, description="Rows whose label a session took in from its column.")
    rows: int | None = Field(None, description="The pool's rows after it.")
    new_features: bool = Field(
        False, description="Whether new words or categories became features."
    )
    warnings: list[str] = []
    drift: list[Drift] = Field(
        [], description="For each session that had a model. `GET /v1/pools/…` leaves it out."
    )
    created_at: datetime


class AdditionPage(Page):
    additions: list[Addition]


class Pool(BaseModel):
    id: str
    name: str
    status: Literal["processing", "ready", "failed"]
    error: str | None
    progress: float = Field(description="From 0 to 1.")
    revision: int = Field(0, description="It rises with each change to the rows.")
    rows: int
    waiting: int = Field(0, description="Pictures that are yet to be encoded. See `start_early`.")
    renumbered: bool = Field(
        False, description="Whether added rows were given ids of the pool's own."
    )
    duplicates: int = Field(description="Rows that repeat another one, and so are not asked.")
    features: int
    columns: list[Column]
    answers: dict[str, list[str]] = Field(description="The commonest values in each answer column.")
    warnings: list[str]
    addition: Addition | None = Field(None, description="The latest change to its rows.")
    created_at: datetime


class PoolPage(Page):
    pools: list[Pool]


class Item(BaseModel):
    id: str
    data: dict[str, Any]


class ItemPage(Page):
    items: list[Item]


MergeReason = Literal["content", "doi", "title"]


class Duplicate(BaseModel):
    item: Item
    original: Item = Field(description="The item that is asked about in its place.")
    reason: MergeReason = Field(description="What they share. `title` includes the year.")


class DuplicatePage(Page):
    duplicates: list[Duplicate]


class FoundTags(BaseModel):
    """In a pool's first 50,000 rows."""

    columns: dict[str, list[str]] = Field(description="The names that each column seems to list.")
    flags: list[str] = Field(description="Columns of yes and no, each of which could be a tag.")
