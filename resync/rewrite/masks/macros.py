"""Gets a mask into a call that is spelled in a macro.

A macro that only whole warps use gets the full mask. Any other gets a trailing parameter, which the macros between it
and the function pass on. Where that cannot be done, the use is written out.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from resync.model.functions import Function
from resync.model.nodes import Asm, Call, Node
from resync.model.project import Project
from resync.rewrite.masks.ballots import FULL
from resync.rewrite.plan import Planner
from resync.rewrite.text.draft import Draft, InsideMacro, Obstacle
from resync.source import Span
from resync.syntax.lexing import LITERAL, blank_comments, closing
from resync.syntax.macros import BODY, Invocation, Macro
from resync.syntax.mentions import may_be_declarator
from resync.syntax.preprocessor import Unit
from resync.syntax.primitives import LEGACY, MASKED

_DEFINITION = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(?:[^\n\\]++|\\\r?\n|\\)*+")
_NAMING_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*(?:if|el|undef|pragma)")


class Use(NamedTuple):
    call: Node
    mask: str
    chain: list[Invocation]  # from the one in the function to the one whose body holds the call


def _anchor(call: Node) -> int:
    """The offset of the token that a mask is written next to."""
    if isinstance(call, Call):
        return call.open
    return call.strings[0][0] if isinstance(call, Asm) and call.strings else call.start


def chain_of(function: Function, call: Node) -> list[Invocation]:
    return [invocation for invocation, slot in function.expansion.trail(_anchor(call)) if slot == BODY]


def spelling_of(function: Function, call: Node) -> object:
    """Equal for the calls that share one text in a macro, and None for the rest."""
    token = function.expansion.piece(_anchor(call))[0]
    if not token.macro and isinstance(call, Call):
        token = function.expansion.piece(call.callee.end - 1)[0]
    return (token.macro, token.offset) if token.macro else None


class MacroMasks:
    def __init__(self, planner: Planner) -> None:
        self.planner, self.project = planner, planner.project
        self.uses: dict[Function, list[Use]] = defaultdict(list)
        self.plans: dict[Macro, _Parameter | None] = {}
        self.written: set[Macro] = set()

    def plan(self, macro: Macro) -> _Parameter | None:
        if macro not in self.plans:
            self.plans[macro] = _Parameter.of(self.planner, macro)
        return self.plans[macro]

    def check(self, function: Function, uses: list[Use]) -> None:
        """Have a use written out, if its mask cannot be passed down."""
        masks: dict[int, str] = {}  # by where the use ends
        unread = {macro for definition in self.planner.proof.unread for macro in definition.macros}
        for use in uses:
            if (inner := use.chain[-1].macro) in unread:
                raise Obstacle(
                    f"a function that could not be analysed uses the macro `{inner.name}` too",
                    "define what that function lacks with `-D` or `-I`",
                )
            is_agreed = masks.setdefault(use.chain[0].last.offset, use.mask) == use.mask
            if not is_agreed or (use.mask != FULL and not self.can_pass(use.chain)):
                if function.declaration.generated:
                    raise Obstacle("a macro generates the whole function", "write the function out")
                raise InsideMacro(function, function.expansion.trail(_anchor(use.call))[0][0])

    def can_pass(self, chain: list[Invocation]) -> bool:
        """Each macro can take a parameter, and its arguments are written in the one before."""
        homes = [None, *(invocation.macro for invocation in chain)]
        return all(each.last.macro is home and self.plan(each.macro) for each, home in zip(chain, homes, strict=False))

    @cached_property
    def parameters(self) -> dict[Macro, _Parameter]:
        """The macros that get one."""
        partial = (use for uses in self.uses.values() for use in uses if use.mask != FULL)
        return {each.macro: plan for use in partial for each in use.chain if (plan := self.plan(each.macro))}

    @cached_property
    def arguments(self) -> dict[Span, str]:
        """By the closing parenthesis of each invocation that a mask passes through."""
        found = {}
        for function, uses in self.uses.items():
            for use in uses:
                path, base, mask = function.declaration.unit.path, 0, use.mask
                for invocation in use.chain:
                    close, macro = base + invocation.last.offset, invocation.macro
                    found[Span(path, close, close + 1)] = mask
                    path, base, _ = macro.span or (path, 0, 0)
                    mask = self.mask_in(macro)
        return found

    def mask_in(self, macro: Macro) -> str:
        return self.parameters[macro].name if macro in self.parameters else FULL

    def add_parameters(self, draft: Draft, use: Use) -> None:
        for macro in (each.macro for each in use.chain if each.macro in self.parameters):
            if macro not in self.written:
                self.written.add(macro)
                self.planner.news.takers.add((macro.name, self.parameters[macro].name))
                for span, text in self.parameters[macro].changes(self.arguments):
                    self.edit(draft, span, text)

    def edit(self, draft: Draft, span: Span, text: str) -> None:
        """Go through the draft of the function that holds the span, whose other changes may move that text."""
        for function, other in self.planner.drafts.items():
            definition = function.declaration
            if definition.unit.path == span.path and definition.start <= span.start < definition.end:
                self.planner.link(draft.function, function)
                draft = other
                break
        if draft.is_replaced(span):
            raise InsideMacro(draft.function, self.uses[draft.function][0].chain[0])
        draft.edit_at(span, text)


class _Parameter(NamedTuple):
    """Where a macro's new parameter, and the arguments for it, would go."""

    name: str
    lists: list[tuple[Unit, int, bool]]  # each closing parenthesis, and whether it is a definition's
    is_new: bool  # or else the rounds of another build have added it

    @classmethod
    def of(cls, planner: Planner, macro: Macro) -> _Parameter | None:
        project = planner.project
        if not macro.span or macro.parameters is None or macro.variadic:
            return None
        if macro.name in LEGACY or macro.name in MASKED:  # some of its calls may be compiled as CUDA's own
            return None
        if any(macro.name in each for each in project.open_macros.values()):  # another includer has its own
            return None
        home = project.all_units[macro.span.path]
        lists, words = [], set[str]()
        for unit in _in_programs_with(project, home, macro.name):
            code = blank_comments(unit.text)
            definitions = {match.start(1): match[0] for match in _DEFINITION.finditer(code) if match[1] == macro.name}
            words.update(re.findall(r"\w+", " ".join(definitions.values())))
            for start, close in _mentions(code, macro.name):
                # Another `#if` arm may have a function in the macro's place.
                is_foreign = unit is not home if start in definitions else may_be_declarator(code, start)
                if close is None or is_foreign or unit.path not in project.files:
                    return None
                lists.append((unit, close, start in definitions))
        if macro.parameters and (macro.name, macro.parameters[-1]) in planner.history.takers:
            return cls(macro.parameters[-1], lists, is_new=False)
        name = next(name for name in ("mask", "lanes", "lane_mask", f"{macro.name}_mask") if name not in words)
        return cls(name, lists, is_new=True)

    def changes(self, arguments: dict[Span, str]) -> Iterator[tuple[Span, str]]:
        for unit, close, is_definition in self.lists:
            span = Span(unit.path, close, close + 1)
            if not self.is_new:
                if span in arguments:
                    yield span._replace(start=_last_argument(unit.text, close)), f"{arguments[span]})"
                continue
            added = self.name if is_definition else arguments.get(span, FULL)
            is_first = unit.text[max(close - 80, 0) : close].rstrip().endswith("(")
            yield span, f"{'' if is_first else ', '}{added})"


def _last_argument(text: str, close: int) -> int:
    """Where it starts. It is a mask that was written here, which has no comma and no parenthesis."""
    return max(text.rfind(", ", 0, close) + 2, text.rfind("(", 0, close) + 1)


def _in_programs_with(project: Project, home: Unit, word: str) -> dict[Unit, None]:
    includers = (unit for unit in project.units.values() if home in project.closure(unit))
    return {unit: None for includer in includers for unit in project.closure(includer) if word in unit.text}


def _mentions(code: str, name: str) -> Iterator[tuple[int, int | None]]:
    """Where a macro is defined or used, and where the list after its name closes, if it has one."""
    for match in re.finditer(rf"{LITERAL}|\b(?P<name>{name})\b(?P<list>\s*\()?", code):
        if match["name"] and not _NAMING_DIRECTIVE.match(code, code.rfind("\n", 0, match.start()) + 1):
            yield match.start(), closing(code, match.end() - 1) if match["list"] else None
