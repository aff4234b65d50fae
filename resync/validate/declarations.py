"""Splits preprocessed C++ into declarations, and finds the names that each declares.

It reads no deeper than brackets, so it takes any code that a compiler does. When unsure it finds too many names,
which only keeps more code.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from resync.validate.tokens import Tokens, words_in

CLASS_KEYS = frozenset({"struct", "class", "union", "enum"})
TAKE_PARENTHESES = words_in(
    "__attribute__ __declspec __launch_bounds__ __align__ __builtin_align__ __maxnreg__ __cluster_dims__ alignas "
    "decltype __typeof__ typeof noexcept throw static_assert requires asm __asm__"
)
KEYWORDS = CLASS_KEYS | words_in(
    "void bool char short int long float double signed unsigned auto const volatile static extern inline constexpr "
    "typedef typename template using namespace friend virtual explicit operator final __restrict__ __restrict "
    "__host__ __device__ __global__ __forceinline__ __inline__ __noinline__"
)


@dataclass(eq=False)
class Declaration:
    start: int  # token indexes
    scope: tuple[str, ...]
    end: int = 0
    names: list[str] = field(default_factory=list)
    head: set[str] = field(default_factory=set)  # the words outside all brackets
    template: range = range(0)
    owner: str | None = None  # A, in `void A::f()`
    parameters: int | None = None  # where a function's `(` is
    body: int | None = None
    members: list[Declaration] = field(default_factory=list)

    @property
    def is_function(self) -> bool:
        return self.parameters is not None

    @property
    def runs_on_device(self) -> bool:
        return not self.head.isdisjoint(("__device__", "__global__", "constexpr"))

    def with_members(self) -> Iterator[Declaration]:
        yield self
        for member in self.members:
            yield from member.with_members()


def is_name(word: str) -> bool:
    return word.isidentifier() and word not in KEYWORDS


class Splitter:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.namespaces: set[str] = set()

    def split(self, index: int, end: int, scope: tuple[str, ...] = ()) -> list[Declaration]:
        """What stands in a namespace is listed with the rest, and the namespace's braces belong to nothing."""
        tokens, found = self.tokens, []
        while index < end:
            if tokens[index] in ("public", "protected", "private"):
                index += 2
            elif (brace := self._scope_brace(index)) is not None:
                inner = tuple(filter(is_name, tokens.words[index:brace]))
                self.namespaces.update(inner)
                index = tokens.after(brace)
                found += self.split(brace + 1, index - 1, scope + inner)
            else:
                found.append(self._declaration(index, end, scope))
                index = found[-1].end
        return found

    def _scope_brace(self, index: int) -> int | None:
        tokens = self.tokens
        if tokens[index] == "extern" and tokens[index + 1].startswith('"'):
            return index + 2 if tokens[index + 2] == "{" else None
        index += tokens[index] == "inline"
        if tokens[index] != "namespace":
            return None
        while tokens[index] not in ("{", "=", ";", ""):
            index = tokens.after(index)
        return index if tokens[index] == "{" else None

    def _declaration(self, index: int, end: int, scope: tuple[str, ...]) -> Declaration:
        tokens, found = self.tokens, Declaration(index, scope)
        while tokens[index] == "template" and tokens[index + 1] == "<":
            index = tokens.after(index + 1)
        found.template = range(found.start, index)
        latest, naming = None, True  # the last name, and whether a name here is being declared
        while index < end and (word := tokens[index]) != ";":
            following = tokens.after(index)
            found.head.add(word)
            if word in TAKE_PARENTHESES and tokens[following] == "(":
                following = tokens.after(following)
            elif found.is_function:
                if self._opens_body(index, found):
                    found.body, found.end = index, following
                    return found
            elif word == "operator" and "using" not in found.head:
                following, latest = self._after_operator(following), word
            elif word == "::":
                found.owner, latest = latest, None
            elif is_name(word):
                found.owner = found.owner if "::" in (tokens[index - 1], tokens[index - 2]) else None
                latest = word if naming else None
            elif word in ("(", "[", "{", "=", ":", ","):
                self._punctuation(index, latest, naming, found)
                latest, naming = None, word not in "=:" and (naming or word in ",{")
            index = following
        found.names += [latest] if latest and not found.is_function else []
        found.end = min(index + 1, end)
        return found

    def _after_operator(self, index: int) -> int:
        index += self.tokens[index] == "("
        while self.tokens[index] not in ("(", ""):
            index += 1
        return index

    def _opens_body(self, index: int, function: Declaration) -> bool:
        """In an initializer list, `a{1}` is not yet the body."""
        is_initializer = ":" in function.head and self.tokens[index - 1] not in (")", "}", ".")
        return self.tokens[index] == "{" and not is_initializer

    def _punctuation(self, index: int, latest: str | None, naming: bool, found: Declaration) -> None:
        found.names += self._names_at(index, latest, found) if naming else []
        if self.tokens[index] == "{" and not found.head.isdisjoint(CLASS_KEYS) and "=" not in found.head:
            self._read_class(index, found)

    def _names_at(self, index: int, latest: str | None, found: Declaration) -> list[str]:
        tokens = self.tokens
        if tokens[index] == "(" and tokens[index + 1] in ("*", "&"):  # a pointer to a function or an array
            found.head.add("(*")
            return list(filter(is_name, tokens.words[index : tokens.after(index)]))
        holds_value = tokens[index + 1][:1].isdigit()
        if tokens[index] == "(" and not holds_value and found.head.isdisjoint(("typedef", "(*")):
            found.parameters = index
        return [latest] if latest else []

    def _read_class(self, brace: int, found: Declaration) -> None:
        end = self.tokens.after(brace) - 1
        if "enum" not in found.head:
            found.members = self.split(brace + 1, end, (*found.scope, *found.names[:1]))
        elif found.head.isdisjoint(("class", "struct")):
            found.names += [self.tokens[i] for i in range(brace + 1, end) if self.tokens[i - 1] in ("{", ",")]


def parameters_of(tokens: Tokens, function: Declaration) -> list[tuple[str, str]]:
    """The text and the name of each parameter. One with no name is `_0`, `_1` and so on, by position."""
    assert function.parameters is not None
    return _listed(tokens, function.parameters + 1, tokens.after(function.parameters) - 1)


def template_parameters_of(tokens: Tokens, function: Declaration) -> list[tuple[str, str]]:
    return _listed(tokens, function.template.start + 2, function.template.stop - 1)


def _listed(tokens: Tokens, index: int, end: int) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    while index < end and tokens.words[index:end] != ["void"]:
        start, name, has_default = index, f"_{len(found)}", False
        while index < end and tokens[index] != ",":
            has_default |= tokens[index] == "="
            inner = tokens.words[index : tokens.after(index)] if tokens[index] == "(" else [tokens[index]]
            if index > start and not has_default:
                name = next(filter(is_name, inner), name)
            index = tokens.after(index)
        found.append((" ".join(tokens.words[start:index]), name))
        index += 1
    return found
