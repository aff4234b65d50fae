"""Matches a template's pattern against arguments. Each answer is True, False, or None for "may be"."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from resync.semantics.lookup import doubt_in
from resync.semantics.scopes import Argument, Bindings, Object, View
from resync.semantics.types import Array, Doubt, Pointer, Reference, Symbol, Type, Unknown
from resync.syntax.heads import Parameters

Verdict = bool | None


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return False if False in found else None if None in found else True


def placeholders(parameters: Parameters) -> Bindings:
    """A stand-in for each parameter, to read a pattern with. A pack has one, which stands for any number."""
    found: Bindings = {}
    for index, each in enumerate(parameters):
        one = Symbol(object(), is_rigid=True) if each.kind == "value" else Unknown(Doubt.OPEN, is_rigid=True)
        found[each.name or str(index)] = (one,) if each.is_pack else one
    return found


def unbound(view: View, parameters: Parameters, home: object, doubt: Doubt = Doubt.OPEN) -> tuple[Argument, ...]:
    """The arguments of a template that may be given any."""
    keys = ((home, index) for index in range(len(parameters)))
    ones = (
        Symbol(key, doubt) if p.kind == "value" else view.unknown(doubt, key)
        for p, key in zip(parameters, keys, strict=True)
    )
    return tuple((one,) if parameter.is_pack else one for parameter, one in zip(parameters, ones, strict=True))


def bound(parameters: Parameters, arguments: Sequence[Argument]) -> Bindings:
    return {each.name: argument for each, argument in zip(parameters, arguments, strict=False) if each.name}


class Deduction:
    """What the stand-ins of one pattern have been found to be."""

    def __init__(self, stand_ins: Bindings | None = None) -> None:
        stand_ins = stand_ins or {}
        self.names = {(one[0] if isinstance(one, tuple) else one): name for name, one in stand_ins.items()}
        self.packs = {one[0] for one in stand_ins.values() if isinstance(one, tuple)}
        self.found: Bindings = {}
        self.doubt = Doubt.UNRESOLVED  # about whatever is left unfound
        self.is_settled = True  # whatever is left unfound cannot be deduced

    def match(self, pattern: Argument | None, given: Argument | None) -> Verdict:
        if isinstance(pattern, tuple) and isinstance(given, tuple):
            return self.match_all(pattern, given)
        if (key := pattern.bare if isinstance(pattern, Type) else pattern) in self.names and given is not None:
            return self._bind(self.names[key], pattern, given)
        if pattern == given:
            return True
        if any(_is_unknown(each) for each in (pattern, given)):
            self.doubt = doubt_in(given) or self.doubt
            return None
        if not isinstance(pattern, Type) or not isinstance(given, Type):
            return False
        is_alike = isinstance(pattern, Array) or (pattern.const, pattern.volatile) == (given.const, given.volatile)
        return is_alike and self._match_parts(pattern, given)

    def match_all(self, patterns: Sequence[Argument], given: Sequence[Argument]) -> Verdict:
        if patterns and patterns[-1] in self.packs and len(given) >= len(patterns) - 1:
            self.found[self.names[patterns[-1]]] = tuple(given[len(patterns) - 1 :])
            patterns, given = patterns[:-1], given[: len(patterns) - 1]
        if len(patterns) != len(given):
            return None if any(_is_unknown(each) for each in (*patterns[-1:], *given[-1:])) else False
        return all_of([self.match(pattern, each) for pattern, each in zip(patterns, given, strict=True)])

    def _match_parts(self, pattern: Type, given: Type) -> Verdict:
        match pattern, given:
            case (Pointer(to=mine), Pointer(to=theirs)):
                return self.match(mine, theirs)
            case (Reference() as first, Reference() as second):
                return first.is_rvalue == second.is_rvalue and self.match(first.to, second.to)
            case (Array() as one, Array() as other):
                return all_of([self.match(one.of, other.of), self.match(one.extent, other.extent)])
            case (Object() as named, Object() as actual) if named.family is actual.family:
                return self.match_all(named.arguments, actual.arguments)
        return False

    def _bind(self, name: str, pattern: Argument | None, given: Argument) -> Verdict:
        verdict: Verdict = True
        if isinstance(pattern, Type) and isinstance(given, Type) and (pattern.const or pattern.volatile):
            if pattern.const > given.const or pattern.volatile > given.volatile:
                verdict = None if _is_unknown(given) else False
            if not isinstance(given, Array):
                given = given.bare.qualified(given.const > pattern.const, given.volatile > pattern.volatile)
        earlier = self.found.setdefault(name, given)
        if _is_unknown(earlier):
            self.found[name] = earlier if _is_unknown(given) else given
        return all_of([verdict, same(earlier, given)])


def _is_unknown(argument: object) -> bool:
    return isinstance(argument, (Unknown, Symbol)) and not argument.is_rigid


def same(first: Argument, second: Argument) -> Verdict:
    return first == second or Deduction().match(first, second)
