"""Writes a mask into a call, wherever that call is spelled: in the function, or in a macro that others use too."""

from __future__ import annotations

import re
from collections import defaultdict

from resync.analysis.intrinsics import LEGACY_PTX
from resync.model.functions import Function
from resync.model.nodes import Asm, Call, Node
from resync.rewrite.draft import Draft, InsideMacro, Obstacle
from resync.rewrite.plan import Planner
from resync.rewrite.signatures import skipped_defaults
from resync.source import Span
from resync.syntax.vocabulary import LEGACY, MASKED

FULL = "0xffffffffu"


class MaskSites:
    def __init__(self, planner: Planner, helpers: set[Function]) -> None:
        self.planner, self.helpers = planner, helpers

    def write(self, draft: Draft, node: Node, mask: str) -> None:
        if isinstance(node, Asm):
            self.asm(draft, node, mask)
        elif not isinstance(node, Call):
            if mask != FULL:
                raise Obstacle("only some lanes use the constructor or operator that holds it")
        elif callees := [f for f in self.planner.analysis.calls.get(node, ()) if f in self.helpers]:
            if mask != FULL:
                self.append(draft, node, [*skipped_defaults(self.planner, draft, node, callees[0]), mask])
        elif node.name == "__activemask":
            parent = node.parent
            is_mask = isinstance(parent, Call) and parent.name in MASKED and parent.arguments[0] is node
            self.put(draft, node.start, node.end, mask if is_mask else f"__ballot_sync({mask}, true)", mask)
        elif node.name in LEGACY:
            self.put(draft, node.callee.end - len(node.name), node.callee.end, f"{node.name}_sync", mask)
            first = node.open + 1
            gap = draft.function.expansion.text[first : first + 1] == " " and not draft.function.expansion.trail(
                node.open
            )
            self.put(draft, node.open, first, f"( {mask}," if gap else f"({mask}, ", mask)
        elif node.arguments:
            argument = node.arguments[0]
            self.put(
                draft, argument.start, argument.end, "" if node.name == "__syncwarp" and mask == FULL else mask, mask
            )
        elif mask != FULL:
            self.append(draft, node, [mask])

    def append(self, draft: Draft, call: Call, arguments: list[str]) -> None:
        close = (
            draft.range_of(call.end - 1, call.end)[0]
            if not self.is_spelled_here(draft, call.end - 1)
            else self.spelled(draft, call.end - 1, call.end).start
        )
        end = close
        while draft.unit.code[end - 1].isspace():
            end -= 1
        text = (
            (", " if call.arguments else "")
            + ", ".join(arguments)
            + draft.source[end : close + 1].replace("\r\n", "\n")
        )
        draft.edit_at(Span(draft.unit.path, end, close + 1), text)

    def is_spelled_here(self, draft: Draft, offset: int) -> bool:
        return draft.function.expansion.piece(offset)[0].macro is None

    def spelled(self, draft: Draft, start: int, end: int) -> Span:
        spelling = draft.function.expansion.spelling(start, end)
        if not spelling:
            raise InsideMacro(draft.function, draft.function.expansion.trail(start)[0][0])
        return spelling.span

    def put(self, draft: Draft, start: int, end: int, text: str, mask: str) -> None:
        """A macro's definition takes the full mask. For any other, the use is written out."""
        expansion = draft.function.expansion
        spelling = expansion.spelling(start, end)
        if spelling and spelling.macro and (mask != FULL or spelling.span.path not in self.planner.project.files):
            if spelling.span.path not in self.planner.project.files and mask == FULL:
                raise Obstacle(
                    f"the macro `{spelling.macro.name}` would have to change, and it is outside the given paths"
                )
            spelling = None
        if not spelling:
            if draft.function.declaration.generated:
                raise Obstacle("a macro generates the whole function")
            raise InsideMacro(draft.function, (expansion.trail(start) or expansion.trail(end - 1))[0][0])
        draft.edit_at(spelling.span, text)

    def asm(self, draft: Draft, node: Asm, mask: str) -> None:
        """In PTX the mask is the last operand."""
        text = draft.function.expansion.text
        offsets = [offset for start, end in node.strings for offset in range(start, end)]
        is_constant = mask.startswith("0x") and " " not in mask
        operand = mask[:-1] if is_constant else f"%{len(node.outputs) + len(node.inputs)}"
        changes: dict[int, str] = defaultdict(str)
        for match in LEGACY_PTX.finditer(node.template):
            end = node.template.find(";", match.end())
            if end < 0:
                raise Obstacle("the PTX instruction has no end in this statement")
            changes[offsets[match.end() - 1]] += ".sync"
            changes[offsets[len(node.template[:end].rstrip()) - 1]] += f", {operand}"
        for offset, added in changes.items():
            self.put(draft, offset, offset + 1, text[offset] + added, mask)
        if not is_constant:
            if re.search(r"%\[", node.template) or not node.colons:
                raise Obstacle("the PTX statement has no numbered operands to add the mask to")
            end = node.colons[2] if node.colons[2:] else node.end - 1
            end = len(text[:end].rstrip())
            self.put(
                draft,
                end - 1,
                end,
                text[end - 1] + (", " if node.inputs else " " if node.colons[1:] else " : ") + f'"r"({mask})',
                mask,
            )
