"""Who a caller is, and how a labeler joins."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from sparseband.wire.common import Name, Request
from sparseband.wire.labeling import Signed

Role = Literal["admin", "labeler", "reader"]


class Identity(BaseModel):
    name: str | None = Field(description="The annotator that they sign as; null without a login.")
    role: Role
    sessions: list[str] | None = Field(description="The sessions allowed; null for all.")
    program: bool = Field(False, description="All that they answer is `automated`.")


class NewName(Signed):
    name: Name = Field(description="If someone else has it, a number is added.")

    @field_validator("name")
    @classmethod
    def _check_is_visible(cls, name: str) -> str:
        if not name.strip():
            raise ValueError("a name cannot be blank")
        return name.strip()


class Names(BaseModel):
    names: dict[str, str] = Field(description="By annotator. Any other is shown as it is.")


class NewInvitation(Request):
    name: Name = Field(description="If someone has it already, a number is added.")
    returning: bool = Field(False, description="It is for the labeler who has this name already.")


class NewProgram(Request):
    name: Name = Field(description="If someone has it already, a number is added.")
    returning: bool = Field(False, description="It is for the program that has this name already.")


class Invitation(BaseModel):
    name: str = Field("", description="The annotator that the invited person will be.")
    code: str
    link: str = Field(description="Relative to the server's address. It works once.")
    expires_at: datetime


class Token(Identity):
    """Someone's access, or an invitation to it. Its secret is not kept."""

    id: str
    name: str
    invited_until: datetime | None = Field(description="Set while it is an unused invitation.")
    created_at: datetime


class TokenList(BaseModel):
    tokens: list[Token]


class Member(BaseModel):
    """A person or program that can reach a session, or has answered in it."""

    annotator: str
    name: str
    program: bool
    tokens: list[Token] = Field(description="With unused invitations. The oldest first.")


class MemberList(BaseModel):
    members: list[Member]


class InvitationCode(Request):
    code: Name


class Admission(Identity):
    token: str
