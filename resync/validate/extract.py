"""Cuts a kernel out of its file, with the device code that it names and nothing else.

`main`, other kernels and all host code stay behind, and so does whatever they need in order to compile or link.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from resync.validate.declarations import (
    CLASS_KEYS,
    Declaration,
    Splitter,
    is_name,
    parameters_of,
    template_parameters_of,
)
from resync.validate.launch import Launch
from resync.validate.outcomes import NotRun, shown
from resync.validate.preprocess import Version, preprocess
from resync.validate.tokens import Tokens, words_in

HALF_PRECISION = re.compile(r"half2?|__\w*half\w*|\w*bfloat16\w*")
DEVICE_LIBRARIES = frozenset({"std", "cooperative_groups", "nvcuda", "cub"})
USABLE_ON_DEVICE = CLASS_KEYS | words_in(
    "typedef using namespace const constexpr concept __device__ __constant__ __shared__ __managed__ texture"
)


@dataclass(frozen=True)
class Extract:
    version: Version
    text: str
    outside_headers: tuple[str, ...]
    kernel: str = ""  # with its namespaces
    parameters: tuple[tuple[str, str], ...] = ()  # (text, name)
    template_parameters: tuple[tuple[str, str], ...] = ()

    @cached_property
    def words(self) -> list[str]:
        return Tokens(self.text).words

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.words)

    def expression(self, launch: Launch) -> str:
        arguments = launch.template_arguments or ()
        return f"::{self.kernel}" + (f"<{', '.join(arguments)} >" if self.template_parameters else "")

    def signature(self, launch: Launch, qualifier: str) -> str:
        """C++ that leaves a description of the parameters in the binary."""
        variables = ", ".join(f"decltype({name})" for name in launch.globals)
        return (
            f'#line 1 "launch of {self.kernel}"\n'
            f"constexpr auto resync_description = resync_signature::describe<{variables}>"
            f"(static_cast<decltype(&{self.expression(launch)})>(nullptr));\n"
            f"{qualifier} resync_signature::Text resync_described = resync_description;\n"
        )


class Program:
    def __init__(self, version: Version) -> None:
        self.version = version
        text, self.outside_headers = preprocess(version)
        self.tokens = Tokens(text)
        splitter = Splitter(self.tokens)
        self.declarations = splitter.split(0, len(self.tokens.words))
        self._namespaces = splitter.namespaces
        self._definitions = Counter(name for found in self.declarations if found.body for name in found.names)
        # Some classes say `__device__` only where a member is defined.
        self._defined_for_device = {
            ((found.owner,), *found.names) for found in self.declarations if found.owner and found.runs_on_device
        }

    def kernels(self) -> list[Declaration]:
        """Definitions, but not the specializations of a template."""
        defined = (found for found in self.declarations if "__global__" in found.head and found.body and found.names)
        return [kernel for kernel in defined if len(kernel.template) != len(("template", "<", ">"))]

    def extract_kernel(self, launch: Launch) -> Extract:
        overloads = [kernel for kernel in self.kernels() if names_match(qualified_name(kernel), launch.kernel)]
        if not overloads:
            known = ", ".join(dict.fromkeys(map(qualified_name, self.kernels()))) or "none"
            raise NotRun(f"{shown(self.version.file)} defines no kernel `{launch.kernel}`; its kernels are: {known}")
        chosen = launch.choose_overload([[name for _, name in self._listed(each)] for each in overloads])
        if chosen is None:
            raise NotRun(f"`{launch.kernel}` has {len(overloads)} overloads; say which with `overload`, from 1")
        kernel = overloads[chosen]
        prototypes = [found for found in self.declarations if "__global__" in found.head and not found.body]
        rivals = {*overloads, *prototypes} - {kernel}
        named = Tokens(" ".join([*(launch.template_arguments or ()), *launch.globals])).words
        return Extract(
            self.version,
            self._text(self._closure([kernel], named, rivals)),
            self.outside_headers,
            qualified_name(kernel),
            tuple(self._listed(kernel)),
            tuple(template_parameters_of(self.tokens, kernel)),
        )

    def extract(self, roots: Iterable[Declaration], named: Iterable[str] = ()) -> Extract:
        return Extract(self.version, self._text(self._closure(roots, named, ())), self.outside_headers)

    def _listed(self, kernel: Declaration) -> list[tuple[str, str]]:
        return parameters_of(self.tokens, kernel)

    def _closure(
        self, roots: Iterable[Declaration], named: Iterable[str], unwanted: Collection[Declaration]
    ) -> set[Declaration]:
        kept: set[Declaration] = set()
        used: set[str] = set()
        waiting: defaultdict[str, list[Declaration]] = defaultdict(list)

        def offer(found: Declaration, is_member: bool) -> None:
            """Keep it as soon as all that it waits for is in use."""
            needs = self._needs(found, is_member)
            if needs is not None and found not in unwanted:
                lacking = next((name for name in needs if name not in used), None)
                if lacking is not None:
                    waiting[lacking].append(found)
                elif is_member or found.is_function or not found.names or not used.isdisjoint(found.names):
                    pending.append(found)
                else:
                    for name in found.names:
                        waiting[name].append(found)

        def use(words: Iterable[str]) -> None:
            # `make_float3` gives a float3, so its operators are in use too.
            fresh = {name for word in words for name in (word, word.removeprefix("make_"))} - used
            fresh |= {"__half" for name in fresh if HALF_PRECISION.fullmatch(name)}
            used.update(fresh)
            for name in fresh:
                for found in waiting.pop(name, ()):
                    offer(found, found not in outermost)

        pending, outermost = list(roots), set(self.declarations)
        use(named)
        for found in self.declarations:
            offer(found, False)
        while pending:
            if (found := pending.pop()) not in kept:
                kept.add(found)
                edges = [found.start, *(edge for member in found.members for edge in (member.start, member.end))]
                for start, end in zip(edges[::2], [*edges[1::2], found.end], strict=True):
                    use(self.tokens.words[start:end])
                for member in found.members:
                    offer(member, True)
        return kept

    def _needs(self, found: Declaration, is_member: bool) -> list[str] | None:
        """The names that must all be in use for it to be kept. None if device code can have no use for it."""
        owner = [found.owner] if found.owner and found.owner not in self._namespaces else []
        if "template" in found.head and not found.is_function and not is_member:
            return None
        if {"using", "namespace"} <= found.head:
            namespace = self.tokens.words[found.start + 2 : found.end - 1]
            return [] if namespace[-1] in self._namespaces or namespace[0] in DEVICE_LIBRARIES else None
        if not found.is_function:
            return [] if is_member else owner if found.names and found.head & USABLE_ON_DEVICE else None
        return self._function_needs(found, is_member, owner)

    def _function_needs(self, found: Declaration, is_member: bool, owner: list[str]) -> list[str] | None:
        has_no_code = found.body is None and not found.head.isdisjoint(("default", "delete", "static"))
        is_instantiation = self.tokens[found.start] in ("template", "extern") and "template" in found.head
        has_no_code |= (found.scope[-1:], *found.names) in self._defined_for_device
        if not (found.runs_on_device or (is_member and has_no_code)) or (is_instantiation and not found.template):
            return None
        if "operator" not in found.names:
            # The emulator has no half precision, so an overload for it stays out until such a type is in use.
            types = self._operand_types(found) if self._is_overloaded(found) else []
            halves = ["__half"] * any(map(HALF_PRECISION.fullmatch, types))
            return [] if "virtual" in found.head else owner + found.names + halves
        return [] if is_member else owner or self._operand_types(found)

    def _is_overloaded(self, function: Declaration) -> bool:
        return any(self._definitions[name] > 1 for name in function.names)

    def _operand_types(self, operator: Declaration) -> list[str]:
        own = {name for _, name in template_parameters_of(self.tokens, operator)}
        words = [word for text, name in self._listed(operator) for word in text.split() if word != name]
        return [word for word in words if is_name(word) and word not in own and word not in self._namespaces]

    def _text(self, kept: Collection[Declaration]) -> str:
        tokens = self.tokens
        cuts: list[list[int]] = []

        def cut(declarations: Iterable[Declaration]) -> None:
            for found in declarations:
                if found in kept:
                    cut(found.members)
                elif cuts and cuts[-1][1] == found.start:
                    cuts[-1][1] = found.end
                else:
                    cuts.append([found.start, found.end])

        cut(self.declarations)
        pieces, position = [], 0
        for start, end in cuts:
            file, line = tokens.origin(tokens.end_offset(end - 1))
            pieces += [tokens.text[position : tokens.offsets[start]], f'\n#line {line} "{file}"\n']
            position = tokens.end_offset(end - 1)
        return "".join([*pieces, tokens.text[position:]])


def qualified_name(function: Declaration) -> str:
    return "::".join([*function.scope, *filter(None, [function.owner]), *function.names[:1]])


def names_match(qualified: str, given: str) -> bool:
    return f"::{qualified}".endswith("::" + given.removeprefix("::"))
