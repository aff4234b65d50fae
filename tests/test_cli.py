"""The commands: what they print, write and exit with."""

import os
import pty
import resource
import signal
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from command_line import (  # noqa: F401
    BROKEN,
    COMMAND,
    GUARDED,
    SHUFFLE,
    UNSAFE,
    git_apply,
    in_empty_folder,
    report,
    resync,
    rules,
    snapshot,
    write,
)

from resync import api

SAVED_AS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "tabs": lambda text: text.replace(b"    ", b"\t"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "latin 1": lambda text: text.replace(b"kept", b"gard\xe9"),
    "résumé": lambda text: text.replace(b"kept", "保留 🚀".encode()),
    "form feed": lambda text: text.replace(b"tile.\n", b"tile.\n\f\n"),
    "no final newline": lambda text: text.rstrip(b"\n"),
}


def fixed(text):
    (result,) = api.check(sources={"k.cu": text}).plan().contents().values()
    return result


def test_diff_and_fix_agree_however_a_file_was_saved():
    expected = {Path(f"{way}.cu"): save(fixed(GUARDED)) for way, save in SAVED_AS.items()}
    for command in ("diff", "fix"):
        before = {write(f"{way}.cu", save(GUARDED)): save(GUARDED) for way, save in SAVED_AS.items()}
        result = resync(command, code=1 if command == "diff" else 0)
        if command == "diff":
            assert snapshot() == before
            git_apply(result.stdout)
        assert snapshot() == expected and b"7 findings in 7 files" in result.stderr
    assert resync("check", code=0).stdout == resync("diff", code=0).stdout == b""


def test_workers_do_not_change_the_patch():
    for number in range(40):
        write(f"d{number % 7}/k{number}.cu", GUARDED + SHUFFLE)
    one, two = (resync("diff", "--jobs", jobs, code=1).stdout for jobs in "12")
    assert one == two and one.count(b"\n+++ ") == 40


def test_standard_input_takes_the_config_of_its_name():
    write("src/resync.toml", 'ignore = ["legacy-intrinsic"]'), write("src/k.cu", b"// not saved yet\n")
    result = resync("fix", "-", "--stdin-filename", "src/k.cu", stdin=GUARDED + SHUFFLE, code=0)
    assert result.stdout == fixed(GUARDED) + SHUFFLE and Path("src/k.cu").read_bytes() == b"// not saved yet\n"
    assert resync("fix", "-", stdin=b"// caf\xe9\r\n", code=0).stdout == b"// caf\xe9\r\n"


def test_compiler_flags_follow_two_dashes():
    write("k.cu", b"#if TILED == 2\n" + GUARDED + b"#else\n" + SHUFFLE + b"#endif\n")
    assert rules("k.cu", "--", "-O3", "-Xcompiler", "-fPIC", "-DTILED=2") == ["conditional-barrier"]
    assert rules("-D", "TILED=1") == ["legacy-intrinsic"]


def test_fix_says_what_is_left_at_its_new_line():
    file = write("k.cu", GUARDED + UNSAFE + BROKEN)
    summary = resync("fix", code=1).stderr.decode()
    assert file.read_bytes() == fixed(GUARDED) + UNSAFE + BROKEN
    line = len(fixed(GUARDED).splitlines()) + 3
    assert f"k.cu:{line}:" in summary and "1 unsafe fix held back" in summary and "could not be analysed" in summary
    rows = [row.split() for row in summary.splitlines()]
    assert ["conditional-barrier", "1", "-"] in rows and ["lane-test-precedence", "-", "1"] in rows


def test_an_unsafe_fix_waits_to_be_asked_for():
    write("k.cu", UNSAFE)
    assert resync("diff", code=0).stdout == b""
    write("resync.toml", "unsafe-fixes = true")
    assert b"(threadIdx.x & 31) == 0" in resync("diff", code=1).stdout


