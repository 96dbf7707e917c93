from fastapi import APIRouter

from sparseband.errors import InputError
from sparseband.service.access import invitations, members, people, tokens
from sparseband.service.web.dependencies import Admin, Anyone, Labeler, Service
from sparseband.wire.access import (
    Admission,
    Identity,
    Invitation,
    InvitationCode,
    MemberList,
    Names,
    NewInvitation,
    NewName,
    NewProgram,
    TokenList,
)
from sparseband.wire.common import Id, Name

router = APIRouter(prefix="/v1", tags=["access"])


@router.get("/me")
async def show_identity(caller: Anyone, program: Name | None = None) -> Identity:
    """Who the caller is or, with `program`, who their program of that name is."""
    name = caller.signature(program, "automated") if program else caller.name
    is_program = caller.program or program is not None
    return Identity(name=name, role=caller.role, sessions=caller.sessions, program=is_program)


@router.get("/tokens")
def list_tokens(_: Admin, context: Service, session: Id | None = None) -> TokenList:
    """Who has access or an open invitation: everyone, or those who reach one session."""
    return TokenList(tokens=tokens.list_tokens(context.database, session))


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: Id, caller: Admin, context: Service) -> None:
    """It ends at once on every server, and frees its holder's items. Their labels stay."""
    tokens.revoke_for(caller, context.database, token_id)


@router.get("/sessions/{session_id}/members")
def list_members(session_id: str, _: Admin, context: Service) -> MemberList:
    """The people and programs that have access, and those that have answered and lost it."""
    return MemberList(members=members.list_members(context.database, session_id))


@router.delete("/sessions/{session_id}/members", status_code=204)
def revoke_member(session_id: str, annotator: Name, caller: Admin, context: Service) -> None:
    """Revoke all of their tokens and invitations that reach this session. Their labels stay."""
    members.revoke_member(caller, context.database, session_id, annotator)


@router.post("/sessions/{session_id}/programs", status_code=201)
def admit_program(session_id: str, body: NewProgram, _: Admin, context: Service) -> Admission:
    """Make a token with which a program labels this session. It cannot be shown again."""
    return members.admit_program(context.database, session_id, body.name, body.returning)


@router.get("/sessions/{session_id}/names")
def list_names(session_id: str, caller: Labeler, context: Service) -> Names:
    """What annotators are shown as. A labeler gets only their own."""
    return Names(names=people.list_names(context.database, session_id, caller.view(None)))


@router.put("/sessions/{session_id}/names")
def set_name(session_id: str, body: NewName, caller: Labeler, context: Service) -> Names:
    """Choose one's name. It changes what is shown, and nothing else."""
    if not (annotator := caller.signature(body.annotator)):
        raise InputError("Give the `annotator` who is to have this name.")
    return Names(
        names={annotator: people.rename(context.database, session_id, annotator, body.name)}
    )


@router.post("/sessions/{session_id}/invitations", status_code=201)
def invite_labeler(session_id: str, body: NewInvitation, _: Admin, context: Service) -> Invitation:
    return invitations.invite(context.database, body.name, session_id, body.returning)


@router.post("/invitations/accept")
def accept_invitation(body: InvitationCode, context: Service) -> Admission:
    """Trade an invitation's code for a token. It works once, and needs no login."""
    return invitations.accept_invitation(context.database, body.code)
