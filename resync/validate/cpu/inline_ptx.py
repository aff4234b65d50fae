"""Inline PTX as C++: synchronization, and the integer arithmetic and plain accesses that are written around it.

Any other `asm` statement stops the emulator when a thread reaches it, and not before.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from resync.syntax.lexing import split_commas
from resync.validate.extract.listing import closers

SPECIAL_REGISTERS = {
    "laneid": "simt::lane()",
    "warpid": "(simt::thread_rank() / 32)",
    "lanemask_eq": "(1u << simt::lane())",
    "lanemask_lt": "((1u << simt::lane()) - 1)",
    "lanemask_le": "((2u << simt::lane()) - 1)",
    "lanemask_gt": "(~1u << simt::lane())",
    "lanemask_ge": "(~0u << simt::lane())",
    "WARP_SZ": "32",
    **{
        f"{register}.{axis}": f"{vector}.{axis}"
        for register, vector in (
            ("tid", "threadIdx"),
            ("ntid", "blockDim"),
            ("ctaid", "blockIdx"),
            ("nctaid", "gridDim"),
        )
        for axis in "xyz"
    },
}
TYPES = {
    "pred": "bool",
    "f32": "float",
    "f64": "double",
    **{f"s{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"{kind}{bits}": f"uint{bits}_t" for kind in "ub" for bits in (8, 16, 32, 64)},
}
# By opcode, less its types. The sources {0}, {1} and so on have the instruction's type, which is {T}.
COMPUTED = {
    "mov": "{0}",
    "not": "{T}(~{0})",
    "neg": "-{0}",
    **{
        name: f"{{0}} {sign} {{1}}"
        for name, sign in (("add", "+"), ("sub", "-"), ("and", "&"), ("or", "|"), ("xor", "^"))
    },
    **dict.fromkeys(("mul", "mul.lo"), "{0} * {1}"),
    **dict.fromkeys(("mad", "mad.lo"), "{0} * {1} + {2}"),
    "mul.hi": "simt::ptx_mul_hi({0}, {1})",
    "mul.wide": "simt::to_register({0}) * simt::to_register({1})",
    "mad.hi": "simt::ptx_mul_hi({0}, {1}) + {2}",
    **{name: f"::{name}<{{T}}, {{T}}>({{0}}, {{1}})" for name in ("min", "max")},
    **{
        f"setp.{name}": f"{{0}} {sign} {{1}}"
        for name, sign in zip(("eq", "ne", "lt", "le", "gt", "ge"), ("==", "!=", "<", "<=", ">", ">="), strict=True)
    },
    "selp": "{2} ? {0} : {1}",
    **{name: f"simt::ptx_{name}({{0}}, {{1}})" for name in ("shl", "shr")},
    **{name: f"simt::ptx_{name}({{0}}, {{1}}, {{2}})" for name in ("bfe", "prmt")},
    **{name: f"simt::ptx_{name}({{0}}, {{1}}, {{2}}, {{3}})" for name in ("bfi", "lop3")},
    **{
        f"shf.{side}.{mode}": f"__funnelshift_{side}{suffix}({{0}}, {{1}}, {{2}})"
        for side in "lr"
        for mode, suffix in (("wrap", ""), ("clamp", "c"))
    },
    "vadd.add": "{0} + {1} + {2}",
    **{f"v{name}.clamp.add": f"simt::ptx_{name}({{0}}, {{1}}) + {{2}}" for name in ("shl", "shr")},
    "bfind": "{0} < 0 ? 63 - __clzll(~{0}) : 63 - __clzll({0})",
    "popc": "__popcll({0})",
    "clz": "__clzll({0}) - (64 - 8 * sizeof({T}))",
    "activemask": "__activemask()",
}
SHUFFLES = {"idx": "SHFL", "up": "UP", "down": "DOWN", "bfly": "XOR"}
PLAIN_ACCESS = re.compile(r"(ld|ldu|st)(\.(global|volatile|nc|c[agsv]|lu|w[bt]|v[24]))*")
INSTRUCTION = re.compile(r"(?:@(?P<guard>!?[%\w]+)\s+)?(?P<opcode>[\w.:]+)\s*(?P<operands>.*)", re.DOTALL)


class _Unsupported(Exception):
    pass


def translate_asm(words: list[str]) -> None:
    """In place. A statement's first token becomes all of its C++, so each token keeps its line."""
    starts = [index for index, word in enumerate(words) if word in ("asm", "__asm__", "__asm")]
    closing = closers(words) if starts else {}
    for index in starts:
        opening = index + 1 + (words[index + 1] in ("volatile", "__volatile__", "__volatile"))
        if words[opening] == "(":
            end = closing[opening]
            words[index : end + 1] = [_statement(words[opening + 1 : end]), *[""] * (end - index)]