@pytest.mark.parametrize("command", ["check", "diff", "fix"])
def test_code_that_was_not_analysed_is_never_clean(command):
    write("k.cu", BROKEN)
    result = resync(command, code=1)
    assert b"skipped" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "answers, taken", [(b"y\nn\nyes\n", "ac"), (b"n\r\nA\r\n", "bc"), (b"what\ny\nq\ny\n", "a"), (b"y\n", "a")]
)
def test_interactive_answers(answers, taken):
    files = [write(f"{name}.cu", SHUFFLE) for name in "abc"]
    result = resync("fix", "--interactive", stdin=answers, code=1)
    assert b"__shfl_xor_sync" in result.stdout
    assert [file.read_bytes() for file in files] == [fixed(SHUFFLE) if name in taken else SHUFFLE for name in "abc"]


def at_second_prompt():
    write("a.cu", SHUFFLE), write("b.cu", SHUFFLE)
    process = subprocess.Popen(
        [*COMMAND, "fix", "-i"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    process.stdin.write(b"y\n")
    seen = b""
    while seen.count(b"[q]uit: ") < 2:
        seen += process.stderr.read(1) or pytest.fail(seen.decode())
    return process


def test_a_file_edited_during_the_review_is_not_overwritten():
    with at_second_prompt() as process:
        write("b.cu", b"// edited\n")
        assert b"b.cu: it has changed since it was read" in process.communicate(b"y\n")[1]
    assert process.returncode == 2 and snapshot() == {Path("a.cu"): SHUFFLE, Path("b.cu"): b"// edited\n"}


def test_ctrl_c_writes_nothing():
    with at_second_prompt() as process:
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == b"resync: interrupted; no file was changed"
    assert process.returncode == 130 and set(snapshot().values()) == {SHUFFLE}


def test_running_out_of_room_writes_nothing():
    write("a.cu", SHUFFLE), write("b.cu", SHUFFLE + b"// padding\n" * 10_000)
    before = snapshot()
    result = resync(
        "fix", "-j1", code=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    )
    assert b"b.cu: File too large; no file was changed" in result.stderr and snapshot() == before


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("check absent.cu", "cannot read absent.cu: No such file"),
        ("check --select wrong-masks", "did you mean `wrong-mask`?"),
        ("check --arch volta", "unknown architecture `volta`"),
        ("check --config absent.toml", "absent.toml"),
        ("check --write-baseline", "--baseline FILE"),
        ("check --baseline absent.json", "--write-baseline"),
        ("check k.cu -- -I", "`-I` needs a value"),
        ("fix -i -", "standard input"),
        ("fix - k.cu", "cannot be mixed"),
        ("rule paired-barrier", "did you mean `paired-barriers`?"),
    ],
)
def test_bad_usage_is_named(arguments, message):
    write("k.cu", SHUFFLE)
    result = resync(*arguments.split(), code=2)
    assert message in result.stderr.decode() and result.stdout == b""


def test_a_reader_that_leaves_early_is_no_error():
    write("k.cu", SHUFFLE)
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, "check"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=os.environ | environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown


def test_colour_is_for_terminals():
    write("k.cu", SHUFFLE.replace(b"d);", b"d); // \x1b]0;title\x07"))
    shown = on_terminal("diff")
    assert b"\x1b[32m+" in shown and b"\x1b]0;" not in shown
    assert b"\x1b[32m" not in on_terminal("diff", NO_COLOR="1")
    assert b"\x1b" not in resync("check", code=1).stdout
    assert b"\x1b[1;31merror" in resync("check", "--color", "always", code=1).stdout


def test_a_quiet_diff_in_a_pipe_loads_nothing_slow():
    write("k.cu", SHUFFLE)
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "resync", "diff", "-q"], capture_output=True)
    lines = result.stderr.decode().splitlines()
    assert result.stdout and all(line.startswith("import time:") for line in lines)
    assert not {line.split("|")[-1].strip() for line in lines} & {"rich", "pygls", "pathspec", "unidiff", "tomllib"}


