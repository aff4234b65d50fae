"""Lifts the votes and helper calls that hold barriers out of a guarded statement."""

from __future__ import annotations

from resync.analysis.events import Barrier
from resync.analysis.terms import BLOCK
from resync.model.functions import Function
from resync.model.names import is_scalar
from resync.model.nodes import (
    Binary,
    Call,
    Conditional,
    Declare,
    Evaluate,
    Expr,
    Member,
    Name,
    Node,
    Statement,
    Type,
    Variable,
)
from resync.rewrite.collectives import BarrierItem, CallItem
from resync.rewrite.conditions import Guard, Test, joined, one_line, operand, test_of, wishes
from resync.rewrite.draft import Obstacle
from resync.rewrite.jumps import extend_block
from resync.rewrite.layout import Item
from resync.rewrite.lifting import Lifter
from resync.rewrite.plan import Planner
from resync.rewrite.signatures import add_parameter, skipped_defaults

_VOTE_RESULTS = {"__syncthreads_count": "count", "__syncthreads_and": "all_agree", "__syncthreads_or": "any_set"}


class BarrierCalls:
    def __init__(
        self, planner: Planner, function: Function, barriers: dict[Node, list[Barrier]], gates: dict[Function, None]
    ) -> None:
        self.planner, self.analysis, self.function = planner, planner.analysis, function
        self.draft = planner.draft(function)
        self.style = self.draft.style
        self.names = planner.survey.names(function.declaration.unit)
        self.lifter = Lifter(self.draft, planner.project, self.names)
        self.barriers = barriers
        self.gates = gates  # the helpers that idle threads now enter

    def capture(self, condition: Expr, guard: Guard, items: list[Item]) -> Test:
        """Evaluate a condition once, in the threads of a guard. The result is false in the others."""
        name = self.draft.fresh(*wishes(condition))
        items.append(
            Item(f"const bool {name} = {joined((*guard, test_of(self.draft, self.names, condition)))};".split("\n"))
        )
        return Test.flag(name)

    def must_hoist(self, root: Node | None, guard: Guard) -> bool:
        sites = [node for node in root.walk() if node in self.barriers] if root else []
        return bool(sites) and (
            bool(guard) or any(self.analysis.likely(test) < BLOCK for site in sites for test in _tests_above(site))
        )

    def hoist(self, node: Node, guard: Guard, items: list[Item]) -> bool:
        """Move each call that holds a barrier into `items`, in order. Says whether that leaves nothing of the statement."""
        if not any(each in self.barriers for each in node.walk()):
            return False
        condition = (
            node.condition
            if isinstance(node, Conditional)
            else node.left if isinstance(node, Binary) and node.operator in ("&&", "||") else None
        )
        if condition:
            self.hoist(condition, guard, items)
            arms = [arm for arm in node.children()[1:] if any(each in self.barriers for each in arm.walk())]
            if len(arms) > 1:
                raise Obstacle("both arms of a `?:` hold barriers")
            for arm in arms:
                test = self.capture(condition, guard, items)
                self.draft.replace(condition, test)
                is_true_arm = getattr(node, "operator", "") == "&&" or arm is getattr(node, "then", None)
                self.hoist(arm, (test,) if is_true_arm else (*guard, test.opposite), items)
            return False
        if (isinstance(node, Binary) and node.operator == ",") or (
            isinstance(node, Declare)
            and any(each in self.barriers for later in node.variables[1:] for each in later.walk())
        ):
            raise Obstacle("the barrier is in the middle of a list of expressions")
        done = [self.hoist(child, guard, items) for child in node.children()]
        return self.site(node, guard, items) if node in self.barriers else any(done)

    def site(self, node: Node, guard: Guard, items: list[Item]) -> bool:
        draft, barrier = self.draft, self.barriers[node][0]
        parent = node.parent
        is_whole = isinstance(parent, Evaluate)
        for each in self.barriers[node]:
            if each.kind in ("library", "recursive"):
                raise Obstacle(
                    "threads recurse to different depths"
                    if each.kind == "recursive"
                    else "the barrier is inside library code, which idle threads cannot enter"
                )
        if barrier.node is node and barrier.kind != "vote":
            if not is_whole or not parent:
                raise Obstacle("the barrier is part of a larger expression")
            items.append(
                BarrierItem(
                    draft.lines(parent), role="collective", statement=parent if isinstance(parent, Statement) else None
                )
            )
            return True
        if not isinstance(node, Call):
            raise Obstacle("the barrier is inside a constructor or an operator")
        callee_text = draft.text_of(draft.range(node)[0], draft.range_of(node.open, node.open + 1)[0])
        arguments = [one_line(draft.text(argument)) for argument in node.arguments]
        item = CallItem([], role="collective", callee=callee_text, takers=[(guard, arguments)])
        returns, wish = (
            ("int", _VOTE_RESULTS.get(node.name, "vote"))
            if barrier.node is node
            else (self.helper(node, item), "outcome")
        )
        if barrier.node is node:
            item.takers = [
                (
                    guard,
                    [
                        (
                            operand(draft, node.arguments[0])
                            if isinstance(node.arguments[0], Conditional)
                            or (
                                getattr(node.arguments[0], "operator", "") in ("||", "")
                                and not isinstance(node.arguments[0], (Name, Call, Member))
                            )
                            else arguments[0]
                        )
                    ],
                )
            ]
            item.finish = lambda takers, given: f"{callee_text}({_vote(node.name, takers, given[0])})"
        items.append(item)
        if (
            isinstance(parent, Variable)
            and isinstance(parent.parent, Declare)
            and len(parent.parent.variables) == 1
            and parent.type.is_value
            and not parent.type.reference
        ):
            start = draft.range(parent.parent)[0]
            item.results = [draft.text_of(start, draft.range_of(parent.declarator_end - 1, parent.declarator_end)[1])]
            return True
        if not is_whole:
            if Type.read(returns).reference or returns == "void":
                raise Obstacle(f"what `{node.name}` returns cannot be kept in a variable")
            name = draft.fresh(wish)
            item.results = [
                f"const {returns if is_scalar(Type.read(returns)) and '*' not in returns and 'const' not in returns and all(w.islower() for w in returns.split()) else 'auto'} {name}"
            ]
            draft.replace(node, name)
        return is_whole

    def helper(self, call: Call, item: CallItem) -> str:
        """Set up the call of a helper that idle threads enter too. Gives its return type."""
        callees = list(self.analysis.calls.get(call, ()))
        if len(callees) != 1:
            raise Obstacle(
                "the barrier is inside a lambda" if not callees else f"it is not clear which `{call.name}` is called"
            )
        callee, lifter, history = callees[0], self.lifter, self.planner.history
        if isinstance(call.callee, Member) and not (
            lifter.is_safe(call.callee.base) if call.callee.arrow else lifter.has_safe_address(call.callee.base)
        ):
            raise Obstacle(f"idle threads cannot reach the object that `{call.name}` is called on")
        is_gated = self.planner.project.identity(callee.declaration) in history.gated
        defaults = skipped_defaults(self.planner, self.draft, call, callee)
        item.takers[0][1].extend(defaults)
        idle_values: list[str | None] = []
        for argument, parameter in zip(call.arguments, callee.parameters, strict=False):
            type_ = self.names.canonical(parameter.type, callee)
            if (
                lifter.is_safe(argument)
                or (type_.reference and lifter.has_safe_address(argument))
                or (isinstance(argument, Name) and not is_scalar(type_) and type_.is_value)
            ):
                idle_values.append(None)
            elif type_.reference and not type_.const:
                raise Obstacle(f"idle threads cannot evaluate the argument `{self.function.text(argument)}`")
            else:
                given = self.names.type_of(argument, self.function) or type_
                is_class = (
                    given.is_value
                    and not is_scalar(given)
                    and (self.names.classes(given.name) or given.name[-1:].isdigit())
                )
                idle_values.append(f"{given.base}()" if is_class else "0")

        def finish(takers: Guard | str, arguments: list[str]) -> str:
            if not takers:
                return f"{item.callee}({', '.join(arguments[: len(arguments) - len(defaults)])})"
            test = takers if isinstance(takers, str) else joined(takers)
            is_merged = len(item.takers) > 1
            wrapped = [
                (
                    f"{f'({test})' if '||' in test else test} ? {a} : {idle or 0}"
                    if idle or (is_merged and " ? " in a)
                    else a
                )
                for a, idle in zip(arguments, [*idle_values, *[None] * len(defaults)], strict=True)
            ]
            if is_gated:
                wrapped[-1] = test if arguments[-1] == "true" else f"({test}) && ({arguments[-1]})"
            else:
                self.gates[callee] = None
            return f"{item.callee}({', '.join(wrapped if is_gated else [*wrapped, test])})"

        item.finish = finish
        return callee.head.returns


