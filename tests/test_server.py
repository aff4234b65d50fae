"""The language server, driven over its pipes. Each edit is compared with what `resync fix` writes."""

import asyncio
from codecs import BOM_UTF8
from pathlib import Path

import pytest
import pytest_asyncio
from lsp_editor import fixed_by_command, running_editor, sample
from lsprotocol import types

pytestmark = pytest.mark.asyncio

EXAMPLES = Path(__file__).parents[1] / "transforms/examples"
TWO_FAULTS, KERNEL, HEADER = sample("two_faults.cu"), sample("ring.cu"), sample("ring.cuh")
BOTH_RULES = ["conditional-barrier", "legacy-intrinsic"]
KEPT_AS = {
    "utf-8": {"bom.cu": "\ufeff" + " ".join(TWO_FAULTS.split("\n")[1:])},
    "utf-16": {"plain.cu": TWO_FAULTS, "crlf.cu": TWO_FAULTS.replace("\n", "\r\n")},
    "utf-32": {"breaks_that_end_no_line.cu": TWO_FAULTS.replace("tile.\n", "tile.\u2028\x85\n\f\n")},
}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "my projèct").mkdir()
    return tmp_path / "my projèct"


@pytest_asyncio.fixture
async def editor(root):
    async with running_editor(root) as editor:
        yield editor


@pytest.fixture
def fixed(tmp_path_factory):
    def by_command(texts, *options):
        files = {name: text.encode() for name, text in texts.items()}
        result = fixed_by_command(tmp_path_factory.mktemp("command") / "files", files, *options)
        return {name: data.decode() for name, data in result.items()}

    return by_command


async def test_a_finding_comes_with_its_causes_and_goes_with_its_file(editor, root):
    (root / "k.cu").write_text("// not saved yet\n")
    editor.open("k.cu", TWO_FAULTS)
    barrier, shuffle = await editor.diagnostics("k.cu")
    assert [barrier.code, shuffle.code] == BOTH_RULES
    assert (barrier.source, barrier.severity) == ("resync", types.DiagnosticSeverity.Error)
    assert editor.text_at("k.cu", barrier.range).startswith("__syncthreads")
    assert "i < n" in [editor.text_at("k.cu", cause.location.range) for cause in barrier.related_information]

    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.identifier("k.cu")))
    del editor.versions["k.cu"]
    assert await editor.diagnostics("k.cu") == []


@pytest.mark.parametrize("encoding", KEPT_AS)
async def test_quick_fixes_equal_the_command_however_the_text_is_kept(root, fixed, encoding):
    texts = KEPT_AS[encoding]
    async with running_editor(root, encoding) as editor:
        for name, text in texts.items():
            editor.open(name, text)
            for call in ("__syncthreads", "__shfl_xor"):
                assert editor.text_at(name, (await editor.diagnostics(name))[0].range).startswith(call)
                fix = (await editor.actions(name))[0]
                assert fix.is_preferred
                editor.apply(fix)
            assert await editor.diagnostics(name) == []
        assert editor.texts == fixed(texts)


async def test_fix_all_in_a_buffer_that_was_never_saved(editor, fixed):
    editor.open("untitled:Untitled-1", TWO_FAULTS)
    (action,) = await editor.actions("untitled:Untitled-1", only="source.fixAll")
    editor.apply(action)
    assert action.kind == "source.fixAll.resync"
    assert editor.texts["untitled:Untitled-1"] == fixed({"k.cu": TWO_FAULTS})["k.cu"]


async def test_an_unsafe_fix_is_marked_and_waits_to_be_asked_for(editor, root, fixed):
    text = (EXAMPLES / "missing-barrier.before.cu").read_text()
    editor.open("k.cu", text)
    assert not await editor.actions("k.cu", only="source.fixAll")
    fix, _ = await editor.actions("k.cu")
    assert "unsafe" in fix.title and not fix.is_preferred

    (root / "resync.toml").write_text("unsafe-fixes = true\n")
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(editor.identifier("k.cu")))
    (fix_all,) = await editor.actions("k.cu", only="source.fixAll")
    assert fix_all.edit == fix.edit
    editor.apply(fix)
    assert editor.texts == fixed({"k.cu": text}, "--unsafe-fixes")


