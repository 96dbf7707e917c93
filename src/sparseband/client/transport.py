"""Sending requests, repeating them safely, and reading answers that may be a later release's."""

import uuid
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError, create_model
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from sparseband.errors import ApiError, UnreachableError
from sparseband.wire.common import MOST_ITEMS, Page, Problem, without_nones

Reply = TypeVar("Reply", bound=BaseModel)
PageReply = TypeVar("PageReply", bound=Page)
T = TypeVar("T")

_PASSING = {429, 502, 503, 504}


class Transport:
    def __init__(self, url: str, token: str | None, patience: float) -> None:
        self.url = url.rstrip("/")
        self.on_close: Callable[[], object] = lambda: None
        self._patience = patience
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"} if token else None,
            timeout=httpx.Timeout(300, connect=5),
            # A proxy from the environment cannot reach this machine's loopback.
            trust_env=httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1"),
        )

    def close(self) -> None:
        self._http.close()
        self.on_close()

    def call(self, reply: type[Reply], method: str, path: str, **request: Any) -> Reply:
        return parse(reply, self.send(method, path, **request).content)

    def send(self, method: str, path: str, **request: Any) -> httpx.Response:
        # One key for all attempts, so the server does the work once.
        headers = {} if method == "GET" else {"Idempotency-Key": uuid.uuid4().hex}
        headers |= request.pop("headers", {})
        request["params"] = without_nones(request.get("params", {}))
        return self._persist(
            lambda: _checked(self._http.request(method, path, headers=headers, **request))
        )

    def delete(self, path: str) -> None:
        """If the answer to one attempt is lost, the next finds nothing to delete. That is fine."""
        self.send("GET", path)
        try:
            self.send("DELETE", path)
        except ApiError as error:
            if error.status != 404:
                raise

    def pages(self, reply: type[PageReply], path: str, **query: Any) -> Iterator[PageReply]:
        query["limit"] = MOST_ITEMS
        while True:
            yield (page := self.call(reply, "GET", path, params=query))
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def download(self, path: str, target: Path, **query: Any) -> Path:
        """The target appears whole or not at all."""
        partial = target.with_name(f"{target.name}.part")

        def attempt() -> None:
            with self._http.stream("GET", path, params=without_nones(query)) as response:
                chunks = _checked(response).iter_bytes()
                with partial.open("wb") as file:
                    file.writelines(chunks)

        try:
            self._persist(attempt)
            return partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def _persist(self, attempt: Callable[[], T]) -> T:
        retrying = Retrying(
            retry=retry_if_exception(_may_pass),
            wait=wait_random_exponential(multiplier=0.1, max=2),
            stop=stop_after_delay(self._patience),
            reraise=True,
        )
        try:
            return retrying(attempt)
        except httpx.TransportError as error:
            raise UnreachableError(
                f"No answer from {self._http.base_url} ({error}). Is the server running?"
            ) from error


def pool_path(pool_id: str) -> str:
    return f"/v1/pools/{quote(pool_id, safe='')}"


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, ApiError):
        return error.status in _PASSING
    return isinstance(
        error, httpx.NetworkError | httpx.TimeoutException | httpx.RemoteProtocolError
    )


def _checked(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    try:
        detail = Problem.model_validate_json(response.read()).detail
    except ValidationError:  # a proxy's own error page
        detail = f"{response.status_code} {response.reason_phrase} from {response.url}"
    raise ApiError(response.status_code, detail)


def parse(reply: type[Reply], content: bytes) -> Reply:
    """Unknown fields are dropped, and an unknown value in a closed list is kept as it came."""
    try:
        return reply.model_validate_json(content)
    except ValidationError:
        return _tolerant(reply).model_validate_json(content)  # type: ignore[no-any-return]


@cache
def _tolerant(model: type[BaseModel]) -> Any:
    """A subclass with the same fields, but without closed lists and ranges."""
    fields: dict[str, Any] = {
        name: (
            _opened(field.annotation),
            ... if field.is_required() else field.get_default(call_default_factory=True),
        )
        for name, field in model.model_fields.items()
    }
    return create_model(model.__name__, __base__=model, **fields)


def _opened(annotation: Any) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return type(arguments[0])
    if origin is Annotated:
        return _opened(arguments[0])
    if origin is not None:
        return (Union if origin is UnionType else origin)[tuple(map(_opened, arguments))]
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return _tolerant(annotation)
    return annotation
