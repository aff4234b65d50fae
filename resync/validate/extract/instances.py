"""Template arguments to try, the likeliest first. The compiler is the judge of each.

The host's own instantiations come first, spelled so that they mean the same beside the kernel. What they leave open is
guessed from how a parameter is used, and from the conventions for naming one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice, zip_longest

from resync.syntax.lexing import IDENTIFIER, closing_angle, split_commas, words_in
from resync.syntax.spellings import TemplateParameter
from resync.validate.extract.helpers import is_qualified, open_parameters, substituted
from resync.validate.extract.listing import TYPE_WORDS, Item
from resync.validate.extract.program import Program

Arguments = tuple[str, ...]
Bound = dict[str, str]

ELEMENT_TYPES = ("float", "int")
MOST_MENTIONS = 6
DEEPEST = 8  # of the host templates that an argument is followed through
LONGEST_ARGUMENT = 4000
# By the words of a parameter's name.
NUMBERS = (
    (r"\b[yz]$|\bdummy\b", ("1",)),
    (r"\blog\b.* warp (threads|size)$", ("5", "4")),
    (r"\blog\b.* (threads|block size)$", ("7", "5", "8")),
    (r"\bwarp (threads|size)\b", ("32", "16")),
    (r"\bper\b|\blog\b|\bbits\b", ("4", "2", "1")),
    (r"\b(n?threads|block|cta|nt|tpb|dim x)\b", ("128", "32", "256")),
    (r"", ("4", "32", "128", "1", "0")),
)
QUALIFIERS = re.compile(r"(?:\b\w+\s*::\s*)+(?:template\s+)?$")
ITERATOR = re.compile(r"\b(it|iter|iterator|ptr)( ?\d| t)?$")
OPERATOR = re.compile(r"\b(op|operator|func|function|functor|fn|f)( ?\d| t)?$")
COMPARISON = re.compile(r"\b(comp|compare|comparator|equality|less)\b")
INTEGER = re.compile(r"\b(index|idx|id|offset|size|count|counter|length|flag|csr|indices|bit)\b")


class Instances:
    def __init__(self, program: Program, function: Item) -> None:
        self.program, self.function = program, function
        self.parameters = open_parameters(function)
        self._spellers = [_Speller(program, function, element) for element in ELEMENT_TYPES]

    def first_tries(self) -> Iterator[Arguments]:
        """For as long as none compiles."""
        mentions = [list(self._mentioned(speller)) for speller in self._spellers]
        yield from filter(None, chain.from_iterable(islice(zip_longest(*mentions), 2)))
        yield from chain.from_iterable(mentions)
        changes = [
            self._with_one_change(speller, own[0]) for speller, own in zip(self._spellers, mentions, strict=True)
        ]
        yield from filter(None, chain.from_iterable(zip_longest(*changes)))

    def variations(self, arguments: Arguments) -> Iterator[Arguments]:
        """Others that may take different paths than one which compiles. The host's count before any guess."""
        speller = next((each for each in self._spellers if arguments in self._mentioned(each)), self._spellers[0])
        others = (each for other in self._spellers for each in islice(self._mentioned(other), 1))
        yield from filter(None, chain.from_iterable(zip_longest(self._mentioned(speller), others)))
        if not speller.is_instantiated(self.function):
            yield from self._with_one_change(speller, arguments, kinds=("value",))

    def _mentioned(self, speller: _Speller) -> Iterator[Arguments]:
        bindings = list(speller.bindings(self.function, DEEPEST))
        if self.function.parent:  # what a library passes to its own classes is seldom plain
            bindings.insert(0, speller.guessed(self.function))
        for bound in bindings:
            yield tuple(
                bound[each.name or str(index)]
                for index, each in enumerate(self.parameters)
                if not each.is_pack or each.name in bound
            )

    def _with_one_change(
        self, speller: _Speller, base: Arguments, kinds: Sequence[str] = ("type", "value")
    ) -> Iterator[Arguments]:
        options = [
            [
                (*base[:index], text, *base[index + 1 :])
                for text in speller.guesses(each, self.function, DEEPEST)
                if text != base[index]
            ]
            for index, each in enumerate(self.parameters[: len(base)])
            if each.kind in kinds
        ]
        return filter(None, chain.from_iterable(zip_longest(*sorted(options, key=len))))


