"""A time limit on a request's headers, which uvicorn lacks."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEADER_SECONDS = 20


class HeaderTimeoutProtocol(HttpToolsProtocol):
    """uvicorn's HTTP protocol, which also closes a connection whose headers are not complete in time.

    The time counts from the connection's opening, and for a later request from its first byte. More bytes do
    not extend it. It does not run while a request is answered, nor while a kept-alive connection is idle.
    """

    _header_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_header_timer()

    def data_received(self, data: bytes) -> None:
        # Not `on_message_begin`: blank lines cancel uvicorn's keep-alive timer, and begin no message.
        if self.cycle is None or self.cycle.response_complete:
            self._start_header_timer()
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._cancel_header_timer()
        super().on_headers_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._cancel_header_timer()
        super().connection_lost(exc)

    def _start_header_timer(self) -> None:
        self._header_timer = self._header_timer or self.loop.call_later(HEADER_SECONDS, self.transport.close)

    def _cancel_header_timer(self) -> None:
        if self._header_timer:
            self._header_timer.cancel()
        self._header_timer = None
