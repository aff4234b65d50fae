"""Writes a mask into a call, wherever that call is spelled: in the function, or in a macro that others use too."""

from __future__ import annotations

import re
from collections import defaultdict

from resync.analysis.divergence.masks import may_be_subgroup
from resync.model.functions import Function
from resync.model.nodes import Asm, Binary, Call, Conditional, Expr, Node
from resync.rewrite.masks.ballots import FULL, value_of
from resync.rewrite.masks.demand import Demand
from resync.rewrite.masks.macros import MacroMasks, Use, chain_of
from resync.rewrite.masks.overloads import overloads_beside
from resync.rewrite.moves.overloads import needs_braces
from resync.rewrite.moves.signatures import default_arguments
from resync.rewrite.plan import Planner
from resync.rewrite.text.draft import Draft, InsideMacro, Obstacle
from resync.semantics.effects import Elsewhere
from resync.source import Span
from resync.syntax.primitives import Arrival, Primitive, Result
from resync.syntax.ptx import instructions
from resync.syntax.vocabulary import MASK_BOX


class MaskSites:
    def __init__(self, planner: Planner, demand: Demand, narrowed: set[Node]) -> None:
        self.planner, self.demand, self.takers, self.narrowed = planner, demand, demand.takers, narrowed
        self.macros = MacroMasks(planner)

    def write(self, draft: Draft, call: Node, mask: str) -> None:
        chain, old = chain_of(draft.function, call), _mask_argument(draft, call)
        if chain and old and isinstance(call, Call):  # the old mask may come from further out, as a macro's argument
            spelling = draft.function.expansion.spelling(*_place_of_mask(draft, call, old))
            chain = chain[: [None, *(each.macro for each in chain)].index(spelling.macro if spelling else None)]
        if chain:
            self.macros.uses[draft.function].append(Use(call, mask, chain))
        else:
            _Writer(self, draft, mask, may_edit_macros=mask == FULL).write(call)

    def write_in_macros(self, function: Function, uses: list[Use]) -> None:
        draft = self.planner.draft(function)
        for use in uses:
            self.macros.add_parameters(draft, use)
            _Writer(self, draft, self.macros.mask_in(use.chain[-1].macro), may_edit_macros=True).write(use.call)


def _mask_argument(draft: Draft, call: Node | None) -> Expr | None:
    row = draft.meaning.primitive(call) if isinstance(call, Call) and call.arguments else None
    return call.arguments[0] if isinstance(call, Call) and row and row.arrives is Arrival.MASK else None


def _place_of_mask(draft: Draft, call: Call, mask: Expr) -> tuple[int, int]:
    """The text that stands for a call's mask, and for nothing else."""
    function, expansion = draft.function, draft.function.expansion
    rest = call.arguments[1].start if call.arguments[1:] else call.end
    stop = expansion.text.index(",", mask.end, rest) if call.arguments[1:] else rest - 1
    whole = stop - len(expansion.text[call.open + 1 : stop].lstrip()), len(expansion.text[:stop].rstrip())
    homes = {None, *(each.macro for each in chain_of(function, call))}
    # The parentheses in `#define FULL (~0u)` would lead into that definition.
    for place in ((mask.start, mask.end), whole):
        spelling = expansion.spelling(*place)
        if spelling and spelling.macro in homes and (not spelling.trail or _is_only_a_mask(draft, place[0])):
            return place
    raise InsideMacro(function, (expansion.trail(mask.start) or expansion.trail(mask.end - 1))[0][0])


def _is_only_a_mask(draft: Draft, offset: int) -> bool:
    """A macro may use its argument in other places too."""
    expansion = draft.function.expansion
    calls = [each for each in draft.function.body.find(Call) if _mask_argument(draft, each)]
    token, pieces = expansion.piece(offset)[0], zip(expansion.starts, expansion.pieces, strict=True)
    copies = {start for start, each in pieces if (each.macro, each.offset) == (token.macro, token.offset)}
    return bool(token.macro) or all(any(each.open < at < each.arguments[0].end for each in calls) for at in copies)


