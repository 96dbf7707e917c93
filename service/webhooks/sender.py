"""One signed request to a host that the operator has allowed."""

import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from http import HTTPStatus

import anyio
import httpx
import standardwebhooks

from sparseband.provider_errors import pause_seconds
from sparseband.service.config import Config

TIMEOUT_SECONDS = 15
_OVERLOADED = {429, 502, 503, 504}


@dataclass(frozen=True)
class Failure:
    error: str
    gone: bool = False  # the receiver wants no more messages
    overloaded: bool = False  # so its other messages should wait too
    retry_after: float = 0


def why_forbidden(config: Config, url: str) -> str | None:
    """The address is read by the library that will call it, so the two cannot differ on a host."""
    address = httpx.URL(url)
    port = address.port or {"http": 80, "https": 443}[address.scheme]
    if any(
        address.raw_host.decode() == allowed.hostname and allowed.port in (None, port)
        for allowed in config.webhook_addresses
    ):
        return None
    return (
        f"This server may not call {address.netloc.decode()}. "
        "Its operator can allow that in SPARSEBAND_WEBHOOK_HOSTS."
    )


def send(config: Config, url: str, secret: str, message_id: str, body: str) -> Failure | None:
    if forbidden := why_forbidden(config, url):  # the list may have changed since it was added
        return Failure(forbidden)
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": "sparseband",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign(message_id, now, body),
    }
    try:
        reply = anyio.run(_post, url, headers, body)
    except TimeoutError:
        return Failure(f"The receiver did not answer in {TIMEOUT_SECONDS} s.", overloaded=True)
    except httpx.HTTPError as error:
        cause = str(error).rstrip(".") or type(error).__name__
        return Failure(f"The receiver could not be reached: {cause}.", overloaded=True)
    if reply.is_success:
        return None
    return Failure(
        f"The receiver answered {reply.status_code}."
        + " Redirects are not followed." * reply.is_redirect,
        gone=reply.status_code == HTTPStatus.GONE,
        overloaded=reply.status_code in _OVERLOADED,
        retry_after=pause_seconds(reply.headers.get("Retry-After", "")),
    )


async def _post(url: str, headers: dict[str, str], body: str) -> httpx.Response:
    """The time limit is on the whole exchange, and the reply's body is never read."""
    with anyio.fail_after(TIMEOUT_SECONDS):
        async with (
            httpx.AsyncClient(verify=_certificates(), trust_env=False, timeout=None) as http,
            http.stream("POST", url, headers=headers, content=body) as reply,
        ):
            return reply


_certificates = cache(ssl.create_default_context)
