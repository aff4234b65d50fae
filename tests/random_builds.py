"""The random programs, with `#if` arms around their statements and a default in their conditions."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from kernel_cases import CELLS, Case
from random_programs import Code, Generator, Scope

from resync.validate import Version, run_on_cpu

DEFAULT = "#ifndef LIMIT\n#define LIMIT 32\n#endif\n"
# Together they take every arm. The emulator sets `__CUDA_ARCH__` itself, so `_in_build` puts `ARCH` in its place.
BUILDS = [
    {"ARCH": 750},
    {"ARCH": 900, "FAST": 1, "LIMIT": 20},
    {"ARCH": 750, "FAST": 1, "LEVEL": 2, "LIMIT": 64},
    {"ARCH": 900, "LEVEL": 2, "LIMIT": 7},
]
_SHARE = CELLS // (2 * len(BUILDS))  # of the output, for one version in one build
_TESTS = ["ifdef FAST", "ifndef FAST", "if LEVEL > 1", "if __CUDA_ARCH__ >= 900", "if LIMIT < 32"]


class ArmWriter(Generator):
    def in_arms(self, write, scope: Scope) -> Code:
        if self.random.random() < 0.6:
            return write(scope)
        code = self.directive(self.random.choice(_TESTS)) + write(scope)
        if self.random.random() < 0.4:
            code += self.directive("else") + self.random.choice([write, super().compute])(scope)
        return code + self.directive("endif")

    def directive(self, text: str) -> Code:
        return Code([f"#{text}"], [f"#{text}"])

    def condition(self, scope: Scope) -> str:
        return "tid < LIMIT" if self.random.random() < 0.3 else super().condition(scope)

    def compute(self, scope: Scope) -> Code:
        return self.in_arms(super().compute, scope)

    def jump(self, scope: Scope) -> Code:
        return self.in_arms(super().jump, scope)

    def synchronize(self, scope: Scope) -> Code:
        return self.in_arms(super().synchronize, scope)


def case_with_arms(family: str, seed: int) -> Case:
    generator = ArmWriter(family, 3 * seed + seed % 2)
    plain, flat = (DEFAULT + "\n".join(lines) + "\n" for lines in vars(generator.kernel()).values())
    launch = {"grid": "2", "block": generator.random.choice(["64", "80", "96"]), "n": "200"}
    return Case(f"{family}_{seed}", plain, launch, reference=flat)


def _in_build(source: str, build: dict[str, int]) -> str:
    undefined = "".join(f"#undef {name}\n" for name in sorted({name for each in BUILDS for name in each}))
    defined = "".join(f"#define {name} {value}\n" for name, value in build.items())
    return undefined + defined + source.replace("__CUDA_ARCH__", "ARCH").replace("__global__", "__device__")


def in_every_build(case: Case, rewrite: str) -> str:
    """The reference and then the rewrite, with a row of the grid for each build. Compiling them apart is dear."""
    versions = list(enumerate(_in_build(source, build) for source in (case.reference, rewrite) for build in BUILDS))
    spaces = "".join(f"namespace v{row} {{\n{source}}}\n" for row, source in versions)
    calls = "".join(f"case {row}: return v{row}::kernel(in, out + {row * _SHARE}, n);\n" for row, _ in versions)
    return f"{spaces}__global__ void every(const int* in, int* out, int n) {{ switch (blockIdx.y) {{\n{calls}}} }}"


def outputs_in_builds(case: Case, rewrite: str, folder: Path) -> tuple[list[list[int]], list[list[int]]]:
    """Of the reference and of the rewrite."""
    file = folder / "kernel.cu"
    file.write_text(in_every_build(case, rewrite))
    launch = replace(case.launch(file), kernel="every", grid=(int(case.shape["grid"]), 2 * len(BUILDS), 1))
    out = run_on_cpu(Version(file), launch)["out"]
    rows = [out[start : start + _SHARE] for start in range(0, CELLS, _SHARE)]
    return rows[: len(BUILDS)], rows[len(BUILDS) :]
