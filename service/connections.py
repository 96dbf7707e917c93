"""Dropping connections that fall silent outside a request, which uvicorn would keep for ever."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


def dropping_after(seconds: float) -> type[asyncio.Protocol]:
    """It covers the headers, and what is left of a body that was refused."""

    class Protocol(HttpToolsProtocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._await_more()

        def data_received(self, data: bytes) -> None:
            super().data_received(data)
            if self.cycle is None or self.cycle.response_complete:
                self._await_more()

        def _await_more(self) -> None:  # uvicorn cancels this timer when anything arrives
            self.timeout_keep_alive_task = self.loop.call_later(seconds, self.transport.close)

    return Protocol
