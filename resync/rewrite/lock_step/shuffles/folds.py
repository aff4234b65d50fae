"""Finds the run of statements around a store that has the form of a fold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from resync.analysis.events import Access, Barrier, Entered, Event, Gap, WarpCall
from resync.analysis.interpret.exact import Assigned, Named, Repeats, Unseen, may_be_anywhere
from resync.analysis.program import Analysis
from resync.analysis.symbolic.places import Pointer
from resync.analysis.symbolic.terms import BLOCK
from resync.model.functions import Function
from resync.model.nodes import (
    Assign,
    Binary,
    Block,
    Expr,
    If,
    Jump,
    Label,
    Lambda,
    Loop,
    Name,
    Node,
    Statement,
    Switch,
    Unary,
    Variable,
    runs_once,
    variables_named,
)
from resync.rewrite.lock_step.shuffles.passes import Pass, Recording, cells, is_known, is_same, layout
from resync.semantics import operations as op
from resync.semantics.meaning import Meaning
from resync.semantics.types import Array, is_integer


class NoFold(Exception):
    """Something is not proved, so the code keeps its shared memory."""


class Role(Enum):
    STEP = auto()  # touches the fold's cells, and no other memory
    ASIDE = auto()  # does not touch them
    BORDER = auto()  # no fold can hold it


class Instance(NamedTuple):
    """One execution of a block or a fold, with the lanes' own cells there."""

    whole: Pass
    own: Pointer


@dataclass(eq=False, repr=False)
class Fold:
    function: Function
    meaning: Meaning
    statements: list[Statement]
    steps: list[Statement]  # the pieces of those that take part, which each lane runs in one go
    own: Expr  # one of the `own_nodes`
    own_nodes: set[Node]
    neighbours: dict[Node, Statement]  # each with its step
    written: set[Variable]  # by the steps
    instances: list[Instance]


def find_fold(analysis: Analysis, function: Function, recordings: list[Recording], seed: Statement) -> Fold:
    block = seed.parent
    if not (type(block) is Block or isinstance(block, If)) or not recordings:
        raise NoFold
    finder, siblings = _Finder(analysis, function, recordings, seed), (
        block.statements if isinstance(block, Block) else [seed]
    )
    at = siblings.index(seed)
    before, after = (list(takewhile(finder.fits, side)) for side in (siblings[at::-1], siblings[at:]))
    run = [*before[:0:-1], *after]
    loading = [index for index, each in enumerate(run) if any(finder.names_in(each, is_own=False))]
    storing = [index for index, each in enumerate(run) if finder.stores_in(each)]
    if not loading or not storing or loading[0] > storing[-1]:
        raise NoFold
    return finder.fold(run[loading[0] : storing[-1] + 1])


