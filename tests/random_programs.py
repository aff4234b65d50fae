"""Seeded random programs: a legacy kernel, and its meaning spelled out by brute-force predication.

Every node renders both ways. `plain` is the kernel as a person would write it. `flat` runs each
statement under `guard`, a list of flags, with every barrier reached by every thread.
"""

from __future__ import annotations

import itertools
import random
from dataclasses import dataclass, replace

from kernel_cases import Case

FAMILIES = ("block", "warp", "mixed")
STORE = "out[gid] = acc;"


@dataclass
class Code:
    plain: list[str]
    flat: list[str]

    def __add__(self, other: Code) -> Code:
        return Code(self.plain + other.plain, self.flat + other.flat)


@dataclass(frozen=True)
class Scope:
    names: tuple[str, ...] = ("acc", "tid", "x")
    guard: tuple[str, ...] = ("live",)
    loop: int | None = None
    depth: int = 0

    @property
    def active(self) -> str:
        return " && ".join(self.guard)

    def inside(self, *flags: str) -> Scope:
        return replace(self, guard=self.guard + flags, depth=self.depth + 1)

    def guarded(self, line: str) -> Code:
        return Code([line], [f"if ({self.active}) {{ {line} }}"])


BARRIER = Code(["__syncthreads();"], ["__syncthreads();"])
LOCK_STEP = Code([], ["__syncwarp();"])


def indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


