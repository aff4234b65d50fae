"""Types with their aliases seen through. They are interned, so equal ones are identical."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Self, cast
from weakref import WeakValueDictionary


class Doubt(Enum):
    """Why something is not known, from the mildest cause to the worst."""

    OPEN = auto()  # it hangs on a template parameter that nothing in view binds
    UNRESOLVED = auto()  # all of it is in view, and resync's own lookup cannot work it out
    UNSEEN = auto()  # it is declared nowhere in view
    INVALID = auto()  # it names what its class does not have, which rules a template out


@dataclass(frozen=True)
class Symbol:
    """A constant whose value is not known."""

    key: object
    doubt: Doubt = Doubt.OPEN
    is_rigid: bool = False  # a parameter in a pattern, which equals nothing but itself

    @cached_property
    def _hash(self) -> int:
        return hash(self.key)  # which may nest deeply

    def __hash__(self) -> int:
        return self._hash


class Type:
    const = volatile = False

    def __init__(self) -> None:
        self.bare: Self = cast("Any", self)  # with neither qualifier
        self._qualified: dict[tuple[bool, bool], Any] = {}
        self._derived: WeakValueDictionary[object, Type] | None = None

    def qualified(self, const: bool, volatile: bool = False) -> Self:
        key = (const or self.const, volatile or self.volatile)
        if key == (self.const, self.volatile):
            return self
        if key not in self._qualified:
            variant = self._qualified[key] = copy(self.bare)
            variant.const, variant.volatile, variant._derived = *key, None
        found: Self = self._qualified[key]
        return found

    def derived(self) -> WeakValueDictionary[object, Type]:
        if self._derived is None:
            self._derived = WeakValueDictionary()
        return self._derived


class Number(Type):
    def __init__(self, name: str, size: int, is_signed: bool = True, is_floating: bool = False) -> None:
        super().__init__()
        self.name, self.size, self.is_signed, self.is_floating = name, size, is_signed, is_floating

    def wrap(self, value: int) -> int:
        """What an integer of this type keeps of a value."""
        if self.name == "bool":
            return int(bool(value))
        half = 1 << (8 * self.size - 1)
        return (value + half) % (2 * half) - half if self.is_signed else value % (2 * half)


class Enumerated(Type):
    def __init__(self, name: str, underlying: Number, is_scoped: bool) -> None:
        super().__init__()
        self.name, self.underlying, self.is_scoped = name, underlying, is_scoped


class Vector(Type):
    """One of CUDA's own plain structs."""

    def __init__(self, name: str, element: Number, count: int) -> None:
        super().__init__()
        self.name, self.element, self.fields = name, element, "xyzw"[:count]


class Pointer(Type):
    def __init__(self, to: Type) -> None:
        super().__init__()
        self.to = to


class Reference(Type):
    def __init__(self, to: Type, is_rvalue: bool) -> None:
        super().__init__()
        self.to, self.is_rvalue = to, is_rvalue

    def qualified(self, const: bool, volatile: bool = False) -> Self:
        return self


class Array(Type):
    def __init__(self, of: Type, extent: int | Symbol | None) -> None:
        super().__init__()
        self.of, self.extent, self.const, self.volatile = of, extent, of.const, of.volatile

    def qualified(self, const: bool, volatile: bool = False) -> Array:
        return array_of(self.of.qualified(const, volatile), self.extent)


class Library(Type):
    """A class whose members have rows in the table of primitives."""

    def __init__(self, library: str, name: str, arguments: tuple[str, ...], lanes: int | None) -> None:
        super().__init__()
        self.library, self.name, self.arguments = library, name, arguments
        self.lanes = lanes  # of a tile or a logical warp, if that is known


class Unknown(Type):
    def __init__(self, doubt: Doubt, options: tuple[Type, ...] = (), is_rigid: bool = False) -> None:
        super().__init__()
        self.doubt, self.is_rigid = doubt, is_rigid
        self.options = options  # if it is known to be one of these
        self.parts: dict[object, Unknown] = {}

    def part(self, key: object) -> Unknown:
        """A type that follows from this one."""
        if key not in self.parts:
            self.parts[key] = Unknown(Doubt.UNRESOLVED if self.doubt is Doubt.INVALID else self.doubt)
        return self.parts[key]


def pointer_to(to: Type) -> Pointer:
    found = to.derived().get("*")
    if not isinstance(found, Pointer):
        found = to.derived()["*"] = Pointer(to)
    return found


def reference_to(to: Type, is_rvalue: bool = False) -> Reference:
    if isinstance(to, Reference):
        return reference_to(to.to, is_rvalue and to.is_rvalue)
    found = to.derived().get(("&", is_rvalue))
    if not isinstance(found, Reference):
        found = to.derived()["&", is_rvalue] = Reference(to, is_rvalue)
    return found


def array_of(of: Type, extent: int | Symbol | None) -> Array:
    found = of.derived().get(("[]", extent))
    if not isinstance(found, Array):
        found = of.derived()["[]", extent] = Array(of, extent)
    return found


