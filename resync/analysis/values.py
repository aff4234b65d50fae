"""Values that are no integers: pointers, records and the rest, and how two of them merge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

from resync.analysis.algebra import Algebra
from resync.analysis.terms import Term
from resync.model.nodes import Variable

Space = Literal["shared", "global", "local", "unknown"]
Key = tuple[object, int]  # a variable, or another holder of a value, and the depth of its call


@dataclass(eq=False, repr=False)
class Region:
    """A piece of memory. An unknown one may be shared: it reached a function that has no caller in view."""

    name: str
    space: Space
    base: Term | None = None  # an address that is itself a value
    variable: Variable | None = None
    escaped: bool = False
    may_be_own: bool = False  # each thread may have one of its own at the same address
    holder: Local | None = None  # the field of a local object that it is
    slots: int = 0  # the elements of a local array that are told apart
    unit: int | None = None  # the bytes in each of those

    @property
    def cells(self) -> Local:
        """Where a local array's contents are kept. A member's are in its object, so that a copy takes them along."""
        return self.holder or Local((self, 0))


class Pointer(NamedTuple):
    region: Region
    path: tuple[Term | str, ...]  # offsets and field names in turn, starting and ending with an offset
    shape: tuple[Term, ...] = ()  # the extents of the array pointed to
    volatile: bool = False
    unit: int | None = None  # the bytes that the last offset counts in
    bound: Term | None = None  # the extent of the array that this points to the start of

    @property
    def offset(self) -> Term:
        last = self.path[-1]
        assert isinstance(last, Term)
        return last

    @property
    def offsets(self) -> list[Term]:
        return cast("list[Term]", list(self.path[::2]))

    def at(self, offset: Term) -> Pointer:
        return Pointer(self.region, (*self.path[:-1], offset), self.shape, self.volatile, self.unit)


class Local(NamedTuple):
    """A variable, or a field of one."""

    key: Key
    fields: tuple[str, ...] = ()


Place = Local | Pointer


class Values(Algebra):
    def address(self, place: Place) -> Term:
        if isinstance(place, Local):
            return self.make("address", (place,), ())
        if earlier := self.interned.get(("pointer", (place,))):
            return earlier
        base = place.region.base
        return self.add_term("pointer", (place,), [*place.offsets, base] if base else place.offsets)

    def reference(self, place: Place | Term) -> Term:
        return place if isinstance(place, Term) else self.make("reference", (place,), ())

    def record(self, base: Term, fields: dict[str, Term]) -> Term:
        """A struct: these fields, and for the others whatever `base` has."""
        return self.make("record", (base, tuple(sorted(fields.items()))), [base, *fields.values()])

    def field(self, holder: Term, name: str) -> Term:
        if holder.op == "record":
            fields: dict[str, Term] = dict(holder.args[1])
            return fields.get(name) or self.field(holder.args[0], name)
        if holder.op == "undefined":
            return holder
        return self.make("field", (holder, name), (holder,))

    def with_field(self, holder: Term, path: tuple[str, ...], value: Term) -> Term:
        if not path:
            return value
        base, fields = holder.args if holder.op == "record" else (holder, ())
        return self.record(
            base, {**dict(fields), path[0]: self.with_field(self.field(holder, path[0]), path[1:], value)}
        )

    def combine(
        self, a: Term, b: Term, scalars: Callable[[Term, Term, tuple[object, ...]], Term], at: tuple[object, ...] = ()
    ) -> Term:
        """Merge two values part by part."""
        if "record" in (a.op, b.op):
            (base, fields), (other, more) = (t.args if t.op == "record" else (t, ()) for t in (a, b))
            names = {name for name, _ in (*fields, *more)}
            merged = {
                name: self.combine(self.field(a, name), self.field(b, name), scalars, (*at, name)) for name in names
            }
            return self.record(base if base is other else scalars(base, other, at), merged)
        if a.op == b.op == "pointer":
            p, q = a.args[0], b.args[0]
            if p.region is q.region and p.path[1::2] == q.path[1::2] and (p.shape, p.unit) == (q.shape, q.unit):
                steps = enumerate(zip(p.path, q.path, strict=True))
                path = tuple(x if isinstance(x, str) else scalars(x, y, (*at, index)) for index, (x, y) in steps)
                return self.address(Pointer(p.region, path, p.shape, p.volatile, p.unit))
        return scalars(a, b, at)

    def doubted(self, value: Term) -> Term:
        """It may have been changed, but nothing says so. That voids what was proven of it, and is no evidence."""
        if value.op == "record":
            base, fields = value.args
            return self.record(self.doubted(base), {name: self.doubted(field) for name, field in fields})
        if value.op == "pointer":
            return self.combine(value, value, lambda offset, _, __: self.doubted(offset))
        return Term(next(self.serials), "doubted", (value.origin,), 1, value.likely)

    def differ(self, a: Term, b: Term) -> bool:
        """In some part, by more than doubt."""
        differences = []

        def compare(x: Term, y: Term, _: object) -> Term:
            differences.append(x.origin is not y.origin)
            return x

        self.combine(a, b, compare)
        return any(differences)

    def choose(self, test: Term, a: Term, b: Term) -> Term:
        if a is b:
            return a

        def scalars(x: Term, y: Term, _: object) -> Term:
            if "undefined" in (x.op, y.op):  # whoever reads it took the path that set it
                return y if x.op == "undefined" else x
            if x is not y and x.origin is y.origin:  # nothing says that either path changed it
                return self.doubted(x)
            return self.select(test, x, y)

        return self.combine(a, b, scalars)