class _Finder:
    def __init__(self, analysis: Analysis, function: Function, recordings: list[Recording], seed: Statement) -> None:
        self.analysis, self.function, self.meaning = analysis, function, analysis.meaning(function)
        self.recordings = recordings
        text = squeezed(function, _stored_cell(seed, [p for each in recordings for p in each.passes.get(seed, ())]))
        self.blocks: list[Instance] = []
        for whole in (p for each in recordings for p in each.passes.get(seed.parent or seed, ())):
            alike = [e for e in whole.find(Named) if e.frame is whole.frame and squeezed(function, e.node) == text]
            nearest = next((each for each in alike if each.node.start >= seed.start), alike[-1] if alike else None)
            if not nearest or not is_known(nearest.pointer):
                raise NoFold
            self.blocks.append(Instance(whole, nearest.pointer))
        self.roles: dict[Statement, Role] = {}

    def leaves(self, statement: Statement) -> Iterator[Statement]:
        """Below the blocks, branches and loops that the whole block goes through alike."""
        if isinstance(statement, Block):
            parts = statement.statements
        elif isinstance(statement, (If, Loop)) and self.is_uniform(statement):
            arms = (statement.then, statement.otherwise) if isinstance(statement, If) else (statement.body,)
            parts = [arm for arm in arms if arm]
        else:
            yield statement
            return
        for part in parts:
            yield from self.leaves(part)

    def is_uniform(self, statement: If | Loop) -> bool:
        head = [statement.setup, statement.condition, statement.step if isinstance(statement, Loop) else None]
        effects = [self.meaning.effects(part) for part in head if part]
        is_quiet = not any(each.reads_memory or each.writes_memory or each.primitives for each in effects)
        return is_quiet and statement.condition is not None and self.analysis.proven(statement.condition) == BLOCK

    def passes(self, statement: Statement) -> Iterator[tuple[Pass, Pointer]]:
        return ((each, block.own) for block in self.blocks for each in block.whole.inner(statement))

    def fits(self, statement: Statement) -> bool:
        if any(isinstance(node, (Jump, Label, Lambda, Switch)) for node in statement.walk()):
            return False
        leaves = list(self.leaves(statement))
        roles = [self.role(leaf) for leaf in leaves]
        loops = {each.node for whole, _ in self.passes(statement) for each in whole.find(Repeats)}
        repeats = any(loop.contains(leaf) for leaf in leaves if self.role(leaf) is Role.STEP for loop in loops)
        return Role.BORDER not in roles and not repeats

    def role(self, leaf: Statement) -> Role:
        if leaf not in self.roles:
            found = {_role(each, own) for each, own in self.passes(leaf)}
            effects = self.meaning.effects(leaf)
            if not found:  # a constant rules it out
                found = {Role.BORDER if effects.reads_memory or effects.writes_memory else Role.ASIDE}
            role = found.pop() if len(found) == 1 and not effects.unknown else Role.BORDER
            is_unfit = role is Role.STEP and not (self.takes_any_value(leaf) and self.is_all_seen(leaf))
            self.roles[leaf] = Role.BORDER if is_unfit else role
        return self.roles[leaf]

    def takes_any_value(self, step: Statement) -> bool:
        """Output or a trap would act on what a spoilt lane holds, and a loop on that might never end."""
        callees = self.meaning.reached_from(step)
        if callees is None or self.meaning.effects(step).primitives:
            return False
        return all(runs_once(loop) for each in callees for loop in each.function.body.find(Loop))

    def is_all_seen(self, step: Statement) -> bool:
        """Each cell that it names was seen, and could as well be a variable."""
        seen, meaning = {each.node for whole, _ in self.passes(step) for each in whole.find(Named)}, self.meaning
        for node in step.find(Expr):
            is_cell = any(isinstance(e, op.Pointee) and not isinstance(e.type, Array) for e in meaning.operations(node))
            is_called = getattr(node.parent, "callee", None) is node
            if (is_cell and not is_called and node not in seen) or (isinstance(node, Unary) and node.operator == "&"):
                return False
        is_plain = all(isinstance(node, Expr) and meaning.effects_of_finding(node).is_pure for node in seen)
        return is_plain and not any(each.type.layers for each in step.find(Variable))

    def names_in(self, statement: Statement, is_own: bool) -> Iterator[Node]:
        steps = (leaf for leaf in self.leaves(statement) if self.role(leaf) is Role.STEP)
        for whole, own in (each for step in steps for each in self.passes(step)):
            yield from (each.node for each in whole.find(Named) if is_same(each.pointer, own) == is_own)

    def stores_in(self, statement: Statement) -> bool:
        stores = ((each, own) for whole, own in self.passes(statement) for each in whole.find(Access) if each.stored)
        return any(is_same(each.pointer, own) for each, own in stores)

    def fold(self, run: list[Statement]) -> Fold:
        leaves = [leaf for each in run for leaf in self.leaves(each)]
        steps = [leaf for leaf in leaves if self.role(leaf) is Role.STEP]
        own = {node: None for step in steps for node in self.names_in(step, is_own=True)}
        neighbours = {node: step for step in steps for node in self.names_in(step, is_own=False)}
        if not own.keys().isdisjoint(neighbours):
            raise NoFold
        steps, written = self.with_dependants(leaves, steps)
        instances = [
            Instance(Pass(first.recording, first.first, last.last), block.own)
            for block in self.blocks
            for first, last in zip(block.whole.inner(run[0]), block.whole.inner(run[-1]), strict=True)
        ]
        lasting = (node for node in own if isinstance(node, Expr) and self.outlasts(node, run))
        if not (cell := next(lasting, None)) or self.may_fuse(steps):
            raise NoFold
        return Fold(self.function, self.meaning, run, steps, cell, set(own), neighbours, written, instances)

    def with_dependants(self, leaves: list[Statement], steps: list[Statement]) -> tuple[list[Statement], set[Variable]]:
        """Arithmetic on what a step has left in a local is a step too."""
        found, written = set(steps), set[Variable]()
        pending = list(steps)
        while pending:
            step = pending.pop()
            for whole, _ in self.passes(step):
                written |= _locals_written(whole)
            new = [leaf for leaf in leaves if leaf not in found and not written.isdisjoint(variables_named(leaf))]
            found.update(new)
            pending += new
        for leaf in found.difference(steps):
            effects = self.meaning.effects(leaf)
            if effects.reads_memory or effects.writes_memory or effects.primitives or leaf.find(Loop):
                raise NoFold
        return [leaf for leaf in leaves if leaf in found], written

    def outlasts(self, cell: Expr, run: list[Statement]) -> bool:
        """Its text means the same cell before and after the run."""
        read, meaning = variables_named(cell), self.meaning
        is_own = any(run[0].start <= each.start < run[-1].end or meaning.has_alias(each) for each in read)
        is_fixed = all(read.isdisjoint(meaning.effects(each).writes) for each in run)
        return not is_own and is_fixed and not meaning.effects_of_finding(cell).reads_memory

    def may_fuse(self, steps: list[Statement]) -> bool:
        """With no store between them, the compiler may fuse one step's product into the next one's sum."""
        parts: list[tuple[Meaning, Node]] = [(self.meaning, step) for step in steps]
        callees = {e.callee.function for step in steps for whole, _ in self.passes(step) for e in whole.find(Entered)}
        parts += [(self.analysis.meaning(callee), callee.body) for callee in callees]
        operators = {
            getattr(node, "operator", "")
            for meaning, part in parts
            for node in part.find(Expr)
            if isinstance(node, (Assign, Binary)) and not meaning.is_always(node, is_integer)
        }
        return not operators.isdisjoint("*/") and not operators.isdisjoint("+-")


