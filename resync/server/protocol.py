"""The conversation with the editor.

The event loop owns the buffers, and one worker thread owns the engine, so the server goes on reading while it
analyses. Work on a snapshot is thrown away if the editor has moved on by the time it ends.
"""

from __future__ import annotations

import asyncio
import gc
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from resync.project import ConfigError, Workspace
from resync.server.actions import FIX_ALL, QUICK_FIX, Actions
from resync.server.diagnostics import diagnostics, failure_diagnostic, hover
from resync.server.files import File
from resync.server.lifecycle import Lifecycle
from resync.server.review import TRANSLATION_UNITS, Review, Reviews, Snapshot

T = TypeVar("T")
logger = logging.getLogger(__name__)

CONFIG_FILES = "**/{resync.toml,pyproject.toml,compile_commands.json}"
SOURCES = "**/*.{cu,cuh,hip,c,cc,cpp,cxx,h,hh,hpp,hxx,inl,py}"


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("resync", version("resync-cuda"), types.TextDocumentSyncKind.Full, protocol_cls=Lifecycle)
        self._worker = ThreadPoolExecutor(1)
        self._reviews = Reviews()
        self._snapshot: Snapshot | None = None
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        self._publishing: asyncio.Task[None] | None = None

    def supports(self, capability: str) -> bool:
        return bool(get_capability(self.client_capabilities, capability))

    def refresh(self, first: str | None = None, *, reread_config: bool = False) -> None:
        """Take a new snapshot, and bring the diagnostics of each open file up to date, from the URI `first` on."""
        documents = sorted(self.workspace.text_documents.values(), key=lambda document: document.uri != first)
        uris = [*self.workspace.folders, self.workspace.root_uri or ""]
        folders = tuple(Path(folder).resolve() for folder in map(to_fs_path, uris) if folder)
        buffers: dict[Path, File] = {}
        for document in documents:
            buffer = self._buffer(document, folders)
            buffers.setdefault(buffer.path, buffer)  # of two buffers for one linked file, the one being edited
        workspace = self._snapshot.workspace if self._snapshot and not reread_config else Workspace()
        self._snapshot = Snapshot(buffers, folders, workspace, self.workspace.position_codec)
        if not self._publishing or self._publishing.done():
            self._publishing = asyncio.create_task(self._publish())

    def forget(self, uri: str) -> None:
        if self._published.pop(uri, None):
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    async def answer(self, uri: str, respond: Callable[[Review], T]) -> T | None:
        """Respond from a review of the text as it is now. There is no response if it changes in the meantime."""
        snapshot = self._snapshot
        path = next((path for path, file in snapshot.buffers.items() if file.uri == uri), None) if snapshot else None
        if snapshot is None or path is None:
            return None

        def work() -> T | None:
            try:
                review = self._reviews.current(snapshot, path)
            except Exception:
                return None  # the file's diagnostic has the reason, and an error here would pop up at each key
            return respond(review)

        response = await asyncio.wrap_future(self._worker.submit(work))
        return response if self._snapshot and self._snapshot.buffers == snapshot.buffers else None

    def _buffer(self, document: TextDocument, folders: tuple[Path, ...]) -> File:
        if on_disk := to_fs_path(document.uri):
            path = Path(on_disk).resolve()
        else:
            # Never saved: it takes the settings and the headers of the workspace's root.
            # The cells of a notebook differ only in their URIs' fragments.
            name = f"{document.filename}-{crc32(document.uri.encode()):x}"
            suffix = ".py" if document.language_id == "python" else ".cu"
            path = (folders[0] if folders else Path.cwd()) / f"{name}{suffix}"
        data = document.source.encode(errors="replace")
        return File(path, document.uri, data, document.version or 0, self.workspace.position_codec)

    async def _publish(self) -> None:
        done = None
        while (snapshot := self._snapshot) is not done and snapshot:
            done = snapshot
            # Headers once more at the end, since the programs that include them may have changed meanwhile.
            headers = [path for path in snapshot.buffers if path.suffix not in TRANSLATION_UNITS]
            for path in [*snapshot.buffers, *headers]:
                found = await asyncio.wrap_future(self._worker.submit(self._diagnose, snapshot, path))
                if snapshot is not self._snapshot:
                    break
                file = snapshot.buffers[path]
                if self._published.get(file.uri) != (file.version, found):
                    self._published[file.uri] = (file.version, found)
                    self.text_document_publish_diagnostics(
                        types.PublishDiagnosticsParams(file.uri, found, file.version)
                    )

    def _diagnose(self, snapshot: Snapshot, path: Path) -> list[types.Diagnostic]:
        try:
            return diagnostics(self._reviews.current(snapshot, path))
        except ConfigError as error:
            return [failure_diagnostic(str(error))]
        except Exception as error:
            logger.exception("internal error on %s", path)
            return [failure_diagnostic(f"internal error in resync: {error!r}")]


def initialized(server: Server, params: types.InitializedParams) -> None:
    if server.supports("workspace.did_change_watched_files.dynamic_registration"):
        watchers = [types.FileSystemWatcher(pattern) for pattern in (CONFIG_FILES, SOURCES)]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        registration = types.Registration("resync.watch", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))


def did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    server.refresh(params.text_document.uri)


def did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    server.refresh(params.text_document.uri)


def did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    # In an editor that does not watch files, this is how a new config takes effect.
    server.refresh(params.text_document.uri, reread_config=True)


def did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.forget(params.text_document.uri)
    server.refresh()


def did_change_files(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    is_new = (
        each.type != types.FileChangeType.Changed or each.uri.endswith((".toml", ".json")) for each in params.changes
    )
    server.refresh(reread_config=any(is_new))


def did_change_folders(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    server.refresh()


async def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    # The protocol lets either of these stand for `documentChanges`, and Neovim states only the second.
    versioned = any(
        server.supports(f"workspace.workspace_edit.{name}") for name in ("document_changes", "resource_operations")
    )
    offered = await server.answer(
        params.text_document.uri, lambda review: Actions(review, versioned).offered(params.range, params.context)
    )
    if server.supports("text_document.code_action.disabled_support"):
        return offered or []
    for action in offered or []:
        if action.disabled and params.context.trigger_kind == types.CodeActionTriggerKind.Invoked:
            message = f"{action.title}: {action.disabled.reason}"
            server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))
    return [action for action in offered or [] if not action.disabled]


async def hover_at(server: Server, params: types.HoverParams) -> types.Hover | None:
    return await server.answer(params.text_document.uri, lambda review: hover(review, params.position))


def serve() -> int:
    """Serve one editor on standard input and output, until it leaves. Returns the exit code."""
    server = Server()
    server.feature(types.INITIALIZED)(initialized)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(did_open)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(did_change)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(did_save)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(did_close)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(did_change_files)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(did_change_folders)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([QUICK_FIX, FIX_ALL]))(code_actions)
    server.feature(types.TEXT_DOCUMENT_HOVER)(hover_at)
    # An analysis makes many small objects, and the collector's default pace would take a third of its time.
    gc.freeze()
    gc.set_threshold(100_000)
    server.start_io()
    return 0 if isinstance(server.protocol, Lifecycle) and server.protocol.was_shut_down else 1
