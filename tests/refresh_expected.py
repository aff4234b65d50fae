#!/usr/bin/env python3
"""Write resync's present output as the corpus's expected diffs and the rules' `after` examples.

Run it after changing what a fix emits, and read the result with `git diff`.
"""

from contextlib import chdir
from pathlib import Path

from resync import api

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    for legacy in ROOT.glob("corpus/*/legacy.cu"):
        with chdir(legacy.parent):
            Path("expected.diff").write_bytes(api.check([legacy]).plan().diff())
    for before in ROOT.glob("transforms/examples/*.before.cu"):
        for after in api.check([before], api.Options(isolated=True, unsafe_fixes=True)).plan().contents().values():
            before.with_name(before.name.replace(".before.", ".after.")).write_bytes(after)


if __name__ == "__main__":
    main()
