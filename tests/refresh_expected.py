#!/usr/bin/env python3
"""Write resync's present output as the corpus's expected diffs, the rules' `after` examples and their pages.

Run it after changing what a fix emits, and read the result with `git diff`.
"""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from resync import api
from resync.engine import load_rules

ROOT = Path(__file__).resolve().parents[1]


def rule_pages() -> dict[str, str]:
    rows = [f"| [`{rule.name}`]({rule.name}.md) | {rule.summary} |" for rule in load_rules()]
    index = [
        "# Rules",
        "",
        "`resync rule NAME` prints the same pages.",
        "",
        "| Rule | Finds |",
        "| --- | --- |",
        *rows,
        "",
    ]
    return {"README.md": "\n".join(index)} | {f"{rule.name}.md": rule.page() for rule in load_rules()}


def plan_for(file: Path, **options: bool) -> api.Plan:
    return api.check(options=api.Options(isolated=True, **options), sources={file.name: file.read_bytes()}).plan()


def main() -> None:
    with TemporaryDirectory() as outside, chdir(outside):  # or each example would be evidence about the others
        for legacy in ROOT.glob("corpus/*/legacy.cu"):
            legacy.with_name("expected.diff").write_bytes(plan_for(legacy).diff())
        for before in ROOT.glob("transforms/examples/*.before.cu"):
            for after in plan_for(before, unsafe_fixes=True).contents().values():
                before.with_name(before.name.replace(".before.", ".after.")).write_bytes(after)
    for name, text in rule_pages().items():
        (ROOT / "docs/rules" / name).write_text(text)


if __name__ == "__main__":
    main()
