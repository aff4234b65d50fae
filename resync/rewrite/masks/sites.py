"""Writes a mask into a call, wherever that call is spelled: in the function, or in a macro that others use too."""

from __future__ import annotations

import re
from collections import defaultdict

from resync.analysis.intrinsics import LEGACY_PTX
from resync.model.functions import Function
from resync.model.nodes import Asm, Assign, Call, Expr, Node, root_variable
from resync.rewrite.draft import Draft, InsideMacro, Obstacle
from resync.rewrite.masks.ballots import FULL, value_of
from resync.rewrite.masks.demand import Demand
from resync.rewrite.masks.macros import MacroMasks, Use, chain_of
from resync.rewrite.plan import Planner
from resync.rewrite.signatures import default_arguments
from resync.source import Span
from resync.syntax.vocabulary import LEGACY, MASKED


class MaskSites:
    def __init__(self, planner: Planner, demand: Demand) -> None:
        self.planner, self.demand, self.takers = planner, demand, demand.takers
        self.macros = MacroMasks(planner)

    def write(self, draft: Draft, call: Node, mask: str) -> None:
        chain = chain_of(draft.function, call)
        if chain and not self.takes_mask_from_function(draft.function, call):
            self.macros.uses[draft.function].append(Use(call, mask, chain))
        else:
            _Writer(self, draft, mask, may_edit_macros=mask == FULL).write(call)

    def takes_mask_from_function(self, function: Function, call: Node) -> bool:
        """The call is in a macro, but its mask is one of that macro's arguments."""
        if not isinstance(call, Call) or call.name not in MASKED or not call.arguments:
            return False
        spelling = function.expansion.spelling(call.arguments[0].start, call.arguments[0].end)
        return spelling is not None and not spelling.macro

    def write_in_macros(self, function: Function, uses: list[Use]) -> None:
        draft = self.planner.draft(function)
        for use in uses:
            self.macros.add_parameters(draft, use)
            _Writer(self, draft, self.macros.mask_in(use.chain[-1].macro), may_edit_macros=True).write(use.call)


class _Writer:
    def __init__(self, sites: MaskSites, draft: Draft, mask: str, may_edit_macros: bool) -> None:
        self.planner, self.demand, self.draft, self.mask = sites.planner, sites.demand, draft, mask
        self.may_edit_macros = may_edit_macros
        self.expansion = draft.function.expansion

    def write(self, node: Node) -> None:
        if isinstance(node, Asm):
            self.asm(node)
        elif isinstance(node, Call):
            self.call(node)
        elif self.mask != FULL:
            raise Obstacle("only some lanes use the constructor or operator that holds it")

    def call(self, call: Call) -> None:
        planner, mask = self.planner, self.mask
        callees = (planner.lambda_calls.get(call), *planner.analysis.calls.get(call, ()))
        if callee := next((each for each in callees if each in self.demand.takers), None):
            if isinstance(callee, Function) and callee.name in self.demand.boxed and mask != FULL:
                mask = mask.removesuffix(".x") if re.fullmatch(r"\w+\.x", mask) else f"make_uint1({mask})"
            if mask != FULL:
                self.append(call, [*(each.text for each in default_arguments(planner, self.draft, call, callee)), mask])
        elif call.name == "__activemask":
            parent = call.parent
            is_mask = isinstance(parent, Call) and parent.name in MASKED and parent.arguments[0] is call
            self.put(call.start, call.end, mask if is_mask else f"__ballot_sync({mask}, true)")
        elif call.name in LEGACY:
            self.put(call.callee.end - len(call.name), call.callee.end, f"{call.name}_sync")
            parenthesis = self.spelled(call.open, call.open + 1)
            following = self.source(parenthesis)[parenthesis.end]
            before, after = " " * (following == " "), " " * (not following.isspace())
            self.draft.edit_at(parenthesis, f"({before}{mask},{after}")
        elif call.arguments:
            if self.has_effects(call.arguments[0]):
                raise Obstacle("working out the mask has effects, which a new mask would lose")
            is_default = call.name == "__syncwarp" and mask == FULL and not self.expansion.trail(call.open)
            self.put(call.arguments[0].start, call.arguments[0].end, "" if is_default else mask)
        elif mask != FULL:
            self.append(call, [mask])

    def has_effects(self, mask: Expr) -> bool:
        entered = (callee for call in mask.find(Call) for callee in self.planner.analysis.calls.get(call, ()))
        targets = (update.target for callee in entered for update in callee.body.find(Assign))
        return bool(mask.find(Assign)) or not all(map(root_variable, targets))

    def append(self, call: Call, arguments: list[str]) -> None:
        close = self.spelled(call.end - 1, call.end)
        padding = " " if re.fullmatch(r"\S ", self.source(close)[close.start - 2 : close.start]) else ""
        added = (", " if call.arguments else "") + ", ".join(arguments)
        self.draft.edit_at(close._replace(start=close.start - len(padding)), f"{added}{padding})")

    def source(self, span: Span) -> str:
        return self.planner.project.all_units[span.path].text

    def spelled(self, start: int, end: int) -> Span:
        """Where a piece of the call is written. If that cannot be edited, the macro's use is written out."""
        function, spelling = self.draft.function, self.expansion.spelling(start, end)
        if spelling and not spelling.macro:
            return spelling.span
        if spelling and spelling.macro and self.may_edit_macros:
            if spelling.span.path not in self.planner.project.files:
                raise Obstacle(
                    f"the macro `{spelling.macro.name}` would have to change, and it is outside the given paths"
                )
            return spelling.span
        if function.declaration.generated:
            raise Obstacle("a macro generates the whole function")
        raise InsideMacro(function, (self.expansion.trail(start) or self.expansion.trail(end - 1))[0][0])

    def put(self, start: int, end: int, text: str) -> None:
        self.draft.edit_at(self.spelled(start, end), text)

    def put_after(self, offset: int, text: str) -> None:
        self.put(offset, offset + 1, self.expansion.text[offset] + text)

    def asm(self, node: Asm) -> None:
        """In PTX the mask is the last operand."""
        offsets = [offset for start, end in node.strings for offset in range(start, end)]
        is_constant = value_of(self.mask) is not None
        operand = self.mask.removesuffix("u") if is_constant else f"%{len(node.outputs) + len(node.inputs)}"
        additions: dict[int, str] = defaultdict(str)
        for match in LEGACY_PTX.finditer(node.template):
            end = node.template.find(";", match.end())
            if end < 0:
                raise Obstacle("the PTX instruction has no end in this statement")
            additions[offsets[match.end() - 1]] += ".sync"
            additions[offsets[len(node.template[:end].rstrip()) - 1]] += f", {operand}"
        for offset, text in additions.items():
            self.put_after(offset, text)
        if not is_constant:
            if re.search(r"%\[", node.template) or not node.colons:
                raise Obstacle("the PTX statement has no numbered operands to add the mask to")
            inputs_end = node.colons[2] if node.colons[2:] else node.end - 1
            separator = ", " if node.inputs else " " if node.colons[1:] else " : "
            self.put_after(len(self.expansion.text[:inputs_end].rstrip()) - 1, f'{separator}"r"({self.mask})')
