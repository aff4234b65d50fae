"""Objects, and how two values merge part by part."""

from __future__ import annotations

from collections.abc import Callable

from resync.analysis.symbolic.algebra import select
from resync.analysis.symbolic.places import Address, address_of, pointer_in
from resync.analysis.symbolic.terms import BLOCK, Doubted, Lost, Parameter, Term, Undefined

Path = tuple[object, ...]  # to a part of a value: the names of fields, and the positions of a pointer's offsets


class Record(Term):
    """An object: these fields, and for the others whatever its one operand has."""

    __slots__ = ()

    @property
    def fields(self) -> dict[str, Term]:
        return dict(self.about)


class Field(Term):
    """Of an object that is only a symbol."""

    __slots__ = ()


def record(base: Term, fields: dict[str, Term]) -> Term:
    return base.home.make(Record, (base,), tuple(sorted(fields.items())), [base, *fields.values()])


def field_of(holder: Term, name: str) -> Term:
    if isinstance(holder, Record):
        return next((value for label, value in holder.about if label == name), None) or field_of(
            holder.operands[0], name
        )
    return holder if isinstance(holder, Undefined) or holder.value == 0 else holder.home.make(Field, (holder,), name)


def at_path(holder: Term, path: tuple[str, ...]) -> Term:
    for name in path:
        holder = field_of(holder, name)
    return holder


def _opened(term: Term) -> tuple[Term, dict[str, Term]]:
    return (term.operands[0], term.fields) if isinstance(term, Record) else (term, {})


def with_field(holder: Term, path: tuple[str, ...], value: Term) -> Term:
    if not path:
        return value
    base, fields = _opened(holder)
    return record(base, fields | {path[0]: with_field(field_of(holder, path[0]), path[1:], value)})


def combine(a: Term, b: Term, scalars: Callable[[Term, Term, Path], Term], at: Path = ()) -> Term:
    """Merge two values part by part."""
    if isinstance(a, Record) or isinstance(b, Record):
        (base, fields), (other, more) = _opened(a), _opened(b)
        merged = {name: combine(field_of(a, name), field_of(b, name), scalars, (*at, name)) for name in fields | more}
        return record(base if base is other else scalars(base, other, at), merged)
    p, q = (pointer_in(a), pointer_in(b)) if isinstance(a, Address) else (None, None)
    if p and q and p.region is q.region and p.path[1::2] == q.path[1::2] and p.unit == q.unit:
        steps = enumerate(zip(p.path, q.path, strict=True))
        path = tuple(
            scalars(x, y, (*at, i)) if isinstance(x, Term) and isinstance(y, Term) else x for i, (x, y) in steps
        )
        return address_of(a.home, p._replace(path=path, bound=None))
    return scalars(a, b, at)


def doubted(value: Term) -> Term:
    return Doubted(value.home, 1, value.likely)


def choose(test: Term, a: Term, b: Term) -> Term:
    def scalars(x: Term, y: Term, _: Path) -> Term:
        # Most likely whoever reads it took the path that set it. Threads that a repair has kept alive did not.
        if (isinstance(x, Undefined) or isinstance(y, Undefined)) and (test.proven == BLOCK or not test.home.is_strict):
            return y if isinstance(x, Undefined) else x
        return select(test, x, y)

    if type(a) is Lost or type(b) is Lost:
        return a.home.scattered if a.home.scattered in (a, b) else a.home.lost
    return a if a is b else combine(a, b, scalars)


def is_given(value: Term) -> bool:
    """It is an argument of the entry, or a field of one."""
    while isinstance(value, Field):
        value = value.operands[0]
    return isinstance(value, Parameter)