class _Speller:
    """Spells what code elsewhere says, for use beside one function. Each open type of data is `element`."""

    def __init__(self, program: Program, home: Item, element: str) -> None:
        self.program, self.home, self.element = program, home, element
        self._first: dict[Item, Bound] = {}
        self._mentions = cache(self._find_mentions)

    def is_instantiated(self, template: Item) -> bool:
        return any(not open_parameters(host) for host, _, _ in self._mentions(template))

    def bindings(self, template: Item, depth: int) -> Iterator[Bound]:
        """A value for each parameter, and for those of its classes: one set for each mention, and one of guesses."""
        outer = self.first_binding(template.parent, depth) if template.parent else {}
        head = template.class_head
        for host, offset, written in self._mentions(template) if depth > 0 else ():
            given = [self.spelled(text, host, offset, depth - 1) for text in written]
            if head and head.specializes is not None:
                named = dict(zip(head.specializes, given, strict=False))
                given = [named.get(each.name, "") for each in head.template_parameters]
            yield self._completed(template, outer, given, depth)
        yield self._completed(template, outer, [], depth)

    def guessed(self, template: Item) -> Bound:
        return self._completed(template, self.guessed(template.parent) if template.parent else {}, [], DEEPEST)

    def first_binding(self, template: Item, depth: int) -> Bound:
        if template not in self._first:
            self._first[template] = {}  # for a template that leads back to itself
            self._first[template] = next(self.bindings(template, depth)) if open_parameters(template) else {}
        return self._first[template]

    def spelled(self, text: str, host: Item, offset: int, depth: int) -> str:
        """Empty where it depends on something that is known only at run time, or not at all."""
        meanings = {
            name[0]: self._meaning(name[0], host, offset, depth)
            for name in IDENTIFIER.finditer(text)
            if not is_qualified(name)
        }
        for owner in (*host.classes, host):  # within a class template, its name alone means the instance
            if owner.class_head and owner.name in meanings and not re.search(rf"\b{owner.name}\s*<", text):
                meanings[owner.name] = self._instance(owner, depth)
        result = " ".join(substituted(text, meanings).split())
        return result if all(meanings.values()) and len(result) < LONGEST_ARGUMENT else ""

    def guesses(self, parameter: TemplateParameter, template: Item, depth: int) -> list[str]:
        words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*|\d+", parameter.name)).lower()
        if parameter.kind == "value":
            return self._values(parameter, words)
        code = (template.classes[0] if template.classes else template).declaration.code
        aliases = re.findall(rf"\btypedef\s+{parameter.name}\s+(\w+)|\busing\s+(\w+)\s*=\s*{parameter.name}\s*;", code)
        spellings = "|".join([parameter.name, *map("".join, aliases)])
        if members := set(re.findall(rf"\b(?:{spellings})\s*::\s*(?:template\s+)?(\w+)", code)):
            fitting = [
                each
                for each in self.program.listing.outermost
                if each.class_head and members <= self._member_names(each)
            ]
            around = set(template.declaration.namespaces)
            fitting.sort(
                key=lambda each: (
                    parameter.name.strip("_") not in each.name,
                    -len(around & {*each.declaration.namespaces}),
                )
            )
            if depth > 0 and (found := list(filter(None, (self._instance(each, depth - 1) for each in fitting[:3])))):
                return found
        variables = "|".join(re.findall(rf"\b{parameter.name}\b[\s&]+(\w+)\s*[,)]", code)) or "$^"
        if (
            COMPARISON.search(words)
            or OPERATOR.search(words)
            or re.search(rf"\b(?:{variables})\s*\(", code.partition("{")[2])
        ):
            return [*self._functors(returns_bool=bool(COMPARISON.search(words))), "::resync::Combine"]
        scalars = ["int", "unsigned"] if INTEGER.search(words) else [self.element, "unsigned", "double"]
        pointers = [f"{scalar}*" for scalar in scalars[:2]]
        is_indexed = ITERATOR.search(words) or re.search(rf"\b(?:{variables})\s*\[", code)
        return [*pointers, scalars[0]] if is_indexed else [*scalars, pointers[0]]

    def _completed(self, template: Item, outer: Bound, given: Sequence[str], depth: int) -> Bound:
        bound, skipped = dict(outer), len(open_parameters(template)) - len(template.template_parameters)
        for index, each in enumerate(template.template_parameters):
            text = ", ".join(given[index : None if each.is_pack else index + 1])
            if not text and each.default:
                default = IDENTIFIER.sub(
                    lambda name: (
                        name[0]
                        if name[0] in bound or is_qualified(name)
                        else self._declared(name[0], template, depth - 1)
                    ),
                    each.default,
                )
                text = substituted(default, bound)
            if text or not each.is_pack:
                bound[each.name or str(skipped + index)] = text or self.guesses(each, template, depth)[0]
        return bound

    def _find_mentions(self, template: Item) -> list[tuple[Item, int, list[str]]]:
        """Each different `name<arguments>` outside the template itself. Those in plain functions need no guess."""
        listing, found = self.program.listing, dict[object, tuple[Item, int, list[str]]]()
        pattern = re.compile(rf"{re.escape(template.name)}(?<!\w{re.escape(template.name)})\s*<(?!<)")
        for mention in pattern.finditer(listing.code) if template.template_parameters else ():
            host = listing.item_at(mention.start())
            if host and template not in (*host.classes, host) and self._may_name(template, host, mention.start()):
                written = split_commas(listing.code[mention.end() : closing_angle(listing.code, mention.end() - 1)])
                if (
                    len(written) <= len(template.template_parameters)
                    or template.template_parameters[-1].is_pack
                    or template.class_head
                ):
                    found.setdefault(
                        (tuple(written), host if open_parameters(host) else None), (host, mention.start(), written)
                    )
        return sorted(found.values(), key=lambda each: bool(open_parameters(each[0])))[:MOST_MENTIONS]

    def _may_name(self, template: Item, host: Item, offset: int) -> bool:
        """Projects reuse names such as `Kernel` and `Policy`, so where there are several the qualifiers must fit."""
        if host.name == template.name and host.parent is template.parent:
            return False  # its own prototype or specialization
        before = QUALIFIERS.search(self.program.listing.code, max(offset - 200, 0), offset)
        written = IDENTIFIER.findall(before[0].replace("template", "")) if before else []
        homes = {
            (each.declaration.namespaces, each.parent)
            for each in self.program.by_name[template.name]
            if each.template_parameters
        }
        if len(homes) == 1:
            return True
        if template.parent:
            return template.parent in host.classes or written[-1:] == [template.parent.name]
        around, own = host.declaration.namespaces, template.declaration.namespaces
        return any((*around[:length], *written) == own for length in range(len(around) + 1))

    def _meaning(self, name: str, host: Item, offset: int, depth: int) -> str:
        if name in TYPE_WORDS or name in ("true", "false", "template"):
            return name
        earlier = self.program.listing.code[host.declaration.start : offset] if host.is_function else ""
        local = rf"\btypedef\s([^;]*)\b{name}\s*;|\busing\s+{name}\s*=([^;]*);|"
        local += rf"\b(?:const|constexpr|enum)\b[^;=()]*\b{name}\s*=([^;}}]*)"
        if found := list(re.finditer(local, earlier)):
            last, start = found[-1], host.declaration.start
            text = self.spelled(last[1] or last[2] or split_commas(last[3])[0], host, start + last.start(), depth)
            return f"({text})" if last[3] and text and not re.fullmatch(r"[\w:]+", text) else text
        if any(each.name == name for each in open_parameters(host)):
            return self.first_binding(host, depth).get(name, "")
        if host.declaration.head and any(each.name == name for each in host.declaration.head.owner_parameters):
            return ""
        return self._declared(name, host, depth)

    def _declared(self, name: str, user: Item, depth: int) -> str:
        """A name of a class or a namespace around its user, with what it takes to find it from the home."""
        for owner in reversed([*user.classes, user]):
            if owner.class_head and name in self._member_names(owner):
                return (instance := self._instance(owner, depth)) and f"{instance}::{name}"
        around = user.declaration.namespaces
        homes = {each.declaration.namespaces for each in self.program.by_name.get(name, ()) if not each.parent}
        for path in (around[:length] for length in range(len(around), 0, -1)):
            if path in homes or (*path, name) in self.program.listing.namespaces:
                return self._qualified(path, name)
        return name

    def _qualified(self, namespaces: tuple[str, ...], name: str) -> str:
        return (
            name
            if self.home.declaration.namespaces[: len(namespaces)] == namespaces
            else "::".join(["", *namespaces, name])
        )

    def _instance(self, owner: Item, depth: int) -> str:
        bound, head = self.first_binding(owner, depth), owner.class_head
        assert head
        name = (
            f"{self._instance(owner.parent, depth)}::{owner.name}"
            if owner.parent
            else self._qualified(owner.declaration.namespaces, owner.name)
        )
        arguments = [
            substituted(text, bound) for text in head.specializes or [each.name for each in head.template_parameters]
        ]
        if (owner.parent and name == f"::{owner.name}") or any(
            each.name not in bound for each in head.template_parameters if each.name
        ):
            return ""  # it leads back to itself
        return f"{name}<{', '.join(arguments)} >" if arguments else name

    def _member_names(self, owner: Item, depth: int = 2) -> set[str]:
        names = {name for member in owner.members for name in member.names}
        bases = (
            words_in(" ".join(base.partition("<")[0] for base in owner.class_head.bases))
            if owner.class_head and depth
            else ()
        )
        for base in (each for name in bases for each in self.program.by_name.get(name, ()) if each.class_head):
            names |= self._member_names(base, depth - 1)
        return names - {owner.name}

    def _values(self, parameter: TemplateParameter, words: str) -> list[str]:
        if parameter.type.strip() == "bool":
            return ["true", "false"]
        for enumeration in self.program.by_name.get(parameter.type.rpartition("::")[2].strip(), ()):
            if enumeration.enumerators:
                scope = (
                    enumeration.qualified_name
                    if "class" in words_in(enumeration.outline)
                    else enumeration.qualified_name.rpartition("::")[0]
                )
                return [f"{scope}::{name}" if scope else name for name in enumeration.enumerators]
        if re.search(r"\barch\b", words):
            return [f"{self.program.version.arch}0"]
        return list(next(numbers for pattern, numbers in NUMBERS if re.search(pattern, words)))

    def _functors(self, returns_bool: bool) -> list[str]:
        """The project's own operators of two operands, since its templates may ask one for its types."""
        found = [
            item.parent
            for item in self.program.by_name.get("operator()", ())
            if item.parent and not item.parent.parent and item.runs_on_device and item.declaration.takes(2)
            if len(item.parent.template_parameters) <= 1
            and not any(each.name == item.parent.name for each in item.parent.members)
            if item.declaration.head and (item.declaration.head.returns == "bool") == returns_bool
            if ("<" if returns_bool else "+") in item.declaration.code.partition("{")[2]
        ]
        names = [
            (self._qualified(each.declaration.namespaces, each.name), each.template_parameters) for each in found[:2]
        ]
        return [f"{name}<{self.element}>" if parameters else name for name, parameters in names]