def squeezed(function: Function, node: Node) -> str:
    return "".join(function.text(node).split())


def _stored_cell(seed: Statement, passes: list[Pass]) -> Node:
    """What names the first shared cell that a statement stores to."""
    for whole in passes:
        named = [each for each in whole.find(Named) if each.frame is whole.frame]
        for store in (each for each in whole.find(Access) if each.stored):
            if cell := next((each.node for each in named if is_same(each.pointer, store.pointer)), None):
                return cell
    raise NoFold


def _locals_written(whole: Pass) -> set[Variable]:
    keys, depth = [each.key for each in whole.find(Assigned)], whole.frame.depth
    if any(home < depth for _, home in keys):  # a caller's, whose uses are not watched
        raise NoFold
    return {holder for holder, home in keys if home == depth and isinstance(holder, Variable)}


def _role(whole: Pass, own: Pointer) -> Role:
    accesses = whole.find(Access)
    near = [each.pointer for each in accesses if each.pointer.region is own.region]
    if not all(_is_understood(each, own) for each in whole.events):
        return Role.BORDER
    threads, mine = whole.recording.threads(whole.start), cells(own)
    owned = {mine[thread] for thread in threads}
    is_storing = any(each.stored and not is_same(each.pointer, own) for each in accesses)
    if not near or (is_storing and all(owned.isdisjoint(cells(each)[t] for t in threads) for each in near)):
        return Role.ASIDE
    return Role.STEP if not is_storing and len(near) == len(accesses) and _is_step(whole, own) else Role.BORDER


def _is_understood(event: Event, own: Pointer) -> bool:
    """It is clear which cells of the array it touches, and it lets no other warp at them."""
    if not isinstance(event, Access):
        return not isinstance(event, (Barrier, Gap, Unseen))
    pointer = event.pointer
    if pointer.region is own.region:
        return layout(pointer) == layout(own) and is_known(pointer)
    return not may_be_anywhere(pointer.region)


def _is_step(whole: Pass, own: Pointer) -> bool:
    """It names each cell that it touches, and loads from its neighbours before it stores."""
    named, has_stored = whole.find(Named), False
    is_plain = not any(isinstance(each, (WarpCall, Repeats)) for each in whole.events)
    if not is_plain or any(each.frame is not whole.frame for each in named):
        return False
    for access in whole.find(Access):
        node = access.node.target if isinstance(access.node, Assign) else access.node
        is_lent = access.frame is not whole.frame and isinstance(node, Name)  # to a reference parameter
        if not any(is_same(e.pointer, access.pointer) and (is_lent or e.node is node) for e in named):
            return False
        if has_stored and not is_same(access.pointer, own):
            return False
        has_stored |= access.stored is not None
    return not any(not runs_once(loop) for loop in whole.start.node.find(Loop))
