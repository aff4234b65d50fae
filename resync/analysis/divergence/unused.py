"""Proves that what a shuffle reads from lanes that skip it is never used.

    if (lane < 16) {
        for (int d = 8; d > 0; d /= 2) sum += __shfl_down_sync(mask, sum, d);   // lane 15 reads lane 23
        if (lane == 0) *out = sum;                                              // but lane 0 is all that counts
    }

Such a value is *garbage*, and so is whatever a statement makes from it in that thread. An exact run shows where that
goes. It may fill locals and pass through further shuffles. Anything else that it could bear on is a use. The threads
with garbage only grow in number from one round of a loop to the next, so that ends.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from resync.analysis.divergence.shuffles import has_source, source_lane
from resync.analysis.events import Access, Barrier, Entered, Event, Frame, Gap, Trace, WarpCall, reaching
from resync.analysis.interpret.exact import Assigned, Boundary, Repeats, Unseen
from resync.analysis.interpret.interpreter import interpret_exactly
from resync.analysis.partners import splitting_guards
from resync.analysis.program import Analysis
from resync.analysis.symbolic.algebra import conjuncts
from resync.analysis.symbolic.geometry import WARP, members
from resync.analysis.symbolic.lanes import is_prefix
from resync.analysis.symbolic.places import Key
from resync.analysis.symbolic.polynomials import values_of
from resync.analysis.symbolic.terms import Terms
from resync.model.nodes import (
    Asm,
    Block,
    Call,
    Declare,
    If,
    Jump,
    Label,
    Lambda,
    Loop,
    Node,
    Statement,
    Switch,
    Variable,
    statement_of,
    variables_named,
)
from resync.semantics.meaning import Meaning
from resync.syntax.primitives import Memory


class _Used(Exception):
    pass


def is_absent_value_unused(analysis: Analysis, trace: Trace, call: WarpCall) -> bool:
    kernel = trace.root.function
    runs = [each for each in analysis.proof.traces if each.root.function is kernel]
    if not (runs and kernel.head.is_kernel and all(each.terms.geometry.is_trusted for each in runs)):
        return False
    try:
        for each in runs:
            exact = _exact(analysis, each)
            _Garbage(analysis, exact, call.node).run(0, len(exact.events))
    except _Used:
        return False
    return True


def _exact(analysis: Analysis, trace: Trace) -> Trace:
    if _exact not in trace.derived:
        terms = Terms(trace.terms.geometry, is_strict=True)
        trace.derived[_exact] = interpret_exactly(analysis.semantics, trace.entry, terms, None)
    found: Trace = trace.derived[_exact]
    return found


@dataclass(eq=False, repr=False)
class _Open:
    """A statement under way."""

    start: Boundary
    garbage: int  # the threads in which it may compute with some
    astray: int  # those in which some may have decided whether it runs


class _Garbage:
    def __init__(self, analysis: Analysis, trace: Trace, shuffle: Node) -> None:
        self.analysis, self.terms, self.events, self.shuffle = analysis, trace.terms, trace.events, shuffle
        self.locals: dict[Key, int] = defaultdict(int)
        self.frames: dict[Frame, int] = defaultdict(int)  # it may be in anything that the call was given
        self.open: list[_Open] = []

    def run(self, index: int, end: int) -> None:
        while index < end:
            event = self.events[index]
            if isinstance(event, Repeats) and not event.is_end:
                index = self.repeat(index)
            elif isinstance(event, Boundary):
                (self.leave if event.is_end else self.enter)(event)
            elif self.open and not event.is_dead:
                self.meet(event, self.open[-1])
            index += 1

    def repeat(self, first: int) -> int:
        start = self.events[first]
        later = ((k, self.events[k]) for k in range(first + 1, len(self.events)))
        last = next(k for k, e in later if isinstance(e, Repeats) and e.node is start.node and e.frame is start.frame)
        while True:
            before = dict(self.locals)
            self.run(first + 1, last)
            for key, threads in before.items():
                self.locals[key] |= threads
            if all(threads == before.get(key, 0) for key, threads in self.locals.items()):
                return last

    def held(self, start: Boundary) -> int:
        """The threads with garbage in a variable that a statement's own expressions name."""
        node, frame, found = start.node, start.frame, self.frames[start.frame]
        parts = [] if isinstance(node, Block) else [each for each in node.children() if not isinstance(each, Statement)]
        for variable in (variable for part in parts for variable in variables_named(part)):
            found |= self.locals[variable, frame.depth]
        return found if parts else 0

    def enter(self, start: Boundary) -> None:
        outer, node = self.open[-1] if self.open else None, start.node
        astray = outer.astray if outer else 0
        if outer and outer.start.frame is start.frame and isinstance(outer.start.node, (If, Loop, Switch)):
            astray |= outer.garbage
        for variable in node.variables if isinstance(node, Declare) else ():
            self.locals[variable, start.frame.depth] = 0
        self.open.append(_Open(start, (self.held(start) | astray) & self.threads(start), astray))

    def leave(self, end: Boundary) -> None:
        done = self.open.pop()
        node, frame = end.node, end.frame
        if isinstance(node, Loop) and (done.garbage | self.held(done.start)) & self.threads(done.start):
            raise _Used  # it might never end
        if isinstance(node, Jump) and done.astray & self.threads(done.start):
            raise _Used
        if done.garbage and (node.find(Lambda) or _acts_unseen(self.analysis.meaning(frame.function), node)):
            raise _Used
        if isinstance(node, Declare):
            for variable in node.variables:
                self.fill((variable, frame.depth), done.garbage, frame)
        if isinstance(node, Jump) and frame.caller:
            next(each for each in reversed(self.open) if each.start.frame is not frame).garbage |= done.garbage

    def threads(self, event: Event) -> int:
        return reaching(self.terms, event.guards).may

    def meet(self, event: Event, statement: _Open) -> None:
        if isinstance(event, WarpCall) and has_source(event) and not statement.astray & self.threads(event):
            statement.garbage |= self.shuffled(event, statement.garbage)
        elif isinstance(event, Assigned):
            self.fill(event.key, statement.garbage, event.frame)
        elif isinstance(event, Entered):
            self.frames[event.callee] |= statement.garbage
        elif isinstance(event, (Access, Barrier, Gap, Unseen, WarpCall)) and statement.garbage & self.threads(event):
            raise _Used

    def fill(self, key: Key, garbage: int, frame: Frame) -> None:
        if not garbage:
            return
        chain, (holder, depth) = frame.chain(), key
        home = chain[min(depth, frame.depth)]
        is_hidden = isinstance(holder, Variable) and self.analysis.meaning(home.function).is_pointed_at(holder)
        if is_hidden or any(each.body.find(Label) for each in chain):
            raise _Used
        self.locals[key] |= garbage
        for each in chain[depth + 1 :]:
            self.frames[each] |= garbage
        calling = {statement_of(call) for call in frame.calls[depth:]}  # they may read it once the call is over
        for statement in (each for each in self.open if each.start.node in calling):
            statement.garbage |= garbage

    def shuffled(self, call: WarpCall, garbage: int) -> int:
        """The threads that get garbage from it."""
        callers, is_doubted = self.threads(call), call.node is self.shuffle
        width = call.operands[2].value if call.operands[2:] else WARP
        if not (garbage or is_doubted):
            return 0
        if not (call.operands[1].known and width and call.mask and call.mask.proven >= width):
            raise _Used
        tests = [part for guard in splitting_guards(call) for part in conjuncts(guard.term) if not part.known]
        operands, found = values_of(call.operands[1]), 0
        for thread in members(callers):
            source = thread - thread % WARP + source_lane(call, thread % WARP, operands[thread], width)
            is_there = callers >> source & 1 and all(
                source // each.likely == thread // each.likely or (source < thread and is_prefix(each))
                for each in tests
            )
            found |= (garbage >> source & 1 or (is_doubted and not is_there)) << thread
        return found


def _acts_unseen(meaning: Meaning, statement: Node) -> bool:
    """In a way that leaves no event, as output does."""
    rows = (meaning.primitive(call) for call in statement.find(Call) if statement_of(call) is statement)
    is_shown = all(not row or row.memory is Memory.NONE for row in rows) and not statement.find(Asm)
    return not is_shown or bool(meaning.effects(statement).unknown)
