"""Damaged corpus files may draw findings or be skipped, and must never crash or hang the command."""

import random
import re
import subprocess
from pathlib import Path

from command_line import COMMAND

ORIGINALS = sorted((Path(__file__).parents[1] / "corpus").glob("*/legacy.cu"))
TOKEN = re.compile(rb"\w+|\s+|.", re.S)
DEBRIS = [
    *b"{ } ( ) [ ] < > ; , : ? = & * \" ' /* */ // \\ \0 \xff <<< ::".split(),
    *b"else do case goto return break template asm auto __syncthreads() __shfl( __ballot()".split(),
    *(b"\n#%s\n" % line for line in (b"if", b"if 0", b"else", b"endif", b"define BLOCK BLOCK(", b'include "0.cu"')),
]


def damaged(data, chance):
    pieces = TOKEN.findall(data) if chance.random() < 0.6 else data.splitlines(keepends=True)
    for _ in range(chance.randint(1, 4)):
        here, there = chance.randrange(len(pieces)), chance.randrange(len(pieces))
        match chance.choice(["drop", "copy", "swap", "debris", "debris", "cut"]):
            case "drop":
                pieces[here] = b""
            case "copy":
                pieces.insert(here, pieces[there])
            case "swap":
                pieces[here], pieces[there] = pieces[there], pieces[here]
            case "debris":
                pieces.insert(here, chance.choice(DEBRIS) + b" ")
            case "cut":
                del pieces[max(here, there) + 1 :]
    return b"".join(pieces)


def test_fix_survives_damaged_files(random_seed, tmp_path):
    chance = random.Random(random_seed)
    for index, original in enumerate(ORIGINALS * 2):
        (tmp_path / f"{index}.cu").write_bytes(damaged(original.read_bytes(), chance))
    command = [*COMMAND, "fix", "--unsafe-fixes", "--jobs", "1", "."]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    said = (result.stdout + result.stderr).decode(errors="replace")
    assert result.returncode in (0, 1), said
    assert "Traceback" not in said and "internal error" not in said, said
