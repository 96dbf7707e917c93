from collections.abc import Callable
from functools import partial
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends
from pydantic import BaseModel

from sparseband.service.sessions import classes, creation, management, splits
from sparseband.service.web.dependencies import (
    Admin,
    Anyone,
    Dispatch,
    IdempotencyKey,
    Pages,
    Service,
)
from sparseband.wire.sessions import (
    ClassMerger,
    ClassRenaming,
    ClassSplit,
    NewClass,
    NewSession,
    SessionChange,
    SessionInfo,
    SessionPage,
    TagRemoval,
)

router = APIRouter(prefix="/v1/sessions", tags=["sessions"])


@router.post("", status_code=201)
async def create_session(
    body: NewSession,
    _: Admin,
    context: Service,
    dispatch: Dispatch,
    idempotency_key: IdempotencyKey = None,
) -> SessionInfo:
    session_id = await dispatch.compute(
        creation.create_session, body.pool_id, body, idempotency_key
    )
    return await run_sync(management.show_session, context, session_id)


@router.get("")
def list_sessions(caller: Anyone, context: Service, paging: Pages) -> SessionPage:
    """Those that the caller may reach, the newest first."""
    page = management.list_sessions(context, caller.sessions, paging)
    page.sessions = [management.seen_by(caller, session) for session in page.sessions]
    return page


@router.get("/{session_id}")
def show_session(session_id: str, caller: Anyone, context: Service) -> SessionInfo:
    return management.seen_by(caller, management.show_session(context, session_id))


@router.patch("/{session_id}")
async def change_session(
    session_id: str, body: SessionChange, _: Admin, dispatch: Dispatch
) -> SessionInfo:
    loads_features = body.model_fields_set & {"dropped_columns", "guess_columns"}
    run = dispatch.compute if loads_features else dispatch.write
    return await run(management.change_session, session_id, body)


@router.delete("/{session_id}", status_code=204)
def delete_session(session_id: str, _: Admin, context: Service) -> None:
    """Its labels and models go with it."""
    management.delete_session(context, session_id)


_Changer = Callable[[Callable[..., None], BaseModel], SessionInfo]


async def _change(
    session_id: str, _: Admin, context: Service, idempotency_key: IdempotencyKey = None
) -> _Changer:
    def change(make: Callable[..., None], body: BaseModel) -> SessionInfo:
        make(context, session_id, body, idempotency_key)
        return management.show_session(context, session_id)

    return change


Change = Annotated[_Changer, Depends(_change)]


@router.post("/{session_id}/tags", name="add_tag")
@router.post("/{session_id}/classes")
def add_class(body: NewClass, change: Change) -> SessionInfo:
    return change(classes.add_class, body)


@router.post("/{session_id}/classes/split")
def split_class(body: ClassSplit, caller: Admin, change: Change) -> SessionInfo:
    """Add a class and give it these items, which are labeled `none of these`. All or nothing."""
    return change(partial(splits.split_class, caller=caller), body)


@router.post("/{session_id}/tags/rename", name="rename_tag")
@router.post("/{session_id}/classes/rename")
def rename_class(body: ClassRenaming, change: Change) -> SessionInfo:
    """Answers that still use the old name count for the new one."""
    return change(classes.rename_class, body)


@router.post("/{session_id}/tags/merge", name="merge_tags")
@router.post("/{session_id}/classes/merge")
def merge_classes(body: ClassMerger, change: Change) -> SessionInfo:
    """The history keeps which label each answer had."""
    return change(classes.merge_classes, body)


@router.post("/{session_id}/tags/remove")
def remove_tag(body: TagRemoval, change: Change) -> SessionInfo:
    """The history keeps which answers had it."""
    return change(classes.remove_tag, body)
