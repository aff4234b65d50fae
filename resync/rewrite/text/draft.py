"""A function's text under change. Whatever is not replaced keeps its bytes."""

from __future__ import annotations

import re
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from resync.model.functions import Function
from resync.model.nodes import (
    Assign,
    Binary,
    Block,
    Case,
    Conditional,
    Declare,
    Evaluate,
    Expr,
    If,
    Jump,
    Label,
    Loop,
    Node,
    Statement,
    Unary,
)
from resync.rewrite.text.style import FIXED, Style, relative, shifted
from resync.semantics.meaning import Meaning
from resync.source import Edit, Span
from resync.syntax.arms import Arm, is_statements
from resync.syntax.lexing import IDENTIFIER
from resync.syntax.macros import Invocation
from resync.syntax.parser import tidy

_REST_OF_LINE = re.compile(r"(?:[ \t]*(?://[^\r\n]*|/\*(?s:.*?)\*/))*(?=[ \t]*\r?\n)")
_DECLARATION = re.compile(r"(?!return |goto |else )(?:const )?(?P<type>[\w:<> ]+[ *&]+)(?P<name>\w+)(?P<rest> = .*|;)")
PRAGMA = re.compile(r'\s*(#\s*pragma\b|_Pragma\s*\("[^"]*"\)\s*$|[A-Z_]*(UNROLL|PRAGMA)\w*\s*$)')
_LINE = re.compile(r"(?:#[ \t]*(?P<directive>\w+)|\S)(?:\\\r?\n|.)*")
DEFINITION = re.compile(r"(?m)^[ \t]*(#)[ \t]*(?:define|undef|pragma[ \t]+pop_macro)\b")
TRAILING_SPACE = re.compile(r"[ \t]*(?=\r?\n)")
_LAST = 1 << 60  # orders a change after all others at its offset


class Reason(str):
    """Why there is no safe fix, in words for the user."""

    place: Span | None = None  # of the code that stands in the way


class Obstacle(Exception):
    def __init__(self, problem: str, advice: str = "") -> None:
        """`advice` says what a person could change."""
        self.reason = Reason(f"{problem}; {advice}" if advice else problem)
        super().__init__(self.reason)


@contextmanager
def blaming(function: Function, node: Node) -> Iterator[None]:
    """An obstacle that is met meanwhile lies at this node, unless it has been placed more closely."""
    try:
        yield
    except Obstacle as obstacle:
        obstacle.reason.place = obstacle.reason.place or function.span(node)
        raise


class InsideMacro(Exception):
    """The change falls inside a macro's expansion, which has to be written out first."""

    def __init__(self, function: Function, invocation: Invocation) -> None:
        self.function, self.invocation = function, invocation


class Unprepared(Exception):
    """The function needs a change of form first, which keeps its meaning."""

    def __init__(self, prepare: Callable[[Draft], None]) -> None:
        self.prepare = prepare


def declares(lines: Iterable[str]) -> bool:
    return any(map(_DECLARATION.match, lines))


def check_is_closed(case: Case) -> None:
    """Braces can go around its statements."""
    for variable in (v for each in case.statements if isinstance(each, Declare) for v in each.variables):
        if any(use.start >= case.end for use in variable.uses):
            raise Obstacle(
                f"one case declares `{variable.name}`, and another uses it", "declare it ahead of the `switch`"
            )


