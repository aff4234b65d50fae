"""Types, as far as their spelling tells."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from resync.syntax.lexing import IDENTIFIER, angle_lists, blank_all, split_commas

if TYPE_CHECKING:
    from resync.model.nodes import Expr

_OF_A_NAME = re.compile(r"decltype\s*\(\s*(?!auto\b)[\w.]+\s*\)|.*\w")
_NOT_THE_NAME = {"const", "volatile", "typename", "struct", "class", "union", "enum", "template"}


@lru_cache(maxsize=20_000)
def _read_type(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words outside any angle brackets, and the arguments in the last pair."""
    lists = list(angle_lists(text))
    words = tuple(word for word in IDENTIFIER.findall(blank_all(text, lists)) if word not in _NOT_THE_NAME)
    return words, tuple(split_commas(text[lists[-1][0] + 1 : lists[-1][1] - 1])) if lists else ()


@lru_cache(maxsize=20_000)
def _name_in(text: str) -> str:
    words = _read_type(text)[0]
    return words[-1] if words else ""


class Type(NamedTuple):
    """A base type, with what a declarator adds to it."""

    base: str  # as written, without qualifiers
    pointers: int = 0
    reference: bool = False
    extents: tuple[Expr | None, ...] = ()  # of the array, or of the array pointed to
    const: bool = False  # of the base
    volatile: bool = False
    points_to_array: bool = False

    @staticmethod
    @lru_cache(maxsize=20_000)
    def read(text: str) -> Type:
        outside = blank_all(text, angle_lists(text))
        qualifiers = IDENTIFIER.findall(outside)
        base = re.sub(r"\b(?:const|volatile)\b|[*&]+(?![^<]*>)", " ", text)
        return Type(
            " ".join(base.split()),
            pointers=outside.count("*"),
            reference="&" in outside,
            const="const" in qualifiers,
            volatile="volatile" in qualifiers,
        )

    @property
    def words(self) -> tuple[str, ...]:
        return _read_type(self.base)[0]

    @property
    def name(self) -> str:
        """`Tile` in `ns::Tile<32>`."""
        return _name_in(self.base)

    @property
    def arguments(self) -> tuple[str, ...]:
        return _read_type(self.base)[1]

    @property
    def may_be_reference(self) -> bool:
        """It may be one, though its declarator does not say so."""
        return self.base.startswith("decltype") and not _OF_A_NAME.fullmatch(self.base)

    @property
    def is_array(self) -> bool:
        return bool(self.extents) and not self.points_to_array

    @property
    def is_value(self) -> bool:
        return not self.pointers and not self.extents
