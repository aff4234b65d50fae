"""What a compiler would see in a rewritten function, and the parser does not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from resync.analysis.program import Analysis
from resync.model.functions import Function
from resync.model.lowering import Scoped
from resync.model.nodes import (
    Block,
    Declare,
    Evaluate,
    Jump,
    Label,
    Lambda,
    Loop,
    Node,
    Switch,
    Variable,
    is_called,
)
from resync.model.project import Identity, Project
from resync.rewrite.barriers.switches import FALLTHROUGH
from resync.rewrite.moves.shadowing import UNQUALIFIED
from resync.semantics.library import VALUES
from resync.semantics.types import BUILT_IN
from resync.syntax.outline import Declaration
from resync.syntax.primitives import FUNCTIONS
from resync.syntax.vocabulary import PENDING_MASK, THREAD_VECTORS

Callees = dict[str, Counter[Identity]]  # by name, how many places call each function
_UNKNOWN = "a call"


def callees_of(analysis: Analysis, definition: Declaration) -> Callees:
    found: Callees = {}
    for callee, count in analysis.meaning(analysis.project.function(definition)).all_callees().items():
        name = f"`{callee.name}`" if callee else _UNKNOWN
        found.setdefault(name, Counter())[analysis.project.identity(callee or definition)] += count
    return found


def redirected_calls(definition: Declaration, before: Callees, after: Callees) -> Iterator[str]:
    """The names that now mean other functions: a new parameter or a lost `const` can do that."""
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if name == _UNKNOWN:
            is_changed = (new or Counter()).total() > (old or Counter()).total()
        elif old and new:
            is_changed = old.keys() != new.keys() or bool(old - new and new - old)
        else:  # a mask that was replaced took its calls along, and a default that is spelled out brings some
            is_changed = name.strip("`") in definition.all_words if old else name.startswith("`operator")
        if is_changed:
            yield name


def flaws_in(project: Project, function: Function) -> Iterator[str]:
    for call, name in _stranded_names(project, function):
        yield f"`{call}` is not in view, and may be a macro that declares `{name}`; add its header with `-I`"
    for name in _bypassed_initializers(function):
        yield f"a `goto` would pass the initialization of `{name}`; write the `goto` as a branch"
    for name in _names_out_of_scope(function):
        yield f"`{name}` would be named outside its scope; declare it ahead of the guard"
    for mark in FALLTHROUGH.finditer(function.expansion.text):
        if not any(each.start < mark.start() < each.end for each in function.body.find(Switch)):
            yield "a `fallthrough` attribute would stand outside its `switch`"
    yield from (f"`{name}` would be declared twice; rename one of them" for name in _redeclared_names(function))


def _stranded_names(project: Project, function: Function) -> Iterator[tuple[str, str]]:
    """Those that first appear in or after an unknown statement, and are used outside its block."""

    def is_unknown(name: str) -> bool:
        tables = (project.functions_by_name, project.members_by_word, project.classes_by_name)
        is_built_in = name in VALUES or name in BUILT_IN or ("", name) in FUNCTIONS
        is_outside = name in function.outside_names and name.isidentifier()
        return is_outside and not is_built_in and not any(name in table for table in tables)

    unknown = {name: mentions for name, mentions in function.outside_names.items() if is_unknown(name)}
    for word in (each for mentions in unknown.values() for each in mentions):
        statement = (word.parent if word.parent and is_called(word) else word).parent
        if isinstance(statement, Evaluate) and (scope := statement.parent):
            for name, mentions in unknown.items():
                if all(each.start >= word.end for each in mentions) and not all(map(scope.contains, mentions)):
                    yield word.text, name


def _names_out_of_scope(function: Function) -> set[str]:
    """By their words, since types and template arguments are kept as text."""

    def covers(scoped: Scoped, at: int) -> bool:
        return not isinstance(scoped.declared, Variable) or scoped.declared.name_start <= at < scoped.end

    words = UNQUALIFIED.finditer(function.expansion.text, function.body.start)
    mentions = ((word, function.names[word[1]]) for word in words if word[1] in function.names)
    return {word[1] for word, scopes in mentions if not any(covers(each, word.start()) for each in scopes)}


def _bypassed_initializers(function: Function) -> Iterator[str]:
    for jump in function.body.find(Jump):
        label = jump.target
        if isinstance(label, Label) and isinstance(label.parent, Block):
            passed = (each for each in label.parent.statements if jump.start < each.start < label.start)
            yield from (v.name for each in passed if isinstance(each, Declare) for v in each.variables if v.value)


def _redeclared_names(function: Function) -> Iterator[str]:
    scopes = Counter(
        (variable.name, _scope_of(variable))
        for variable in (*function.parameters, *function.body.find(Variable))
        if variable.name
    )
    return (name for (name, _), count in scopes.items() if count > 1)


def _scope_of(variable: Variable) -> Node | None:
    """A parameter, or what the head of a statement declares, is in one scope with the outermost block below it."""
    if not isinstance(variable.parent, Declare):
        return variable.parent
    holder = variable.parent.parent
    is_body = isinstance(holder, Block) and isinstance(holder.parent, (Lambda, Loop, Switch, type(None)))
    return variable if variable.enumeration else holder.parent if holder and is_body else holder


def outside_names(project: Project, function: Function) -> Iterator[str]:
    """A new one is a local whose declaration is in an `#if` arm that this build does not take, or out of scope."""
    for name, mentions in function.outside_names.items() if project.open_arms(function.declaration.span) else ():
        if name not in (*THREAD_VECTORS, PENDING_MASK) and not all(map(is_called, mentions)):
            yield name