class Draft:
    def __init__(self, meaning: Meaning) -> None:
        self.function, self.meaning, self.unit = meaning.function, meaning, meaning.function.declaration.unit
        self.source = self.unit.text
        self.changes: list[tuple[int, int, int, str]] = []  # start, end, order and text, sorted; none overlap
        self.elsewhere: list[Edit] = []
        self.braced: set[Case] = set()
        self.numbers: dict[str, int] = {}
        self.new_names: set[str] = set()
        self.scopes: dict[str, list[Node]] = {}  # of the new names that may be used again
        self.order = 0

    @cached_property
    def style(self) -> Style:
        declaration = self.function.declaration
        return Style.of(self.source[self.source.rfind("\n", 0, declaration.start) + 1 : declaration.end + 2])

    @cached_property
    def taken(self) -> set[str]:
        declaration = self.function.declaration
        return {
            *IDENTIFIER.findall(self.source, declaration.start, declaration.end),
            *IDENTIFIER.findall(self.function.expansion.text),
            *(word for each in self.meaning.unsettled.unread for word in each.words),
            *(word for _, each in self.meaning.unsettled.uses for word in each.words),
        }

    @cached_property
    def has_conditionals(self) -> bool:
        declaration = self.function.declaration
        return bool(re.search(r"#\s*if", self.source[declaration.start : declaration.end]))

    @cached_property
    def definitions(self) -> list[int]:
        """Where directives may change what a name means, so that text cannot move past them."""
        declaration = self.function.declaration
        found = DEFINITION.finditer(self.unit.file.uncommented, declaration.start, declaration.end)
        return [each.start(1) for each in found]

    @cached_property
    def open_arms(self) -> list[Arm]:
        return self.meaning.semantics.project.open_arms(self.function.declaration.span)

    @cached_property
    def _fragments(self) -> list[Arm]:
        return [arm for arm in self.open_arms if not is_statements(self.unit.file.uncommented[arm.start : arm.end])]

    def check_is_whole(self, statement: Statement) -> None:
        """Lines can go before and after it in every build."""
        start, end, code = *self.function.span(statement)[1:], self.unit.code
        for arm in self._fragments:
            is_inside = start < arm.start and arm.end < end
            if not is_inside and not code[min(arm.end, end) : max(arm.start, start)].strip():
                raise Obstacle(
                    "an `#if` arm holds only a part of a statement that has to change",
                    "put the `#if` around whole statements",
                )

    @cached_property
    def gotos(self) -> list[Jump]:
        return [jump for jump in self.function.body.find(Jump) if jump.kind == "goto"]

    def is_bypassed(self, statement: Statement) -> bool:
        """A `goto` passes over the statement, to a label in the same scope."""
        return any(
            isinstance(label := jump.target, Label)
            and label.parent is statement.parent
            and jump.start < statement.start < label.start
            for jump in self.gotos
        )

    def fresh(self, *wishes: str) -> str:
        """The first of these names that clashes with nothing, or else the first with a number."""
        number, candidates = self.numbers.get(wishes[0], 1), list(wishes)
        builds = self.meaning.semantics.project.builds
        units = [self.unit, *filter(None, (each.units.get(self.unit.path) for each in builds))]
        while not (free := [n for n in candidates if n not in self.taken and all(n not in u.macros for u in units)]):
            number += 1
            candidates = [f"{wishes[0]}{number}"]
        self.numbers[wishes[0]] = number
        self.taken.add(free[0])
        self.new_names.add(free[0])
        return free[0]

    def fresh_before(self, statement: Statement, *wishes: str) -> str:
        """A name to declare ahead of a statement. One that is out of scope there will do again."""
        parent = statement.parent
        scope = (
            parent.parent if isinstance(parent, Case) else parent if isinstance(parent, Block) else None
        ) or statement
        ended = [
            name
            for name, homes in self.scopes.items()
            if name in wishes and not any(home.contains(scope) or scope.contains(home) for home in homes)
        ]
        name = min(ended, key=wishes.index) if ended else self.fresh(*wishes)
        self.scopes.setdefault(name, []).append(scope)
        return name

    def range_of(self, start: int, end: int) -> tuple[int, int]:
        """Where a piece of the expanded text is written in the function itself."""
        expansion = self.function.expansion
        spelling = expansion.spelling(start, end)
        if spelling and not spelling.trail and not spelling.macro:
            return spelling.span.start, spelling.span.end
        if self.function.declaration.generated:
            raise Obstacle("a macro generates the whole function", "write the function out")
        for offset in (start, end - 1):
            if trail := expansion.trail(offset):
                call = trail[0][0]
                if call.start < start or call.end > end:
                    raise InsideMacro(self.function, call)
        outer = expansion.outer(start, end)
        return outer.start, outer.end

    def range(self, node: Node) -> tuple[int, int]:
        if isinstance(node, (Binary, Conditional)) and (_is_tested(node) or _is_stored(node)):
            # A macro that is just this value in parentheses stays as it is written.
            expansion = self.function.expansion
            for use, _ in expansion.trail(node.start)[:1]:
                around = expansion.text[use.start : node.start], expansion.text[node.end : use.end]
                if [each.strip() for each in around] == ["(", ")"]:
                    return self.range_of(use.start, use.end)
        return self.range_of(node.start, node.end)

    def indent_at(self, offset: int) -> str:
        line = self.source[self.source.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def indent(self, node: Node) -> str:
        return self.indent_at(self.range(node)[0])

    def starts_line(self, offset: int) -> bool:
        return not self.source[self.source.rfind("\n", 0, offset) + 1 : offset].strip(" \t")

    def line_end(self, offset: int) -> int:
        """Past the comments that end the line here, if nothing else follows on it."""
        match = _REST_OF_LINE.match(self.source, offset)
        return match.end() if match else offset

    def within(self, start: int, end: int) -> slice:
        first = bisect_left(self.changes, (start,))
        last = first
        while (
            last < len(self.changes) and self.changes[last][1] <= end and (self.changes[last][0] < end or start == end)
        ):
            last += 1
        return slice(first, last)

    def text_of(self, start: int, end: int) -> str:
        """A range with the changes made so far, and with LF for line ends."""
        pieces, position = [], start
        for begin, stop, _, text in self.changes[self.within(start, end)]:
            pieces += [self.source[position:begin], text]
            position = stop
        return "".join([*pieces, self.source[position:end]]).replace("\r\n", "\n")

    def text(self, node: Node) -> str:
        """Wherever a value is put, a comma in it has to stay an operator."""
        text, holder = self.text_of(*self.range(node)), node.parent
        is_list = isinstance(node, Binary) and node.operator == ","
        is_discarded = isinstance(holder, Evaluate) or (isinstance(holder, Loop) and node is holder.step)
        return f"({text})" if is_list and not is_discarded else text

    def lines(self, node: Node) -> list[str]:
        """A node's lines, indented relative to its first."""
        return relative(self.text(node), self.indent(node))

    def replace_range(self, start: int, end: int, text: str) -> None:
        """Changes inside the range are dropped: whoever replaces it has read them into the new text."""
        if start < end:
            del self.changes[self.within(start, end)]
        self.order += 1
        insort(self.changes, (start, end, self.order, text))

    def replace(self, node: Node, text: str) -> None:
        self.replace_range(*self.range(node), text)

    def replace_lines(self, statement: Statement, lines: list[str]) -> None:
        """Put statements in the place of one, with braces if it was the bare body of another."""
        start, end = self.range(statement)
        parent = statement.parent
        if isinstance(parent, Block) or (len(lines) == 1 and not lines[0].startswith("if")):
            indent = self.indent_at(start)
            self.replace_range(start, end, shifted(lines, indent)[len(indent) :])
            return
        assert isinstance(parent, (If, Loop))
        self.brace(statement, lines)

    def brace(self, statement: Statement, lines: list[str]) -> None:
        (start, end), parent, style = self.range(statement), statement.parent, self.style
        assert parent
        indent = self.indent(parent)
        opening = self.with_hints(statement) if isinstance(statement, Loop) else start
        if opening < start:
            kept = FIXED * self.starts_line(opening)
            hints = (self.indent_at(opening) * bool(kept) + self.source[opening:start]).rstrip().splitlines()
            lines = _with_hints(lines, [kept + hints[0], *(FIXED + line for line in hints[1:])])
        while self.source[opening - 1] in " \t\r\n":
            opening -= 1
        stop = self.line_end(end)
        lines = [*lines[:-1], lines[-1] + self.text_of(end, stop)]
        after_comment = self.unit.code[opening - 1] == " " or style.braces_on_own_line
        head = f"\n{indent}{{" if after_comment else " {"
        self.replace_range(opening, stop, f"{head}\n{shifted(lines, indent + style.unit)}\n{indent}}}")

    def surround(self, statement: Statement, before: Iterable[str] = (), after: Iterable[str] = ()) -> None:
        """Add statements around one. Call it once that statement's own changes are made."""
        before, after = list(before), list(after)
        if not before and not after:
            return
        self.check_is_whole(statement)
        if not isinstance(statement.parent, Block):
            if not isinstance(statement.parent, (If, Loop)) or statement is statement.parent.setup:
                raise Obstacle("it is in the head of a statement", "give it a statement of its own")
            self.brace(statement, [*before, *self.lines(statement), *after])
            return
        start, end = self.range(statement)
        indent = self.indent_at(start)
        if isinstance(statement.parent, Case) and declares(before):
            self.brace_case(statement.parent)
        if self.is_bypassed(statement):
            before = [part for line in before for part in _initialized_apart(line)]
        start = self.with_hints(statement)
        if before and self.starts_line(start):
            start -= len(self.indent_at(start))
            self.replace_range(start, start, shifted(before, indent) + "\n")
        elif before:
            self.replace_range(start, start, " ".join(line.strip() for line in before) + " ")
        stop = self.line_end(end)
        if after and (spaces := TRAILING_SPACE.match(self.source, stop)):
            stop = spaces.end() if not isinstance(statement.parent, Case) else stop  # a case may get a brace there
            self.replace_range(stop, stop, "\n" + shifted(after, indent))
        elif after:
            self.replace_range(end, end, " " + " ".join(line.strip() for line in after))

    def brace_case(self, case: Case) -> None:
        """A later label may not jump past a declaration."""
        if case not in self.braced:
            self.braced.add(case)
            check_is_closed(case)
            colon = self.range_of(case.labels_end - 1, case.labels_end)[1]
            end = self.line_end(self.range(case.statements[-1])[1])
            self.replace_range(colon, colon, " {")
            insort(self.changes, (end, end, _LAST, f"\n{self.indent(case)}}}"))

    def with_hints(self, statement: Statement) -> int:
        """Where it starts, with the pragmas and attributes that belong to it, which macros may stand for."""
        expansion, found = self.function.expansion, self.range(statement)[0]
        previous = len(self.tokens[: statement.start].rstrip())
        floor, depth, has_hint = min(expansion.outer(previous - 1, previous).end, found), 0, False
        for line in reversed(list(_LINE.finditer(self.unit.file.uncommented, floor, found))):
            directive = line["directive"]
            depth += (directive == "endif") - (directive in ("if", "ifdef", "ifndef"))
            if directive:
                may_pass = directive in ("pragma", "endif", "if", "ifdef", "ifndef") or (depth and "el" in directive)
            else:  # a macro that is empty here may be a statement in another build
                is_read = bool(self.unit.code[line.start() : line.end()].strip())
                may_pass = is_read and (isinstance(statement, Loop) or bool(re.match(r"\[\[|_Pragma", line[0])))
            if depth < 0 or not may_pass:
                break
            has_hint |= directive in (None, "pragma")
            if has_hint and not depth:
                found, has_hint = line.start(), False
        return found

    @cached_property
    def tokens(self) -> str:
        """The expanded text, less its pragmas and attributes."""
        return re.sub(r"\[\[\w+\]\]", lambda match: " " * len(match[0]), tidy(self.function.expansion.text))

    def remove(self, statement: Statement) -> None:
        """Take a statement out of a block, with its line unless a comment is left on it."""
        start, end = self.range(statement)
        is_alone = self.line_end(end) == end or not self.starts_line(start)
        while is_alone and self.source[start - 1] in " \t":
            start -= 1
        if is_alone and self.source[start - 1] == "\n" and self.source[end] in "\r\n":
            start -= 2 if self.source[start - 2] == "\r" else 1
        self.replace_range(start, end, "")

    def is_replaced(self, span: Span) -> bool:
        """A change has already taken this text elsewhere."""
        index = bisect_left(self.changes, (span.end,))
        return span.path == self.unit.path and any(end > span.start for _, end, _, _ in self.changes[:index][-1:])

    def edit_at(self, span: Span, text: str) -> None:
        """Change text wherever it is written, which may be in a macro's definition."""
        declaration = self.function.declaration
        if span.path == self.unit.path and declaration.start <= span.start < declaration.end:
            made = [(start, end, old) for start, end, _, old in self.changes[self.within(span.start, span.end)]]
            if (span.start, span.end, text) not in made:
                self.replace_range(span.start, span.end, text)
        else:
            self.elsewhere.append(Edit(*span, text.replace("\n", self.style.newline).encode("latin-1")))

    def edits(self) -> list[Edit]:
        merged: list[tuple[int, int, list[str]]] = []
        for start, end, _, text in self.changes:
            start, _, texts = merged.pop() if merged and merged[-1][1] == start else (start, end, [])
            texts.append(text.replace("\n", self.style.newline))
            merged.append((start, end, texts))
        own = [Edit(self.unit.path, start, end, "".join(texts).encode("latin-1")) for start, end, texts in merged]
        return own + self.elsewhere


def _with_hints(lines: list[str], hints: list[str]) -> list[str]:
    """They stay on top of their loop."""
    at = next((at for at, line in enumerate(lines) if re.match(r"(?:for|while|do)\b", line)), 0)
    return [*lines[:at], *hints, *lines[at:]]


def _initialized_apart(line: str) -> list[str]:
    """A jump may pass a declaration only if that has no initializer."""
    match = _DECLARATION.match(line)
    if not match or match["rest"] == ";" or "auto" in match["type"]:
        return [line]
    return [f"{match['type']}{match['name']};", match["name"] + match["rest"]]


def _is_tested(node: Expr) -> bool:
    """It is a condition, or a part of one under `!`, `&&` and `||`."""
    holder = node.parent
    if isinstance(holder, (Unary, Binary)) and holder.operator in ("!", "&&", "||"):
        return _is_tested(holder)
    return isinstance(holder, (If, Loop)) and node is holder.condition


def _is_stored(node: Expr) -> bool:
    return isinstance(node.parent, Assign) and node is node.parent.value
