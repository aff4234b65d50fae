"""Patches are judged by `git apply`, and writes by what is on disk after each way of failing."""

import errno
import os
import random
from pathlib import Path

import pytest
from command_line import git_apply, in_empty_folder, snapshot, write  # noqa: F401

from resync.patch import Change, WriteError, diff_stat, unified_diff, write_files
from resync.source import Edit

PIECES = [b"a\n", b"a\n", b"}\n", b"\n", b"b\r\n", b"c", b"\xe9\n", b"\f\n", b"x\ry\n", b"-- a/k\n", b"++ b/k\n"]


def change(name, old, *edits):
    path = write(name, old).resolve()
    return Change(path, old, tuple(Edit(path, *edit) for edit in edits))


def test_git_applies_the_patch_of_random_edits():
    chance = random.Random(1)
    changes = []
    for number in range(600):
        old = b"".join(chance.choices(PIECES, k=chance.choice([0, 1, 3, 40, 40, 900])))
        cuts = sorted(chance.choices(range(len(old) + 1), k=2 * chance.randint(1, 6)))
        ranges = zip(cuts[::2], cuts[1::2], strict=True)
        edits = [
            (start, chance.choice([start, end]), b"".join(chance.choices(PIECES, k=chance.randrange(4))))
            for start, end in ranges
        ]
        changes.append(change(f"k{number}.cu", old, *edits))
    patch = unified_diff(changes)
    git_apply(patch)
    assert [each.path.read_bytes() for each in changes] == [each.new for each in changes]
    assert diff_stat(patch).files == sum(each.old != each.new for each in changes)


@pytest.mark.parametrize(
    "name", ["my kernels/résumé.cu", 'a"b\\c.cu', "tab\tand\nbreak.cu", os.fsdecode(b"caf\xe9.cu")]
)
def test_git_finds_a_file_with_an_odd_name(name):
    patch = unified_diff([change(name, b"one\n", (0, 3, b"two"))])
    git_apply(patch)
    assert Path(name).read_bytes() == b"two\n" and diff_stat(patch) == (1, 1, 1)


def test_a_hunk_has_three_lines_of_context():
    patch = unified_diff([change("k.cu", b"1\n2\n3\n4\n5\n6\n7\n8\n9", (8, 9, b"five"))])
    assert patch == b"--- a/k.cu\n+++ b/k.cu\n@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+five\n 6\n 7\n 8\n"


def test_thousands_of_equal_kernels_get_a_minimal_patch():
    kernel = b"void k() {\n" + b"    work();\n" * 8 + b"    old();\n}\n"
    starts = range(kernel.index(b"old"), 5000 * len(kernel), len(kernel))
    patch = unified_diff([change("k.cu", kernel * 5000, *((start, start + 3, b"new") for start in starts))])
    assert diff_stat(patch) == (1, 5000, 5000)


@pytest.fixture
def contents():
    return {write(name, b"old").resolve(): (b"old", b"new") for name in ("a.cu", "b.cu", "c.cu")}


def test_modes_and_both_kinds_of_link_survive():
    write("a.cu", b"old").chmod(0o750)
    Path("soft.cu").symlink_to("a.cu")
    Path("hard.cu").hardlink_to(write("b.cu", b"old"))
    write_files({Path("soft.cu"): (b"old", b"new"), Path("hard.cu"): (b"old", b"new")})
    assert snapshot() == {Path(name): b"new" for name in ("a.cu", "b.cu", "soft.cu", "hard.cu")}
    assert Path("soft.cu").is_symlink() and Path("a.cu").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    "mishap, cause",
    [
        (lambda file: file.chmod(0o444), "it is read-only"),
        (lambda file: file.write_bytes(b"edited"), "it has changed since it was read"),
        (Path.unlink, "it has changed since it was read"),
    ],
)
def test_one_file_that_cannot_be_written_stops_them_all(contents, mishap, cause):
    mishap(Path("c.cu"))
    before = snapshot()
    with pytest.raises(WriteError, match=f"c.cu: {cause}; no file was changed"):
        write_files(contents)
    assert snapshot() == before


def fail_calls(monkeypatch, function, numbers, error):
    real, calls = getattr(os, function), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) in numbers:
            raise error
        return real(*arguments)

    monkeypatch.setattr(os, function, failing)


@pytest.mark.parametrize("function", ["fsync", "replace"])
@pytest.mark.parametrize("call", [1, 2, 3])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_any_step_leaves_everything_as_it_was(contents, monkeypatch, function, call, error):
    before = snapshot()
    fail_calls(monkeypatch, function, [call], error)
    with pytest.raises(WriteError if isinstance(error, OSError) else KeyboardInterrupt):
        write_files(contents)
    assert snapshot() == before


@pytest.mark.parametrize("error", [OSError(errno.EIO, "Input/output error"), KeyboardInterrupt()])
def test_an_original_that_cannot_be_put_back_is_kept_and_named(contents, monkeypatch, error):
    fail_calls(monkeypatch, "replace", [2, 3], error)
    with pytest.raises(WriteError, match=r"the original of \S*a\.cu is in") as raised:
        write_files(contents)
    assert Path(str(raised.value).rpartition(" is in ")[2]).read_bytes() == b"old"