class _Writer:
    def __init__(self, sites: MaskSites, draft: Draft, mask: str, may_edit_macros: bool) -> None:
        self.planner, self.demand, self.draft, self.mask = sites.planner, sites.demand, draft, mask
        self.may_edit_macros, self.narrowed = may_edit_macros, sites.narrowed
        self.expansion = draft.function.expansion

    def write(self, node: Node) -> None:
        if isinstance(node, Asm):
            self.asm(node)
        elif isinstance(node, Call) and (row := self.draft.meaning.primitive(node)):
            self.primitive(node, row)
        elif isinstance(node, Call) and (successor := self.new_name(node)):
            self.rename(node, successor)
        elif self.mask != FULL:
            self.helper(node)

    def new_name(self, call: Call) -> str | None:
        """That of the overloads that it may mean, if they follow an intrinsic."""
        meaning, renamed = self.draft.meaning, self.demand.renamed
        callees = overloads_beside(meaning, call) or [each.function for each in meaning.callees(call) or ()]
        names = {renamed.get(each) for each in callees}
        if len(names) > 1:
            raise Obstacle(f"`{call.name}` means several of the project's overloads; give all of them a `_sync` form")
        return names.pop() if names else None

    def rename(self, call: Call, successor: str) -> None:
        self.put(call.callee.end - len(call.name), call.callee.end, successor)
        parenthesis = self.spelled(call.open, call.open + 1)
        following = self.source(parenthesis)[parenthesis.end]
        before, after = " " * (following == " "), " " * (not following.isspace())
        self.draft.edit_at(parenthesis, f"({before}{self.mask},{after}")

    def helper(self, call: Node) -> None:
        callees = self.draft.meaning.callees(call) if isinstance(call, Call) else None
        if not isinstance(call, Call) or not callees:
            way = self.draft.function.text(call)[:60]
            raise Obstacle(
                f"only some lanes may reach it through `{way}`, which cannot take another parameter",
                "call a named function there, or have the whole warp make the call",
            )
        callee, mask = callees[0], self.mask
        if (callee.closure.node if callee.closure else callee.function) not in self.demand.takers:
            return  # another use of its macro calls a helper that needs the mask
        has_parameter = not callee.closure and self.planner.mask_parameter(callee.function)
        mask = mask if callee.closure else self.as_taken(call, callee.function)
        lists = {tuple(each.text for each in default_arguments(self.planner, self.draft, call, one)) for one in callees}
        if len(lists) > 1:
            raise Obstacle(
                f"the functions that `{call.name}` may mean have different default arguments",
                "pass those arguments explicitly",
            )
        if has_parameter and len(call.arguments) == len(callee.function.parameters):
            self.put(call.arguments[-1].start, call.arguments[-1].end, mask)
        else:
            self.append(call, [*lists.pop()[: -1 if has_parameter else None], mask])

    def as_taken(self, call: Call, helper: Function) -> str:
        has_parameter = bool(self.planner.mask_parameter(helper))
        if not (helper.parameters[-1].type.base == MASK_BOX if has_parameter else helper.name in self.demand.boxed):
            return self.mask
        if needs_braces(self.planner, helper, call, len(helper.parameters) - has_parameter):
            return f"{{{self.mask}}}"
        return f"make_{MASK_BOX}({self.mask})"  # a temporary, which an overload's `T&` cannot take

    def primitive(self, call: Call, row: Primitive) -> None:
        mask = self.mask
        if row.result is Result.ACTIVE_LANES:
            is_mask = _mask_argument(self.draft, call.parent) is call
            self.put(call.start, call.end, mask if is_mask else f"__ballot_sync({mask}, true)")
        elif row.successor:
            self.rename(call, row.successor)
        elif call.arguments:
            self.replace_mask(call, call.arguments[0], row)
        elif mask != FULL:
            self.append(call, [mask])

    def replace_mask(self, call: Call, old: Expr, row: Primitive) -> None:
        mask, effects = self.mask, self.draft.meaning.effects(old)
        start, end = _place_of_mask(self.draft, call, old)
        if call in self.narrowed or self.may_name_subgroup(call, old, row):
            if mask == FULL:
                return
            span = self.spelled(start, end)
            text = self.source(span)[span.start : span.end]
            is_bare = isinstance(old, (Binary, Conditional)) and start == old.start
            given = f"({text})" if is_bare or self.draft.meaning.unsettled.may_regroup(old) else text
            mask = f"{given} & ({mask})" if " " in mask else f"{given} & {mask}"
        elif effects.writes - {Elsewhere.TEMPORARY} or effects.unknown_call:
            raise Obstacle(
                "working out the mask may have effects, which a new mask would lose",
                "work it out in a statement of its own",
            )
        is_default = row.orders and mask == FULL and not self.expansion.trail(call.open)
        self.put(start, end, "" if is_default else mask)

    def may_name_subgroup(self, call: Call, old: Expr, row: Primitive) -> bool:
        """A vote gives another answer under a wider mask, so that goes only if it is at fault in every context."""
        if row.is_shuffle or row.orders:
            return False
        contexts = (each for each in self.planner.analysis.warp_calls if each[1].node is call)
        return bool(self.draft.meaning.unsettled.macros_in(old)) or any(may_be_subgroup(*each) for each in contexts)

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
                    f"the macro `{spelling.macro.name}` would have to change, and it is outside the given paths",
                    "name that file too",
                )
            return spelling.span
        if function.declaration.generated:
            raise Obstacle("a macro generates the whole function", "write the function out")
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
        legacy = [each for each in instructions(node.template) if each.primitive and each.primitive.successor]
        if not legacy:
            raise Obstacle("the mask is an operand of a PTX instruction", "pass it a ballot of the lanes that reach it")
        for each in legacy:
            if each.end is None:
                raise Obstacle(
                    "the PTX instruction has no end in this statement", "keep each instruction in one `asm` statement"
                )
            additions[offsets[each.family_end - 1]] += ".sync"
            additions[offsets[each.end - 1]] += f", {operand}"
        for offset, text in additions.items():
            self.put_after(offset, text)
        if not is_constant:
            if re.search(r"%\[", node.template) or not node.colons:
                raise Obstacle(
                    "the PTX statement has no numbered operands to add the mask to", "number its operands, as in `%0`"
                )
            inputs_end = node.colons[2] if node.colons[2:] else node.end - 1
            separator = ", " if node.inputs else " " if node.colons[1:] else " : "
            self.put_after(len(self.expansion.text[:inputs_end].rstrip()) - 1, f'{separator}"r"({self.mask})')