def _statement(words: Sequence[str]) -> str:
    count = next((index for index, word in enumerate(words) if not word.startswith('"')), len(words))
    code = re.sub(r"\\[nt]", " ", re.sub(r"//.*?(\\n|$)", " ", "".join(word[1:-1] for word in words[:count])))
    loads: list[str] = []
    stores: list[str] = []
    closing = closers(words)
    for opening in sorted(closing):
        if words[opening] == "(" and (constraint := words[opening - 1]).startswith('"'):
            expression, register = " ".join(words[opening : closing[opening] + 1]), f"ptx_{len(loads)}"
            loads.append(f"simt::Bits {register} = {0 if '=' in constraint else f'simt::to_register{expression}'};")
            if constraint[1] in "=+":
                stores.append(f"simt::from_register({expression}, {register});")
    try:
        instructions = [part.strip() for part in re.split(r";|(?:^|(?<=;))[\s{}]+", code) if part.strip()]
        declared = (
            name for each in instructions if each.startswith(".reg") for name in re.sub(r"\.\w+", "", each).split(",")
        )
        registers = [f"simt::Bits {name} = 0;" for name in dict.fromkeys(_operand(name.strip()) for name in declared)]
        effects = [_instruction(each) for each in instructions if not each.startswith(".reg")]
        return f"do {{ {' '.join(['simt::Bits ptx_unused;', *loads, *registers, *effects, *stores])} }} while (0)"
    except _Unsupported as instruction:
        return f"simt::unsupported({json.dumps(f'the PTX instruction `{instruction}`')})"


def _instruction(text: str) -> str:
    if not (parsed := INSTRUCTION.fullmatch(text)):
        raise _Unsupported(text)
    parts, operands = parsed["opcode"].split("."), split_commas(parsed["operands"])
    types = [part for part in parts if part in TYPES]
    opcode = ".".join(part for part in parts if part not in TYPES)
    try:
        if PLAIN_ACCESS.fullmatch(opcode) and types:
            effect = _access(opcode, TYPES[types[0]], operands)
        elif opcode == "mov" and "{" in parsed["operands"] and types:
            effect = _packing(int(types[0][1:]), operands)
        elif opcode in COMPUTED and len(set(types)) == 1 and not (opcode == "not" and types == ["pred"]):
            sources = (f"simt::bits_as<{TYPES[types[0]]}>({_operand(each)})" for each in operands[1:])
            effect = (
                f"{_operand(operands[0])} = simt::to_register({COMPUTED[opcode].format(*sources, T=TYPES[types[0]])});"
            )
        else:
            effect = _collective(opcode.split("."), operands) + ";"
    except (_Unsupported, IndexError, ValueError) as problem:
        raise _Unsupported(parsed["opcode"]) from problem
    return f"if ({_operand(parsed['guard'])}) {{ {effect} }}" if parsed["guard"] else effect


def _operand(text: str) -> str:
    if not (parts := re.fullmatch(r"(!?)(%*)(-?\w+(?:\.[xyz])?)", text.strip())):
        raise _Unsupported(text)
    negation, percent, name = parts.groups()
    if not percent and re.match(r"-?\d", name):
        return f"simt::Bits({re.sub('^0[fFdD]', '0x', name)})"
    if percent and not name.isdigit() and name not in SPECIAL_REGISTERS:
        raise _Unsupported(text)
    return negation + SPECIAL_REGISTERS.get(name, f"ptx_{name}")


def _vector(text: str) -> list[str]:
    return [_operand(each) for each in text.strip("{}").split(",")]


def _access(opcode: str, type: str, operands: list[str]) -> str:
    registers, address = operands[::-1] if opcode.startswith("st") else operands
    base = " + ".join(map(_operand, address.strip("[]").split("+")))
    cells = [(register, f"(({type}*)({base}))[{index}]") for index, register in enumerate(_vector(registers))]
    if opcode.startswith("st"):
        return " ".join(f"{cell} = simt::bits_as<{type}>({register});" for register, cell in cells)
    return " ".join(f"{register} = simt::to_register({cell});" for register, cell in cells)


def _packing(bits: int, operands: list[str]) -> str:
    target, source = map(_vector, operands)
    width = bits // max(len(target), len(source))
    if len(source) == 1:
        return " ".join(f"{part} = uint{width}_t({source[0]} >> {index * width});" for index, part in enumerate(target))
    (whole,) = target
    return (
        f"{whole} = "
        + " | ".join(f"simt::Bits(uint{width}_t({part})) << {index * width}" for index, part in enumerate(source))
        + ";"
    )


def _collective(parts: list[str], written: list[str]) -> str:
    operands = [_operand(each) for operand in written for each in operand.split("|")]
    # Only an original compiles with the mask of a legacy call.
    mask = operands[-1] if "sync" in parts and operands else "SIMT_LEGACY_MASK"
    match [part for part in parts if part not in ("sync", "cta")], len(written):
        case ["vote", "ballot" | "any" | "all" as kind], 2 | 3:
            return f"{operands[0]} = __{kind}_sync({mask}, {operands[1]})"
        case ["shfl", mode], 4 | 5 if mode in SHUFFLES:
            in_range = operands.pop(1) if "|" in written[0] else "ptx_unused"
            arguments = ", ".join([f"simt::{SHUFFLES[mode]}", mask, in_range, *operands[1:4]])
            return f"{operands[0]} = simt::ptx_shuffle({arguments})"
        case ["bar", "warp"], 1:
            return f"__syncwarp({operands[0]})"
        case ["bar"] | ["barrier", "aligned"], 1:
            return f"simt::wait(simt::SYNC, 0, 0, {operands[0]})"
        case ["barrier"], 1:
            return f"__barrier_sync({operands[0]})"
        case ["bar"] | ["barrier"] | ["barrier", "aligned"], 2:
            return f"__barrier_sync_count({operands[0]}, {operands[1]})"
        case ["bar" | "barrier", "arrive", *_], 2:
            return f"simt::wait(simt::ARRIVE, ~0u, 0, {operands[0]}, {operands[1]})"
        case ["membar" | "fence", *_], 0:
            return ""
        case ["trap"], 0:
            return "__trap()"
    raise _Unsupported
