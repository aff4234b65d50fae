"""What the protocol demands before `initialize` and after `shutdown`, which pygls leaves undone."""

from __future__ import annotations

from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol


class Lifecycle(LanguageServerProtocol):
    was_initialized = False
    was_shut_down = False

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        error = None if method in (None, types.EXIT) else self._out_of_turn(method)
        if error is None:
            self.was_initialized |= method == types.INITIALIZE
            self.was_shut_down |= method == types.SHUTDOWN
            super().handle_message(message)
            # pygls keeps a future for each notification, and so would grow with every key.
            for finished in [key for key, future in self._request_futures.items() if future.done()]:
                del self._request_futures[finished]
        elif hasattr(message, "id"):  # a notification is dropped
            self._send_response(message.id, None, error)

    def _out_of_turn(self, method: object) -> types.ResponseError | None:
        if self.was_shut_down:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "the server has been shut down")
        if not self.was_initialized and method != types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.ServerNotInitialized, "`initialize` must come first")
        if self.was_initialized and method == types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "`initialize` may be sent only once")
        return None
