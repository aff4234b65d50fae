"""Reads the instructions of an `asm` statement."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from resync.syntax.lexing import integer, split_commas
from resync.syntax.primitives import FUNCTIONS, PTX, Primitive

_ESCAPE = re.compile(r"\\[nt\r\n]|//[^\\]*|/\*.*?\*/", re.S)
_STATEMENT = re.compile(
    r"[\s{}]*+(?:\w+:(?!:)\s*)?(?P<guard>@!?\S+\s+)?(?P<opcode>[.\w:]+)(?P<operands>[^;]*)(?P<end>;?)"
)
_REGISTER = re.compile(r"%+([a-z]\w+(?:\.[xyz])?)")
_UNIFORM_REGISTERS = ("ntid", "ctaid", "nctaid", "nwarpid", "nsmid", "gridid", "dynamic_smem_size", "total_smem_size")


class Instruction(NamedTuple):
    primitive: Primitive | None
    opcode: str
    operands: tuple[str, ...]
    is_predicated: bool
    family_end: int  # the offset just past the first word of its opcode
    end: int | None  # just past its last operand; None if the statement does not finish it

    @property
    def registers(self) -> list[str]:
        """The special registers that it reads, but for those that are the same across a block."""
        found: list[str] = _REGISTER.findall(" ".join(self.operands))
        return [name for name in found if not name.startswith(_UNIFORM_REGISTERS)]


@lru_cache(maxsize=4096)
def instructions(template: str) -> tuple[Instruction, ...]:
    text = _ESCAPE.sub(lambda match: " " * len(match[0]), template)
    return tuple(_instruction(match) for match in _STATEMENT.finditer(text) if not match["opcode"].startswith("."))


def _instruction(match: re.Match[str]) -> Instruction:
    words = match["opcode"].split(".")
    prefixes = (".".join(words[:count]) for count in range(len(words), 0, -1))
    return Instruction(
        next(filter(None, (FUNCTIONS.get((PTX, prefix)) for prefix in prefixes)), None),
        match["opcode"],
        tuple(split_commas(match["operands"])),
        bool(match["guard"]),
        match.start("opcode") + len(words[0]),
        match.start("operands") + len(match["operands"].rstrip()) if match["end"] else None,
    )


def operand_number(operand: str) -> int | None:
    """The 2 of `%2`."""
    return int(operand[1:]) if operand.startswith("%") and operand[1:].isdigit() else None


def immediate(operand: str) -> int | None:
    return integer(operand)