class Generator:
    def __init__(self, family: str, seed: int) -> None:
        self.family, self.max_depth = family, 1 + seed % 3
        self.random = random.Random(f"{family}{seed}")
        self.ids = itertools.count()
        self.arrays: list[tuple[str, str]] = []

    def value(self, scope: Scope) -> str:
        a, b = self.random.choices(scope.names, k=2)
        return f"({a} {self.random.choice('+^')} {b} * {self.random.randint(2, 9)}u)"

    def condition(self, scope: Scope) -> str:
        k = self.random.randint(2, 5)
        name = self.random.choice(scope.names)
        return self.random.choice(
            [f"tid < {k * 11}", f"tid % {k} == 0", f"tid / 32 == {k % 2}", f"({name} >> 1) % {k} != 0", f"x % {k} == 1"]
        )

    def array(self, qualifier: str = "") -> str:
        self.arrays.append((qualifier, f"s{next(self.ids)}"))
        return self.arrays[-1][1]

    def compute(self, scope: Scope) -> Code:
        return scope.guarded(f"acc = acc * 3u + {self.value(scope)};")

    def read(self, scope: Scope, array: str) -> Code:
        return scope.guarded(f"acc += {array}[(tid + {self.random.randint(1, 60)}) % blockDim.x];")

    def declare(self, scope: Scope) -> tuple[Code, Scope]:
        name, value = f"v{next(self.ids)}", self.value(scope)
        kind = self.random.choice(["unsigned", "const unsigned", "auto"])
        code = Code([f"{kind} {name} = {value};"], [f"unsigned {name} = {value};"])
        return code, replace(scope, names=(*scope.names, name, name))

    def exchange(self, scope: Scope) -> Code:
        array = self.array()
        return scope.guarded(f"{array}[tid] = {self.value(scope)};") + BARRIER + self.read(scope, array) + BARRIER

    def paired(self, scope: Scope) -> Code:
        """Arms that talk to each other through barriers at matching positions."""
        array, plain, flat, writes, reads, rest = self.array(), [], [], [], [], scope.active
        arms = self.random.choice([2, 2, 3])
        for arm in range(arms):
            flag, test = f"c{next(self.ids)}", self.condition(scope) if arm < arms - 1 else "true"
            flat.append(f"const bool {flag} = {rest} && ({test});")
            rest += f" && !{flag}"
            write, inner = self.declare(scope.inside(flag))
            write += inner.guarded(f"{array}[tid] = {self.value(inner)};")
            read = self.read(inner, array) + self.compute(inner)
            plain.append(f"if ({test}) {{" if arm == 0 else "} else {" if test == "true" else f"}} else if ({test}) {{")
            plain += indent((write + BARRIER + read + BARRIER).plain)
            writes += write.flat
            reads += read.flat
        return Code([*plain, "}"], flat + writes + BARRIER.flat + reads + BARRIER.flat)

    def vote(self, scope: Scope) -> Code:
        test = self.condition(scope)
        call = self.random.choice(
            [
                f"__ballot@{test})",
                f"(__any@{test}) != 0)",
                f"(__all@{test}) != 0)",
                "__shfl@acc, __ffs(__ballot@1)) - 1)",
            ]
        )
        line = f"acc = acc * 5u + {call};"
        modern = scope.guarded(line.replace("@", "_sync(mask, ")).flat[0]
        return Code([line.replace("@", "(")], [f"{{ unsigned mask = __ballot_sync(~0u, {scope.active}); {modern} }}"])

    def volatile(self, scope: Scope) -> Code:
        array = self.array("volatile ")
        mine, other = f"{array}[tid]", f"{array}[tid ^ {self.random.choice([1, 2, 4, 8, 16])}]"
        code = LOCK_STEP + scope.guarded(f"{mine} = {self.value(scope)};") + LOCK_STEP
        if self.random.random() < 0.5:
            step = f"{{ unsigned t = {mine} + {other}; __syncwarp(); if ({scope.active}) {mine} = t; }}"
            code += Code([f"{mine} += {other};"], [step]) + LOCK_STEP
        return code + scope.guarded(f"acc += {other};") + LOCK_STEP

    def branch(self, scope: Scope) -> Code:
        flag, test = f"c{next(self.ids)}", self.condition(scope)
        then = self.body(scope.inside(flag))
        code = Code([f"if ({test}) {{", *indent(then.plain)], [f"const bool {flag} = {test};", *then.flat])
        if self.random.random() < 0.4:
            other = self.body(scope.inside(f"!{flag}"))
            code += Code(["} else {", *indent(other.plain)], other.flat)
        return code + Code(["}"], [])

    def loop(self, scope: Scope) -> Code:
        k = next(self.ids)
        test = f"i{k} < " + self.random.choice(["3", "n % 3 + 1", "tid % 4", "x % 3", "tid / 32 + 1"])
        inner = replace(scope.inside(f"run{k}", f"step{k}"), loop=k, names=(*scope.names, f"i{k}"))
        body = self.body(inner)
        head = [f"run{k} = run{k} && {scope.active} && {test};", f"if (!__syncthreads_or(run{k})) break;"]
        flat = [f"bool run{k} = true;", f"for (unsigned i{k} = 0;; ++i{k}) {{"]
        flat += [*indent([*head, f"bool step{k} = true;", *body.flat]), "}"]
        return Code([f"for (unsigned i{k} = 0; {test}; ++i{k}) {{", *indent(body.plain), "}"], flat)

    def jump(self, scope: Scope) -> Code:
        jumps = [(f"{{ {STORE} return; }}", f"{{ {STORE} live = false; }}")]
        if scope.loop is not None:
            jumps += [("break;", f"run{scope.loop} = false;"), ("continue;", f"step{scope.loop} = false;")] * 2
        plain, flat = self.random.choice(jumps)
        test = f"{self.value(scope)} % {self.random.choice([5, 7, 11])} == 1"
        return Code([f"if ({test}) {plain}"], [f"if ({scope.active} && {test}) {flat}"])

    def synchronize(self, scope: Scope) -> Code:
        block, warp = [self.exchange, self.exchange, self.paired], [self.vote, self.vote, self.volatile]
        return self.random.choice({"block": block, "warp": warp, "mixed": block + warp}[self.family])(scope)

    def body(self, scope: Scope) -> Code:
        nested = [self.branch, self.loop] if scope.depth < self.max_depth else []
        steps = self.random.choices([self.compute, self.jump, self.synchronize, *nested], k=self.random.randint(1, 2))
        steps += [self.synchronize] if scope.depth else [self.branch, self.loop]
        self.random.shuffle(steps)
        code = Code([], [])
        for step in steps:
            if self.random.random() < 0.3:
                declaration, scope = self.declare(scope)
                code += declaration
            code += step(scope)
        return code

    def kernel(self) -> Code:
        body = self.body(Scope()) + Scope().guarded(STORE)
        start = ["const unsigned tid = threadIdx.x, gid = blockIdx.x * blockDim.x + tid;"]
        start += ["const unsigned x = in[gid];", "unsigned acc = x;"]
        for qualifier, name in self.arrays:
            start += [f"__shared__ {qualifier}unsigned {name}[96];"]
            start += [f"for (unsigned i = tid; i < 96; i += blockDim.x) {name}[i] = 0;"]
        start += BARRIER.plain
        head = "__global__ void kernel(const int* in, int* out, int n) {"
        plain, flat = start + body.plain, [*start, "bool live = true;", *body.flat]
        return Code([head, *indent(plain), "}"], [head, *indent(flat), "}"])


def random_case(family: str, seed: int) -> Case:
    generator = Generator(family, seed)
    code = generator.kernel()
    launch = {"grid": "2", "block": generator.random.choice(["64", "80", "96"]), "n": "200"}
    return Case(f"{family}_{seed}", "\n".join(code.plain) + "\n", launch, reference="\n".join(code.flat) + "\n")