def _integers() -> dict[str, Number]:
    sizes = {"short": 2, "int": 4, "long": 8, "long long": 8}
    found = [Number(name, size) for name, size in sizes.items()]
    found += [Number(f"unsigned {name}".removesuffix(" int"), size, False) for name, size in sizes.items()]
    found += [Number("char", 1), Number("signed char", 1), Number("unsigned char", 1, False), Number("bool", 1, False)]
    return {number.name: number for number in found}


VOID, NULL, FUNCTION, LIST = Type(), Type(), Type(), Type()  # the last is of braces that name no type
NUMBERS = _integers() | {
    name: Number(name, size, is_floating=True) for name, size in (("float", 4), ("double", 8), ("long double", 16))
}
BOOL, INT, UNSIGNED, LONG, SIZE = (NUMBERS[name] for name in ("bool", "int", "unsigned", "long", "unsigned long"))
HALF, BFLOAT = (Number(name, 2, is_floating=True) for name in ("half", "nv_bfloat16"))
DIM3 = Vector("dim3", UNSIGNED, 3)
KEYWORD_TYPES: dict[str, Type] = {**NUMBERS, "void": VOID}


def _declared_by_cuda() -> dict[str, Type]:
    short = {"uchar": "unsigned char", "ushort": "unsigned short", "uint": "unsigned", "ulong": "unsigned long"}
    elements = {"char": "signed char", "longlong": "long long", "ulonglong": "unsigned long long", **short}
    elements |= {name: name for name in ("short", "int", "long", "float", "double")}
    found: dict[str, Type] = {name: NUMBERS[meaning] for name, meaning in short.items()}
    for name, element in elements.items():
        found |= {f"{name}{count}": Vector(f"{name}{count}", NUMBERS[element], count) for count in (1, 2, 3, 4)}
    for bits, name in ((8, "char"), (16, "short"), (32, "int"), (64, "long")):
        found[f"int{bits}_t"] = NUMBERS["signed char" if bits == 8 else name]
        found[f"uint{bits}_t"] = NUMBERS[f"unsigned {name}".removesuffix(" int")]
    found |= dict.fromkeys(("size_t", "uintptr_t"), SIZE) | dict.fromkeys(("ptrdiff_t", "intptr_t", "ssize_t"), LONG)
    found |= dict.fromkeys(("cudaTextureObject_t", "cudaSurfaceObject_t"), NUMBERS["unsigned long long"])
    found |= dict.fromkeys(("cuComplex", "cuFloatComplex", "cufftComplex"), found["float2"])
    for half, name in ((HALF, "half"), (BFLOAT, "nv_bfloat16")):
        found |= dict.fromkeys((name, f"__{name}"), half)
        found |= dict.fromkeys((f"{name}2", f"__{name}2"), Vector(f"{name}2", half, 2))
    return found | {"dim3": DIM3, "cuDoubleComplex": found["double2"], "nullptr_t": NULL, "clock_t": LONG}


BUILT_IN = _declared_by_cuda()  # each is hidden by a project's own


def without_reference(type_: Type) -> Type:
    return type_.to if isinstance(type_, Reference) else type_


def decayed(type_: Type) -> Type:
    """The type of a copy."""
    type_ = without_reference(type_)
    return pointer_to(type_.of) if isinstance(type_, Array) else pointer_to(type_) if type_ is FUNCTION else type_.bare


def innermost(type_: Type) -> Type:
    while isinstance(type_, Array):
        type_ = type_.of
    return type_


def as_number(type_: Type) -> Number | None:
    return type_.underlying if isinstance(type_, Enumerated) else type_.bare if isinstance(type_, Number) else None


def is_integer(type_: Type) -> bool:
    number = as_number(type_)
    return number is not None and not number.is_floating


def is_scalar(type_: Type) -> bool:
    return isinstance(type_, (Number, Enumerated, Pointer)) or type_ is NULL


def promoted(number: Number) -> Number:
    return INT if number.size < INT.size and not number.is_floating else number


def common_number(first: Number, second: Number) -> Number:
    """The usual arithmetic conversions."""
    a, b = sorted((promoted(first), promoted(second)), key=lambda n: (n.is_floating, n.size, "long long" in n.name))
    if b.is_floating or a.is_signed or not b.is_signed or a.size < b.size:
        return b
    return NUMBERS[f"unsigned {b.name}".removesuffix(" int")]


def size_of(type_: Type) -> int | None:
    match type_:
        case Number():
            return type_.size
        case Enumerated():
            return type_.underlying.size
        case Vector():
            return type_.element.size * len(type_.fields)
        case Pointer():
            return SIZE.size
        case Array(extent=int() as extent) if size := size_of(type_.of):
            return extent * size
    return None


def spelling(type_: Type) -> str | None:
    """For a type that is spelled the same everywhere, as a declaration's specifiers with a `*` or two."""
    qualifiers = "const " * type_.const + "volatile " * type_.volatile
    if isinstance(type_, Pointer):
        inner = spelling(type_.to)
        return inner and f"{inner}* {qualifiers}".rstrip()
    name = type_.name if isinstance(type_, (Number, Vector)) else "void" if type_.bare is VOID else None
    return name and qualifiers + name
