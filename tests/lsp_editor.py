"""A small editor on pytest-lsp's client. It keeps its buffers as text, and counts positions for itself."""

import asyncio
import re
import shutil
import subprocess
import sysconfig
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import client_capabilities, make_test_lsp_client

SAMPLES = Path(__file__).parent / "editor"
SCRIPTS = sysconfig.get_path("scripts")
RESYNC = shutil.which("resync", path=SCRIPTS)
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def fixed_by_command(folder, files, *options):
    """What `resync fix` makes of `files`, a dictionary of bytes by name, in a new folder."""
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    result = subprocess.run([RESYNC, "fix", *options, "."], cwd=folder, capture_output=True)
    fixed = {name: (folder / name).read_bytes() for name in files}
    assert result.returncode in (0, 1) and fixed != files, result.stderr
    return fixed


class Editor:
    def __init__(self, client, root, encoding):
        self.client, self.root, self.encoding = client, root, encoding
        self.texts, self.versions, self.published = {}, {}, {}
        self._news = asyncio.Event()

    def on_diagnostics(self, params):
        self.published[params.uri] = params
        self._news.set()

    def uri(self, name):
        return name if ":" in name else (self.root / name).as_uri()

    def open(self, name, text):
        self.texts[name], self.versions[name] = text, 1
        item = types.TextDocumentItem(self.uri(name), "cuda", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, name, text):
        self.texts[name] = text
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def identifier(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    async def diagnostics(self, name, until=lambda found: True):
        """The diagnostics of the buffer's current version."""
        async with asyncio.timeout(30):
            while True:
                latest = self.published.get(self.uri(name))
                if latest and latest.version == self.versions.get(name) and until(latest.diagnostics):
                    return list(latest.diagnostics)
                self._news.clear()
                await self._news.wait()

    async def rules(self, name):
        return [diagnostic.code for diagnostic in await self.diagnostics(name)]

    def request_actions(self, name, diagnostic, only="quickfix"):
        context = types.CodeActionContext([diagnostic], [only], types.CodeActionTriggerKind.Invoked)
        params = types.CodeActionParams(self.identifier(name), diagnostic.range, context)
        return self.client.protocol.send_request_async(types.TEXT_DOCUMENT_CODE_ACTION, params)

    async def actions(self, name, only="quickfix"):
        """The actions at the buffer's first diagnostic."""
        return await self.request_actions(name, (await self.diagnostics(name))[0], only)

    async def hover(self, name, before):
        lines = self.texts[name].partition(before)[0].split("\n")
        codec, width = CODECS[self.encoding]
        position = types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // width)
        return await self.client.text_document_hover_async(types.HoverParams(self.identifier(name), position))

    def apply(self, action):
        for change in action.edit.document_changes:
            uri = change.text_document.uri
            name = next((name for name in self.texts if self.uri(name) == uri), None)
            assert change.text_document.version == self.versions.get(name)
            if name is None:
                path = Path(to_fs_path(uri))
                name = path.relative_to(self.root).as_posix()
                self.open(name, path.read_bytes().decode("utf-8-sig"))
            text = self.texts[name]
            for edit in reversed(change.edits):
                start, end = (self._index(self.texts[name], place) for place in (edit.range.start, edit.range.end))
                text = text[:start] + edit.new_text + text[end:]
            self.change(name, text)

    def text_at(self, name, where):
        text = self.texts[name]
        return text[self._index(text, where.start) : self._index(text, where.end)]

    def _index(self, text, position):
        start = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))][position.line]
        codec, width = CODECS[self.encoding]
        return start + len(text[start:].encode(codec)[: position.character * width].decode(codec))


@asynccontextmanager
async def running_editor(root, encoding="utf-16", like="visual-studio-code"):
    client = make_test_lsp_client()
    editor = Editor(client, root, encoding)
    # The stock handler drops the version.
    del client.protocol.fm.features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS]
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: editor.on_diagnostics(params))
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
    capabilities = client_capabilities(like)
    capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    await client.start_io(RESYNC, "server")
    try:
        result = await client.initialize_session(types.InitializeParams(capabilities, root_uri=root.as_uri()))
        assert result.capabilities.position_encoding == encoding
        editor.offers = result.capabilities
        yield editor
    finally:
        await client.shutdown_session()
        await client.stop()
