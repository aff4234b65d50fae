"""What a reviewer is told: the findings that a change brought, and the suppressions that do nothing."""

import json
from pathlib import Path

import pytest
from command_line import BROKEN, GUARDED, SHUFFLE, git, in_empty_folder, resync, write  # noqa: F401

from resync import api
from resync.report import FORMATS


def commit(files):
    git("init")
    for name, text in files.items():
        write(name, text)
    git("add", "."), git("commit", "-m", "Old")


def since(path="."):
    review = api.check([path], api.Options(jobs=1), since="HEAD")
    return [(str(review.locate(each.span)).rpartition(":")[0], each.rule) for each in review.findings] + review.skipped


def kernel(*statements):
    return "\n".join(["__global__ void k(int* p, int n) {", "int t = threadIdx.x;", *statements, "}\n"])


def guarded(condition):
    return f"if ({condition}) {{\n__syncthreads();\n}}"


@pytest.mark.parametrize(
    "name, text",
    [
        ("k.cu", b"// Moved down.\n\n" + GUARDED.replace(b"    ", b"\t").replace(b"\n", b"\r\n")),
        ("k.cu", GUARDED.replace(b"__syncthreads();", b"__syncthreads(); /* edited */")),
        ("k.cu", GUARDED.replace(b"mirror", b"reflect")),
        ("src/renamed.cu", GUARDED),
        ("k.py", b'SOURCE = """' + GUARDED + b'"""\n'),
    ],
)
def test_old_findings_stay_old_when_code_moves(name, text):
    commit({"k.cu": GUARDED, "broken.cu": BROKEN})
    Path("k.cu").unlink(), write(name, text), write("broken.cu", b"\n" + BROKEN)
    assert since() == [] and since(name) == []


def test_a_copy_is_new():
    commit({"k.cu": GUARDED})
    write("copy.cu", GUARDED), write("k.cu", GUARDED.replace(b"mirror", b"twin") + GUARDED)
    assert since() == [("copy.cu:8", "conditional-barrier"), ("k.cu:8", "conditional-barrier")]


def test_of_two_alike_the_one_that_was_added_is_reported():
    commit({"k.cu": kernel("p[t] = 0;", guarded("t < n"), "p[t] = 1;")})
    write("k.cu", kernel(guarded("p[t]"), "p[t] = 0;", guarded("t < n"), "p[t] = 1;"))
    assert since() == [("k.cu:4", "conditional-barrier")]


def test_mending_one_finding_does_not_excuse_another():
    commit({"k.cu": kernel(guarded("t < n"), "p[t] = 0;", guarded("n > 1"))})
    write("k.cu", kernel(guarded("n > 2"), "p[t] = 0;", guarded("p[t]")))
    assert since() == [("k.cu:8", "conditional-barrier")]


def test_a_change_in_one_file_can_bring_a_finding_in_another():
    commit({"id.h": "#define ID blockIdx.x\n", "k.cu": '#include "id.h"\n' + kernel(guarded("ID < n"))})
    write("id.h", "#define ID threadIdx.x\n")
    assert since("k.cu") == [("k.cu:5", "conditional-barrier")]


def test_a_submodule_is_compared_with_the_commit_that_was_recorded(monkeypatch):
    write("module/k.cu", GUARDED), monkeypatch.chdir("module"), commit({}), monkeypatch.chdir(".."), commit({})
    write("module/k.cu", GUARDED + SHUFFLE)
    assert [rule for _, rule in since()] == ["legacy-intrinsic"]


@pytest.mark.parametrize("output_format", FORMATS)
def test_every_format_leaves_the_old_out(output_format):
    commit({"old.cu": GUARDED}), write("new.cu", SHUFFLE)
    text = api.check(["."], since="HEAD").render(output_format)
    assert "new.cu" in text and "old.cu" not in text


def test_the_command_and_its_errors():
    write("k.cu", GUARDED)
    assert b"git checkout" in resync("check", "--since", "HEAD", code=2).stderr
    commit({})
    assert b"1 left out, which HEAD had too" in resync("check", "--since", "HEAD", code=0).stderr
    assert b"no revision `--output=x`" in resync("check", "--since=--output=x", code=2).stderr


@pytest.mark.parametrize(
    "comment, findings, notice",
    [
        ("resync: ignore[conditional-barrier]", 0, None),
        ("resync: ignore", 0, None),
        ("resync: ignore[conditional-barier]", 1, "no rule `conditional-barier`; did you mean `conditional-barrier`?"),
        ("resync: ignore[conditional-barrier, wrong-mask]", 0, "hides no `wrong-mask` finding"),
        ("resync: ingore[conditional-barrier]", 1, "silences nothing"),
        ("resync ignore[conditional-barrier]", 1, "silences nothing"),
        ("resync: disable", 1, "silences nothing"),
        ("resync: ignore (wrong-mask)", 0, "silences every rule"),
        ("resync the lanes (all of them)", 1, None),
    ],
)
@pytest.mark.parametrize("line", ["__syncthreads(); // {}", "// {}\n__syncthreads();"])
def test_a_suppression_that_is_amiss_is_named(line, comment, findings, notice):
    review = api.check(sources={"k.cu": kernel("if (t < n) {", line.format(comment), "}").encode()})
    assert len(review.findings) == findings
    assert [(review.locate(each.span).line, notice in each.message) for each in review.notices] == [(4, True)] * bool(
        notice
    )


def test_a_suppression_may_be_needed_by_another_run():
    needed = "if (t < n) __syncthreads(); // resync: ignore[conditional-barrier]"
    write("k.cu", kernel(needed, "#if 0", needed, "#endif"))
    assert api.check(["."], api.Options(select=["wrong-mask"])).notices == []


def test_an_idle_suppression_does_not_change_the_exit_code():
    write("k.py", f"\nS = '''{kernel('__syncthreads(); // resync: ignore')}'''\n")
    result = resync("check", "--output-format", "json", code=0)
    assert b"k.py:4:18: notice: this comment hides no finding" in result.stderr
    assert [each["line"] for each in json.loads(result.stdout)["notices"]] == [4]
