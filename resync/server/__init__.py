"""The language server. Only this package knows LSP, and it computes nothing that the engine does not."""

from resync.server.protocol import serve

__all__ = ["serve"]
