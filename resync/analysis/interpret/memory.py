"""Loads and stores.

In a strict run, a pointer that is not understood may point to any local that `semantics` says is kept. A store through
one, like any unknown code, clobbers them all. A trusting run only stops taking such a local for a constant, which would
make the code that tests it look dead.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import reduce
from operator import or_
from typing import NamedTuple

from resync.analysis.events import Access, Frame
from resync.analysis.interpret.flow import Flow
from resync.analysis.interpret.variables import Variables
from resync.analysis.symbolic.algebra import binary
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import (
    Address,
    Key,
    Load,
    Local,
    Place,
    Pointer,
    Region,
    Space,
    address_of,
    pointer_in,
)
from resync.analysis.symbolic.polynomials import function
from resync.analysis.symbolic.records import Record, at_path, doubted, field_of, is_given, with_field
from resync.analysis.symbolic.terms import BLOCK, Function, RoundCount, Select, Sum, Term, Terms, Undefined, parts
from resync.model.nodes import Loop, Node, Variable, runs_once

MAX_SLOTS = 4  # the elements of a longer local array are merged into one value


class Watch(NamedTuple):
    """A look, in a loop, at a cell that another thread may change meanwhile."""

    loop: Loop
    region: Region | None
    is_exchange: bool  # it also claims the cell, as a lock is taken


class Memory:
    def __init__(
        self, terms: Terms, variables: Variables, flow: Flow, is_strict: bool, is_unrolled: bool, is_kernel: bool
    ) -> None:
        self._terms, self._variables, self._flow = terms, variables, flow
        self._is_strict, self._is_unrolled = is_strict, is_unrolled
        self._unseen_space: Space = "global" if is_kernel else "unknown"
        self._regions: dict[object, Region] = {}
        self.version = 0  # two loads of one cell agree until it changes
        self.kept: set[Key] = set()
        self.is_exposed = False  # some local's address has got out of sight
        self.array_reads: list[tuple[Key, Term]] = []  # of merged arrays, with what each held then
        self.workspaces: Collection[str] = ()  # the global arrays whose accesses an unrolled run records
        self.is_polling = False
        self.watched: list[Watch] = []

    def watch(self, region: Region | None, is_exchange: bool = False) -> None:
        loops = (each.loop for each in reversed(self._flow.rounds) if not runs_once(each.loop))
        if loop := next(loops, None):
            self.watched.append(Watch(loop, region, is_exchange))

    def start_of(
        self, key: object, name: str, space: Space, variable: Variable | None = None, base: Term | None = None
    ) -> Pointer:
        if key not in self._regions:
            self._regions[key] = Region(name, space, base, variable)
        return Pointer(self._regions[key], (self._terms.zero,))

    def local_array(self, holder: Local, slots: int, unit: int | None) -> Pointer:
        if holder not in self._regions:
            variable = holder.key[0] if isinstance(holder.key[0], Variable) and not holder.fields else None
            name = variable.name if variable else holder.fields[-1] if holder.fields else ""
            self._regions[holder] = Region(name, "local", None, variable, holder, 0 if holder.blur else slots, unit)
        return Pointer(self._regions[holder], (self._terms.zero,), unit=unit)

    def pointee(self, address: Term, name: str = "", unit: int | None = None) -> Place:
        if isinstance(address, Address):
            return address.place
        start = self.start_of(address, name, self._unseen_space, base=address)
        if isinstance(address, (Select, Function)) and not self._is_strict:
            picked = filter(None, map(pointer_in, address.operands))
            start.region.may_be = tuple(each.region for each in picked if each.region.space == "shared")
        return start._replace(unit=unit)

    def read(self, place: Local) -> Term:
        value = at_path(self._variables.get(place.key), place.fields)
        if place.blur:
            return function(self._terms, "part", value, place.blur)
        if place.fields and isinstance(value, Undefined):  # it may have been set under another name
            return self._terms.symbol(self._variables.get(place.key).proven, BLOCK)
        return value

    def write(self, place: Local, value: Term) -> None:
        whole = self._variables.get(place.key)
        if place.blur:
            value = self._terms.blend([at_path(whole, place.fields), value, place.blur])
        self._variables.set(place.key, with_field(whole, place.fields, value))

    def load(self, place: Place, node: Node, frame: Frame) -> Term:
        if isinstance(place, Local):
            return self.read(place)
        terms, region = self._terms, place.region
        self._record(place, None, node, frame)
        address = address_of(terms, place)
        if region.holder:
            contents = self.contents(region.holder)
            if isinstance(contents, Record) and (slot := _slot(place)):
                return field_of(contents, slot)
            # A pass that stands for every round may start from the contents that the array had before the loop.
            when = None if self._is_unrolled or region.slots else self._flow.rounds
            loaded = terms.make(Load, (address, contents), when)
            return binary("&", loaded, contents.operands[1]) if _is_table_of_flags(contents) else loaded
        if place.volatile:
            self.watch(region)
        is_polled = place.volatile and region.space != "shared"
        if is_polled and self.is_polling:
            return terms.symbol(1, 1)
        result = terms.make(Load, (address,), self.version)
        # Another warp may change such a flag between the loads of two lanes.
        is_polled |= place.volatile and address.proven == BLOCK and terms.geometry.threads > WARP
        return (
            doubted(result)
            if self._is_strict and (is_polled or (self.is_exposed and _may_be_local(region)))
            else result
        )

    def store(self, place: Place, value: Term, node: Node, frame: Frame) -> None:
        if isinstance(place, Local):
            self.write(place, value)
            if not self._is_unrolled and isinstance(variable := place.key[0], Variable):
                frame.causes.setdefault(variable, []).append((node, value, self._flow.guards()))
            return
        self._record(place, value, node, frame)
        holder = place.region.holder
        if holder and (slot := _slot(place)):
            self.write(holder._replace(fields=(*holder.fields, slot)), value)
        elif holder:
            contents = self._terms.blend(
                [at_path(self._variables.get(holder.key), holder.fields), value, *place.offsets]
            )
            if isinstance(
                place.offset, RoundCount
            ):  # a loop that sweeps the array probably leaves nothing of what it held
                contents.likely = value.likely
            self.write(holder, contents)
        else:
            self._store_outside(place.region, value)

    def _store_outside(self, region: Region, value: Term) -> None:
        self.version += 1
        if _may_be_local(region):
            self.clobber_kept(by=value)
        self.let_escape(value)
        for choice in parts(region.base) if isinstance(region.base, (Select, Sum)) else ():
            if isinstance(choice, Address):  # the pointer was picked from several, any of which may be a local
                self.mix_in(choice.place, [value])

    def contents(self, array: Local) -> Term:
        contents = self.read(array) if array.blur else at_path(self._variables.get(array.key), array.fields)
        self.array_reads.append((array.key, contents))
        return contents

    def behind(self, value: Term) -> Term | None:
        """What the local that a value points to holds, all of it if that is an array."""
        place = value.place if isinstance(value, Address) else None
        if isinstance(place, Pointer):
            return self.contents(place.region.holder) if place.region.holder else None
        return place and self.read(place)

    def mix_in(self, place: Place, inputs: list[Term]) -> None:
        """Code that was not followed has written something here that it made from these."""
        local = place if isinstance(place, Local) else place.region.holder
        if local:
            self.write(local, self._terms.blend([self.read(local), *inputs]))
        else:
            assert isinstance(place, Pointer)
            self._store_outside(place.region, self._terms.blend(inputs))

    def locals_behind(self, value: Term) -> set[Key]:
        """Those that it leads to, through any fields and pointers."""
        found: set[Key] = set()
        pending = [value]
        while pending:
            if isinstance(each := pending.pop(), Record):
                pending += each.fields.values()
            elif isinstance(each, Address) and isinstance(each.place, Local) and each.place.key not in found:
                found.add(each.place.key)
                pending.append(self._variables.get(each.place.key))
        return found

    def let_escape(self, value: Term) -> None:
        """A strict run has been told of these in advance."""
        if not self._is_strict and isinstance(value, (Record, Address)):
            self.kept |= self.locals_behind(value)

    def clobber_kept(self, by: Term | None = None) -> None:
        """`by` is what code in view may have stored in them."""
        self.version += self._is_strict
        for key in self.kept:
            if self._is_strict:
                self._variables.lose(key, is_per_thread=by is not None and by.likely < BLOCK)
            elif self._variables.get(key).value is not None:
                self._variables.lose(key)

    def forget(self, depth: int) -> None:
        """The locals of a call that has ended."""
        if self.kept:
            self.kept = {key for key in self.kept if key[1] < depth}

    def _record(self, place: Pointer, stored: Term | None, node: Node, frame: Frame) -> None:
        space, flow = place.region.space, self._flow
        is_of_interest = (
            space in ("shared", "unknown")
            or (space == "global" and (place.volatile or place.region.name in self.workspaces))
            or not self._is_unrolled
        )
        if is_of_interest and not self._is_strict:
            flow.emit(Access(node, frame, place, stored, flow.rounds))


def _slot(place: Pointer) -> str | None:
    """A fixed element of a short local array is followed like a field."""
    region = place.region
    if not region.slots or len(place.path) > 1 or place.unit != region.unit:
        return None
    return str(index) if (index := place.offset.value) is not None and 0 <= index < region.slots else None


def _may_be_local(region: Region) -> bool:
    """What the entry was given cannot point to a local that is made later."""
    return region.base is not None and not is_given(region.base)


def table_of_flags(items: list[Term]) -> Term | None:
    """The merged contents of an array of constants, which have no bits but those of some item."""
    if not items or any(each.value is None or each.value < 0 for each in items):
        return None
    terms, bits = items[0].home, reduce(or_, (each.value or 0 for each in items))
    return terms.make(Function, (terms.blend(items), terms.constant(bits)), table_of_flags) if bits else None


def _is_table_of_flags(contents: Term) -> bool:
    return isinstance(contents, Function) and contents.about is table_of_flags
