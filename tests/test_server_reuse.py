"""A session that reuses earlier results must report exactly what a new one does."""

import gc
import random
import weakref
from pathlib import Path

import pytest
from lsp_editor import sample
from pygls.workspace import PositionCodec

from resync.engine import Inputs, Session, load_rules
from resync.project import Workspace
from resync.server.files import File
from resync.server.reuse import ReusingSession
from resync.server.review import Reviews, Snapshot

RULES = load_rules()
PATH = Path("k.cu").absolute()
TEXT = sample("entangled.cu")
TYPED = [
    "",
    "",
    "\n",
    " ",
    "1",
    "x",
    ";",
    "{",
    "}",
    "(",
    '"',
    "//",
    "/*",
    "*/",
    "\\",
    "return;",
    "settle();",
    "#if 0\n",
]


def inputs(text):
    return Inputs([PATH], {PATH: text.encode()}.get)


def checked(text, earlier=None):
    session = ReusingSession(inputs(text), RULES, earlier and earlier.results)
    assert session.check() == Session(inputs(text), RULES).check(), text
    return session


def faulty(session):
    return {finding.function for finding in session.check().findings}


@pytest.mark.parametrize(
    "old, new, kernel",
    [
        ("return threadIdx.x", "return blockIdx.x", "through_a_helper"),
        ("return 128", "return 100", "through_a_constant"),
        ("<<<1, 64", "<<<1, 96", "through_a_launch"),
        ("    through_a_launch<<<1, 64>>>(p);\n", "", "through_a_launch"),
        ("{\n    __syncthreads();", "{\n    __threadfence();", "through_a_caller"),
        ("LIMIT 5", "LIMIT 5000", "through_a_macro"),
    ],
)
def test_a_change_reaches_the_kernel_that_depends_on_it(old, new, kernel):
    before = checked(TEXT)
    after = checked(TEXT.replace(old, new), before)
    assert faulty(before) ^ faulty(after) == {kernel} == faulty(after) ^ faulty(checked(TEXT, after))


@pytest.mark.parametrize("old, new, groups", [("< 7", "< 17", 1), ("can travel", "can go", 0), ("", "", 0)])
def test_the_others_are_not_analysed_again(monkeypatch, old, new, groups):
    before, analysed = checked(TEXT), []
    check_group = Session.check_group
    monkeypatch.setattr(Session, "check_group", lambda *arguments: analysed.append(1) or check_group(*arguments))
    after = ReusingSession(inputs(TEXT.replace(old, new)), RULES, before.results)
    findings = after.check().findings
    assert len(analysed) == groups
    assert after.repair(findings) == Session(after.inputs, RULES).repair(findings)


def test_random_typing():
    chance, text = random.Random(0), TEXT
    session = checked(text)
    for key in range(90):
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(TYPED) + text[at + chance.choice([0, 0, 1, 4]) :] if key % 3 else TEXT
        session = checked(text, session)


def test_the_server_keeps_nothing_of_earlier_edits(tmp_path):
    path, workspace, reviews, codec = tmp_path / "k.cu", Workspace(), Reviews(), PositionCodec()
    kernel = "#define N {0}\n__global__ void k{0}(int* p) {{ if (p[threadIdx.x] < N) __syncthreads(); }}\n"
    surveys = []
    for version in range(6):
        buffer = File(path, path.as_uri(), kernel.format(version).encode(), version, codec)
        review = reviews.current(Snapshot({path: buffer}, (), workspace, codec), path)
        surveys.append(weakref.ref(review.session.engine.survey))
    gc.collect()
    assert len(review.findings) == 1 and [each() is None for each in surveys] == [True] * 5 + [False]