def test_settings_prints_a_config():
    write("resync.toml", 'select = ["wrong-mask"]\nexclude = ["vendor"]'), write("k.cu", b""), write("vendor/k.cu", b"")
    shown = tomllib.loads(resync("settings", "--arch", "8.6", "-DN=1", code=0).stdout.decode())
    assert (shown["select"], shown["arch"], shown["defines"]) == (["wrong-mask"], "sm_86", ["N=1"])
    assert resync("settings", "--files", "--force-exclude", "k.cu", "vendor/k.cu", code=0).stdout == b"k.cu\n"


def test_rules_and_version():
    assert b"paired-barriers" in resync("rule", code=0).stdout
    assert b"__syncthreads" in resync("rule", "paired-barriers", code=0).stdout
    assert resync("--version", code=0).stdout.startswith(b"resync 0.")


def with_plugin(function):
    write("site/local_rules-1.dist-info/METADATA", "Name: local-rules\nVersion: 1\n")
    write("site/local_rules-1.dist-info/entry_points.txt", f"[resync.transforms]\nlocal = local_rules:{function}\n")
    return os.environ | {"PYTHONPATH": os.pathsep.join(["site", str(Path(__file__).parent / "command")])}


def test_an_installed_rule_can_be_selected():
    write("k.cu", SHUFFLE)
    assert b"[house-rule]" in resync("check", "--select", "house-rule", code=1, env=with_plugin("renamed")).stdout


def test_a_bug_is_reported_without_a_traceback():
    file = write("k.cu", SHUFFLE)
    assert b"LookupError: no such lane" in resync("fix", code=2, env=with_plugin("crashing")).stderr
    assert file.read_bytes() == SHUFFLE


def test_a_worker_that_dies_loses_nothing():
    large_enough_to_share = SHUFFLE.replace(b"    int v", b"    // padding\n" * 5000 + b"    int v")
    files = [write(f"{name}.cu", large_enough_to_share) for name in "abcd"]
    assert b"a worker process died" in resync("fix", "-j2", code=2, env=with_plugin("fatal")).stderr
    assert {file.read_bytes() for file in files} == {large_enough_to_share}


class TestBaseline:
    @pytest.fixture(autouse=True)
    def recorded(self, in_empty_folder):  # noqa: F811
        write("resync.toml", 'baseline = "known.json"'), write("src/k.cu", GUARDED + BROKEN), write("other.cu", SHUFFLE)
        assert api.check(["."]).write_baseline() == 3

    def test_it_survives_moved_lines_and_another_folder(self):
        write("src/k.cu", SHUFFLE + SAVED_AS["tabs"](SAVED_AS["crlf"](GUARDED + BROKEN)))
        os.chdir("src")
        found = report()
        assert ([each["rule"] for each in found["findings"]], found["skipped"], found["known"]) == (
            ["legacy-intrinsic"],
            [],
            2,
        )

    def test_one_more_of_the_same_is_new(self):
        write(
            "other.cu",
            SHUFFLE.replace(b"    out[", b"    v += __shfl_xor(v, d);\n    out[").replace(b"int v", b"int d = 1, v"),
        )
        assert rules() == ["legacy-intrinsic"]

    def test_a_run_on_some_files_keeps_the_entries_of_the_others(self):
        write("src/k.cu", b"")
        resync("check", "--write-baseline", "src", code=0)
        assert b"src/k.cu" not in Path("known.json").read_bytes() and report(code=0)["known"] == 1

    def test_it_can_be_disregarded(self):
        assert resync("diff", code=0).stdout == b"" != resync("diff", "--no-baseline", code=1).stdout

    @pytest.mark.parametrize(
        "text, message", [('{"version": 9}', b"format version 9"), ("[]", b"not a resync baseline")]
    )
    def test_another_format_is_refused_and_kept(self, text, message):
        write("known.json", text)
        assert message in resync("check", "--write-baseline", code=2).stderr
        assert Path("known.json").read_text() == text
