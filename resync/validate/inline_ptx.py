"""Inline PTX as C++, for the instructions that synchronization is usually written with.

Any other `asm` statement stops the emulator when a thread reaches it, and not before.
"""

from __future__ import annotations

import json
import re

from resync.validate.tokens import Tokens

SPECIAL_REGISTERS = {
    "laneid": "simt::lane()",
    "warpid": "(simt::thread_rank() / 32)",
    "lanemask_eq": "(1u << simt::lane())",
    "lanemask_lt": "((1u << simt::lane()) - 1)",
    "lanemask_le": "((2u << simt::lane()) - 1)",
    "lanemask_gt": "(~1u << simt::lane())",
    "lanemask_ge": "(~0u << simt::lane())",
    "WARP_SZ": "32",
}
TYPES = {
    "pred": "bool",
    "f32": "float",
    "f64": "double",
    "s32": "int",
    "s64": "long long",
    **dict.fromkeys(("u32", "b32"), "unsigned"),
    **dict.fromkeys(("u64", "b64"), "unsigned long long"),
}
INFIX = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
SHUFFLES = {"idx": "SHFL", "up": "UP", "down": "DOWN", "bfly": "XOR"}
INSTRUCTION = re.compile(r"(?:@(?P<guard>!?[%\w]+)\s+)?(?P<opcode>[\w.]+)\s*(?P<operands>.*)", re.DOTALL)


class _Unsupported(Exception):
    pass


def translate_asm(text: str) -> str:
    tokens, pieces, position = Tokens(text), [], 0
    for index, word in enumerate(tokens.words):
        opening = index + 1 + (tokens[index + 1] in ("volatile", "__volatile__"))
        if word in ("asm", "__asm__", "__asm") and tokens[opening] == "(":
            closing = tokens.after(opening) - 1
            file, line = tokens.origin(tokens.offsets[closing])
            statement = _statement(tokens, opening + 1, closing)
            pieces += [text[position : tokens.offsets[index]], statement, f'\n#line {line} "{file}"\n']
            position = tokens.end_offset(closing)
    return "".join([*pieces, text[position:]])


def _statement(tokens: Tokens, index: int, end: int) -> str:
    code = ""
    while tokens[index].startswith('"'):
        code += re.sub(r"\\[nt]", " ", re.sub(r"//.*?(\\n|$)", " ", tokens[index][1:-1]))
        index += 1
    loads: list[str] = []
    stores: list[str] = []
    while index < end:
        if tokens[index + 1] == "(" and (constraint := tokens[index]).startswith('"'):
            expression = tokens.text[tokens.offsets[index + 1] : tokens.end_offset(tokens.after(index + 1) - 1)]
            register = f"ptx_{len(loads)}"
            loads.append(f"simt::Bits {register} = {0 if '=' in constraint else f'simt::to_register{expression}'};")
            if constraint[1] in "=+":
                stores.append(f"simt::from_register({expression}, {register});")
        index = tokens.after(index)
    try:
        instructions = [part.strip() for part in re.split(r";|(?:^|(?<=;))[\s{}]+", code) if part.strip()]
        body = " ".join(["simt::Bits ptx_unused;", *loads, *map(_instruction, instructions), *stores])
        return f"[&] {{ {body} }}()"
    except _Unsupported as instruction:
        return f"simt::unsupported({json.dumps(f'the PTX instruction `{instruction}`')})"


def _instruction(text: str) -> str:
    if not (parsed := INSTRUCTION.fullmatch(text)):
        raise _Unsupported(text)
    if parsed["opcode"] == ".reg":
        names = re.sub(r"^\.\w+", "", parsed["operands"]).split(",")
        return " ".join(f"simt::Bits {_operand(name.strip(), text)} = 0;" for name in names)
    operands = [_operand(operand.strip(), text) for operand in re.split(r"[,|]", parsed["operands"]) if operand]
    if "|" not in parsed["operands"] and parsed["opcode"].startswith("shfl"):
        operands.insert(1, "ptx_unused")
    guard = f"if ({_operand(parsed['guard'], text)}) " if parsed["guard"] else ""
    return f"{guard}{_effect(parsed['opcode'], operands)};"


def _operand(text: str, instruction: str) -> str:
    if not (parts := re.fullmatch(r"(!?)(%*)(-?\w+)", text)):
        raise _Unsupported(instruction)
    negation, percent, name = parts.groups()
    if not percent and re.match(r"-?\d", name):
        return f"simt::Bits({re.sub('^0[fFdD]', '0x', name)})"
    if percent and not name.isdigit() and name not in SPECIAL_REGISTERS:
        raise _Unsupported(instruction)
    return negation + SPECIAL_REGISTERS.get(name, f"ptx_{name}")


def _effect(opcode: str, operands: list[str]) -> str:
    name, *modifiers = opcode.split(".")
    type = TYPES.get(modifiers[-1] if modifiers else "", "")
    typed = [f"simt::bits_as<{type}>({operand})" for operand in operands]
    # Only an original compiles with the mask of a legacy call.
    mask = operands[-1] if "sync" in modifiers and operands else "SIMT_LEGACY_MASK"
    words = [name, *(modifier for modifier in modifiers if modifier not in TYPES and modifier != "sync")]
    match words, len(operands):
        case ["mov"], 2:
            value = typed[1]
        case [operation], 3 if operation in INFIX and type:
            value = f"{typed[1]} {INFIX[operation]} {typed[2]}"
        case ["min" | "max"], 3 if type:
            value = f"::{name}<{type}, {type}>({typed[1]}, {typed[2]})"
        case ["setp", comparison], 3 if comparison in COMPARISONS and type:
            value = f"{typed[1]} {COMPARISONS[comparison]} {typed[2]}"
        case ["selp"], 4:
            value = f"{operands[3]} ? {operands[1]} : {operands[2]}"
        case ["activemask"], 1:
            value = "__activemask()"
        case ["vote", "ballot" | "any" | "all" as kind], 2 | 3:
            value = f"__{kind}_sync({mask}, {operands[1]})"
        case ["shfl", mode], 5 | 6 if mode in SHUFFLES:
            value = f"simt::ptx_shuffle(simt::{SHUFFLES[mode]}, {mask}, {', '.join(operands[1:5])})"
        case _:
            return _wait(opcode, words, operands)
    return f"{operands[0]} = simt::to_register({value})"


def _wait(opcode: str, words: list[str], operands: list[str]) -> str:
    match words, len(operands):
        case ["bar", "warp"], 1:
            return f"__syncwarp({operands[0]})"
        case ["bar"] | ["barrier", "aligned"], 1:
            return "__syncthreads()"
        case ["barrier"], 1:
            return "__barrier_sync(0)"
        case ["membar" | "fence", *_], 0:
            return ""
    raise _Unsupported(opcode)