def gate(planner: Planner, helper: Function) -> None:
    """Let idle threads enter a helper, and leave at once. The next round repairs that early return like any other."""
    draft = planner.draft(helper)
    name = draft.fresh("active", "is_active")
    returns = planner.survey.names(helper.declaration.unit).canonical(Type.read(helper.head.returns), helper)
    if returns.reference or "auto" in returns.words:
        raise Obstacle(f"`{helper.name}` has nothing to return to idle threads")
    add_parameter(planner, helper, f"bool {name}", "true")
    value = "" if "void" in returns.words and not returns.pointers else " 0" if is_scalar(returns) else " {}"
    extend_block(draft, helper.body, [f"{draft.style.if_('!' + name)} return{value};"], [])
    planner.history.gated[planner.project.identity(helper.declaration)] = name


def _vote(name: str, takers: Guard | str, predicate: str) -> str:
    """Idle threads do not count."""
    if not takers:
        return predicate
    test = f"({takers})" if isinstance(takers, str) else " && ".join(takers)
    predicate = f"({predicate})" if " ? " in predicate and not predicate.startswith("(") else predicate
    if name != "__syncthreads_and":
        return f"{test} && {predicate}"
    return f"{takers[0].opposite if len(takers) == 1 and isinstance(takers[0], Test) else f'!({test})'} || {predicate}"


def _tests_above(site: Node) -> list[Expr]:
    """The conditions within its own statement that decide whether a node runs."""
    tests, child = [], site
    for node in site.ancestors():
        if isinstance(node, Statement):
            break
        first = node.children()[0]
        if (
            child is not first
            and isinstance(first, Expr)
            and (isinstance(node, Conditional) or getattr(node, "operator", "") in ("&&", "||"))
        ):
            tests.append(first)
        child = node
    return tests