async def test_suppressing_a_finding(editor):
    comment = "        // resync: ignore[{}]\n        __syncthreads"
    suppressed = TWO_FAULTS.replace("        __syncthreads", comment)
    cases = {
        "new.cu": (TWO_FAULTS, suppressed.replace("{}", "conditional-barrier")),
        "added.cu": (
            suppressed.replace("{}", "wrong-mask"),
            suppressed.replace("{}", "wrong-mask, conditional-barrier"),
        ),
    }
    cases["crlf.cu"] = tuple(text.replace("\n", "\r\n") for text in cases["new.cu"])
    continued = TWO_FAULTS.replace("\n        __syncthreads();", " \\\n        __syncthreads();{} \\")
    cases["continued.cu"] = tuple(
        continued.replace("{}", end) for end in ("", " /* resync: ignore[conditional-barrier] */")
    )
    for name, (before, after) in cases.items():
        editor.open(name, before)
        editor.apply((await editor.actions(name))[-1])
        assert editor.texts[name] == after
        assert list(filter(None, await editor.rules(name))) == ["legacy-intrinsic"]  # a notice has no rule


async def test_a_fix_edits_the_unsaved_text_of_a_header(editor, root, fixed):
    (root / "ring.cuh").write_text("// nothing here yet\n")
    editor.open("ring.cu", KERNEL)
    assert await editor.diagnostics("ring.cu") == []
    editor.open("ring.cuh", HEADER)
    (diagnostic,) = await editor.diagnostics("ring.cu", until=bool)
    assert "no safe fix" not in diagnostic.message
    editor.apply((await editor.actions("ring.cu"))[0])
    assert editor.texts == fixed({"ring.cu": KERNEL, "ring.cuh": HEADER})
    assert await editor.diagnostics("ring.cu") == await editor.diagnostics("ring.cuh") == []


async def test_a_fix_edits_a_closed_header_as_it_is_on_disk_now(editor, root, fixed):
    (root / "ring.cuh").write_text(HEADER)
    editor.open("ring.cu", KERNEL)
    await editor.actions("ring.cu")
    header = HEADER[HEADER.index("__device__") :].replace("\n", "\r\n")
    (root / "ring.cuh").write_bytes(BOM_UTF8 + header.encode())
    editor.apply((await editor.actions("ring.cu"))[0])
    assert editor.texts == fixed({"ring.cu": KERNEL, "ring.cuh": header})


@pytest.mark.parametrize("like", ["visual-studio-code", "emacs"])
async def test_a_latin_1_header_is_read_but_edited_only_once_it_is_open(root, fixed, like):
    header = HEADER.replace("published", "publié")
    (root / "ring.cuh").write_bytes(header.encode("latin-1"))
    async with running_editor(root, like=like) as editor:
        editor.open("ring.cu", KERNEL)
        assert await editor.rules("ring.cu") == ["conditional-barrier"]
        actions = await editor.actions("ring.cu")
        assert [action.title for action in actions if action.edit] == [actions[-1].title] and "ignore" in actions[
            -1
        ].title
        reasons = [action.disabled.reason for action in actions if action.disabled]
        (reason,) = [*reasons, *(message.message for message in editor.client.messages)]
        assert "ring.cuh is not UTF-8" in reason

        editor.open("ring.cuh", header)
        assert (await editor.actions("ring.cu"))[0].is_preferred


@pytest.mark.parametrize("folder", ["../elsewhere", "vendor"])
async def test_a_header_that_is_not_the_projects_own_is_not_edited(editor, root, folder):
    (root / folder).mkdir()
    (root / folder / "ring.cuh").write_text(HEADER)
    (root / "resync.toml").write_text(f'include-dirs = ["{folder}"]\nexclude = ["vendor"]\n')
    editor.open("ring.cu", KERNEL)
    (diagnostic,) = await editor.diagnostics("ring.cu")
    assert "no safe fix" in diagnostic.message
    assert ["ignore" in action.title for action in await editor.actions("ring.cu")] == [True]


async def test_an_open_caller_decides_the_mask_in_a_header(editor, fixed):
    texts = {
        "vote.cuh": "__device__ int any_set(int flag) { return __any(flag); }\n",
        "k.cu": '#include "vote.cuh"\n__global__ void k(int* p) { if (p[threadIdx.x]) p[threadIdx.x] = any_set(1); }\n',
    }
    for name, text in texts.items():
        editor.open(name, text)
        await editor.diagnostics(name)
    editor.apply((await editor.actions("vote.cuh"))[0])
    assert editor.texts == fixed(texts)


