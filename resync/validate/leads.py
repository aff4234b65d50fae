"""What a kernel's code suggests for its launch. Most only say where a search starts, so a wrong one costs time."""

from __future__ import annotations

import re
from collections.abc import Sequence

from resync.model.functions import lower_function
from resync.model.nodes import Assign, Binary, Constant, If, Index, Loop, Name, Node, Variable, variables_named
from resync.syntax.lexing import words_in
from resync.syntax.limits import Unreadable
from resync.syntax.vocabulary import USES_ROWS
from resync.validate.cpu.binary import Binary as Built
from resync.validate.extract.edits import Pair
from resync.validate.extract.listing import Item
from resync.validate.launch.choices import Leads
from resync.validate.launch.search import ROWS, TILES
from resync.validate.launch.spec import MAX_BLOCK, Extent, Launch

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
MOST_NUMBERS = 4
DOUBLE, COARSER = re.compile(r"double\d?"), re.compile(r"(?i)float|half|^tex|^\d+f$")


def leads_in(pair: Pair) -> Leads:
    original, root = pair.original, pair.original.root
    assert root
    variables = {
        name: "__constant__" in item.words
        for name, item in original.variables.items()
        if item and name in pair.rewrite.variables
    }
    changed = [node for change in pair.changes if change.old and change.old_sites for node in _nodes(change.old)]
    leads = Leads(variables, _compared_numbers(changed))
    return leads if root.is_kernel else _with_roles(leads, _nodes(root), "threadIdx" in root.words)


def _nodes(function: Item) -> Sequence[Node]:
    try:
        return lower_function(function.declaration, signature_only=False, earlier=None).body.walk()
    except Unreadable:
        return ()


def _compared_numbers(nodes: Sequence[Node]) -> list[int]:
    """A guard around an edit is taken by some threads and not by others when the data is near its constant."""
    tests = (node for node in nodes if isinstance(node, Binary) and node.operator in COMPARISONS)
    numbers = (side.value for test in tests for side in (test.left, test.right) if isinstance(side, Constant))
    return [number for number in dict.fromkeys(numbers) if number and 9 < number < 1 << 30][:MOST_NUMBERS]


def _with_roles(leads: Leads, nodes: Sequence[Node], knows_thread: bool) -> Leads:
    """A helper that does not read `threadIdx` is most likely told it by the first parameter that it indexes with."""
    changed = {node.target.variable for node in nodes if isinstance(node, Assign) and isinstance(node.target, Name)}

    def parameters(parts: Sequence[Node | None]) -> list[Variable]:
        named = {each for part in parts if part for each in variables_named(part)} - changed
        return sorted((each for each in named if each.storage == "parameter"), key=lambda each: each.start)

    bounds = parameters([node.condition for node in nodes if isinstance(node, Loop)])
    indexes = parameters(
        [node.index if isinstance(node, Index) else node.condition for node in nodes if isinstance(node, Index | If)]
    )
    ranks = [] if knows_thread else [each for each in indexes if each not in bounds][:1]
    return leads._replace(bounds={each.name for each in bounds}, ranks={each.name for each in ranks})


def computes_in_doubles(original: Built, linked: Sequence[Item]) -> bool:
    """And in nothing coarser, whose rounding a right rewrite might change."""
    declared = (item for item in original.extract.ranges if not item.is_function)
    words = words_in(original.extract.address).union(*(item.words for item in (*linked, *declared)))
    return any(map(DOUBLE.fullmatch, words)) and not any(map(COARSER.search, words))


def blocks_to_try(launch: Launch, original: Built, linked: Sequence[Item]) -> tuple[list[Extent], Sequence[Extent]]:
    """Those that the code suggests, and the usual ones. A template's number of whole warps is often its block, and so
    is the length of a shared array. Rows come only with code that tells them apart."""
    root = original.extract.root
    assert root
    numbers = [int(number) for text in launch.template_arguments or () for number in re.findall(r"\b\d+\b", text)]
    lengths = [size // 4 for _, size, _ in original.shared_variables if root.is_kernel]
    widths = [number for number in dict.fromkeys([*numbers, *lengths]) if 64 <= number <= MAX_BLOCK and not number % 32]
    likely = [(width, 1, 1) for width in widths[:3]]
    if not any(USES_ROWS.search(item.declaration.code) for item in linked):
        return likely, ROWS
    # A helper that flattens the thread's index says nothing of a kernel that reads only `threadIdx.x`.
    is_flat = not USES_ROWS.search(root.declaration.code) and ("threadIdx" in root.words or bool(likely))
    return (likely, [*ROWS, *TILES]) if is_flat else ([], [*TILES, *likely])
