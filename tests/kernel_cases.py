"""Cases that are judged by running them. Each is one `kernel(const int* in, int* out, int n)`.

A file in cases/ starts with a header, which resync never sees:

    // launch: grid=2 block=16,8 n=200 smem=0
    // allow: unaligned

In cases/fix, NAME.reference.cu defines the output and not the text: any rewrite that computes the same passes.
`allow: unaligned` lets the rewrite use `__barrier_sync`.

In cases/report, each line with a finding ends in `//! RULE: OBSTACLE`, which resync never sees either.
"""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from resync import api
from resync.validate import Launch, Version, run_on_cpu
from resync.validate.toolchain import device

CASES = Path(__file__).parent / "cases"
HEADER = re.compile(r"^// (launch|allow): (.*)\n", re.M)
EXPECTATION = re.compile(r"  //! ([\w-]+): (.*?)(?=  //! |$)", re.M)
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
CELLS = 8192

needs_host_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="there is no g++ to run kernels with")
needs_gpu = pytest.mark.skipif(device() is None, reason="there is no GPU")


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    shape: dict[str, str]
    reference: str = ""
    allows_unaligned: bool = False
    findings: tuple[tuple[int, str, str], ...] = ()  # line, rule and obstacle

    def __str__(self):
        return self.name

    def launch(self, file):
        x, y = f"{self.shape['block']},1".split(",")[:2]
        return Launch(
            file,
            "kernel",
            grid=(int(self.shape["grid"]), 1, 1),
            block=(int(x), int(y), 1),
            shared_bytes=int(self.shape.get("smem", 0)),
            args={"in": f"{CELLS}:0..999", "out": f"{CELLS}:0", "n": int(self.shape["n"])},
        )

    def output_of(self, source, folder):
        """Runs strictly: a skipped barrier, a wrong mask or a race raises Fault."""
        file = folder / "kernel.cu"
        file.write_text(source)
        return run_on_cpu(Version(file), self.launch(file))["out"]


def read_case(path):
    text, reference = path.read_text(), path.with_suffix(".reference.cu")
    header = dict(HEADER.findall(text))
    source = HEADER.sub("", text)
    lines = enumerate(source.splitlines(), 1)
    return Case(
        path.stem,
        EXPECTATION.sub("", source),
        dict(item.split("=") for item in header["launch"].split()),
        reference.read_text() if reference.exists() else "",
        header.get("allow") == "unaligned",
        tuple((number, *found) for number, line in lines for found in EXPECTATION.findall(line)),
    )


def cases_in(kind):
    return [read_case(path) for path in sorted((CASES / kind).glob("*.cu")) if ".reference" not in path.suffixes]


def title_of(source):
    return source.splitlines()[0].removeprefix("// ")


def each_trap(name):
    sources = (Path(__file__).parent / "traps" / name).read_text().split("\n\n")[1:]
    return pytest.mark.parametrize("source", sources, ids=title_of)


def review(source, **options):
    found = api.check(options=api.Options(isolated=True, jobs=1, **options), sources={"kernel.cu": source.encode()})
    assert not found.skipped
    return found


def rewritten(source, **options):
    plan = review(source, **options).plan()
    assert not plan.refusals
    return next(iter(plan.contents().values()), source.encode()).decode()


def assert_repaired(case, folder):
    rewrite = rewritten(case.source)
    assert rewrite != case.source
    assert not review(rewrite).findings, rewrite
    assert case.allows_unaligned or "__barrier_sync" not in rewrite
    comment_lines = [line.strip() for comment in COMMENT.findall(case.source) for line in comment.splitlines()]
    assert [line for line in comment_lines if line not in rewrite] == []
    expected = case.output_of(case.reference, folder)
    assert case.output_of(rewrite, folder) == expected, rewrite


def assert_never_wrong(case, folder):
    """It is repaired, or else what is left is reported with its obstacle."""
    left = review(rewritten(case.source)).findings
    if left:
        assert all(finding.obstacle for finding in left)
    else:
        assert_repaired(case, folder)
