"""What CUDA and the libraries declare without a header in view."""

from __future__ import annotations

from collections.abc import Callable

from resync.semantics.lookup import doubt_in
from resync.semantics.scopes import Argument, Entity, Missing, Several, View
from resync.semantics.templates import same
from resync.semantics.types import BUILT_IN, VOID, Doubt, Library, Symbol, Type, Unknown
from resync.syntax.primitives import (
    ANY_MEMBER,
    FUNCTIONS,
    GROUP_TYPES,
    GROUPS,
    LIBCU,
    LOGICAL_WARP_AT,
    MEMBERS,
    PIPELINE,
    WAIT_ONLY_IF_GIVEN,
    Primitive,
)
from resync.syntax.vocabulary import PENDING_MASK, THREAD_VECTORS, WARP_SIZE

VALUES = {*THREAD_VECTORS, "warpSize", "NULL", PENDING_MASK}
LIMITS = {  # the macros that a minimum or a maximum starts from, with their types
    **dict.fromkeys(("FLT_MAX", "FLT_MIN", "INFINITY", "HUGE_VALF", "CUDART_INF_F"), "float"),
    **dict.fromkeys(("DBL_MAX", "DBL_MIN", "HUGE_VAL", "CUDART_INF"), "double"),
}
_STANDARD = {"", "std"}
Read = Callable[[str, str], Argument]  # a template argument, from its text and its kind


def declares(missing: Missing) -> bool:
    name = missing.path[-1].name
    return name in VALUES or name in BUILT_IN or function_named(missing) is not None


def function_named(missing: Missing, by_arguments: tuple[str, ...] = ()) -> Primitive | None:
    name = missing.path[-1].name
    if isinstance(missing.within, Library):
        return member_named(missing.within, name)
    libraries = (*missing.libraries, *by_arguments, *([""] if "std" in missing.libraries else []))
    return next((FUNCTIONS[library, name] for library in libraries if (library, name) in FUNCTIONS), None)


def member_named(holder: Library, name: str) -> Primitive | None:
    if holder.library == GROUPS:
        return FUNCTIONS.get((GROUPS, name))
    algorithms = WAIT_ONLY_IF_GIVEN.get(holder.name)
    if algorithms and not any(argument.endswith(algorithms) for argument in holder.arguments):
        return None
    rows = (row for row in MEMBERS if row.library == holder.library and holder.name.startswith(row.owner))
    return next((row for row in rows if row.name in (name, ANY_MEMBER)), None)


def class_type(
    view: View, library: str, name: str, arguments: tuple[str, ...] = (), lanes: Argument | None = None
) -> Library:
    known = lanes if isinstance(lanes, int) else None
    found: Library = view.remember((library, name, arguments, known), lambda: Library(library, name, arguments, known))
    return found


def _lanes_spanned(library: str, name: str, arguments: tuple[str, ...], read: Read) -> Argument | None:
    position = 0 if library == GROUPS else LOGICAL_WARP_AT.get(name)
    if position is None:
        return None
    return read(arguments[position], "value") if arguments[position:] else WARP_SIZE if position else None


def _pipeline(view: View, name: str, arguments: tuple[str, ...]) -> Library | None:
    is_private = name == PIPELINE and "".join(arguments).strip().endswith("thread_scope_thread")
    return class_type(view, LIBCU, name) if is_private else None


def type_named(view: View, missing: Missing, read: Read) -> Type | None:
    name, arguments = missing.path[-1].name, missing.path[-1].arguments or ()
    if name in BUILT_IN and not _STANDARD.isdisjoint(missing.libraries):
        return BUILT_IN[name]
    if LIBCU in missing.libraries and name.startswith(PIPELINE):
        return _pipeline(view, name, arguments)
    owners = (row.library for row in MEMBERS if row.library in missing.libraries and name.startswith(row.owner))
    if library := GROUPS if name in GROUP_TYPES and not missing.within else next(owners, None):
        return class_type(view, library, name, arguments, _lanes_spanned(library, name, arguments, read))
    if "std" not in missing.libraries[1:] + missing.libraries[-1:]:
        return None
    meaning = trait(missing, "type", read) if name.endswith("_t") else None
    if isinstance(meaning, Several):
        return view.unknown(meaning.doubt, meaning, tuple(each for each in meaning.options if isinstance(each, Type)))
    is_certain = len(missing.path) > 1  # else any header may declare it
    return (
        meaning
        if isinstance(meaning, Type)
        else view.unknown(Doubt.UNRESOLVED, (missing, read)) if is_certain else None
    )


def trait(missing: Missing, member: str, read: Read) -> Entity | None:
    """The traits on which overloads and specializations most often turn. libclang is asked about the others."""
    name, arguments = missing.path[-1].name.removesuffix("_t").removesuffix("_v"), missing.path[-1].arguments or ()
    match name if "std" in missing.libraries else "", member, len(arguments):
        case "is_same", "value", 2:
            pair = tuple(read(text, "type") for text in arguments)
            verdict = same(*pair)
            return Symbol(pair, doubt_in(pair) or Doubt.UNRESOLVED) if verdict is None else int(verdict)
        case "conditional", "type", 3:
            test, options = read(arguments[0], "value"), tuple(read(text, "type") for text in arguments[1:])
            return options[not test] if isinstance(test, int) else Several(options, doubt_in(test) or Doubt.UNRESOLVED)
        case "enable_if", "type", 1 | 2:
            test, result = read(arguments[0], "value"), read(arguments[1], "type") if arguments[1:] else VOID
            if isinstance(test, int):
                return result if test else Unknown(Doubt.INVALID)
            return Unknown(doubt_in(test) or Doubt.UNRESOLVED, (result,) if isinstance(result, Type) else ())
    return None
