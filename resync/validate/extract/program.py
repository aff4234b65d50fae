"""Which declarations of a file a function needs: the device code that it names, and nothing else.

`main`, other kernels and all host code stay behind, and so does whatever they need in order to compile or link.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from resync.model.functions import lower_function
from resync.model.nodes import Variable
from resync.syntax.lexing import words_in
from resync.syntax.limits import Unreadable
from resync.syntax.spellings import read_using
from resync.validate.extract.listing import TYPE_WORDS, Item, Key, Listing
from resync.validate.extract.version import Version, preprocess
from resync.validate.launch.spec import Launch
from resync.validate.outcomes import Cause, NotRun, shown

DEVICE_LIBRARIES = frozenset({"std", "cooperative_groups", "nvcuda", "cub"})
USABLE_ON_DEVICE = words_in(
    "struct class union enum typedef using namespace const constexpr concept texture "
    "__device__ __constant__ __shared__ __managed__"
)
Needs = list[frozenset[str]]  # one name of each set must be in use


class Program:
    def __init__(self, version: Version) -> None:
        self.version = version
        text, self.outside_headers, self.error = preprocess(version)
        self.listing = Listing(version.file, text)
        self.by_key = {item.key: item for item in self.listing.items}
        self.by_name: dict[str, list[Item]] = defaultdict(list)
        for item in self.listing.items:
            for name in item.names:
                self.by_name[name].append(item)
        self._namespaces = {name for path in self.listing.namespaces for name in path}
        self._needs: dict[Item, Needs | None] = {}

    @cached_property
    def kernels(self) -> list[Item]:
        """Definitions, but not the specializations of a template."""
        heads = ((item, item.declaration.head) for item in self.listing.items if item.is_kernel and item.has_body)
        return [item for item, head in heads if head and head.specializes is None]

    def overloads(self, name: str, are_kernels: bool) -> list[Item]:
        """The definitions of a name: of kernels, or else of device functions."""
        candidates = self.kernels if are_kernels else self.by_name.get(name.rpartition("::")[2], [])
        defined = (
            item for item in candidates if item.has_body and item.runs_on_device and item.is_kernel == are_kernels
        )
        return [item for item in defined if name.endswith(item.name) and names_match(item.qualified_name, name)]

    def root_of(self, launch: Launch) -> Item:
        if not (overloads := self.overloads(launch.kernel, True) or self.overloads(launch.kernel, False)):
            known = ", ".join(dict.fromkeys(item.qualified_name for item in self.kernels)) or "none"
            reason = f"{shown(self.version.file)} defines no kernel `{launch.kernel}`; its kernels are: {known}"
            raise NotRun(reason, cause=Cause.SETTINGS)
        chosen = launch.choose_overload(
            [parameter_names(each) if overloads[1:] and not launch.overload else () for each in overloads]
        )
        if chosen is None:
            reason = f"`{launch.kernel}` has {len(overloads)} overloads; say which with `overload`, from 1"
            raise NotRun(reason, cause=Cause.SETTINGS)
        return overloads[chosen]

    def closure(self, roots: Iterable[Item], named: Iterable[str] = (), dropped: Collection[Key] = ()) -> set[Item]:
        kept: set[Item] = set()
        used: set[str] = set()
        waiting: defaultdict[str, list[Item]] = defaultdict(list)
        pending = [each for root in roots for each in (*root.classes, root)]
        rivals = {item.name for item in pending if item.is_kernel}

        def offer(item: Item) -> None:
            """Keep it as soon as all that it waits for is in use."""
            needs = self.needs(item)
            if needs is None or item.key in dropped or (item.is_kernel and _is_rival(item, rivals)):
                return
            lacking = next(filter(used.isdisjoint, needs), None)
            if lacking is None:
                pending.append(item)
            for name in lacking or ():
                waiting[name].append(item)

        def use(words: Iterable[str]) -> None:
            # `make_float3` gives a float3, so its operators are in use too.
            fresh = {name for word in words for name in (word, word.removeprefix("make_"))} - used
            used.update(fresh)
            for name in fresh:
                for item in (*waiting.pop(name, ()), *self._outermost_by_need.get(name, ())):
                    offer(item)

        for item in self._outermost_by_need.get("", ()):
            offer(item)
        use(named)
        while pending:
            if (item := pending.pop()) not in kept:
                kept.add(item)
                use(item.words - used)
                for member in item.members:
                    offer(member)
        return kept

    def needs(self, item: Item) -> Needs | None:
        """None if device code can have no use for it."""
        if item not in self._needs:
            self._needs[item] = self._function_needs(item) if item.is_function else self._other_needs(item)
        return self._needs[item]

    @cached_property
    def _outermost_by_need(self) -> dict[str, list[Item]]:
        index = defaultdict(list)
        for item in self.listing.outermost:
            if (needs := self.needs(item)) is not None:
                for name in needs[0] if needs else [""]:
                    index[name].append(item)
        return dict(index)

    def _other_needs(self, item: Item) -> Needs | None:
        words, using = words_in(item.outline), read_using(item.outline)
        if using and not using.name:
            is_known = using.target[-1].name in self._namespaces or using.target[0].name in DEVICE_LIBRARIES
            return [] if is_known else None
        if item.parent:
            # Data members make the layout, so each stays.
            is_data = "static" not in words and not item.declaration.is_alias and not item.outline.endswith("}")
            return [] if is_data or not item.names or "union" in words else [frozenset(item.names)]
        if "template" in words or not item.names or not words & USABLE_ON_DEVICE:
            return None
        owner = re.search(rf"(\w+)\s*(?:<[^=]*>)?\s*::\s*{item.name}\b", item.outline.partition("=")[0])
        is_member = owner and not using and owner[1] not in self._namespaces
        return [frozenset(item.names), *([frozenset({owner[1]})] if owner and is_member else [])]

    def _function_needs(self, item: Item) -> Needs | None:
        head = item.declaration.head
        assert head
        is_instantiation = re.match(r"(?:extern\s+)?template\b(?!\s*<)", item.declaration.code)
        if is_instantiation or not (
            item.runs_on_device or self._specializes_device_code(item) or self._has_no_host_code(item)
        ):
            return None
        owner = [frozenset({head.owner_name})] if head.owner_name not in ("", *self._namespaces) else []
        if "virtual" in head.specifiers:
            return []
        if head.name.isidentifier() and not head.is_conversion:
            return [frozenset({head.name}), *owner]
        return [] if item.parent else owner or [frozenset({name}) for name in self._operand_types(item)]

    def _specializes_device_code(self, function: Item) -> bool:
        """An explicit specialization runs where its template does, and need not say so again."""
        is_explicit = re.match(r"template\s*<\s*>", function.declaration.code)
        return bool(is_explicit) and any(each.runs_on_device for each in self.by_name[function.name])

    def _has_no_host_code(self, member: Item) -> bool:
        """Some classes say `__device__` only where a member is defined."""
        head = member.declaration.head
        if member.has_body or not head or not member.parent:
            return False
        return not head.specifiers.isdisjoint(("default", "delete", "static")) or any(
            each.runs_on_device and each.declaration.head and each.declaration.head.owner_name == member.parent.name
            for each in self.by_name[member.name]
        )

    def _operand_types(self, operator: Item) -> list[str]:
        head = operator.declaration.head
        assert head
        listed = re.sub(
            r"(?<=[\w&*>])(?:\s+|(?<=[&*>]))\w+\s*(?=[,)])", "", operator.declaration.code[head.open : head.close + 1]
        )
        own = {each.name for each in head.template_parameters}
        return sorted(word for word in words_in(listed) - TYPE_WORDS - own - self._namespaces if word.isidentifier())


def _is_rival(kernel: Item, root_names: Collection[str]) -> bool:
    """Another kernel of the root's name would make its address ambiguous. A specialization is the same kernel."""
    head = kernel.declaration.head
    return not kernel.has_body or (kernel.name in root_names and head is not None and head.specializes is None)


def parameters_of(function: Item) -> list[Variable]:
    """Their offsets are into the function's code."""
    try:
        return lower_function(function.declaration, signature_only=True, earlier=None).parameters
    except Unreadable as problem:
        raise NotRun(f"the parameters of `{function.name}` cannot be read: {problem}", cause=Cause.BUILD) from problem


def parameter_names(function: Item) -> list[str]:
    """One with no name is `_0`, `_1` and so on, by position."""
    return [parameter.name or f"_{index}" for index, parameter in enumerate(parameters_of(function))]


def names_match(qualified: str, given: str) -> bool:
    return f"::{qualified}".endswith("::" + given.removeprefix("::"))
