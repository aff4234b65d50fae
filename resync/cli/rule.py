"""`resync rule`."""

from __future__ import annotations

import sys

import click

from resync.cli.terminal import print_result
from resync.engine import load_rules
from resync.project.options import require_known


@click.command()
@click.argument("name", required=False)
def rule(name: str | None) -> None:
    """Explain a rule with an example, or list them all."""
    rules = {each.name: each for each in load_rules()}
    if name is None:
        width = max(map(len, rules), default=0)
        print_result("".join(f"{each.name:{width}}  {each.summary}\n" for each in rules.values()))
        return
    require_known([name], rules, "rule")
    page = rules[name].page()
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(page, code_theme="ansi_dark"))
    else:
        print_result(page)
