"""Where a value can be kept, and the terms that point there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

from resync.analysis.symbolic.terms import Term, Terms
from resync.model.nodes import Variable

Space = Literal["shared", "global", "local", "unknown"]
Key = tuple[object, int]  # a variable, or another holder of a value, and the depth of its call
PUNNED = "as "  # starts the name of the step into an object that is read as an array of something else


class Local(NamedTuple):
    """A variable, or a field of one."""

    key: Key
    fields: tuple[str, ...] = ()
    blur: Term | None = None  # if it is just some part of that, what picks the part


@dataclass(eq=False, repr=False)
class Region:
    """A piece of memory. An unknown one may be shared: it reached a function that has no caller in view."""

    name: str
    space: Space
    base: Term | None = None  # an address that is itself a value
    variable: Variable | None = None
    holder: Local | None = None  # where a local array's contents are kept, so that a copy of its object has them too
    slots: int = 0  # the elements of a local array that are told apart
    unit: int | None = None  # the bytes in each of those
    may_be: tuple[Region, ...] = ()  # the shared arrays among which its base was picked
    is_lent: bool = False  # to code that was not followed


class Pointer(NamedTuple):
    region: Region
    path: tuple[Term | str, ...]  # offsets and field names in turn, starting and ending with an offset
    volatile: bool = False
    unit: int | None = None  # the bytes that the last offset counts in
    bound: int | None = None  # the extent of the array that this points to the start of
    outer_unit: int | None = None  # inside an element, the bytes that the first offset counts in

    @property
    def offset(self) -> Term:
        return cast("Term", self.path[-1])

    @property
    def offsets(self) -> list[Term]:
        return cast("list[Term]", list(self.path[::2]))

    def at(self, offset: Term) -> Pointer:
        return Pointer(self.region, (*self.path[:-1], offset), self.volatile, self.unit, None, self.outer_unit)

    def into(self, name: str) -> Pointer:
        return Pointer(
            self.region,
            (*self.path, name, self.offset.home.zero),
            self.volatile,
            outer_unit=self.outer_unit if self.path[1:] else self.unit,
        )


Place = Local | Pointer


class Address(Term):
    __slots__ = ()

    @property
    def place(self) -> Place:
        return cast("Place", self.about)


class Load(Term):
    """What a cell held. Its first operand is the cell's address."""

    __slots__ = ()

    @property
    def cell(self) -> Pointer:
        return cast("Pointer", self.operands[0].about)


def address_of(home: Terms, place: Place) -> Address:
    if isinstance(place, Local):
        return home.make(Address, (), place, [place.blur] if place.blur else ())
    found: Address | None = home.interned.get((Address, (), place))
    base = place.region.base
    return found or home.make(Address, (), place, [*place.offsets, base] if base else place.offsets)


def pointer_in(term: Term) -> Pointer | None:
    """The memory that it points into, if it is no mere variable's address."""
    return term.about if isinstance(term, Address) and isinstance(term.about, Pointer) else None
