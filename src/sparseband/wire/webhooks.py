"""Webhooks: addresses that are told what happens in a session."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, HttpUrl

from sparseband.wire.common import Page, Request

EventType = Literal["model.published", "audit.completed", "session.finished", "drift.detected"]


class NewWebhook(Request):
    url: HttpUrl = Field(description="Its host must be among the server's `webhook_hosts`.")
    events: list[EventType] | None = Field(None, min_length=1, description="By default, all.")


class Webhook(BaseModel):
    id: str
    url: str
    events: list[str] | None = Field(description="null for all.")
    status: Literal["ok", "failing", "disabled"]
    error: str | None = Field(description="Why it is failing or disabled.")
    retrying: bool = Field(
        False, description="A retry has no outcome yet. Until it has, the status is `failing`."
    )
    undelivered: int
    created_at: datetime


class CreatedWebhook(Webhook):
    secret: str = Field(description="Verifies the signatures. It is not shown again.")


class WebhookPage(Page):
    webhooks: list[Webhook]


class Message(BaseModel):
    """The body of a webhook's request."""

    type: str
    timestamp: datetime = Field(description="Of the event, not of the attempt.")
    data: dict[str, Any]


class Delivery(BaseModel):
    id: str = Field(description="The `webhook-id` header, which is the same in every attempt.")
    message: Message
    status: Literal["pending", "delivered", "failed"]
    attempts: int = Field(description="A retry of the webhook counts from 0 again.")
    error: str | None = Field(description="Why the last attempt failed.")
    next_attempt_at: datetime | None


class DeliveryPage(Page):
    deliveries: list[Delivery]
