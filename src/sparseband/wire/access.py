"""Who a caller is, and how a labeler joins."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from sparseband.wire.common import Name, Request

Role = Literal["admin", "labeler", "reader"]


class Identity(BaseModel):
    name: str | None = Field(description="null on a server that needs no login.")
    role: Role
    sessions: list[str] | None = Field(description="The sessions allowed; null for all.")


class NewInvitation(Request):
    name: Name = Field(description="The annotator that the invited person will be.")


class Invitation(BaseModel):
    code: str
    link: str = Field(description="Relative to the server's address. It works once.")
    expires_at: datetime


class InvitationCode(Request):
    code: Name


class Admission(Identity):
    token: str
