"""A kernel with the code that it needs, as tokens that a backend turns into source."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from resync.syntax.lexing import words_in
from resync.validate.extract.helpers import Forwarder, forwarder, forwarder_address
from resync.validate.extract.listing import Item, Key, Tokens, closers, tokens_of
from resync.validate.extract.program import Program, parameter_names
from resync.validate.launch.layouts import Signature
from resync.validate.launch.memory import Interface
from resync.validate.launch.spec import Launch
from resync.validate.outcomes import Cause, NotRun, Place

ENTRY_HEADER = Path(__file__).with_name("entry.h")
LEFT_OUT = "resync_left_out"  # a backend makes this stop the kernel
GENERATED = "the launch"  # as the file of the tokens that call the kernel


class Omission(NamedTuple):
    """What is left out of a declaration that does not compile, in the hope that no thread needs it."""

    part: Literal["body", "all"]
    reason: str


@dataclass(frozen=True, eq=False)
class Extract:
    program: Program
    tokens: Tokens
    ranges: Mapping[Item, range]  # of the tokens
    root: Item | None = None
    address: str = ""  # of the kernel, within the root's namespaces
    parameters: Sequence[str] = ()
    variables: Mapping[str, Item | None] = field(default_factory=dict)  # that a launch can set

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.tokens.words) | words_in(self.address)

    @property
    def has_dynamic_shared(self) -> bool:
        return any(
            re.search(r"\bextern\b[^;{]*__shared__|__shared__[^;{]*\bextern\b", item.own_code)
            for item in self.ranges
            if "__shared__" in item.words
        )

    def item_at(self, token: int) -> Item | None:
        return min(
            (item for item, own in self.ranges.items() if token in own),
            key=lambda item: len(self.ranges[item]),
            default=None,
        )

    def is_own(self, token: int) -> bool:
        """It is the project's, and not generated."""
        return token < len(self.tokens.places) and self.tokens.places[token].file != GENERATED

    def interface(self, signature: Signature) -> Interface:
        if len(self.parameters) != len(signature.parameters):
            raise NotRun("its parameters could not be matched with their names", cause=Cause.BUILD)
        parameters = dict(zip(self.parameters, signature.parameters, strict=True))
        return Interface(parameters, dict(zip(self.variables, signature.variables, strict=True)))

    def beside_root(self, text: str) -> str:
        """In its namespaces, where its template arguments have their meaning."""
        names = self.root.declaration.namespaces if self.root else ()
        return "".join(f"namespace {name} {{ " for name in names) + text + " }" * len(names)

    @property
    def signature(self) -> str:
        """Leaves the types of the parameters and variables in the debug information."""
        types = ", ".join(f"decltype({name})" for name in self.variables)
        described = f"__device__ decltype(::resync::signature_of<{types} >({self.address}))* resync_signature;"
        return f"{described} __device__ char resync_complete[sizeof *resync_signature];"


def cut_out(program: Program, roots: Iterable[Item], named: Iterable[str]) -> Extract:
    """For compiling alone."""
    return _Cutter(program, program.closure(roots, named), {}, {}).extract()


def cut_for(
    program: Program, root: Item, launch: Launch, omitted: Mapping[Key, Omission], entry: Forwarder | None = None
) -> Extract:
    """`entry` calls a helper. Both versions are given the original's."""
    arguments = launch.template_arguments or ()
    if root.is_kernel:
        address = f"&{root.name}" + (f"<{', '.join(arguments)} >" if root.template_parameters else "")
    else:
        entry = entry or forwarder(root)
        address = f"::resync::KernelFor<{forwarder_address(root, arguments)}>::address()"
    named = words_in(" ".join([address, *launch.globals, entry.text if entry else ""]))
    kept = program.closure([root], named, {key for key, omission in omitted.items() if omission.part == "all"})
    variables = {
        name: item for item in sorted(kept, key=lambda item: item.declaration.start) for name in _settable(item)
    }
    stated = {name: None for name in launch.globals if name not in variables}
    unstated = {
        name: item for name, item in variables.items() if not any(f"::{name}".endswith(f"::{each}") for each in stated)
    }
    return replace(
        _Cutter(program, kept, omitted, {root: entry.text} if entry else {}).extract(),
        root=root,
        address=address,
        parameters=entry.parameters if entry else parameter_names(root),
        variables={**stated, **unstated},
    )


def _settable(item: Item) -> list[str]:
    """The device variables that a declaration leaves for the host to fill."""
    words = words_in(item.outline.rpartition("*")[2])
    if item.parent or item.is_function or "=" in item.outline or item.class_head or {"const", "constexpr"} & words:
        return []
    if item.words.isdisjoint(("__device__", "__constant__", "__managed__")) or item.words & {
        "extern",
        "__shared__",
        "template",
    }:
        return []
    return ["::".join([*item.declaration.namespaces, name]) for name in item.names]


class _Cutter:
    def __init__(
        self, program: Program, kept: Collection[Item], omitted: Mapping[Key, Omission], after: Mapping[Item, str]
    ) -> None:
        self.program, self.kept, self.omitted, self.after = program, kept, omitted, after
        self.tokens, self.ranges = Tokens(), dict[Item, range]()

    def extract(self) -> Extract:
        listing = self.program.listing
        start = 0
        for item in listing.outermost:
            self.tokens.extend(_framing(listing.tokens(start, item.declaration.start)))
            start = item.declaration.end
            if item in self.kept:
                self.add(item)
        self.tokens.extend(_framing(listing.tokens(start, len(listing.code))))
        return Extract(self.program, self.tokens, self.ranges)

    def add(self, item: Item) -> None:
        listing, first, start = self.program.listing, len(self.tokens.words), item.declaration.start
        for member in item.members:
            self.tokens.extend(listing.tokens(start, member.declaration.start))
            start = member.declaration.end
            if member in self.kept:
                self.add(member)
        self.tokens.extend(listing.tokens(start, item.declaration.end))
        if omission := self.omitted.get(item.key):
            body = first + body_start(self.tokens.words[first:])
            del self.tokens.words[body:], self.tokens.places[body:]
            message = json.dumps(f"`{item.name}` ({omission.reason})")
            self.tokens.extend(tokens_of(f"{{ {LEFT_OUT}({message}); }}", item.place))
        self.ranges[item] = range(first, len(self.tokens.words))
        if item in self.after:
            self.tokens.extend(tokens_of(self.after[item], Place(GENERATED, 1)))


def _framing(between: Tokens) -> Tokens:
    """Of what lies between declarations: namespaces and pragmas, but not code that a missing macro has garbled."""
    words, kept = between.words, Tokens()
    if not words:
        return kept
    closing, index = closers(words), 0
    while index < len(words):
        word, end = words[index], index + 1
        if (
            word == "namespace"
            or (word, words[end : end + 1]) == ("inline", ["namespace"])
            or (word, words[end + 1 : end + 2]) == ("extern", ["{"])
        ):
            end = words.index("{", index) + 1 if "{" in words[index:] else len(words)
        if end > index + 1 or word == "}" or word.startswith("#"):
            kept.extend(Tokens(words[index:end], between.places[index:end]))
        index = max(end, closing.get(index, 0) + 1)
    return kept


def body_start(words: Sequence[str]) -> int:
    """The index of the brace that opens a function's body."""
    return next((opening for opening, closing in closers(words).items() if closing == len(words) - 1), 0)