async def test_the_config_is_followed_as_it_changes(editor, root):
    async def rules_under(config, until):
        (root / "resync.toml").write_text(config)
        event = types.FileEvent(editor.uri("resync.toml"), types.FileChangeType.Changed)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        return await editor.diagnostics("k.cu", lambda found: [each.code for each in found] == until)

    editor.open("k.cu", TWO_FAULTS)
    assert await editor.rules("k.cu") == BOTH_RULES
    await rules_under('ignore = ["legacy-intrinsic"]\n', until=["conditional-barrier"])
    (complaint,) = await rules_under("ignor = []\n", until=[None])
    assert "ignor" in complaint.message and "resync.toml" in complaint.message
    assert not await editor.actions("k.cu") and not editor.client.messages
    await rules_under('exclude = ["k.cu"]\n', until=[])


async def test_hover_explains_conditions_and_leaves_the_rest_to_other_servers(editor):
    editor.open("k.cu", TWO_FAULTS)
    divergent, uniform = await editor.hover("k.cu", "i < n"), await editor.hover("k.cu", "n > 1")
    assert "threadIdx.x" in divergent.contents.value and editor.text_at("k.cu", divergent.range) == "i < n"
    assert "block" in uniform.contents.value and "threadIdx" not in uniform.contents.value
    assert await editor.hover("k.cu", "mirror(") is None
    offers = editor.offers
    assert not (offers.completion_provider or offers.definition_provider or offers.document_formatting_provider)


async def test_typing_a_kernel_never_floods_the_file(editor):
    first, second = TWO_FAULTS.split("\n\n")
    editor.open("k.cu", "")
    for length in range(0, len(first), 5):
        editor.change("k.cu", f"{first[:length]}\n\n{second}")
        found = await editor.diagnostics("k.cu")
        findings = [each.code for each in found if each.code]
        notices = [each for each in found if not each.code]
        assert findings in ([], BOTH_RULES[:1], BOTH_RULES[1:], BOTH_RULES), first[:length]
        assert [each.severity for each in notices] in ([], [types.DiagnosticSeverity.Information]), first[:length]
        assert "legacy-intrinsic" in findings or notices, first[:length]


async def test_no_edit_is_made_for_text_that_has_changed(editor, fixed):
    many = "".join(TWO_FAULTS.replace("mirror(", f"mirror{n}(").replace("total(", f"total{n}(") for n in range(15))
    editor.open("k.cu", many)
    first, *_ = await editor.diagnostics("k.cu")
    request = asyncio.create_task(editor.request_actions("k.cu", first, only="source.fixAll"))
    await asyncio.sleep(0)  # lets the request go out
    for lines in range(20):
        editor.change("k.cu", "\n" * lines + TWO_FAULTS)
    # Whether the server hears of the change before it answers is a race. If not, the version protects the editor.
    answer = await request
    assert not answer or answer[0].edit.document_changes[0].text_document.version == 1

    editor.apply((await editor.actions("k.cu", only="source.fixAll"))[0])
    assert editor.texts == fixed({"k.cu": "\n" * 19 + TWO_FAULTS})


@pytest.mark.parametrize("quoted", [lambda code: f'r"""\n{code}"""', ascii], ids=["raw", "escaped"])
async def test_a_kernel_in_a_python_string(editor, fixed, quoted):
    text = f"import cupy\nK = cupy.RawKernel({quoted(TWO_FAULTS)}, 'k')\n"
    editor.open("k.py", text)
    assert await editor.rules("k.py") == BOTH_RULES
    assert editor.text_at("k.py", (await editor.diagnostics("k.py"))[0].range) == "__syncthreads()"
    assert "Differs" in (await editor.hover("k.py", "i < n")).contents.value
    editor.apply((await editor.actions("k.py", "source.fixAll"))[0])
    assert editor.texts == fixed({"k.py": text})

    editor.change("k.py", text)
    editor.apply(next(each for each in await editor.actions("k.py") if "ignore conditional" in each.title))
    assert await editor.rules("k.py") == BOTH_RULES[1:] and compile(editor.texts["k.py"], "k.py", "exec")
