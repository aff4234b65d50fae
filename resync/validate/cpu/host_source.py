"""Turns an extracted kernel into C++ that a host compiler takes.

Token n stands on line n + 1, so the compiler's line table says which tokens ran, and its errors say where they are.
"""

from __future__ import annotations

import re
from pathlib import Path

from resync.syntax.heads import launch_bound
from resync.validate.cpu.inline_ptx import translate_asm
from resync.validate.extract.cutting import LEFT_OUT, Extract, body_start
from resync.validate.extract.listing import closers

RUNTIME = Path(__file__).with_name("runtime")
SOURCE_NAME = "resync_tokens"
# A project may have its own use for these names, so each header comes only where a word calls for it.
OPTIONAL_HEADERS = {
    "groups.h": re.compile(r"cooperative_groups"),
    "halves.h": re.compile(r"(__)?(half2?|nv_bfloat162?)|__\w*(half|bfloat16)\w*"),
    "textures.h": re.compile(r"cudaTextureObject_t|cudaReadMode\w+|tex[123]D(fetch|Layered)?"),
}


def host_source(extract: Extract, is_original: bool) -> bytes:
    words = ["simt::unsupported" if word == LEFT_OUT else word for word in extract.tokens.words]
    _bind_dynamic_shared(words)
    _test_endless_loops(words)
    _mark_member_templates(words, extract)
    translate_asm(words)
    if extract.root and (bound := launch_bound(extract.root.declaration.code.partition("{")[0])):
        own = extract.ranges[extract.root]
        words[
            own.start + body_start(extract.tokens.words[own.start : own.stop])
        ] += f" simt::note_launch_bound({' '.join(bound.split())});"
    foreign = extract.vocabulary - {name for item in extract.ranges if not item.parent for name in item.names}
    headers = [name for name, pattern in OPTIONAL_HEADERS.items() if any(map(pattern.fullmatch, foreign))]
    addresses = "".join(f"(void*)&{name}, " for name in extract.variables)
    entry = (
        f"{extract.signature} "
        f'extern "C" void* const resync_variables[] = {{{addresses}nullptr}}; '
        f'extern "C" void resync_launch(void** values) {{ simt::call({extract.address}, values); }}'
    )
    includes = [f'#include "{RUNTIME / name}"' for name in (*headers, *["legacy.h"] * is_original)]
    head = "\n".join([*includes, f'#line 1 "{SOURCE_NAME}"\n']).encode(errors="surrogateescape")
    return head + "\n".join([*words, extract.beside_root(entry), ""]).encode("latin-1", "replace")


def _bind_dynamic_shared(words: list[str]) -> None:
    """`extern __shared__ T name[];` becomes a reference."""
    marks = [index for index, word in enumerate(words) if word == "__shared__"]
    for mark in marks:
        start = next((index + 1 for index in range(mark, -1, -1) if words[index] in (";", "{", "}")), 0)
        end = words.index(";", mark)
        if "extern" not in words[start:end]:
            continue
        closing, index = closers(words[start:end]), start
        while index <= end:
            if words[index] in ("extern", "__shared__", "__device__"):
                words[index] = ""
            elif words[index : index + 2] == ["[", "]"]:
                words[index - 1] = f"(&{words[index - 1]})"
            elif words[index] in (",", ";") and words[index - 1] == "]":
                words[index] = f"= simt::DynamicShared(){words[index]}"
            index = start + closing.get(index - start, index - start) + 1


def _mark_member_templates(words: list[str], extract: Extract) -> None:
    """nvcc takes `Dependent::member<T>(x)`, where the standard wants `template` before the name."""
    kinds: dict[str, bool] = {}
    for item in extract.ranges:
        for name in item.names:
            kinds[name] = kinds.get(name, True) and bool(item.parent and item.is_function and item.template_parameters)
    for item, own in extract.ranges.items():
        for index in own[body_start(extract.tokens.words[own.start : own.stop]) :] if item.has_body else ():
            if kinds.get(words[index]) and words[index + 1] == "<" and words[index - 1] in ("::", ".", "->"):
                words[index] = f"template {words[index]}"


def _test_endless_loops(words: list[str]) -> None:
    for index, word in enumerate(words):
        if word == "while" and words[index + 1 : index + 4] in (["(", "true", ")"], ["(", "1", ")"]):
            words[index + 2] = "simt::always"
        elif word == "for" and words[
            (first := words.index(";", index) if ";" in words[index : index + 200] else 0) : first + 3
        ] == [";", ";", ")"]:
            words[first] = "; simt::always"
