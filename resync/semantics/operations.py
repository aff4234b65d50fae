"""What an expression does, with nothing left implicit.

A `Place` names storage, and every other operation gives a value. A reference is a pointer here. Constructors,
destructors, conversions and overloaded operators are `Invoke`s like any call.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, Literal, TypeVar, dataclass_transform

from resync.model.nodes import Node, Variable
from resync.semantics.scopes import Context, Functions, Instance
from resync.semantics.types import Doubt, Number, Symbol, Type
from resync.syntax.primitives import Primitive
from resync.syntax.ptx import Instruction

O = TypeVar("O", bound="Operation")  # noqa: E741


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def _operation(kind: type[O]) -> type[O]:
    kind.__doc__ = kind.__doc__ or kind.__name__  # making one up would be most of the cost of importing this module
    return dataclass(eq=False, repr=False, slots=True)(kind)


@_operation
class Operation:
    node: Node
    type: Type
    parts: ClassVar[tuple[str, ...]] = ()

    def operands(self) -> list[Operation]:
        found: list[Operation] = []
        for name in self.parts:
            part = getattr(self, name)
            if isinstance(part, Operation):
                found.append(part)
            elif part:
                found += part
        return found


@_operation
class Place(Operation):
    """Storage."""


@_operation
class Local(Place):
    variable: Variable


@_operation
class Captured(Place):
    """Inside a lambda, the field that stands for an outer local, or with none for `this`."""

    variable: Variable | None
    is_reference: bool


@_operation
class Static(Place):
    """A variable of which threads share one."""

    variable: Variable
    home: Context


@_operation
class Pointee(Place):
    pointer: Operation
    index: Operation | None = None
    is_expiring: bool = False  # an rvalue, as overloads see it
    parts = ("pointer", "index")


@_operation
class Field(Place):
    holder: Place
    name: str
    overlaps: bool = False  # it may share its bytes with other fields
    parts = ("holder",)


@_operation
class Temporary(Place):
    value: Operation
    destructor: Operation | None = None  # which refers to it by `Again`
    parts = ("value", "destructor")


@_operation
class Again(Place):
    """A temporary that has already been made."""

    temporary: Temporary


@_operation
class Constant(Operation):
    value: int | Symbol


@_operation
class Builtin(Operation):
    """`threadIdx` and its kin, or one of their fields."""

    name: str
    axis: str = ""


@_operation
class This(Operation):
    """The address of a member function's object."""


@_operation
class Read(Operation):
    place: Place
    parts = ("place",)


@_operation
class Address(Operation):
    place: Place
    is_binding: bool = False  # of a reference
    parts = ("place",)


@_operation
class Decay(Operation):
    """The address of an array's first element. A place of unknown type may hold a pointer instead."""

    place: Place
    parts = ("place",)


@_operation
class Write(Operation):
    place: Place
    value: Operation
    operator: str = ""  # "+" for `+=` and `++`
    computed_in: Number | None = None
    gives_old_value: bool = False
    parts = ("value", "place")


@_operation
class Initialize(Operation):
    place: Place
    value: Operation
    destructor: Operation | None = None  # to run where its scope ends
    parts = ("value", "place", "destructor")


@_operation
class Arithmetic(Operation):
    operator: str
    left: Operation
    right: Operation
    computed_in: Number | None = None  # None for pointers, and where the types are not known
    parts = ("left", "right")


@_operation
class Convert(Operation):
    value: Operation
    parts = ("value",)


@_operation
class Select(Operation):
    """`?:`, `&&` or `||`."""

    condition: Operation
    then: Operation
    otherwise: Operation
    places: tuple[Place, Place] | None = None  # if it names one of these
    parts = ("condition", "then", "otherwise")


@_operation
class Steps(Operation):
    """One after the other, with the value of the last."""

    steps: list[Operation]
    place: Place | None = None  # if the last names this
    parts = ("steps",)


@_operation
class Pack(Steps):
    """The elements of `pattern...`, until the list that holds it takes them."""


@_operation
class Aggregate(Operation):
    """Sets up an object part by part. A label is a field's name, an index, "" for a base, or "?" for any part."""

    labels: list[str]
    items: list[Operation]
    zeroes_rest: bool = False
    parts = ("items",)


@_operation
class Invoke(Operation):
    """A call of one function in view. A constructor has no receiver: it runs on whatever it initializes."""

    callee: Instance
    receiver: Operation | None
    arguments: list[Operation]
    how: Literal["named", "implicit", "indirect"] = "named"  # only the first can be given another argument
    constructs: bool = False
    as_written: Instance | None = None  # in a choice, where the callee stands in for every instance
    parts = ("receiver", "arguments")


@_operation
class Choice(Operation):
    """A call that may mean any of several functions, and unless it is whole some other."""

    options: list[Invoke]
    is_whole: bool
    is_virtual: bool = False  # each object has its own answer
    parts = ("options",)


@_operation
class Launch(Operation):
    """Of whichever of these kernels is meant."""

    kernels: list[Instance]
    given: list[Operation]
    parts = ("given",)


@_operation
class FunctionValue(Operation):
    functions: Functions


@_operation
class PrimitiveCall(Operation):
    primitive: Primitive
    arguments: list[Operation]  # its object first, if it has one
    is_certain: bool = True  # no overload of the project's may be meant instead
    parts = ("arguments",)


@_operation
class Assembly(Operation):
    instructions: tuple[Instruction, ...]
    outputs: list[Place]
    inputs: list[Operation]
    updates: bool
    parts = ("inputs", "outputs")


@_operation
class Presumed(Operation):
    """Most likely `guess`, but a type is not known. So it may be any `hidden` function, and given any of `operands`."""

    guess: Operation
    hidden: str  # an operator's name, or how an object is made: "copy", "from", "to" or "default"
    doubt: Doubt
    given: list[Operation]  # as written, places too; `guess` evaluates them
    parts = ("guess",)


@_operation
class Unknown(Operation):
    """It may do anything with its operands, places too, and with whatever has escaped."""

    given: list[Operation]
    is_call: bool = False
    callee: Operation | None = None  # if it is called through a pointer
    parts = ("callee", "given")
