"""The random programs, with one plain thing said in another way. costumes.toml lists the ways.

A costume changes the spelling and not the meaning, so the reference stays the plain brute-force form.
"""

from __future__ import annotations

import itertools
import re
import tomllib
from dataclasses import replace
from pathlib import Path

from kernel_cases import Case
from random_programs import BARRIER, Code, Generator, Scope

_SLOTS = tomllib.loads(Path(__file__).with_name("costumes.toml").read_text())
COSTUMES = [{"slot": slot, "name": name, **parts} for slot in _SLOTS for name, parts in _SLOTS[slot].items()]
CHOICE = re.compile("«([^«¦»]*)¦([^«¦»]*)»")


def either(dressed: str, bare: str) -> str:
    return f"«{dressed}¦{bare}»"


def resolve(lines: list[str], side: int) -> str:
    text, count = "\n".join(lines) + "\n", 1
    while count:
        text, count = CHOICE.subn(rf"\{side}", text)
    return text


def fill(template: str, **parts: object) -> str:
    return re.sub(r"\$(\w)", lambda hole: str(parts[hole[1]]), template)


class Respeller(Generator):
    def __init__(self, costume: dict[str, str], seed: int) -> None:
        super().__init__({"vote": "warp", "barrier": "block", "exchange": "block"}.get(costume["slot"], "mixed"), seed)
        self.costume, self.max_depth, self.is_worn = costume, 1 + seed % 2, False

    def wears(self, slot: str) -> bool:
        self.is_worn |= self.costume["slot"] == slot
        return self.costume["slot"] == slot

    def wear(self, slot: str, bare: str, **parts: object) -> str:
        return either(fill(self.costume["use"], **parts), bare) if self.wears(slot) else bare

    def value(self, scope: Scope) -> str:
        bare = super().value(scope)
        return self.wear("value", bare, e=bare)

    def bare_condition(self, scope: Scope) -> str:
        if self.random.random() < 0.5:
            return f"{self.random.choice([*scope.names[-2:], 'acc'])} % {self.random.randint(2, 4)} != 1"
        return self.wear("thread", "tid").join(re.split(r"\btid\b", super().condition(scope)))

    def condition(self, scope: Scope) -> str:
        bare = self.bare_condition(scope)
        return self.wear("condition", bare, e=f"({bare})")

    def compute(self, scope: Scope) -> Code:
        value = f"acc * 3u + {self.value(scope)}"
        return scope.guarded(self.wear("assign", f"acc = {value};", v="acc", n="_acc", e=value))

    def read(self, scope: Scope, array: str) -> Code:
        return self.compute(scope) + super().read(scope, array)

    def declare(self, scope: Scope) -> tuple[Code, Scope]:
        number, costume = next(self.ids), self.costume
        name, value = f"v{number}", self.value(scope)
        if self.wears("declare"):
            lines, read = [costume["use"]], either(fill(costume["read"], v=name, n=number), name)
        elif self.wears("assign"):
            lines, read = ["unsigned $v = 0;", costume.get("setup", ""), costume["use"]], name
        else:
            return super().declare(scope)
        plain = [fill(line, v=name, n=number, e=value) for line in lines if line]
        flat = f"unsigned {name} = {fill(costume.get('means', '$e'), e=value)};"
        return Code(plain, [flat]), replace(scope, names=(*scope.names, read, read))

    def exchange(self, scope: Scope) -> Code:
        if not self.wears("exchange"):
            return super().exchange(scope)
        array, value, shift = self.array(), self.value(scope), self.random.randint(1, 60)
        read = scope.guarded(f"acc += {array}[(tid + {shift}) % blockDim.x];")
        flat = (scope.guarded(f"{array}[tid] = {value};") + BARRIER + read + BARRIER).flat
        return Code([fill(self.costume["use"], a=array, e=value, k=shift, n=next(self.ids))], flat)

    def vote(self, scope: Scope) -> Code:
        test = self.bare_condition(scope)
        call = self.wear("vote", f"__ballot({test})", e=test)
        modern = scope.guarded(f"acc = acc * 5u + __ballot_sync(mask, {test});").flat[0]
        flat = f"{{ unsigned mask = __ballot_sync(~0u, {scope.active}); {modern} }}"
        return Code([f"acc = acc * 5u + {call};"], [flat])

    def loop(self, scope: Scope) -> Code:
        code = super().loop(scope)
        counter, bound = re.fullmatch(r"for \(unsigned (\w+) = 0; \w+ < (.*); .*", code.plain[0]).groups()
        code.plain[0] = self.wear("loop", code.plain[0], v=counter, e=f"({bound})")
        return code

    def kernel(self) -> Code:
        code, wait = super().kernel(), BARRIER.plain[0]
        plain = [line.replace(wait, self.wear("barrier", wait)) for line in code.plain]
        plain.insert(plain.index("    unsigned acc = x;") + 1, fill(self.costume.get("setup", ""), v="acc", n="_acc"))
        return Code([self.costume.get("needs", ""), *plain], code.flat)


def respelled_case(costume: dict[str, str], seed: int) -> Case:
    """The first program from this seed on that has a use for the costume."""
    for attempt in itertools.count(1000 * seed + COSTUMES.index(costume)):
        generator = Respeller(costume, attempt)
        code = generator.kernel()
        if generator.is_worn:
            break
    launch = {"grid": "2", "block": generator.random.choice(["64", "80", "96"]), "n": "200"}
    return Case(f"{costume['name']}_{seed}", resolve(code.plain, 1), launch, reference=resolve(code.flat, 2))
