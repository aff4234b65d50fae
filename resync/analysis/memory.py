"""Loads and stores."""

from __future__ import annotations

from functools import reduce

from resync.analysis.events import Access, Frame, Subscript
from resync.analysis.lanes import parts
from resync.analysis.state import State
from resync.analysis.terms import BLOCK, Term, operands_of
from resync.analysis.values import Key, Local, Place, Pointer, Region, Space, Values
from resync.model.names import is_scalar, size_of
from resync.model.nodes import Assign, Constant, Expr, Node, Type, Variable, root_variable
from resync.model.survey import Survey
from resync.syntax.vocabulary import FLOATING, SCALAR_BYTES

_NARROW = {
    "char": 0xFF,
    "uchar": 0xFF,
    "uint8_t": 0xFF,
    "int8_t": 0xFF,
    "short": 0xFFFF,
    "ushort": 0xFFFF,
    "uint16_t": 0xFFFF,
}
_HANDLES = ("pointer", "address", "reference", "group", "lambda")
_MAX_SLOTS = 4
_MAX_INDIRECTIONS = 2


class Memory(State):
    def __init__(self, survey: Survey, values: Values, frame: Frame, concrete: bool) -> None:
        super().__init__(survey, values, frame, concrete)
        self.regions: dict[object, Region] = {}
        self.array_reads: list[tuple[Region, Term]] = []  # of local arrays, with what each held then
        self.untyped_members: set[Term] = set()  # each may be an array inside its object, rather than a pointer
        self.escaped: set[Key] = set()  # may be written at any time, by ways that are not followed
        self.polling = False
        self.unseen_space: Space = "global" if frame.function.head.is_kernel else "unknown"

    def evaluate(self, node: Expr) -> Term:
        raise NotImplementedError

    def canonical(self, type_: Type) -> Type:
        frame = self.frame
        if type_.base in SCALAR_BYTES:
            return type_
        found: Type | None = frame.memo.get(type_)
        if found is None:
            found = frame.memo[type_] = frame.names.canonical(type_, frame.function, frame.types)
        return found

    def extent(self, size: Expr | None) -> Term:
        return self.evaluate(size) if size else self.values.symbol(BLOCK, BLOCK, "setting")

    def array(self, start: Pointer, type_: Type) -> Term:
        """The value of an array that starts here: a pointer to its first element."""
        bound, *shape = map(self.extent, type_.extents)
        volatile = start.volatile or type_.volatile
        return self.values.address(Pointer(start.region, start.path, tuple(shape), volatile, self.unit(type_), bound))

    def unit(self, type_: Type) -> int | None:
        return size_of(type_) if type_.pointers <= (not type_.is_array) else 8

    def allocation(self, variable: Variable, type_: Type) -> Pointer:
        """Where a variable that lives in memory starts. All dynamic shared arrays start at one place."""
        is_dynamic = variable.storage == "shared" and type_.extents[:1] == (None,)
        instance = (*self.frame.settings.values(), *self.frame.types.values()) if variable.parent else ()
        key = "dynamic" if is_dynamic else (variable, instance)
        if key not in self.regions:
            is_local = variable.storage == "local" and variable.parent is not None
            space: Space = "shared" if variable.storage == "shared" else "local" if is_local else "global"
            self.regions[key] = region = Region(variable.name, space, variable=variable)
            if is_local and len(type_.extents) == 1 and not type_.pointers and is_scalar(Type(type_.base)):
                extent = type_.extents[0]
                count = extent.value if isinstance(extent, Constant) else None
                region.slots, region.unit = count if count and count <= _MAX_SLOTS else 0, self.unit(type_)
        return Pointer(
            self.regions[key],
            (self.values.zero,),
            volatile=type_.volatile and not type_.pointers,
            unit=self.unit(type_),
        )

    def pointee(self, address: Term, name: str = "") -> Place:
        return address.place if address.op in ("pointer", "address") else self.pointer_to(address, name)

    def pointer_to(self, address: Term, name: str = "") -> Pointer:
        """For an address that is no more than a number."""
        if address not in self.regions:
            space = self.unseen_space
            may_be_own = space == "unknown" or not self.untyped_members.isdisjoint((address, *operands_of(address)))
            self.regions[address] = Region(name, space, base=address, may_be_own=may_be_own)
        return Pointer(self.regions[address], (self.values.zero,))

    def advanced(self, address: Term, count: Term) -> Term:
        place = self.pointee(address)
        if isinstance(place, Local):
            if count is self.values.zero:
                return address
            # Any part of it may be written through the result.
            self.set(place.key, self.values.doubted(self.get(place.key)))
            return self.values.blend([count, self.read(place)], proven=1)
        return self.values.address(self.moved(place, count))

    def moved(self, pointer: Pointer, count: Term) -> Pointer:
        for extent in pointer.shape:
            count = self.values.binary("*", count, extent)
        return pointer.at(self.values.binary("+", pointer.offset, count))

    def element(self, address: Term, index: Term, node: Node) -> Place | Term:
        """`address[index]`: a place, or for a row of a larger array, a pointer to it."""
        start = self.pointee(address)
        if isinstance(start, Local):
            return self.pointee(self.advanced(address, index))
        if start.region.space == "shared" and start.bound and start.bound.value and not self.concrete:
            self.emit(Subscript(node, self.frame, index, start.bound.value))
        place = self.moved(start, index)
        if not place.shape:
            return place
        bound, *shape = place.shape
        return self.values.address(Pointer(place.region, place.path, tuple(shape), place.volatile, place.unit, bound))

    def convert(self, value: Term, type_: Type) -> Term:
        values = self.values
        if not type_.is_value:
            return self.viewed_as(value, type_)
        name = type_.name
        if name == "bool":
            return values.truth(value)
        if name in FLOATING and value.known:
            return values.operation("float", value)
        if name in _NARROW and value.known:
            narrowed = values.binary(
                "&", value, values.constant(_NARROW[name] >> ("unsigned" not in type_.words and name[0] != "u"))
            )
            return value if values.values(narrowed) == values.values(value) else values.blend([value])
        return value

    def viewed_as(self, address: Term, type_: Type) -> Term:
        if address.op in ("address", "undefined", "constant", "callable") or type_.name == "auto":
            return address
        place = self.pointee(address)
        assert isinstance(place, Pointer)
        unit = self.unit(type_)
        if unit and place.unit and unit != place.unit and place.offset is not self.values.zero:
            scaled = self.values.multiply(place.offset, self.values.constant(place.unit))
            polynomial = scaled.polynomial()
            if any(factor % unit for factor in polynomial.values()):
                place = place.at(self.values.binary("/", scaled, self.values.constant(unit)))
            else:
                place = place.at(self.values.from_polynomial({m: factor // unit for m, factor in polynomial.items()}))
        elif place.offset is not self.values.zero and self.changes_scale(place, type_):
            place = place._replace(path=(*place.path, type_.name, self.values.zero))
        shape = tuple(map(self.extent, type_.extents[type_.is_array :]))
        bound = place.bound if unit == place.unit and shape == place.shape else None
        if not bound and place.bound and place.bound.value and unit and place.unit and not (shape or place.shape):
            bound = self.values.constant(place.bound.value * place.unit // unit)
        # A template parameter may itself stand for a volatile type.
        volatile = type_.volatile or (place.volatile and not unit)
        return self.values.address(Pointer(place.region, place.path, shape, volatile, unit, bound))

    def changes_scale(self, place: Pointer, type_: Type) -> bool:
        """A cast from numbers to objects, whose size is not known, or from an array of objects to numbers."""
        if not self.unit(type_):
            return bool(place.unit and self.frame.names.classes(type_.name))
        variable = place.region.variable if place.region.space == "shared" and len(place.path) == 1 else None
        return bool(variable and not place.unit and self.frame.names.classes(self.canonical(variable.type).name))

    def read(self, place: Local) -> Term:
        return self.read_path(self.get(place.key), place.fields) if place.fields else self.get(place.key)

    def read_path(self, holder: Term, fields: tuple[str, ...]) -> Term:
        return reduce(self.values.field, fields, holder)

    def value_of(self, place: Place | Term, node: Node) -> Term:
        return place if isinstance(place, Term) else self.load(place, node)

    def load(self, place: Place, node: Node) -> Term:
        if isinstance(place, Local):
            value = self.read(place)
            if value.op == "undefined" and place.fields:  # a union may have had it set under another name
                return self.values.symbol(self.get(place.key).proven, BLOCK)
            return value
        values, region = self.values, place.region
        self.record(place, None, node)
        address = values.address(place)
        if region.space == "local":
            contents = self.contents(region)
            if contents.op == "record" and (slot := self.slot(place)):
                return values.field(contents, slot)
            # A pass that stands for every round may start from the contents that the array had before the loop.
            loop = None if self.concrete or region.slots else self.rounds
            return values.make("load", (address, contents, loop), (address, contents))
        if place.volatile and self.polling and region.space != "shared":
            return values.symbol(1, 1)
        result = values.make("load", (address, self.memory_version), (address,))
        if region.may_be_own:
            result.proven = 1
        return result

    def store(self, place: Place, value: Term, node: Node) -> None:
        if isinstance(place, Local):
            key, fields = place
            if key in self.escaped and value.op not in _HANDLES:
                value = self.values.doubted(value)
            self.set(key, self.values.with_field(self.get(key), fields, value) if fields else value)
            if not self.concrete:
                self.note_cause(key[0], value, node)
            return
        self.record(place, value, node)
        self.lose_track(value)
        if place.region.space == "local" and place.region.cells.key in self.escaped:
            value = self.values.doubted(value)
        base = place.region.base
        if base and base.op == "record":  # an object that stands in for a pointer
            self.lose_track(base)
        for choice in parts(base) if base and base.op in ("select", "sum") else ():
            if choice.op in ("address", "pointer"):  # the pointer was picked from several, any of which may be a local
                self.clobber(choice.place, [value], node)
        if slot := self.slot(place):
            self.set((place.region, 0), self.values.with_field(self.get((place.region, 0)), (slot,), value))
        elif place.region.space == "local":
            contents = self.values.blend([self.read(place.region.cells), value, *place.offsets])
            if place.offset.op == "round":  # a loop that sweeps the array probably leaves nothing of what it held
                contents.likely = value.likely
            self.set_contents(place.region, contents)
        else:
            self.memory_version += 1

    def note_cause(self, holder: object, value: Term, node: Node) -> None:
        # Through a reference, the name that is assigned to is not that of the variable which changes.
        variable = (root_variable(node.target) if isinstance(node, Assign) else None) or holder
        if isinstance(variable, Variable):
            self.frame.causes.setdefault(variable, []).append((node, value, self.guards()))

    def contents(self, array: Region) -> Term:
        contents = self.read(array.cells)
        self.array_reads.append((array, contents))
        return contents

    def set_contents(self, array: Region, contents: Term) -> None:
        key, fields = array.cells
        self.set(key, self.values.with_field(self.get(key), fields, contents))

    def slot(self, place: Pointer) -> str | None:
        """A fixed element of a short local array is followed like a field. Those of others are merged into one."""
        region = place.region
        if not region.slots or len(place.path) > 1 or place.unit != region.unit:
            return None
        return str(index) if (index := place.offset.value) is not None and 0 <= index < region.slots else None

    def record(self, place: Pointer, stored: Term | None, node: Node) -> None:
        space = place.region.space
        if space in ("shared", "unknown") or (not self.concrete and (space == "local" or self.branches or self.exits)):
            self.emit(Access(node, self.frame, place, stored, self.rounds))

    def clobber(self, place: Place, inputs: list[Term], node: Node) -> None:
        """Unseen code may have written here."""
        if isinstance(place, Local):
            old = self.read(place)
            if old.op not in ("pointer", "group", "lambda"):
                is_blended = inputs and old.op != "record"
                self.store(
                    place, self.values.blend([old, *inputs], proven=1) if is_blended else self.values.doubted(old), node
                )
        elif place.region.space == "local":
            place.region.escaped = True
            self.set_contents(place.region, self.values.blend([self.read(place.region.cells), *inputs], proven=1))
        else:
            self.memory_version += 1

    def lose_track(self, value: Term, depth: int = 0) -> None:
        """The locals that a value points to may be written, by ways that are not followed."""
        if value.op == "record":
            for _, field in value.args[1]:
                self.lose_track(field, depth)
        elif value.op in ("address", "reference") and isinstance(value.place, Local) and depth < _MAX_INDIRECTIONS:
            self.lose_track(self.read(value.place), depth + 1)
            self.escape(value.place)
        elif value.op in ("pointer", "reference"):
            self.escape(value.place)

    def escape(self, place: Place) -> None:
        """Nothing that a local is given from now on is proven to stay there."""
        if isinstance(place, Local) or place.region.space == "local":
            self.escaped.add((place if isinstance(place, Local) else place.region.cells).key)
            self.doubt(place)

    def doubt(self, place: Place | Term) -> None:
        """A local is no longer proven to hold what it did."""
        if isinstance(place, Term):
            if place.op == "pointer":
                self.doubt(place.place)
        elif isinstance(place, Local):
            if (old := self.read(place)).op not in _HANDLES:
                self.set(place.key, self.values.with_field(self.get(place.key), place.fields, self.values.doubted(old)))
        elif place.region.space == "local":
            self.doubt(place.region.cells)
