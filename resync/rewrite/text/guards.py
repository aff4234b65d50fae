"""Conditions as text."""

from __future__ import annotations

import re
from collections.abc import Sequence


class Test(str):
    """A condition's text, ready to stand beside `&&`, that knows its opposite."""

    bare: str
    vote: str  # as the `int` that a vote takes, which must not cut off a fraction or high bits
    opposite: Test

    @classmethod
    def pair(cls, bare: str, negated: str, wrap: bool = False, wrap_negated: bool = False) -> Test:
        test, opposite = cls(f"({bare})" if wrap else bare), cls(f"({negated})" if wrap_negated else negated)
        test.bare, opposite.bare, test.opposite, opposite.opposite = bare, negated, opposite, test
        test.vote, opposite.vote = bare, negated
        return test

    @classmethod
    def flag(cls, name: str) -> Test:
        return cls.pair(name, f"!{name}")


Guard = tuple[Test, ...]


def joined(guard: Guard) -> str:
    return guard[0].bare if len(guard) == 1 else " && ".join(guard) or "true"


def both(guard: Guard, *tests: Test) -> Guard:
    return tuple(dict.fromkeys((*guard, *tests)))


def either(guards: Sequence[Guard]) -> Test:
    text = " || ".join(f"({joined(guard)})" if len(guard) > 1 else joined(guard) for guard in guards)
    return Test.pair(text, f"!({text})", wrap=True)


def one_line(text: str) -> str:
    return text if "//" in text or "#" in text else re.sub(r"\s*\n\s*", " ", text)
